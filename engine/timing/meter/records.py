"""What a meter keeps. All of it belongs to one die, or to one of its CUs."""

from enum import IntEnum

import numpy as np

from engine.support.native import record_viewer
from engine.timing.records import LGKM_RING, SLOTS, VM_RING

QUEUE_RING = 256
REMEMBERED_LOADS = 1 << 18


class Remedy(IntEnum):
    """What the model is told in place of an instruction's real accesses."""

    NONE = 0
    NO_CONFLICTS = 1
    COALESCED = 2
    UNCONTENDED = 3
    NO_REPEATS = 4
    DROPPED = 5


def _integers(*names: str) -> list[tuple[str, type]]:
    return [(name, np.int64) for name in names]


# The die's events that are noted for the access during which they grow.
EVENT_NAMES = ("l1_reads", "l1_hits", "l2_reads", "l2_hits", "scalar_reads", "scalar_hits")
# Sums for one instruction.
COST = np.dtype(
    [
        ("events", np.float64, len(EVENT_NAMES)),
        *(
            (name, np.float64)
            for name in (
                "issues",
                "charged_cycles",  # that waves waited because of it
                "alu_stall_cycles",  # that it waited for an ALU
                "barrier_cycles",  # that it waited for other waves
                *("fabric_reads", "infinity_cache_hits", "atomics", "atomic_cycles"),
                *("accesses", "lines", "needed_lines", "repeats", "bank_cycles", "conflict_cycles"),
            )
        ),
    ]
)
# Of its time to complete, an access spent `queued` cycles behind `blocker`, and at most `most_own`
# cycles on itself.
IN_FLIGHT = np.dtype(_integers("pc", "blocker", "issued", "queued", "most_own"))
METERED_WAVE = np.dtype(
    [
        *_integers("began", "since_barrier", "sample"),  # `sample` stands for those cycles
        ("in_flight", IN_FLIGHT, VM_RING + LGKM_RING),
    ]
)
# Who has had a unit lately, and until when.
QUEUE = np.dtype([("count", np.int64), ("pcs", np.int64, QUEUE_RING), ("ends", float, QUEUE_RING)])
METERED_CU = np.dtype(
    [
        ("l1", QUEUE),
        ("lds", QUEUE),
        ("last_miss", np.int64),
        ("latecomers", np.int64, SLOTS),  # by workgroup: the sample of the last wave at a barrier
    ]
)
METERED_CU_BYTES = METERED_CU.itemsize + SLOTS * METERED_WAVE.itemsize
# A wave's life, or with a `wave` of -1 a workgroup's, for which `slot` is its place on the CU.
LIFE = np.dtype(_integers("die", "cu", "slot", "group", "wave", "start", "end"))
SENDER = np.dtype([("pc", np.int64), ("time", np.float64)])  # of a request to the fabric

METER = np.dtype(
    [
        *_integers("chip", "die", "costs", "remedies", "compute_units", "senders", "loads"),
        ("real_addresses", np.int64),  # room for a wave's, while it holds others
        *_integers("observer", "tracer"),  # the launch's own, and one that only writes the trace
        *_integers("lives", "life_room", "cus_with_groups", "cus_with_waves"),
        *_integers("life_count", "request_count", "dice"),
        ("events", np.float64, len(EVENT_NAMES)),
    ]
)
meter_at, cost_at, life_at, sender_at = map(record_viewer, (METER, COST, LIFE, SENDER))
metered_cu_at, metered_wave_at = map(record_viewer, (METERED_CU, METERED_WAVE))
COST_BYTES, LIFE_BYTES, SENDER_BYTES = COST.itemsize, LIFE.itemsize, SENDER.itemsize
CU_HEADER_BYTES, METERED_WAVE_BYTES = METERED_CU.itemsize, METERED_WAVE.itemsize
