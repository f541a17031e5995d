import pytest

from orchestrator.commands import compare
from orchestrator.report import comparison
from orchestrator.report.sweep_view import SweepView
from tests.orchestrator.browser import offline_page
from tests.orchestrator.stored_sweeps import make_results, make_row, store

BASE = [make_row(1.0, 1.1, n=n) for n in range(1, 7)]
CHANGED = [
    BASE[0],
    make_row(1.1, 1.1, n=2),
    make_row(0.8, 1.1, n=3),
    make_row(real_ms=1.1, status="timeout", n=4),
    make_row(None, 1.1, n=5),
    make_row(n=7),
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)

    def compare_rows(a, b, *options):
        first = store(tmp_path / "a", a, gpu={"clock_mhz": 2100})
        return compare.main([first, store(tmp_path / "b", b, gpu={"clock_mhz": 1700}), *options])

    return compare_rows


def test_sorts_points_by_what_happened_to_them():
    pairs = comparison.pair_rows(SweepView(make_results(BASE)), SweepView(make_results(CHANGED)))
    changes = comparison.find_changes(pairs).by_title()
    assert {title: [pair.label for pair in changed] for title, changed in changes.items()} == {
        "went missing": ["n=4", "n=5", "n=6"],
        "missing in both": [],
        "new and missing": [],
        "changed otherwise": [],
        "slower": ["n=2"],
        "faster": ["n=3"],
        "less accurate": ["n=3"],
        "more accurate": ["n=2"],
        "new": ["n=7"],
    }


def test_terminal_and_page_show_the_changes(run, tmp_path, capsys):
    assert run(BASE, CHANGED) == 0
    for text in (capsys.readouterr().out, (tmp_path / "b" / "compare.html").read_text()):
        for fact in ("3 went missing, 1 slower, 1 faster", "-20.0%", "timeout", "clock_mhz"):
            assert fact in text
    with offline_page(tmp_path / "b" / "compare.html") as page:
        assert page.inner_text("h1") == "Sweep on mi300a, from a (A) to b (B)"
        assert page.locator(".cloud .mark").count() == 2 * 3


@pytest.mark.parametrize(
    ("a", "b", "threshold", "status"),
    [
        (make_row(1.0), make_row(1.0), "0", 0),
        (make_row(1.0), make_row(1.05), "5%", 0),
        (make_row(1.0), make_row(1.06), "0.05", 1),
        (make_row(1.0), make_row(0.5), "5%", 0),
        (make_row(1.0, 1.0), make_row(0.5, 1.0), "5%", 1),
        (make_row(1.0, 1.0, excluded="x"), make_row(0.5, 1.0, excluded="x"), "5%", 0),
        (make_row(1.0), make_row(status="crashed"), "500%", 1),
        (make_row(status="crashed"), make_row(status="crashed"), "5%", 1),
    ],
)
def test_a_threshold_makes_it_a_gate(run, a, b, threshold, status):
    assert run([a], [b], "--threshold", threshold) == status


@pytest.mark.parametrize(
    ("in_a", "words"),
    [([make_row(status="timeout", n=9)], "missing in both"), ([], "new and missing")],
)
def test_a_point_without_a_result_in_b_is_listed_and_fails_the_gate(run, capsys, in_a, words):
    assert run([*BASE, *in_a], [*BASE, make_row(status="timeout", n=9)], "--threshold", "5%") == 1
    printed = capsys.readouterr().out
    assert f"in both; 1 {words}." in printed and "n=9" in printed


def test_every_difference_in_the_set_up_is_listed(tmp_path):
    def stored(name, fidelity, source, ray):
        metadata = {"config": {"fidelity": fidelity, "name": name}, "provenance": {"ray": ray}}
        rows = [make_row() | {"fidelity": fidelity}]
        return store(tmp_path / name, rows, ground_truth={"source": source}, **metadata)

    a, b = stored("a", "full", "x.csv", "2.54"), stored("b", "sampled", "y.csv", "2.61")
    document, text = comparison.compare(a, b, None)
    [setup] = [each for each in document.sections if "set-up" in each.title]
    assert setup.tables[0].rows == [
        ["fidelity", "full", "sampled"],
        ["ray", "2.54", "2.61"],
        ["ground_truth", "x.csv", "y.csv"],
    ]
    assert "1 changed otherwise" in text and "fidelity full to sampled" in text


@pytest.mark.parametrize("threshold", ["5", "nan", "much"])
def test_an_unclear_threshold_is_refused(run, threshold, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(BASE, BASE, "--threshold", threshold)
    assert "neither like 5%" in capsys.readouterr().err
