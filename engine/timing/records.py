"""The state of the timing model, as records that compiled code reaches by address."""

from enum import IntEnum

import numpy as np

from engine.native import record_viewer
from engine.occupancy import SIMDS

ISSUE_CYCLES = SIMDS  # a CU serves its SIMDs in rotation
SLOTS_PER_SIMD = 8
SLOTS = SIMDS * SLOTS_PER_SIMD
LINE_SHIFT, SECTOR_SHIFT = 7, 6
LINE_BYTES, SECTOR_BYTES = 1 << LINE_SHIFT, 1 << SECTOR_SHIFT
MOST_MISSES = 512
VM_RING, LGKM_RING = 64, 16
FILL_TABLE = 1 << 16
ATOMIC_TABLE = 1 << 12
# A wave runs this far ahead of its timing; one more instruction's entries fit in the rest.
TRACE_AHEAD_BYTES, TRACE_BYTES = 3072, 6720


def _record(**fields: object) -> np.dtype:
    """Fields are `int`, `float`, a dtype or (type, count). Records fill whole host cache lines."""
    dtype = np.dtype(list(fields.items()))
    layout = dict(names=dtype.names, formats=[dtype[name] for name in fields])
    return np.dtype(layout | dict(itemsize=-(-dtype.itemsize // 64) * 64))  # type: ignore


class Unit(IntEnum):
    """What executes an instruction. From SMEM on, waves compete for it in order of time."""

    SALU = 0
    NOP = 1
    WAIT = 2
    BRANCH = 3
    SMEM = 4
    VALU = 5
    MATRIX = 6
    VMEM = 7
    LDS = 8
    BARRIER = 9


class Reach(IntEnum):
    """The first cache that may serve a load."""

    L1 = 0
    L2 = 1
    FABRIC = 2


# One instruction, or a run of vector ALU instructions that issue back to back.
OPERATION = np.dtype(
    [
        ("unit", np.int8),
        ("length", np.int8),
        ("vm_count", np.int8),  # s_waitcnt fields
        ("lgkm_count", np.int8),
        ("cycles", np.int16),  # until the wave's next issue
        ("busy_cycles", np.int16),  # of the matrix core
        ("scalar_delay", np.int16),  # from issue until the wave's next scalar instruction
        ("energy", np.int16),  # in cycles of 32-bit work
        ("fetched", np.int8),  # as a branch target: instructions within the first fetch
        ("reach", np.int8),
        ("is_flat", np.int8),
        ("holds_alu", np.int8),
    ]
)
PROFILE = np.dtype([("issues", np.int64), ("stall_cycles", np.int64)])

TIMED_WAVE = _record(
    pc=int,
    next_event=int,  # the index of the next trace entry, or as far as the emulator has run
    cursor=int,  # unread trace
    trace_end=int,
    horizon=int,  # the emulator's pc
    stop=int,  # and its Stop
    due=int,  # when the next instruction could have issued
    scalar_ready=int,
    second_fetch=int,  # the first instruction beyond the fetch at the last branch target
    second_fetch_ready=int,
    lanes=int,
    vm_issued=int,
    lgkm_issued=int,
    group=int,
    index=int,  # in its workgroup
    at_barrier=int,
    lgkm_done=(int, LGKM_RING),
    vm_done=(int, VM_RING),
)
TIMED_GROUP = _record(id=int, context=int, live=int, waiting=int, first=int, end=int)
COMPUTE_UNIT = _record(
    keys=(int, SLOTS),  # see engine.timing.issue
    gates=(int, SLOTS),
    next_keys=(int, SIMDS),
    valu_free=(int, SIMDS),
    salu_free=(int, SIMDS),
    matrix_free=(int, SIMDS),
    lds_free=float,
    l1_free=float,
    l1_returned=float,
    fill_free=float,
    write_free=float,
    misses=int,
    index=int,
    xcd=int,
    age=int,
    taken_places=int,
    waves=int,
    groups=int,
    traces=int,
    miss_done=(float, MOST_MISSES),
)
DIE = _record(
    next_group=int,
    dispatch_free=float,
    read_free=float,
    write_free=float,
    probe_free=float,
    l2_free=(float, 64),
)
# `tags` holds the sets of every instance of the cache.
CACHE = np.dtype([("tags", np.int64), ("sets", np.int64), ("ways", np.int64)])

# Sums over a launch. Every one grows in proportion to the work, so sampling can scale them.
EVENTS = np.dtype(
    [
        (name, np.float64)
        for name in (
            "cycles",
            "instructions",
            "scalar_reads",
            "scalar_hits",
            "l1_reads",
            "l1_hits",
            "l1_writes",
            "l1_cycles",
            "l2_reads",
            "l2_hits",
            "l2_read_bytes",
            "l2_write_bytes",
            "infinity_cache_reads",
            "infinity_cache_hits",
            "infinity_cache_fills",
            "fabric_read_bytes",
            "fabric_write_bytes",
            "hbm_bytes",
            "probes",
            "atomic_requests",
            "atomic_queue_cycles",
            "lds_cycles",
            "lds_conflict_cycles",
            "valu_energy",
            "dispatch_cycles",
        )
    ]
)

CHIP = _record(
    events=EVENTS,
    launch=int,
    operations=int,
    profile=int,
    observer=int,
    observer_state=int,
    compute_units=int,
    active=int,  # the addresses of CUs with work left
    active_count=int,
    dies=int,
    groups=int,  # workgroups to run, which sampling may make fewer than the launch has
    dispatched=int,
    quantum_start=int,
    end=float,
    faulted=int,
    scalar_cache=CACHE,
    l1=CACHE,
    l2=CACHE,
    infinity_cache=CACHE,
    tlb=CACHE,
    fills=int,
    atomic_free=int,
    channel_free=int,  # three queues per memory channel: cache, HBM and atomics
    # GPU parameters, with times in cycles.
    branch_cycles=int,
    refetch_cycles=int,
    barrier_cycles=int,
    lds_latency_cycles=int,
    lds_issue_cycles=float,
    scalar_latency_cycles=int,
    scalar_miss_cycles=int,
    l1_latency_cycles=int,
    l1_lookup_cycles=float,
    l1_outstanding_misses=int,
    l1_miss_cycles=int,
    xcds=int,
    cus_per_xcd=int,
    l2_channels=int,
    memory_channels=int,
    dispatch_latency_cycles=int,
    dispatch_cycles=float,
    l2_miss_cycles=float,
    infinity_cache_miss_cycles=float,
    infinity_cache_refill_cost=float,
    tlb_miss_cycles=float,
    probe_cycles=float,
    l1_queue_cycles=int,
    atomic_line_cycles=float,
    atomic_channel_cycles=float,
    write_buffer_cycles=float,
    realtime_per_cycle=float,
    first_cycle=int,  # of this launch, on the clock that kernels read
    # Cycles per byte.
    l1_pace=float,
    fill_pace=float,
    l2_read_pace=float,
    l2_write_pace=float,
    fabric_read_pace=float,
    fabric_write_pace=float,
    infinity_cache_pace=float,
    hbm_pace=float,
)

chip_at, compute_unit_at, die_at = map(record_viewer, (CHIP, COMPUTE_UNIT, DIE))
timed_wave_at, timed_group_at = map(record_viewer, (TIMED_WAVE, TIMED_GROUP))
operation_at, profile_at = map(record_viewer, (OPERATION, PROFILE))
DIE_BYTES, COMPUTE_UNIT_BYTES = DIE.itemsize, COMPUTE_UNIT.itemsize
TIMED_WAVE_BYTES, TIMED_GROUP_BYTES = TIMED_WAVE.itemsize, TIMED_GROUP.itemsize
OPERATION_BYTES, PROFILE_BYTES = OPERATION.itemsize, PROFILE.itemsize
