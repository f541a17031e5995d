"""The advice against what a fix really gives, and what a profile must leave alone."""

import numpy as np
import pytest

import engine
from tests.timing.bench import SMALL_CHIP, Bench
from tools.planted_costs.cases import CASES, judge, launcher

GPU = engine.load_gpu("mi300x").replace(**SMALL_CHIP)


@pytest.mark.parametrize("name", CASES)
def test_the_first_advice_names_the_planted_cost_and_its_gain(name):
    verdict = judge(name, GPU)
    assert verdict.is_named, verdict.profile.advice
    assert abs(verdict.error) < 0.25


@pytest.mark.parametrize(
    ("name", "cause"),
    [("row_sums", "bank-conflicts"), ("set_field", "uncoalesced"), ("odd_and_even", "divergence")],
)
def test_the_fixed_kernel_no_longer_gets_that_advice(name, cause):
    device = engine.Device(GPU)
    with device.profiling() as recording:
        launcher(device, name, is_fixed=True)()
    assert cause not in [advice.cause for advice in recording.profiles[0].advice]


@pytest.mark.parametrize("options", [{}, {"check": True}, {"fidelity": "sampled"}])
def test_profiling_changes_neither_results_nor_times(options):
    def work(is_profiled):
        bench, random = Bench(**SMALL_CHIP), np.random.default_rng(2)
        device = engine.Device(GPU.replace(power_response_ms=0.01), **options)
        module = device.load(bench.module.code)
        values, counts = device.to_device(random.random(2**17, np.float32)), device.zeros(64, "u4")
        out, steps = device.zeros(2**14), device.zeros(2**14, "i4")
        launches = [
            ("scale", [values, out, np.int32(8)]),
            ("add_atomically", [counts, np.int32(0)]),
            ("increment", [steps]),
        ]
        with device.profiling(is_profiled, is_profiled) as recording:
            runs = [module[name].launch(64, 256, args) for name, args in launches * 4]
        assert len(recording.profiles) == 3 * is_profiled
        results = [buffer.numpy().tolist() for buffer in (out, counts, steps)]
        return [(run.time_ms, run.counters) for run in runs], results, device.instructions

    assert work(True) == work(False)


def test_a_sampled_launch_gets_the_advice_of_a_full_one(monkeypatch):
    from engine.sampling import sampler

    def profile(fidelity):
        bench = Bench(fidelity, **SMALL_CHIP)
        with bench.gpu.profiling() as recording:
            bench.launch("read_lds", 1500, 256, bench.out, 32, 20)
        return recording.profiles[0]

    for limit in ("FULL_EFFORT", "_ARITHMETIC_FULL_EFFORT", "SAMPLE_EFFORT"):
        monkeypatch.setattr(sampler, limit, 5e5)
    sampled, full = profile("sampled"), profile("full")
    assert (sampled.sampled, full.sampled) == (True, False)
    assert sampled.advice[0].text == full.advice[0].text
    assert sampled.advice[0].gain == pytest.approx(full.advice[0].gain, abs=0.03)
    assert sampled.lines[0].share == pytest.approx(full.lines[0].share, abs=0.05)


def test_a_kernel_prints_once_and_a_fault_is_raised_as_ever(capsys):
    device = engine.Device(GPU)
    module = device.compile("""
        __global__ void greet(float* x) { printf("%g\\n", ++x[0]); }
        __global__ void overrun(float* x) { x[blockIdx.x << 14] += 1; }""")
    x = device.zeros(1)
    with device.profiling() as recording:
        module["greet"].launch(1, 1, [x])
        with pytest.raises(engine.MemoryFault):
            module["overrun"].launch(2, 1, [device.zeros(1)])
        module["greet"].launch(1, 1, [x])
    assert capsys.readouterr().out == "1\n2\n"
    assert [profile.kernel for profile in recording.profiles] == ["greet(float*)"]


def test_a_later_and_larger_launch_replaces_the_profile():
    bench = Bench(**SMALL_CHIP)
    with bench.gpu.profiling() as recording:
        for groups in (2, 2, 8, 1, 8, 8, 8):
            bench.launch("multiply_add", groups, 64, bench.out, 5)
    (profile,) = recording.profiles
    assert (profile.grid, profile.launch) == ((8, 1, 1), 6)
    assert "launch 6 of 7" in str(recording)


def test_a_device_without_timing_refuses():
    with (
        pytest.raises(engine.ConfigError, match="needs timing"),
        engine.Device(GPU, "functional").profiling(),
    ):
        pass
