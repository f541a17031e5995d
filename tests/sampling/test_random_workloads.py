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
