"""The dense matrix instructions of gfx942 and gfx950. They ignore EXEC and MODE."""

from functools import partial
from itertools import product

from engine.emulator.access.transfers import staged
from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.maths import split
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.small_floats import (
    BF6,
    BF8_OCP,
    FP4,
    FP6,
    FP8_OCP,
    eight_bit_format,
)
from engine.emulator.codegen.values import F32, F64, I32, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import REFUSALS, define
from engine.emulator.handlers.tile_product import (
    LANES,
    Broadcast,
    Element,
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


def _factor(tile: Tile, inputs: str, source: int, context: Context) -> Pointer:
    """A or B, unpacked."""
    element = _elements(inputs, context)[source]
    count = tile.elements_per_lane * element_bits(element) // 32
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


def _scales(source: int, context: Context) -> Pointer | None:
    role = f"scale{source}"
    if not context.has(role):
        return None
    low, high = (context.field(name) >> source & 1 for name in ("op_sel", "op_sel_hi"))
    (dword,) = context.load_registers(context.registers(role, 1), 1)
    return unpack_scales(dword.field(8 * (low + 2 * high), 8))


def _write(tile: Tile, inputs: str, context: Context) -> None:
    if context.shape("src2").file not in (File.VGPR, File.CONSTANT):
        raise Unsupported("its C must be in vector registers, or a constant")
    multiply(
        tile,
        _factor(tile, inputs, 0, context),
        _factor(tile, inputs, 1, context),
        _addend(tile, context),
        context.registers("dst", tile.result_dwords),
        _broadcast(tile, inputs, context),
        inputs in ("f32", "f64"),
        _scales(0, context),
        _scales(1, context),
    )


for _inputs, _shapes in _SHAPES.items():
    for _size, _depth, _blocks in _shapes:
        _tile = Tile(_size, _depth, _blocks, {"f64": F64, "i8": I32}.get(_inputs, F32))
        _count = f"_{_blocks}b" if _blocks > 1 else ""
        _name = f"{_tile.result}_{_size}x{_size}x{_depth}{_count}_{_inputs}"
        define(f"v_mfma_{_name}", partial(_write, _tile, _inputs))
        if _inputs == "f8f6f4":
            define(f"v_mfma_scale_{_name}", partial(_write, _tile, _inputs))

REFUSALS["v_smfmac_"] = "the register layout of sparse matrix instructions is not modelled"
