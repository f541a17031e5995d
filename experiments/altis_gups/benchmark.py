"""Atomic updates of pseudo-random 64-bit words of a table."""

import numpy as np

from experiments import Benchmark, Host, InvalidPoint, Point
from experiments.shared.parameters import count, threads
from experiments.shared.shapes import cover


def run(host: Host, p: Point) -> float:
    start = host.generate(p.table_size, np.uint64, lambda: np.arange(p.table_size, dtype=np.uint64))
    table = host.zeros(p.table_size, np.uint64)
    shape = cover(p.num_threads, p.block_size)
    update = host.kernel("update", *shape, table, p.table_size, p.num_updates)

    def one_pass() -> float:
        host.upload(start, into=table)
        return host.time(update)

    time_ms = host.measure(one_pass)
    host.expect("table", table, lambda: reference(start, p))
    return time_ms


def reference(start: np.ndarray, p: Point) -> np.ndarray:
    table = start.copy()
    states = np.maximum(43 + 6364136223846793005 * np.arange(p.num_threads, dtype=np.uint64), 1)
    for _ in range(p.num_updates):
        states ^= states << 13
        states ^= states >> 7
        states ^= states << 17
        np.bitwise_xor.at(table, states % p.table_size, states)
    return table


def check(p: Point) -> None:
    if p.num_threads % p.block_size:
        raise InvalidPoint(
            f"num_threads ({p.num_threads}) must be a multiple of block_size ({p.block_size}): "
            "the kernel has no range test"
        )


BENCHMARK = Benchmark(
    run,
    parameters={
        "table_size": count(2**20, "64-bit words in the table", high=2**40),
        "block_size": threads(),
        "num_threads": count(65536, "threads in the grid"),
        "num_updates": count(128, "updates per thread"),
    },
    can_sample=True,
    check=check,
    work=lambda p: 2 * p.num_threads * p.num_updates,
    footprint=lambda p: 8 * p.table_size,
    small={"table_size": 1000, "num_threads": 512, "num_updates": 5},
    busy={"num_updates": 16},
)
