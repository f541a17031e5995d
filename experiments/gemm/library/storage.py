"""Library files: our own versioned format, and the way in to TensileLite's."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from engine.support.disk_cache import digest
from engine.support.garbage import without_collection
from experiments.gemm.generator.kernel import GemmKernel
from experiments.gemm.generator.solution import Solution
from experiments.gemm.library import documents
from experiments.gemm.library.contents import Entry, Row, Table
from experiments.gemm.library.logic import library_from_logic
from experiments.gemm.library.predicate import Predicate
from experiments.gemm.library.record import Record
from experiments.gemm.library.request import Request
from experiments.gemm.library.selection import Library
from experiments.gemm.library.tensile import library_from_tree

FORMAT = "wavesweep-gemm-library"
FORMAT_VERSION = 1


class _Row(BaseModel, extra="forbid"):
    key: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt] | None = None
    index: int
    speed: float = 0.0


class _Table(BaseModel, extra="forbid"):
    predicate: Predicate
    rows: list[_Row]


class _Kernel(BaseModel, extra="forbid"):
    options: dict[str, Any]
    digest: str
    code_object: bytes


class _File(BaseModel, extra="forbid"):
    """What a reader wants to see comes first, the code objects last."""

    format: str = FORMAT
    version: int = FORMAT_VERSION
    tables: list[_Table]
    solutions: list[Record]
    tuned_on: dict[str, Any] | None = None
    kernels: dict[int, _Kernel] = {}


@without_collection()
def read_library(path: str | Path, only_for: Request | None = None) -> Library:
    """Reads one of ours, a TensileLite logic file or a TensileLite library.

    hipBLASLt's library has hundreds of large parts. `only_for` skips those of other problem types.
    """
    path = Path(path)
    document = documents.load(path)
    with documents.reading(path):
        match document:
            case {"format": str(name)} if name == FORMAT:
                return _from_document(document)
            case {"solutions": _, "library": _}:
                return library_from_tree(document, path, only_for)
            case {"Solutions": _} | [_, _, _, _, _, _, *_]:
                return library_from_logic(document, path)
        raise ValueError("this is neither a solution library nor a TensileLite logic file")


def write_library(library: Library, path: str | Path) -> None:
    """Writes YAML if the name ends in .yaml, else MessagePack. Both hold everything."""
    file = _File(
        tables=[_stored_table(table) for table in library.tables],
        solutions=[entry.record for entry in library.entries],
        tuned_on=library.tuned_on,
        kernels={
            entry.record.index: _stored_kernel(entry.kernel)
            for entry in library.entries
            if entry.kernel
        },
    )
    document = file.model_dump(exclude_none=True)
    document["solutions"] = [record.to_dict() for record in file.solutions]
    documents.save(document, Path(path))


def _stored_table(table: Table) -> _Table:
    rows = [_Row(key=row.size, index=row.solution, speed=row.gflops) for row in table.rows]
    return _Table(predicate=table.condition, rows=rows)


def _stored_kernel(kernel: GemmKernel) -> _Kernel:
    options = kernel.solution.to_options()
    code_object = kernel.code_object
    return _Kernel(options=options, digest=_digest(options, code_object), code_object=code_object)


def _digest(options: dict[str, Any], code_object: bytes) -> str:
    """Ties options to their code: launched with other options, a kernel computes nonsense."""
    return digest(json.dumps(options, sort_keys=True, default=str), code_object)


def _from_document(document: dict[str, Any]) -> Library:
    version = document.get("version")
    if version != FORMAT_VERSION:
        raise ValueError(
            f"the library has format version {version}, and this wavesweep reads version "
            f"{FORMAT_VERSION}. Upgrade wavesweep, or tune the library again."
        )
    file = _File.model_validate(document)
    kernels = {index: _kernel(index, stored) for index, stored in file.kernels.items()}
    return Library(
        entries=[Entry(record, kernels.get(record.index)) for record in file.solutions],
        tables=[
            Table([Row(row.key, row.index, row.speed) for row in table.rows], table.predicate)
            for table in file.tables
        ],
        tuned_on=file.tuned_on,
    )


def _kernel(index: int, stored: _Kernel) -> GemmKernel:
    if _digest(stored.options, stored.code_object) != stored.digest:
        raise ValueError(f"the options or the code object of solution {index} were changed")
    return GemmKernel(Solution.from_options(stored.options), stored.code_object)
