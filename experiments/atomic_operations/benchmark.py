"""Every thread of the grid adds atomically to the same global counter."""

import numpy as np

from experiments import Benchmark, Host, Point, blocks
from experiments.shared.parameters import block_count, count, threads


def run(host: Host, p: Point) -> float:
    zero = np.zeros(1, np.uint32)
    counter = host.upload(zero)
    launch = host.kernel("count_up", p.num_blocks, p.threads_per_block, counter, p.ops_per_thread)

    def one_pass() -> float:
        host.upload(zero, into=counter)
        return host.time(launch)

    time_ms = host.measure(one_pass)
    additions = p.num_blocks * p.threads_per_block * p.ops_per_thread
    host.expect("counter", counter, additions % 2**32)
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={
        "ops_per_thread": count(16, "atomic additions per thread"),
        "num_blocks": block_count(2048),
        "threads_per_block": threads(),
    },
    can_sample=True,
    work=lambda p: 14 * p.num_blocks * blocks(p.threads_per_block, 64) * p.ops_per_thread,
    small={"ops_per_thread": 5, "num_blocks": 9, "threads_per_block": 100},
    busy={"ops_per_thread": 24},
)
