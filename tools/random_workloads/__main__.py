"""`sampled` against `full` on random kernels.

Usage: python -m tools.random_workloads [COUNT [FIRST_SEED]]
"""

import statistics
import sys
import time

from tools.random_workloads.workload import random_workload

_EFFORT = 6e7


def main(count: int = 200, first: int = 0) -> None:
    errors, estimates = [], []
    for seed in range(first, first + count):
        workload, start = random_workload(seed, _EFFORT), time.process_time()
        sampled_ms, device = workload.run("sampled")
        if device.sampling_error is None:
            print(f"{seed:5} ran in full", flush=True)
            continue
        middle = time.process_time()
        error = sampled_ms / workload.run("full")[0] - 1
        errors.append(abs(error))
        estimates.append(device.sampling_error)
        print(
            f"{seed:5} {error:+6.1%}, estimated within {device.sampling_error:.1%}, in "
            f"{middle - start:.1f} s against {time.process_time() - middle:.1f} s",
            flush=True,
        )
    if errors:
        covered = statistics.mean(map(float.__le__, errors, estimates))
        print(
            f"{len(errors)} of {count} were sampled. Of those: mean {statistics.mean(errors):.1%}, "
            f"worst {max(errors):.1%}, and the estimate covers {covered:.0%}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
