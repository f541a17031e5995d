import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine import load_gpu
from experiments import BenchmarkError, InvalidPoint, find_benchmark, measurements_folder
from tests.experiments.shipped import NAMES, TABLES, measured_points

ROOT = Path(__file__).parents[2]
GPU = load_gpu("mi300x")


def test_everything_is_shipped():
    assert len(NAMES) == 40
    assert sum(len(measured_points(table)) for table in TABLES) == 1201
    assert measurements_folder("mi355x") is None


@pytest.mark.parametrize("table", TABLES, ids=lambda table: f"{table.parent.name}-{table.stem}")
def test_every_measured_row_is_a_legal_point(table):
    benchmark, gpu = find_benchmark(table.stem), load_gpu(table.parent.name)
    for row in measured_points(table):
        assert set(benchmark.resolve(row, gpu)) - {"traffic_bytes"} == set(row)
        assert benchmark.cost(row, gpu) > 0
        assert benchmark.memory_bytes(row, gpu) < 5 * 2**30


@pytest.mark.parametrize("table", TABLES, ids=lambda table: f"{table.parent.name}-{table.stem}")
def test_leaving_out_constant_and_derived_columns_means_the_same_program(table):
    benchmark, gpu = find_benchmark(table.stem), load_gpu(table.parent.name)
    rows = measured_points(table)
    optional = {name for name in rows[0] if len({row[name] for row in rows}) == 1}
    optional |= {name for name in rows[0] if benchmark.parameters[name].derive}
    if table.parent.name == "mi300x" and table.stem in ("fp32_throughput", "cache_latency"):
        optional -= {"warmup_launches", "stride_bytes"}  # the defaults are MI300A's programs
    for row in rows:
        shortened = {name: row[name] for name in row if name not in optional}
        assert benchmark.resolve(shortened, gpu) == benchmark.resolve(row, gpu)


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_has_a_sweep_and_a_row_in_the_manual(name):
    assert f"benchmark: [{name}]" in (ROOT / "conf" / "sweep" / f"{name}.yaml").read_text()
    manual = (ROOT / "docs" / "benchmarks.md").read_text()
    row = re.search(rf"^\| `{name}` \|.*", manual, re.MULTILINE)[0]
    assert all(f"`{parameter}" in row for parameter in find_benchmark(name).parameters)


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("shoc_triad", {"arraysize": 4}, "did you mean 'array_size'"),
        ("shoc_triad", {"block_size": 2048}, "block_size: 2048 is above the maximum of 1024"),
        ("rodinia_srad", {"block_size": 33}, "maximum of 32"),
        ("polybench_3dconv", {"block_size": 11}, "maximum of 10"),
        ("polybench_atax", {"nx": 2**20}, "32-bit indices"),
        ("rodinia_pathfinder", {"cols": 10**7}, "bytes of device memory"),
        ("cache_latency", {"array_bytes": 32, "stride_bytes": 64}, "at least stride_bytes"),
        ("cache_latency", {"stride_bytes": 6}, "multiple of 4"),
        ("cache_bandwidth", {"working_set_bytes": 1000}, "multiple of 16"),
        ("warp_shuffle", {"threads_per_block": 96}, "multiple of 64"),
        ("altis_gups", {"block_size": 100}, "no range test"),
        ("tango_binomial_options", {"steps": 2**14}, "bytes of LDS"),
    ],
)
def test_an_impossible_point_is_refused_with_its_cause(name, params, cause):
    with pytest.raises(InvalidPoint, match=f"^{name}.*{cause}"):
        find_benchmark(name).resolve(params, GPU)


def test_a_misspelt_benchmark_gets_the_nearest_name():
    with pytest.raises(BenchmarkError, match="did you mean 'polybench_atax'"):
        find_benchmark("polybench_atx")


def test_finding_benchmarks_imports_nothing_heavy():
    program = (
        f"import sys, experiments; [experiments.find_benchmark(name) for name in {NAMES}];"
        "print({'numba', 'llvmlite'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert output.strip() == "set()"
