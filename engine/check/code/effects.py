"""The registers that an instruction reads and writes, and the queues in which it waits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from engine.emulator.state import EXEC, M0, VCC
from engine.isa.instruction import Encoding, File, Instruction, Operand, Special
from engine.isa.modifier_syntax import WAIT_COUNTERS
from engine.loader import KernelInfo

# One series numbers all registers: the SGPRs, these, and then the VGPRs with the AGPRs.
SCC = 128
HARDWARE = 129  # stands for those of s_setreg and s_getreg
FIRST_VECTOR = 140  # the numbers before it are free for values that are in no register


class Unit(Enum):
    SCALAR = auto()
    VECTOR = auto()
    MATRIX = auto()
    SCALAR_MEMORY = auto()
    LDS = auto()
    VECTOR_MEMORY = auto()


class Queue(IntEnum):
    """How s_waitcnt proves an operation done: by those that followed it, or only by a 0."""

    VM = 0
    LDS = 1
    ANY_VM = 2
    ANY_LGKM = 3


COUNTERS = ("vmcnt", "lgkmcnt")  # of Queue.VM and Queue.LDS
COUNTER_LIMITS = (63, 15)  # a wave stalls before it has more than one more outstanding

_UNITS = {
    Encoding.SMEM: Unit.SCALAR_MEMORY,
    Encoding.DS: Unit.LDS,
    Encoding.MATRIX: Unit.MATRIX,
    **dict.fromkeys(
        (Encoding.FLAT, Encoding.GLOBAL, Encoding.SCRATCH, Encoding.MUBUF, Encoding.MTBUF),
        Unit.VECTOR_MEMORY,
    ),
}
_SPECIALS: dict[int, int] = {Special.SCC: SCC, Special.VCCZ: VCC, Special.EXECZ: EXEC}
_READS_DST = re.compile(r"\w+mac_|v_dot\dc|s_(add|mul)k|s_cmov|s_bitset|v_\w*swap|v_cvt_pkaccum")
_READS_SCC = re.compile(r"s_(addc|subb|cselect|cmov|cbranch_scc)")
_SETS_SCC = re.compile(
    r"s_(add|sub|min|max|abs|n?and|n?or|xn?or|not|lsh|ashr|bfe|bcnt|wqm|quadmask)(?!.*_(f32|u64)$)"
    r"|s_(bit)?cmp|s_bfe"
)
_READS_M0 = re.compile(r"._movrel|s_sendmsg|ds_\w+_addtid|ds_append|ds_consume")


def bits_of(registers: Iterable[int]) -> int:
    return sum(1 << register for register in set(registers))


@dataclass(frozen=True, eq=False)
class Effects:
    """Instructions that are alike share one, so `item` does not tell where they are."""

    item: Instruction
    unit: Unit
    sources: dict[str, range]  # by role; old, scc, vcc, exec and m0 for those that have none
    targets: dict[str, range]
    reads: int  # a bit for each register
    writes: int
    counts_in: tuple[Queue, ...]  # those that it lengthens
    waits_in: tuple[Queue, ...]  # those in which it must be proved done
    wait_counts: tuple[int, ...]  # of s_waitcnt, for each of COUNTERS

    @property
    def name(self) -> str:
        return self.item.name

    def read_as(self, *roles: str) -> int:
        return bits_of(register for role in roles for register in self.sources.get(role, ()))


def effects_of(instructions: list[Instruction], kernel: KernelInfo) -> list[Effects]:
    known: dict[object, Effects] = {}
    found = []
    for item in instructions:
        key = (item.name, *item.operands.items(), *item.fields.items())
        if key not in known:
            known[key] = _effects(item, kernel)
        found.append(known[key])
    return found


def loads_to_lds(item: Instruction) -> bool:
    return bool(item.fields.get("lds")) or "_load_lds_" in item.name


def _effects(item: Instruction, kernel: KernelInfo) -> Effects:
    unit = _UNITS.get(item.encoding, Unit.VECTOR if item.name[0] == "v" else Unit.SCALAR)
    named = {role: _registers(operand, kernel) for role, operand in item.operands.items()}
    end = FIRST_VECTOR + kernel.vgprs
    if item.encoding == Encoding.ILLEGAL or any(each.stop > end for each in named.values()):
        item, unit, named = Instruction(item.offset, 4, "illegal", item.encoding), Unit.SCALAR, {}
    targets: dict[str, range] = {role: named.pop(role) for role in ("dst", "sdst") if role in named}
    sources = named | _implied_sources(item, targets)
    targets |= _implied_targets(item, named)
    reads, writes = (
        bits_of(register for each in group.values() for register in each)
        for group in (sources, targets)
    )
    counts = tuple(WAIT_COUNTERS[name].read(item.fields.get("simm16", 0)) for name in COUNTERS)
    wait_counts = counts if item.name == "s_waitcnt" else ()
    return Effects(item, unit, sources, targets, reads, writes, *_queues(item, unit), wait_counts)


def _registers(operand: Operand, kernel: KernelInfo) -> range:
    if operand.file == File.SPECIAL and operand.index in _SPECIALS:
        return _span(_SPECIALS[operand.index])
    firsts = {File.SGPR: 0, File.VGPR: FIRST_VECTOR, File.AGPR: FIRST_VECTOR + kernel.accum_offset}
    if operand.file not in firsts:
        return range(0)
    return _span(firsts[operand.file] + operand.index, operand.dwords)


def _span(first: int, count: int = 1) -> range:
    return range(first, first + count)


def _implied_sources(item: Instruction, targets: dict[str, range]) -> dict[str, range]:
    name = item.name
    implied = {
        "old": _READS_DST.match(name) and targets.get("dst"),
        "scc": _READS_SCC.match(name) and _span(SCC),
        "vcc": name.startswith(("v_div_fmas", "s_cbranch_vcc")) and _span(VCC, 2),
        "m0": (_READS_M0.match(name) or loads_to_lds(item)) and _span(M0),
        "hardware": name.startswith("s_getreg") and _span(HARDWARE),
    }
    return {role: registers for role, registers in implied.items() if registers}


def _implied_targets(item: Instruction, named: dict[str, range]) -> dict[str, range]:
    name = item.name
    sets_exec = "exec_" in name or name.startswith("v_cmpx")
    implied = {
        "scc": _SETS_SCC.match(name) and _span(SCC),
        "exec": sets_exec and _span(EXEC, 2),
        "src0": name[0] == "v" and "swap" in name and named.get("src0"),
        "m0": name.startswith("s_set_gpr_idx") and not name.endswith("off") and _span(M0),
        "hardware": name.startswith(("s_setreg", "s_setvskip")) and _span(HARDWARE),
    }
    return {role: registers for role, registers in implied.items() if registers}


def _queues(item: Instruction, unit: Unit) -> tuple[tuple[Queue, ...], tuple[Queue, ...]]:
    if item.arch == "gfx1251":  # whose counters are not modelled
        return (), ()
    if item.encoding == Encoding.FLAT:
        return (Queue.VM, Queue.LDS), (Queue.ANY_VM, Queue.ANY_LGKM)
    if unit == Unit.SCALAR_MEMORY:
        return (), (Queue.ANY_LGKM,)
    own = {Unit.VECTOR_MEMORY: (Queue.VM,), Unit.LDS: (Queue.LDS,)}.get(unit, ())
    return own, own
