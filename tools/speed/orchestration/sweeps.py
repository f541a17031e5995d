"""Wall times of whole sweeps, each with a new MLflow store. They need two idle cores."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tools.speed.measure import MB, Cost, empty_folder, run_module, warm_seconds
from tools.speed.table import Figure, Rival

TRIVIAL = f"grid.benchmark={Path(__file__).with_name('trivial.py')}"
URI = "sqlite:///mlflow.db"
SWEEP = ("orchestrator", "output_dir=out", f"mlflow.tracking_uri={URI}", "workers=2")
POINTS = 200
SPINS = 10_000_000


def sweep(*overrides: str) -> Cost:
    """Its exit status vouches that every point has a result."""
    with empty_folder() as folder:
        return run_module(folder, *SWEEP, *overrides)


def trivial_sweep(points: int, *overrides: str) -> Cost:
    return sweep(TRIVIAL, f"grid.x=range({points})", *overrides)


def logged_seconds(*arguments: str) -> float:
    """The time of a command that must leave an MLflow run for each point."""
    with empty_folder() as folder:
        seconds = run_module(folder, *arguments).wall_seconds
        with closing(sqlite3.connect(folder / "mlflow.db")) as store:
            (runs,) = store.execute("select count(*) from runs where status='FINISHED'").fetchone()
    if runs < POINTS:
        sys.exit(f"{arguments[0]} logged only {runs} of {POINTS} points")
    return seconds


def shipped() -> Iterator[Figure]:
    smoke = min(sweep("+sweep=smoke").wall_seconds for _ in range(2))
    yield Figure("the smoke sweep", smoke, "s", at_most=10)
    with empty_folder() as folder:
        seconds = run_module(folder, *SWEEP, "+sweep=fp32").wall_seconds
        yield Figure("the fp32 sweep, 325 points", seconds, "s", at_most=30)
        for name, *folders in (("report", "out"), ("compare", "out", "out")):
            seconds = warm_seconds(folder, "orchestrator", name, *folders)
            yield Figure(f"`orchestrator {name}` on it", seconds, "s")
    yield Figure(f"{POINTS} trivial points", trivial_sweep(POINTS).wall_seconds, "s")


def rivals() -> Iterator[Figure]:
    trivial_sweep(2)  # fills the caches
    ours = logged_seconds(*SWEEP, TRIVIAL, f"grid.x=range({POINTS})")
    tune = (f"{__package__}.with_tune", str(POINTS), URI)
    commands = {
        "Hydra multirun": (f"{__package__}.with_hydra", "-m", f"+x=range({POINTS})", f"+uri={URI}"),
        "Ray Tune (callback)": (*tune, "callback"),
        "Ray Tune (in trials)": (*tune, "trial"),
    }
    for name, arguments in commands.items():
        rival = Rival(name, logged_seconds(*arguments))
        yield Figure(f"{POINTS} trivial points, logged to MLflow", ours, "s", rival=rival)


def workers() -> Iterator[Figure]:
    """A rate leaves start-up out: it is that of the points which a longer sweep adds."""
    trivial_sweep(2)  # fills the caches
    for count in (1, 2):
        overrides = (f"grid.spins={SPINS}", f"workers={count}")
        few, many = (trivial_sweep(n, *overrides).wall_seconds for n in (10, 10 + POINTS))
        yield Figure(f"CPU-bound points, workers={count}", POINTS / (many - few), "points/s")


def large() -> Iterator[Figure]:
    for points in (10_000, 100_000):
        cost = trivial_sweep(points)
        yield Figure(f"{points:,} trivial points", cost.wall_seconds, "s")
        yield Figure("the driver's peak memory", cost.peak_bytes / MB, "MB")


def tuning() -> Iterator[Figure]:
    yield Figure("the GEMM tuning sweep", sweep("+sweep=gemm").wall_seconds, "s", at_most=300)
