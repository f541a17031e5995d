"""The files of `wavesweep exec --report`. Rows are written as they come, so memory stays flat."""

import csv
import json
from pathlib import Path
from typing import Any

from engine.profile.counters import COUNTERS
from engine.runtime.dispatch import Dispatch
from engine.support.tables import spreadsheet_text

DISPATCHES, SUMMARY = "dispatches.csv", "summary.json"
TRACE, STATISTICS = "kernel_trace.csv", "kernel_stats.csv"  # in rocprofv3's formats
_DISPATCH_COLUMNS = (
    *("dispatch", "process", "stream", "kernel", "grid_x", "grid_y", "grid_z"),
    *("block_x", "block_y", "block_z", "lds_bytes", "instructions"),
)
_TIME_COLUMNS = ("start_ms", "kernel_ms", "calibrated", "sampled", "sampling_error", *COUNTERS)
_TRACE_COLUMNS = (
    *("Kind", "Agent_Id", "Queue_Id", "Stream_Id", "Thread_Id", "Dispatch_Id", "Kernel_Id"),
    *("Kernel_Name", "Correlation_Id", "Start_Timestamp", "End_Timestamp", "LDS_Block_Size"),
    *("Scratch_Size", "VGPR_Count", "Accum_VGPR_Count", "SGPR_Count"),
    *(f"{size}_Size_{axis}" for size in ("Workgroup", "Grid") for axis in "XYZ"),
)
_STATISTICS_COLUMNS = (
    *("Name", "Calls", "TotalDurationNs", "AverageNs", "Percentage", "MinNs", "MaxNs", "StdDev"),
)


class _Table:
    def __init__(self, path: Path, header: tuple[str, ...], quoting: Any) -> None:
        self.file = path.open("w", encoding="utf-8", newline="")
        self.add = csv.writer(self.file, quoting=quoting, lineterminator="\n").writerow
        self.add(header)


class Report:
    """It replaces an earlier one. The summary is written last, and marks a report as whole."""

    def __init__(self, folder: Path, is_timed: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (SUMMARY, DISPATCHES, TRACE, STATISTICS):
            (folder / name).unlink(missing_ok=True)
        self._folder, self._count = folder, 0
        self._kernel_ids: dict[str, int] = {}
        self._failure: OSError | None = None
        header = _DISPATCH_COLUMNS + _TIME_COLUMNS * is_timed
        self._dispatches = _Table(folder / DISPATCHES, header, csv.QUOTE_MINIMAL)
        self._trace = (
            _Table(folder / TRACE, _TRACE_COLUMNS, csv.QUOTE_NONNUMERIC) if is_timed else None
        )

    def add(self, dispatch: Dispatch, name: str) -> None:
        """A full disk is reported at the end, so that the program can finish."""
        self._count += 1
        try:
            self._write(dispatch, spreadsheet_text(name))
        except OSError as error:
            self._failure = error

    def close(self, summary: dict[str, Any]) -> None:
        self._dispatches.file.close()
        if self._trace:
            self._trace.file.close()
            self._write_statistics(summary["kernels"])
        if self._failure:
            raise self._failure
        (self._folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")

    def _write(self, dispatch: Dispatch, name: str) -> None:
        kernel, run, count = dispatch.kernel, dispatch.run, self._count
        lds_bytes = kernel.lds_bytes + dispatch.dynamic_lds
        row = [count, dispatch.process, dispatch.stream, name, *dispatch.grid, *dispatch.block]
        row += [lds_bytes, run.instructions]
        if self._trace:
            end = round(dispatch.end_us * 1000)
            start = end - dispatch.duration_ns
            row += [start / 1e6, run.kernel_ms, run.calibrated, run.sampled, run.sampling_error]
            row += [run.counters[counter] for counter in COUNTERS]
            kernel_id = self._kernel_ids.setdefault(name, len(self._kernel_ids) + 1)
            origin = ("Agent 1", dispatch.stream + 1, dispatch.stream, dispatch.thread)
            registers = (kernel.accum_offset, kernel.vgprs - kernel.accum_offset, kernel.sgprs)
            threads = map(int.__mul__, dispatch.grid, dispatch.block)
            self._trace.add(
                [
                    *("KERNEL_DISPATCH", *origin, count, kernel_id, name, count, start, end),
                    *(lds_bytes, kernel.scratch_bytes, *registers, *dispatch.block, *threads),
                ]
            )
        self._dispatches.add(row)

    def _write_statistics(self, kernels: list[dict[str, Any]]) -> None:
        table = _Table(self._folder / STATISTICS, _STATISTICS_COLUMNS, csv.QUOTE_NONNUMERIC)
        all_ms = sum(kernel["total_ms"] for kernel in kernels) or 1.0
        with table.file:
            for kernel in kernels:
                total, mean, least, most, spread = (
                    kernel[f"{figure}_ms"] * 1e6
                    for figure in ("total", "mean", "min", "max", "stddev")
                )
                share = round(100 * kernel["total_ms"] / all_ms, 4)
                figures = (round(total), round(mean, 6), share, round(least), round(most))
                table.add(
                    [
                        spreadsheet_text(kernel["kernel"]),
                        kernel["calls"],
                        *figures,
                        round(spread, 6),
                    ]
                )
