"""CPU time of validating and of timing a GEMM, and the rates of some bf16 kernels.

python -m benchmarks.gemm_speed
"""

import time
from collections.abc import Callable

from experiments.gemm import run
from experiments.gemm.combinations import Combination
from experiments.gemm.kernel import generate

FP8 = {"type_A": "fp8", "type_B": "fp8", "arch": "gfx950", "M": 1024, "N": 1024, "K": 1024}
FP8_TUNED = FP8 | {"trans_A": "T", "mi": "32x32x64", "wgts": "128x128x128"}
BF16 = {f"type_{matrix}": "bf16" for matrix in "ABCD"} | {"trans_A": "T"}
CUBE = {"M": 4096, "N": 4096, "K": 4096}
BF16_STEPS = [
    {},
    {"wgts": "128x128x64", "mi": "32x32x8"},
    {"ldsBankSwizzle": "Swizzle"},
    {"prefetch": True},
    {"wgts": "256x256x64", "wgs": "256x2"},
]


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    for name, options in (("default", FP8), ("TN, 32x32x64", FP8_TUNED)):
        case = Combination.of(options)
        case.validate()  # fills the caches of the compiler and the emulator
        print(f"validate fp8 1024^3, {name}: {cpu_seconds(case.validate):.2f} s")

    options, protocol = BF16 | CUBE, run.Protocol.from_options({})
    for step in BF16_STEPS:
        options |= step
        case = Combination.of(options)
        kernel = generate(case.solution)
        start = time.process_time()
        measured = run.benchmark(kernel, case.problem, case.gpu, protocol)
        seconds = time.process_time() - start
        print(
            f"bf16 4096^3, adding {step}: {measured.tflops:.0f} TFLOP/s, timed in {seconds:.2f} s"
        )


if __name__ == "__main__":
    main()
