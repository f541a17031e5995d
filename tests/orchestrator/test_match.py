"""A profiler's files, written here as its source writes them, against simulated launches."""

import csv
import random
import sqlite3
from contextlib import closing

import pytest

from orchestrator.commands.main import main
from orchestrator.config.settings import load_settings
from orchestrator.errors import BadInput
from orchestrator.ground_truth import load_ground_truth
from orchestrator.ground_truth.profiler.matching import match
from orchestrator.ground_truth.profiler.recording import read_recording
from tests.orchestrator.browser import offline_page
from tests.programs.running import hipcc

ADD, SCALE = "add(float*)", "void scale<float>(float*)"
EPOCH = 1_550_151_853_029_637
# The kernel, its grid in threads, its workgroup and its time in ns.
RUN = [
    (ADD, (1024, 1, 1), (256, 1, 1), 9000),
    (SCALE, (64, 8, 1), (32, 4, 1), 30000),
    (ADD, (2048, 1, 1), (256, 1, 1), 7000),
    (ADD, (1024, 1, 1), (256, 1, 1), 5000),
]
PROGRAM = """
#include <hip/hip_runtime.h>
__global__ void add(float* x) { x[blockIdx.x * 256 + threadIdx.x] += 1; }
template <class T> __global__ void scale(T* x) { x[threadIdx.x] = 2; }
int main() {
    float* x;
    (void)hipMalloc(&x, 8192);
    add<<<4, 256>>>(x);
    scale<<<dim3(2, 2), dim3(32, 4)>>>(x);
    add<<<8, 256>>>(x);
    add<<<4, 256>>>(x);
    return hipDeviceSynchronize();
}
"""


def write(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], quoting=csv.QUOTE_NONNUMERIC, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def trace_rows(run):
    return [
        {"Kind": "KERNEL_DISPATCH", "Agent_Id": "Agent 4", "Dispatch_Id": n, "Kernel_Name": name}
        | {"Start_Timestamp": EPOCH + n * 10**6, "End_Timestamp": EPOCH + n * 10**6 + ns}
        | {f"Workgroup_Size_{axis}": size for axis, size in zip("XYZ", block, strict=True)}
        | {f"Grid_Size_{axis}": size for axis, size in zip("XYZ", grid, strict=True)}
        for n, (name, grid, block, ns) in enumerate(run, start=1)
    ]


def counter_rows(run, **per_wave):
    return [
        {"Dispatch_Id": n, "Process_Id": 7, "Grid_Size": grid[0] * grid[1], "Kernel_Name": name}
        | {"Workgroup_Size": block[0] * block[1], "Counter_Name": counter}
        | {"Counter_Value": count * grid[0] * grid[1] / 64}
        for n, (name, grid, block, _) in enumerate(run, start=1)
        for counter, count in per_wave.items()
    ]


def paired_ns(measured, simulated):
    groups = match(read_recording(measured), read_recording([simulated]))
    pairs = (pair for group in groups for pair in group.pairs)
    return sorted((round(a.time_ms * 1e6), round(b.time_ms * 1e6)) for a, b in pairs)


@pytest.fixture
def trace(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    return write(tmp_path / "ours.csv", trace_rows(RUN))


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("match")
    (folder / "run.hip").write_text(PROGRAM)
    hipcc(folder / "run.hip", "-o", folder / "run")
    assert main(["exec", "--report", str(folder / "out"), "--", str(folder / "run")]) == 0
    return folder / "out"


def test_a_program_is_held_against_its_trace_and_counters(simulated, trace, tmp_path, capsys):
    out = tmp_path / "out"
    copy = ("__amd_rocclr_copyBuffer", (64, 1, 1), (64, 1, 1), 99)
    write(out / "pmc_1" / "host" / "7_kernel_trace.csv", trace_rows([*RUN, copy]))
    for name, counts in {"1": {"SQ_WAVES": 1, "GRBM_COUNT": 9}, "2": {"SQ_WAVES_sum": 1}}.items():
        write(
            out / f"pmc_{name}" / "host" / "7_counter_collection.csv", counter_rows(RUN, **counts)
        )
    write(out / "pmc_2" / "host" / "8_kernel_trace.csv", trace_rows(RUN))
    write(out / "7_agent_info.csv", [{"Agent_Type": "GPU", "Product_Name": "AMD Instinct MI300A"}])
    assert main(["match", str(out), str(simulated)]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    for fact in (
        "4 of 4 measured and 4 simulated launches match. They took 51 us on hardware",
        "add(float*) 4 groups of 256 2 7 us",
        "2x2 groups of 32x4 1 30 us",
        "SQ_WAVES 4 72 72 +0.0%",
        "copy and fill kernels are left out: 1",
        "The two GPUs differ",
    ):
        assert fact in printed
    with offline_page(simulated / "match.html") as page:
        assert page.locator(".cloud .mark").count() == 2 * 4
        assert "nothing like GRBM_COUNT" in page.inner_text("main")


@pytest.mark.parametrize("name", ["kernel_trace.csv", "kernel_stats.csv"])
def test_what_exec_writes_reads_as_the_profilers_own(simulated, trace, name):
    assert main(["match", str(simulated / name), str(simulated), "--threshold", "0.1%"]) == 0
    assert main(["match", str(trace), str(simulated), "--threshold", "0.1%"]) == 1


def test_launches_pair_by_kernel_shape_and_order_in_any_file_order(tmp_path):
    noise = random.Random(0)
    for _ in range(10):
        run = [(*noise.choice(RUN)[:3], 1000 + n) for n in range(30)]
        measured = trace_rows(run)
        noise.shuffle(measured)
        # Other kernels may come between, but those alike keep their order.
        regrouped = [(*each[:3], 2 * each[3]) for each in sorted(run, key=lambda each: each[:3])]
        files = (
            write(tmp_path / "a.csv", measured),
            write(tmp_path / "b.csv", trace_rows(regrouped)),
        )
        assert paired_ns(files[:1], files[1]) == [(ns, 2 * ns) for ns in range(1000, 1030)]


@pytest.mark.parametrize(
    "names",
    [("add", "scale"), ("_Z3addPf.kd", "_Z5scaleIfEvPT_.kd"), (f"{ADD} [clone .kd]", SCALE)],
)
def test_a_name_may_be_cut_down_or_mangled(trace, tmp_path, names):
    renamed = [(names[name == SCALE], *rest) for name, *rest in RUN]
    theirs = write(tmp_path / "theirs.csv", trace_rows(renamed), delimiter=";")
    assert paired_ns([theirs], trace) == [(ns, ns) for ns in (5000, 7000, 9000, 30000)]


def test_a_launch_without_a_counterpart_is_listed_and_fails_the_gate(trace, tmp_path, capsys):
    theirs = write(tmp_path / "theirs.csv", trace_rows(RUN[:3]))
    assert main(["match", str(theirs), str(trace), "--threshold", "5%"]) == 1
    assert "4 groups of 256 1 2" in " ".join(capsys.readouterr().out.split())


def test_counters_of_some_launches_find_theirs_in_the_trace(trace, tmp_path):
    rows = counter_rows(RUN, SQ_INSTS_VMEM_RD=2, SQ_INSTS_VMEM_WR=1)[-2:]
    launches = read_recording([write(tmp_path / "counts.csv", rows), trace]).launches
    assert [each.counters for each in launches] == [{}, {}, {}, {"SQ_INSTS_VMEM": 48}]


def test_a_database_gives_times_and_the_sums_of_a_counters_instances(trace, tmp_path):
    sizes = ", ".join(f"{size}_{axis}" for size in ("grid", "workgroup") for axis in "xyz")
    with closing(sqlite3.connect(file := tmp_path / "7_results.db")) as database, database:
        database.execute(f"CREATE TABLE kernels (guid, dispatch_id, name, start, end, {sizes})")
        database.execute("CREATE TABLE pmc_events (guid, dispatch_id, counter_name, counter_value)")
        for n, (name, grid, block, ns) in reversed(list(enumerate(RUN, start=1))):
            values = ("g", n, name, EPOCH, EPOCH + ns, *grid, *block)
            database.execute(f"INSERT INTO kernels VALUES ({','.join('?' * 11)})", values)
            database.executemany("INSERT INTO pmc_events VALUES ('g', ?, 'TCC_HIT', 2)", [[n]] * n)
    assert paired_ns([file], trace) == [(ns, ns) for ns in (5000, 7000, 9000, 30000)]
    assert [each.counters["TCC_HIT"] for each in read_recording([file]).launches] == [2, 4, 6, 8]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Start_Timestamp": "1.55015E+15"}, "line 3: start_timestamp .* all its digits"),
        ({"Kernel_Name": ""}, "line 3: kernel_name is empty"),
        ({"End_Timestamp": 5}, "line 3: the launch ends before it starts"),
        ({"Workgroup_Size_X": 0}, "line 3: workgroup_size_x is '0'"),
    ],
)
def test_a_damaged_trace_is_refused(tmp_path, change, message):
    rows = trace_rows(RUN)
    rows[1] |= change
    with pytest.raises(BadInput, match=message):
        read_recording([write(tmp_path / "trace.csv", rows)])


def test_a_trace_is_no_ground_truth_of_a_sweep(trace):
    with pytest.raises(BadInput, match="wavesweep match"):
        load_ground_truth(trace, "mi300x")


PRINTED = "kernel_name,problem_size,iterations,avg_ms,min_ms,max_ms\n"
PUBLISHED = (
    PRINTED + "blur,64x64_mask3,51,0.0100,0.009,0.02\nblur,128x128_mask5,51,0.04,0.03,0.05\n"
)


def test_what_mgpusims_programs_print_is_held_against_their_table(trace, tmp_path, capsys):
    (tmp_path / "mi300a.csv").write_text(PUBLISHED)
    (tmp_path / "ours.csv").write_text(PRINTED * 2 + "blur,128x128_mask5,3,0.0440,0.04,0.05\n")
    assert main(["match", str(tmp_path / "mi300a.csv"), str(trace), "--threshold", "11%"]) == 0
    assert "128x128_mask5 1 40 us 44 us +10.0%" in " ".join(capsys.readouterr().out.split())


def test_their_table_is_the_ground_truth_of_a_command(tmp_path):
    def measurements(parameters, line):
        file = tmp_path / line.replace("{", "").replace("}", "") / "blur.yaml"
        file.parent.mkdir()
        file.write_text(f"parameters: {parameters}\nrun: echo {line}")
        own = load_settings([f"grid.benchmark={file}"]).user_benchmarks
        return load_ground_truth(tmp_path / "mi300a.csv", "mi300a", own).measurements

    (tmp_path / "mi300a.csv").write_text(PUBLISHED)
    last = measurements("{size: 1, mask: 1}", "{size}{mask}")[-1]
    assert (last.given, last.real_ms, last.reps) == ({"size": 128, "mask": 5}, 0.04, 51)
    assert measurements("{w: 1, h: 1, m: 1}", "{w}{h}{m}")[0].given == {"w": 64, "h": 64, "m": 3}
    with pytest.raises(BadInput, match="line 2: the numbers in the problem_size '64x64_mask3'"):
        measurements("{size: 1}", "{size}")
