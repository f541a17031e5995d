"""Studies, on made-up times that follow a known law."""

import csv
import math
import random

import pytest
import yaml

import engine
import experiments
from orchestrator import read_study, report
from orchestrator.commands.main import main
from orchestrator.config.settings import load_settings
from orchestrator.errors import BadInput
from orchestrator.point import Result, Status
from orchestrator.report.document import to_html
from orchestrator.report.sections import build_document
from orchestrator.results.energy import power_limit_w
from orchestrator.results.study import Study
from orchestrator.results.table import TABLE_FILE
from orchestrator.sweep.description import describe
from orchestrator.sweep.grid import plan
from orchestrator.sweep.ledger import Ledger
from tests.orchestrator.browser import offline_page

MI300X = engine.load_gpu("mi300x")
STUDY = """
gpu: mi300x
designs:
  stock:
  1.5x clock: {clock_mhz: 3150}
  memory: {hbm_gbps: [4240, 8480]}
  =<b>&_%: {gpu.clock_mhz: 4200, l2_bytes: 8MiB, xcds: 4}
cases:
  - {benchmark: shoc_triad, array_size: [1024, 2048, 4096]}
  - {benchmark: fp32_throughput}
"""
DESIGNS = ["stock", "1.5x clock", "memory 8480", "=<b>&_%"]


@pytest.fixture
def study_file(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    (tmp_path / "mine.yaml").write_text(STUDY)
    return f"+sweep={tmp_path / 'mine.yaml'}"


def lawful(point):
    """The triad follows the memory's speed, and the other the clock. Both are at the limit."""
    gpu, is_triad = point.gpu, point.benchmark == "shoc_triad"
    time_ms = point.params["array_size"] / gpu.hbm_gbps if is_triad else 2100 / gpu.clock_mhz
    word = "valu" if not is_triad else "hbm" if gpu.hbm_gbps < 8000 else "fabric"
    counters = {"bottleneck": word, "power_utilization": 1.0}
    return Result(Status.OK, fidelity="full", sim_ms=time_ms, instructions=9, counters=counters)


def results_of(*overrides, outcome=lawful):
    settings = load_settings(overrides)
    grid, truth = plan(settings)
    ledger = Ledger(grid, truth)
    for index, point in enumerate(grid.points):
        ledger.record(index, outcome(point))
    return ledger.results(describe(settings) | {"ground_truth": truth.describe(grid.points)})


def stored(folder, results):
    (folder / TABLE_FILE).write_bytes(results.to_parquet())
    return folder


def test_a_file_names_designs_and_its_stored_config_names_the_same(study_file, tmp_path):
    settings = load_settings([study_file, "designs.next=mi355x", "gpu.l1_ways=32"])
    common = MI300X.replace(l1_ways=32)
    assert settings.designs == {
        "stock": common,
        "1.5x clock": common.replace(clock_mhz=3150),
        "memory 8480": common.replace(hbm_gbps=8480),
        "=<b>&_%": common.replace(clock_mhz=4200, l2_bytes=8 * 2**20, xcds=4),
        "next": engine.load_gpu("mi355x").replace(l1_ways=32),
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings.resolved, sort_keys=False))
    again = load_settings([f"+sweep={tmp_path / 'config.yaml'}"])
    assert list(again.designs.items()) == list(settings.designs.items())


def test_the_command_line_changes_adds_and_drops_designs(study_file):
    words = ["~designs.1.5x clock", "designs.memory.hbm_gbps=5000", "designs.same={}"]
    designs = load_settings([study_file, *words]).designs
    assert list(designs) == ["stock", "memory", "=<b>&_%", "same"]
    assert designs["memory"].hbm_gbps == 5000
    assert load_settings([study_file, "~designs"]).designs == {}


def test_a_designs_files_are_found_beside_the_study(tmp_path):
    (tmp_path / "lab.yaml").write_text("base: mi300x\nxcds: 2")
    (tmp_path / "last.py").write_text("def choose(waves):\n    return len(waves) - 1")
    text = "defaults: [smoke]\ndesigns: {a: lab.yaml, b: {base: lab, wave_scheduling: last.py}}"
    (tmp_path / "mine.yaml").write_text(text)
    designs = load_settings([f"+sweep={tmp_path}/mine.yaml"]).designs
    assert [gpu.xcds for gpu in designs.values()] == [2, 2]
    assert designs["b"].wave_scheduling.path == str(tmp_path / "last.py")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("designs.a.l2_byte=1MiB", "design 'a'.*did you mean 'l2_bytes'"),
        ("designs.a.xcds=0", "design 'a'.*must be from"),
        ("designs.a=gfx1251", "no timing model"),
        ("designs.a.xcds=[]", "has no value"),
        ("designs.a.clock_mhz=range(100,2000)", "may have 1,000 designs"),
        ("designs=5", "must hold lines"),
        ("~designs.stok", "no design 'stok'"),
        ("baseline=stok", "did you mean 'stock'"),
        ("gpu.clock_mhz=[1000,2000]", "also an axis"),
        ("gpu=[mi300a,mi300x]", "cannot go with designs"),
    ],
)
def test_a_bad_study_is_refused(study_file, override, message):
    with pytest.raises(BadInput, match=message):
        load_settings([study_file, override])


@pytest.mark.parametrize("words", ["gpu=[mi300a,mi300x]", "grid.gpu=mi300a,mi300x"])
def test_several_gpus_are_each_held_against_their_own_measurements(words):
    case = ["grid.benchmark=cache_latency", "grid.array_bytes=1MiB"]
    together = results_of(words, *case).rows()
    alone = [results_of(f"gpu={gpu}", *case).rows()[0] for gpu in ("mi300a", "mi300x")]
    assert [row["design"] for row in together] == ["mi300a", "mi300x"]
    assert [row["real_ms"] for row in together] == [row["real_ms"] for row in alone]
    assert alone[0]["real_ms"] != alone[1]["real_ms"]


def test_speedups_means_sensitivity_and_energy_follow_the_law(study_file, tmp_path):
    study = read_study(stored(tmp_path, results_of(study_file)))
    summary = study.summary.to_pydict()
    assert summary["design"] == DESIGNS
    # The triad's three sizes count as one benchmark.
    assert summary["speedup"] == pytest.approx([1, 1.5**0.5, 2**0.5, 2**0.5])
    assert summary["bottlenecks_moved"] == [0, 0, 3, 0]
    # At the limit, power follows CUs times clock.
    assert summary["estimated_energy_ratio"] == pytest.approx([1, 1.5**0.5, 2**-0.5, 2**-0.5])
    last = study.points.to_pylist()[-4]
    assert (last["design"], last["sim_ms"], last["estimated_energy_mj"]) == ("stock", 1, 750)
    elasticities = {
        (p, b): e for p, b, e in (row.values() for row in study.sensitivity.to_pylist())
    }
    assert elasticities == pytest.approx(
        {
            **{("clock_mhz", "shoc_triad"): 0, ("clock_mhz", "fp32_throughput"): 1},
            **{("hbm_gbps", "shoc_triad"): 1, ("hbm_gbps", "fp32_throughput"): 0},
            **{("clock_mhz", None): 0.5, ("hbm_gbps", None): 0.5},
        }
    )
    other = read_study(tmp_path, baseline="memory 8480").summary.to_pydict()
    assert (other["design"][:2], other["speedup"][1]) == (DESIGNS[2::-2], pytest.approx(2**-0.5))


def test_axes_of_gpu_parameters_are_a_study_whatever_their_order():
    noise = random.Random(1)
    for _ in range(5):
        clocks = noise.sample([1000, 1500, 2100, 2600], 4)
        units = noise.sample([19, 38, 76], 3)
        axes = [f"gpu.clock_mhz={clocks}", f"gpu.cus_per_xcd={units}"]
        results = results_of("+sweep=smoke", *(axis.replace(" ", "") for axis in axes))
        summary = Study(results).summary.to_pylist()
        assert (summary[0]["gpu.clock_mhz"], summary[0]["gpu.cus_per_xcd"]) == (2100, 38)
        assert all(math.isclose(row["speedup"], row["gpu.clock_mhz"] / 2100) for row in summary)
    assert "error against hardware" not in report.headline(results)
    assert Study(results, "clock_mhz=1e3").baseline.gpu["clock_mhz"] == 1000
    assert "<td>clock_mhz=1000, cus_per_xcd=19" in to_html(build_document(results))
    fit = results_of("+sweep=smoke", "gpu.clock_mhz=[1000,2100]", "ground_truth=mi300a")
    assert "error against hardware" in report.headline(fit)


@pytest.mark.parametrize("failing", DESIGNS[:2])
def test_no_design_gains_from_a_missing_point(study_file, failing):
    def outcome(point):
        is_lost = (point.design, point.benchmark) == (failing, "shoc_triad")
        return Result(Status.TIMEOUT, "too long") if is_lost else lawful(point)

    results = results_of(study_file, outcome=outcome)
    assert Study(results).summary["speedup"].to_pylist() == pytest.approx([1, 1.5, 1, 2])
    assert "The means leave out 3 workloads" in report.headline(results)
    assert 'missing">timeout<' in to_html(build_document(results))


def test_a_baseline_without_results_gives_a_report_without_speedups(study_file):
    def outcome(point):
        return Result(Status.CRASHED, "gone") if point.design == "stock" else lawful(point)

    assert "no speed-ups" in to_html(build_document(results_of(study_file, outcome=outcome)))


def test_work_that_follows_the_chip_is_paired_and_announced(tmp_path):
    (tmp_path / "scaled.py").write_text(
        "from experiments import Benchmark, Parameter\n"
        "blocks = Parameter(1, derive=lambda p: p.gpu.compute_units)\n"
        "BENCHMARK = Benchmark(lambda host, p: 1.0, parameters={'blocks': blocks})"
    )

    def outcome(point):
        return Result(Status.OK, fidelity="full", sim_ms=1.0, instructions=point.params["blocks"])

    results = results_of(f"grid.benchmark={tmp_path}/scaled.py", "gpu.xcds=[6,3]", outcome=outcome)
    assert Study(results).summary["speedup"].to_pylist() == [1, 1]
    assert "The work differs between designs in scaled" in report.headline(results)


def test_every_timed_gpu_has_a_power_limit_of_its_own():
    assumed = load_settings(["+sweep=smoke"]).resolved["energy"]
    for gpu in filter(lambda gpu: gpu.timed, map(engine.load_gpu, engine.gpu_names())):
        assert power_limit_w(gpu.to_dict(), assumed) == pytest.approx(assumed[f"{gpu.name}_watts"])


def test_a_full_chip_draws_more_of_its_power_than_one_workgroup():
    benchmark = experiments.find_benchmark("fp32_throughput")
    point = {"fmas_per_thread": 16384, "threads_per_block": 256, "warmup_launches": 1}
    one, full = (
        experiments.run_point(benchmark, point | {"num_blocks": blocks}, MI300X)
        for blocks in (1, 1216)
    )
    assert 0 < one.counters["power_utilization"] < 0.01
    assert 0.5 < full.counters["power_utilization"] <= 1


def test_the_page_in_a_browser_and_its_parts_for_a_paper(study_file, tmp_path, capsys):
    folder, paper = stored(tmp_path, results_of(study_file)), tmp_path / "paper"
    assert main(["report", str(folder), "--export", str(paper)]) == 0
    assert "energy (estimate)" in capsys.readouterr().out
    with offline_page(folder / "report.html") as page:
        bars = page.locator("figure", has_text="Speed-up over stock").locator(".mark")
        heights = {bar.text_content(): bar.bounding_box()["height"] for bar in bars.all()}
        twice, half_more = "memory 8480\nshoc_triad: 2.00", "1.5x clock\nfp32_throughput: 1.50"
        assert (
            heights[twice] == pytest.approx(2 * heights[half_more], abs=5) and heights[twice] > 99
        )
        assert page.locator("td.moved").all_inner_texts() == ["fabric"] * 3
        assert "only along with others: xcds, l2_bytes" in page.inner_text("main")
    for name in ("speed-up", "sensitivity-clock-mhz", "energy-estimate"):
        assert (paper / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    rows = list(csv.reader((paper / "speed-up-by-benchmark.csv").open()))
    assert (rows[0][-1], rows[-1]) == ("'=<b>&_%", ["geometric mean", "1.22", "1.41", "1.41"])
    latex = (paper / "speed-up-by-benchmark.tex").read_text()
    assert r"& =\textless{}b\textgreater{}\&\_\% \\" in latex and r"shoc\_triad & 1.00" in latex
    assert len(list(csv.DictReader((paper / "points.csv").open()))) == 16
