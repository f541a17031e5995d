import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.emulator.state import Access
from engine.support.host_memory import address_of, aligned_zeros
from engine.support.native import entry_point, record_viewer
from engine.timing.cu.lds_banks import CYCLE_BITS, LDS_BANKS, bank_cycles
from engine.timing.memory.tags import WAY_BYTES, look_up
from engine.timing.records import CACHE
from tests.timing.bench import Bench

KIB, MIB = 2**10, 2**20
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def second_walk(size, **parameters):
    """Cycles per load, and counters, once the caches are warm."""
    bench = Bench(**parameters)
    launch = ("walk", 1, 64, bench.gpu.zeros(size // 4), bench.out, size // 128, 4)
    bench.launch(*launch)
    counters = bench.launch(*launch).counters
    return counters["cycles"] / (size // 128 * 4), counters


def test_each_level_is_slower_than_the_one_above():
    sizes = (16 * KIB, 128 * KIB, MIB, 4 * MIB)
    small = dict(l2_bytes=256 * KIB, infinity_cache_bytes=2 * MIB)
    cycles = [second_walk(size, **small)[0] for size in sizes]
    assert all(np.diff(cycles) > 50)


@pytest.mark.parametrize(
    ("cache", "size", "others"),
    [
        ("l1", 32 * KIB, {}),
        ("l2", 256 * KIB, {}),
        ("infinity_cache", MIB, {"l2_bytes": 256 * KIB}),
    ],
)
def test_doubling_a_cache_lets_a_working_set_fit(cache, size, others):
    (slow, missing), (quick, hitting) = (
        second_walk(size * 3 // 2, **others, **{f"{cache}_bytes": n}) for n in (size, 2 * size)
    )
    assert missing[f"{cache}_hit_rate"] < 0.05 < 0.7 < hitting[f"{cache}_hit_rate"]
    assert quick < 0.8 * slow


def test_caches_stay_warm_until_an_upload():
    bench = Bench()
    data = bench.gpu.zeros(32 * 256)
    launch = ("walk", 1, 64, data, bench.out, 256, 1)
    cold, warm = bench.cycles(*launch), bench.cycles(*launch)
    data.write(np.ones(data.shape))
    assert warm < 0.5 * cold
    assert bench.cycles(*launch) == pytest.approx(cold, rel=0.01)


def stream(stride=1, groups=8192, **parameters):
    bench = Bench(**parameters)
    source, result = bench.gpu.zeros(groups * 256 * stride), bench.gpu.zeros(groups * 256)
    return bench.launch("scale", groups, 256, source, result, stride).counters


def test_a_stream_runs_at_the_bandwidth_of_hbm():
    counters = stream(hbm_gbps=500)
    assert counters["hbm_traffic_bytes"] == pytest.approx(8192 * 256 * 8, rel=0.001)
    assert counters["hbm_traffic_bytes"] / (counters["cycles"] / 2.1) == pytest.approx(500, rel=0.1)
    assert counters["bottleneck"] == "hbm"


def test_halving_the_clock_leaves_a_stream_as_it_is():
    fast, slow = (stream(hbm_gbps=500, clock_mhz=mhz)["cycles"] / mhz for mhz in (2100, 1050))
    assert slow == pytest.approx(fast, rel=0.05)


def test_strided_lanes_each_fetch_a_line():
    written = 64 * 256 * 4
    together, apart = (stream(stride, 64)["l1_traffic_bytes"] - written for stride in (1, 32))
    assert apart / together == pytest.approx(32, rel=0.02)


def test_few_outstanding_misses_limit_a_cu():
    one_cu = dict(stride=32, groups=64, xcds=1, cus_per_xcd=1)
    few, more = (stream(**one_cu, l1_outstanding_misses=n)["cycles"] for n in (16, 32))
    assert few / more == pytest.approx(2, rel=0.1)


def test_lds_conflicts_cost_time_and_padding_removes_them():
    bench = Bench()
    plain, clashing, padded = (
        bench.launch("read_lds", 1, 256, bench.out, stride, 500).counters for stride in (1, 32, 33)
    )
    assert plain["lds_bank_conflict_cycles"] == padded["lds_bank_conflict_cycles"] == 0
    assert clashing["lds_bank_conflict_cycles"] == 4 * 500 * 2 * 31
    assert clashing["cycles"] > 2 * plain["cycles"]


def test_atomics_on_one_word_take_turns():
    bench = Bench()
    counters = bench.gpu.zeros(64 * 256 * 64, np.uint32)
    shared, spread = (bench.launch("add_atomically", 64, 256, counters, n) for n in (0, 64))
    expected_ns = 64 * 256 * bench.gpu.config.atomic_line_ns
    assert shared.time_ms * 1e6 == pytest.approx(expected_ns, rel=0.05)
    assert shared.counters["bottleneck"] == "atomics"
    assert spread.time_ms < shared.time_ms / 10


_cache_at = record_viewer(CACHE)


@entry_point
def _look_up(shape, tags, line):
    return look_up(_cache_at(shape), tags, line, 0)[1]


@seeded
@given(st.integers(1, 70), st.lists(st.integers(0, 80), min_size=100, max_size=400))
def test_a_set_of_any_size_evicts_its_least_recently_used_line(ways, lines):
    shapes = np.array([(1, ways, width := -(-ways // 16) * 16, 0, 0, 0)], CACHE)
    tags, recent = aligned_zeros(width * WAY_BYTES, np.uint8), []
    for line in lines:
        expected = line if line in recent else recent[-1] if len(recent) == ways else -1
        assert _look_up(address_of(shapes), address_of(tags), line) == expected
        recent = [line, *(other for other in recent if other != line)][:ways]


@entry_point
def _read_cycles(state, addresses, lanes):
    return bank_cycles(state, addresses, Access.LDS_READ.value, lanes, 4)


@seeded
@given(st.lists(st.integers(0, 200), min_size=64, max_size=64), st.integers(1, 2**63 - 1))
def test_a_dword_read_takes_its_deepest_bank_in_each_half(dwords, lanes):
    state, addresses = np.zeros(1, LDS_BANKS), np.array(dwords, np.uint32) * 4
    state["banks"] = 32
    expected = 0
    for half in (range(32), range(32, 64)):
        distinct = {dwords[lane] for lane in half if lanes >> lane & 1}
        expected += max(np.bincount([dword % 32 for dword in distinct] or [0]))
    for _ in ("counted", "remembered"):
        cycles = _read_cycles(address_of(state), address_of(addresses), lanes)
        assert cycles % (1 << CYCLE_BITS) == expected


def test_a_write_back_probes_the_dies_that_read_its_line():
    def overwrite(readers):
        bench = Bench(snoop_ns=100)
        source, shared = bench.gpu.zeros(2**15), bench.gpu.zeros(2**15)
        bench.launch(
            "walk", 8, 64, shared if readers else bench.gpu.zeros(2**15), bench.out, 1024, 1
        )
        return bench.launch("scale", 128, 256, source, shared, 1).counters

    unread, read = overwrite(False), overwrite(True)
    assert (unread["probes"], read["probes"]) == (0, pytest.approx(8 * 1024, rel=0.15))
    assert read["cycles"] > 2 * unread["cycles"]


def test_pages_beyond_the_tlb_cost_a_miss():
    def cycles(entries):
        bench = Bench(tlb_entries=entries, tlb_miss_ns=500, l1_bytes=8 * KIB, l2_bytes=2 * KIB)
        launch = ("scale", 1, 48, bench.gpu.zeros(48 * 2**19), bench.out, 2**19)
        return [bench.cycles(*launch) for _ in range(2)][-1]

    assert cycles(32) - cycles(64) == pytest.approx(500 * 2.1, rel=0.05)


def test_busy_l2_channels_hold_up_misses_and_idle_ones_do_not():
    def slowdown(count):
        chip = dict(xcds=1, cus_per_xcd=8, l2_channels=8)
        free, blocked = (Bench(l2_blocking_share=each, **chip).gather(count) for each in (0, 0.9))
        return blocked / free

    assert slowdown(2**10) == pytest.approx(1, abs=0.01)
    assert slowdown(2**18) > 1.1
