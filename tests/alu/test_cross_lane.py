"""Instructions that move or count across lanes."""

import numpy as np
import pytest

from tests.alu.harness import FULL_EXEC, PARTIAL_EXEC, launch

LANE = np.arange(64)
FIRST, SECOND = np.random.default_rng(0).integers(0, 2**32, (2, 64), np.uint32)
ACTIVE = np.array([PARTIAL_EXEC >> lane & 1 for lane in range(64)], bool)


def v1_and_v2_after(code, exec_mask=PARTIAL_EXEC, arch="gfx942"):
    lines = [f"global_load_dword v{n + 1}, v0, s[4:5] offset:{256 * n}" for n in range(2)]
    lines += ["s_waitcnt vmcnt(0)", "s_mov_b64 exec, s[6:7]", code, "s_mov_b64 exec, -1"]
    lines += [f"global_store_dword v0, v{n + 1}, s[4:5] offset:{256 * n}" for n in range(2)]
    return launch(lines, np.stack([FIRST, SECOND]), arch, exec_mask)


def test_readlane_and_writelane_ignore_exec_and_wrap():
    code = "s_mov_b32 m0, 67\nv_readlane_b32 s20, v1, m0\nv_writelane_b32 v2, s20, 63"
    _, second = v1_and_v2_after(code)
    assert second.tolist() == [*SECOND[:63], FIRST[3]]


@pytest.mark.parametrize(("exec_mask", "lane"), [(PARTIAL_EXEC, 1), (1 << 63, 63), (0, 0)])
def test_readfirstlane(exec_mask, lane):
    code = "v_readfirstlane_b32 s20, v1\nv_writelane_b32 v2, s20, 0"
    assert v1_and_v2_after(code, exec_mask)[1][0] == FIRST[lane]


def test_mbcnt_counts_the_active_lanes_below():
    first, _ = v1_and_v2_after("v_mbcnt_lo_u32_b32 v1, s6, 5\nv_mbcnt_hi_u32_b32 v1, s7, v1")
    np.testing.assert_array_equal(first, np.where(ACTIVE, np.cumsum(ACTIVE) + 4, FIRST))


def test_swap_exchanges_the_active_lanes():
    swapped = np.where(ACTIVE, [SECOND, FIRST], [FIRST, SECOND])
    np.testing.assert_array_equal(v1_and_v2_after("v_swap_b32 v1, v2"), swapped)


@pytest.mark.parametrize("row", [16, 32])
def test_permlane_swaps_odd_rows_with_even_rows(row):
    rows = np.stack([FIRST, SECOND]).reshape(2, -1, 2, row)
    swapped = rows.swapaxes(0, 2).reshape(2, 64)
    code = f"v_permlane{row}_swap_b32 v1, v2"
    np.testing.assert_array_equal(v1_and_v2_after(code, FULL_EXEC, "gfx950"), swapped)
    fetching = v1_and_v2_after(f"{code} fi:1", arch="gfx950")
    np.testing.assert_array_equal(fetching, np.where(ACTIVE, swapped, [FIRST, SECOND]))
    both_active = ACTIVE & ACTIVE[LANE ^ row]
    guarded = v1_and_v2_after(code, arch="gfx950")
    np.testing.assert_array_equal(guarded, np.where(both_active, swapped, [FIRST, SECOND]))


@pytest.mark.parametrize("last", [15, 31])
def test_the_rows_that_a_broadcast_does_not_reach_read_themselves(last):
    _, second = v1_and_v2_after(f"v_mov_b32 v2, v1 row_bcast:{last} bound_ctrl:1", FULL_EXEC)
    sources = np.where(last >= LANE, LANE, LANE // 16 * 16 - 1 if last == 15 else 31)
    np.testing.assert_array_equal(second, FIRST[sources])
