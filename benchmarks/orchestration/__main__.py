"""Start-up, overhead against Hydra multirun and Ray Tune, scaling with workers, and size.

python -m benchmarks.orchestration [start_up] [rivals] [scaling] [size]

These are wall times of whole commands, so they need two idle cores. `size` takes some minutes
and runs only when it is named.
"""

import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import psutil

from orchestrator.table import read_results

HERE = Path(__file__).parent
TRIVIAL = f"grid.benchmark={HERE / 'trivial.py'}"
URI = "sqlite:///mlflow.db"
SWEEP = ("orchestrator", "output_dir=out", f"mlflow.tracking_uri={URI}")
POINTS = 200
SPINS = 10_000_000


@dataclass
class Measurement:
    seconds: float
    peak_bytes: int
    """Of the driver alone."""
    mlflow_runs: int
    ok_rows: int


def measure(*arguments: str, status: int = 0) -> Measurement:
    """Runs `python -m ARGUMENTS` in an empty folder."""
    environment = os.environ | {"PYTHONPATH": str(HERE.parents[1])}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        command = [sys.executable, "-m", *arguments]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        peak_bytes = 0
        while process.poll() is None:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        if process.returncode != status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
        return Measurement(seconds, peak_bytes, count_runs(Path(folder)), count_ok(Path(folder)))


def count_runs(folder: Path) -> int:
    if not (folder / "mlflow.db").exists():
        return 0
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        return store.execute("select count(*) from runs where status = 'FINISHED'").fetchone()[0]


def count_ok(folder: Path) -> int:
    if not (folder / "out").exists():
        return 0
    return read_results(folder / "out").table["status"].to_pylist().count("ok")


def trivial_sweep(points: int, *overrides: str, workers: int = 2) -> Measurement:
    return measure(*SWEEP, TRIVIAL, f"grid.x=range({points})", f"workers={workers}", *overrides)


def start_up() -> None:
    commands = {
        "--help": (("orchestrator", "--help"), 0),
        "a config error": (("orchestrator", "+sweep=fp32", "grid.num_block=1"), 2),
        "the smoke sweep": ((*SWEEP, "+sweep=smoke"), 0),
        "the fp32 sweep": ((*SWEEP, "+sweep=fp32"), 0),
    }
    for name, (arguments, status) in commands.items():
        best = min(measure(*arguments, status=status).seconds for _ in range(2))
        print(f"{name}: {best:.2f} s")


def rivals() -> None:
    ours = trivial_sweep(POINTS)
    print(f"{POINTS} trivial points, wavesweep: {ours.seconds:.1f} s, {ours.mlflow_runs} runs")
    tune = (f"{__package__}.with_tune", str(POINTS), URI)
    commands = {
        "Hydra multirun": (f"{__package__}.with_hydra", "-m", f"+x=range({POINTS})", f"+uri={URI}"),
        "Ray Tune, its MLflow callback": (*tune, "callback"),
        "Ray Tune, logging in each trial": (*tune, "trial"),
    }
    for name, arguments in commands.items():
        rival = measure(*arguments)
        print(
            f"{POINTS} trivial points, {name}: {rival.seconds:.1f} s, {rival.mlflow_runs} runs, "
            f"{rival.seconds / ours.seconds:.1f} times as long"
        )


def scaling() -> None:
    """A rate leaves start-up out: it is that of the points which a longer sweep adds."""
    rates = []
    for workers in (1, 2):
        few, many = (trivial_sweep(n, f"grid.spins={SPINS}", workers=workers) for n in (10, 210))
        rates.append((many.ok_rows - few.ok_rows) / (many.seconds - few.seconds))
    print(
        f"CPU-bound points: {rates[0]:.2f}/s on one worker, {rates[1]:.2f}/s on two, "
        f"{rates[1] / rates[0]:.2f} times as many"
    )


def size() -> None:
    for points in (10_000, 100_000):
        sweep = trivial_sweep(points)
        print(
            f"{sweep.ok_rows:,} trivial points: {sweep.seconds:.0f} s, "
            f"{sweep.peak_bytes / 2**20:.0f} MiB in the driver"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, rivals, scaling, size)}
    trivial_sweep(2)  # fills the caches
    for name in sys.argv[1:] or ["start_up", "rivals", "scaling"]:
        parts[name]()
