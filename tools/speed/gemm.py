"""CPU time of validating and of timing a GEMM, and the simulated rates of some bf16 kernels."""

from collections.abc import Iterator
from typing import Any

from experiments.gemm import run
from experiments.gemm.combinations import Combination
from experiments.gemm.generator.kernel import generate
from tools.speed.measure import cpu_seconds
from tools.speed.table import Figure, Rival

FP8 = {"type_A": "fp8", "type_B": "fp8", "arch": "gfx950", "M": 1024, "N": 1024, "K": 1024}
FP8_TUNED = FP8 | {"trans_A": "T", "mi": "32x32x64", "wgts": "128x128x128"}
BF16 = {f"type_{matrix}": "bf16" for matrix in "ABCD"} | {"trans_A": "T"}
CUBE = {"M": 4096, "N": 4096, "K": 4096}
ROCJITSU = Rival("rocjitsu", 1.48)  # its published time for that fp8 product, on four threads
BF16_STEPS: list[dict[str, Any]] = [
    {},
    {"wgts": "128x128x64", "mi": "32x32x8"},
    {"ldsBankSwizzle": "Swizzle"},
    {"prefetch": True},
    {"wgts": "256x256x64", "wgs": "256x2"},
]


def simulated_tflops(options: dict[str, Any]) -> float:
    case, protocol = Combination.of(options), run.Protocol.from_options({})
    return run.benchmark(generate(case.solution), case.problem, case.gpu, protocol).tflops


def validation_and_timing() -> Iterator[Figure]:
    for name, options in (("default solution", FP8), ("TN, 32x32x64", FP8_TUNED)):
        seconds = cpu_seconds(Combination.of(options).validate, repeats=2)
        yield Figure(f"validate 1024^3 fp8, {name}", seconds, "s", at_most=0.7, rival=ROCJITSU)
    seconds = cpu_seconds(lambda: simulated_tflops(BF16 | CUBE), repeats=2)
    yield Figure("time 4096^3 bf16, sampled", seconds, "s", at_most=1.5)


def simulated_rates() -> Iterator[Figure]:
    options = BF16 | CUBE
    for step in BF16_STEPS:
        options |= step
        added = " ".join(f"{name}={value}" for name, value in step.items())
        what = f"4096^3 bf16, {added or 'default solution'}"
        yield Figure(what, simulated_tflops(options), "TFLOP/s")
