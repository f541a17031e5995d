"""Following uninitialised values through a wave's registers: see code/flows.py.

An SGPR's 32 bits of garbage are kept twice, side by side, so that any register can be tested
against EXEC.
"""

from typing import Any

from engine.check.code.effects import FIRST_VECTOR, SCC
from engine.check.code.flows import ADDRESS, BRANCH, CLEAN, IN_TRANSIT, MOST_SOURCES, Rule
from engine.check.findings import Kind
from engine.check.run.notes import note
from engine.check.run.records import (
    CAUSE_BITS,
    COMPUTED,
    NONE,
    WAVE_STATE_BYTES,
    Cause,
    exec_of,
    flow_in,
    scalar_pair,
    state_at,
)
from engine.emulator.scheduler import wave_at
from engine.emulator.state import VGPR_BYTES, WAVE
from engine.support.native import i64_at, inlined, internal, lowest_bit, word

VGPRS = WAVE.itemsize
FIRST_LANED = IN_TRANSIT.start  # registers from here on have lanes
_LOW = 0xFFFF_FFFF
# Where garbage arrived, for a note's detail.
AT_BRANCH, AT_ADDRESS, AT_STORE = range(3)


@inlined
def garbage_of(state: int) -> Any:
    return i64_at(state + WAVE_STATE_BYTES)


@inlined
def origins_of(check: Any, state: int) -> Any:
    return i64_at(state + check.origins_offset)


@inlined
def as_data(garbage: Any, register: int) -> int:
    """The lanes to which a register gives garbage."""
    bits = garbage[register]
    return bits if register >= FIRST_LANED or bits == -1 else 0


@inlined
def _as_mask(garbage: Any, register: int) -> int:
    if register >= SCC:
        return garbage[register]
    return garbage[register] & _LOW | garbage[register + 1] & ~_LOW


@inlined
def _twice(bits: int) -> int:
    return bits & _LOW | bits << 32


@inlined
def report(check: Any, me: Any, origin: int, index: int, lane: int, arrival: int) -> None:
    cause = Cause.REGISTER.value if origin == NONE else origin & COMPUTED - 1
    kind = Kind.LDS_OUT_OF_RANGE if cause == Cause.OUT_OF_RANGE else Kind.UNINITIALISED
    first = index if origin == NONE else origin >> CAUSE_BITS
    found = note(check, me, kind.value, first, index, lane)
    if found.detail == NONE:
        found.detail = arrival << CAUSE_BITS | cause


@inlined
def clear_targets(garbage: Any, step: Any, active: int) -> None:
    kept = ~(active | step.writes_all)
    for register in range(step.target, step.target + step.target_count):
        garbage[register] &= kept
    for number in range(len(step.scalar_targets)):
        garbage[step.scalar_targets[number]] = 0


@internal
def _between_lanes(wave_address: int, garbage: Any, flow: Any, active: int) -> int:
    first, second, result = flow.sources[0], flow.sources[1], 0
    moved, others = as_data(garbage, first) & active, 0
    for number in range(1, MOST_SOURCES):
        others |= as_data(garbage, flow.sources[number])
    for lane in range(64):
        source = flow.lanes[lane] + 0
        if flow.rule == Rule.PULL:
            address = word(wave_address + VGPRS + (second - FIRST_VECTOR) * VGPR_BYTES, lane)
            source = address + flow.detail >> 2 & (63 if active >> 32 else 31)
        if source >= 0 and active >> source & 1:
            result |= ((moved >> source | others >> lane) & 1) << lane
    return result


@inlined
def _in_matrix(garbage: Any, flow: Any) -> int:
    columns, width = as_data(garbage, flow.sources[1]), 32
    while flow.detail and width >= flow.detail:
        columns |= columns << width | columns >> width & (1 << 64 - width) - 1
        width >>= 1
    spoilt = -1 if garbage[flow.sources[0]] == -1 else columns if flow.detail else 0
    return spoilt | as_data(garbage, flow.sources[2])


@inlined
def _result(wave_address: int, garbage: Any, flow: Any, active: int) -> int:
    wave, rule, chooser = wave_at(wave_address), flow.rule, flow.chooser
    first, second = flow.sources[0], flow.sources[1]
    if rule == Rule.ANY or rule == Rule.ALL:
        some, every = _as_mask(garbage, chooser), -1
        for number in range(MOST_SOURCES):
            some |= as_data(garbage, flow.sources[number])
            every &= as_data(garbage, flow.sources[number])
        return some if rule == Rule.ANY else every
    if rule == Rule.SELECT:
        chosen = scalar_pair(wave, chooser) if chooser < SCC else -1 if wave.scc else 0
        taken = as_data(garbage, first) & ~chosen | as_data(garbage, second) & chosen
        return 0 if chooser == CLEAN else taken | _as_mask(garbage, chooser)
    if rule == Rule.SCALAR_BITS:
        return garbage[first] | garbage[second]
    if rule == Rule.SCALAR_AND:
        a = _twice(scalar_pair(wave, first)) ^ -(flow.detail & 1)
        b = _twice(scalar_pair(wave, second)) ^ -(flow.detail >> 1)
        return garbage[first] & (garbage[second] | b) | garbage[second] & a
    if rule == Rule.NONZERO:
        unsure = _as_mask(garbage, chooser)
        return 0 if scalar_pair(wave, chooser) & ~unsure or not unsure & active else -1
    if rule == Rule.MATRIX:
        return _in_matrix(garbage, flow)
    if rule == Rule.SHUFFLE or rule == Rule.PULL:
        return _between_lanes(wave_address, garbage, flow, active)
    lane = scalar_pair(wave, chooser) if chooser < SCC else flow.detail + 0
    lane = (lowest_bit((active,)) if chooser == CLEAN and lane < 0 else lane) & 63
    if rule == Rule.READ_LANE:
        return -(garbage[first] >> lane & 1)
    return garbage[flow.target] & ~(1 << lane) | as_data(garbage, first) & 1 << lane


@inlined
def _origin(check: Any, state: int, flow: Any, index: int, lanes: int) -> int:
    garbage, register = garbage_of(state), flow.chooser + 0
    if not garbage[register] and register < SCC:
        register += 1
    if not garbage[register]:
        register = flow.target + 0
    for number in range(MOST_SOURCES - 1, -1, -1):
        if garbage[flow.sources[number]] & lanes:
            register = flow.sources[number] + 0
    origin = origins_of(check, state)[register]
    origin = index << CAUSE_BITS if origin == NONE else origin
    return origin if flow.is_copy else origin | COMPUTED


@internal
def pass_on_garbage(check: Any, wave_address: int, step: Any, index: int) -> None:
    """For an instruction that reads some. It may overwrite its sources, so it reads all first."""
    wave = wave_at(wave_address)
    state = wave.own_step_state
    me, garbage, active = state_at(state), garbage_of(state), exec_of(wave) & check.wave_lanes
    for number in range(step.flow_count):
        flow = flow_in(check.flows, step.first_flow + number)
        result = _result(wave_address, garbage, flow, active) & (active | step.reads_all)
        is_own_lane = flow.rule < Rule.READ_LANE
        check.results[number] = result
        if result:
            lanes = result if is_own_lane else -1
            check.result_origins[number] = _origin(check, state, flow, index, lanes)
    clear_targets(garbage, step, active)
    for number in range(step.flow_count):
        flow = flow_in(check.flows, step.first_flow + number)
        result, target = check.results[number], flow.target
        if flow.half >= 0:
            result = _twice(result >> 32 * flow.half)
        if not result:
            continue
        if BRANCH <= target <= BRANCH + 1 or target == ADDRESS:
            lane = lowest_bit((result,)) % 32 + 32 * (target == BRANCH + 1)
            lane = lowest_bit((result,)) if target == ADDRESS else lane
            lane = NONE if result == -1 and step.reads_all else lane
            arrival = AT_ADDRESS if target == ADDRESS else AT_BRANCH
            me.now = check.clock = check.clock + (number == 0)
            report(check, me, check.result_origins[number], index, lane, arrival)
        else:
            garbage[target] |= result
            origins_of(check, state)[target] = check.result_origins[number]
