"""One of aiter's hand-written GEMM kernels, from your own copy of aiter, timed as its tuners do."""

from __future__ import annotations

import math

import numpy as np

import engine
from engine.support.disk_cache import digest
from experiments import Benchmark, Host, InvalidPoint, Parameter, Point, blocks
from experiments.aiter_gemm.checkout import FAMILIES, family_of, find_kernel, installed_folder
from experiments.aiter_gemm.families import OUTPUTS, Arrays, family_for

_THREADS = 256
_TUNERS_LAUNCHES = 101  # each on its own copy of the buffers
_CLEARED_BYTES = 16  # by each thread
_FLOPS_PER_INSTRUCTION = 8192
_BF16_STEP = 2.0**-7
_UNWRITTEN_BYTE = 0xFF  # a NaN


def _code_digest(point: Point) -> str:
    if not point.aiter:
        return ""
    return digest(find_kernel(point.aiter, point.gpu.arch, point.kernel).file.read_bytes())


def check(point: Point) -> None:
    if point.inputs != family_of(point.kernel):
        raise InvalidPoint(f"{point.kernel} does not take {point.inputs} inputs")
    family = family_for(point)
    family.check_shape()
    if point.aiter:
        family.check_kernel(find_kernel(point.aiter, point.gpu.arch, point.kernel))
    if point.code != _code_digest(point):
        raise InvalidPoint(f"{point.kernel} is no longer the code object {point.code}")


def _buffer_bytes(point: Point) -> dict[str, int]:
    family = family_for(point)
    output_bytes = family.output_rows * point.N * OUTPUTS[point.output].itemsize
    return family.input_bytes() | {"D": output_bytes}


class _Gemm:
    def __init__(self, host: Host, point: Point) -> None:
        self.host, self.point, self.family = host, point, family_for(point)
        self.listed = find_kernel(point.aiter, point.gpu.arch, point.kernel)
        self.kernel = host.gpu.load(self.listed.file)[self.listed.symbol]
        self.buffers: dict[str, engine.Buffer] = {}

    def launch(self, inputs: Arrays) -> float:
        """The profiler's time on new buffers. Missing inputs are zeros."""
        host, sizes = self.host, _buffer_bytes(self.point)
        self.buffers = {name: host.zeros(size, np.uint8) for name, size in sizes.items()}
        # The tuners make all copies first, so only those of a small problem are still cached.
        if _TUNERS_LAUNCHES * sum(sizes.values()) <= self.point.gpu.infinity_cache_bytes:
            for buffer in self.buffers.values():
                host.gpu.memset(buffer)
        # An upload would take time, in which the clock would recover.
        for name in inputs.keys() & self.buffers.keys():
            self.buffers[name].bytes[:] = np.ascontiguousarray(inputs[name]).view(np.uint8).ravel()
        runs = []
        if self.family.clears_output:
            count = sizes["D"] // _CLEARED_BYTES
            arguments = [self.buffers["D"], np.uint64(count)]
            runs.append(host.module["clear"].launch(blocks(count, _THREADS), _THREADS, arguments))
        addresses = {name: buffer.address for name, buffer in self.buffers.items()}
        # Some kernels declare more arguments than they read or are given.
        block = self.family.argument_block(addresses).ljust(self.kernel.info.explicit_bytes, b"\0")
        runs.append(self.kernel.launch(self.family.grid(self.listed), _THREADS, block))
        return sum(run.kernel_ms or 0.0 for run in runs)

    def launch_and_check(self) -> float:
        point = self.point
        inputs, product = self.family.problem(self.listed, self.host.rng)
        time_ms = self.launch(inputs | {"D": np.array(_UNWRITTEN_BYTE, np.uint8)})
        # Each part of a split K is rounded as it is added.
        steps = math.sqrt(point.split_k) if point.split_k > 1 and point.output == "bf16" else 2**-8
        atol = steps * _BF16_STEP * np.abs(product).max()
        rtol = _BF16_STEP if point.output == "bf16" else 0.0
        allocation = self.buffers["D"].allocation  # which may have spare rows
        output = engine.Buffer(allocation, product.shape, OUTPUTS[point.output])
        self.host.expect("D", output, product, rtol, atol)
        return time_ms


def run(host: Host, point: Point) -> float:
    gemm = _Gemm(host, point)

    def launch(index: int) -> float:
        """Values do not change a kernel's time, so only the first launch has any."""
        return gemm.launch_and_check() if index == 0 and host.can_verify else gemm.launch({})

    count = 1 if host.gpu.fidelity == "functional" else point.launches
    return host.gpu.repeat(count, launch) / count


BENCHMARK = Benchmark(
    run,
    {
        "aiter": Parameter(
            "",
            "The folder of a checkout or installation of aiter. By default, this Python's",
            derive=lambda point: installed_folder(),
        ),
        "kernel": Parameter("bf16gemm_bf16_tn_256x256", "The code object's name, without .co"),
        "inputs": Parameter(
            "bf16",
            "The type of A and B, which follows from the kernel",
            choices=tuple(FAMILIES),
            derive=lambda point: family_of(point.kernel),
        ),
        "M": Parameter(4096, "Rows of A and D", low=1, high=2**31),
        "N": Parameter(4096, "Rows of B, and columns of D", low=1, high=2**31),
        "K": Parameter(4096, "Columns of A and B", low=1, high=2**31),
        "split_k": Parameter(1, "The workgroups that share the K of a tile", low=1, high=64),
        "bias": Parameter(False, "Whether a vector is added to each row of D"),
        "output": Parameter("bf16", "The type of D", choices=tuple(OUTPUTS)),
        "launches": Parameter(
            _TUNERS_LAUNCHES, "How many are queued, and averaged", low=1, high=10**6
        ),
        "code": Parameter(
            "",
            "A hash of the code object, so that a sweep resumes only on the same one",
            derive=_code_digest,
        ),
    },
    can_sample=True,
    check=check,
    work=lambda point: 2 * point.M * point.N * point.K / _FLOPS_PER_INSTRUCTION,
    footprint=lambda point: sum(_buffer_bytes(point).values()),
)
