"""A sweep's rows, arranged for reading."""

from collections import defaultdict

from orchestrator.point import Status
from orchestrator.report import wording
from orchestrator.results.study import is_study
from orchestrator.results.table import IDENTITY_COLUMNS, RESULT_COLUMNS, Results, Row

# A benchmark with more parameters than this has its points named by those that vary.
_MAX_NAMED_PARAMETERS = 4


class SweepView:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.config = results.metadata.get("config", {})
        self.ground_truth = results.metadata.get("ground_truth", {})
        parameters = results.parameters + results.gpu_axes
        # Counters are most of a table's width, and only these are shown.
        counters = [name for name in results.counters if name in ("bottleneck", "notes")]
        columns = [*IDENTITY_COLUMNS, *parameters, *RESULT_COLUMNS, *counters]
        self.rows: list[Row] = results.table.select(columns).to_pylist()
        if self.config.get("allow_invalid"):
            for row in self.rows:
                row["missing"] &= row["status"] != Status.INVALID

        self.by_benchmark: dict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            self.by_benchmark[row["benchmark"]].append(row)
        self.varying: dict[str, list[str]] = {}
        self.fixed: dict[str, list[str]] = {}
        for benchmark, rows in self.by_benchmark.items():
            # An invalid point lacks the parameters that are derived from others.
            values = {name: {row[name] for row in rows} - {None} for name in parameters}
            self.varying[benchmark] = [name for name in parameters if len(values[name]) > 1]
            self.fixed[benchmark] = [name for name in parameters if len(values[name]) == 1]
        self.is_study = is_study(results)
        self.is_timed = any(row["sim_ms"] is not None for row in self.rows)

    @property
    def title(self) -> str:
        gpus = ", ".join(sorted({row["gpu"] for row in self.rows}))
        return (
            self.results.metadata.get("title") or f"{self.config.get('name') or 'Sweep'} on {gpus}"
        )

    @property
    def relevant_measurements(self) -> dict[str, int]:
        """Measured rows by benchmark, of the swept ones only."""
        measured = self.ground_truth.get("measured", {})
        return {name: rows for name, rows in measured.items() if name in self.by_benchmark}

    def label(self, row: Row) -> str:
        """The settings that tell a point from the others of its benchmark."""
        varying, fixed = self.varying[row["benchmark"]], self.fixed[row["benchmark"]]
        return wording.settings(row, varying or fixed[:_MAX_NAMED_PARAMETERS])


def is_ok(row: Row) -> bool:
    return row["status"] == Status.OK
