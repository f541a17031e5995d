"""Building random programs for the host and for the GPU, and comparing what they write."""

import ctypes
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import engine
from engine.loader.toolchain import zig
from tools.random_programs.expressions import FLOATS, TYPES
from tools.random_programs.generator import INPUT_BYTES, OUTPUTS, THREADS, TOTALS, program

_OUTPUT_WORDS = 2 * THREADS * OUTPUTS + 2 * TOTALS
_FLAGS = [
    *("-std=gnu++20", "-w", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off"),
    *("-Xclang", "-ffloat16-excess-precision=none"),
    *(f"-DTHREADS={THREADS}", f"-DOUTPUTS={OUTPUTS}", f"-DTOTALS={TOTALS}"),
    f"-DINPUT_BYTES={INPUT_BYTES}",
]


def source_of(seeds: Sequence[int]) -> str:
    support = Path(__file__).with_name("support.h").read_text()
    return "\n".join([support, *map(program, seeds)])


def disagreements(gpu: engine.Device, seeds: Sequence[int], level: str) -> Iterator[str]:
    """A line for each program whose results at `level`, such as -O2, are not the host's."""
    source = source_of(seeds)
    host, module = _build_for_host(source), gpu.compile(source, [*_FLAGS, level])
    for seed in seeds:
        inputs = _inputs(seed)
        expected = np.zeros(_OUTPUT_WORDS, np.uint64)
        host[f"program_{seed}"](inputs.ctypes, expected.ctypes)
        outputs = gpu.zeros(_OUTPUT_WORDS, np.uint64)
        try:
            module[f"program_{seed}"].launch(1, THREADS, [gpu.to_device(inputs), outputs])
        except engine.KernelFault as fault:
            yield f"seed {seed} {level}: {fault}"
            continue
        actual = outputs.numpy()
        if len(wrong := np.flatnonzero(actual != expected)):
            first = wrong[0]
            phase, thread, word = np.unravel_index(first, (3, THREADS, OUTPUTS))
            yield (
                f"seed {seed} {level}: {len(wrong)} words differ; word {word} of thread {thread} "
                f"in phase {phase} is {actual[first]:#x}, not {expected[first]:#x}"
            )


def _build_for_host(source: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        compile_ = [zig(), "clang", "-x", "c++", "-O0", "-march=native", "-fPIC", "-fno-exceptions"]
        subprocess.run(
            [*compile_, *_FLAGS, "-c", "-", "-o", "host.o"],
            input=source.encode(),
            cwd=folder,
            check=True,
        )
        link = [zig(), "ld.lld", "-shared", "host.o", "-o", "host.so"]
        subprocess.run(link, cwd=folder, check=True)
        return ctypes.CDLL(f"{folder}/host.so")


def _inputs(seed: int) -> np.ndarray:
    """For each type, a shuffle of edge values, small values and random bits."""
    random = np.random.default_rng(seed)
    tables = []
    for name in TYPES:
        dtype = np.dtype(f"{name[0]}{int(name[1:]) // 8}")
        count = INPUT_BYTES // dtype.itemsize
        bits = np.frombuffer(random.bytes(INPUT_BYTES), dtype)
        if name in FLOATS:
            limits = np.finfo(dtype)
            sizes = [0, 0.5, 1, 1.5, limits.max, limits.tiny, limits.smallest_subnormal, np.inf]
            edges = np.array([*sizes, *np.negative(sizes), np.nan], dtype)
            small = random.normal(0, 20, count).astype(dtype)
            bits = np.where(np.isnan(bits), edges[-1], bits)
        else:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            edges = np.array(
                [0, 1, 2, low, low + 1, high, high - 1, high // 2, high // 2 + 1], dtype
            )
            small = random.integers(-70, 70, count).astype(dtype)
        kinds = random.integers(3, size=count)
        tables.append(np.choose(kinds, [random.choice(edges, count), small, bits]).view(np.uint8))
    return np.concatenate(tables)
