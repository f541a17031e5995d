"""The matrix instructions of gfx942 and gfx950, dense and sparse. They ignore EXEC."""

from functools import partial, reduce
from itertools import product
from operator import or_

from engine.emulator.access.transfers import staged
from engine.emulator.codegen.flow import when
from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.maths import any_lane, split
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.small_floats import (
    BF6,
    BF8_OCP,
    FP4,
    FP6,
    FP8_OCP,
    Format,
    eight_bit_format,
)
from engine.emulator.codegen.values import F32, F64, I32, U32, U64, Value
from engine.emulator.handlers.aligned_sums import LEAST_F32_EXPONENT, AlignedSums
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import define
from engine.emulator.handlers.tile_product import (
    LANES,
    NAN_SCALE,
    Broadcast,
    Element,
    Order,
    Tile,
    element_bits,
    multiply,
    unpack,
    unpack_scales,
)
from engine.isa.instruction import File

_MIXED_FORMATS = (FP8_OCP, BF8_OCP, FP6, BF6, FP4)  # by the value of cbsz for A, and blgp for B
_EIGHT_BIT_PAIRS = [f"{a}_{b}" for a, b in product(("fp8", "bf8"), repeat=2)]
_HALF_SHAPES = [(32, 4, 2), (16, 4, 4), (4, 4, 16)]
# The size, depth and blocks of each input type's tiles.
_SHAPES = {
    "f64": [(16, 4, 1), (4, 4, 4)],
    "f32": [(32, 2, 1), (16, 4, 1), (32, 1, 2), (16, 1, 4), (4, 1, 16)],
    "xf32": [(32, 4, 1), (16, 8, 1)],
    "f16": [(32, 8, 1), (16, 16, 1), (32, 16, 1), (16, 32, 1), *_HALF_SHAPES],
    "bf16": [(32, 8, 1), (16, 16, 1), (32, 16, 1), (16, 32, 1), *_HALF_SHAPES],
    "i8": [(32, 16, 1), (16, 32, 1), (32, 32, 1), (16, 64, 1), *_HALF_SHAPES],
    "f8f6f4": [(32, 64, 1), (16, 128, 1)],
    **{pair: [(32, 16, 1), (16, 32, 1)] for pair in _EIGHT_BIT_PAIRS},
}
_SPARSE_INPUTS = ("f16", "bf16", "i8", *_EIGHT_BIT_PAIRS)
_LEAST_EXPONENTS = {"xf32": LEAST_F32_EXPONENT, "bf16": LEAST_F32_EXPONENT, "f16": -14}


def _elements(inputs: str, context: Context) -> list[Element]:
    if inputs in _EIGHT_BIT_PAIRS:
        return [eight_bit_format(name, context.arch) for name in inputs.split("_")]
    if inputs != "f8f6f4":
        return [inputs, inputs]
    codes = [context.field("cbsz"), context.field("blgp")]
    if max(codes) >= len(_MIXED_FORMATS):
        raise Unsupported(f"matrix format {max(codes)} is reserved")
    return [_MIXED_FORMATS[code] for code in codes]


def _broadcast(tile: Tile, inputs: str, context: Context) -> Broadcast:
    if inputs in ("f64", "f8f6f4"):
        return Broadcast()
    cbsz, abid = context.field("cbsz"), context.field("abid")
    if 1 << cbsz > tile.blocks or abid >= 1 << cbsz:
        raise Unsupported(f"cbsz:{cbsz} abid:{abid} does not fit its {tile.blocks} block(s)")
    return Broadcast(cbsz, abid)


def _b_source_lane(pattern: int, lane: int) -> int:
    if pattern >= 4:
        return 16 * (pattern - 4) + lane % 16
    return (lane, lane % 32, 32 + lane % 32, (lane + 16) % LANES)[pattern]


def _negated(dwords: list[Value], negate: int) -> list[Value]:
    """Pairs of dwords, as f64."""
    return [dword ^ 1 << 31 if negate and n % 2 else dword for n, dword in enumerate(dwords)]


def _factor_dwords(tile: Tile, element: Element) -> int:
    return tile.elements_per_lane * element_bits(element) // 32


def _factor(tile: Tile, inputs: str, source: int, context: Context) -> Pointer:
    """A or B, unpacked."""
    element = _elements(inputs, context)[source]
    count = _factor_dwords(tile, element)
    registers = context.registers(f"src{source}", count)
    blgp = context.field("blgp")
    if inputs == "f64":
        registers = staged(*_negated(context.load_registers(registers, count), blgp >> source & 1))
    elif blgp and source == 1 and inputs != "f8f6f4":
        if tile.blocks == 1 and inputs != "f32":
            raise Unsupported("it takes no blgp")
        lanes = [_b_source_lane(blgp, lane) for lane in range(LANES)]
        dwords = context.load_registers(registers, count)
        registers = staged(*(dword.shuffle(lanes) for dword in dwords))
    if inputs == "f32" and context.mode.may_flush(F32):
        registers = staged(context.mode.flush_input(registers.load(F32, LANES)))
    return unpack(tile, element, registers)


def _addend(tile: Tile, context: Context) -> Pointer:
    """C, copied unless the rule holds that it either is D or lies apart from it."""
    negate = context.field("blgp") & 4 if tile.result == F64 else 0
    if context.is_vector("src2") and tile.result_dwords > 4 and not negate:
        return context.registers("src2", tile.result_dwords)
    if context.is_vector("src2"):
        dwords = context.read_dwords("src2")
    else:
        element = context.input("src2", tile.result.unsigned)
        halves = [element] if tile.result != F64 else split(element)
        dwords = [half.splat(LANES) for half in halves] * (tile.result_dwords // len(halves))
    return staged(*_negated(dwords, negate))


def _scale_codes(source: int, context: Context) -> Value | None:
    role = f"scale{source}"
    if not context.has(role):
        return None
    if not context.is_vector(role):  # an f32 constant, whose exponent is the scale
        return context.input(role, U32).field(23, 8).splat(LANES)
    low, high = (context.field(name) >> source & 1 for name in ("op_sel", "op_sel_hi"))
    (dword,) = context.load_registers(context.registers(role, 1), 1)
    return dword.field(8 * (low + 2 * high), 8)


def _finish_if_blank(tile: Tile, inputs: str, scales: list[Value], context: Context) -> None:
    """Large launches are timed on buffers of zeros, whose product need not be worked out."""
    counts = [_factor_dwords(tile, element) for element in _elements(inputs, context)]
    a, b = (context.registers(f"src{source}", count) for source, count in enumerate(counts))
    with when(a.load(U64) | b.load(U64) == 0):  # other data seldom gets past this
        dwords = context.load_registers(a, counts[0]) + context.load_registers(b, counts[1])
        matters = reduce(or_, (codes == NAN_SCALE for codes in scales), reduce(or_, dwords) != 0)
        with when(~any_lane(matters)):
            c, d = _addend(tile, context), context.registers("dst", tile.result_dwords)
            rows = context.load_registers(c, tile.result_dwords)
            # Adding zero turns -0 into +0, as the products would.
            context.store_registers(d, [(row.view(tile.result) + 0).bits for row in rows])
            context.finish()


def _order(tile: Tile, inputs: str, context: Context) -> Order:
    if inputs in ("f32", "f64"):
        return "from c"
    if inputs == "i8" or not context.form.setting.exact_mfma:
        return "c last"
    a, b = _elements(inputs, context)
    a_least, b_least = (
        1 - x.bias if isinstance(x, Format) else _LEAST_EXPONENTS[x] for x in (a, b)
    )
    step = min(128 // element_bits(a), tile.depth)
    return AlignedSums(step, (a_least, b_least), splits=inputs in _EIGHT_BIT_PAIRS)


def _clamps(tile: Tile, context: Context) -> Value | None:
    mode = context.mode
    return mode.clamps_overflow if mode.may_clamp_overflow and tile.result != F64 else None


def _write(tile: Tile, inputs: str, context: Context) -> None:
    if context.shape("src2").file not in (File.VGPR, File.CONSTANT):
        raise Unsupported("its C must be in vector registers, or a constant")
    if context.form.setting.skips_values:
        return
    order = _order(tile, inputs, context)
    scales = [codes for source in (0, 1) if (codes := _scale_codes(source, context)) is not None]
    if tile.result != F64 and not isinstance(order, AlignedSums):
        _finish_if_blank(tile, inputs, scales, context)
    multiply(
        tile,
        _factor(tile, inputs, 0, context),
        _factor(tile, inputs, 1, context),
        _addend(tile, context),
        context.registers("dst", tile.result_dwords),
        order,
        _clamps(tile, context),
        _broadcast(tile, inputs, context),
        None,
        *map(unpack_scales, scales),
    )


def _write_sparse(tile: Tile, inputs: str, context: Context) -> None:
    """`tile` has the depth of the elements that A holds, which is half that of B."""
    set_bits = 2 * tile.elements_per_lane
    chosen = 0 if context.field("cbsz") & 3 else context.field("abid") % (32 // set_bits)
    picks = unpack(tile, "pick", staged(context.read("src2") >> chosen * set_bits))
    a, b = _factor(tile, inputs, 0, context), _factor(_doubled(tile), inputs, 1, context)
    d = context.registers("dst", tile.result_dwords)
    multiply(tile, a, b, d, d, "c last", _clamps(tile, context), Broadcast(), picks)


def _doubled(tile: Tile) -> Tile:
    return tile._replace(depth=2 * tile.depth)


def _suffix(tile: Tile, inputs: str) -> str:
    count = f"_{tile.blocks}b" if tile.blocks > 1 else ""
    return f"{tile.result}_{tile.size}x{tile.size}x{tile.depth}{count}_{inputs}"


for _inputs, _shapes in _SHAPES.items():
    for _shape in _shapes:
        _tile = Tile(*_shape, {"f64": F64, "i8": I32}.get(_inputs, F32))
        define(f"v_mfma_{_suffix(_tile, _inputs)}", partial(_write, _tile, _inputs))
        if _inputs == "f8f6f4":
            define(f"v_mfma_scale_{_suffix(_tile, _inputs)}", partial(_write, _tile, _inputs))

for _inputs, _size, _a_bits in product(_SPARSE_INPUTS, (16, 32), (64, 128)):
    _depth = _a_bits // (16 if _inputs.endswith("16") else 8) * LANES // _size
    _tile = Tile(_size, _depth, 1, I32 if _inputs == "i8" else F32)
    define(f"v_smfmac_{_suffix(_doubled(_tile), _inputs)}", partial(_write_sparse, _tile, _inputs))
