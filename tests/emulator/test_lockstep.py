"""The waves of a workgroup advance together, so the sooner of two racing accesses wins."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.loader import assemble
from tests.alu.harness import KERNEL

SOURCE = Path(__file__).with_name("races.hip").read_text()
WAVES, CELLS, STEPS = 4, 3, 24


@cache
def device(fidelity):
    return engine.Device("mi300x", fidelity=fidelity)


@pytest.mark.parametrize("fidelity", ["functional", "full", "sampled"])
@pytest.mark.parametrize("name", re.findall(r"__global__ void (\w+)", SOURCE))
def test_a_race_with_a_wide_margin_ends_as_on_hardware(name, fidelity):
    gpu = device(fidelity)
    out = gpu.zeros(256, np.int32)
    gpu.compile(SOURCE)[name].launch(1, 256, [out])
    assert out.numpy().tolist() == [1] * 256


def random_program(rng):
    """Each wave has code of its own. Returns it, and what each wave's reads must give."""
    accesses, lines = [], ["v_readfirstlane_b32 s8, v0", "v_mov_b32 v1, 0", "s_barrier"]
    lines += [f"s_cmp_eq_u32 s8, {256 * wave}\ns_cbranch_scc1 wave{wave}" for wave in range(WAVES)]
    for wave in range(WAVES):
        lines += [f"wave{wave}:", "s_barrier"]
        phase = time = 0
        for step in range(STEPS):
            if step in (7, 15):
                lines.append("s_barrier")
                phase, time = phase + 1, 0
            value, cell, writes = 1 + wave * STEPS + step, rng.integers(CELLS), rng.random() < 0.4
            lines.append(f"v_mov_b32 v{2 + step}, {value}")
            idle = (wave - time - 1) % WAVES + WAVES * rng.integers(3)  # no two waves tie
            lines += ["v_nop"] * idle
            operands = f"v1, v{2 + step}" if writes else f"v{2 + step}, v1"
            lines.append(f"ds_{'write' if writes else 'read'}_b32 {operands} offset:{4 * cell}")
            accesses.append((phase, time + 1 + idle, wave, step, cell, value * writes))
            time += idle + 2
        lines.append("s_branch done")
    lines += ["done:", "s_waitcnt lgkmcnt(0)", f"v_mul_u32_u24 v0, {STEPS}, v0"]
    lines += [f"global_store_dword v0, v{2 + n}, s[4:5] offset:{4 * n}" for n in range(STEPS)]

    cells, expected = [0] * CELLS, np.zeros((WAVES, STEPS), int)
    for _, _, wave, step, cell, written in sorted(accesses):
        cells[cell] = expected[wave, step] = written or cells[cell]
    return KERNEL.format(body="\n".join(lines), denormals=3), expected


@pytest.mark.parametrize("fidelity", ["functional", "full"])
@pytest.mark.parametrize("seed", range(4))
def test_lds_accesses_take_effect_in_order_of_their_time_since_the_barrier(seed, fidelity):
    source, expected = random_program(np.random.default_rng(seed))
    gpu = device(fidelity)
    out = gpu.zeros((WAVES, 64, STEPS), np.int32)
    kernel = gpu.load(assemble(source, "gfx942"))["test"]
    kernel.launch(1, 64 * WAVES, [out, np.uint64(0)], lds_bytes=4 * CELLS)
    np.testing.assert_array_equal(out.numpy()[:, 0], expected)
