import numpy as np
import pytest

from engine.emulator.state import Access, Stop
from tests.emulator.bare_wave import (
    LANES,
    MEMORY,
    MEMORY_OFFSET,
    NEIGHBOUR,
    Snippets,
    registers,
)

snippets = Snippets()
LOADS = [
    (snippets.add(f"s_load_{name} {registers(0, count, 's')}, s[0:1], s20 offset:-8"), count)
    for name, count in {"dword": 1, **{f"dwordx{n}": n for n in (2, 4, 8, 16)}}.items()
]


@pytest.mark.parametrize(("make_wave", "count"), LOADS)
def test_loads_ignore_exec_and_the_low_address_bits(make_wave, count):
    wave = make_wave()
    wave.trace()
    wave.activate(LANES < 0)
    wave.s[20] = 51
    wave.run()
    np.testing.assert_array_equal(wave.s[:count], wave.memory.view("u4")[10 : 10 + count])
    assert wave.observed == [(Access.SCALAR_LOAD, 4 * count, [MEMORY_OFFSET + 40])]


WIDE = snippets.add("s_load_dwordx8 s[8:15], s[0:1], 0")


@pytest.mark.parametrize(
    ("address", "stop"),
    [(NEIGHBOUR + 96, Stop.END), (NEIGHBOUR + 100, Stop.MEMORY_FAULT), (0, Stop.MEMORY_FAULT)],
)
def test_a_load_may_finish_the_last_cache_line_and_no_more(address, stop):
    wave = WIDE()
    wave.set_scalar_pair(0, address)
    assert wave.resume() == stop


BUFFER_LOAD = snippets.add("s_buffer_load_dwordx4 s[0:3], s[0:3], 16")


@pytest.mark.parametrize(("records", "kept"), [(0, 0), (16, 0), (24, 2), (32, 4)])
def test_buffer_loads_give_zero_out_of_range(records, kept):
    wave = BUFFER_LOAD()
    wave.s[2] = records
    wave.run()
    assert list(wave.s[:4]) == [*wave.memory.view("u4")[4 : 4 + kept], *[0] * (4 - kept)]


WRITES = snippets.add(
    "s_store_dwordx2 s[8:9], s[0:1], 8; s_dcache_wb; s_atomic_add s10, s[0:1], 8 glc;"
    "s_atomic_cmpswap s[12:13], s[0:1], 12"
)


def test_stores_and_atomics():
    wave = WRITES()
    wave.s[8:14] = 5, 6, 100, 0, 77, 6
    wave.run()
    assert list(wave.memory.view("u4")[2:4]) == [105, 77]
    assert list(wave.s[8:14]) == [5, 6, 5, 0, 77, 6]


def test_a_store_is_checked():
    wave = WRITES()
    wave.set_scalar_pair(0, MEMORY - 12)
    assert wave.resume() == Stop.MEMORY_FAULT


@pytest.mark.parametrize(
    "code",
    [
        "s_load_dword s4, s[0:1], 0 glc",
        "s_store_dword s4, s[0:1], 0 glc",
        "s_atomic_add s4, s[0:1], 0",
    ],
)
def test_what_other_workgroups_can_see_waits_for_a_credit(code):
    wave = Snippets().add(code)()
    wave.set(sync_credit=0)
    before = wave.memory.copy(), wave.s.copy()
    assert wave.resume() == Stop.SYNC
    assert np.array_equal(wave.memory, before[0]) and np.array_equal(wave.s, before[1])
