"""The memory layout that generated handlers, the scheduler and the timing model share.

A handler is `i32 handler(wave*, record*)`. It does its work and tail-calls the handler of the
next record, so that one call runs a wave until it has a reason to `Stop`.
"""

from enum import IntEnum

import numpy as np

# Device address = ARENA_BASE + offset into the arena, a lazily backed host mapping.
ARENA_BASE = 0x4000_0000_0000  # where Linux puts nothing, so that programs can map it there
ARENA_BYTES = 1 << 38
PAGE_SHIFT = 16
SHARED_APERTURE = 0x0001_0000_0000_0000
PRIVATE_APERTURE = 0x0002_0000_0000_0000
FLAT_SCRATCH_BASE = 0x0400_0000_0000_0000  # what gfx1251 has in place of the private aperture

VCC = 106
M0 = 124
EXEC = 126
VGPR_BYTES = 256


class Stop(IntEnum):
    """Why a wave returned. `pc` is left at the next instruction to run, or at the faulty one."""

    YIELD = 0  # out of instructions or trace space, or asleep
    BARRIER = 1
    SYNC = 2  # before an instruction that needs a `sync_credit`, or at which the wave `is_held`
    END = 3
    MEMORY_FAULT = 4
    SCRATCH_FAULT = 5
    ILLEGAL = 6
    TRAP = 7
    BAD_JUMP = 8
    NO_LDS = 9


class Access(IntEnum):
    """What a trace entry or an observer call stands for."""

    BRANCH = 0
    SCALAR_LOAD = 1
    LOAD = 2
    STORE = 3
    ATOMIC = 4
    LDS_READ = 5
    LDS_WRITE = 6
    LDS_ATOMIC = 7


class Use(IntEnum):
    """The kinds of access by which the waves of a workgroup can race: see lockstep.py."""

    LDS_READ = 0
    LDS_WRITE = 1
    GLOBAL_READ = 2
    GLOBAL_WRITE = 3


NO_CONFLICT = 0xFF  # in place of a record's distance to one

# A trace entry starts with the 32-bit word `instruction index << TRACE_KIND_BITS | Access`. A taken
# branch adds one more, `target index << TRACE_LANE_BITS | active lanes`. Observers write the rest.
TRACE_KIND_BITS = 4
TRACE_LANE_BITS = 7
ADDRESS_BYTES = 8 * 64

WAVE = np.dtype(
    [
        ("pc", np.int64),  # index of a record
        # Instructions run so far, less the current index: only taken branches update it.
        ("count_bias", np.int64),
        ("count_limit", np.int64),  # a taken branch that reaches this count yields
        # Atomics, coherent (sc1) accesses and clock reads each spend one, so that the timing
        # model can order them.
        ("sync_credit", np.int64),
        # With the count of instructions, this gives the time since the last barrier.
        ("time_bias", np.int64),
        ("time_limits", np.int64),  # host address of the workgroup's: an int64 for each Use
        ("loads_done", np.int64),  # the time at which the last global load will have its data
        ("trace", np.int64),  # host address of the next trace word; 0 when untimed
        ("trace_limit", np.int64),  # past it, yield before an access and after a taken branch
        # Host address of `void observe(wave*, i64 index, i64 Access, i64 lanes, i64 lane_bytes)`,
        # called while `trace` is set and after bounds checks, with `addresses` filled in.
        ("observer", np.int64),
        ("observer_state", np.int64),
        ("arena", np.int64),  # host address of arena offset 0
        # Host address of int64 [ARENA_BYTES >> PAGE_SHIFT, 2]: the start and end offsets of the
        # allocation that owns each page, or zeros.
        ("extents", np.int64),
        ("lds", np.int64),  # host address
        ("lds_bytes", np.int64),  # as allocated, in whole granules
        ("scratch", np.int64),  # arena offset of this wave's swizzled scratch
        ("scratch_bytes", np.int64),  # per lane
        ("clock", np.int64),  # shader cycles; clock reads add the instruction count when untimed
        ("realtime", np.int64),  # 100 MHz ticks
        ("fault_address", np.uint64),
        ("fault_lane", np.int32),
        ("hardware_id", np.uint32),
        ("xcc_id", np.uint32),
        ("mode", np.uint32),
        ("scc", np.uint32),
        ("wrote_memory", np.uint32),  # set by stores, and by atomics that change a value
        ("stop", np.int32),  # the scheduler's note of the last Stop
        ("is_held", np.uint32),  # it stopped at a time limit
        ("vgpr_end", np.uint32),  # the offset at which its vector registers end
        ("asked_lds_bytes", np.int32),  # by the kernel and the launch
        ("first_unwatched", np.uint32),  # `on_step` is not called for these instructions
        ("unwatched_count", np.uint32),
        # Host address of ADDRESS_BYTES: each lane's arena offset as an int64, of which scalar loads
        # use the first, or its place in LDS as a uint32. Waves share it, so that it stays cached.
        ("addresses", np.int64),
        ("moved_registers", np.int64),  # for the observer: host address of the access's data
        # See stepping.py. The callback, its state for the launch and for this wave, and the
        # records that hold the real handlers.
        ("on_step", np.int64),
        ("step_state", np.int64),
        ("own_step_state", np.int64),
        ("stepped_records", np.int64),
        ("sgpr", np.uint32, 128),
    ]
)
# The vector registers follow each WAVE, and are aligned as it is.
assert WAVE.itemsize % 64 == 0
SGPR_OFFSET = WAVE.fields["sgpr"][1]  # type: ignore[index]
