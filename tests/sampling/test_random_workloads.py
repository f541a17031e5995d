import pytest

import engine
from tests.timing.bench import SMALL_CHIP
from tools.random_workloads.workload import random_workload


def test_random_kernels_are_sampled_within_a_twentieth():
    chip = engine.load_gpu("mi300x").replace(**SMALL_CHIP | {"infinity_cache_bytes": 2**24})
    errors = {}
    for seed in range(12):
        workload = random_workload(seed, 2e6, chip)
        sampled_ms, device = workload.run("sampled")
        if device.sampled:
            errors[seed] = abs(sampled_ms / workload.run("full")[0] - 1)
    assert len(errors) >= 3
    assert max(errors.values()) < 0.05, errors


HARD_SEEDS = {
    "a window that starts on lines which the last left in L2": 5150,
    "a few rounds of workgroups of random lengths": 5151,
    "scattered reads and writes that make channels turn": 5158,
    "a die whose addresses crowd L2 less than another's": 7030,
    "windows of a launch that queues for L2": 7050,
}


@pytest.mark.parametrize("name", HARD_SEEDS)
def test_on_a_whole_chip_the_estimate_covers(name, monkeypatch):
    monkeypatch.undo()  # the small chip's budgets
    workload = random_workload(HARD_SEEDS[name], 6e7)
    sampled_ms, device = workload.run("sampled")
    assert abs(sampled_ms / workload.run("full")[0] - 1) <= (device.sampling_error or 0) <= 0.05
