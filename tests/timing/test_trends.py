"""A better chip is no slower, and a stream follows the memory."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from tests.timing.bench import SMALL_CHIP, Bench

BETTER = [
    "hbm_gbps",
    "infinity_cache_gbps",
    "fabric_read_gbps",
    "fabric_write_gbps",
    "l1_bytes",
    "l2_bytes",
    "infinity_cache_bytes",
    "clock_mhz",
    "cus_per_xcd",
]


def microseconds(work, count, **changes):
    bench = Bench(**SMALL_CHIP | changes)
    return getattr(bench, work)(count) / bench.gpu.config.clock_mhz


@pytest.mark.parametrize("name", BETTER)
@pytest.mark.parametrize("work", ["stream", "stencil", "gather"])
@settings(max_examples=3, deadline=None, derandomize=True, database=None)
@given(kib=st.integers(16, 512), factor=st.sampled_from([2, 4]))
def test_more_of_anything_costs_no_more_than_a_twentieth(work, name, kib, factor):
    value = getattr(engine.load_gpu("mi300x").replace(**SMALL_CHIP), name)
    usual = microseconds(work, 1024 * kib)
    assert microseconds(work, 1024 * kib, **{name: value * factor}) < 1.05 * usual


@pytest.mark.parametrize("gbps", [100, 200, 300])
def test_a_stream_follows_hbm_if_enough_waves_hide_its_latency(gbps):
    count = 2**20
    time_us = microseconds("stream", count, hbm_gbps=gbps, cus_per_xcd=16)
    assert 8 * count / time_us / 1000 == pytest.approx(gbps, rel=0.1)


def test_a_stream_works_without_an_infinity_cache():
    without = microseconds("stream", 2**20, infinity_cache_bytes=0)
    assert without == pytest.approx(microseconds("stream", 2**20), rel=0.1)
