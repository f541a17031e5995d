"""CPU seconds from the source of a new kernel to its first result, with every cache empty.

A one-line kernel comes first and compiles the engine. Each kernel after it has about 1,000
instructions, many of a kind that the process has not yet met.
"""

from functools import partial

import numpy as np

import engine
from tools.speed.measure import cpu_seconds, empty_folder, in_new_process
from tools.speed.table import Figure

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


def first_result(body: str) -> np.ndarray:
    gpu = engine.Device("mi300a")
    data = gpu.to_device(np.linspace(0, 1, 1024, dtype=np.float32))
    gpu.compile(TEMPLATE % body)["kernel"].launch(4, 256, [data])
    return data.numpy()


def _figures() -> list[Figure]:
    seconds = cpu_seconds(partial(first_result, "x += 1;"))
    figures = [Figure("the first kernel after installing", seconds, "s")]
    for name, body in BODIES.items():
        seconds = cpu_seconds(partial(first_result, body))
        figures.append(Figure(f"a new kernel of {name}", seconds, "s", at_most=2))
    return figures


def with_empty_caches() -> list[Figure]:
    with empty_folder() as cache:
        return in_new_process(_figures, WAVESWEEP_CACHE_DIR=str(cache))
