"""D = A B + C on matrices that are spread over the lanes of vector registers.

A and B are first unpacked to arrays of floats with one row for each k. A row of C or D lies in
neighbouring lanes of one register, so the product is a sum of B's rows, times elements of A.
"""

import math
from functools import reduce
from itertools import product
from typing import Literal, NamedTuple

from engine.emulator.codegen.flow import Variable, repeat, shared, when
from engine.emulator.codegen.maths import (
    any_lane,
    fma,
    is_finite,
    join,
    maximum,
    minimum,
    split,
    where,
)
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.small_floats import Format, decode
from engine.emulator.codegen.values import F16, F32, F64, I32, U16, U32, U64, Type, Value, intrinsic
from engine.emulator.handlers.aligned_sums import AlignedSums
from engine.emulator.state import VGPR_BYTES

Element = str | Format

LANES = 64
SCALE_BLOCK = 32  # elements along K that share a scale
NAN_SCALE = 0xFF
_WIDTHS = {"f64": 64, "f32": 32, "xf32": 32, "f16": 16, "bf16": 16, "i8": 8, "pick": 2}
_ACCUMULATOR_BYTES = 512  # eight AVX-512 registers: enough to hide the latency of an FMA
_UNROLL = 4
_LARGEST_F32 = 2.0**128 - 2.0**104


def element_bits(element: Element) -> int:
    return element.bits if isinstance(element, Format) else _WIDTHS[element]


class Tile(NamedTuple):
    """`blocks` independent products of a `size` x `depth` and a `depth` x `size` matrix."""

    size: int
    depth: int
    blocks: int
    result: Type

    @property
    def width(self) -> int:
        """The lanes that hold one k of A or B."""
        return self.size * self.blocks

    @property
    def elements_per_lane(self) -> int:
        return self.depth * self.width // LANES

    @property
    def result_dwords(self) -> int:
        return self.size * self.width * self.result.bits // 32 // LANES

    @property
    def working_type(self) -> Type:
        """Sums of at most 64 products of bytes are exact in f32."""
        return F64 if self.result == F64 else F32

    @property
    def row_bytes(self) -> int:
        """Of one k of A or B, unpacked."""
        return self.width * self.working_type.bits // 8

    def row_offset(self, block: Value, row: Value) -> Value:
        """Where a row of C or D starts, in bytes from its first register."""
        if self.result == F64 and self.size == 16:
            register, lane = row // 4 * 2, row % 4 * 16
        elif self.result == F64:
            register, lane = U32(0), block * 4 + row * 16
        elif self.size == 32:
            register, lane = block * 16 + row // 8 * 4 + row % 4, row // 4 % 2 * 32
        elif self.size == 16:
            register, lane = block * 4 + row % 4, row // 4 * 16
        else:
            register, lane = row, block * 4
        return register * VGPR_BYTES + lane * 4


def _element_at(tile: Tile, element: Element, registers: Pointer, slot: Value) -> Value:
    """One element of every lane. A lane's registers form one little-endian string of bits."""
    bits = element_bits(element)
    number, shift = slot * bits // 32, slot * bits % 32
    dword = (registers + number * VGPR_BYTES).load(U32, LANES)
    if 32 % bits:
        last = tile.elements_per_lane * bits // 32 - 1
        following = (registers + minimum(number + 1, last) * VGPR_BYTES).load(U32, LANES)
        if element == "f64":
            return join(dword, following).view(F64)
        dword = intrinsic("fshr", following, dword, shift)
    elif bits < 32:
        dword >>= shift
    if isinstance(element, Format):
        return decode(dword, element)
    if element == "pick":  # the distance to a row of B
        return (dword & 3) * tile.row_bytes
    if element == "f16":
        return dword.to(U16).view(F16).to(F32)
    if element == "i8":
        return dword.signed.field(0, 8).to(F32)
    if element == "bf16":
        return (dword << 16).view(F32)
    return (dword & ~0x1FFF if element == "xf32" else dword).view(F32)


@shared
def _unpack(tile: Tile, element: Element, registers: Pointer, rows: Pointer) -> None:
    groups = LANES // tile.width
    # A lane holds consecutive k, except that 32 bytes are two runs of 16.
    run = tile.elements_per_lane
    if run * element_bits(element) == 256:
        run //= 2
    with repeat(tile.elements_per_lane) as slot:
        values = _element_at(tile, element, registers, slot)
        first = rows + (slot // run * run * groups + slot % run) * tile.row_bytes
        for group in range(groups):
            lanes = range(group * tile.width, (group + 1) * tile.width)
            (first + group * run * tile.row_bytes).store(values.shuffle(lanes))


def unpack(tile: Tile, element: Element, registers: Pointer) -> Pointer:
    rows = Pointer.on_stack(tile.depth * tile.row_bytes)
    _unpack(tile, element, registers, rows)
    return rows


def unpack_scales(bytes_: Value) -> Pointer:
    """E8M0 scales as f64, in which a product of two cannot overflow."""
    scales = Pointer.on_stack(8 * LANES)
    powers = (bytes_.to(U64) + (1023 - 127) << 52).view(F64)
    scales.store(where(bytes_ == NAN_SCALE, math.nan, powers))
    return scales


class Broadcast(NamedTuple):
    """Each group of `2 ** cbsz` blocks takes A from its block number `abid`."""

    cbsz: int = 0
    abid: int = 0


class _Strip(NamedTuple):
    """Where the factors of some rows of one block start, as they are unpacked."""

    tile: Tile
    a: Pointer
    b: Pointer
    picks: Pointer | None
    a_scales: Pointer | None
    b_scales: Pointer | None


# FMAs that start from C, FMAs that start from 0 before C is added, or the hardware's own way.
Order = Literal["from c", "c last"] | AlignedSums


@shared
def multiply(
    tile: Tile,
    a: Pointer,
    b: Pointer,
    c: Pointer,
    d: Pointer,
    order: Order,
    clamps: Value | None,
    broadcast: Broadcast,
    picks: Pointer | None = None,
    a_scales: Pointer | None = None,
    b_scales: Pointer | None = None,
) -> None:
    """If `clamps`, a sum that overflows becomes the largest number.

    With `picks`, A is sparse: each of its elements meets one of four rows of B, which it picks.
    """
    item = tile.working_type.bits // 8
    height = min(tile.size, _ACCUMULATOR_BYTES // (tile.size * item))
    if isinstance(order, AlignedSums):
        height, powers = 1, [_powers(tile, order, source, x) for source, x in enumerate((a, b))]
    with repeat(tile.blocks) as block, repeat(tile.size // height) as number:
        a_block = (block >> broadcast.cbsz << broadcast.cbsz) + broadcast.abid
        a_start, b_start = (a_block * tile.size + number * height) * item, block * tile.size * item
        a_scale = a_scales and a_scales + number * height * 8
        strip = _Strip(tile, a + a_start, b + b_start, picks and picks + a_start, a_scale, b_scales)
        offsets = [tile.row_offset(block, number * height + row) for row in range(height)]
        addends = [_load_row(tile, c + offset) for offset in offsets]
        if isinstance(order, AlignedSums):
            rows = [_add_aligned(strip, order, powers[0] + a_start, powers[1] + b_start, *addends)]
        else:
            rows = _add_products(strip, addends, order == "from c")
        if clamps is not None:
            rows = _clamp_overflow(strip, addends, rows, clamps)
        for offset, row in zip(offsets, rows, strict=True):
            _store_row(d + offset, row)


def _add_products(strip: _Strip, addends: list[Value], from_c: bool) -> list[Value]:
    if strip.a_scales and strip.b_scales:
        return _add_scaled(strip, addends, strip.a_scales, strip.b_scales)
    if from_c:
        return _accumulate(strip, strip.tile.depth, addends)
    sums = _accumulate(strip, strip.tile.depth, _zeros(strip.tile, len(addends)))
    return [row + total.to(row.type) for row, total in zip(addends, sums, strict=True)]


def _zeros(tile: Tile, height: int) -> list[Value]:
    return [F32(-0.0).splat(tile.size)] * height  # adding -0 changes nothing, not even a -0


def _accumulate(strip: _Strip, depth: int, rows: list[Value]) -> list[Value]:
    """FMAs in the type of `rows`, for the first `depth` elements of A's rows."""
    tile, type, steps = strip.tile, strip.tile.working_type, min(depth, _UNROLL)
    sums = [Variable(row) for row in rows]
    with repeat(depth // steps) as turn:
        start = turn.to(U64) * (steps * tile.row_bytes)
        a_rows, b_rows = strip.a + start, strip.b + start * (2 if strip.picks else 1)
        for step, (row, total) in product(range(steps), enumerate(sums)):
            place = step * tile.row_bytes + row * type.bits // 8
            if strip.picks:
                b_place = b_rows + step // 2 * 4 * tile.row_bytes
                b_row = (b_place + (strip.picks + start + place).load(U32)).load(type, tile.size)
            elif row == 0:
                b_row = (b_rows + step * tile.row_bytes).load(type, tile.size)
            a_element, so_far = (a_rows + place).load(type), total.get()
            total.set(fma(a_element.to(so_far.type), b_row.to(so_far.type), so_far))
    return [total.get() for total in sums]


def _add_scaled(
    strip: _Strip, rows: list[Value], a_scales: Pointer, b_scales: Pointer
) -> list[Value]:
    tile, totals = strip.tile, [Variable(row) for row in rows]
    with repeat(tile.depth // SCALE_BLOCK) as block:
        start, first_scale = block * (SCALE_BLOCK * tile.row_bytes), block * (tile.size * 8)
        part = strip._replace(a=strip.a + start, b=strip.b + start)
        sums = _accumulate(part, SCALE_BLOCK, _zeros(tile, len(rows)))
        column_scales = (b_scales + first_scale).load(F64, tile.size)
        for row, (total, partial) in enumerate(zip(totals, sums, strict=True)):
            scales = column_scales * (a_scales + first_scale + row * 8).load(F64)
            total.set(fma(partial.to(F64), scales, total.get().to(F64)).to(rows[0].type))
    return [total.get() for total in totals]


def _powers(tile: Tile, sums: AlignedSums, source: int, factors: Pointer) -> Pointer:
    powers = Pointer.on_stack(tile.depth * tile.row_bytes)
    with repeat(tile.elements_per_lane) as part:
        start = part * VGPR_BYTES
        (powers + start).store(sums.powers((factors + start).load(F32, LANES), source))
    return powers


def _add_aligned(
    strip: _Strip, sums: AlignedSums, a_powers: Pointer, b_powers: Pointer, row: Value
) -> Value:
    tile, total = strip.tile, Variable(row)
    with repeat(tile.depth // sums.step) as turn:
        starts = [(turn * sums.step + k) * tile.row_bytes for k in range(sums.step)]
        factors, powers = (
            [((a + start).load(F32), (b + start).load(F32, tile.size)) for start in starts]
            for a, b in ((strip.a, strip.b), (a_powers, b_powers))
        )
        total.set(sums.add_step(total.get(), factors, powers))
    return total.get()


def _clamp_overflow(
    strip: _Strip, addends: list[Value], rows: list[Value], clamps: Value
) -> list[Value]:
    pairs = zip(addends, rows, strict=True)
    if strip.tile.result == I32:
        return [where(clamps, intrinsic("sadd.sat", c, row - c), row) for c, row in pairs]
    results = [Variable(row) for row in rows]
    with when(clamps & any_lane(~is_finite(reduce(Value.__add__, rows))), rarely=True):
        # In f64 nothing overflows, so what is infinite there is a true infinity.
        wide_rows = _add_products(strip, [c.to(F64) for c in addends], from_c=True)
        for result, row, wide in zip(results, rows, wide_rows, strict=True):
            limited = minimum(maximum(wide, -_LARGEST_F32), _LARGEST_F32).to(F32)
            result.set(where(is_finite(wide) & ~is_finite(row), limited, row))
    return [result.get() for result in results]


def _load_row(tile: Tile, row: Pointer) -> Value:
    if tile.result == F64:
        return join(row.load(U32, tile.size), (row + VGPR_BYTES).load(U32, tile.size)).view(F64)
    return row.load(tile.result, tile.size)


def _store_row(row: Pointer, values: Value) -> None:
    for n, dword in enumerate(split(values) if values.type == F64 else [values]):
        (row + n * VGPR_BYTES).store(dword)
