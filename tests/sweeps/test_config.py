import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from orchestrator.commands.main import main
from orchestrator.config.settings import load_settings
from orchestrator.config.sweep_file import shipped_sweeps
from orchestrator.sweep.grid import plan
from orchestrator.sweep.ledger import fingerprint, point_id

TOY = Path(__file__).with_name("toy.py")
ON_TOY = f"grid.benchmark={TOY}"


def points(*overrides, config_dirs=()):
    return plan(load_settings(overrides, config_dirs))[0].points


def values(found, name):
    return [point.params[name] for point in found]


def sweep_file(folder, text, name="mine.yaml"):
    (folder / name).write_text(text)
    return f"+sweep={folder / name}"


@pytest.mark.parametrize(
    ("overrides", "count"),
    [
        ("+sweep=fp32", 325),
        ("+sweep=fp32 grid.num_blocks=[1,32]", 130),
        ("sweep=fp32 +grid.num_blocks=1,32", 130),
        ("+sweep=fp32 grid.num_blocks=range(1,4) ~grid.threads_per_block", 39),
        ("+sweep=cache_latency", 19),
        ("+sweep=smoke", 6),
        ("+sweep=smoke grid.benchmark=[cache_latency]", 2),
        ("+sweep=measured", 386),
        ("+sweep=measured gpu=mi300x", 815),
        ("+sweep=measured grid.benchmark=fp32_throughput grid.num_blocks=32", 65),
    ],
)
def test_grid_sizes(overrides, count):
    assert len({point_id(point) for point in points(*overrides.split())}) == count


def test_every_shipped_sweep_has_points():
    assert all(points(f"+sweep={name}") for name in shipped_sweeps())


@pytest.mark.parametrize("key", ["gpu.clock_mhz", "grid.gpu.clock_mhz", "grid.clock_mhz"])
def test_a_gpu_parameter_is_an_axis(key):
    found = points(ON_TOY, "gpu=mi300x", f"{key}=[1050,2100]", "gpu.l2_bytes=8MiB")
    mi300x = engine.load_gpu("mi300x").replace(l2_bytes=8 * 2**20)
    assert [point.gpu for point in found] == [mi300x.replace(clock_mhz=mhz) for mhz in (1050, 2100)]
    assert [point.gpu_axes for point in found] == [{"gpu.clock_mhz": mhz} for mhz in (1050, 2100)]


def test_the_command_line_replaces_a_files_gpu_axis(tmp_path):
    sweep = sweep_file(tmp_path, "grid: {clock_mhz: [1000, 2000]}")
    assert [point.gpu.clock_mhz for point in points(sweep, ON_TOY, "gpu.clock_mhz=1700")] == [1700]


def test_a_benchmarks_parameter_hides_a_gpus_of_that_name(tmp_path):
    (tmp_path / "own.py").write_text(
        "from experiments import Benchmark, Parameter\n"
        "BENCHMARK = Benchmark(lambda host, p: 1.0, parameters={'lds_bytes': Parameter(0)})\n"
    )
    found = points(f"grid.benchmark={tmp_path / 'own.py'}", "grid.lds_bytes=[4,8]")
    assert values(found, "lds_bytes") == [4, 8]
    assert not found[0].gpu_axes


@pytest.mark.parametrize(
    "choice",
    [
        "gpu: mi300x",
        "gpu: {base: mi300x}",
        "gpu: {name: mi300x}",
        "defaults: [override /gpu: mi300x]",
    ],
)
def test_a_file_chooses_the_gpu_and_the_command_line_wins(tmp_path, choice):
    sweep = sweep_file(tmp_path, f"{choice}\ngrid: {{benchmark: cache_latency, gpu.xcds: [1, 2]}}")
    assert load_settings([sweep]).gpu == engine.load_gpu("mi300x")
    overridden = load_settings([sweep, "gpu=mi355x", "gpu.xcds=4"])
    assert overridden.gpu == engine.load_gpu("mi355x").replace(xcds=4)
    assert overridden.gpu_axes == {}


def test_a_users_files_are_found_beside_the_sweep(tmp_path):
    folder = tmp_path / "my sweeps (é)"
    folder.mkdir()
    shutil.copy(TOY, folder)
    (folder / "slow.yaml").write_text("base: mi300x\nclock_mhz: 900")
    text = "gpu: slow.yaml\ngrid:\n  benchmark: toy.py\n  x: [010, 4KiB, 4096, 1e3]\n"
    by_path = points(sweep_file(folder, text, "smoke.yaml"))
    assert values(by_path, "x") == [10, 4096, 1000]
    assert (by_path[0].gpu.name, by_path[0].gpu.clock_mhz) == ("slow", 900)
    assert points("+sweep=smoke", config_dirs=[folder]) == by_path


def test_a_sweep_builds_on_a_shipped_one(tmp_path):
    sweep = sweep_file(tmp_path, "defaults: [fp32, _self_]\ngrid: {num_blocks: [1]}")
    assert len(points(sweep)) == 65


def test_cases_link_values_and_an_axis_replaces_them(tmp_path):
    sweep = sweep_file(tmp_path, "cases: [{x: 1, size: 10}, {x: [2, 3], size: 20}]")
    assert values(points(sweep, ON_TOY), "size") == [10, 20, 20]
    assert values(points(sweep, ON_TOY, "grid.x=7"), "x") == [7, 7]


def test_the_resolved_config_repeats_the_sweep(tmp_path):
    first = load_settings(["+sweep=smoke", "gpu=mi300x", "gpu.xcds=[2,4]", "gpu.clock_mhz=1700"])
    again = load_settings([sweep_file(tmp_path, yaml.safe_dump(first.resolved, sort_keys=False))])
    assert again.resolved == first.resolved
    assert plan(again)[0] == plan(first)[0]


def test_passwords_stay_out_of_the_resolved_config():
    found = load_settings(["+sweep=smoke", "mlflow.tracking_uri=http://me:s3cr3t@127.0.0.1:1/a"])
    assert "s3cr3t" in found.tracking_uri
    assert "s3cr3t" not in str(found.resolved)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 50), min_size=1, max_size=6))
def test_a_size_is_the_same_point_however_typed(sizes):
    spellings = [f"{size}KiB,{1024 * size},{1024 * size}e0" for size in sizes]
    found = points(ON_TOY, f"grid.x=[{','.join(spellings)}]")
    assert values(found, "x") == [1024 * size for size in dict.fromkeys(sizes)]


def test_a_fingerprint_covers_gpu_and_fidelity_and_an_id_does_not():
    changes = ["workers=1", "gpu.clock_mhz=1700", "fidelity=full", "timeout_s=5"]
    found = [points(ON_TOY, change)[0] for change in changes]
    assert len({point_id(point) for point in found}) == 1
    assert len({fingerprint(point) for point in found}) == 3


def test_a_rule_breaking_combination_is_marked():
    grid, _ = plan(load_settings([ON_TOY, "grid.x=[1,5]", "grid.most=[2,9]"]))
    assert grid.invalid == {2: "toy: x exceeds 2"}
    grid, _ = plan(load_settings([ON_TOY, "grid.x=[1,5]", "grid.most=2", "allow_invalid=true"]))
    assert list(grid.invalid) == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("+sweep=smok", "'smoke'"),
        ("+sweep=gone/x.yaml", "does not exist"),
        ("lisst", "'list'"),
        ("workers=2", "nothing to run"),
        ("+sweep=fp32 timeout=5", "'timeout_s'"),
        ("+sweep=fp32 hydra.run.dir=x", "output_dir=DIR"),
        ("+sweep=fp32 num_blocks=5", "'grid.num_blocks'"),
        ("+sweep=fp32 grid.num_block=[1]", "'num_blocks'"),
        ("+sweep=fp32 grid.array_bytes=4", "unknown parameter 'array_bytes'"),
        ("+sweep=fp32 grid.benchmark=fp32_thruput", "'fp32_throughput'"),
        ("+sweep=fp32 grid.num_blocks=[0]", "below the minimum"),
        ("+sweep=fp32 grid.num_blocks=[]", "list of values"),
        ("+sweep=fp32 grid.num_blocks=[1,", "cannot parse"),
        ("+sweep=fp32 grid.threads_per_block=2048", "above the maximum"),
        ("+sweep=fp32 gpu=mi300", "did you mean 'mi300"),
        ("+sweep=fp32 gpu=[mi300a,mi300]", "design 'mi300'"),
        ("+sweep=fp32 gpu=gfx1251", "fidelity=functional"),
        ("+sweep=fp32 gpu.clock_mz=1", "'clock_mhz'"),
        ("+sweep=fp32 gpu.clock_mhz=[1000,-1]", "must be from"),
        ("+sweep=fp32 gpu.clock_mhz=fast", "not a number"),
        ("+sweep=fp32 fidelity=ful", "'full'"),
        ("+sweep=fp32 workers=0", "workers"),
        ("+sweep=fp32 workers=1e6", "too many"),
        ("+sweep=fp32 timeout_s=nan", "timeout_s"),
        ("+sweep=fp32 gate=0.1", "is a section"),
        ("+sweep=fp32 ray.address=nowhere", "HOST:PORT"),
        ("+sweep=fp32 grid.num_blocks=range(1,9999)", "the limit is"),
        ("+sweep=measured gpu=mi355x", "no measurements"),
        ("+sweep=measured grid.num_blocks=7 grid.benchmark=fp32_throughput", "selects none"),
        ("+sweep=cache_latency grid.array_bytes=[4KiB,8] grid.stride_bytes=64", "array_bytes=8"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(arguments, message, capsys, tmp_path):
    assert main([*arguments.split(), f"output_dir={tmp_path / 'out'}"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gird: {benchmark: cache_latency}", "'grid.benchmark'"),
        ("grid: {benchmark: cache_latency, aray_bytes: 4}", "'array_bytes'"),
        ("grid: {benchmark: cache_latency}\ngrid: {}", "set twice"),
        ("grid: {benchmark: [cache_latency}", "line 1"),
        ("grid:\n  benchmark: cache_latency\n  array_bytes:\n", "'array_bytes' has no value"),
        ("name: ${nope}", "nope"),
        ("- a list", "key: value"),
    ],
)
def test_a_bad_sweep_file_is_refused(text, message, capsys, tmp_path):
    assert main([sweep_file(tmp_path, text)]) == 2
    assert message in capsys.readouterr().err


def test_list_shows_sweeps_benchmarks_gpus_and_parameters(capsys):
    assert [main(["list", *name]) for name in ([], ["mi300x"], [str(TOY)])] == [0, 0, 0]
    printed = capsys.readouterr().out
    for name in ("smoke", "fp32_throughput", "mi355x", "gpu.clock_mhz", "grid.most"):
        assert name in printed


def test_a_config_error_imports_nothing_heavy():
    script = (
        "import sys; from orchestrator.commands.main import main;"
        "main(['+sweep=fp32', 'grid.num_block=1']);"
        "print({'ray', 'mlflow', 'numba', 'pyarrow', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=TOY.parents[2])
    assert printed.strip() == b"set()"
