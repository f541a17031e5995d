"""How far simulated times are from measured ones, and the gate on that."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from orchestrator.results.table import Results, Row

# Shorter kernels are mostly the fixed cost of a launch, which is easy to predict.
LAUNCH_FLOOR_MS = 0.02
GATE_LIMITS = ("mean_error", "weighted_error", "worst_error")


@dataclass(frozen=True)
class Errors:
    """Statistics of |sim / real - 1| over some points, as fractions."""

    points: int
    mean_error: float
    median_error: float
    weighted_error: float
    """sum |sim - real| / sum real, in which long kernels count for more."""
    worst_error: float
    bias: float
    """The mean with signs kept: above zero if the simulation is too slow."""


@dataclass(frozen=True)
class Accuracy:
    """Each is None if no such row has both times."""

    kept: Errors | None
    kept_above_floor: Errors | None
    all: Errors | None


@dataclass(frozen=True)
class Verdict:
    passed: bool
    message: str


def measure_errors(times: Iterable[tuple[float, float]]) -> Errors | None:
    """`times` holds pairs of simulated and real time."""
    pairs = list(times)
    if not pairs:
        return None
    signed = [sim / real - 1 for sim, real in pairs]
    sizes = [abs(error) for error in signed]
    total_real = sum(real for _, real in pairs)
    return Errors(
        points=len(pairs),
        mean_error=statistics.fmean(sizes),
        median_error=statistics.median(sizes),
        weighted_error=sum(abs(sim - real) for sim, real in pairs) / total_real,
        worst_error=max(sizes),
        bias=statistics.fmean(signed),
    )


def is_compared(row: Row) -> bool:
    return not row["missing"] and row["sim_ms"] is not None and row["real_ms"] is not None


def measure_accuracy(rows: Sequence[Row]) -> Accuracy:
    compared = [row for row in rows if is_compared(row)]
    kept = [(row["sim_ms"], row["real_ms"]) for row in compared if not row["excluded"]]
    return Accuracy(
        kept=measure_errors(kept),
        kept_above_floor=measure_errors(pair for pair in kept if pair[1] > LAUNCH_FLOOR_MS),
        all=measure_errors((row["sim_ms"], row["real_ms"]) for row in compared),
    )


def sweep_accuracy(results: Results) -> Accuracy:
    columns = results.table.select(["missing", "excluded", "sim_ms", "real_ms"])
    return measure_accuracy(columns.to_pylist())


def accuracy_metrics(accuracy: Accuracy) -> dict[str, float]:
    """The statistics under flat names: `mean_error` of the kept rows, `all_mean_error`, ..."""
    groups = {"": accuracy.kept, "above_20us_": accuracy.kept_above_floor, "all_": accuracy.all}
    return {
        prefix + ("compared_points" if name == "points" else name): value
        for prefix, errors in groups.items()
        if errors is not None
        for name, value in vars(errors).items()
    }


def check_gate(results: Results) -> Verdict | None:
    """Holds the kept rows to the limits in the sweep's `gate`. None if it sets none."""
    config = results.metadata.get("config", {})
    gate = config.get("gate") or {}
    limits = {name: gate[name] for name in GATE_LIMITS if gate.get(name) is not None}
    if not limits:
        return None
    kept = sweep_accuracy(results).kept
    if kept is None:
        # A sweep may be moved off the shipped rows on purpose, but not off rows that were named.
        if config.get("ground_truth"):
            return Verdict(False, "Accuracy gate failed: no point has a measured time to check.")
        return Verdict(True, "Accuracy gate not checked: no point has both times.")
    passed = all(getattr(kept, name) <= limit for name, limit in limits.items())
    readings = ", ".join(
        f"{name.replace('_', ' ')} {getattr(kept, name):.2%} (limit {limit:.2%})"
        for name, limit in limits.items()
    )
    return Verdict(passed, f"Accuracy gate {'passed' if passed else 'failed'}: {readings}.")
