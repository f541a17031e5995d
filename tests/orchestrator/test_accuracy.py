import pytest

from orchestrator.results.accuracy import accuracy_metrics, check_gate, sweep_accuracy
from tests.orchestrator.stored_sweeps import make_results, make_row

ROWS = [
    make_row(0.015, 0.01, n=1),
    make_row(0.9, 1, n=2),
    make_row(10, 10, n=3),
    make_row(4, 1, excluded="disturbed", n=4),
    make_row(real_ms=5, status="timeout", n=5),
    make_row(7, n=6),
]


def test_statistics_of_kept_long_and_all_rows():
    accuracy = sweep_accuracy(make_results(ROWS))
    assert vars(accuracy.kept) == pytest.approx(
        {
            "points": 3,
            "mean_error": 0.2,
            "median_error": 0.1,
            "weighted_error": 0.105 / 11.01,
            "worst_error": 0.5,
            "bias": 0.4 / 3,
        }
    )
    metrics = accuracy_metrics(accuracy)
    assert metrics["above_20us_mean_error"] == pytest.approx(0.05)
    assert (metrics["all_compared_points"], metrics["all_worst_error"]) == (4, 3)


@pytest.mark.parametrize(
    ("gate", "passed"),
    [
        ({"mean_error": 0.21}, True),
        ({"mean_error": 0.19}, False),
        ({"mean_error": 0.21, "worst_error": 0.4}, False),
        ({"weighted_error": 0}, False),
    ],
)
def test_gate_holds_kept_rows_to_every_limit(gate, passed):
    assert check_gate(make_results(ROWS, config={"gate": gate})).passed is passed


def test_gate_without_limits_or_without_measured_points():
    assert check_gate(make_results(ROWS, config={"gate": {"mean_error": None}})) is None
    config = {"gate": {"mean_error": 0.1}}
    assert "not checked" in check_gate(make_results([make_row()], config=config)).message
    named = config | {"ground_truth": "mine.csv"}
    assert not check_gate(make_results([make_row()], config=named)).passed
