"""A study run from Python, and what MLflow's own pages then show of it."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import engine
import orchestrator
from tests.orchestrator.browser import blank_page
from tests.sweeps.driver import PATIENCE_S

BENCHMARK = """
from experiments import Benchmark, Parameter
BENCHMARK = Benchmark(lambda host, p: p.x * 2100 / p.gpu.clock_mhz, parameters={"x": Parameter(1)})
"""


def test_sweeps_are_told_apart_in_the_list_that_the_link_opens(driver, monkeypatch):
    monkeypatch.chdir(driver.folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", driver.uri)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    (driver.folder / "paced.py").write_text(BENCHMARK)
    fast = engine.load_gpu("mi300a").replace(clock_mhz=4200)
    study = orchestrator.run_study(
        "workers=1",
        "output_dir=study",
        designs={"stock": {}, "fast": fast, "twin": {}},
        benchmarks={"paced.py": {"x": np.arange(1, 3)}},
    )
    assert study.summary["speedup"].to_pylist() == pytest.approx([1, 2, 1])
    assert driver.folder / "paper" / "speed-up.png" in study.export(driver.folder / "paper", "png")
    # Without time to run anything: both twins are resumed, and a new sweep fails.
    assert orchestrator.run_sweep("study/config.yaml", "budget_s=0").passed
    assert not orchestrator.run_sweep("smoke", "gpu.clock_mhz=1700", "budget_s=0").passed

    command = [sys.executable, "-m", "orchestrator", "ui", f"mlflow.tracking_uri={driver.uri}"]
    with (
        blank_page(width=2200) as page,
        subprocess.Popen(command, env=driver.environment, stdout=subprocess.PIPE, text=True) as ui,
    ):
        try:
            page.set_default_timeout(1000 * PATIENCE_S / 4)
            page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
            page.goto(link := ui.stdout.readline().split()[-1])
            rows = page.locator(".ag-center-cols-container .ag-row")
            rows.get_by_text("6 points missing: 6 skipped").wait_for()
            names = page.locator(".ag-row [col-id*='Run Name'] a")
            assert sorted(names.all_inner_texts()) == [
                "smoke on mi300a, clock_mhz=1700",
                "sweep on 3 designs",
            ]
            assert "2" in rows.locator("[col-id*=best_speedup]").all_inner_texts()

            names.get_by_text("3 designs").click()
            points = page.get_by_text("List its points").get_attribute("href")
            page.goto(link.partition("#")[0] + points)
            names.get_by_text("x=2 twin").wait_for()
            times = rows.locator("[col-id*=sim_ms]").all_inner_texts()
            assert sorted(times) == ["0.5", "1", "1", "1", "2", "2"]
        finally:
            ui.send_signal(signal.SIGINT)
