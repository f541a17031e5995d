"""All that one run of a program has left, as one list of launches."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engine.runtime.report import DISPATCHES, SUMMARY
from orchestrator.errors import BadInput
from orchestrator.ground_truth.profiler.counters import VMEM_PARTS
from orchestrator.ground_truth.profiler.files import Contents, Kind, Launch, Shape, read_file
from orchestrator.ground_truth.sheet import reading

_KNOWN_FILE = re.compile(
    r"(kernel_(trace|stats)|counter_collection|agent_info|^pmc_perf)(_trace)?\.csv$|\.db$", re.I
)
_PASS_FOLDER = re.compile(r"(pmc|pass)_\d+")
_RUNTIME_KERNELS = "__amd_rocclr_"


@dataclass
class Recording:
    launches: list[Launch]
    gpus: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    """That of `exec --report`."""

    @property
    def is_printed(self) -> bool:
        return isinstance(self.launches[0].shape, str)


def read_recording(paths: Sequence[Path]) -> Recording:
    """Files, or folders that a profiler or `exec --report` has written."""
    if len(paths) == 1 and (paths[0] / DISPATCHES).is_file():
        recording = _read_report(paths[0])
    else:
        files = dict.fromkeys(file for path in paths for file in _files_in(path))
        recording = _combine({file: read_file(file) for file in files})
    own = [each for each in recording.launches if not each.kernel.startswith(_RUNTIME_KERNELS)]
    if copies := sum(each.calls for each in recording.launches) - sum(each.calls for each in own):
        recording.notes.append(f"The runtime's own copy and fill kernels are left out: {copies:,}.")
    if not own:
        raise BadInput(f"{', '.join(map(str, paths))} holds no launch of a kernel")
    for launch in own:
        if all(part in launch.counters for part in VMEM_PARTS):
            launch.counters.setdefault("SQ_INSTS_VMEM", sum(map(launch.counters.pop, VMEM_PARTS)))
    return replace(recording, launches=own)


def _read_report(folder: Path) -> Recording:
    if not (file := folder / SUMMARY).is_file():
        raise BadInput(f"the report in {folder} is incomplete: it lacks {SUMMARY}")
    with reading(file):
        summary = json.loads(file.read_text(encoding="utf-8"))
    if summary["fidelity"] == "functional":
        raise BadInput(f"the report in {folder} has no times, since its run was functional")
    launches = read_file(folder / DISPATCHES).launches
    return Recording(launches, [summary["gpu"]], list(summary["notes"]), summary)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.rglob("*") if _KNOWN_FILE.search(file.name))
    if not files:
        raise BadInput(f"{path} holds no kernel trace, statistics, counters or database")
    # The CSV files beside a database were made from it, or along with it.
    return [file for file in files if file.suffix.lower() == ".db"] or files


def _combine(files: dict[Path, Contents]) -> Recording:
    """A profiler runs a program once for each set of counters, and each such pass has a folder."""
    passes: dict[tuple[str, ...], list[Contents]] = defaultdict(list)
    for path in sorted(
        files, key=lambda path: min((x.start_ns for x in files[path].launches), default=0)
    ):
        passes[tuple(filter(_PASS_FOLDER.fullmatch, path.parts))].append(files[path])
    gpus = list(dict.fromkeys(gpu for contents in files.values() for gpu in contents.gpus))

    def first_pass(*kinds: Kind) -> list[Launch]:
        found = (
            [launch for each in passes[name] if each.kind in kinds for launch in each.launches]
            for name in sorted(passes)
        )
        return next(filter(None, found), [])

    if printed := first_pass(Kind.PRINTED):
        return Recording(printed, gpus)
    recording = Recording(first_pass(Kind.TRACE, Kind.DISPATCHES), gpus)
    counted = [
        [x for each in files for x in each.launches if x.counters] for files in passes.values()
    ]
    _add_counters(recording, counted)
    if not recording.launches:
        recording.launches = first_pass(Kind.STATISTICS)
    elif any(each.counters and each.time_ms for each in recording.launches):
        recording.notes.append("Counting slows kernels down. For times, trace a run without it.")
    return recording


def _add_counters(recording: Recording, passes: Sequence[Sequence[Launch]]) -> None:
    """Without a trace, the counted launches are the recording."""

    def key_of(launch: Launch) -> tuple:
        assert isinstance(launch.shape, Shape)
        return launch.dispatch, launch.kernel, launch.shape.flat

    has_trace, strays = bool(recording.launches), 0
    known = defaultdict(list)  # each process numbers its dispatches from 1
    for launch in recording.launches:
        known[key_of(launch)].append(launch)
    for counted in passes:
        seen: Counter[tuple] = Counter()
        for launch in counted:
            alike = known[key := key_of(launch)]
            place = seen[occurrence := (key, frozenset(launch.counters))]
            seen[occurrence] += 1
            if place < len(alike):
                alike[place].counters = launch.counters | alike[place].counters
            elif has_trace:
                strays += 1
            else:
                alike.append(launch)
                recording.launches.append(launch)
    if strays:
        recording.notes.append(f"Left out, as the trace lacks them: {strays:,} counted launches.")
