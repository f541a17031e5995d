"""Runs snippets of assembly on one wave, with no scheduler, and records what they access."""

import ctypes
import functools

import numpy as np

from engine.emulator.handlers.mode import DEFAULT_MODE
from engine.emulator.program import Program
from engine.emulator.state import ARENA_BASE, ARENA_BYTES, EXEC, PAGE_SHIFT, WAVE, Access, Stop, Use
from engine.loader import assemble, load_code_object

VGPRS = 128
MEMORY_BYTES = 1 << 14
LDS_BYTES = 1 << 14
SCRATCH_BYTES = 64
MEMORY_OFFSET, NEIGHBOUR_OFFSET, SCRATCH_OFFSET = (page << PAGE_SHIFT for page in (1, 2, 3))
MEMORY = ARENA_BASE + MEMORY_OFFSET
NEIGHBOUR = ARENA_BASE + NEIGHBOUR_OFFSET
NEIGHBOUR_BYTES = 100
LANES = np.arange(64)

KERNEL = """
.text
.globl snippets
.p2align 8
.type snippets,@function
snippets:
{body}
.rodata
.p2align 6
.amdhsa_kernel snippets
.amdhsa_next_free_vgpr {vgprs}
.amdhsa_next_free_sgpr 96
.amdhsa_accum_offset 96
.amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel
"""
_HANDLER = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p)
_OBSERVER = ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * 5)


class Snippets:
    """Snippets that are assembled and compiled together, when the first of them runs."""

    def __init__(self, arch="gfx942"):
        self.arch = arch
        self.texts = []

    def add(self, text):
        """Returns a function that makes a wave ready to run `text`, whose lines `;` separates."""
        self.texts.append(text.replace(";", "\n"))
        return functools.partial(self._wave, len(self.texts) - 1)

    @functools.cached_property
    def program(self):
        body = "\n".join(f"{text}\ns_endpgm" for text in self.texts)
        binary = assemble(KERNEL.format(body=body, vgprs=VGPRS), self.arch)
        code = load_code_object(binary, self.arch)
        return Program(code, code.kernel("snippets"), ARENA_BASE)

    def _wave(self, number, seed=0):
        ends = [n for n, item in enumerate(self.program.instructions) if item.name == "s_endpgm"]
        return BareWave(self.program, [-1, *ends][number] + 1, seed)


class BareWave:
    """Registers and memory start out random, so that a stray write shows. s[0:1] is MEMORY."""

    def __init__(self, program, start, seed):
        self.program, self.start = program, start
        self.random = np.random.default_rng(seed)
        self._bytes = np.zeros(WAVE.itemsize + 256 * VGPRS, np.uint8)
        self.state = self._bytes[: WAVE.itemsize].view(WAVE)[0]
        self.s = self.state["sgpr"]
        self.v = self._bytes[WAVE.itemsize :].view(np.uint32).reshape(VGPRS, 64)
        self.v[:] = self.random.integers(1 << 32, size=self.v.shape)
        self.arena = self.random.integers(256, size=4 << PAGE_SHIFT, dtype=np.uint8)
        self.lds = self.random.integers(256, size=LDS_BYTES, dtype=np.uint8)
        self.memory = self.arena[MEMORY_OFFSET:][:MEMORY_BYTES]
        self.scratch = self.arena[SCRATCH_OFFSET:][: 64 * SCRATCH_BYTES]
        self.extents = np.zeros((ARENA_BYTES >> PAGE_SHIFT, 2), np.int64)
        self.extents[1] = MEMORY_OFFSET, MEMORY_OFFSET + MEMORY_BYTES
        self.extents[2] = NEIGHBOUR_OFFSET, NEIGHBOUR_OFFSET + NEIGHBOUR_BYTES
        self.set(arena=self.arena.ctypes.data, extents=self.extents.ctypes.data)
        self.set(lds=self.lds.ctypes.data, lds_bytes=LDS_BYTES)
        self.set(scratch=SCRATCH_OFFSET, scratch_bytes=SCRATCH_BYTES)
        self.set(pc=start, count_bias=-start, count_limit=1000, sync_credit=1000, mode=DEFAULT_MODE)
        self.time_limits = np.full(len(Use), 1 << 62)
        self.set(vgpr_end=len(self._bytes), time_limits=self.time_limits.ctypes.data)
        self._addresses = np.zeros(64, np.int64)
        self.set(addresses=self._addresses.ctypes.data)
        self.set_scalar_pair(0, MEMORY)
        self.activate(np.ones(64, bool))

    def set(self, **fields):
        for name, value in fields.items():
            self.state[name] = value

    def set_scalar_pair(self, first, value):
        self.s[first : first + 2] = value & 0xFFFF_FFFF, value >> 32

    def set_pair(self, first, values):
        values = np.asarray(values).astype(np.uint64)
        self.v[first], self.v[first + 1] = values & 0xFFFF_FFFF, values >> 32

    def activate(self, lanes):
        self.active = np.asarray(lanes, bool)
        self.s[EXEC:] = np.packbits(self.active, bitorder="little").view(np.uint32)

    def lane_bytes(self, first, dwords):
        """A copy of some registers, with a row of bytes for each lane."""
        return self.v[first : first + dwords].T.copy().view(np.uint8)

    def set_lane_bytes(self, first, rows):
        dwords = np.ascontiguousarray(rows).reshape(64, -1).view(np.uint32)
        self.v[first : first + dwords.shape[1]] = dwords.T

    def trace(self):
        """Run as if timed, listing (access, bytes, active addresses) in `observed`."""
        self.observed = []
        self.trace_words = np.zeros(64, np.int32)
        self._observer = _OBSERVER(self._observe)
        start = self.trace_words.ctypes.data
        self.set(trace=start, trace_limit=start + 128)
        self.set(observer=ctypes.cast(self._observer, ctypes.c_void_p).value)

    def _observe(self, wave, index, access, mask, size):
        addresses = self._addresses.view(np.uint32 if access >= Access.LDS_READ else np.int64)
        listed = [int(addresses[lane]) for lane in range(64) if mask >> lane & 1]
        self.observed.append((Access(access), size, listed))

    @property
    def executed(self):
        return self.state["count_bias"] + self.state["pc"]

    def resume(self):
        record = self.program.records[self.state["pc"] :]
        handler = _HANDLER(int(record[0]["handler"]))
        return Stop(handler(self._bytes.ctypes.data, record.ctypes.data))

    def run(self):
        stop = self.resume()
        assert stop == Stop.END, self.explain() if stop == Stop.ILLEGAL else stop

    def explain(self):
        return self.program.explain(int(self.state["pc"]))


def registers(first, count, file="v"):
    return f"{file}[{first}:{first + count - 1}]"
