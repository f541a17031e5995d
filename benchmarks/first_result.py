"""Seconds from the source of a new kernel to its first result, in a warm process.

Usage: python -m benchmarks.first_result

Every cache starts empty. A one-line kernel warms the process, and each kernel after it has about
1,000 instructions, many of a kind that the process has not yet met.
"""

import os
import tempfile
import time

import numpy as np

import engine
from engine.isa import decode

TEMPLATE = """
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
extern "C" __global__ void kernel(float* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  %s
  data[i] = x;
}
"""
BODIES = {
    "arithmetic": "".join(f"x = x * {1 + n / 1000}f + {n}.5f;" for n in range(500)),
    "float math": "x = powf(sinf(x), cosf(x)) + tanf(x) + erff(x) + asinhf(x) + cbrtf(x);",
    "double math": "x = lgamma(x + 0.5);",
    "integers, halves and LDS": """
      __shared__ half tile[256];
      long long state = x;
      #pragma unroll
      for (int n = 0; n < 5; ++n) {
        tile[threadIdx.x] = hsqrt(half(state % 97 + 97)) * half(x);
        __syncthreads();
        const short divisor = 1 + __popc(i) + short(tile[n * i % 256]);
        state = (state << 9 ^ __shfl_xor(state, n + 1)) / divisor;
        __syncthreads();
      }
      x = state;""",
}


def cpu_seconds():
    """Of this process and of the compilers that it has run."""
    return sum(os.times()[:4])


def first_result(gpu, body):
    module = gpu.compile(TEMPLATE % body)
    data = gpu.to_device(np.linspace(0, 1, 1024, dtype=np.float32))
    module["kernel"].launch(4, 256, [data])
    data.numpy()
    return module.code


def main():
    gpu = engine.Device("mi300a")
    first_result(gpu, "x += 1;")
    print(f"{'kernel':<28}{'instructions':>14}{'wall s':>10}{'CPU s':>10}")
    for name, body in BODIES.items():
        wall, cpu = time.perf_counter(), cpu_seconds()
        code = first_result(gpu, body)
        wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
        start, size = code.functions["kernel"]
        count = len(decode(code.image(0), start, start + size, code.arch))
        print(f"{name:<28}{count:>14}{wall:>10.2f}{cpu:>10.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WAVESWEEP_CACHE_DIR"] = cache
        main()
