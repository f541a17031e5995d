"""Following values through a kernel's code, to find what its branches and addresses come from.

A value's origins are a set of bits. The analysis errs towards too many, except that it takes the
code between a branch and its target for what the branch controls.
"""

import heapq
import pickle
import re
from collections import defaultdict
from functools import reduce
from operator import or_
from pathlib import Path

from engine.emulator.state import EXEC, M0, VCC
from engine.isa.instruction import Encoding, File, Instruction, Operand, Special
from engine.loader import KernelInfo
from engine.loader.descriptor import USER_SGPR_WIDTHS
from engine.sampling.control_flow import ControlFlow, writes_exec
from engine.support import disk_cache
from engine.support.sources import digest_of_sources

LANE = 1  # the thread's place in its workgroup
GROUP = 2  # the workgroup's id
ERRATIC = 4  # that id, in a way that could single out a few workgroups
DATA = 8  # what a buffer holds
IMAGE = 16  # the address of the code, and so of its variables
_ARGUMENTS = 32  # the address of the arguments
_SHIFTED = 64  # which has been moved, so that what is loaded through it has no name
UNNAMED = 128  # such an argument
# Then comes a bit for each dword of the arguments, and another for each that does more to a value
# than move it by the same amount in all threads.
ARGUMENT_SHIFT, MOST_DWORDS = 8, 1024
ALL_DWORDS = (1 << MOST_DWORDS) - 1
_VARYING = LANE | GROUP | DATA

_SCC, _FIRST_VGPR, _FIRST_AGPR, _LDS, _SCRATCH = 128, 256, 512, 768, 769
_TRAP_IDS = range(116, 119)  # ttmp8 to ttmp10
_SPECIAL_REGISTERS = {Special.SCC: _SCC, Special.VCCZ: VCC, Special.EXECZ: EXEC}
_CONDITIONS = {"scc": _SCC, "vcc": VCC, "exe": EXEC}
_GLOBAL = (Encoding.SMEM, Encoding.FLAT, Encoding.GLOBAL, Encoding.MUBUF, Encoding.MTBUF)
_ADDS = re.compile(r"._(mov|accvgpr|read\w*lane|writelane|pk_mov|(add|sub)(?!.*f(16|32|64)))")
_SCALES = re.compile(r"._(mul|mad|lshl|ashr|lshr)(?!.*f(16|32|64))")
_KEEPS_ORDER = re.compile(r"._(min|max|and|or|xor|not|bfe|sext|cmp|bitcmp|xad)(?!.*f(16|32|64))")
_ACCUMULATES = re.compile(r".*mac_|v_dot\dc|v_writelane|s_(add|mul)k|s_cmov|s_bitset|.*_d16|v_swap")
_READS_SCC = re.compile(r"s_(addc|subb|cselect|cmov)")
_KEEPS_SCC = re.compile(
    r"s_(mov|mul|cselect|cmov|bfm|pack|getpc|sext|brev|ff|flbit|bitset|[gs]etreg)"
)

_SECTION, _LONGEST_UNCACHED = "origins", 300  # each point of a sweep would work them out again

State = dict[int, int]


def _registers(operand: Operand | None) -> range:
    if operand is None or operand.file == File.CONSTANT:
        return range(0)
    if operand.file == File.SPECIAL:
        register = _SPECIAL_REGISTERS.get(Special(operand.index))
        return range(0) if register is None else range(register, register + 1)
    first = operand.index + {File.SGPR: 0, File.VGPR: _FIRST_VGPR}.get(operand.file, _FIRST_AGPR)
    return range(first, first + operand.dwords)


def _read(state: State, *operands: Operand | None) -> int:
    return reduce(or_, (state.get(each, 0) for item in operands for each in _registers(item)), 0)


def _shaping(origins: int) -> int:
    return (origins >> ARGUMENT_SHIFT & ALL_DWORDS) << ARGUMENT_SHIFT + MOST_DWORDS


def _erratic(origins: int) -> int:
    origins |= _shaping(origins) if origins & _VARYING else 0
    return origins | ERRATIC if origins & GROUP else origins


class Origins:
    """By the index of an instruction: those of its condition, or of its address."""

    def __init__(self, flow: ControlFlow, kernel: KernelInfo) -> None:
        self.conditions: dict[int, int] = defaultdict(int)
        self.addresses: dict[int, int] = defaultdict(int)  # in global memory
        self.lane_choices = 0  # of EXEC, and of addresses in LDS
        self._flow, first = flow, _first_state(kernel)
        name = len(flow.instructions) > _LONGEST_UNCACHED and _digest(flow, first)
        if name and (known := disk_cache.read(_SECTION, name)):
            self.conditions, self.addresses, self.lane_choices = pickle.loads(known)
            return
        self._results = [self._results_of(item) for item in flow.instructions]
        self._solve(first)
        if name:
            found = (self.conditions, self.addresses, self.lane_choices)
            disk_cache.write(pickle.dumps(found), _SECTION, name)

    def _solve(self, first: State) -> None:
        flow = self._flow
        rejoins = {index: flow.rejoin(index) for index in range(len(flow.instructions))}
        joins = {
            target
            for index, each in enumerate(flow.successors)
            for target in each
            if target != index + 1
        }
        joins |= {each for each in rejoins.values() if each is not None}
        states, pending = {flow.entry: first}, [flow.entry]

        def merge(target: int, state: State) -> None:
            known = states.get(target)
            merged = dict(state)
            for register, origins in (known or {}).items():
                merged[register] = merged.get(register, 0) | origins
            if merged != known and target not in pending:
                heapq.heappush(pending, target)
            states[target] = merged

        while pending:
            index = heapq.heappop(pending)
            state = dict(states[index])
            while True:
                self._step(index, state)
                if (rejoin := rejoins[index]) is not None:
                    merge(
                        rejoin, self._steered(state, state.get(EXEC, 0), range(index + 1, rejoin))
                    )
                if flow.successors[index] != (index + 1,) or index + 1 in joins:
                    break
                index += 1
            for target in flow.successors[index]:
                merge(target, self._along_edge(index, target, state))

    def _along_edge(self, index: int, target: int, state: State) -> State:
        condition = self.conditions.get(index, 0)
        left = [loop for loop in self._flow.loops if index in loop.body and target not in loop.body]
        if left:
            return self._steered(state, condition, max((loop.body for loop in left), key=len))
        return self._steered(state, condition, range(index + 1, target))

    def _steered(self, state: State, condition: int, skipped: range | frozenset[int]) -> State:
        """What some code writes depends on whether it runs, and how often."""
        condition = _erratic(condition & (_VARYING | ERRATIC))
        if not condition or not skipped:
            return state
        written = {each for index in skipped for each in self._results[index]} - {EXEC, EXEC + 1}
        return state | {register: state.get(register, 0) | condition for register in written}

    @staticmethod
    def _results_of(item: Instruction) -> list[int]:
        return [*_registers(item.operands.get("dst")), *_registers(item.operands.get("sdst"))]

    def _step(self, index: int, state: State) -> None:
        item = self._flow.instructions[index]
        if item.name.startswith("s_cbranch_"):
            self.conditions[index] |= state.get(_CONDITIONS.get(item.name[10:13], _SCC), 0)
        elif item.encoding in (*_GLOBAL, Encoding.DS, Encoding.SCRATCH):
            self._access(index, item, state)
        elif item.encoding != Encoding.SOPP:
            self._compute(index, item, state)

    def _access(self, index: int, item: Instruction, state: State) -> None:
        operands, results = item.operands, self._results[index]
        address = _read(state, *map(operands.get, ("addr", "base", "soffset")))
        stored = _read(state, operands.get("data"), operands.get("data1"))
        if item.encoding not in _GLOBAL:
            self.lane_choices |= address
            space = _LDS if item.encoding == Encoding.DS else _SCRATCH
            is_shuffle = "permute" in item.name or "swizzle" in item.name
            loaded = LANE | address | (stored if is_shuffle else state.get(space, 0))
            if stored and not is_shuffle:
                state[space] = state.get(space, 0) | stored
        elif address == _ARGUMENTS:
            first = ARGUMENT_SHIFT + item.fields.get("offset", 0) // 4
            state.update({each: 1 << first + n % MOST_DWORDS for n, each in enumerate(results)})
            return
        elif address & _ARGUMENTS:
            loaded = _erratic(address & ~(_ARGUMENTS | _SHIFTED)) | UNNAMED
        else:
            self.addresses[index] |= address
            loaded = DATA
            if item.fields.get("lds") or "_lds_" in item.name or item.encoding == Encoding.FLAT:
                state[_LDS] = state.get(_LDS, 0) | DATA
                results = results if item.encoding == Encoding.FLAT else []
        state.update(dict.fromkeys(results, loaded))

    def _compute(self, index: int, item: Instruction, state: State) -> None:
        name, operands, results = item.name, item.operands, self._results[index]
        if name in ("s_mov_b64", "v_mov_b64") and len(pair := _registers(operands["src0"])) == 2:
            state.update(
                {to: state.get(source, 0) for to, source in zip(results, pair, strict=False)}
            )
            return
        sources = [each for role, each in operands.items() if "dst" not in role]
        sets_exec = writes_exec(item)
        if not sets_exec and len(sources) > 1:  # masking a condition adds nothing to it
            sources = [each for each in sources if _registers(each)[:1] != range(EXEC, EXEC + 1)]
        elif name == "s_or_b64":  # lanes come back: EXEC is again what it was
            sources = [each for each in sources if each.index != EXEC]
        origins = _combine(name, [_read(state, each) for each in sources])
        if _ACCUMULATES.match(name) or "dst_unused" in item.fields or "dpp_ctrl" in item.fields:
            origins |= _read(state, operands.get("dst"))
        if _READS_SCC.match(name):
            flag = state.get(_SCC, 0)
            origins |= flag if name.startswith(("s_addc", "s_subb")) else _erratic(flag)
        if name == "s_getpc_b64":
            origins = IMAGE
        elif name.startswith("v_mbcnt"):
            origins |= LANE
        elif name.startswith(("s_getreg", "s_mem", "s_movrel", "s_set_gpr_idx")):
            origins |= DATA | state.get(M0, 0)
        if origins & _ARGUMENTS and "mov" not in name:
            origins |= _SHIFTED

        before = state.get(EXEC, 0)
        state.update(dict.fromkeys(results, before if "saveexec" in name else origins))
        if sets_exec:
            is_narrowed = ("exec_" in name and not name.startswith("s_or_")) or "cmpx" in name
            state[EXEC] = state[EXEC + 1] = origins | before * is_narrowed
            self.lane_choices |= origins
        if name.startswith("s_") and not _KEEPS_SCC.match(name):
            state[_SCC] = origins


def _digest(flow: ControlFlow, first: State) -> str:
    words = [(item.offset, (item.original or item).word) for item in flow.instructions]
    code = repr((flow.instructions[0].arch, words, flow.entry, first))
    return disk_cache.digest(digest_of_sources(Path(__file__)), code)


def _combine(name: str, sources: list[int]) -> int:
    origins = reduce(or_, sources, 0)
    if _ADDS.match(name):
        return origins
    if _SCALES.match(name) and len(sources) > 1:
        first, second, *_ = sources
        origins |= _shaping(first) if second & _VARYING else 0
        return origins | (_shaping(second) if first & _VARYING else 0)
    if _KEEPS_ORDER.match(name):
        return origins | (_shaping(origins) if origins & _VARYING else 0)
    if name.startswith(("v_cndmask", "s_cselect")):
        return origins | _erratic(reduce(or_, sources[2:], 0))
    return _erratic(origins)


def _first_state(kernel: KernelInfo) -> State:
    descriptor, register = kernel.descriptor, 0
    state = {_FIRST_VGPR: LANE}
    pointers = {"kernarg_segment_ptr": _ARGUMENTS, "dispatch_ptr": _ARGUMENTS | _SHIFTED}
    for name in descriptor.user_sgprs:
        for _ in range(USER_SGPR_WIDTHS[name]):
            state[register] = pointers.get(name, 0)
            register += 1
    for dword in range(descriptor.preload_dwords):
        state[register + dword] = 1 << ARGUMENT_SHIFT + descriptor.preload_offset_dwords + dword
    state |= dict.fromkeys(_TRAP_IDS, GROUP)
    for axis in range(sum(descriptor.workgroup_ids)):
        state[descriptor.user_sgpr_count + axis] = GROUP
    return state
