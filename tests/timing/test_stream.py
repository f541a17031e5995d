import numpy as np
import pytest

from tests.timing.bench import Bench


def test_a_tiny_launch_reads_the_floor_of_the_events():
    bench = Bench(event_floor_us=9)
    run = bench.launch("nothing", 1, 64)
    assert run.time_ms == pytest.approx(0.009)
    assert run.counters["bottleneck"] == "launch"


def test_queued_launches_share_one_pair_of_events():
    bench = Bench(launch_interval_us=3, event_us=2)
    with bench.gpu.window() as window:
        for _ in range(10):
            bench.launch("nothing", 1, 64)
    assert window.time_ms == pytest.approx((2 + 10 * 3) / 1000)


def test_the_host_queues_ahead_of_a_busy_device():
    bench = Bench(launch_interval_us=10)
    with bench.gpu.window() as window:
        long = bench.launch("multiply_add", 1, 64, bench.out, 20_000)
        for _ in range(10):
            bench.launch("nothing", 1, 64)
    assert 0.11 < long.time_ms < window.time_ms < long.time_ms + 0.03


@pytest.mark.parametrize(("on_host", "added_us"), [(True, 20), (False, 20 + 7)])
def test_a_wait_takes_time_and_delays_the_next_event(on_host, added_us):
    bench = Bench(synchronize_us=20, late_event_us=7, event_us=0, event_floor_us=0)
    with bench.gpu.window(on_host) as window:
        run = bench.launch("nothing", 1, 64)
        bench.gpu.synchronize()
    assert window.time_ms == pytest.approx(run.time_ms + added_us / 1000)


def test_copies_with_the_host_take_time_and_only_pinned_ones_overlap():
    gpu = Bench(host_copy_us=10, host_copy_gbps=50, event_us=0).gpu
    values, one_ms = np.ones(10**6, np.float32), 0.01 + 4e6 / 50e6
    with gpu.window() as in_turn:
        buffer = gpu.to_device(values)
        buffer.numpy()
    with gpu.window() as together, gpu.pinned_copies():
        gpu.to_device(values)
        assert buffer.numpy(copy=False).all()
    assert (in_turn.time_ms, together.time_ms) == pytest.approx((2 * one_ms, one_ms))


def test_a_small_pageable_copy_is_staged():
    gpu = Bench(staged_copy_us=8, staged_copy_gbps=5, event_us=0).gpu
    with gpu.window() as window:
        gpu.to_device(np.ones(10**5, np.uint8))
    assert window.time_ms == pytest.approx(0.008 + 0.02)


def test_the_clock_recovers_in_a_pause_and_a_benchmark_ignores_the_past():
    hot = dict(cus_per_xcd=1, power_valu=0.5, power_headroom=0.2, power_response_ms=0.3)
    bench = Bench(**hot, synchronize_us=200)

    def work():
        return bench.launch("multiply_add", 64, 256, bench.out, 500)

    settled_ms = bench.gpu.benchmark(work)
    first, *_, last = (work().time_ms for _ in range(60))
    assert first < 0.85 * last
    assert bench.gpu.benchmark(work) == settled_ms == pytest.approx(last, rel=0.02)
    for _ in range(10):
        bench.gpu.synchronize()
    assert work().time_ms == pytest.approx(first, rel=0.02)


def test_only_the_first_launch_loads_code_and_only_lazily():
    lazy, eager = Bench(lazy_loading=True, first_launch_us=400), Bench(first_launch_us=400)
    first, second = (lazy.launch("nothing", 1, 64).time_ms for _ in range(2))
    assert first == pytest.approx(0.4, rel=0.02)
    assert second == eager.launch("nothing", 1, 64).time_ms < 0.01


def test_counters_add_up_until_they_are_reset():
    bench = Bench()
    bench.launch("multiply_add", 1, 64, bench.out, 7)
    bench.gpu.reset_counters()
    runs = [bench.launch("multiply_add", 1, 64, bench.out, trips) for trips in (10, 20)]
    expected = sum(run.counters["valu_instructions"] for run in runs)
    assert bench.gpu.counters["valu_instructions"] == expected
