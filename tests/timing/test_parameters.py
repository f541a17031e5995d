"""No parameter of a GPU is dead."""

import numpy as np
import pytest

import engine
from tests.timing.bench import SMALL_CHIP, Bench

CHIP = SMALL_CHIP | dict(power_headroom=0.001, power_response_ms=0.001, hbm_refresh_ns=100)
# Limits that are far off, and so show only when they are brought near.
LOWEST = [
    "vgprs_per_simd",
    "sgprs_per_simd",
    "barriers_per_cu",
    "l1_queue_cycles",
    "die_tlb_entries",
]
LOWEST += ["scalar_cache_ways", "hbm_banks", "l1_fill_bytes_per_cycle", "l2_write_bytes_per_cycle"]
LOWEST += ["tlb_entries"]
TESTED_ELSEWHERE = {"hbm_bytes", "power_f8f6f4"}
HIGHEST = ["hbm_refresh_ns", "atomic_issue_ns", "lds_granule_bytes"]


def readings(bench):
    """Times of all kinds of work, the cheapest first."""
    gpu, out = bench.gpu, bench.out
    launch = bench.launch
    yield launch("nothing", 1, 64).time_ms
    yield (run := launch("nothing", 1, 64)).time_ms, run.kernel_ms
    for size in (2**10, 2**19, 2**21):
        buffers = gpu.zeros(size), gpu.zeros(size)
        with gpu.window() as window:
            buffers[0].write(np.zeros(size, np.float32))
            gpu.copy(*buffers)
        yield window.time_ms
    with gpu.window() as window:
        for _ in range(3):
            launch("nothing", 1, 64)
        gpu.synchronize()
    yield window.time_ms
    for threads in (64, 1024):
        yield launch("nothing", 5000, threads).kernel_ms
    yield launch("slow_arithmetic", 1, 64, out, 50).kernel_ms
    yield launch("multiply_add", 300, 128, out, 20).kernel_ms
    yield launch("hold_scalar_registers", 300, 256).kernel_ms
    yield launch("matrix_product", 16, 256, out, 20).kernel_ms
    yield launch("take_turns", 1, 128, out, 5).kernel_ms
    yield launch("read_lds", 300, 64, out, 2, 20).kernel_ms
    yield launch("flood_lds", 1, 64, out, 20).kernel_ms
    for spacing in (0, 16):
        yield launch("add_atomically", 64, 256, gpu.zeros(2**18, np.uint32), spacing).kernel_ms
    for nodes, stride, groups in ((300, 16, 1), (16, 4096, 1), (2, 16, 500), (24, 2**19, 1)):
        table = np.zeros(nodes * stride, np.int32)
        table[::stride] = np.roll(np.arange(nodes) * stride, -1)
        yield launch("chase", groups, 256, gpu.to_device(table), out, 3 * nodes + 30).kernel_ms
    yield launch("walk", 1, 64, gpu.zeros(2**14), out, 400, 2).kernel_ms
    for stride in (2, 128, 2**19):
        yield launch("scale", 1, 64, gpu.zeros(64 * stride), out, stride).kernel_ms
    yield launch("scale", 8, 64, gpu.zeros(2**28), out, 2**19 // 8).kernel_ms
    for stride in (1, 32):
        yield launch("scatter", 400, 256, gpu.zeros(2**22), stride).kernel_ms
    for work in (bench.stream, bench.stencil, bench.gather):
        for count in (2**15, 2**18):
            yield work(count)
    values = gpu.zeros(2**16, np.int32)
    yield [launch("increment", 256, 256, values).kernel_ms for _ in range(2)]
    yield [launch("scale", 64, 256, *[values, gpu.zeros(2**14)], 1).kernel_ms for _ in range(2)]


@pytest.fixture(scope="module")
def usual():
    return list(readings(Bench(lazy_loading=True, **CHIP)))


@pytest.mark.parametrize("name", sorted(set(engine.GPU_PARAMETERS) - TESTED_ELSEWHERE))
def test_every_parameter_moves_some_time(name, usual):
    parameter = engine.GPU_PARAMETERS[name]
    value = getattr(engine.load_gpu("mi300x").replace(**CHIP), name)
    other = 2 * value or 1
    if name in LOWEST:
        other = parameter.low
    elif name in HIGHEST:
        other = parameter.high
    elif other > parameter.high:
        other = value / 2
    changed = readings(Bench(lazy_loading=True, **CHIP | {name: other}))
    assert any(time != expected for time, expected in zip(changed, usual, strict=True))
