"""The code that has the usual chips' shapes as constants gives the general code's results."""

import pytest

import engine
from engine.timing import chip
from tests.timing.bench import SMALL_CHIP, Bench


def has_usual_code(device):
    return device.executor.chip._state["die_job"] == chip.advance_usual_dies.address


@pytest.mark.parametrize("name", ["mi300a", "mi300x", "mi325x", "mi350x", "mi355x"])
def test_the_shipped_gpus_are_usual(name):
    assert has_usual_code(engine.Device(name))


@pytest.mark.parametrize(
    "change",
    [SMALL_CHIP, {"l1_ways": 32}, {"l2_replacement": "fifo"}, {"wave_scheduling": "greedy"}],
)
def test_another_shape_or_policy_is_not(change):
    assert not has_usual_code(Bench(**change).gpu)


@pytest.mark.parametrize("work", ["stream", "stencil", "gather"])
def test_both_give_the_same_counters(work, monkeypatch):
    def counters(is_usual):
        bench = Bench()
        assert has_usual_code(bench.gpu) == is_usual
        getattr(bench, work)(2**20)
        return dict(bench.gpu.counters)

    usual = counters(True)
    monkeypatch.setattr(chip, "is_usual", lambda _: False)
    assert counters(False) == usual
