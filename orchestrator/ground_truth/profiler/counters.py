"""rocprofv3's counters on CDNA 3 and 4, from ours."""

import re
from collections.abc import Callable, Mapping

from engine.support.integers import divide_up

Row = Mapping[str, float]
_WAVE = 64


def _sum_of(*names: str) -> Callable[[Row], float]:
    return lambda row: sum(row[name] for name in names)


def _waves(row: Row) -> float:
    threads = int(row["block_x"] * row["block_y"] * row["block_z"])
    return row["grid_x"] * row["grid_y"] * row["grid_z"] * divide_up(threads, _WAVE)


# Each takes a row of dispatches.csv.
EQUIVALENTS: dict[str, Callable[[Row], float]] = {
    "SQ_WAVES": _waves,
    "SQ_INSTS_VALU": _sum_of("valu_instructions", "matrix_instructions"),
    "SQ_INSTS_MFMA": _sum_of("matrix_instructions"),
    "SQ_INSTS_SALU": _sum_of("salu_instructions"),
    "SQ_INSTS_BRANCH": _sum_of("branch_instructions"),
    "SQ_INSTS_SMEM": _sum_of("smem_instructions"),
    "SQ_INSTS_VMEM": _sum_of("vmem_instructions"),
    "SQ_INSTS_LDS": _sum_of("lds_instructions"),
    "SQ_LDS_BANK_CONFLICT": _sum_of("lds_bank_conflict_cycles"),
    "TCP_TCC_READ_REQ": _sum_of("l2_reads"),
    "TCP_TCC_WRITE_REQ": _sum_of("l2_writes"),
    "TCC_REQ": _sum_of("l2_reads", "l2_writes"),
    "TCC_HIT": _sum_of("l2_hit_requests"),
    "TCC_MISS": lambda row: row["l2_reads"] + row["l2_writes"] - row["l2_hit_requests"],
    "TCC_EA0_RDREQ": _sum_of("fabric_reads"),
    "TCC_EA0_WRREQ": _sum_of("fabric_writes"),
    "FETCH_SIZE": lambda row: row["fabric_read_bytes"] / 1024,
    "WRITE_SIZE": lambda row: row["fabric_write_bytes"] / 1024,
}
# We count these two only together.
VMEM_PARTS = ("SQ_INSTS_VMEM_RD", "SQ_INSTS_VMEM_WR")
_OTHER_NAMES = {"FETCHSIZE": "FETCH_SIZE", "WRITESIZE": "WRITE_SIZE"}


def canonical(counter: str) -> str:
    """The profiler adds up a counter's instances whether or not its name ends in `_sum`."""
    name = re.sub("_SUM$", "", counter.strip().upper())
    return _OTHER_NAMES.get(name, name)
