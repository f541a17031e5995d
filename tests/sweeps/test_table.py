import pyarrow as pa
import pytest

from orchestrator.errors import BadInput
from orchestrator.results.table import (
    FORMAT_VERSION,
    TABLE_FILE,
    Results,
    build_results,
    read_results,
)

ROWS = [
    {"benchmark": "a", "size": 4, "mode": "shared", "gpu.xcds": 2, "status": "ok", "waves": 3},
    {"benchmark": "b", "alpha": 1.5, "mode": 7, "gpu.xcds": 4, "status": "timeout"},
]


def test_columns_keep_their_types_and_roles(tmp_path):
    built = build_results(ROWS, ["size", "alpha", "mode", "gpu.xcds"], ["waves"])
    (tmp_path / TABLE_FILE).write_bytes(built.to_parquet())
    results = read_results(tmp_path)
    assert results.parameters == ["size", "alpha", "mode"]
    assert results.gpu_axes == ["gpu.xcds"]
    assert results.counters == ["waves"]
    assert results.table["size"].type == pa.int64()
    assert results.table["sim_ms"].type == pa.float64()
    assert results.table["mode"].to_pylist() == ["shared", "7"]


def test_newer_and_foreign_files_are_refused(tmp_path):
    with pytest.raises(BadInput, match="no results"):
        read_results(tmp_path)
    newer = Results(pa.table({"a": [1]}), {"format_version": FORMAT_VERSION + 1})
    (tmp_path / TABLE_FILE).write_bytes(newer.to_parquet())
    with pytest.raises(BadInput, match="Upgrade"):
        read_results(tmp_path)
    (tmp_path / TABLE_FILE).write_text("not Parquet")
    with pytest.raises(BadInput, match="cannot read"):
        read_results(tmp_path)
