"""Whether measurements back a time, and how far sampling may have moved it."""

import shutil

import pytest
import yaml

import engine
from engine.gpu import stored_form
from engine.gpu.files import GPU_FOLDER
from experiments import Benchmark, run_point
from orchestrator import report
from orchestrator.config.settings import load_settings
from orchestrator.errors import BadInput
from orchestrator.point import Result, Status
from orchestrator.results.accuracy import check_gate
from orchestrator.sweep.grid import plan
from orchestrator.sweep.ledger import Ledger

STOCK = engine.load_gpu("mi300a")


def results_of(*overrides, **fields):
    """Of the smoke sweep, had every point taken a whole second."""
    settings = load_settings(["+sweep=smoke", "gate.mean_error=0.2", *overrides])
    grid, truth = plan(settings)
    ledger = Ledger(grid, truth)
    for index in range(len(grid.points)):
        ledger.record(index, Result(Status.OK, fidelity="sampled", sim_ms=1000.0, **fields))
    metadata = {"config": settings.resolved, "gpu": settings.gpu.to_dict()}
    return ledger.results(metadata | {"ground_truth": truth.describe(grid.points)})


def backing(results):
    return {(row["calibrated"], row["real_ms"] is not None) for row in results.rows()}


def test_a_changed_chip_is_not_held_against_the_stock_hardware():
    stock, changed = results_of("gpu.clock_mhz=2100"), results_of("gpu.clock_mhz=1700")
    assert (backing(stock), check_gate(stock).passed) == ({(True, True)}, False)
    assert (backing(changed), check_gate(changed).passed) == ({(False, False)}, True)
    assert "uncalibrated" in report.headline(changed)
    assert "ground_truth=mi300a would compare" in report.headline(changed)
    assert backing(results_of("gpu.clock_mhz=1700", "ground_truth=mi300a")) == {(False, True)}


def test_of_an_axis_only_the_stock_value_is_backed():
    results = results_of("gpu.xcds=[4,6]")
    for row in results.rows():
        assert row["calibrated"] is (row["real_ms"] is not None) is (row["gpu.xcds"] == 6)
    assert "6 of 12 times are uncalibrated" in report.headline(results)


def test_a_fitted_gpu_is_backed_until_its_file_is_edited(tmp_path):
    file = tmp_path / "gpu.yaml"
    fitted = stored_form(STOCK.replace(launch_us=2.5, calibrated=True))
    file.write_text(yaml.safe_dump(fitted))
    assert backing(results_of(f"gpu={file}")) == {(True, True)}
    file.write_text(yaml.safe_dump(fitted | {"launch_us": 3}))
    assert backing(results_of(f"gpu={file}")) == {(False, False)}


def test_so_is_a_stored_config_and_a_copy_of_a_shipped_file(tmp_path):
    config = load_settings(["+sweep=smoke"]).resolved
    copy = shutil.copy(GPU_FOLDER / "mi300a.yaml", tmp_path / "copy.yaml")
    for xcds in (6, 4):
        config["gpu"]["xcds"] = xcds
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        copy.write_text(copy.read_text().replace("xcds: 6", f"xcds: {xcds}"))
        gpus = [load_settings([f"+sweep={tmp_path}/config.yaml"]).gpu, engine.load_gpu(copy)]
        assert [(gpu.xcds, gpu.calibrated) for gpu in gpus] == [(xcds, xcds == 6)] * 2


def test_the_sampling_error_reaches_the_outcome_the_table_and_the_report(monkeypatch, tmp_path):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.setattr(engine.Device, "sampling_error", 0.031)
    estimate = run_point(Benchmark(lambda host, point: 1.0), {}, STOCK).sampling_error
    results = results_of(sampling_error=estimate)
    assert results.table["sampling_error"].to_pylist() == [0.031] * 6
    assert "6 times by 3.1% on average, and by 3.1% at most" in report.headline(results)
    report.write_report(results, tmp_path)
    assert "sampling error" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        ("gpu: {xcds: 2}\ngpu.xcds: 3", [], "'gpu.xcds' is set twice"),
        ("gate: {mean_error: 1}\ngate.mean_error: 2", [], "'gate.mean_error' is set twice"),
        (f"timeout_s: {'9' * 5000}", [], "too large"),
        ("", [f"gpu.clock_mhz={10**400}"], "too large"),
        ("", [f"gpu.clock_mhz={'9' * 5000}"], "cannot parse"),
        ("", ["grid.num_blocks=range(1,5,0)"], "must not be zero"),
    ],
    ids=range(6),
)
def test_repeated_keys_and_impossible_numbers_are_refused(tmp_path, text, overrides, message):
    (tmp_path / "mine.yaml").write_text(f"defaults: [smoke]\n{text}")
    with pytest.raises(BadInput, match=message):
        load_settings([f"+sweep={tmp_path}/mine.yaml", *overrides])
