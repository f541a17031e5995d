"""do_bench, events and autotuning."""

import itertools
import math

import pytest
import torch
import triton
from triton.testing import do_bench  # before it is replaced

import engine
from tests.triton import kernels
from tests.triton.kernels import iterate, run_axpy

# Its clock sags far and soon, so that what ran before would matter.
HOT = {"cus_per_xcd": 1, "power_valu": 2.0, "power_headroom": 0.05, "power_response_ms": 0.05}


def tuner(configs, **options):
    return triton.autotune([triton.Config(each) for each in configs], [], **options)(iterate)


def test_do_bench_is_a_cold_benchmark_and_events_are_a_window(timed_gpu):
    x = torch.ones(1 << 18)

    def work():
        run_axpy(x, x, x, 0.0)

    cold, warm = do_bench(work), triton.testing.do_bench_cudagraph(work)
    assert cold == pytest.approx(timed_gpu.benchmark(work, cold=True), rel=0.01)
    assert warm == pytest.approx(timed_gpu.benchmark(work), rel=0.01) and warm < cold
    assert do_bench(work, quantiles=[0.5, 0.2]) == pytest.approx([cold] * 2, rel=0.01)

    with timed_gpu.window() as window:
        work()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    end.record()
    assert start.elapsed_time(end) == pytest.approx(window.time_ms, rel=0.05)


def test_do_bench_leaves_out_the_tuning_of_a_first_call(timed_gpu):
    x, tuned = torch.zeros(256).int(), tuner([{"STEPS": 400}, {"STEPS": 500}])
    first, second = (do_bench(lambda: tuned[(1,)](x)) for _ in range(2))
    assert first == pytest.approx(second, rel=0.01)


def test_pytorchs_own_operators_get_no_time(timed_gpu):
    with pytest.warns(UserWarning, match="launches no Triton kernel"):
        assert math.isnan(do_bench(lambda: torch.ones(9) + 1))


def test_without_timing_a_time_can_still_be_divided_by(gpu):
    assert do_bench(lambda: kernels.overrun[(1,)](torch.zeros(64))) > 0


@pytest.mark.parametrize("fidelity", ["full", "sampled", "functional"])
def test_the_winner_is_the_same_in_any_order_and_after_any_past(fidelity):
    engine.use_for_triton(engine.load_gpu("mi300x").replace(**HOT), fidelity)
    x = torch.zeros(64 * 256).int()
    configs = [{"STEPS": 440}, {"STEPS": 400, "UNUSED": 1}, {"STEPS": 400, "UNUSED": 2}]
    winners, scores = set(), []
    for order in itertools.permutations(configs):
        tuned = tuner(order)
        tuned[(64,)](x)
        winners.add(tuple(tuned.best_config.kwargs.values()))
        scores.append({str(config): each[0] for config, each in tuned.configs_timings.items()})
    assert len(winners) == 1 and winners.pop()[0] == 400
    assert all(each == pytest.approx(scores[0], rel=0.01) for each in scores)


def test_tuning_restores_what_it_is_asked_to_and_passes_over_what_does_not_fit(timed_gpu):
    a, c = torch.ones(64, 64, dtype=torch.float16), torch.zeros(64, 64)
    configs = [triton.Config({"TILE": 64}, num_warps=warps) for warps in (32, 4)]
    tuned = triton.autotune(configs, [], restore_value=["c"])(kernels.matmul)
    tuned[(1, 1)](a, a, c, 64, 64)
    assert tuned.best_config.num_warps == 4 and c.unique().tolist() == [64]


def test_stored_tunings_belong_to_one_gpu(monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    x, counts = torch.zeros(256).int(), []
    for name in ("mi300x", "mi300a", "mi300x"):
        gpu = engine.use_for_triton(name)
        tuner([{"STEPS": 1}, {"STEPS": 2}], cache_results=True)[(1,)](x)
        counts.append(gpu.instructions)
    assert counts[0] == counts[1] > 2 * counts[2]
