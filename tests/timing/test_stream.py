import pytest

from tests.timing.bench import Bench


def test_a_tiny_launch_reads_the_floor_of_the_events():
    bench = Bench(event_floor_us=9)
    run = bench.launch("nothing", 1, 64)
    assert run.time_ms == pytest.approx(0.009)
    assert run.counters["bottleneck"] == "launch"


def test_queued_launches_share_one_pair_of_events():
    bench = Bench(launch_interval_us=3, event_us=2, synchronize_us=20)
    with bench.gpu.window() as window:
        for _ in range(10):
            bench.launch("nothing", 1, 64)
        bench.gpu.synchronize()
    assert window.time_ms == pytest.approx((2 + 10 * 3 + 20) / 1000)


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
