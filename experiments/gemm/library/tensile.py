"""The libraries that hipBLASLt ships: records, and a tree of conditions with tables as leaves."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from experiments.gemm.library import documents
from experiments.gemm.library.contents import Entry, Row, Table
from experiments.gemm.library.evaluation import objection
from experiments.gemm.library.predicate import Predicate, all_of, predicate, unknown_library
from experiments.gemm.library.record import Record
from experiments.gemm.library.request import Request
from experiments.gemm.library.selection import Library

_SIZE_PROPERTIES = ("FreeSizeA", "FreeSizeB", "BatchSize", "BoundSize")


class _Property(BaseModel):
    type: str


class _Match(BaseModel):
    key: list[NonNegativeInt]
    index: int
    speed: float = 0.0


class _Branch(BaseModel):
    predicate: Predicate
    library: "_Node"


class _Node(BaseModel):
    """A node of any type. Each type uses a few of the keys."""

    type: str
    rows: list[_Branch] = []
    map: dict[str, "_Node"] = {}
    properties: list[_Property] = [_Property(type=name) for name in _SIZE_PROPERTIES]
    table: Any = []
    index: int = 0
    value: str = ""


class _Matching(BaseModel):
    table: list[_Match]


class _Offer(BaseModel):
    index: int


class _Listing(BaseModel):
    table: list[_Offer | int]


class _File(BaseModel):
    solutions: list[Record]
    library: _Node


def library_from_tree(document: dict[str, Any], path: Path, request: Request | None) -> Library:
    """The parts of a lazy library lie beside `path`; only those for the request are read."""
    main = _File.model_validate(document)
    records = {"": main.solutions}
    tables = []
    for leaf, conditions in _leaves(main.library, []):
        if leaf.type != "Placeholder":
            tables.append(_table(leaf, conditions, main.solutions))
            continue
        if request and objection(all_of(conditions), request):
            continue
        part_path = path.with_name(leaf.value + path.suffix)
        part_document = documents.load(part_path)
        with documents.reading(part_path.name):
            part = _File.model_validate(part_document)
            tables += [
                _table(*found, part.solutions) for found in _leaves(part.library, conditions)
            ]
        records[leaf.value] = part.solutions
    return Library([Entry(record) for found in records.values() for record in found], tables)


def _leaves(node: _Node, conditions: list[Predicate]) -> Iterator[tuple[_Node, list[Predicate]]]:
    """Each leaf with the conditions on the way to it."""
    if node.type in ("Hardware", "Problem"):
        for branch in node.rows:
            yield from _leaves(branch.library, [*conditions, branch.predicate])
    elif node.type == "ProblemMap":
        for operation, child in node.map.items():
            is_operation = predicate("OperationIdentifierEqual", operation)
            yield from _leaves(child, [*conditions, is_operation])
    else:
        yield node, conditions


def _table(leaf: _Node, conditions: list[Predicate], records: list[Record]) -> Table:
    properties = [found.type for found in leaf.properties]
    if leaf.type == "Matching" and set(properties) <= set(_SIZE_PROPERTIES):
        rows = [_row(match, properties) for match in _Matching(table=leaf.table).table]
    elif leaf.type == "FreeSize":
        offers = _Listing(table=leaf.table).table
        rows = [Row(None, offer if isinstance(offer, int) else offer.index) for offer in offers]
    elif leaf.type == "Single":
        rows = [Row(None, leaf.index)]
    else:
        rows = [Row(None, record.index) for record in records]
        conditions = [*conditions, unknown_library(leaf.type)]
    return Table(rows, all_of(conditions))


def _row(match: _Match, properties: list[str]) -> Row:
    if len(match.key) < len(properties):
        raise ValueError(f"the key {match.key} does not give {', '.join(properties)}")
    sizes = dict(zip(properties, match.key, strict=False))
    m, n, batch, k = (sizes.get(name, 1) for name in _SIZE_PROPERTIES)
    return Row((m, n, batch, k), match.index, match.speed)
