"""What each line and each access is charged with, against figures worked out by hand."""

import numpy as np
import pytest

import engine
from engine.loader import compile_hip
from tests.timing.bench import SMALL_CHIP, Bench
from tools.planted_costs.cases import launcher

GPU = engine.load_gpu("mi300x").replace(**SMALL_CHIP)


def profile_of(name, *launch, **parameters):
    bench = Bench(**SMALL_CHIP | parameters)
    launch = [bench.gpu.zeros(2**20) if each is ... else each for each in launch]
    with bench.gpu.profiling() as recording:
        run = bench.launch(name, *launch)
    return recording.profiles[0], run


def access(profile, name):
    return next(each for each in profile.accesses if each.text.startswith(name))


@pytest.mark.parametrize(
    ("name", "line"),
    [("row_sums", "sum += tile"), ("histogram", "atomicAdd(bins"), ("take_turns", "for (int i")],
)
def test_waits_go_to_their_cause_and_not_to_where_waves_stand(name, line):
    device = engine.Device(GPU)
    with device.profiling() as recording:
        launcher(device, name, is_fixed=False)()
    profile = recording.profiles[0]
    assert profile.lines[0].text.startswith(line) and profile.lines[0].share > 0.6
    standing = ("s_waitcnt", "s_barrier", "ds_write")
    assert sum(x.share for x in profile.instructions if x.text.startswith(standing)) < 0.1


def test_a_miss_is_charged_and_the_hit_that_follows_it_is_not():
    device = engine.Device(GPU)
    kernel = device.compile("""__global__ void k(const float* near, const float* far, float* out) {
        float sum = 0;
        #pragma nounroll
        for (int i = 0; i < 200; ++i) {
          float a = far[i * 64 + threadIdx.x];
          __builtin_amdgcn_sched_barrier(0);
          float b = near[i % 2 * 64 + threadIdx.x];
          sum += a * b;
        }
        out[threadIdx.x] = sum; }""")["k"]
    with device.profiling() as recording:
        kernel.launch(1, 64, [device.zeros(2**14) for _ in range(3)])
    shares = {line.place.line: line.share for line in recording.profiles[0].lines}
    assert shares[5] > 0.75 and shares[7] < 0.1


def test_every_cycle_of_every_wave_is_charged_once():
    profile, run = profile_of("read_lds", 40, 256, ..., 4, 30)
    assert sum(each.executions for each in profile.instructions) == run.instructions
    assert sum(line.share for line in profile.lines) == pytest.approx(1)
    stalls = sum(value for name, value in run.counters.items() if name.startswith("stall_"))
    last_store = access(profile, "global_store").stall_cycles  # waves end before it is done
    charged = sum(each.stall_cycles for each in profile.instructions)
    assert stalls <= charged <= stalls + last_store + 1


@pytest.mark.parametrize(("stride", "factor"), [(1, 1), (2, 2), (8, 8), (32, 32), (33, 1)])
def test_conflicts_are_those_of_the_stride(stride, factor):
    profile, _ = profile_of("read_lds", 1, 64, ..., stride, 4)
    assert access(profile, "ds_read").access.conflict_factor == pytest.approx(factor)


@pytest.mark.parametrize(("stride", "share"), [(0, 1), (1, 1), (4, 1 / 4), (32, 1 / 32)])
def test_coalescing_is_that_of_the_stride(stride, share):
    profile, _ = profile_of("scale", 4, 64, ..., ..., stride)
    assert access(profile, "global_load").access.coalescing == pytest.approx(share)
    assert access(profile, "global_store").access.coalescing == 1


@pytest.mark.parametrize(
    ("lines", "rates"), [(100, (0.75, 0, 0)), (1000, (0, 0.75, 0)), (4000, (0, 0, 0.75))]
)
def test_four_laps_hit_thrice_in_the_first_cache_that_holds_them(lines, rates):
    cost = access(profile_of("walk", 1, 64, ..., ..., lines, 4)[0], "global_load").access
    assert (cost.l1_hit_rate, cost.l2_hit_rate, cost.infinity_cache_hit_rate) == rates


def test_operations_count_active_lanes_and_matrix_shapes():
    few, many = (profile_of("multiply_add", 3, 40, ..., trips)[0] for trips in (10, 20))
    assert many.flops - few.flops == 3 * 40 * 10 * 4 * 2
    matrix, _ = profile_of("matrix_product", 2, 64, ..., 5, xcds=8, cus_per_xcd=38)
    assert matrix.flops == 2 * 5 * 2 * 32 * 32 * 8
    assert matrix.peak_flops["matrix"] == pytest.approx(1307.4e12, rel=1e-3)  # AMD's data sheet


def test_code_without_a_line_table_is_profiled_by_offset():
    source = "__global__ void k(float* x) { x[(blockIdx.x * 256 + threadIdx.x) * 32] = 1; }"
    device = engine.Device(GPU)
    kernel = device.load(compile_hip(source, "gfx942", ["-g0"]))["k"]
    with device.profiling() as recording:
        kernel.launch(128, 256, [device.zeros(2**20)])
    profile = recording.profiles[0]
    assert profile.lines[0].text.startswith("global_store") and "no line table" in str(recording)
    assert (profile.advice[0].cause, profile.advice[0].where) == (
        "uncoalesced",
        profile.lines[0].where,
    )


FASTER = {
    "hbm": dict(hbm_gbps=500),
    "memory_channels": dict(infinity_cache_gbps=1000, partial_write_ns=0, infinity_cache_turn_ns=0),
    "lds": dict(lds_banks=64),
}


@pytest.mark.parametrize(
    ("word", "launch", "chip"),
    [
        ("hbm", ("scale", 128, 256, ..., ..., 32), {}),
        (
            "memory_channels",
            ("scale", 128, 256, ..., ..., 32),
            dict(hbm_gbps=2000, fabric_read_gbps=999),
        ),
        ("lds", ("read_lds", 1, 1024, ..., 16, 100), {}),  # on one CU of many
    ],
)
def test_the_bottleneck_is_what_gains_most_from_being_faster(word, launch, chip):
    def cycles(changes):
        if "hbm_gbps" in changes:
            changes = {"hbm_gbps": 2 * (SMALL_CHIP | chip)["hbm_gbps"]}
        return profile_of(*launch, **chip | changes)[1].counters["cycles"]

    counters = profile_of(*launch, **chip)[1].counters
    assert counters["bottleneck"] == word == min(FASTER, key=lambda name: cycles(FASTER[name]))
    assert word in engine.BOTTLENECKS


def test_a_short_queue_of_atomics_is_no_bottleneck_of_a_long_kernel():
    device = engine.Device(GPU)
    kernel = device.compile("""__global__ void k(int* bins) {
        atomicAdd(bins + threadIdx.x % 2, 1);
        float x = 1;
        for (int i = 0; i < 30000; ++i) x = x * x + bins[9];
        bins[64] = x; }""")["k"]
    run = kernel.launch(16, 256, [device.zeros(99, np.int32)])
    assert run.counters["bottleneck"] == "valu"
