"""How each instruction passes on uninitialised values.

A register has a bit for each lane that holds garbage; an SGPR has one for each of its bits, as it
may be a lane mask. Compilers often fill part of a register and leave the rest, so one that is
partly garbage counts as initialised.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from engine.check.code.effects import FIRST_VECTOR, HARDWARE, SCC, Effects, Unit
from engine.emulator.codegen.function import Unsupported
from engine.emulator.handlers.dpp import source_lane
from engine.emulator.semantics.lds_shuffles import swizzle_source
from engine.emulator.state import EXEC, VCC
from engine.isa.matrix import MFMA

# In place of a register: one that is never garbage, one that always is, and one that nothing reads.
CLEAN, DIRTY, UNREAD = range(HARDWARE + 1, HARDWARE + 4)
# Garbage that reaches these is a finding.
BRANCH, ADDRESS = EXEC, UNREAD + 1
IN_TRANSIT = range(FIRST_VECTOR - 4, FIRST_VECTOR)  # what a load to LDS carries
MOST_SOURCES = 8


class Rule(IntEnum):
    """When a result is garbage. A `chooser` that is garbage adds to ANY and SELECT."""

    ANY = 0  # source is
    ALL = 1
    SELECT = 2  # the second source where the chooser is set, else the first
    SCALAR_BITS = 3  # bit by bit, if either source is
    SCALAR_AND = 4  # the same, unless the other is 0. `detail` has a bit for each that is inverted
    NONZERO = 5  # the chooser has garbage, and no bit that is sure to be set
    READ_LANE = 6  # the chooser holds the lane, or else `detail` does; -1 for the first active one
    WRITE_LANE = 7
    SHUFFLE = 8  # the first source from the lane in `lanes`, or any other source
    PULL = 9  # the first source from the lane that the second names, plus `detail` bytes
    MATRIX = 10  # all of the first source, a column of the second, or the third; `detail` columns


class Flow(NamedTuple):
    rule: Rule
    target: int
    sources: Sequence[int]
    chooser: int = CLEAN  # the first SGPR of a lane mask, SCC, or the SGPR with a lane's number
    detail: int = 0
    half: int = -1  # of a lane mask, if the target gets one
    is_copy: bool = False
    lanes: tuple[int, ...] = ()  # -1 for a lane that takes nothing


_COPIES = re.compile(r"._(mov_b|pk_mov|accvgpr)")
# These put parts of several registers together.
_MERGES = re.compile(
    r"._(or|and|lshl_or|perm_|pack|bfi|bitop3|align|cvt\w*_(2x)?pk|ashr_pk)"
    r"|._(lshl|lshr|ashr|bfe)(rev)?_.64"
)
_FILLS_WITH_CONSTANTS = re.compile(r"._(or|pack|perm_|bfi|bitop3|and_or|align|cvt\w*_pk)")
_IGNORES = re.compile(r"._(movrel|bitset|permlane|[gs]etreg|set_gpr|setvskip|getpc|call)")
_WIDE_INTEGER = re.compile(r"._(add|sub|mul|mad|lshl)\w*_[uib]64")
_SCALAR_LOGIC = re.compile(r"s_(n?and|n?or|xn?or|not|mov)(n[12])?_(saveexec_|wrexec_)?b(32|64)")
_WHOLE_DWORD, _PRESERVE = 6, 2  # as dst_sel and dst_unused


def flows_of(effects: Effects) -> list[Flow]:
    """A register that is written and is the target of none becomes initialised."""
    name = effects.name
    if _IGNORES.match(name):
        return []
    if effects.unit == Unit.MATRIX:
        return list(_matrix(effects))
    if effects.unit == Unit.VECTOR:
        return list(_vector(effects))
    return list(_scalar(effects) if effects.unit == Unit.SCALAR else _memory(effects))


def _all_of(effects: Effects, *roles: str) -> list[int]:
    return [each for role in roles for each in effects.sources.get(role, ())][:MOST_SOURCES]


def _dword(effects: Effects, role: str, number: int = 0) -> int:
    registers = effects.sources.get(role, ())
    return registers[number] if number < len(registers) else CLEAN


def _memory(effects: Effects) -> Iterator[Flow]:
    name, offset = effects.name, effects.item.fields.get("offset", 0)
    target = effects.targets.get("dst", [UNREAD])[0]
    if name == "ds_bpermute_b32":
        yield Flow(Rule.PULL, target, _all_of(effects, "data", "addr"), detail=offset)
    elif name == "ds_swizzle_b32":
        lanes = tuple(lane & 32 | swizzle_source(offset, lane & 31) for lane in range(64))
        yield Flow(Rule.SHUFFLE, target, _all_of(effects, "addr"), lanes=lanes)
    elif name != "ds_permute_b32":
        yield Flow(Rule.ANY, ADDRESS, _all_of(effects, "addr", "base", "soffset", "m0"))


def _matrix(effects: Effects) -> Iterator[Flow]:
    """Garbage in some rows of A is let pass: which results it spoils depends on the shape."""
    shape = MFMA.match(effects.name)
    is_plain = shape and not shape[4] and "old" not in effects.sources
    columns = int(shape[2]) if shape and is_plain else 0
    for number, target in enumerate(effects.targets["dst"]):
        addend = _dword(effects, "old" if "old" in effects.sources else "src2", number)
        sources = (_dword(effects, "src0"), _dword(effects, "src1"), addend)
        yield Flow(Rule.MATRIX, target, sources, detail=columns)


def _scalar(effects: Effects) -> Iterator[Flow]:
    name, targets = effects.name, effects.targets.get("dst", range(0))
    if name.startswith("s_cbranch_vcc"):
        yield Flow(Rule.NONZERO, BRANCH, (), VCC)
    elif name.startswith(("s_cbranch", "s_setpc", "s_swappc")):
        yield Flow(Rule.ANY, BRANCH, _all_of(effects, "scc", "src0"))
    elif name.startswith(("s_cselect", "s_cmov")):
        otherwise = "old" if name.startswith("s_cmov") else "src1"
        for n, target in enumerate(targets):
            sources = (_dword(effects, otherwise, n), _dword(effects, "src0", n))
            yield Flow(Rule.SELECT, target, sources, SCC, is_copy=True)
    elif logic := _SCALAR_LOGIC.match(name):
        yield from _scalar_logic(effects, *logic.groups("")[:3])
    else:
        yield from _arithmetic(effects, [*targets], [*effects.sources])
        if "scc" in effects.targets and not _MERGES.match(name):
            yield Flow(Rule.ANY, SCC, _all_of(effects, *effects.sources))


def _scalar_logic(effects: Effects, operation: str, negated: str, on_exec: str) -> Iterator[Flow]:
    """SCC is left initialised: compilers branch on the mask itself."""
    dst = effects.targets.get("dst", range(0))
    for n, target in enumerate(range(EXEC, EXEC + len(dst)) if on_exec else dst):
        sources = (_dword(effects, "src0", n), EXEC + n if on_exec else _dword(effects, "src1", n))
        if operation not in ("and", "nand", "or", "nor"):
            yield Flow(Rule.SCALAR_BITS, target, sources, is_copy=operation == "mov")
        elif CLEAN not in sources:
            inverted = {"": 0, "n1": 1, "n2": 2}[negated] ^ (3 if "or" in operation else 0)
            yield Flow(Rule.SCALAR_AND, target, sources, detail=inverted)
        elif operation == "and" and len(dst) == 1:
            yield Flow(Rule.ANY, target, sources)


def _vector(effects: Effects) -> Iterator[Flow]:
    name, fields = effects.name, effects.item.fields
    dst, roles = effects.targets.get("dst", range(0)), [*effects.sources]
    if name.startswith(("v_readlane", "v_readfirstlane", "v_writelane")):
        yield from _one_lane(effects)
    elif name == "v_swap_b32":
        yield Flow(Rule.ANY, dst[0], _all_of(effects, "src0"), is_copy=True)
        yield Flow(Rule.ANY, _dword(effects, "src0"), dst, is_copy=True)
    elif _keeps_a_part(effects) or _cancels(effects):
        return
    elif "dpp_ctrl" in fields:
        yield from _shuffled(effects, dst, [role for role in roles if role != "src2"])
    elif name.startswith("v_cndmask"):
        sources = (_dword(effects, "src0"), _dword(effects, "src1"))
        yield Flow(Rule.SELECT, dst[0], sources, _dword(effects, "src2"), is_copy=True)
    else:
        yield from _lane_by_lane(effects, dst, roles)


def _lane_by_lane(effects: Effects, dst: range, roles: list[str]) -> Iterator[Flow]:
    name, chooser = effects.name, CLEAN
    if name.startswith(("v_addc", "v_subb", "v_div_fmas")):
        chooser = _dword(effects, roles.pop(roles.index("vcc" if "vcc" in roles else "src2")))
    masks = [effects.targets.get(role, ()) for role in ("sdst", "exec")]
    if name.startswith("v_cmp"):
        masks.append(dst)
    else:
        yield from _arithmetic(effects, [*dst], roles, chooser)
    for mask in masks:
        for half, target in enumerate(mask):
            yield Flow(Rule.ANY, target, _all_of(effects, *roles), chooser, half=half)


def _keeps_a_part(effects: Effects) -> bool:
    fields, name = effects.item.fields, effects.name
    if fields.get("dst_sel", _WHOLE_DWORD) != _WHOLE_DWORD:
        return fields["dst_unused"] == _PRESERVE
    is_sliver = re.match(r"v_cvt\w*_(sr|[bf]p?[48]_b?f\d+$)|v_fma_mixhi", name)
    return fields.get("op_sel", 0) >= 8 or bool(is_sliver)


def _cancels(effects: Effects) -> bool:
    """x ^ x and x - x clear a register."""
    is_twice = effects.sources.get("src0") == effects.sources.get("src1")
    return is_twice and effects.name.startswith(("v_xor_b", "v_sub_u"))


def _one_lane(effects: Effects) -> Iterator[Flow]:
    rule = Rule.WRITE_LANE if effects.name.startswith("v_write") else Rule.READ_LANE
    number = effects.item.operands.get("src1")
    lane = number.bits & 63 if number else -1
    for target in effects.targets["dst"]:
        source, chooser = _dword(effects, "src0"), _dword(effects, "src1")
        yield Flow(rule, target, [source], chooser, lane, is_copy=True)


def _shuffled(effects: Effects, dst: range, roles: list[str]) -> Iterator[Flow]:
    fields = effects.item.fields
    try:
        sources = [source_lane(fields["dpp_ctrl"], lane) for lane in range(64)]
    except Unsupported:
        return
    rows, banks = fields["row_mask"], fields["bank_mask"]
    lanes = tuple(
        source if source is not None and rows >> lane // 16 & banks >> lane // 4 % 4 & 1 else -1
        for lane, source in enumerate(sources)
    )
    if len(dst) == 1 and not _MERGES.match(effects.name) and "cndmask" not in effects.name:
        yield Flow(Rule.SHUFFLE, dst[0], _all_of(effects, *roles), lanes=lanes)


def _arithmetic(
    effects: Effects, targets: list[int], roles: list[str], chooser: int = CLEAN
) -> Iterator[Flow]:
    name = effects.name
    if _FILLS_WITH_CONSTANTS.match(name) and not all(effects.sources.values()):
        return
    rule = Rule.ALL if _MERGES.match(name) else Rule.ANY
    for number, target in enumerate(targets):
        if sources := _sources_of_dword(effects, roles, number):
            yield Flow(rule, target, sources, chooser, is_copy=bool(_COPIES.match(name)))


def _sources_of_dword(effects: Effects, roles: list[str], number: int) -> list[int]:
    name, fields = effects.name, effects.item.fields
    if name == "v_pk_mov_b32":
        return [_dword(effects, f"src{number}", fields["op_sel"] >> number & 1)]
    if _COPIES.match(name):
        return [_dword(effects, "src0", number)]
    if name.startswith("v_pk_") and name.endswith("32"):
        selects = fields["op_sel_hi" if number else "op_sel"]
        return [_dword(effects, role, selects >> n & 1) for n, role in enumerate(sorted(roles))]
    if number == 0 and _WIDE_INTEGER.match(name):  # compilers leave high halves that do not matter
        return [each for role in roles for each in effects.sources[role][:1]]
    return _all_of(effects, *roles)
