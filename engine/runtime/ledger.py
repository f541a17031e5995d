"""What the programs of one command did on the GPU, for its summary and its report."""

import math
import sys
import threading
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.check.findings import Finding, merged, report
from engine.gpu import GpuConfig
from engine.loader.names import demangle
from engine.profile.recording import Recording
from engine.runtime.dispatch import Dispatch
from engine.runtime.report import Report
from engine.support.tables import columns

_MOST_KERNELS_SHOWN = 30
_MOST_NAME_CHARACTERS = 100


def backing(is_calibrated: bool) -> str:
    """The words that go with every time."""
    return f"{'measurements' if is_calibrated else 'no measurements'} back this GPU's times"


@dataclass
class _Totals:
    """Of one kernel's dispatches. Times are in ns."""

    name: str
    calls: int = 0
    instructions: int = 0
    total: int = 0
    squares: int = 0
    least: int = sys.maxsize
    most: int = 0
    sampling_error: float | None = None  # in ns, with every dispatch erring the same way
    bottlenecks: Counter[str] = field(default_factory=Counter)  # the time under each

    def add(self, dispatch: Dispatch) -> None:
        run, ns = dispatch.run, dispatch.duration_ns
        self.calls += 1
        self.instructions += run.instructions
        self.total += ns
        self.squares += ns * ns
        self.least, self.most = min(self.least, ns), max(self.most, ns)
        if run.kernel_ms is not None:
            self.bottlenecks[run.counters["bottleneck"]] += ns
        if run.sampled:
            self.sampling_error = (self.sampling_error or 0.0) + (run.sampling_error or 0.0) * ns

    def facts(self) -> dict[str, Any]:
        facts = {"kernel": self.name, "calls": self.calls, "instructions": self.instructions}
        if not self.bottlenecks:
            return facts
        spread = (self.calls * self.squares - self.total**2) / self.calls / max(self.calls - 1, 1)
        error = self.sampling_error
        return facts | {
            "total_ms": self.total / 1e6,
            "mean_ms": self.total / self.calls / 1e6,
            "min_ms": self.least / 1e6,
            "max_ms": self.most / 1e6,
            "stddev_ms": math.sqrt(spread) / 1e6,
            "bottleneck": self.bottlenecks.most_common(1)[0][0],
            "sampling_error": None if error is None else error / max(self.total, 1),
        }


class Ledger:
    """Any thread may add to it. With a folder, it writes a report there as well."""

    def __init__(self, gpu: GpuConfig, fidelity: str, folder: Path | None = None) -> None:
        self.gpu, self.fidelity = gpu, fidelity
        self.is_timed = fidelity != "functional"
        self.programs = self.dispatches = 0
        self.end_us = 0.0
        self.running = ("", 0.0)  # the latest kernel's symbol, and the share of it that is done
        self.findings: list[Finding] | None = None  # the checker's, if there is one
        self.recording: Recording | None = None  # the profiler's, likewise
        self._kernels: dict[str, _Totals] = {}
        self._notes: dict[str, None] = {}
        self._errors: list[str] = []
        self._failures: Counter[str] = Counter()
        self._first_reasons: dict[str, str] = {}
        self._report = Report(folder, self.is_timed) if folder else None
        self._lock = threading.Lock()

    def count_program(self) -> None:
        with self._lock:
            self.programs += 1

    def add(self, dispatch: Dispatch) -> None:
        symbol = dispatch.kernel.name
        with self._lock:
            if symbol not in self._kernels:
                self._kernels[symbol] = _Totals(demangle(symbol))
            self._kernels[symbol].add(dispatch)
            self.dispatches += 1
            self.end_us = max(self.end_us, dispatch.end_us)
            if self._report:
                self._report.add(dispatch, self._kernels[symbol].name)

    def add_findings(self, findings: list[Finding]) -> None:
        with self._lock:
            self.findings = merged([*(self.findings or []), *findings])

    def record(self, item: Any) -> None:
        if self.recording:
            self.recording.add(item)

    def note_on_times(self, note: str) -> None:
        if self.is_timed:
            self._notes[note] = None

    def note_failure(self, what: str, reason: str) -> None:
        """A call returned an error, which the program may or may not have heeded."""
        with self._lock:
            self._failures[what] += 1
            self._first_reasons.setdefault(what, reason)

    def warn(self, message: str) -> None:
        if message not in self._notes:
            self._notes[message] = None
            print(f"warning: {message}", file=sys.stderr, flush=True)

    def fail(self, message: str) -> None:
        """Why a program is being ended."""
        self._errors.append(message)
        print(f"error: {message}", file=sys.stderr, flush=True)

    def close(self, exit_status: int) -> None:
        """Finish the report."""
        with self._lock:
            report, self._report = self._report, None
        if report:
            kernels, notes = self._outcome()
            settings: dict[str, Any] = {"gpu": self.gpu.name, "fidelity": self.fidelity}
            settings |= {"calibrated": self.is_timed and self.gpu.calibrated}
            outcome = {"exit_status": exit_status, "errors": self._errors, "notes": notes}
            report.close(settings | outcome | {"programs": self.programs, "kernels": kernels})

    def _outcome(self) -> tuple[list[dict[str, Any]], list[str]]:
        """The kernels' totals, largest first, and the notes."""
        with self._lock:
            ranked = sorted(self._kernels.values(), key=lambda k: (-k.total, -k.instructions))
            notes = [*self._notes, *map(self._failure_note, self._failures)]
            return [totals.facts() for totals in ranked], notes

    def _failure_note(self, what: str) -> str:
        count = self._failures[what]
        return f"{what}{f' {count} times, first' if count > 1 else ''}: {self._first_reasons[what]}"

    def summary(self) -> str:
        kernels, notes = self._outcome()
        times = (
            backing(self.gpu.calibrated) if self.is_timed else "times that were read mean nothing"
        )
        lines = [f"wavesweep: {self.gpu.name} in {self.fidelity} fidelity; {times}"]
        if not kernels:
            lines.append("  no kernel ran to its end")
        else:
            lines.append(_table(kernels[:_MOST_KERNELS_SHOWN], kernels, self.is_timed))
        if len(kernels) > _MOST_KERNELS_SHOWN:
            lines.append(f"  and {len(kernels) - _MOST_KERNELS_SHOWN} more, which --report lists")
        if self._errors:
            notes.append(f"a program was ended: {self._errors[0].splitlines()[0]}")
        lines += (f"  note: {note}" for note in notes)
        if self.findings is not None:
            lines.append(f"wavesweep: {report(self.findings)}")
        return "\n".join(lines)


def _table(shown: list[dict[str, Any]], kernels: list[dict[str, Any]], is_timed: bool) -> str:
    def name(kernel: dict[str, Any]) -> str:
        text = kernel["kernel"]
        return text if len(text) <= _MOST_NAME_CHARACTERS else f"{text[:_MOST_NAME_CHARACTERS]}..."

    if not is_timed:
        counts = [(f"{k['calls']:,}", f"{k['instructions']:,}", name(k)) for k in shown]
        return columns([("calls", "instructions", "kernel"), *counts], right=[0, 1])
    total_ms = sum(kernel["total_ms"] for kernel in kernels) or 1.0
    rows = [["calls", "total ms", "mean us", "share", "bottleneck", "kernel"]]
    for kernel in shown:
        error = kernel["sampling_error"]
        sampled = "" if error is None else f" (sampled, ±{error:.1%})" if error else " (sampled)"
        figures = (
            f"{kernel['calls']:,}",
            f"{kernel['total_ms']:,.4f}",
            f"{kernel['mean_ms'] * 1000:,.2f}",
            f"{kernel['total_ms'] / total_ms:.0%}",
        )
        rows.append([*figures, kernel["bottleneck"], name(kernel) + sampled])
    return columns(rows, right=range(4))
