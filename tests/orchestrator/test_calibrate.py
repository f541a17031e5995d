import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import engine
import experiments
from orchestrator.calibrate.recipe import RECIPE_FOLDER, load_recipe, recipe_names
from orchestrator.calibrate.samples import choose_samples
from orchestrator.commands import calibrate
from orchestrator.errors import BadInput
from orchestrator.sweep.grid import plan
from orchestrator.tracking.client import open_client

ROOT = Path(__file__).parents[2]


def samples_of(*overrides):
    recipe = load_recipe(overrides)
    grid, truth = plan(recipe.settings)
    return choose_samples(recipe, grid.points, truth), truth


def test_recovers_known_parameters_on_ray_and_logs_its_trials(tmp_path):
    start = engine.load_gpu("mi300x")
    hardware = start.replace(clock_mhz=1500, launch_us=9)
    lines = [
        "benchmark,fmas_per_thread,warmup_launches,kernel_ms,excluded",
        "fp32_throughput,512,1,100,disturbed",
    ]
    for name in ("fp32_throughput", "fp64_throughput"):
        for fmas in (256, 2048, 16384):
            params = {"fmas_per_thread": fmas, "warmup_launches": 1}
            outcome = experiments.run_point(experiments.find_benchmark(name), params, hardware)
            lines.append(f"{name},{fmas},1,{outcome.sim_ms},")
    (tmp_path / "times.csv").write_text("\n".join(lines))
    (tmp_path / "mine.yaml").write_text(
        "gpu: mi300x\nground_truth: times.csv\nparameters: [clock_mhz, launch_us]\n"
        "hold_out: [fp64_throughput]\nbounds.launch_us: [0, 12]\n"
    )
    folder, uri = tmp_path / "fit", f"sqlite:///{tmp_path}/mlflow.db"
    overrides = [f"recipe={tmp_path}/mine.yaml", f"output_dir={folder}", "workers=1"]
    overrides.append(f"mlflow.tracking_uri={uri}")
    environment = {k: v for k, v in os.environ.items() if k != "GITHUB_STEP_SUMMARY"}
    command = [sys.executable, "-m", "orchestrator", "calibrate", *overrides]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    fitted = engine.load_gpu(folder / "gpu.yaml")
    assert (fitted.clock_mhz, fitted.launch_us) == pytest.approx((1500, 9), rel=0.01)
    assert fitted.replace(clock_mhz=start.clock_mhz, launch_us=start.launch_us).is_same_chip(start)
    assert fitted.calibrated
    assert "held out after" in done.stdout
    assert load_recipe([f"recipe={folder}/recipe.yaml"]).values == load_recipe(overrides).values

    client, experiment = open_client(uri, "wavesweep")
    runs = client.search_runs([experiment])
    [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    metrics = parent.data.metrics
    assert metrics["fitted_before_points"] == metrics["held_out_after_points"] == 3
    assert metrics["held_out_after_mean_error"] < 0.01 < 0.2 < metrics["held_out_before_mean_error"]
    assert str(fitted.clock_mhz) in {run.data.params.get("clock_mhz") for run in runs}
    assert {run.info.status for run in runs} == {"FINISHED"}

    with pytest.raises(BadInput, match="Choose another output_dir"):
        calibrate.main(overrides)


def test_samples_are_kept_rows_spread_over_each_benchmark():
    samples, truth = samples_of("gpu=mi300a", "parameters=launch_us", "max_points=5")
    kept = [row for row in truth.measurements if row.excluded_reason is None]
    for name in {row.benchmark for row in kept}:
        times = sorted(row.real_ms for row in kept if row.benchmark == name)
        chosen = [sample.real_ms for sample in samples if sample.point.benchmark == name]
        assert (len(chosen), chosen[0], chosen[-1]) == (5, times[0], times[-1])
    everything, _ = samples_of("gpu=mi300a", "parameters=launch_us", "max_points=null")
    assert len(everything) == len(kept)


def test_a_quarter_of_the_benchmarks_is_held_out_unless_told_otherwise():
    def held_out(*overrides):
        samples, _ = samples_of("gpu=mi300x", "parameters=launch_us", "max_points=1", *overrides)
        return [sample.point.benchmark for sample in samples if sample.held_out], len(samples)

    default, benchmarks = held_out()
    assert len(default) == benchmarks // 4
    assert held_out("hold_out=[]")[0] == []
    assert held_out("hold_out=[npb_ep]")[0] == ["npb_ep"]


@pytest.mark.parametrize("name", recipe_names())
def test_shipped_recipes_are_valid(name):
    if experiments.measurements_folder(name):
        samples, _ = samples_of(f"recipe={name}")
        assert {sample.point.gpu.name for sample in samples} == {name}
    else:
        with pytest.raises(BadInput, match="name a file with ground_truth="):
            samples_of(f"recipe={name}")


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_fits_all_that_its_gpu_marks_as_fitted(name):
    text = (RECIPE_FOLDER.parent / "gpu" / f"{name}.yaml").read_text()
    marked = re.findall(r"^(\w+):.*# fitted$", text, re.MULTILINE)
    assert [knob.name for knob in load_recipe([f"recipe={name}"]).knobs] == marked


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("", "nothing to fit"),
        ("parameter=[launch_us]", "did you mean 'parameters'"),
        ("parameters=[lanch_us]", "did you mean 'launch_us'"),
        ("recipe=mi300z", "unknown recipe"),
        ("parameters=launch_us bounds.launch_us=3", "two numbers"),
        ("parameters=launch_us bounds.hbm_gbps=[200,300]", "not among the parameters"),
        ("parameters=[launch_us,hbm_gbps] trials=2", "trials must be above"),
        ("parameters=launch_us max_points=0", "below the minimum"),
        ("parameters=launch_us fidelity=functional", "no times to fit"),
        ("parameters=launch_us gpu.clock_mhz=[1000,2000]", "must have one value"),
        ("parameters=launch_us gpu.xcds=4", "of a chip with xcds=6"),
        ("parameters=launch_us gpu=mi355x", "no measurements"),
        ("parameters=launch_us hold_out=[cache_latnecy]", "did you mean 'cache_latency'"),
        ("parameters=launch_us grid.benchmark=cache_latency hold_out=cache_latency", "no row"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(overrides, message):
    with pytest.raises(BadInput, match=message):
        calibrate.main(overrides.split())
