"""Reading, writing and updating an array with grid-stride loops."""

from functools import partial

import numpy as np

from experiments import Benchmark, Host, Parameter, Point, blocks
from experiments.kit.host import ALL_PASSES
from experiments.shared.parameters import count, threads
from experiments.shared.shapes import ramp

MOST_BLOCKS = 65535
FLOATS_PER_MIB = 2**18


def run(host: Host, p: Point) -> float:
    n = p.array_size_mb * FLOATS_PER_MIB
    shape = min(blocks(n, p.block_size), MOST_BLOCKS), p.block_size
    values = ramp(host, n, 1000)
    source, result = host.upload(values), host.zeros(n)

    def time(name: str, *buffers: object) -> float:
        return host.measure(partial(host.time, host.kernel(name, *shape, *buffers, n)))

    total_ms = time("read_all", source, result)
    host.expect("sums", result, lambda: sums(values, shape[0] * shape[1]), rtol=1e-5)
    total_ms += time("write_all", result)
    host.expect("written", result, lambda: np.arange(n, dtype=np.float32) * np.float32(0.001))
    total_ms += time("scale_all", host.upload(values, into=source))
    host.expect("scaled", source, lambda: values * 1.0001**ALL_PASSES, rtol=1e-6)
    return total_ms / 3


def sums(values: np.ndarray, thread_count: int) -> np.ndarray:
    visited = np.pad(values, (0, -len(values) % thread_count)).reshape(-1, thread_count)
    return np.pad(visited.sum(0), (0, len(values)))[: len(values)]


BENCHMARK = Benchmark(
    run,
    parameters={
        "array_size_mb": count(16, "MiB in each array", high=4096),
        "block_size": threads(),
        "transfer_mode": Parameter("readwrite", "all three kernels run", choices=["readwrite"]),
    },
    can_sample=True,
    work=lambda p: p.array_size_mb * FLOATS_PER_MIB,
    footprint=lambda p: 8 * p.array_size_mb * FLOATS_PER_MIB,
    small={"array_size_mb": 1},
    busy={"array_size_mb": 16},
)
