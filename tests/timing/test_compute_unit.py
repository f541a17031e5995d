import numpy as np
import pytest

import engine
from tests.timing.bench import Bench


def arithmetic(bench, groups, threads, trips=2000):
    return bench.launch("multiply_add", groups, threads, bench.out, trips)


def test_halving_the_clock_doubles_the_time_of_arithmetic():
    fast, slow = (
        arithmetic(Bench(clock_mhz=mhz, cus_per_xcd=1), 64, 256).time_ms for mhz in (2100, 1050)
    )
    assert slow / fast == pytest.approx(2, rel=0.03)


def test_halving_the_cus_doubles_a_full_chip_and_leaves_a_lone_wave():
    def ratio(groups):
        whole, half = (arithmetic(Bench(cus_per_xcd=n), groups, 256, 200) for n in (4, 2))
        return half.counters["cycles"] / whole.counters["cycles"]

    assert ratio(1024) == pytest.approx(2, rel=0.05)
    assert ratio(1) == 1


def test_a_full_simd_starts_a_vector_instruction_every_four_cycles():
    run = arithmetic(Bench(xcds=1, cus_per_xcd=1), 64, 256, 500)
    assert run.counters["cycles"] == pytest.approx(64 * 500 * 4 * 4, rel=0.05)
    assert run.counters["bottleneck"] == "valu"


def test_a_lone_wave_pays_for_each_taken_branch():
    quick, slow = (arithmetic(Bench(branch_cycles=n), 1, 64).counters for n in (20, 40))
    assert slow["cycles"] - quick["cycles"] == pytest.approx(2000 * 20, rel=0.01)


def test_one_workgroup_more_than_the_chip_holds_takes_another_round():
    def cycles(groups):
        bench = Bench(cus_per_xcd=2)
        return bench.cycles("multiply_add", groups, 64, bench.out, 1000, lds_bytes=65536)

    assert cycles(16) == pytest.approx(cycles(1), rel=0.02)
    assert cycles(17) == pytest.approx(2 * cycles(1), rel=0.03)


@pytest.mark.parametrize(
    ("threads", "lds_bytes", "parameters", "waves", "limiter"),
    [
        (256, 0, {}, 8, "waves"),
        (256, 20_000, {}, 3, "lds"),
        (128, 0, {"barriers_per_cu": 4}, 2, "barriers"),
    ],
)
def test_occupancy_names_its_limiter(threads, lds_bytes, parameters, waves, limiter):
    counters = Bench(**parameters).launch("nothing", 1, threads, lds_bytes=lds_bytes).counters
    assert (counters["occupancy"], counters["occupancy_limiter"]) == (pytest.approx(waves), limiter)


def test_registers_limit_occupancy():
    bench = Bench(vgprs_per_simd=64)
    counters = bench.launch("matrix_product", 1, 256, bench.out, 1).counters
    assert counters["occupancy"] == pytest.approx(64 // bench.module["matrix_product"].info.vgprs)
    assert counters["occupancy_limiter"] == "vgprs"


def test_a_barrier_makes_waves_take_turns():
    bench = Bench()
    alone, in_turn = (bench.launch("take_turns", 1, n, bench.out, 2000) for n in (64, 128))
    assert in_turn.counters["cycles"] == pytest.approx(2 * alone.counters["cycles"], rel=0.03)
    assert in_turn.counters["stall_barrier_cycles"] > 0.9 * in_turn.counters["cycles"]


def test_matrix_cores_run_at_their_published_rate():
    bench = Bench(xcds=1, cus_per_xcd=1)
    counters = bench.launch("matrix_product", 4, 256, bench.out, 1000).counters
    assert counters["cycles"] == pytest.approx(4 * 1000 * 32, rel=0.03)
    assert counters["bottleneck"] == "matrix"


def test_empty_workgroups_go_at_the_dispatch_rate():
    bench = Bench(dispatch_id_cycles=2.5)
    counters = bench.launch("nothing", 80_000, 64).counters
    assert counters["cycles"] == pytest.approx(80_000 / 8 * 20, rel=0.02)
    assert counters["bottleneck"] == "dispatch"


def test_a_kernel_reads_the_simulated_clock():
    bench = Bench()
    reading = bench.gpu.zeros(1, np.int64)
    cycles = bench.cycles("read_clock", 1, 1, reading, 5000)
    assert reading.numpy()[0] == pytest.approx(cycles, rel=0.03)


def test_the_clock_sags_only_under_a_heavy_load():
    def clock(groups):
        bench = Bench(cus_per_xcd=1, power_valu=0.5, power_headroom=0.2, power_response_ms=0.001)
        return arithmetic(bench, groups, 256).counters["clock_mhz"]

    assert clock(1) == pytest.approx(2100)
    assert clock(256) == pytest.approx(2100 / 1.3, rel=0.03)


def test_counters_and_profile_account_for_every_instruction():
    run = arithmetic(Bench(), 3, 128, 10)
    assert run.instructions == arithmetic(Bench("functional"), 3, 128, 10).instructions
    assert set(run.counters) == set(engine.COUNTERS)
    mix = [count for name, count in run.counters.items() if name.endswith("_instructions")]
    assert sum(mix) == sum(row.executions for row in run.profile()) == run.instructions
    assert {row.executions for row in run.profile() if "v_fma" in row.text} == {3 * 2 * 10}
