"""D = A B + C on matrices that are spread over the lanes of vector registers.

A and B are first unpacked to arrays of floats with one row for each k. A row of C or D lies in
neighbouring lanes of one register, so the product is a sum of B's rows, times elements of A.
"""

import math
from typing import NamedTuple

from engine.emulator.codegen.flow import Variable, repeat, shared
from engine.emulator.codegen.maths import fma, join, minimum, split, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.small_floats import Format, decode
from engine.emulator.codegen.values import F16, F32, F64, U16, U32, U64, Type, Value, intrinsic
from engine.emulator.state import VGPR_BYTES

Element = str | Format

LANES = 64
SCALE_BLOCK = 32  # elements along K that share a scale
_WIDTHS = {"f64": 64, "f32": 32, "xf32": 32, "f16": 16, "bf16": 16, "i8": 8}
_ACCUMULATOR_BYTES = 512  # eight AVX-512 registers: enough to hide the latency of an FMA
_UNROLL = 4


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
    row_bytes = tile.width * tile.working_type.bits // 8
    # A lane holds consecutive k, except that 32 bytes are two runs of 16.
    run = min(tile.elements_per_lane, 16 if element_bits(element) == 8 else 32)
    with repeat(tile.elements_per_lane) as slot:
        values = _element_at(tile, element, registers, slot)
        first = rows + (slot // run * run * groups + slot % run) * row_bytes
        for group in range(groups):
            lanes = range(group * tile.width, (group + 1) * tile.width)
            (first + group * run * row_bytes).store(values.shuffle(lanes))


def unpack(tile: Tile, element: Element, registers: Pointer) -> Pointer:
    rows = Pointer.on_stack(tile.depth * tile.width * tile.working_type.bits // 8)
    _unpack(tile, element, registers, rows)
    return rows


def unpack_scales(bytes_: Value) -> Pointer:
    """E8M0 scales as f64, in which a product of two cannot overflow."""
    scales = Pointer.on_stack(8 * LANES)
    powers = (bytes_.to(U64) + (1023 - 127) << 52).view(F64)
    scales.store(where(bytes_ == 0xFF, math.nan, powers))
    return scales


class Broadcast(NamedTuple):
    """Each group of `2 ** cbsz` blocks takes A from its block number `abid`."""

    cbsz: int = 0
    abid: int = 0


@shared
def multiply(
    tile: Tile,
    a: Pointer,
    b: Pointer,
    c: Pointer,
    d: Pointer,
    broadcast: Broadcast,
    from_c: bool,
    a_scales: Pointer | None,
    b_scales: Pointer | None,
) -> None:
    """With `from_c` the FMAs start from C. Otherwise they start from 0, and C is added last."""
    item = tile.working_type.bits // 8
    height = min(tile.size, _ACCUMULATOR_BYTES // (tile.size * item))
    with repeat(tile.blocks) as block, repeat(tile.size // height) as strip:
        a_block = (block >> broadcast.cbsz << broadcast.cbsz) + broadcast.abid
        a_strip = a + (a_block * tile.size + strip * height) * item
        b_block = b + block * tile.size * item
        offsets = [tile.row_offset(block, strip * height + row) for row in range(height)]
        rows = [_load_row(tile, c + offset) for offset in offsets]
        if a_scales and b_scales:
            rows = _add_scaled(
                tile, a_strip, b_block, rows, a_scales + strip * height * 8, b_scales
            )
        elif from_c:
            rows = _accumulate(tile, a_strip, b_block, tile.depth, rows)
        else:
            sums = _accumulate(tile, a_strip, b_block, tile.depth, _zeros(tile, height))
            rows = [row + total.to(tile.result) for row, total in zip(rows, sums, strict=True)]
        for offset, row in zip(offsets, rows, strict=True):
            _store_row(d + offset, row)


def _zeros(tile: Tile, height: int) -> list[Value]:
    return [F32(-0.0).splat(tile.size)] * height  # adding -0 changes nothing, not even a -0


def _accumulate(tile: Tile, a: Pointer, b: Pointer, depth: int, rows: list[Value]) -> list[Value]:
    type = tile.working_type
    item, steps = type.bits // 8, min(depth, _UNROLL)
    sums = [Variable(row) for row in rows]
    with repeat(depth // steps) as turn:
        start = turn.to(U64) * (steps * tile.width * item)
        a_rows, b_rows = a + start, b + start
        for step in range(steps):
            b_row = (b_rows + step * tile.width * item).load(type, tile.size)
            for row, total in enumerate(sums):
                a_element = (a_rows + (step * tile.width + row) * item).load(type)
                total.set(fma(a_element, b_row, total.get()))
    return [total.get() for total in sums]


def _add_scaled(
    tile: Tile, a: Pointer, b: Pointer, rows: list[Value], a_scales: Pointer, b_scales: Pointer
) -> list[Value]:
    totals = [Variable(row) for row in rows]
    with repeat(tile.depth // SCALE_BLOCK) as block:
        start, first_scale = block * (SCALE_BLOCK * tile.width * 4), block * (tile.size * 8)
        sums = _accumulate(tile, a + start, b + start, SCALE_BLOCK, _zeros(tile, len(rows)))
        column_scales = (b_scales + first_scale).load(F64, tile.size)
        for row, (total, partial) in enumerate(zip(totals, sums, strict=True)):
            scales = column_scales * (a_scales + first_scale + row * 8).load(F64)
            total.set(fma(partial.to(F64), scales, total.get().to(F64)).to(F32))
    return [total.get() for total in totals]


def _load_row(tile: Tile, row: Pointer) -> Value:
    if tile.result == F64:
        return join(row.load(U32, tile.size), (row + VGPR_BYTES).load(U32, tile.size)).view(F64)
    return row.load(tile.result, tile.size)


def _store_row(row: Pointer, values: Value) -> None:
    for n, dword in enumerate(split(values) if values.type == F64 else [values]):
        (row + n * VGPR_BYTES).store(dword)
