"""Files that earlier releases wrote keep opening. Never write the fixtures again."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import engine
from engine.gpu import stored_form, versions
from experiments.gemm.cli.main import main as gemm
from orchestrator.calibrate.recipe import load_recipe
from orchestrator.commands.main import main
from orchestrator.config.settings import load_settings
from orchestrator.results.table import read_results

ROOT = Path(__file__).parents[2]
FIRST = Path(__file__).with_name("fixtures") / "0.1.0"
pytestmark = pytest.mark.filterwarnings("ignore::engine.GpuFileWarning")


def test_a_sweeps_folder_opens_whole(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    folder = shutil.copytree(FIRST / "sweep", tmp_path / "sweep")
    times = [row["sim_ms"] for row in read_results(folder).rows()]
    assert len(times) == 6 and all(times)
    assert main(["report", str(folder)]) == main(["compare", str(folder), str(folder)]) == 0
    assert "6 of 6 points ok" in capsys.readouterr().out

    resumed = [f"+sweep={folder / 'config.yaml'}", f"output_dir={folder}", "budget_s=0"]
    assert main([*resumed, f"mlflow.tracking_uri=sqlite:///{tmp_path}/mlflow.db"]) == 1
    assert [row["sim_ms"] for row in read_results(folder / "earlier" / "1").rows()] == times


def test_a_calibration_opens():
    gpu = engine.load_gpu(FIRST / "calibration" / "gpu.yaml")
    stored = yaml.safe_load((FIRST / "calibration" / "gpu.yaml").read_text())
    kept = {name: value for name, value in stored.items() if name in engine.GPU_PARAMETERS}
    assert len(kept) > 40
    assert {name: getattr(gpu, name) for name in kept} == kept
    recipe = load_recipe([f"recipe={FIRST / 'calibration' / 'recipe.yaml'}"])
    assert "launch_us" in [knob.name for knob in recipe.knobs]


@pytest.mark.parametrize("name", ["library.msgpack", "library.yaml"])
def test_a_librarys_kernel_is_selected_and_runs(name, capsys):
    library = str(FIRST / "library" / name)
    size = ["-M", "64", "-N", "64", "-K", "64"]
    assert gemm(["select", "--library", library, *size, "--validate"]) == 0
    assert "the exact size" in capsys.readouterr().out


def test_all_open_in_a_release_that_has_another_gpu_parameter(tmp_path):
    for package in ("engine", "experiments", "orchestrator"):
        shutil.copytree(ROOT / package, tmp_path / package)
    declarations = tmp_path / "engine" / "gpu" / "config.py"
    new = '    novel_ns: float = within(0, 9, "ns", "a new cost")\n    clock_mhz:'
    declarations.write_text(declarations.read_text().replace("    clock_mhz:", new, 1))
    with (tmp_path / "engine" / "gpus" / "mi300x.yaml").open("a") as file:
        file.write("novel_ns: 3\n")
    script = f"""
import engine
from engine.timing.parameters import FIELDS
from experiments.gemm.library import read_library
from orchestrator.config.settings import load_settings

print(engine.load_gpu("{FIRST}/calibration/gpu.yaml").novel_ns)
print(load_settings(["+sweep={FIRST}/sweep/config.yaml"]).gpu.novel_ns)
print(engine.load_gpu(read_library("{FIRST}/library/library.msgpack").tuned_on).novel_ns)
print("novel_cycles" in FIELDS)
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.split() == ["3.0", "3.0", "3.0", "True"], run.stderr
    assert re.search("does not set .*novel_ns.*: the values of mi300a", run.stderr)


def test_a_renamed_parameter_keeps_its_value_and_a_retired_one_is_announced(monkeypatch, tmp_path):
    monkeypatch.setitem(versions.RENAMED, "speed_mhz", "clock_mhz")
    monkeypatch.setitem(versions.RETIRED, "magic_ns", "nothing waits for it")
    sweep = tmp_path / "old.yaml"
    sweep.write_text("gpu: {base: mi300x, magic_ns: 1}\ngrid: {gpu.speed_mhz: [900, 1000]}")
    loss = "gpu.magic_ns has lost its meaning and is ignored: nothing waits for it"
    with pytest.warns(engine.GpuFileWarning, match=loss):
        gpu = engine.load_gpu({"base": "mi300x", "speed_mhz": 900, "magic_ns": 1})
    assert gpu.clock_mhz == 900
    with pytest.warns(engine.GpuFileWarning, match=loss):
        settings = load_settings([f"+sweep={sweep}", "grid.benchmark=mixbench"])
    assert settings.gpu_axes == {"gpu.clock_mhz": [900, 1000]}
    with pytest.warns(engine.GpuFileWarning, match=loss):
        recipe = load_recipe(["parameters=[speed_mhz,magic_ns]", "bounds.speed_mhz=[900,3000]"])
    assert [(knob.name, knob.low) for knob in recipe.knobs] == [("clock_mhz", 900)]


def test_no_name_of_a_parameter_is_used_twice():
    assert not {*versions.RENAMED, *versions.RETIRED} & set(engine.GPU_PARAMETERS)


def test_a_newer_gpu_file_is_refused():
    newer = stored_form(engine.load_gpu("mi300x")) | {"version": versions.VERSION + 1}
    with pytest.raises(engine.ConfigError, match="Upgrade wavesweep"):
        engine.load_gpu(newer)
