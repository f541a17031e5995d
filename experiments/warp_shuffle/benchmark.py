"""Dependent chains of cross-lane shuffles; the mean of four kernels."""

import numpy as np

from experiments import Benchmark, Host, InvalidPoint, Point
from experiments.shared.parameters import block_count, count, threads

LANES = 64
# What lane 0 holds after so many shuffles, each lane having started with its own number.
REFERENCES = {
    "butterfly": lambda shuffles: shuffles % 2,
    "indexed": lambda shuffles: shuffles % 2,
    "upward": lambda shuffles: 0,
    "downward": lambda shuffles: min(shuffles, LANES - 1),
}


def run(host: Host, p: Point) -> float:
    results = {name: host.upload(np.array([-1], np.int32)) for name in REFERENCES}
    launches = [
        host.kernel(name, p.num_blocks, p.threads_per_block, result, p.ops_per_thread)
        for name, result in results.items()
    ]
    time_ms = host.measure(lambda: host.mean_time(*launches))
    for name, reference in REFERENCES.items():
        host.expect(name, results[name], reference(p.ops_per_thread))
    return time_ms


def check(p: Point) -> None:
    if p.threads_per_block % LANES:
        raise InvalidPoint(
            f"threads_per_block must be a multiple of {LANES}: "
            "a shuffle from a lane that does not exist is undefined"
        )


BENCHMARK = Benchmark(
    run,
    parameters={
        "ops_per_thread": count(1024, "shuffles per thread"),
        "num_blocks": block_count(1),
        "threads_per_block": threads(),
    },
    can_sample=True,
    check=check,
    work=lambda p: 20 * p.num_blocks * p.threads_per_block / LANES * (p.ops_per_thread + 5),
    small={"ops_per_thread": 13, "num_blocks": 2, "threads_per_block": 128},
    busy={"ops_per_thread": 32, "num_blocks": 1024},
)
