"""Time and size of a report, for made-up results of 325 and of 100,000 points.

python -m benchmarks.report_speed
"""

import itertools
import random
import tempfile
import time
from pathlib import Path

from orchestrator.report import headline, write_report
from orchestrator.table import Results, build_results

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


def main() -> None:
    for shape in SHAPES:
        results = made_up_results(shape)
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            write_report(results, Path(folder))
            headline(results)
            seconds = time.process_time() - started
            megabytes = Path(folder, "report.html").stat().st_size / 1e6
        print(f"{results.table.num_rows:>7,} points: {seconds:.2f} s of CPU, {megabytes:.1f} MB")


if __name__ == "__main__":
    main()
