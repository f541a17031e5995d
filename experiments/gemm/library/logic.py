"""TensileLite's library-logic files: solution states, and the sizes that they won."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from experiments.gemm.library.builder import build_record
from experiments.gemm.library.contents import Entry, Row, Table
from experiments.gemm.library.custom_kernels import find_custom_kernels, with_custom_keys
from experiments.gemm.library.predicate import all_of, predicate, unknown_library
from experiments.gemm.library.record import Record
from experiments.gemm.library.selection import Library

# A logic file is a list in this order. Newer ones are maps with these keys.
_ITEMS = (
    "MinimumRequiredVersion",
    "ScheduleName",
    "ArchitectureName",
    "DeviceNames",
    "ProblemType",
    "Solutions",
    "IndexOrder",
    "ExactLogic",
    "RangeLogic",
    "TileSelectionIndices",
    "PerfMetric",
    "LibraryType",
    "DefaultSolution",
)

_USUAL_METRICS = (None, "DeviceEfficiency")

# Some files follow M, N, batch and K with the leading dimensions.
_Key = Annotated[list[NonNegativeInt], Field(min_length=4)]


class _Logic(BaseModel):
    ArchitectureName: str
    CUCount: int | None = None
    DeviceNames: list[str] | None = None
    ProblemType: dict[str, Any]
    DefaultSolution: dict[str, Any] | None = None
    Solutions: list[dict[str, Any]]
    ExactLogic: list[tuple[_Key, tuple[NonNegativeInt, float]]] | None = None
    PerfMetric: str | None = None
    LibraryType: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_items(cls, document: Any) -> Any:
        items = (
            dict(zip(_ITEMS, document, strict=False)) if isinstance(document, list) else document
        )
        if isinstance(document, list) and isinstance(items.get("DefaultSolution"), str):
            # Up to ROCm 6.1 one more item came before the type.
            items["LibraryType"] = items.pop("DefaultSolution")
        target = items.get("ArchitectureName")
        if isinstance(target, dict):
            return items | target | {"ArchitectureName": target.get("Architecture")}
        return items


def library_from_logic(document: list[Any] | dict[str, Any], path: Path) -> Library:
    logic = _Logic.model_validate(document)
    custom_kernels = find_custom_kernels(path)
    states = [
        with_custom_keys(_whole_state(logic, position), custom_kernels)
        for position in range(len(logic.Solutions))
    ]
    records = [build_record(state, f"solution {position}") for position, state in enumerate(states)]
    entries = [Entry(record) for record in _with_distinct_indices(records)]
    return Library(entries, [_table(logic, [entry.record.index for entry in entries])])


def _whole_state(logic: _Logic, position: int) -> dict[str, Any]:
    """A state with what the file gives once for all of them."""
    return {
        "SolutionIndex": position,
        "ProblemType": logic.ProblemType,
        **(logic.DefaultSolution or {}),
        **logic.Solutions[position],
        "ISA": logic.ArchitectureName,
        "CUCount": logic.CUCount,
        "DeviceNames": logic.DeviceNames or [],
    }


def _with_distinct_indices(records: list[Record]) -> Iterator[Record]:
    """As in TensileLite, an index that is repeated gives way to the next beyond all others."""
    unused = itertools.count(max((record.index for record in records), default=0) + 1)
    seen = set()
    for record in records:
        yield record.model_copy(update={"index": next(unused)}) if record.index in seen else record
        seen.add(record.index)


def _table(logic: _Logic, indices: list[int]) -> Table:
    """A row names its solution by its position in the file, whatever its SolutionIndex."""
    conditions = [] if logic.PerfMetric in _USUAL_METRICS else [predicate(str(logic.PerfMetric))]
    if logic.LibraryType == "DecisionTree":
        conditions.append(unknown_library(logic.LibraryType))
    if logic.LibraryType in ("FreeSize", "DecisionTree"):
        return Table([Row(None, index) for index in indices], all_of(conditions))
    rows = []
    for (m, n, batch, k, *_), (position, gflops) in logic.ExactLogic or ():
        if position >= len(indices):
            raise ValueError(f"a size names solution {position}, and the file has {len(indices)}")
        rows.append(Row((m, n, batch, k), indices[position], gflops))
    return Table(rows, all_of(conditions))
