"""A user's benchmark: one Python file beside a kernel, outside the repo."""

import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

from engine import load_gpu
from experiments import BenchmarkError, InvalidPoint, WrongResult, find_benchmark, run_point
from orchestrator.cluster.snapshot import Snapshot

ROOT = Path(__file__).parents[2]
GPU = load_gpu("mi300a")
POINT = {"n": 1000, "per_thread": 3}


@pytest.fixture
def saxpy(tmp_path):
    return shutil.copytree(ROOT / "examples" / "saxpy", tmp_path / "my kernels") / "saxpy.py"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_runs_from_any_folder(saxpy):
    benchmark = find_benchmark(saxpy)
    assert (benchmark.name, benchmark.kernels) == ("saxpy", saxpy.with_suffix(".hip"))
    outcome = run_point(benchmark, POINT, GPU, "auto")
    assert (outcome.fidelity, outcome.verified) == ("full", True)
    assert outcome.sim_ms > 0


def test_the_manual_shows_the_example_as_it_is(saxpy):
    assert saxpy.read_text() in (ROOT / "docs" / "benchmarks.md").read_text()


def test_a_kernel_that_misses_one_element_gives_a_wrong_result(saxpy):
    edit(saxpy.with_suffix(".hip"), "i < n;", "i < n - 1;")
    with pytest.raises(WrongResult, match=r"result\[999\] is 0.0, expected .*1 of 1000"):
        run_point(find_benchmark(saxpy), POINT, GPU, "functional")


def test_each_point_has_its_own_compiler_options(saxpy):
    edit(saxpy.with_suffix(".hip"), "i < n;", "i < n - MISSED;")
    edit(saxpy, "    run,\n", "    run,\n    options=lambda p: [f'-DMISSED={p.per_thread - 1}'],\n")
    benchmark = find_benchmark(saxpy)
    assert run_point(benchmark, {"n": 1000, "per_thread": 1}, GPU, "functional").verified
    with pytest.raises(WrongResult, match="2 of 1000"):
        run_point(benchmark, POINT, GPU, "functional")
    edit(saxpy, "[f'-DMISSED={p.per_thread - 1}']", "'-DMISSED=0 -O2'")
    with pytest.raises(BenchmarkError, match="must return a list of words"):
        run_point(find_benchmark(saxpy), POINT, GPU, "functional")
    edit(saxpy, "'-DMISSED=0 -O2'", "['-O2'], kernels='built.hsaco'")
    saxpy.with_name("built.hsaco").touch()
    with pytest.raises(BenchmarkError, match="options cannot change"):
        run_point(find_benchmark(saxpy), POINT, GPU, "functional")


def test_a_sweep_runs_the_example_and_flags_a_broken_copy(saxpy, tmp_path):
    edit(saxpy.with_suffix(".hip"), "+ y[i]", "- y[i]")
    saxpy.with_suffix(".hip").rename(saxpy.with_stem("broken").with_suffix(".hip"))
    broken = saxpy.rename(saxpy.with_stem("broken"))
    overrides = [
        f"grid.benchmark=[examples/saxpy/saxpy.py,'{broken}']",
        "grid.per_thread=[1,4,16]",
        "workers=1",
        f"output_dir={tmp_path / 'out'}",
        f"mlflow.tracking_uri=sqlite:///{tmp_path / 'mlflow.db'}",
    ]
    finished = subprocess.run([sys.executable, "-m", "orchestrator", *overrides], cwd=ROOT)
    assert finished.returncode == 1
    rows = pyarrow.parquet.read_table(tmp_path / "out" / "results.parquet").to_pylist()
    outcomes = sorted((row["benchmark"], row["status"]) for row in rows)
    assert outcomes == 3 * [("broken", "wrong_result")] + 3 * [("saxpy", "ok")]


def test_without_a_check_the_outcome_is_unverified(saxpy):
    edit(saxpy, "host.expect(", "# host.expect(")
    assert run_point(find_benchmark(saxpy), POINT, GPU, "full").verified is None


def test_sampling_needs_the_benchmark_to_allow_it(saxpy):
    with pytest.raises(InvalidPoint, match="can_sample"):
        run_point(find_benchmark(saxpy), POINT, GPU, "sampled")


@pytest.mark.parametrize("result", ["None", "-1", "float('nan')", "'fast'"])
def test_a_host_program_must_return_its_time(saxpy, result):
    edit(saxpy, "return time_ms", f"return {result}")
    with pytest.raises(BenchmarkError, match="must return milliseconds"):
        run_point(find_benchmark(saxpy), POINT, GPU, "full")


def test_the_files_that_a_benchmark_names_are_kept_from_the_start(saxpy):
    folder = saxpy.parent
    (folder / "parts").mkdir()
    (folder / "parts" / "outer.h").write_text('#include "inner.h"')
    (folder / "sizes.py").write_text("TABLE = 'table.npy'")
    for name in ("parts/inner.h", "table.npy", "unrelated.h"):
        (folder / name).touch()
    edit(saxpy.with_suffix(".hip"), "<hip/hip_runtime.h>", '"parts/outer.h"')
    edit(saxpy, "from experiments", "import sizes\nfrom experiments")
    labels = Snapshot([find_benchmark(saxpy)]).stored()["saxpy"]["states"]
    names = {Path(label[5:]).name for label in labels if label.startswith("file:")}
    assert names == {"saxpy.py", "saxpy.hip", "sizes.py", "table.npy", "outer.h", "inner.h"}


def test_each_benchmark_imports_its_own_neighbours(saxpy, tmp_path):
    edit(saxpy, "from experiments", "import sizes\nfrom experiments")
    edit(saxpy, "100_000", "sizes.N")
    for size in (5, 7):
        folder = shutil.copytree(saxpy.parent, tmp_path / str(size))
        (folder / "sizes.py").write_text(f"N = {size}")
        assert find_benchmark(folder / "saxpy.py").parameters["n"].default == size


def test_an_edited_file_is_read_again(saxpy):
    assert not find_benchmark(saxpy).can_sample
    edit(saxpy, "    run,\n", "    run, can_sample=True,\n")
    assert find_benchmark(saxpy).can_sample


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("BENCHMARK =", "BENCH =", "must assign an experiments.Benchmark to BENCHMARK"),
        ("import Benchmark,", "import Benchmrk,", r"saxpy.py:3: ImportError"),
        ("def run(", "def run((", r"saxpy.py.*SyntaxError.*line 6"),
        ("    run,\n", "    run, kernels='gone.hip',\n", "gone.hip, which does not exist"),
        ('Parameter(1, "elements per thread", low=1)', "1", "'per_thread' must be a Parameter"),
        ('"per_thread":', '"gpu":', "'gpu' cannot name a parameter"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(saxpy, old, new, cause):
    edit(saxpy, old, new)
    with pytest.raises(BenchmarkError, match=cause):
        find_benchmark(saxpy)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BenchmarkError, match=r"nothing\.py does not exist"):
        find_benchmark(tmp_path / "nothing.py")
