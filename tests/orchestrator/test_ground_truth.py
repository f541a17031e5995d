import csv
import statistics

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
import experiments
from orchestrator.config.settings import load_settings
from orchestrator.errors import BadInput
from orchestrator.ground_truth import load_ground_truth
from orchestrator.ground_truth.numbers import plain_number
from orchestrator.point import GridPoint
from orchestrator.sweep.grid import plan

GPU = engine.load_gpu("mi300a")
HEADER = "benchmark,array_bytes,kernel_ms\n"
ROWS = "cache_latency,4096,1.5\ncache_latency,1000000,1234.25\n"
TIMES = {4096: 1.5, 1_000_000: 1234.25}


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="times.csv", gpu=GPU):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return load_ground_truth(tmp_path / name, gpu)

    return read_text


def point(benchmark, **params):
    return GridPoint(benchmark, experiments.find_benchmark(benchmark).resolve(params, GPU), GPU)


def times_by_size(truth):
    return {row.given["array_bytes"]: row.real_ms for row in truth.measurements}


@pytest.mark.parametrize(("gpu", "rows", "excluded"), [("mi300a", 386, 50), ("mi300x", 815, 1)])
def test_reads_every_shipped_row(gpu, rows, excluded):
    truth = load_ground_truth(None, gpu)
    in_files = [
        float(row["kernel_ms"])
        for file in sorted(experiments.measurements_folder(gpu).glob("*.csv"))
        for row in csv.DictReader(file.read_text().splitlines())
    ]
    assert [row.real_ms for row in truth.measurements] == in_files
    assert len(in_files) == rows
    assert sum(row.excluded_reason is not None for row in truth.measurements) == excluded
    assert truth.notes == []


def test_a_gpu_without_tables_has_no_measurements():
    assert load_ground_truth(None, "mi355x").measurements == []


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
        (HEADER + ROWS).replace(",", "\t"),
        (HEADER + ROWS).replace(",", ";").replace(".", ","),
        (HEADER + ROWS).replace(",", " , "),
        (HEADER + ROWS).upper(),
        "Times of 3 May, second run\n\n" + HEADER + ",,\n" + ROWS + "\n# the end\n",
        HEADER + ROWS.replace("\n", "\n" + HEADER),
        "Benchmark,Array bytes,Time (us)\ncache_latency,4KiB,1500\ncache_latency,1e6,1234250\n",
        HEADER + 'cache_latency,"4,096",1.5\ncache_latency,"1,000,000","1,234.25"\n',
        HEADER.replace(",", ";") + "cache_latency;4.096;1,5\ncache_latency;1.000.000;1.234,25\n",
        HEADER + "cache_latency,4096.0,1.5\ncache_latency,1MB,1.23425E+03\n",
        HEADER + "cache_latency,4096,1.5 ms\ncache_latency,1e6,1.23425s\n",
        HEADER.replace(",", ";")
        + "cache_latency;4096;1500,0 \u00b5s\ncache_latency;1e6;1234,25 MS\n",
        HEADER + ",bytes,ms\n" + ROWS,
        "benchmark,array_bytes,time\n-,[KB],[usec]\ncache_latency,4.096,1500\ncache_latency,1000,1234250\n",
    ],
)
def test_files_as_people_save_them_give_the_same_times(read, text):
    truth = read(text)
    assert times_by_size(truth) == pytest.approx(TIMES)
    assert truth.notes == []


@settings(derandomize=True)
@given(st.integers(0, 10**14), st.booleans())
def test_grouped_numbers_keep_their_value(hundredths, decimal_comma):
    text = f"{hundredths / 100:,.2f}"
    if decimal_comma:
        text = text.translate(str.maketrans(",.", ".,"))
    assert float(plain_number(text, decimal_comma)) == hundredths / 100


def test_parquet_with_empty_cells(tmp_path):
    columns = {
        "benchmark": ["cache_latency"] * 2,
        "array_bytes": [4096.0, 1e6],
        "num_blocks": [None, float("nan")],
        "kernel_ms": list(TIMES.values()),
        "excluded": [False, True],
    }
    pq.write_table(pa.table(columns), tmp_path / "times.parquet")
    truth = load_ground_truth(tmp_path / "times.parquet", GPU.name)
    assert times_by_size(truth) == TIMES
    assert [row.excluded_reason is not None for row in truth.measurements] == [False, True]
    assert truth.notes == []


def test_a_folder_whose_files_name_their_benchmarks(tmp_path):
    (tmp_path / "cache_latency.csv").write_text("array_bytes,kernel_ms\n4096,1.5\n")
    (tmp_path / "more.CSV").write_text(HEADER + "cache_latency,1e6,1234.25\n")
    (tmp_path / "times.xlsx").touch()
    truth = load_ground_truth(tmp_path, GPU.name)
    assert times_by_size(truth) == TIMES
    assert "times.xlsx" in truth.notes[0]


def test_repeated_rows_are_averaged_without_the_excluded_ones(read):
    truth = read(
        "benchmark,array_bytes,kernel_ms,reps,excluded\n"
        "cache_latency,4096,1,3,\ncache_latency,4KiB,2,3,no\ncache_latency,4.096e3,6,3,false\n"
        "cache_latency,4096,99,3,fan failed\n"
    )
    assert truth.columns(point("cache_latency", array_bytes=4096), sim_ms=4.5) == {
        "real_ms": 3,
        "real_std_ms": statistics.stdev([1, 2, 6]),
        "real_reps": 9,
        "rel_error": 0.5,
        "excluded": False,
        "excluded_reason": None,
    }


def test_matches_on_the_columns_that_a_row_has_and_prefers_more(read):
    truth = read(
        "benchmark,array_bytes,stride_bytes,kernel_ms\n"
        "cache_latency,4096,,1\ncache_latency,4096,64,2\ncache_latency,8192,64,3\n"
    )
    points = [point("cache_latency", array_bytes=4096, stride_bytes=step) for step in (4, 64, 128)]
    assert [truth.match(each.benchmark, each.params).real_ms for each in points] == [1, 2, 1]
    assert truth.match("cache_latency", point("cache_latency", array_bytes=8192).params) is None
    assert [row.real_ms for row in truth.uncovered(points)] == [3]


def test_mgpusim_layout_with_a_column_per_parameter(read):
    truth = read(
        "benchmark,scaling_param_name,scaling_param_value,num_blocks,threads_per_block,"
        "num_accesses,metric_name,metric_mean,kernel_ms_mean,n_reps\n"
        "fp32_throughput,fmas_per_thread,256,1,1,,GFLOPS,0.0,0.464632,7\n"
    )
    [row] = truth.measurements
    assert row.given == {"fmas_per_thread": 256, "num_blocks": 1, "threads_per_block": 1}
    assert row.params == row.given | {"warmup_launches": 0}
    assert (row.real_ms, row.reps) == (0.464632, 7)
    assert "metric_mean, metric_name" in truth.notes[0]


@pytest.mark.parametrize(
    ("gpu", "stride", "warmups"),
    [("mi300x", 64, 5), ("mi300a", 4, 0), ({"base": "mi300a", "name": "mine"}, 4, 0)],
)
def test_mgpusim_layout_with_json_means_the_programs_that_ran_on_that_gpu(
    read, gpu, stride, warmups
):
    truth = read(
        "benchmark,scaling_param_name,scaling_param_value,non_scaling_json,kernel_ms_mean,n_reps\n"
        'altis_cfd,size,500,"{""block_size"":256,""precision"":""float""}",0.012736,3\n'
        "cache_latency,array_bytes,4096,{},4.261863,3\n"
        "fp32_throughput,fmas_per_thread,256,{},0.005693,3\n"
        "fp64_throughput,fmas_per_thread,256,{},0.005693,3\n",
        gpu=gpu,
    )
    cfd, latency, *throughputs = (
        point(row.benchmark, **row.params).params for row in truth.measurements
    )
    assert (cfd["size"], cfd["block_size"], latency["stride_bytes"]) == (500, 256, stride)
    assert [params["warmup_launches"] for params in throughputs] == [warmups] * 2
    assert "precision" in truth.notes[0]


@pytest.mark.parametrize(
    ("name", "is_read"),
    [
        *((name, True) for name in ("MI300A", "AMD Instinct MI-300A APU", "gfx942", "0", "card1")),
        *((name, False) for name in ("mi300x", "MI300X (gfx942)", "MI250", "gfx90a", "H100")),
    ],
)
def test_only_rows_of_the_sweeps_gpu_are_read(read, name, is_read):
    truth = read(f"gpu,{HEADER}{name},cache_latency,4096,1\n,cache_latency,8192,2\n")
    assert (4096 in times_by_size(truth)) is is_read


def test_a_file_named_after_another_gpu_is_pointed_out(read):
    assert "named after another GPU" in read(HEADER + ROWS, "mi300x_times.csv").notes[0]


@pytest.mark.parametrize("column", ["clock_mhz", "gpu.clock_mhz", "Clock (MHz)"])
@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["measured_rows=true"], {1700: 5, 2100: 3}),
        (["measured_rows=true", "gpu.clock_mhz=1700"], {1700: 5}),
        (["grid.array_bytes=4096"], {2100: 3}),
        (["grid.array_bytes=4096", "gpu.clock_mhz=[1700,1900]"], {1700: 5, 1900: None}),
    ],
)
def test_a_row_holds_for_the_clock_that_it_states(tmp_path, column, overrides, expected):
    rows = [("1700 MHz", 5), (2100, 2), (2100, 4)]
    lines = [f"{clock},cache_latency,4096,{time}\n" for clock, time in rows]
    (tmp_path / "t.csv").write_text("".join([f"{column},{HEADER}", *lines]))
    named = [f"ground_truth={tmp_path}/t.csv", "grid.benchmark=cache_latency"]
    grid, truth = plan(load_settings([*named, *overrides]))
    real = {each.gpu.clock_mhz: truth.columns(each, 1).get("real_ms") for each in grid.points}
    assert real == expected


def test_everything_left_out_is_reported(read):
    truth = read(
        "benchmark,gpu,array_bytes,driver,kernel_ms\n"
        "cache_latency,MI300A,4096,6.1,1\ncache_latency,mi300a,4096,6.2,2\n"
        "cache_latency,mi300x,4096,6.2,9\ncache_latency,mi300a,8192,6.2,\nsort,mi300a,1,6.2,1\n"
    )
    assert times_by_size(truth) == {4096: 1.5}
    endings = ["sort (1).", "mi300x (1).", "line 5.", "benchmark: driver.", "differ in: driver."]
    assert [note[-len(end) :] for note, end in zip(truth.notes, endings, strict=True)] == endings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no time column"),
        (HEADER, "no usable measurement"),
        (HEADER + "sort,1,1\n", r"no usable measurement.*sort \(1\)"),
        (HEADER + "cache_latency,4096,fast\n", "line 2: kernel_ms is 'fast'"),
        (HEADER + ROWS + "cache_latency,4096,0\n", "line 4: kernel_ms must be above zero"),
        (HEADER + "cache_latency,4096,inf\n", "finite"),
        (HEADER + "cache_latency,large,1\n", "line 2: array_bytes: 'large' is not a number"),
        (HEADER + ROWS + ",4096,1\n", "line 4: the benchmark's name is missing"),
        (HEADER + "cache_latency,4096,1,5\n", "4 cells under 3"),
        (HEADER + 'cache_latency,4096,"1,234"\n', "decimals or thousands"),
        (HEADER + 'cache_latency,"4096,1\n' + ROWS, "cannot read"),
        ("benchmark,size,kernel_ms\n" + ROWS, "differ in 'size'.*Rename the column to array_bytes"),
        (
            "benchmark,blocks,threads_per_block,kernel_ms\n"
            "fp32_throughput,1,64,1\nfp32_throughput,2,64,2\n",
            "Rename the column to num_blocks,",
        ),
        ("benchmark,scaling_param_value,kernel_ms_mean\n" + ROWS, "scaling_param_name is missing"),
        (
            "benchmark,scaling_param_name,scaling_param_value,kernel_ms_mean\nnpb_ep,n,1,1\n",
            r"scale an unknown parameter were left out: n of npb_ep \(1\)",
        ),
        (
            "gpu," + HEADER + "mi300x,cache_latency,4096,1\n",
            r"other GPUs than mi300a.*mi300x \(1\)",
        ),
        (HEADER + ",,us\n" + ROWS, "line 2: us is not the unit of kernel_ms"),
        ("benchmark,array_bytes,time\n" + ROWS, "line 2: the time has no unit"),
        (HEADER + "cache_latency,4096,3 days\n", "kernel_ms is '3 days'"),
        (HEADER + f"cache_latency,{10**400},1\n", "too large"),
        (
            "clock_mhz," + HEADER + "2.1,cache_latency,4096,1\n",
            "line 2: gpu.clock_mhz must be from",
        ),
        (
            "sclk," + HEADER + "1700,cache_latency,4096,1\n2100,cache_latency,4096,2\n",
            "differ in 'sclk'.*such as clock_mhz",
        ),
        ("benchmark,size,Size,kernel_ms\n", "2 columns named 'size'"),
        ((HEADER + ROWS).encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, text, message):
    with pytest.raises(BadInput, match=message):
        read(text)


def test_a_damaged_parquet_file_and_an_absent_path_are_refused(read, tmp_path):
    with pytest.raises(BadInput, match="cannot read"):
        read("PAR1", "times.parquet")
    with pytest.raises(BadInput, match="does not exist"):
        load_ground_truth(tmp_path / "absent", GPU.name)
