import pytest

from engine.runtime import sampled_executor
from engine.sampling import sampler


@pytest.fixture(autouse=True)
def budgets_to_suit_a_small_chip(monkeypatch):
    budgets = ["FULL_EFFORT", "SAMPLE_EFFORT", "_ARITHMETIC_FULL_EFFORT", "_SCOUT_EFFORT"]
    for module, names in ((sampler, budgets), (sampled_executor, ["_REPEAT_EFFORT"])):
        for name in names:
            monkeypatch.setattr(module, name, getattr(module, name) / 30)
