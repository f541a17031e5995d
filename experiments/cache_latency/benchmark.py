"""One thread chases a random cycle of indices through the scalar cache and the levels behind.

Two programs were measured, and the stride tells them apart. The dense one makes every word a
node, takes a fixed number of steps from cold and counts them in 32 bits. The spread one takes
about four laps after a warm-up lap and counts in 64 bits.
"""

import numpy as np

from experiments import Benchmark, Host, InvalidPoint, Parameter, Point
from experiments.cache_latency.chain import link, visiting_order
from experiments.shared.parameters import MAX_COUNT

WORD_BYTES = 4
DENSE_ACCESSES = 2_000_000


def run(host: Host, p: Point) -> float:
    visited = min(nodes(p), max(p.num_accesses, p.warmup_accesses) + 1)
    order = visiting_order(nodes(p), visited, host.rng)
    order *= p.stride_bytes // WORD_BYTES
    chain = host.zeros(p.array_bytes // WORD_BYTES, np.uint32)
    with chain.mapped() as words:
        link(words, order)
    end = host.upload(np.array([~order[0]]))

    def chase(steps: int) -> float:
        name = "chase32" if is_dense(p) else "chase64"
        return host.time(host.kernel(name, 1, 1, chain, order[0], steps, end))

    if p.warmup_accesses:
        chase(p.warmup_accesses)
    time_ms = host.measure(lambda: chase(p.num_accesses), warmups=0)
    host.expect("end", end, order[p.num_accesses % nodes(p)])
    return time_ms


def nodes(p: Point) -> int:
    return p.array_bytes // p.stride_bytes


def is_dense(p: Point) -> bool:
    return p.stride_bytes == WORD_BYTES


def default_accesses(p: Point) -> int:
    return DENSE_ACCESSES if is_dense(p) else min(max(4 * nodes(p), 2**17), 16_000_000)


def default_warmup(p: Point) -> int:
    return 0 if is_dense(p) else min(nodes(p), 2**22)


def check(p: Point) -> None:
    if p.stride_bytes % WORD_BYTES:
        raise InvalidPoint(f"stride_bytes must be a multiple of {WORD_BYTES}, not {p.stride_bytes}")
    if nodes(p) == 0:
        raise InvalidPoint(f"array_bytes must be at least stride_bytes ({p.stride_bytes})")


BENCHMARK = Benchmark(
    run,
    parameters={
        "array_bytes": Parameter(2**20, "size of the array", WORD_BYTES, 2**32 * WORD_BYTES),
        "stride_bytes": Parameter(WORD_BYTES, "distance between nodes", WORD_BYTES, MAX_COUNT),
        "num_accesses": Parameter(
            DENSE_ACCESSES, "timed steps", 1, MAX_COUNT, derive=default_accesses
        ),
        "warmup_accesses": Parameter(
            0, "steps of an untimed launch", 0, MAX_COUNT, derive=default_warmup
        ),
    },
    can_sample=True,
    check=check,
    work=lambda p: 8 * p.num_accesses + p.array_bytes / 64,
    footprint=lambda p: p.array_bytes,
    steering_bytes=lambda p: p.array_bytes,
    small={"array_bytes": 20_000, "stride_bytes": 64, "num_accesses": 1000},
    busy={"array_bytes": 2**20},
)
