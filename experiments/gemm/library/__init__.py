"""Solution libraries: records, their files, and the selection of a kernel that fits."""

from experiments.gemm.library.builder import build_record, read_record
from experiments.gemm.library.contents import Entry, Row, Table
from experiments.gemm.library.documents import LibraryError
from experiments.gemm.library.record import Record
from experiments.gemm.library.request import Request
from experiments.gemm.library.selection import Library, Selection, Winner
from experiments.gemm.library.storage import read_library, write_library

__all__ = [
    "Entry",
    "Library",
    "LibraryError",
    "Record",
    "Request",
    "Row",
    "Selection",
    "Table",
    "Winner",
    "build_record",
    "read_library",
    "read_record",
    "write_library",
]
