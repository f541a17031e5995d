"""The optimiser, on closed-form stand-ins for the simulator whose true parameters are known."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from orchestrator.calibrate.fit import MAX_UNCERTAINTY
from orchestrator.calibrate.knob import make_knob
from orchestrator.calibrate.search import Search
from orchestrator.errors import BadInput

GPU = engine.load_gpu("mi300x").replace(
    launch_us=3, hbm_gbps=4000, branch_cycles=16, event_floor_us=3, power_valu=0
)
TRUTH = {"launch_us": 5.0, "hbm_gbps": 2500.0, "branch_cycles": 25}
# Loop trips and bytes moved.
WORK = [(10**n, 0) for n in range(1, 7)] + [(0, 10**n) for n in range(5, 11)]


def roofline(gpu, trips, size):
    compute_us = trips * (20 + gpu.branch_cycles) / gpu.clock_mhz * (1 + gpu.power_valu)
    busy_us = max(compute_us, size / gpu.hbm_gbps / 1e3)
    return max(gpu.launch_us + busy_us, gpu.event_floor_us) / 1e3


def times(gpu, model=roofline):
    return [model(gpu, *work) for work in WORK]


def fit(names, real_ms, model=roofline, trials=60, bounds=None):
    log = []

    def simulate(requests):
        gpus = [GPU.replace(**dict(zip(names, values, strict=True))) for values, _ in requests]
        return [
            [model(gpu, *WORK[n]) for n in numbers]
            for gpu, (_, numbers) in zip(gpus, requests, strict=True)
        ]

    knobs = [make_knob(name, GPU, (bounds or {}).get(name)) for name in names]
    search = Search(knobs, real_ms, times(GPU), simulate, trials, log.append)
    search.run()
    return dict(zip(names, search.best.values, strict=True)), search, log


def test_recovers_three_parameters_in_few_trials():
    found, search, log = fit(list(TRUTH), times(GPU.replace(**TRUTH)))
    assert found == pytest.approx(TRUTH, rel=0.005)
    assert search.best.mean_error < 0.002 < 0.2 < search.start.mean_error
    assert len(log) <= 16


def test_later_probes_skip_the_points_that_a_parameter_does_not_move():
    _, _, log = fit(list(TRUTH), times(GPU.replace(**TRUTH)))
    sizes = [len(trial.times) for trial in log if trial.mean_error is None]
    assert sizes[:3] == [len(WORK)] * 3
    assert max(sizes[3:]) < len(WORK)


def test_an_outlier_does_not_drag_the_fit():
    real_ms = times(GPU.replace(**TRUTH))
    real_ms[-1] *= 5
    assert fit(list(TRUTH), real_ms)[0] == pytest.approx(TRUTH, rel=0.02)


@pytest.mark.parametrize("truth", [{"event_floor_us": 4.5}, {"power_valu": 0.3}])
def test_leaves_a_flat_stretch_and_a_bound(truth):
    found, _, _ = fit(list(truth), times(GPU.replace(**truth)), bounds={"power_valu": (0, 2)})
    assert found == pytest.approx(truth, rel=0.02)


def test_a_parameter_without_effect_keeps_its_value():
    found, search, _ = fit(["launch_us", "l2_bytes"], times(GPU.replace(**TRUTH)))
    assert (found["l2_bytes"], search.inert) == (GPU.l2_bytes, ["l2_bytes"])
    assert fit(["l2_bytes"], times(GPU.replace(**TRUTH)))[0] == {"l2_bytes": GPU.l2_bytes}


def test_a_parameter_with_a_slight_effect_is_not_used_to_explain_a_large_error():
    def hardly_branching(gpu, trips, size):
        return roofline(GPU, trips, size) * (gpu.branch_cycles / GPU.branch_cycles) ** 0.007

    found, search, _ = fit(["branch_cycles"], 1.3 * np.array(times(GPU)), hardly_branching)
    assert (found, search.inert) == ({"branch_cycles": GPU.branch_cycles}, ["branch_cycles"])


@pytest.mark.parametrize(("factor", "reached"), [(0.1, (2100, 1.2)), (10, (1050, 0.5))])
def test_no_measurement_drives_a_parameter_far_or_beyond_the_chip(factor, reached):
    found, _, _ = fit(["clock_mhz", "hbm_gbps"], factor * np.array(times(GPU)))
    base_gbps = (engine.load_gpu("mi300x") if factor < 1 else GPU).hbm_gbps
    assert (found["clock_mhz"], found["hbm_gbps"] / base_gbps) == pytest.approx(reached, rel=0.01)


def test_parameters_that_can_stand_in_for_each_other_are_not_determined():
    real_ms = times(GPU.replace(**TRUTH))
    _, search, _ = fit(["clock_mhz", *TRUTH], real_ms)
    loose = {name for name, error in search.uncertainties().items() if error > MAX_UNCERTAINTY}
    assert loose == {"clock_mhz", "branch_cycles"}
    assert max(fit(list(TRUTH), real_ms)[1].uncertainties().values()) < 0.05


def test_every_trial_stays_within_the_bounds():
    real_ms = times(GPU.replace(hbm_gbps=1000))
    found, _, log = fit(["hbm_gbps"], real_ms, bounds={"hbm_gbps": (3000, 4000)})
    assert found["hbm_gbps"] == pytest.approx(3000, rel=0.002)
    assert all(3000 <= trial.values[0] <= 4000 for trial in log)


def test_a_bandwidth_stays_physical_however_often_it_is_fitted():
    gpu = GPU
    for _ in range(5):
        gpu = gpu.replace(infinity_cache_gbps=make_knob("infinity_cache_gbps", gpu).value(30))
    stock = engine.load_gpu(GPU.name).infinity_cache_gbps
    assert gpu.infinity_cache_gbps == pytest.approx(1.2 * stock)


def test_a_trial_with_a_missing_point_never_wins():
    def loses_a_point_when_slow(gpu, trips, size):
        return None if gpu.hbm_gbps < 3200 and size == 10**10 else roofline(gpu, trips, size)

    real_ms = times(GPU.replace(hbm_gbps=2500))
    found, search, log = fit(["hbm_gbps"], real_ms, loses_a_point_when_slow)
    assert any(trial.mean_error == math.inf for trial in log)
    assert 3200 <= found["hbm_gbps"] < 3500
    assert None not in search.best.times


@settings(max_examples=20, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), trials=st.integers(4, 30))
def test_is_repeatable_within_its_trials_and_never_worse(seed, trials):
    real_ms = np.array(times(GPU)) * np.random.default_rng(seed).lognormal(0, 0.5, len(WORK))
    found, search, log = fit(list(TRUTH), real_ms, trials=trials)
    assert search.best.mean_error <= search.start.mean_error
    assert len(log) <= trials
    assert fit(list(TRUTH), real_ms, trials=trials)[0] == found


@pytest.mark.parametrize(
    "name",
    [name for name, each in engine.GPU_PARAMETERS.items() if each.unit not in ("ways", "switch")],
)
def test_every_position_gives_a_valid_gpu(name):
    knob = make_knob(name, GPU)
    for position in (-30, -0.37, 0, 0.013, 0.9, 30):
        value = knob.value(position)
        assert getattr(GPU.replace(**{name: value}), name) == value
        for distance in (0.1, -0.6):
            moved = knob.moved(value, distance)
            assert getattr(GPU.replace(**{name: moved}), name) != value


@pytest.mark.parametrize(
    ("name", "bounds", "message"),
    [
        ("launch_uss", None, "did you mean 'launch_us'"),
        ("l2_ways", None, "too few values"),
        ("launch_us", (1, 5000), "must lie within"),
        ("launch_us", (4, 6), "starts at 3"),
        ("launch_us", (5, 1), "nothing to choose"),
    ],
)
def test_refuses_impossible_knobs(name, bounds, message):
    with pytest.raises(BadInput, match=message):
        make_knob(name, GPU, bounds)
