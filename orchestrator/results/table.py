"""The format of results.parquet: one row for every point of a sweep."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from orchestrator.errors import BadInput
from orchestrator.point import DESIGN, GPU_PREFIX
from orchestrator.text import storable

FORMAT_VERSION = 2
TABLE_FILE = "results.parquet"
COUNTER_PREFIX = "counter."  # for a counter that has the name of another column
INPUTS_MARK = "-"  # in a fingerprint, before the digest of a user's benchmark's inputs
METADATA_KEY = b"wavesweep"

IDENTITY_COLUMNS = {"point_id": pa.string(), "benchmark": pa.string(), "gpu": pa.string()}
RESULT_COLUMNS = {
    "status": pa.string(),
    "missing": pa.bool_(),
    "error": pa.string(),
    "fidelity": pa.string(),
    "verified": pa.bool_(),
    "checked": pa.bool_(),
    "sim_ms": pa.float64(),
    "sampling_error": pa.float64(),
    "calibrated": pa.bool_(),
    "real_ms": pa.float64(),
    "real_std_ms": pa.float64(),
    "real_reps": pa.int64(),
    "rel_error": pa.float64(),
    "excluded": pa.bool_(),
    "excluded_reason": pa.string(),
    "instructions": pa.int64(),
    "wall_s": pa.float64(),
    "fingerprint": pa.string(),
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """A sweep's table and its metadata.

    The metadata holds `format_version`, the names of the `parameters` and `counters` columns,
    the sweep's resolved `config`, every parameter of its `gpu`, its `provenance`, the
    `inputs` of each user's benchmark, and the `designs` of a study.
    """

    table: pa.Table
    metadata: dict[str, Any]

    @property
    def parameters(self) -> list[str]:
        """The benchmarks' parameter columns. A row has null for those its benchmark lacks."""
        return [name for name in self.metadata["parameters"] if name not in self.gpu_axes]

    @property
    def gpu_axes(self) -> list[str]:
        """The columns of swept GPU parameters, such as `gpu.l2_bytes`, and of the design."""
        own = [DESIGN] if self.metadata.get("designs") else []
        return own + [name for name in self.metadata["parameters"] if name.startswith(GPU_PREFIX)]

    @property
    def counters(self) -> list[str]:
        return self.metadata["counters"]

    def rows(self) -> list[Row]:
        return self.table.to_pylist()

    def to_parquet(self) -> bytes:
        table = self.table.replace_schema_metadata({METADATA_KEY: json.dumps(self.metadata)})
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd")
        return sink.getvalue().to_pybytes()


def build_results(
    rows: Sequence[Row],
    parameters: Sequence[str],
    counters: Sequence[str] = (),
    metadata: Mapping[str, Any] | None = None,
) -> Results:
    """Types the columns of `rows`. A key that a row lacks becomes null."""
    names = [*IDENTITY_COLUMNS, *parameters, *RESULT_COLUMNS, *counters]
    columns = {name: [row.get(name) for row in rows] for name in names}
    return results_from_columns(columns, parameters, counters, metadata)


def results_from_columns(
    columns: Mapping[str, list[Any]],
    parameters: Sequence[str],
    counters: Sequence[str],
    metadata: Mapping[str, Any] | None,
) -> Results:
    types = IDENTITY_COLUMNS | dict.fromkeys(parameters) | RESULT_COLUMNS | dict.fromkeys(counters)
    arrays = {name: _column(columns[name], types[name]) for name in types}
    layout = {
        "format_version": FORMAT_VERSION,
        "parameters": list(parameters),
        "counters": list(counters),
    }
    return Results(pa.table(arrays), {**(metadata or {}), **layout})


def _column(values: list[Any], column_type: pa.DataType | None) -> pa.Array:
    try:
        return pa.array(values, column_type)
    except (pa.ArrowException, OverflowError, UnicodeError):
        # Two benchmarks use one name for a number and for a word, a number exceeds 64 bits, or a
        # text is not UTF-8.
        return pa.array([None if value is None else storable(str(value)) for value in values])


def read_results(path: str | Path) -> Results:
    """Reads a sweep's folder, or the Parquet file in it."""
    file = Path(path, TABLE_FILE) if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise BadInput(f"no results at {path}: expected a folder that holds {TABLE_FILE}")
    try:
        # Arrow's threads would abort the process if they let go of Python's bytes during its exit.
        copy = pa.BufferOutputStream()
        copy.write(file.read_bytes())
        table = pq.ParquetFile(copy.getvalue()).read()
    except (OSError, pa.ArrowException) as error:
        raise BadInput(f"cannot read {file}: {error}") from error
    stored = (table.schema.metadata or {}).get(METADATA_KEY)
    if stored is None:
        raise BadInput(f"{file} was not written by a sweep")
    metadata = json.loads(stored)
    if metadata["format_version"] > FORMAT_VERSION:
        raise BadInput(
            f"{file} has format version {metadata['format_version']}, and this wavesweep reads "
            f"up to version {FORMAT_VERSION}. Upgrade wavesweep."
        )
    for name, column_type in RESULT_COLUMNS.items():
        if name not in table.column_names:  # it came with a later version
            table = table.append_column(name, pa.nulls(len(table), column_type))
    return Results(table, metadata)
