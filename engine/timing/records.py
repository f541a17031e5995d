"""The state of the timing model, as records that compiled code reaches by address."""

from enum import IntEnum

import numpy as np

from engine.emulator.scheduler import RUNNER
from engine.gpu import SIMDS
from engine.profile.counters import counted_sums
from engine.support.native import record_viewer
from engine.timing.parameters import FIELDS

ISSUE_CYCLES = SIMDS  # a CU serves its SIMDs in rotation
SLOTS_PER_SIMD = 8
SLOTS = SIMDS * SLOTS_PER_SIMD
MOST_MISSES, MOST_L2_CHANNELS = 512, 64
VM_RING, LGKM_RING = 64, 16
CHANNEL_FILLS, CHANNEL_ATOMICS, BANKS = 128, 32, 64
L1_BANKS = 4
PENDING = 1 << 41  # stands for a time that the fabric has yet to tell
# A wave runs this far ahead of its timing; one more instruction's entries fit in the rest.
TRACE_AHEAD_BYTES, TRACE_BYTES = 3072, 10304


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


class Fence(IntEnum):
    NONE = 0
    ACQUIRE = 1
    RELEASE = 2


class Inputs(IntEnum):
    """Those that make a matrix core draw more power than the others."""

    OTHER = 0
    F16 = 1
    F8F6F4 = 2


class Kind(IntEnum):
    """Of a request to the fabric."""

    READ = 0
    WRITE = 1
    WRITE_OF_FETCHED = 2  # of a line that the die has also read
    ATOMIC = 3


class Step(IntEnum):
    """What a die does with a note, once the fabric has answered."""

    ANSWER = 0  # an instruction needs this request's answer
    COMPLETE = 1  # that was all that the instruction needs
    WAKE = 2  # a wave has been waiting for such an instruction


class Happening(IntEnum):
    """What a meter is told of."""

    ISSUE = 0
    ARRIVAL = 1  # of a wave at a barrier
    END = 2  # of a wave
    ANSWERS = 3  # the fabric has served the die's requests


# One instruction, or a run of vector or of scalar ALU instructions that issue back to back.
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
        ("is_streaming", np.int8),
        ("fence", np.int8),
        ("priority", np.int8),  # one more than s_setprio sets
        ("is_flat", np.int8),
        ("holds_alu", np.int8),
        ("inputs", np.int8),  # of a matrix instruction
    ],
    align=True,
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
    instructions=int,  # this and the next are kept only for a scheduling policy
    last_issue=int,
)
TIMED_GROUP = _record(id=int, context=int, live=int, waiting=int, first=int, end=int)
COMPUTE_UNIT = _record(
    keys=(int, SLOTS),  # see engine.timing.cu.issue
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
    awaits_fabric=int,  # for a load, which holds up all later ones
    misses=(int, L1_BANKS),
    last_page=int,
    due_slots=int,  # a bit for each wave that is worth prefetching
    mostly_hits=int,  # the last load did, in L1
    waves=int,
    groups=int,
    traces=int,
    l1=int,  # the addresses of its sets
    tlb=int,
    scalar_cache=int,
    scalar_cells=int,
    scalar_port=int,  # holds when its scalar cache is free
    address=int,
    index=int,  # in its die
    age=int,
    taken_places=int,
    live_groups=int,
    miss_cells=(int, MOST_MISSES),
    last_slots=(int, SIMDS),  # kept only for a scheduling policy
)
# What a scheduling policy sees of a wave. docs/timing.md explains the fields.
_READY_FIELDS = ("slot", "workgroup", "pc", "instructions", "last_issue", "issued_last", "accesses")
READY_WAVE = np.dtype([(name, np.int64) for name in _READY_FIELDS])
# The shape of a cache. `width` is its ways, rounded up to whole vectors of the host. `touch` and
# `victim` are the functions of its replacement policy, or 0 for LRU.
CACHE = np.dtype(
    [(name, np.int64) for name in ("sets", "ways", "width", "touch", "victim", "policy_failed")]
)

# What leaves a die. The fabric replaces `time` with that of its answer, and a read's `detail` with
# the sectors that came from HBM.
REQUEST = np.dtype(
    [
        ("time", np.float64),
        ("cell", np.int64),  # 0, or where L2 keeps the line's time of arrival
        ("line", np.int32),
        ("detail", np.uint32),  # the sectors read, the dwords written, or an atomic's steps
        ("set", np.int32),  # in the Infinity Cache
        ("channel", np.int16),
        ("kind", np.int8),
        ("is_streaming", np.int8),
    ]
)
NOTE = np.dtype(
    [
        ("time", np.float64),  # ANSWER: to add to it. Otherwise the earliest that is possible.
        ("address", np.int64),  # ANSWER: 0, or a cell for it. Otherwise the CU.
        ("request", np.int32),
        ("return_cycles", np.float32),  # on the path from L1 to the registers
        ("step", np.int8),
        ("slot", np.int8),
        ("vm", np.int8),  # COMPLETE: places in the rings, or -1. WAKE: the counts to wait for.
        ("lgkm", np.int8),
    ],
    align=True,
)
PROBE = np.dtype([("line", np.int32), ("dies", np.uint32)])

# Sums over a launch. Every one grows in proportion to the work, so sampling can scale them.
_UNREPORTED = ("instructions", "valu_energy", "infinity_cache_fills")
EVENTS = np.dtype([(name, np.float64) for name in (*_UNREPORTED, *counted_sums())])

DIE = _record(
    # These start each launch at zero.
    events=EVENTS,
    runner=RUNNER,
    valu_energy=int,  # the events get it after each quantum, as integers add faster
    active_count=int,
    request_count=int,
    note_count=int,
    next_range=int,
    next_group=int,
    range_end=int,
    dispatched=int,
    next_time=int,  # when it has something to do, unless an answer comes sooner
    quantum_start=int,  # of the quantum that it last ran
    dirtied=int,
    cleaned=int,
    faulted=int,
    may_order=int,  # the dies before it have run this quantum, so its atomics can follow theirs
    defers=int,  # the present CU has come to an atomic before that
    l2_load=float,  # the share of its channels that has lately been busy
    earlier_l2_cycles=float,  # as counted before the last quantum
    miss_cycles=float,  # from one miss of a CU to its next
    end=float,
    dispatch_free=float,
    read_free=float,
    write_free=float,
    written=float,  # the last answer to a write
    l2_free=(float, MOST_L2_CHANNELS),
    atomic_free=(float, MOST_L2_CHANNELS),
    # These last, and all but the first are addresses.
    index=int,
    launch=int,
    profile=int,
    observer_state=int,
    compute_units=int,
    active=int,  # a list of the CUs with work left
    deferred=int,  # and of those that wait for `may_order`
    workspace=int,
    l1s=int,
    tlbs=int,
    scalar_caches=int,
    scalar_ports=int,
    requests=int,
    request_channels=int,  # a copy, by which a host thread finds its requests
    notes=int,
    l2=int,
    l2_cells=int,
    l2_dirty_dwords=int,
    dirty_lines=int,  # a ring, oldest first
    pages=int,
    ready_waves=int,
    meter=int,
)
CHANNEL = _record(
    cache_free=float,
    hbm_free=float,
    snoop_free=float,
    is_writing=int,
    open_rows=(int, BANKS),
    fills=(int, CHANNEL_FILLS),
    atomic_free=(float, CHANNEL_ATOMICS),
)
# The part of the fabric that has a range of the channels, which one host thread serves.
FABRIC = _record(
    events=EVENTS,
    first_answer=float,
    read_delay=float,  # of the latest read, beyond that of a prompt hit
    read_rank=int,  # that read's place among the quantum's requests
    atomics_free=int,  # when the last that have come will be done
    probe_count=int,
    probes=int,
)

CHIP = _record(
    address=int,
    operations=int,
    observer=int,
    dies=int,
    used_dies=int,
    first_die=int,  # whose workgroups the first of those runs
    used_channels=int,  # whose queues are the share of those dies
    crew=int,
    die_job=int,
    fabric_job=int,
    fabric=int,  # room for as many parts as there are dies
    fabric_parts=int,  # in the last quantum
    most_seats=int,  # of the crew, in this launch
    profiles=int,  # one for each seat
    profile_bytes=int,
    channels=int,
    infinity_cache_sets=int,
    ranges=int,  # of the ids of the workgroups to run: pairs of a first and an end
    range_count=int,
    groups_per_cu=int,
    quantum=int,
    quantum_start=int,
    quanta=int,
    last_work=int,  # instructions and requests in the last quantum
    read_delay=float,  # of the whole fabric's latest read
    atomics_free=int,
    probe_count=int,
    origin=int,  # is added to the times that outlive a launch
    request_room=int,
    scalar_cache=CACHE,
    l1=CACHE,
    tlb=CACHE,
    l2=CACHE,
    infinity_cache=CACHE,
    most_dirty_lines=int,
    probe_cycles=float,  # in a channel
    probes_all=int,  # for a line that the Infinity Cache lacks
    dispatch_cycles=float,
    hbm_data_share=float,
    realtime_per_cycle=float,
    first_cycle=int,  # of this launch, on the clock that kernels read
    on_dispatch=int,  # 0, or a callback(chip, CU)
    choose_wave=int,  # the scheduling policy, or 0 for the oldest wave
    wave_scheduling_failed=int,
    on_happening=int,  # 0, or a meter's callback(its state, Happening, CU, slot, pc, time)
    skips_barriers=int,  # the operations lack them, though the emulator keeps to them
    **FIELDS,
)

chip_at, compute_unit_at, die_at = map(record_viewer, (CHIP, COMPUTE_UNIT, DIE))
timed_wave_at, timed_group_at = map(record_viewer, (TIMED_WAVE, TIMED_GROUP))
operation_at, profile_at = map(record_viewer, (OPERATION, PROFILE))
request_at, note_at, probe_at = map(record_viewer, (REQUEST, NOTE, PROBE))
fabric_at, channel_at = map(record_viewer, (FABRIC, CHANNEL))
DIE_BYTES, COMPUTE_UNIT_BYTES = DIE.itemsize, COMPUTE_UNIT.itemsize
TIMED_WAVE_BYTES, TIMED_GROUP_BYTES = TIMED_WAVE.itemsize, TIMED_GROUP.itemsize
VM_DONE_OFFSET = TIMED_WAVE.fields["vm_done"][1]  # type: ignore[index]
OPERATION_BYTES, PROFILE_BYTES = OPERATION.itemsize, PROFILE.itemsize
REQUEST_BYTES, NOTE_BYTES, PROBE_BYTES = REQUEST.itemsize, NOTE.itemsize, PROBE.itemsize
CHANNEL_BYTES, FABRIC_BYTES = CHANNEL.itemsize, FABRIC.itemsize
ready_wave_at, READY_WAVE_BYTES = record_viewer(READY_WAVE), READY_WAVE.itemsize
