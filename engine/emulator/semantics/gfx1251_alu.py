"""Arithmetic that gfx1251 has and gfx9 lacks."""

from collections.abc import Callable
from typing import Any

from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.maths import fma, maximum, minimum, saturate_to, to_conditions
from engine.emulator.codegen.values import F32, I32, I64, U32, U64, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import define, handles
from engine.emulator.handlers.scalar_alu import scalar
from engine.emulator.handlers.vector_alu import apply_signs, finish_result, prepare_source, vector
from engine.emulator.semantics.comparisons import FLOAT_RELATIONS
from engine.emulator.semantics.transcendental import FUNCTIONS


def _without_clamp(result: Value, context: Context) -> Value:
    if context.field("clamp"):
        raise Unsupported("clamp is not supported on 64-bit results")
    return result


scalar("s_add_u64", U64, lambda a, b: a + b)
scalar("s_sub_u64", U64, lambda a, b: a - b)
scalar("s_mul_u64", U64, lambda a, b: a * b)
scalar("s_pack_hl_b32_b16", U32, lambda a, b: a >> 16 | b << 16)
vector("v_add_u64", U64, lambda a, b, context: _without_clamp(a + b, context))
vector("v_sub_u64", U64, lambda a, b, context: _without_clamp(a - b, context))
vector("v_mul_u64", U64, lambda a, b: a * b)
vector("v_mad_u32", U32, lambda a, b, c: a * b + c)
vector("v_xor3_b32", U32, lambda a, b, c: a ^ b ^ c)

for _type in (U64, I64):
    vector(f"v_min_{_type}", _type, minimum)
    vector(f"v_max_{_type}", _type, maximum)

for _type in (U32, I32):
    vector(f"v_minmax_{_type}", _type, lambda a, b, c: maximum(minimum(a, b), c))
    vector(f"v_maxmin_{_type}", _type, lambda a, b, c: minimum(maximum(a, b), c))


def _to_f32(a: Value) -> Value:
    return a.to(F32)


def _scalar_float(name: str, meaning: Callable[..., Any], roles: str = "src0 src1") -> None:
    """An f32 operation on the scalar unit, which follows MODE as the vector unit does."""

    def write(context: Context) -> None:
        sources = (context.read_scalar(role).view(F32) for role in roles.split())
        result = context.mode.rounded(meaning, *(prepare_source(context, x) for x in sources))
        if context.has("dst"):
            context.write_scalar("dst", finish_result(context, result))
        else:
            context.wave["scc"] = result

    define(name, write)


_scalar_float("s_add_f32", lambda a, b: a + b)
_scalar_float("s_sub_f32", lambda a, b: a - b)
_scalar_float("s_mul_f32", lambda a, b: a * b)
_scalar_float("s_fmac_f32", fma, "src0 src1 dst")
_scalar_float("s_fmaak_f32", fma, "src0 src1 src2")
_scalar_float("s_fmamk_f32", fma, "src0 src1 src2")
_scalar_float("s_ceil_f32", lambda a: intrinsic("ceil", a), "src0")
_scalar_float("s_floor_f32", lambda a: intrinsic("floor", a), "src0")
_scalar_float("s_trunc_f32", lambda a: intrinsic("trunc", a), "src0")
_scalar_float("s_rndne_f32", lambda a: intrinsic("roundeven", a), "src0")
_scalar_float("s_cvt_i32_f32", lambda a: saturate_to(a, I32), "src0")
_scalar_float("s_cvt_u32_f32", lambda a: saturate_to(a, U32), "src0")
for _name, _relation in FLOAT_RELATIONS.items():
    _scalar_float(f"s_cmp_{_name}_f32", _relation)
for _type in (U32, I32):
    scalar(f"s_cvt_f32_{_type}", _type, lambda a, context: context.mode.rounded(_to_f32, a))


@handles(*(f"v_s_{name}_f32" for name in ("rcp", "sqrt", "rsq", "exp", "log")))
def _scalar_transcendental(context: Context) -> None:
    function = FUNCTIONS[context.form.name.split("_")[2]]
    bits = apply_signs(context.read_scalar("src0"), context.field("abs"), context.field("neg"))
    result = function(prepare_source(context, bits.view(F32), "always"))
    context.write_scalar("dst", finish_result(context, result, "always"))


@handles("v_movrels_b32")
def _move_from_relative(context: Context) -> None:
    context.write("dst", context.registers_past("src0", context.m0).load(U32, context.lanes))


@handles("v_movreld_b32")
def _move_to_relative(context: Context) -> None:
    active = to_conditions(context.exec_mask, context.lanes)
    context.registers_past("dst", context.m0).blend(active, context.read("src0"))
