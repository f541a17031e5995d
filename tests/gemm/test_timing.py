"""Simulated GEMM rates respond to what real ones respond to."""

import dataclasses
import itertools

import pytest

import engine
import experiments
from experiments.gemm import run
from experiments.gemm.combinations import Combination, combinations
from experiments.gemm.generator.kernel import generate

ONE_LAUNCH = {"num_warmup": 0, "num_outer": 1, "num_inner": 1, "noCheck": True}
BF16 = {f"type_{matrix}": "bf16" for matrix in "ABCD"} | {"trans_A": "T", "mi": "32x32x8"}
TUNED = BF16 | {"wgts": "128x128x64", "prefetch": True, "ldsBankSwizzle": "Swizzle"}
# Eight CUs, so that a small problem fills the chip.
SMALL_CHIP = {"xcds": 1, "cus_per_xcd": 8}
FILLS_SMALL_CHIP = {"M": 512, "N": 512, "K": 1024}


def measure(options, fidelity="full", **gpu_changes):
    case = Combination.of(options)
    protocol = run.Protocol.from_options(ONE_LAUNCH)
    gpu = case.gpu.replace(**gpu_changes)
    return run.benchmark(generate(case.solution), case.problem, gpu, protocol, fidelity)


def time_on_small_chip(options, **gpu_changes):
    return measure(FILLS_SMALL_CHIP | options, **SMALL_CHIP, **gpu_changes).time_ms


def test_a_tuned_bf16_kernel_is_fast_but_below_the_peak():
    measured = measure(TUNED | {"M": 4096, "N": 4096, "K": 4096}, "sampled")
    assert 350 < measured.tflops < 1307
    assert measured.sampled
    assert measured.verified is None


@pytest.mark.parametrize(
    "options",
    [
        TUNED,
        {"wgts": "128x128x32", "prefetch": True},
        {"type_A": "double", "type_B": "double", "wgts": "64x64x16", "arch": "gfx950"},
        {"type_A": "fp8", "type_B": "fp4", "trans_A": "T", "arch": "gfx950"},
    ],
)
def test_rates_stay_below_the_peak(options):
    assert 0 < measure(FILLS_SMALL_CHIP | options, **SMALL_CHIP).share_of_peak < 1


@pytest.mark.parametrize(
    "cure", [{"ldsBankSwizzle": "Swizzle"}, {"padLDS_A": "128,16", "padLDS_B": "128,16"}]
)
def test_bank_conflicts_cost_time(cure):
    conflicting = TUNED | {"ldsBankSwizzle": "None", "wgts": "64x64x64"}
    assert time_on_small_chip(conflicting) > 1.3 * time_on_small_chip(conflicting | cure)


def test_occupancy_hides_latency():
    options = TUNED | {"prefetch": False}
    assert time_on_small_chip(options, lds_bytes=32768) > 1.15 * time_on_small_chip(options)


def test_prefetching_hides_latency():
    one_tile_a_cu = TUNED | {"M": 256}
    waiting = time_on_small_chip(one_tile_a_cu | {"prefetch": False})
    assert waiting > 1.15 * time_on_small_chip(one_tile_a_cu)


def test_staggered_steps_hide_more_latency_in_as_much_lds():
    direct = {"arch": "gfx950", "load_A": "BufferToLDS", "load_B": "BufferToLDS", "mi": "32x32x16"}
    options = TUNED | direct | {"wgts": "256x128x64", "K": 4096}
    staggered = options | {"prefetchInFlight": 2, "prefetchLDSFactor": 2}
    kernels = [generate(Combination.of(each).solution) for each in (options, staggered)]
    assert kernels[0].info.lds_bytes == kernels[1].info.lds_bytes
    assert time_on_small_chip(options) > 1.08 * time_on_small_chip(staggered)


def test_one_tile_too_many_costs_a_round_and_stream_k_saves_it():
    options = TUNED | {"wgts": "256x128x64", "N": 128, "K": 4096}
    one_round = time_on_small_chip(options | {"M": 8 * 256})
    overflowing = options | {"M": 8 * 256 + 1}
    assert time_on_small_chip(overflowing) > 1.6 * one_round
    assert time_on_small_chip(overflowing | {"streamK": "Standard"}) < 1.4 * one_round


# StreamK launches differ from one to the next, so a few give a rougher mean.
@pytest.mark.parametrize(("stream_k", "tolerance"), [("None", 0.03), ("Standard", 0.08)])
def test_cutting_the_repeats_short_keeps_the_time(stream_k, tolerance):
    case = Combination.of(TUNED | {"M": 1024, "N": 1024, "K": 512, "streamK": stream_k})
    protocol = run.Protocol.from_options({"noCheck": True, "rotating_buff_size": 0, "num_outer": 2})
    cut, full = (
        run.benchmark(generate(case.solution), case.problem, case.gpu, protocol, fidelity)
        for fidelity in ("sampled", "full")
    )
    assert cut.time_ms == pytest.approx(full.time_ms, rel=tolerance)


def time_and_counters(case, kernel):
    protocol = run.Protocol.from_options(ONE_LAUNCH)
    measured = run.benchmark(kernel, case.problem, case.gpu, protocol, "full")
    return measured.time_ms, measured.counters


@pytest.mark.parametrize(
    "case",
    [
        *itertools.islice(combinations(seed=1), 6),
        Combination.of(TUNED | {"M": 300, "N": 200, "K": 2000, "streamK": "Standard"}),
    ],
)
def test_leaving_values_out_changes_no_time(case):
    kernel = generate(case.solution)
    with_values = dataclasses.replace(kernel, is_generated=False)
    assert time_and_counters(case, kernel) == time_and_counters(case, with_values)


def test_a_settled_time_is_that_of_a_long_run():
    case = Combination.of(TUNED | {"M": 128, "N": 128, "K": 4096})
    gpu = case.gpu.replace(
        xcds=1, cus_per_xcd=1, power_matrix=2.0, power_headroom=0.1, power_response_ms=1
    )

    def time_ms(**options):
        protocol = run.Protocol.from_options(ONE_LAUNCH | {"rotating_buff_size": 0} | options)
        return run.benchmark(generate(case.solution), case.problem, gpu, protocol, "full").time_ms

    settled_ms = time_ms(settled=True)
    assert time_ms(num_warmup=1) < 0.85 * settled_ms
    assert time_ms(num_warmup=50) == pytest.approx(settled_ms, rel=0.05)


def test_every_option_is_a_sweep_parameter():
    gemm, gpu = experiments.find_benchmark("gemm"), engine.load_gpu("mi300a")
    point = {"M": 70, "N": 50, "K": 90, "type_A": "half", "type_B": "half", "streamK": "TwoTile"}
    assert gemm.resolve(point, gpu)["mi"] == "32x32x8x1"
    outcome = experiments.run_point(gemm, point, gpu)
    assert outcome.verified
    assert outcome.sim_ms > 0
    with pytest.raises(experiments.InvalidPoint, match="wgts=48x64x64"):
        gemm.resolve({"wgts": "48x64x64"}, gpu)


def test_a_settled_launch_on_rotating_copies_is_whole():
    case = Combination.of(TUNED | {"M": 256, "N": 256, "K": 1024})

    def measure(**options):
        protocol = run.Protocol.from_options({"noCheck": False} | options)
        return run.benchmark(generate(case.solution), case.problem, case.gpu, protocol, "full")

    settled, plain = measure(settled=True), measure(num_warmup=1, num_outer=1, num_inner=1)
    assert settled.verified
    assert settled.counters["matrix_instructions"] == plain.counters["matrix_instructions"] > 0
    assert settled.time_ms == pytest.approx(plain.time_ms, rel=0.05)
