"""Tuning: from a sweep of GEMM solutions to a library of validated winners.

The results table is its only state. A winner's validation is recorded in the winner's row, so a
resumed sweep repeats none, and the report and the library both follow from the table.
"""

from collections.abc import Collection

from orchestrator.errors import BadInput

LIBRARY_FILES = ("library.msgpack", "library.yaml")


def check_sweep(benchmarks: Collection[str], fidelity: str, gpu_axes: Collection[str]) -> None:
    """Refuses a sweep from which no library can come."""
    obstacles = {
        "only the benchmark gemm can be tuned": list(benchmarks) != ["gemm"],
        "fidelity=functional gives no times to rank": fidelity == "functional",
        f"a library is for one GPU, so {', '.join(gpu_axes)} cannot be an axis": bool(gpu_axes),
    }
    for obstacle, applies in obstacles.items():
        if applies:
            raise BadInput(f"{obstacle}. tune=false runs the sweep without making a library.")
