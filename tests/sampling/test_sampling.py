import numpy as np
import pytest

import engine
import experiments
from engine.sampling import sampler
from tests.timing.bench import Bench

SMALL_CHIP = dict(xcds=2, cus_per_xcd=4, hbm_gbps=200, l2_bytes=2**18, infinity_cache_bytes=2**22)


def arithmetic(groups, threads, trips):
    return lambda bench: bench.launch("multiply_add", groups, threads, bench.out, trips)


def stream(groups, passes):
    def launch(bench):
        arrays = [bench.gpu.zeros(groups * 256) for _ in range(2)]
        return [bench.launch("scale", groups, 256, *arrays, 1) for _ in range(passes)][-1]

    return launch


LAUNCHES = {
    "a partly filled chip": arithmetic(37, 256, 10_000),
    "many rounds of arithmetic": arithmetic(1000, 256, 300),
    "a cold stream": stream(20_000, 1),
    "a stream beyond the caches": stream(10_000, 2),
}


@pytest.mark.parametrize("name", LAUNCHES)
def test_a_sample_agrees_with_the_full_run(name):
    full, sampled = (LAUNCHES[name](Bench(mode, **SMALL_CHIP)) for mode in ("full", "sampled"))
    assert sampled.sampled
    assert sampled.time_ms == pytest.approx(full.time_ms, rel=0.05)
    assert sampled.instructions == pytest.approx(full.instructions, rel=0.01)


@pytest.mark.parametrize(("groups", "fmas"), [(4096, 16384), (30_000, 2048)])
def test_single_waves_are_sampled_whether_they_lock_or_wait_for_dispatch(groups, fmas):
    benchmark, gpu = experiments.find_benchmark("fp32_throughput"), engine.load_gpu("mi300a")
    point = dict(num_blocks=groups, threads_per_block=64, fmas_per_thread=fmas, warmup_launches=0)
    full, sampled = (experiments.run_point(benchmark, point, gpu, f) for f in ("full", "sampled"))
    assert sampled.fidelity == "sampled"
    assert sampled.counters["cycles"] == pytest.approx(full.counters["cycles"], rel=0.03)


def test_skipped_work_warms_the_cache_that_it_fits():
    roomy = SMALL_CHIP | dict(infinity_cache_bytes=2**25)
    full, sampled = (stream(10_000, 2)(Bench(mode, **roomy)) for mode in ("full", "sampled"))
    assert sampled.sampled
    assert sampled.counters["infinity_cache_hit_rate"] > 0.99
    assert sampled.time_ms == pytest.approx(full.time_ms, rel=0.05)


@pytest.mark.parametrize("fidelity", ["full", "sampled"])
def test_two_runs_give_the_same_time_and_counters(fidelity):
    first, second = (stream(10_000, 1)(Bench(fidelity, **SMALL_CHIP)) for _ in range(2))
    assert (first.time_ms, first.counters) == (second.time_ms, second.counters)


def test_a_cheap_launch_runs_in_full_and_once():
    bench = Bench("sampled")
    values = bench.gpu.zeros(512, np.int32)
    run = bench.launch("increment", 2, 256, values)
    assert not run.sampled and not bench.gpu.sampled
    assert (values.numpy() == 1).all()


def test_outputs_of_a_sample_and_what_is_made_of_them_cannot_be_read():
    bench = Bench("sampled", **SMALL_CHIP)
    source, result, derived, copied = (bench.gpu.zeros(20_000 * 256) for _ in range(4))
    bench.launch("scale", 20_000, 256, source, result, 1)
    bench.launch("scale", 1, 256, result, derived, 1)
    bench.gpu.copy(copied, result)
    for buffer in (result, derived, copied):
        with pytest.raises(engine.IncompleteOutputError, match="sampling"):
            buffer.numpy()
    assert not source.numpy().any()
    result.write(np.ones(result.shape))
    assert result.numpy().all()


def test_workgroups_that_wait_for_each_other_are_not_sampled():
    bench = Bench("sampled", **SMALL_CHIP)
    flag, seen = bench.gpu.zeros(1, np.int32), bench.gpu.zeros(32, np.int32)
    assert not bench.launch("wait_for_last", 32, 256, flag, seen, 5000).sampled
    assert (seen.numpy() == 7).all()


def test_a_long_run_of_launches_is_extrapolated():
    def run(fidelity):
        bench = Bench(fidelity, **SMALL_CHIP)
        values = bench.gpu.zeros(256, np.int32)

        def body(index):
            return bench.launch("increment", 1, 256, values).time_ms

        with bench.gpu.window() as window:
            total = bench.gpu.repeat(2000, body)
        return bench.gpu, values, (total, window.time_ms, bench.gpu.instructions)

    (_, _, expected), (gpu, values, figures) = run("full"), run("sampled")
    assert gpu.executed_instructions < gpu.instructions / 10
    assert figures == pytest.approx(expected, rel=0.01)
    with pytest.raises(engine.IncompleteOutputError):
        values.numpy()


def test_a_copy_among_skipped_launches_is_incomplete():
    bench = Bench("sampled", **SMALL_CHIP)
    values, copied = (bench.gpu.zeros(256, np.int32) for _ in range(2))

    def body(_):
        bench.launch("increment", 1, 256, values)
        bench.gpu.copy(copied, values)

    bench.gpu.repeat(2000, body)
    with pytest.raises(engine.IncompleteOutputError):
        copied.numpy()


def test_a_sampled_warm_up_leaves_a_share_of_a_table_that_outgrows_the_cache(monkeypatch):
    monkeypatch.setattr(sampler, "FULL_EFFORT", 0)
    monkeypatch.setattr(sampler, "_HASTY_EFFORT", 0)
    monkeypatch.setattr(sampler, "SAMPLE_EFFORT", 1e4)

    def hit_rate(fidelity):
        bench, count = Bench(fidelity, **SMALL_CHIP), 5 * 2**18
        places = np.random.default_rng(0).integers(count, size=2**18, dtype=np.int32)
        arrays = bench.gpu.to_device(places), bench.gpu.zeros(count), bench.gpu.zeros(2**18)
        bench.gpu.warm_up(1, lambda: bench.launch("gather", 2**10, 256, *arrays))
        assert bench.gpu.sampled == (fidelity == "sampled")
        return bench.launch("gather", 16, 256, *arrays).counters["infinity_cache_hit_rate"]

    assert hit_rate("sampled") == pytest.approx(hit_rate("full"), abs=0.3)
