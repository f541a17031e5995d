"""Dot products, sums of differences and mixed precision: work on the fields of a dword."""

from collections.abc import Callable

from engine.emulator.codegen.floats import from_bfloat
from engine.emulator.codegen.maths import fma, maximum, minimum, split, where
from engine.emulator.codegen.values import F16, F32, I32, U16, U32, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.mode import flush_denormals
from engine.emulator.handlers.registry import define, handles
from engine.emulator.handlers.vector_alu import apply_signs, finish_result, prepare_source, vector
from engine.emulator.semantics.integer_tools import insert, pack, unpack


def _define_integer_dot(width: int) -> None:
    def dot(a: Value, b: Value, c: Value) -> Value:
        return sum((x * y for x, y in zip(unpack(a, width), unpack(b, width), strict=True)), c)

    name = f"v_dot{32 // width}"
    vector(f"{name}_u32_u{width}", U32, dot, saturates=True)
    vector(f"{name}_i32_i{width}", I32, dot, saturates=True)
    vector(f"{name}c_i32_i{width}", I32, lambda a, b, old: dot(a, b, old), saturates=True)


for _width in (4, 8, 16):
    _define_integer_dot(_width)


def _define_float_dot(element: str, widen: Callable[[Value], Value]) -> None:
    """Whatever MODE says, these round to nearest even and flush f32 denormals."""

    def dot(a: Value, b: Value, total: Value) -> Value:
        for x, y in zip(split(a), split(b), strict=True):
            total = fma(widen(x), widen(y), total)
        return total

    def dot_with_signs(a: Value, b: Value, c: Value, context: Context) -> Value:
        low, high = context.field("neg"), context.field("neg_hi")
        a, b = (x ^ (low >> n & 1) << 15 ^ (high >> n & 1) << 31 for n, x in enumerate((a, b)))
        c = -c if low & 4 else c
        return dot(a, b, F32(-0.0)) + c if element == "bf16" else dot(a, b, c)

    for stem, meaning in (("dot2", dot_with_signs), ("dot2c", lambda a, b, old: dot(a, b, old))):
        vector(f"v_{stem}_f32_{element}", (U32, U32, F32), meaning, "always", rounds=False)


_define_float_dot("f16", lambda bits: bits.view(F16).to(F32))
_define_float_dot("bf16", lambda bits: flush_denormals(from_bfloat(bits)))


def _mixed_source(context: Context, n: int) -> Value:
    """op_sel_hi says that a source is a half, op_sel says which, and neg_hi stands for abs."""
    bits, type = context.read(f"src{n}"), F32
    if context.field("op_sel_hi") >> n & 1:
        bits, type = split(bits)[context.field("op_sel") >> n & 1], F16
    bits = apply_signs(bits, context.field("neg_hi") >> n, context.field("neg") >> n)
    return prepare_source(context, bits.view(type)).to(F32)


@handles("v_fma_mix_f32", "v_fma_mixlo_f16", "v_fma_mixhi_f16")
def _mixed_fma(context: Context) -> None:
    sources = [_mixed_source(context, n) for n in range(3)]
    result = context.mode.rounded(fma, *sources)
    if context.form.name == "v_fma_mix_f32":
        context.write("dst", finish_result(context, result))
    else:
        half = context.mode.rounded(lambda single: single.to(F16), result)
        half = finish_result(context, context.mode.limit_half(half, *sources))
        context.write("dst", insert(context.read("dst"), half, 16, "mixhi" in context.form.name))


def _difference(a: Value, b: Value) -> Value:
    return maximum(a, b) - minimum(a, b)


def _sum_differences(a: Value, b: Value, width: int = 8) -> Value:
    return sum(map(_difference, unpack(a, width), unpack(b, width)), a.type(0))


def _sum_masked_differences(a: Value, b: Value) -> Value:
    """The bytes where the reference `b` is zero do not count."""
    pairs = zip(unpack(a, 8), unpack(b, 8), strict=True)
    return sum((where(y == 0, 0, _difference(x, y)) for x, y in pairs), a.type(0))


def _average_bytes(a: Value, b: Value, c: Value) -> Value:
    triples = zip(unpack(a, 8), unpack(b, 8), unpack(c, 8), strict=True)
    return pack((x + y + (round_up & 1) >> 1 for x, y, round_up in triples), 8)


vector("v_sad_u8", U32, lambda a, b, c: _sum_differences(a, b) + c, saturates=True)
vector("v_sad_hi_u8", U32, lambda a, b, c: (_sum_differences(a, b) << 16) + c, saturates=True)
vector("v_sad_u16", U32, lambda a, b, c: _sum_differences(a, b, 16) + c, saturates=True)
vector("v_sad_u32", U32, lambda a, b, c: _difference(a, b) + c, saturates=True)
vector("v_msad_u8", U32, lambda a, b, c: _sum_masked_differences(a, b) + c, saturates=True)
vector("v_lerp_u8", U32, _average_bytes)


def _define_sliding_sums(name: str, measure: Callable[[Value, Value], Value]) -> None:
    """Compare src1 with src0 at four byte offsets, and add each result to its own sum."""

    def write(context: Context) -> None:
        window, reference = context.read("src0"), context.read("src1")
        sums, type = context.read_dwords("src2"), U32
        if "_pk_" in name:
            sums, type = [half for dword in sums for half in split(dword)], U16
        for n, old in enumerate(sums):
            distance = measure((window >> 8 * n).to(U32), reference).to(type)
            clamps = context.field("clamp")
            sums[n] = intrinsic("uadd.sat", old, distance) if clamps else old + distance
        context.write_dwords(
            "dst", sums if type == U32 else [pack(sums[:2], 16), pack(sums[2:], 16)]
        )

    define(name, write)


_define_sliding_sums("v_qsad_pk_u16_u8", _sum_differences)
_define_sliding_sums("v_mqsad_pk_u16_u8", _sum_masked_differences)
_define_sliding_sums("v_mqsad_u32_u8", _sum_masked_differences)
