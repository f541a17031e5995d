"""The whole chip reads a working set over and over: one for all blocks, or one for each."""

from typing import NamedTuple

import numpy as np

from experiments import Benchmark, Host, InvalidPoint, Parameter, Point, blocks
from experiments.shared.parameters import require_indexable
from experiments.shared.rounding import iterate

ELEMENT_BYTES = 16
MOST_PRIVATE_BYTES = 4 * 2**30
VALUE = np.frombuffer(b"\x01" * 4, np.float32)[0]


class Plan(NamedTuple):
    blocks: int
    threads: int
    windows: int
    passes: int


def plan(p: Point) -> Plan:
    if p.mode == "shared":
        block_count, threads, windows = 8 * p.gpu.compute_units, 256, 1
    else:
        block_count, threads = p.gpu.compute_units, 1024
        windows = min(block_count, MOST_PRIVATE_BYTES // p.working_set_bytes)
    passes = max(3, p.traffic_bytes // (block_count * p.working_set_bytes))
    return Plan(block_count, threads, windows, passes)


def run(host: Host, p: Point) -> float:
    block_count, threads, windows, passes = plan(p)
    elements = p.working_set_bytes // ELEMENT_BYTES
    shape = (windows, elements, 4)
    data = host.upload(host.generate(shape, np.float32, lambda: np.full(shape, VALUE)))
    sums = host.zeros((block_count, threads))
    read = host.kernel("read_window", block_count, threads, data, sums, elements, windows, passes)
    best_of_three = min(host.measure(lambda: host.time(read), warmups) for warmups in (2, 0, 0))
    host.expect("sums", sums, lambda: np.tile(reference(elements, threads, passes), block_count))
    return best_of_three


def reference(elements: int, threads: int, passes: int) -> np.ndarray:
    """One block's sums. Threads that reach into the ragged end make one more load a pass."""

    def total(loads: int) -> np.floating:
        accumulator = iterate(lambda x: x + VALUE, np.float32(0), loads * passes)
        return accumulator + accumulator + accumulator + accumulator

    loads, ragged = divmod(elements, threads)
    return np.where(np.arange(threads) < ragged, total(loads + 1), total(loads))


def check(p: Point) -> None:
    if p.working_set_bytes % ELEMENT_BYTES:
        raise InvalidPoint(f"working_set_bytes must be a multiple of {ELEMENT_BYTES}")
    require_indexable(plan(p).passes, "the number of passes over the working set")


def work(p: Point) -> float:
    block_count, threads, _, passes = plan(p)
    wave_loads = blocks(p.working_set_bytes, 64 * ELEMENT_BYTES)
    return 10 * block_count * passes * (wave_loads + threads // 64)


BENCHMARK = Benchmark(
    run,
    parameters={
        "working_set_bytes": Parameter(
            2**20, "size of a window", ELEMENT_BYTES, MOST_PRIVATE_BYTES
        ),
        "mode": Parameter("shared", "who reads a window", choices=("shared", "private")),
        "traffic_bytes": Parameter(2**33, "bytes that a launch reads, in at least 3 passes", 0),
    },
    can_sample=True,
    check=check,
    work=work,
    footprint=lambda p: plan(p).windows * p.working_set_bytes,
    small={"working_set_bytes": 1600, "mode": "private", "traffic_bytes": 0},
    busy={"working_set_bytes": 2**16, "traffic_bytes": 0},
)
