"""Finding a command's time: in what it printed, or in the launches that it made."""

import fnmatch
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from engine import GpuConfig
from engine.loader.names import listed, spellings
from engine.runtime.dispatch import Dispatch, RunFacts
from engine.runtime.executor import Run
from engine.runtime.ledger import Ledger
from experiments.kit.command.lines import PLACEHOLDER, as_text
from experiments.kit.errors import CommandError
from experiments.kit.parameter import Value

UNITS_MS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
COMBINATIONS: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": sum,
    "mean": statistics.fmean,
    "median": statistics.median,
    "min": min,
    "first": lambda times: times[0],
    "last": lambda times: times[-1],
}
# Always all of a number, even after `.*`.
_NUMBER = r"(?<![\d.])(?<!\d[eE])(?<!\d[eE][-+])(?P<{}>(?>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))"


@dataclass
class Launches:
    """Those of one kernel."""

    longest: Run | RunFacts
    times_ms: list[float] = field(default_factory=list)
    doubt_ms: float | None = None

    @property
    def sampling_error(self) -> float | None:
        return self.doubt_ms and self.doubt_ms / sum(self.times_ms)


class Tally(Ledger):
    """Keeps what a row needs of one point's programs."""

    def __init__(self, gpu: GpuConfig, fidelity: str) -> None:
        super().__init__(gpu, fidelity)
        self.launches: dict[str, Launches] = {}
        self.instructions = 0
        self.first_fault = self.first_refusal = ""
        self.remarks: dict[str, None] = {}

    def add(self, dispatch: Dispatch) -> None:
        super().add(dispatch)
        run, time_ms = dispatch.run, dispatch.run.kernel_ms or 0.0
        with self._lock:
            launches = self.launches.setdefault(dispatch.kernel.name, Launches(run))
            launches.times_ms.append(time_ms)
            if time_ms >= (launches.longest.kernel_ms or 0.0):
                launches.longest = run
            if run.sampled:
                launches.doubt_ms = (launches.doubt_ms or 0) + (run.sampling_error or 0) * time_ms
            self.instructions += run.instructions

    def note_on_times(self, note: str) -> None:
        self.remarks[note] = None

    def note_failure(self, what: str, reason: str) -> None:
        self.first_refusal = self.first_refusal or f"{what}: {reason}"

    def warn(self, message: str) -> None:
        self.note_failure("warning", message)

    def fail(self, message: str) -> None:
        self.first_fault = self.first_fault or message

    def kernels(self, patterns: Sequence[str]) -> list[Launches]:
        """By any spelling of their names, in which `*` stands for anything."""
        chosen: dict[str, Launches] = {}
        for pattern in patterns:
            wanted = "".join(pattern.split())
            matches = {
                symbol: launches
                for symbol, launches in self.launches.items()
                if wanted in (names := [symbol, *spellings(symbol)])
                or fnmatch.filter(names, wanted)
            }
            if not matches:
                raise CommandError(
                    f"no kernel '{pattern}' ran. Those that did: {listed(self.launches)}"
                )
            chosen |= matches
        return list(chosen.values())


def output_pattern(template: str, values: Mapping[str, Value]) -> re.Pattern[str]:
    """A regular expression, in which a unit in braces is a number, and a parameter its value."""

    def filled(match: re.Match[str]) -> str:
        name = match[1]
        if name in UNITS_MS:
            return _NUMBER.format(name)
        return re.escape(name if name.startswith("{") else as_text(values[name]))

    return re.compile(PLACEHOLDER.sub(filled, template), re.MULTILINE)


def printed_times(pattern: re.Pattern[str], output: str) -> list[float]:
    """In milliseconds."""
    return [
        float(number) * UNITS_MS[unit]
        for match in pattern.finditer(output)
        for unit, number in match.groupdict().items()
        if number and unit in UNITS_MS
    ]
