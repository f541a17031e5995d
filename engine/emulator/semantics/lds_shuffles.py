"""DS instructions that exchange data between lanes. An inactive source gives 0."""

from functools import partial, reduce
from operator import or_

from engine.emulator.access.transfers import Transfer, move, staged
from engine.emulator.codegen.flow import each_lane, first_match
from engine.emulator.codegen.jit import jit
from engine.emulator.codegen.maths import any_lane, concatenate, to_conditions, vector_of, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.memory_operands import begin_access
from engine.emulator.handlers.registry import define, handles
from engine.emulator.semantics.lds import at_address
from engine.emulator.state import Access

_GROUP = 16  # lanes that a transposing read works across
_FEW_BLOCKS = 4  # host vectors to a register, all of which are quicker to try than to choose from


def _from_active_lanes(context: Context, role: str) -> Value:
    return where(to_conditions(context.exec_mask, context.lanes), context.read(role), 0)


def _lane_offsets(context: Context) -> Value:
    return context.read("addr") + context.input("offset", U32) & 4 * (context.lanes - 1)


@handles("ds_bpermute_b32")
def _pull(context: Context) -> None:
    sources, width = staged(_from_active_lanes(context, "data")), jit().vector_dwords
    offsets, size = staged(_lane_offsets(context)), 4 * width
    starts = range(0, 4 * context.lanes, size)
    wanted = [(offsets + start).load(U32, width) for start in starts]
    if len(starts) <= _FEW_BLOCKS:
        context.write("dst", concatenate([_picked_from_all(sources, starts, w) for w in wanted]))
        return
    leads = [(offsets + start).load(U32) & -size for start in starts]
    within = [own ^ lead for own, lead in zip(wanted, leads, strict=True)]
    with first_match() as case:
        # In a butterfly or a broadcast each block of lanes reads from one, as a host can.
        with case(~any_lane(reduce(or_, within) >= size)):
            blocks = [(sources + lead).load(U32, width) for lead in leads]
            context.write("dst", concatenate(list(map(_picked, blocks, within))))
        results = context.registers("dst", 1)
        move(Transfer(Access.LOAD, 4), context.wave, sources, offsets, context.exec_mask, results)


def _picked(block: Value, offsets: Value) -> Value:
    lanes = offsets >> 2
    return vector_of((block[lanes[n]] for n in range(block.lanes)), block.lanes)


def _picked_from_all(sources: Pointer, starts: range, offsets: Value) -> Value:
    within = offsets & starts.step - 1
    found = U32(0).splat(offsets.lanes)
    for start in starts:
        picked = _picked((sources + start).load(U32, offsets.lanes), within)
        found = where(offsets >= start, picked, found)
    return found


@handles("ds_permute_b32")
def _push(context: Context) -> None:
    data, offsets = context.registers("data", 1), staged(_lane_offsets(context))
    slots = staged(U32(0).splat(context.lanes))
    with each_lane(context.exec_mask) as lane:
        (slots + (offsets + lane * 4).load(U32)).store((data + lane * 4).load(U32))
    context.write("dst", slots.load(U32, context.lanes))


def swizzle_source(pattern: int, lane: int) -> int:
    """The lane that `lane` reads, both counted within their 32."""
    mask = pattern & 31
    if pattern >= 0xE000:
        reversed_lane = int(f"{lane:05b}"[::-1], 2)
        return reversed_lane >> mask.bit_count() | lane & mask
    if pattern >= 0xC000:
        distance = (pattern >> 5 & 31) * (-1 if pattern & 0x400 else 1)
        return lane & mask | (lane + distance) & ~mask & 31
    if pattern >= 0x8000:
        return lane & ~3 | pattern >> 2 * (lane & 3) & 3
    return (lane & mask | pattern >> 5 & 31) ^ pattern >> 10


@handles("ds_swizzle_b32", inputs=())
def _swizzle(context: Context) -> None:
    pattern = context.field("offset")
    sources = [lane & 32 | swizzle_source(pattern, lane & 31) for lane in range(context.lanes)]
    context.write("dst", _from_active_lanes(context, "addr").shuffle(sources))


def _read_transposed(size: int, bits: int, context: Context) -> None:
    """What 16 lanes read, end to end, is a matrix of 16 columns. Each lane keeps one column."""
    begin_access(context)
    lanes, transfer, per_lane = context.lanes, Transfer(Access.LOAD, size), 8 * size // bits
    columns = [U32(0).splat(lanes)] * transfer.dwords
    registers = staged(*columns)
    at_address(context, transfer, registers)
    loaded = concatenate(context.load_registers(registers, transfer.dwords))
    positions = [lane % per_lane * bits for lane in range(lanes)]
    shifts = U32.vector(position % 32 for position in positions)
    for row in range(per_lane):
        owners = [n - n % _GROUP + (row * _GROUP + n % _GROUP) // per_lane for n in range(lanes)]
        sources = [positions[n] // 32 * lanes + owner for n, owner in enumerate(owners)]
        low = loaded.shuffle(sources)
        high = loaded.shuffle((n + lanes) % loaded.lanes for n in sources) if 32 % bits else low
        element = intrinsic("fshr", high, low, shifts).field(0, bits)
        dword, shift = divmod(row * bits, 32)
        columns[dword] |= element << shift
        if shift + bits > 32:
            columns[dword + 1] |= element >> 32 - shift
    context.write_dwords("dst", columns)


for _size, _bits in ((8, 16), (8, 8), (8, 4), (12, 6)):
    define(f"ds_read_b{8 * _size}_tr_b{_bits}", partial(_read_transposed, _size, _bits))
