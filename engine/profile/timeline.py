"""Kernels, copies, workgroups and waves in the JSON trace format that Perfetto opens."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

_SLOTS_PER_SIMD = 8


@dataclass(frozen=True)
class Span:
    """A kernel, a copy or a fill. Times are on the device's clock."""

    process: int
    track: str
    name: str
    end_us: float
    duration_us: float
    facts: dict[str, Any]
    key: str = ""  # of a kernel's profile
    lives: "np.ndarray | None" = field(default=None, repr=False)  # see the meter's LIFE
    cycle_us: float = 0.0
    cycles: float = 0.0

    def without_lives(self) -> "Span":
        return replace(self, lives=None, facts=self.facts | {"shown": "no workgroups"})


def write_trace(file: IO[str], spans: Sequence[Span], about: dict[str, Any]) -> None:
    file.write(f'{{"displayTimeUnit":"ns","otherData":{json.dumps(about)},"traceEvents":[')
    encode = json.JSONEncoder(separators=(",", ":")).encode
    for number, event in enumerate(_Trace(about["gpu"]).events(spans)):
        file.write(f"{',' if number else ''}\n{encode(event)}")
    file.write("\n]}\n")


def _order(life: tuple[int, ...]) -> tuple[int, ...]:
    """Viewers list tracks as they first appear: here a CU's workgroups, and then its waves."""
    die, cu, slot, _, wave, start, _ = life
    return die, cu, wave >= 0, slot, start


class _Trace:
    """Each program's GPU is a process of the trace, and so is each of its CUs."""

    def __init__(self, gpu: str) -> None:
        self._gpu = gpu
        self._processes: dict[tuple[int, ...], int] = {}
        self._threads: dict[tuple[int, str], int] = {}
        self._ends_ns: dict[int, int] = {}
        self._names: list[dict[str, Any]] = []

    def events(self, spans: Sequence[Span]) -> Iterator[dict[str, Any]]:
        programs = list(dict.fromkeys(span.process for span in spans))
        for program in programs:
            label = self._gpu + f" of process {program}" * (len(programs) > 1)
            process = self._process((program,), "Gpu")  # Perfetto lists that name first
            yield {"name": "process_labels", "ph": "M", "pid": process, "args": {"labels": label}}
        for span in spans:
            track = self._track(self._processes[span.process,], span.track)
            yield self._slice(track, span.name, span.end_us - span.duration_us, span.end_us) | {
                "args": span.facts
            }
            if span.lives is not None:
                yield from self._lives(span, f", process {span.process}" * (len(programs) > 1))
        yield from self._names

    def _lives(self, span: Span, suffix: str) -> Iterator[dict[str, Any]]:
        assert span.lives is not None
        origin_us = span.end_us - span.cycles * span.cycle_us
        for die, cu, slot, group, wave, start, end in sorted(span.lives.tolist(), key=_order):
            process = self._process((span.process, die, cu), f"die {die} CU {cu:02}{suffix}")
            if wave < 0:
                track = self._track(process, f"workgroups {slot:02}")
            else:
                name = f"SIMD {slot // _SLOTS_PER_SIMD} slot {slot % _SLOTS_PER_SIMD}"
                track = self._track(process, name)
            times = (origin_us + cycle * span.cycle_us for cycle in (start, end))
            name = "workgroup" if wave < 0 else f"wave {wave}"
            yield self._slice(track, name, *times) | {"args": {"workgroup": group}}

    def _slice(self, track: tuple[int, int], name: str, start_us: float, end_us: float) -> dict:
        """Viewers drop slices that overlap, as they could after rounding."""
        start_ns = max(round(start_us * 1000), self._ends_ns.get(track[1], 0))
        self._ends_ns[track[1]] = end_ns = max(round(end_us * 1000), start_ns + 1)
        times = {"ts": start_ns / 1000, "dur": (end_ns - start_ns) / 1000}
        return {"name": name, "ph": "X", "pid": track[0], "tid": track[1], **times}

    def _process(self, key: tuple[int, ...], name: str) -> int:
        if key not in self._processes:
            self._processes[key] = number = self._new_id()
            self._describe("process", {"pid": number}, name)
        return self._processes[key]

    def _track(self, process: int, name: str) -> tuple[int, int]:
        if (process, name) not in self._threads:
            self._threads[process, name] = number = self._new_id()
            self._describe("thread", {"pid": process, "tid": number}, name)
        return process, self._threads[process, name]

    def _new_id(self) -> int:
        return len(self._processes) + len(self._threads) + 1

    def _describe(self, kind: str, ids: dict[str, int], name: str) -> None:
        self._names.append({"name": f"{kind}_name", "ph": "M", **ids, "args": {"name": name}})
