"""Devices in several threads, and one Device that threads share."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import engine

SOURCE = """
#include <hip/hip_runtime.h>
__global__ void add(float* x, float v) { x[blockIdx.x * blockDim.x + threadIdx.x] += v; }
"""


def add_up(gpu, kernel, value):
    x = gpu.zeros(16 * 256)
    times = []
    for _ in range(25):
        times.append(kernel.launch(16, 256, [x, np.float32(value)]).time_ms)
        gpu.copy(x, gpu.to_device(x.numpy()))
    assert set(x.numpy().tolist()) == {25 * value}
    return tuple(times)


def on_a_new_device(value):
    gpu = engine.Device("mi300x")
    return add_up(gpu, gpu.compile(SOURCE)["add"], value)


def test_threads_with_a_device_each_get_the_same_times_from_a_cold_start():
    printed = subprocess.check_output([sys.executable, __file__], text=True)
    assert printed == f"{ {on_a_new_device(1)} }\n"


@pytest.mark.parametrize("fidelity", ["functional", "full", "sampled"])
def test_threads_that_share_a_device_and_a_kernel(fidelity):
    gpu = engine.Device("mi300x", fidelity)
    kernel = gpu.compile(SOURCE)["add"]
    add_up(gpu, kernel, 1)
    alone = gpu.instructions
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda value: add_up(gpu, kernel, value), range(8)))
    assert gpu.instructions == 9 * alone


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        print(set(pool.map(on_a_new_device, range(8))))
