import itertools
import random

import pytest

from engine.profile import resources
from orchestrator import report
from orchestrator.commands import report as report_command
from orchestrator.errors import BadInput
from orchestrator.ground_truth import GroundTruth, Measurement
from orchestrator.report import drawing
from orchestrator.report.bottlenecks import MEANINGS
from orchestrator.report.charts import Axis, Lines, Mark, Trace
from orchestrator.report.document import to_html, to_markdown
from orchestrator.report.sections import build_document
from orchestrator.report.series import Layout, find_series
from tests.orchestrator.browser import offline_page
from tests.orchestrator.stored_sweeps import make_results, make_row, store

MARKUP = "<img src=x onerror=alert(1)> | **b** [link](//x) `c`\n# d\x1b[2J"


@pytest.fixture(autouse=True)
def _no_step_summary(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def measured_rows():
    """Two series that are 10% slow, with one excluded and one missing point."""
    return [
        make_row(
            1.1 * size * blocks,
            size * blocks,
            status="timeout" if (size, blocks) == (4, 1) else "ok",
            excluded="disturbed" if (size, blocks) == (8, 2) else None,
            size=size,
            blocks=blocks,
        )
        for size, blocks in itertools.product([1, 2, 4, 8], [1, 2])
    ]


def figures_of(rows, **metadata):
    sections = build_document(make_results(rows, **metadata)).sections
    return next(section.figures for section in sections if section.title == "scale")


def test_a_sweep_without_measurements_prints_its_fastest_points():
    rows = [make_row(2.0 + abs(tile - 5.25) * 4, tile=tile) for tile in range(9)]
    rows[5] = make_row(status="wrong_result", tile=5)
    lines = report.headline(make_results(rows)).splitlines()
    assert "fastest points" in lines[1] and "tile=" not in lines[7]
    assert [line.split()[:4:3] for line in lines[2:5]] == [
        ["tile=6", "1.00x"],
        ["tile=4", "1.40x"],
        ["tile=7", "1.80x"],
    ]
    assert "fastest" not in report.headline(make_results(measured_rows()))


def test_all_three_forms_lead_with_coverage_and_error(tmp_path, capsys, monkeypatch):
    step_summary = tmp_path / "step.md"
    step_summary.write_text("earlier step\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step_summary))
    truth = GroundTruth([Measurement("scale", {"size": 77}, 2.5)], "mine.csv", ["Ignored: host."])
    assert (
        report_command.main([store(tmp_path, measured_rows(), ground_truth=truth.describe([]))])
        == 0
    )

    page, summary = ((tmp_path / name).read_text() for name in ("report.html", "summary.md"))
    for text in (page, summary, capsys.readouterr().out):
        for fact in ("7 of 8 points ok", "1 point missing: 1 timeout", "Not simulated: 1 of 1"):
            assert fact in text
    assert "| kept rows | 6 | 10.0% | 10.0% | 10.0% | 10.0% | +10.0% |" in summary
    assert "| all rows | 7 |" in summary
    assert "| hbm |" in summary
    assert "Ignored: host." in summary
    assert "size=77" in page
    assert step_summary.read_text() == "earlier step\n" + summary


@pytest.mark.parametrize(
    ("benchmarks", "named", "expected"),
    [
        (["other"], None, None),
        (["other", "scale"], None, "Not simulated: 1 of 1 measured row of the swept benchmarks,"),
        (["other", "scale"], "mine.csv", "also has rows of other, not swept here"),
    ],
)
def test_shipped_rows_of_other_benchmarks_stay_out_of_the_headline(benchmarks, named, expected):
    truth = GroundTruth([Measurement(name, {"size": 77}, 2.5) for name in benchmarks], "source")
    results = make_results(
        [make_row(size=1)], ground_truth=truth.describe([]), config={"ground_truth": named}
    )
    found = [each for each in build_document(results).sections if each.title == "Ground truth"]
    assert [row[0] for each in found for row in each.tables[0].rows] == ["scale"] * bool(expected)
    if expected is None:
        assert "Not simulated" not in report.headline(results)
    else:
        assert expected in report.headline(results)


def test_the_page_draws_offline_in_a_browser_and_keeps_text_as_text(tmp_path):
    rows = [*measured_rows(), make_row(2, 1, benchmark=MARKUP, excluded=MARKUP, **{MARKUP: 1})]
    rows += [make_row(n, benchmark="lone", **{f"$x^{MARKUP}$ 寸": n}) for n in (1, 2)]
    report_command.main([store(tmp_path, rows, config={"name": "<b>mine</b>"})])
    with offline_page(tmp_path / "report.html") as page:
        assert page.inner_text("h1") == "<b>mine</b> on mi300a"
        assert page.locator("svg text", has_text="$x^<img").count() == 1
        first, second = (page.locator("figure", has_text=f"blocks={n} 4 points") for n in (1, 2))
        assert first.locator(".real .mark").count() == 4
        assert first.locator(".simulated .mark:not(.missing)").count() == 3
        assert first.locator(".mark.missing").is_visible()
        excluded = second.locator(".simulated .excluded")
        assert excluded.is_visible() and "size=8, blocks=2" in excluded.text_content()
        # Sizes 1, 2, 4 and 8 are evenly spaced on a logarithmic axis, and so are their times.
        boxes = [mark.bounding_box() for mark in first.locator(".real .mark").all()]
        for axis in "xy":
            gaps = [after[axis] - before[axis] for before, after in itertools.pairwise(boxes)]
            assert abs(gaps[0]) > 20
            assert gaps == pytest.approx([gaps[0]] * 3, abs=0.5)
        page.get_by_text("Points as a table").click()
        assert "timeout" in page.locator("tr:has(td.missing)").inner_text()
        assert "bandwidth is used up" in page.inner_text("main")


def test_the_headline_says_which_points_the_errors_cover_and_why():
    lead = build_document(make_results(measured_rows())).lead
    assert lead.tiles[:3] == [
        ("7 / 8", "points ok"),
        ("6", "kept, 1 excluded"),
        ("10.0%", "mean error of 6"),
    ]
    assert "Excluded by the ground truth, 1 point: disturbed." in lead.notes


def test_every_missing_point_is_listed():
    document = build_document(make_results([make_row(status="error", n=n) for n in range(100)]))
    listed = [row[1] for table in document.sections[0].tables for row in table.rows]
    assert listed == [f"n={n}" for n in range(100)]


def test_every_bottleneck_is_explained():
    others = {"launch", "atomics", "memory_channels", "latency", "issue", "barrier"}
    assert set(MEANINGS) == {*resources.BUSY_CYCLES, *others}


def test_axes_run_from_a_tick_below_the_data_to_a_tick_above():
    noise = random.Random(0)
    for _ in range(30):
        low = 10 ** noise.uniform(-6, 6)
        high = low * noise.choice([1, 1 + noise.random(), 10 ** noise.uniform(0, 2), 1e9])
        low -= noise.choice([0, 0, 2 * low])
        seen = []
        axis = Axis("x", lambda tick, seen=seen: seen.append(tick) or "", noise.random() < 0.3)
        drawing.to_svg(Lines([Trace("real", [Mark(low, 1), Mark(high, 1)])], axis, Axis("y")))
        del seen[0]  # a trial, for the width of a label
        assert seen[0] <= low <= high <= seen[-1] and 2 <= len(set(seen)) == len(seen) <= 8


def test_markdown_and_terminal_keep_text_as_text():
    results = make_results(
        [make_row(status="error", benchmark=MARKUP, mode=MARKUP)], config={"name": MARKUP}
    )
    summary = to_markdown(build_document(results))
    assert r"&lt;img src=x onerror=alert(1)&gt; \| \*\*b\*\* \[link\](//x) \`c\` \# d" in summary
    assert "<" not in summary
    assert "\x1b" not in summary + report.headline(results)


def test_a_parameter_that_follows_from_another_makes_no_series():
    rows = [
        make_row(1, 1, size=size, stride=stride, steps=size // stride)
        for size, stride in itertools.product([256, 512, 1024, 2048], [4, 8])
    ]
    found = find_series(rows, ["size", "stride", "steps"])
    assert [series.layout for series in found] == [Layout("size", None, ["stride"])] * 2


def test_parameters_that_vary_one_at_a_time_each_get_a_series():
    rows = [make_row(1, 1, m=m, n=1) for m in range(1, 6)]
    rows += [make_row(1, 1, m=1, n=n) for n in range(2, 5)]
    found = find_series(rows, ["m", "n"])
    assert [(series.layout.x, len(series.rows)) for series in found] == [("m", 5), ("n", 3)]


def test_a_design_space_has_a_line_for_each_gpu():
    rows = [
        make_row(size / cache, size=size, **{"gpu.l2_bytes": cache})
        for size, cache in itertools.product([1, 10], [2**20, 2**21, 2**22])
    ]
    [figure] = figures_of(rows)
    assert [meaning for _, meaning in figure.legend] == [f"gpu.l2_bytes={n}MiB" for n in (1, 2, 4)]
    assert figure.svg.count('class="mark"') == 6
    assert "l2_bytes=4MiB, at 4.00x" in report.headline(make_results(rows))


def test_a_functional_sweep_plots_instructions():
    rows = [make_row(None, 1.0, size=size) for size in (1, 2)]
    assert "instructions against size" in figures_of(rows)[0].svg
    assert "functional" in report.headline(make_results(rows))


def test_uncalibrated_timing_is_said():
    results = make_results([make_row()], gpu={"name": "mi355x", "calibrated": False})
    assert "mi355x is uncalibrated" in report.headline(results)


@pytest.mark.parametrize(
    "rows",
    [
        [make_row(1, 1)],
        [make_row(0.0, 1, n=1), make_row(1, 1, n=2)],
        [make_row(status="crashed", n=n) for n in (1, 2)],
        [make_row(mode=mode, fused=fused) for mode in "ab" for fused in (True, False)],
        [make_row(offset=offset) for offset in (-1.5, 0.0, 2.0)],
        [make_row(n=1), make_row(n=2), make_row(n=None)],
        [make_row(n=1, m=1), make_row(n=2, m=1), make_row(n=3, m=None)],
        [make_row(n=1, m=1), make_row(n=2, m=2), make_row(n=2, m=None), make_row(n=3, m=1)],
        [make_row(n=1000), make_row(n=1001), make_row(benchmark="other", m=1)],
    ],
)
def test_odd_sweeps_still_list_every_point(rows):
    document = build_document(make_results(rows))
    tables = [s.tables[0] for s in document.sections if s.title in ("scale", "other")]
    assert sum(len(table.rows) for table in tables) == len(rows)
    assert f"of {len(rows)} point" in to_html(document)


def test_a_large_sweep_is_bounded_and_still_shows_its_one_crash():
    rows = [
        make_row(1 + size, 2 + size, "crashed" if (size, k) == (77, 111) else "ok", size=size, k=k)
        for size, k in itertools.product(range(1, 151), range(1, 121))
    ]
    document = build_document(make_results(rows))
    page = to_html(document)
    assert len(page) < 4 * 2**20
    assert page.count('class="mark missing"') == 1
    assert len(to_markdown(document)) < 10_000


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no results"):
        report_command.main([str(tmp_path)])
