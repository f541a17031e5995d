"""The rules that decide the time of a GEMM, one at a time."""

import numpy as np
import pytest

import engine
from tests.timing.bench import Bench

LOOP = """
extern "C" __global__ void loop(int trips) {
  for (int trip = 0; trip < trips; ++trip)
    asm volatile(".rept 64\\n" BODY "\\n.endr" ::: "v31", "v63");
}
"""
F16 = "v_mfma_f32_16x16x16_f16 v[32:35], v[8:9], v[8:9], v[32:35]"
BF16 = F16.replace("f16", "bf16")
FP4 = "v_mfma_f32_16x16x128_f8f6f4 v[32:35], v[8:11], v[8:11], v[32:35] cbsz:4 blgp:4"
SCALED_FP4 = FP4.replace("mfma", "mfma_scale").replace(" cbsz", ", v12, v12 cbsz")
SPARSE = "v_smfmac_f32_16x16x32_f16 v[32:35], v[8:9], v[8:11], v12"
FMA, PACKED_FMA = "v_fma_f32 v20, v8, v8, v8", "v_pk_fma_f32 v[20:21], v[8:9], v[8:9], v[8:9]"


def counters_of(name, *body, **changes):
    """Of one CU that runs the body 1,600 times on each SIMD, at its settled clock."""
    gpu = engine.Device(engine.load_gpu(name).replace(xcds=1, cus_per_xcd=1, **changes))
    kernel = gpu.compile(LOOP.replace("BODY", '"' + "\\n".join(body) + '"'))["loop"]
    gpu.benchmark(lambda: kernel.launch(1, 256, [np.int32(25)]), cold=True)
    return gpu.counters


@pytest.mark.parametrize(
    ("body", "cycles"),
    [
        ((FP4, FMA, FMA, FMA), 16),
        ((SCALED_FP4, FMA, FMA, FMA), 20),
        ((SPARSE, FMA, FMA, FMA), 20),
        ((F16, PACKED_FMA), 20),
    ],
)
def test_what_fits_beside_a_matrix_instruction(body, cycles):
    assert counters_of("mi355x", *body)["cycles"] / 1600 == pytest.approx(cycles + 1, abs=1)


def test_the_sustained_clock_follows_the_inputs_and_the_power_budget():
    def clock(name, instruction, **changes):
        return counters_of(name, instruction, **changes)["clock_mhz"]

    assert clock("mi300x", F16) < clock("mi300x", BF16) < clock("mi325x", BF16) < 1700
    assert clock("mi350x", FP4) < clock("mi355x", FP4) < clock("mi355x", BF16)
    assert clock("mi355x", FP4, power_f8f6f4=0) == pytest.approx(clock("mi355x", BF16), rel=0.01)


def test_hashed_l1_banks_make_a_power_of_two_like_any_other_stride():
    def slowdown(**changes):
        def cycles(stride):
            bench = Bench(xcds=1, cus_per_xcd=1, **changes)
            return bench.cycles("scale", 4, 256, bench.gpu.zeros(1024 * stride), bench.out, stride)

        return cycles(256) / cycles(288)

    assert slowdown() > 2
    assert slowdown(l1_hashes_banks=1) < 1.15


def test_a_refresh_delays_a_wide_load_far_more_than_the_mean_of_narrow_ones():
    def cycles(refresh_ns):
        bench, nodes = Bench(hbm_refresh_ns=refresh_ns, hbm_crowding_ns=0), 2000
        wide = bench.cycles("scale", 1, 64, bench.gpu.zeros(64 * 96), bench.out, 96)
        table = np.zeros(nodes * 96, np.int32)
        table[::96] = np.roll(np.arange(nodes) * 96, -1)
        chase = bench.cycles("chase", 1, 1, bench.gpu.to_device(table), bench.out, nodes)
        return np.array([wide, chase / nodes])

    wide_ns, narrow_ns = (cycles(450) - cycles(0)) / 2.1
    assert wide_ns > 300
    assert 0 < narrow_ns < 450 * 450 / 3900
