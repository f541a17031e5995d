"""A histogram of random words, with global atomics on a small table."""

import numpy as np

from experiments import Benchmark, Host, Parameter, Point
from experiments.shared.parameters import count, threads
from experiments.shared.shapes import cover


def run(host: Host, p: Point) -> float:
    words = host.rng.integers(2**32, size=p.n, dtype=np.uint32)
    bins, mask = host.zeros(p.num_bins, np.uint32), p.num_bins - 1
    tally = host.kernel("tally", *cover(p.n, p.block_size), host.upload(words), bins, p.n, mask)

    def one_pass() -> float:
        host.gpu.memset(bins, 0)
        return host.time(tally)

    time_ms = host.measure(one_pass)
    host.expect("bins", bins, lambda: np.bincount(words & mask, minlength=p.num_bins))
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={
        "n": count(2**20, "words to count"),
        "block_size": threads(),
        "num_bins": Parameter(256, "counters", choices=[2**power for power in range(21)]),
    },
    can_sample=True,
    work=lambda p: p.n,
    footprint=lambda p: 4 * (p.n + p.num_bins),
    steering_bytes=lambda p: 4 * p.n,
    small={"n": 1000, "num_bins": 4},
    busy={"n": 2**21},
)
