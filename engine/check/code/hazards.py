"""Finding instructions that follow another too closely, where the hardware does not stall.

The rules are those of sections 4.5 and 7.5 of the CDNA3 manual, and 4.5 and 7.6 of CDNA4's.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from engine.check.code.effects import FIRST_VECTOR, HARDWARE, Effects, Unit, bits_of
from engine.check.code.listing import Listing, Suspect
from engine.emulator.state import EXEC, M0, VCC
from engine.isa.instruction import Encoding, File, Special
from engine.isa.matrix import MFMA, PASS_CYCLES, matrix_cycles

_VECTORS = -1 << FIRST_VECTOR
_SGPRS = bits_of(range(EXEC))
_EXEC, _VCC, _M0, _HARDWARE = 3 << EXEC, 3 << VCC, 1 << M0, 1 << HARDWARE
_TRANSCENDENTAL = re.compile(r"v_(exp|log|rcp|rsq|sqrt|sin|cos)_")
# The manuals are silent on this, but AMD's kernels read results just after such an instruction.
_WAITS_FOR_MFMA = re.compile(r"v_pk_\w+_f32")
_LANE_ACCESSES = ("v_readlane", "v_readfirstlane", "v_writelane")
_TAKES_CARRY = ("v_addc", "v_subb", "v_cndmask")
_MEMORY = (Unit.LDS, Unit.VECTOR_MEMORY)
_ALU = (Unit.VECTOR, Unit.MATRIX)
_WHOLE_DWORD = 6  # as dst_sel


class _Matrix(NamedTuple):
    """The wait states that each use of an MFMA's result needs."""

    passes: int
    is_xdl: bool  # its inputs are narrower than f32
    same_c: int
    c_of_xdl: int
    c_of_others: int
    alu_read: int
    overwrite: int
    memory_read: int


def missing_wait_states(listing: Listing) -> Iterator[Suspect]:
    if listing.instructions[0].arch == "gfx1251":
        return
    effects, successors = listing.effects, listing.successors
    reach = cache(_reach)
    for first, earlier in enumerate(effects):
        states, watched = reach(earlier)
        busy = _passes(earlier)  # the matrix core takes no other instruction before then
        paths = [(index, 1, 0, busy, watched) for index in successors[first] if states]
        while paths:
            index, distance, passed, busy, registers = paths.pop()
            later = effects[index]
            if earlier.unit == Unit.MATRIX and _WAITS_FOR_MFMA.match(later.name):
                continue
            if registers & (later.reads | later.writes | _EXEC):
                needed = _needed(earlier, later, registers)
                if needed > passed:
                    yield Suspect(first, index, None, distance, needed - passed)
                    continue
            if earlier.unit == later.unit == Unit.MATRIX:
                passed = max(passed, busy - 1)
                busy = passed + 1 + _passes(later)
            passed += later.item.fields["simm16"] % 16 + 1 if later.name == "s_nop" else 1
            if passed < states and (registers := registers & ~later.writes):
                paths += [
                    (each, distance + 1, passed, busy, registers) for each in successors[index]
                ]


def _reach(first: Effects) -> tuple[int, int]:
    """The most wait states that anything needs after it, and the registers concerned."""
    if first.unit == Unit.MATRIX:
        matrix = _matrix(first)
        return max(matrix.alu_read, matrix.memory_read), first.writes | first.read_as("src2")
    if first.unit == Unit.VECTOR:
        return 5 if first.writes & ~_VECTORS else 3, first.writes
    if first.unit == Unit.VECTOR_MEMORY and len(first.sources.get("data", ())) > 2:
        return 2, first.read_as("data")
    watched = first.writes & (_M0 | _HARDWARE) if first.unit == Unit.SCALAR else 0
    return 2 * bool(watched), watched


def _needed(first: Effects, second: Effects, registers: int) -> int:
    """`registers` are those of `_reach` that nothing has overwritten since."""
    if first.unit == Unit.MATRIX:
        return _after_matrix(first, second, registers)
    if first.unit == Unit.VECTOR:
        return max(
            _after_vector_result(first, second, registers & _VECTORS),
            _after_scalar_result(second, registers & _SGPRS),
            _after_exec(second) if registers & _EXEC else 0,
        )
    if first.unit == Unit.VECTOR_MEMORY:
        return _after_wide_store(first, second, registers)
    if registers & _M0:
        # The manuals do not list a buffer load to LDS, and AMD's kernels leave none before it.
        return int("m0" in second.sources and second.item.encoding != Encoding.MUBUF)
    if (second.reads | second.writes) & _HARDWARE and second.name != "s_setvskip":
        return 2 * (_hardware_register(first) == _hardware_register(second))
    return 0


def _hardware_register(effects: Effects) -> int:
    mode = 1  # which s_setvskip writes
    return effects.item.fields.get("simm16", mode) & 63


def _after_wide_store(store: Effects, second: Effects, data: int) -> int:
    if second.unit not in _ALU or not data & second.writes:
        return 0
    if store.sources.get("soffset"):  # the manuals exempt this, but a gfx950 was seen to need it
        return int(store.item.arch == "gfx950")
    return 2


def _after_vector_result(first: Effects, second: Effects, written: int) -> int:
    if first.name.startswith("v_dot"):
        if first.name == second.name:
            return 3 * bool(written & second.read_as("src0", "src1"))
        return 3 * bool(written & (second.reads | second.writes))
    if second.unit not in _ALU or not written & second.reads:
        return 0
    is_dpp = "dpp_ctrl" in second.item.fields and written & second.read_as("src0")
    if second.unit == Unit.MATRIX or is_dpp or second.name.startswith("v_permlane"):
        return 2
    if _TRANSCENDENTAL.match(first.name) and not _TRANSCENDENTAL.match(second.name):
        return 1
    return int(second.name.startswith(_LANE_ACCESSES) or _moves_result(first))


def _moves_result(first: Effects) -> bool:
    fields = first.item.fields
    return fields.get("dst_sel", _WHOLE_DWORD) != _WHOLE_DWORD or fields.get("op_sel", 0) >= 8


def _after_scalar_result(second: Effects, written: int) -> int:
    if not written & second.reads:
        return 0
    if second.unit == Unit.VECTOR_MEMORY:
        return 5 * bool(written & second.reads & ~second.read_as("m0"))
    if second.unit not in _ALU:
        return 0
    if written & _VCC and _has_source(second, Special.VCCZ):
        return 5
    is_lane_number = second.name.startswith(_LANE_ACCESSES) and written & second.read_as("src1")
    if is_lane_number or written & second.read_as("vcc"):
        return 4
    roles = ("src0", "src1") if second.name.startswith(_TAKES_CARRY) else second.sources
    return 2 * bool(written & second.read_as(*roles))


def _after_exec(second: Effects) -> int:
    if second.unit not in _ALU:
        return 0
    if "dpp_ctrl" in second.item.fields or _has_source(second, Special.EXECZ):
        return 5
    if second.unit == Unit.MATRIX or second.name.startswith((*_LANE_ACCESSES, "v_permlane")):
        return 4
    return 2 * bool(second.reads & _EXEC)


def _has_source(effects: Effects, special: Special) -> bool:
    return any(each[:2] == (File.SPECIAL, special) for each in effects.item.operands.values())


def _after_matrix(first: Effects, second: Effects, registers: int) -> int:
    matrix, result = _matrix(first), registers & first.writes
    if second.unit == Unit.MATRIX:
        role = "old" if "old" in second.sources else "src2"
        if result & second.read_as(*(second.sources.keys() - {role})):
            return matrix.alu_read
        if not result & second.read_as(role):
            return 0
        other = _matrix(second)
        if second.sources[role] == first.targets["dst"] and other.passes == matrix.passes:
            return matrix.same_c
        return matrix.c_of_xdl if other.is_xdl else matrix.c_of_others
    if result & second.reads:
        return matrix.memory_read if second.unit in _MEMORY else matrix.alu_read
    if second.unit != Unit.VECTOR:  # a load takes longer than any MFMA
        return 0
    if result & second.writes:
        return matrix.overwrite
    return (matrix.passes - 1) * bool(matrix.is_xdl and registers & second.writes)


def _passes(effects: Effects) -> int:
    return _matrix(effects).passes if effects.unit == Unit.MATRIX else 0


@lru_cache(maxsize=1024)
def _matrix(effects: Effects) -> _Matrix:
    shape, is_gfx950 = MFMA.match(effects.name), effects.item.arch == "gfx950"
    assert shape
    passes = matrix_cycles(effects.item, shape) // PASS_CYCLES
    same_c = 2 * (passes == 2)
    if shape[5] == "f64" and shape[1] == "4":
        return _Matrix(passes, False, 4, 0, 4, 6, 6, 9)
    if shape[5] == "f64":
        return _Matrix(passes, False, 0, 0, 9 + 8 * is_gfx950, 11 + 8 * is_gfx950, 11, 18)
    if shape[5] == "f32":
        return _Matrix(passes, False, same_c, 0, passes, *[passes + 2] * 3)
    more = is_gfx950 and passes > 2
    as_c = (passes + 1 + is_gfx950, passes + 1 + more)
    return _Matrix(passes, True, same_c, *as_c, *[passes + 3 + more] * 3)
