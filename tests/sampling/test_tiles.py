"""One die stands for a GEMM, whose tiles share their lines with other dies."""

import pytest

from engine.sampling import sampler
from experiments.gemm import run
from experiments.gemm.combinations import Combination
from experiments.gemm.generator.kernel import generate

KERNEL = {f"type_{matrix}": "bf16" for matrix in "ABCD"} | {"trans_A": "T", "mi": "32x32x8"}
KERNEL |= {"wgts": "128x128x64", "prefetch": True, "ldsBankSwizzle": "Swizzle"}
CHIP = dict(xcds=4, cus_per_xcd=4, l2_bytes=2**17, hbm_gbps=1200, hbm_crowding_ns=100, snoop_ns=0.5)


@pytest.mark.parametrize(
    "options",
    [
        {"M": 512, "N": 1024, "K": 2048},
        {"M": 512, "N": 900, "K": 2048},
        {"M": 640, "N": 512, "K": 8192, "streamK": "Standard"},
    ],
    ids=["whole tiles", "ragged tiles", "StreamK"],
)
def test_a_sampled_gemm_agrees_with_the_full_run(options, monkeypatch):
    monkeypatch.setattr(sampler, "_LEAST_JOINING_WAVE", 10_000)
    full, sampled = in_full_and_sampled(options)
    assert sampled.sampled
    assert sampled.time_ms == pytest.approx(full.time_ms, rel=0.06)
    assert sampled.counters["hbm_traffic_bytes"] <= 1.3 * full.counters["hbm_traffic_bytes"]


def test_a_die_of_whole_tiles_does_not_stand_for_one_of_ragged_tiles():
    full, sampled = in_full_and_sampled({"M": 400, "N": 1024, "K": 2048})
    assert sampled.time_ms == pytest.approx(full.time_ms, rel=0.05)


def in_full_and_sampled(options):
    case = Combination.of(KERNEL | options)
    once = {"num_warmup": 0, "num_outer": 1, "num_inner": 1, "noCheck": True}
    once |= {"settled": "streamK" in options, "rotating_buff_size": 0}  # or its dies drift apart
    arguments = generate(case.solution), case.problem, case.gpu.replace(**CHIP)
    return [
        run.benchmark(*arguments, run.Protocol.from_options(once), fidelity)
        for fidelity in ("full", "sampled")
    ]
