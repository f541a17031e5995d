"""What a program's events and clocks read."""

import numpy as np
import pytest

import engine
from tests.programs.running import run


def numbers(text):
    return np.array([line.split() for line in text.splitlines()], float)


def test_events_read_what_a_window_reads(runs):
    gpu = engine.Device("mi300a", lazy_loading=True)
    spin, x = gpu.load(runs)["spin"], gpu.zeros(64)
    expected = []
    for _ in range(9):
        with gpu.window() as one:
            spin.launch(1, 64, [x, np.int32(1)])
        with gpu.window() as many:
            for _ in range(20):
                spin.launch(4, 64, [x, np.int32(100)])
        with gpu.window() as waiting:
            spin.launch(1, 64, [x, np.int32(1000)])
            gpu.synchronize()
            gpu.memset(x)
        expected.append([one.time_ms, many.time_ms, waiting.time_ms])
    read = numbers(run(runs, "events", gpu="mi300a").out)
    assert np.median(read / expected, axis=0) == pytest.approx([1, 1, 1], rel=1e-3)
    assert read[0, 0] >= expected[0][0] * 0.999 > gpu.config.first_launch_us / 1000


def test_host_clocks_read_the_gpus_time_and_not_the_simulators(runs):
    ((events, *clocks),) = numbers(run(runs, "clocks").out)
    assert events > 1
    assert all(events < reading < events + 10 for reading in clocks)


@pytest.mark.parametrize("case", ["own_time", "polling"])
def test_the_programs_own_time_passes(runs, case):
    assert run(runs, case).err == ""


def test_copies_overlap_kernels_on_other_streams(runs):
    result = run(runs, "overlap")
    ((copy, kernel, in_turn, together),) = numbers(result.out)
    assert copy == pytest.approx(
        (8 << 20) / engine.load_gpu("mi300x").host_copy_gbps / 1e6, rel=0.3
    )
    assert in_turn == pytest.approx(copy + kernel, rel=0.1)
    assert together == pytest.approx(max(copy, kernel), rel=0.1)
    assert "in turn" not in result.summary


def test_the_summary_says_when_kernels_were_timed_in_turn(runs):
    assert "different streams were timed in turn" in run(runs, "overlap", "both").summary


@pytest.mark.parametrize("fidelity", ["sampled", "functional"])
def test_outputs_are_complete_in_every_fidelity(runs, fidelity):
    assert "add(int*, int)" in run(runs, "large", fidelity=fidelity).summary
