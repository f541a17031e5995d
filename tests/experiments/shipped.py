"""The benchmarks that imitate measured programs, and their tables."""

import csv

from experiments import benchmark_names, measurements_folder

NAMES = [name for name in benchmark_names() if name not in ("gemm", "aiter_gemm")]
TABLES = [
    table
    for gpu in ("mi300a", "mi300x")
    for table in sorted(measurements_folder(gpu).glob("*.csv"))
]


def measured_points(table):
    others = {"benchmark", "kernel_ms", "reps", "excluded"}
    with table.open() as file:
        return [{key: row[key] for key in row if key not in others} for row in csv.DictReader(file)]
