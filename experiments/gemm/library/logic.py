"""TensileLite's library-logic files: solution states, and the sizes that they won."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from experiments.gemm.library.builder import build_record
from experiments.gemm.library.contents import Entry, Row, Table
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

# Some files follow M, N, batch and K with the leading dimensions.
_Key = Annotated[list[NonNegativeInt], Field(min_length=4)]


class _Logic(BaseModel):
    ArchitectureName: str
    CUCount: int | None = None
    DeviceNames: list[str] | None = None
    ProblemType: dict[str, Any]
    DefaultSolution: dict[str, Any] | None = None
    Solutions: list[dict[str, Any]]
    ExactLogic: list[tuple[_Key, tuple[int, float]]] | None = None
    LibraryType: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_items(cls, document: Any) -> Any:
        items = (
            dict(zip(_ITEMS, document, strict=False)) if isinstance(document, list) else document
        )
        target = items.get("ArchitectureName")
        if isinstance(target, dict):
            return items | target | {"ArchitectureName": target.get("Architecture")}
        return items


def library_from_logic(document: list[Any] | dict[str, Any]) -> Library:
    logic = _Logic.model_validate(document)
    entries = [
        Entry(build_record(_whole_state(logic, position), where=f"solution {position}"))
        for position in range(len(logic.Solutions))
    ]
    if logic.LibraryType == "FreeSize":
        rows = [Row(None, entry.record.index) for entry in entries]
    else:
        rows = [
            Row((m, n, batch, k), index, gflops)
            for (m, n, batch, k, *_), (index, gflops) in logic.ExactLogic or ()
        ]
    return Library(entries, [Table(rows)])


def _whole_state(logic: _Logic, position: int) -> dict[str, Any]:
    """A state with what the file gives once for all of them."""
    return {
        "SolutionIndex": position,
        "LibraryLogicIndex": position,
        "ProblemType": logic.ProblemType,
        **(logic.DefaultSolution or {}),
        **logic.Solutions[position],
        "ISA": logic.ArchitectureName,
        "CUCount": logic.CUCount,
        "DeviceNames": logic.DeviceNames or [],
    }
