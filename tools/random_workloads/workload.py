"""One random kernel, the chip that it runs on, and the launches that are timed."""

import random
from dataclasses import dataclass

import numpy as np

import engine

_CHANGES: list[dict[str, float]] = [
    {"l2_bytes": 16},
    {"l2_bytes": 0.25},
    {"infinity_cache_bytes": 0.125},
    {"infinity_cache_bytes": 0},
    {"hbm_gbps": 0.4},
    {"cus_per_xcd": 0.5},
    {"clock_mhz": 0.6},
    {"l1_bytes": 4},
]
# How often a phase's loop runs, for a mean of about N.
_EVEN_TRIPS = ("N",)
_UNEVEN_TRIPS = (
    "1 + (int)(2L * N * group / groups)",
    "1 + (int)(2L * N * (groups - group) / groups)",
    "group < groups / 3 ? 2 * N : N / 2",
    "group % 8 == 3 ? 3 * N : N",
    "group == groups - 77 ? 200 * N : N",
    "N / 2 + mix(group) % (N + 1)",
    "N / 2 + threadIdx.x * N / blockDim.x",
    "N * lengths[group] / 16",
)
_PLACES = (
    "thread + k * threads",
    "thread + k * threads",
    "thread + k * 1024",
    "thread * N + k",
    "(group * N + k) * blockDim.x + threadIdx.x",
    "threadIdx.x + k * blockDim.x",
    "thread + k * threads + mix(thread + k) % 1024",
    "mix(thread * 31 + k)",
    "group < groups / 2 ? thread + k * threads : mix(thread + k)",
    "k < N / 2 ? thread + k * threads : mix(thread + k)",
    "places[(thread + k * threads) % PLACES]",
)
# A loop's body, and the effort of one trip by one wave, to which `place` adds its lines.
_BODIES = (
    ("a = a * 1.0001f + b; b = b * 0.999f + a; a = a * a + 0.25f; b = b * b + a;", 7),
    ("a = __expf(a) + __sinf(b); b = sqrtf(a + b);", 25),
    ("tile[threadIdx.x] = a; __syncthreads(); a += tile[(threadIdx.x * STRIDE + k) % blockDim.x];"
     " __syncthreads();", 30),
    ("a += input[place];", 16),
    ("a += input[place];", 16),
    ("a += input[place] * input[(place + 4096) & (SIZE - 1)]; b = b * a + 1;", 24),
    ("output[place] = a + k;", 16),
    ("output[place] = input[place] + a;", 24),
    ("atomicAdd((int*)output + place, 1);", 20),
)  # fmt: skip
_PLACE_COUNT = 2**20
_SOURCE = """#include <hip/hip_runtime.h>
__device__ unsigned mix(unsigned x) {{
  x *= 2654435761u; x ^= x >> 15; return x * 2246822519u >> 4;
}}
extern "C" __global__ void work(const float* input, float* output, const int* lengths,
                                const unsigned* places, float* results, int groups) {{
  constexpr unsigned SIZE = {size}, PLACES = {places}, STRIDE = {stride};
  __shared__ float tile[{tile}];
  int group = blockIdx.x + gridDim.x * blockIdx.y;
  unsigned thread = group * blockDim.x + threadIdx.x, threads = groups * blockDim.x;
  float a = threadIdx.x, b = 0.5f;
{phases}
  results[thread] = a + b;
}}
"""
_PHASE = """  {{ constexpr int N = {count};
    for (int k = 0, trips = {trips}; k < trips; k++) {{
      unsigned place = ({place}) & (SIZE - 1); {body}
  }} }}"""


@dataclass(frozen=True)
class Workload:
    seed: int
    gpu: engine.GpuConfig
    source: str
    size: int  # floats in each array
    grid: tuple[int, int]
    block: int
    launches: int
    shrinks: bool
    is_warmed: bool

    def run(self, fidelity: str) -> tuple[float, engine.Device]:
        """Returns the milliseconds, and the device that has the counters."""
        gpu, rng = engine.Device(self.gpu, fidelity), np.random.default_rng(self.seed)
        kernel, (width, height) = gpu.compile(self.source)["work"], self.grid
        groups = width * height
        lengths = [rng.zipf(2.0, groups).clip(1, 500) * 8, rng.integers(12, 21, groups)]
        places = np.arange(_PLACE_COUNT, dtype=np.uint32)
        places[rng.random(_PLACE_COUNT) < rng.choice([0, 0.05, 0.5])] *= 7919
        arrays = [gpu.zeros(self.size), gpu.zeros(self.size)]
        tables = [gpu.to_device(lengths[self.seed % 2].astype(np.int32)), gpu.to_device(places)]
        results = gpu.zeros(groups * self.block)

        def launch(index: int) -> None:
            columns = max(width - width * index * self.shrinks // self.launches, 1)
            swapped = arrays[:: -1 if index % 2 else 1]
            arguments = [*swapped, *tables, results, np.int32(columns * height)]
            kernel.launch((columns, height), self.block, arguments)

        gpu.warm_up(self.is_warmed, lambda: launch(0))
        gpu.reset_counters()
        with gpu.window() as window:
            gpu.repeat(self.launches, launch)
        return window.time_ms, gpu


def random_workload(seed: int, effort: float, base: engine.GpuConfig | None = None) -> Workload:
    """`effort` is about the instructions and lines of all its launches."""
    rng = random.Random(seed)
    gpu = base or engine.load_gpu(rng.choice(["mi300x", "mi300x", "mi300a"]))
    if rng.random() < 0.5:
        factors = rng.choice(_CHANGES).items()
        gpu = gpu.replace(**{name: int(getattr(gpu, name) * each) for name, each in factors})
    launches = rng.choice([1, 1, 1, 1, 2, 40])
    block = rng.choice([64, 128, 256, 256, 256, 448, 1024])
    waves, effort = block // 64, effort / launches**0.9
    rounds = min(2 ** rng.uniform(-2, 6), effort / (gpu.compute_units * 32 * 80))
    height = rng.choice([1, 1, 7, 32])
    width = max(int(rounds * gpu.compute_units * 32 / waves / height), 2)
    is_even, phases = rng.random() < 0.6, []
    for _ in range(count := rng.choice([1, 1, 2, 3])):
        (body, cost), place = rng.choice(_BODIES), rng.choice(_PLACES[: 8 if is_even else None])
        is_scattered = "place" in body and ("mix" in place or "* N + k" in place[:15])
        cost += 50 * is_scattered
        trips = rng.choice(_EVEN_TRIPS if is_even or "tile" in body else _UNEVEN_TRIPS)
        mean = max(int(effort / count / (width * height * waves * cost)), 1)
        phases.append(_PHASE.format(count=mean, trips=trips, place=place, body=body))
    size = 2 ** int(np.log2(gpu.compute_units * 2 ** rng.uniform(8, 19)))
    source = _SOURCE.format(
        size=size,
        places=_PLACE_COUNT,
        stride=rng.choice([1, 2, 32]),
        tile=rng.choice([1024, 1024, 6000]),
        phases="\n".join(phases),
    )
    shrinks, is_warmed = launches > 2 and rng.random() < 0.3, rng.random() < 0.5
    return Workload(seed, gpu, source, size, (width, height), block, launches, shrinks, is_warmed)
