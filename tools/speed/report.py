"""CPU time and size of a report, for made-up results of 325 and of 100,000 points."""

import itertools
import random
from collections.abc import Iterator
from functools import partial

from orchestrator.report import write_report
from orchestrator.results.table import Results, build_results
from tools.speed.measure import MB, cpu_seconds, empty_folder
from tools.speed.table import Figure

AXES = ("num_blocks", "threads_per_block", "fmas_per_thread")
SHAPES = [(5, 5, 13), (25, 40, 100)]


def made_up_results(shape: tuple[int, ...]) -> Results:
    noise = random.Random(0)
    rows = []
    for values in itertools.product(*(range(1, length + 1) for length in shape)):
        real_ms = 0.005 + values[0] * values[2] / 100
        sim_ms = real_ms * noise.lognormvariate(0, 0.05)
        row = {"point_id": str(values), "benchmark": "made_up", "gpu": "mi300a", "status": "ok"}
        row |= {"sim_ms": sim_ms, "real_ms": real_ms, "rel_error": sim_ms / real_ms - 1}
        rows.append(row | {"fidelity": "full"} | dict(zip(AXES, values, strict=True)))
    return build_results(rows, AXES)


def reports() -> Iterator[Figure]:
    for results in map(made_up_results, SHAPES):
        with empty_folder() as folder:
            seconds = cpu_seconds(partial(write_report, results, folder))
            size = (folder / "report.html").stat().st_size
        yield Figure(f"write a report of {results.table.num_rows:,} points", seconds, "s")
        yield Figure("its size", size / MB, "MB")
