"""A script that runs one kernel: one_kernel FIDELITY GROUPS TRIPS [check]."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

import engine

THREADS = 256
GROUP_BYTES = 4 * THREADS
SOURCE = """
#include <hip/hip_runtime.h>
__global__ void count_up(volatile int* data, int trips) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int trip = 0; trip < trips; ++trip) data[i] = data[i] + 1;
}
"""


def prepare(
    fidelity: str, groups: int, trips: int, check: bool = False
) -> Callable[[], engine.Run]:
    """A launch on a new device, in which each thread reads and writes its word `trips` times."""
    gpu = engine.Device("mi300x", fidelity, check=check)
    arguments = [gpu.zeros(groups * THREADS, np.int32), np.int32(trips)]
    return partial(gpu.compile(SOURCE)["count_up"].launch, groups, THREADS, arguments)


if __name__ == "__main__":
    prepare(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), "check" in sys.argv)()
