"""Vector float arithmetic."""

from engine.emulator.codegen.maths import fma, saturate_to
from engine.emulator.codegen.values import F32, F64, I32, U32
from engine.emulator.handlers.vector_alu import packed, vector

for _type in (F32, F64):
    vector(f"v_add_{_type}", _type, lambda a, b: a + b)
    vector(f"v_mul_{_type}", _type, lambda a, b: a * b)
    vector(f"v_fma_{_type}", _type, fma)
    vector(f"v_fmac_{_type}", _type, lambda a, b, old: fma(a, b, old))
vector("v_sub_f32", F32, lambda a, b: a - b)
vector("v_subrev_f32", F32, lambda a, b: b - a)
vector("v_fmaak_f32", F32, fma)
vector("v_fmamk_f32", F32, fma)

packed("v_pk_add_f32", F32, lambda a, b: a + b)
packed("v_pk_mul_f32", F32, lambda a, b: a * b)
packed("v_pk_fma_f32", F32, fma)

vector("v_cvt_f32_u32", U32, lambda a: a.to(F32))
vector("v_cvt_f32_i32", I32, lambda a: a.to(F32))
vector("v_cvt_u32_f32", F32, lambda a: saturate_to(a, U32))
vector("v_cvt_i32_f32", F32, lambda a: saturate_to(a, I32))
vector("v_rcp_f32", F32, lambda a: 1 / a, flush="always", rounds=False)
vector("v_rcp_iflag_f32", F32, lambda a: 1 / a, flush="always", rounds=False)
