"""Every benchmark, simulated in full and checked against its reference."""

from types import SimpleNamespace

import numpy as np
import pytest

from engine import Device, load_gpu
from experiments import Host, InvalidPoint, WrongResult, find_benchmark, run_point
from tests.experiments.shipped import NAMES

GPU = load_gpu("mi300x")


def spoiled(values):
    """The values with a single element a little off."""
    values = values.copy()
    index = np.abs(values).argmax()
    values.flat[index] += values.flat[index] / 100 if values.dtype.kind == "f" else 1
    return values


WITH_OUTPUTS = [name for name in NAMES if name != "empty_kernel"]


@pytest.mark.parametrize("name", WITH_OUTPUTS)
def test_a_benchmark_verifies_and_would_catch_a_wrong_output(name, monkeypatch):
    expect, checked = Host.expect, []

    def expect_and_try_wrong_outputs(host, label, output, *args, **kwargs):
        expect(host, label, output, *args, **kwargs)
        right = output.numpy()
        checked.append(right.any())
        for wrong in (spoiled(right), np.zeros_like(right)) if right.any() else (right + 1,):
            with pytest.raises(WrongResult, match=label):
                expect(host, label, SimpleNamespace(numpy=wrong.copy), *args, **kwargs)

    monkeypatch.setattr(Host, "expect", expect_and_try_wrong_outputs)
    benchmark = find_benchmark(name)
    outcome = run_point(benchmark, benchmark.small, GPU, "full")
    assert any(checked)
    assert (outcome.fidelity, outcome.verified) == ("full", True)
    assert outcome.sim_ms > 0


@pytest.mark.parametrize("name", WITH_OUTPUTS)
def test_random_ragged_points_verify_or_are_refused(name):
    benchmark = find_benchmark(name)
    rng = np.random.default_rng(list(name.encode()))
    small = benchmark.resolve(benchmark.small, GPU)
    sizes = {key: value for key, value in small.items() if type(value) is int and value > 0}
    verified = 0
    while verified < 2:
        changes = {key: int(rng.integers(1, value + 1)) for key, value in sizes.items()}
        try:
            verified += run_point(benchmark, small | changes, GPU, "functional").verified
        except InvalidPoint:
            continue


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("fp32_throughput", {"fmas_per_thread": 2**20, "threads_per_block": 1}),
        ("cache_latency", {"array_bytes": "4MiB", "num_accesses": 1000, "warmup_accesses": 2000}),
        ("cache_bandwidth", {"working_set_bytes": 4112, "traffic_bytes": 0}),
        ("shared_mem_bandwidth", {"inner_iters": 64}),
        ("polybench_2mm", {"size": 17, "alpha": -2, "beta": 0.5}),
        ("polybench_3dconv", {"size": 5, "filter_size": 4}),
        ("parboil_stencil", {"grid_dim": 8}),
        ("rodinia_srad", {"image_size": 32}),
        ("tango_binomial_options", {"options": 2, "steps": 150}),
    ],
)
def test_corners_verify(name, params):
    outcome = run_point(find_benchmark(name), params, GPU, "functional")
    assert (outcome.sim_ms, outcome.fidelity, outcome.verified) == (None, "functional", True)


def test_only_a_first_launch_pays_for_loading_the_code():
    benchmark = find_benchmark("fp32_throughput")
    cold, warm = (run_point(benchmark, {"warmup_launches": n}, GPU, "full") for n in (0, 5))
    assert cold.sim_ms > 5 * warm.sim_ms
    assert warm.instructions == 6 * cold.instructions
    assert warm.counters["valu_instructions"] == cold.counters["valu_instructions"] > 0


def test_a_cheap_point_is_run_in_full_even_if_it_may_be_sampled():
    benchmark = find_benchmark("shoc_triad")
    full, auto = (run_point(benchmark, benchmark.small, GPU, mode) for mode in ("full", "auto"))
    assert auto == full


def test_blank_inputs_are_never_made_but_data_that_steers_is_uploaded():
    host = Host(Device(GPU, "functional"), None, blank_inputs=True)
    blank = host.upload(host.generate(2**33, np.float32, pytest.fail))
    assert blank.nbytes == 32 * 2**30
    assert host.upload(np.arange(3)).numpy().tolist() == [0, 1, 2]
    host.expect("blank", blank, pytest.fail)
    assert host.verified is None


def test_a_huge_point_is_sampled_and_unverified():
    outcome = run_point(find_benchmark("shoc_triad"), {"array_size": 2**28}, GPU, "auto")
    assert (outcome.fidelity, outcome.verified) == ("sampled", None)
    assert outcome.sim_ms > 0.5  # 3 GiB cannot pass faster at 5.3 TB/s
