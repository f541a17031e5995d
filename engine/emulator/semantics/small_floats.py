"""Conversions to and from the 8-, 6- and 4-bit floats."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from engine.emulator.codegen.floats import (
    bias,
    exponent_field,
    floor,
    from_bfloat,
    nearest_integer,
    power_of_two,
    to_bfloat,
)
from engine.emulator.codegen.flow import repeat
from engine.emulator.codegen.maths import is_nan, join, maximum, minimum, split, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.small_floats import BF6, FP4, FP6, Format, decode, eight_bit_format
from engine.emulator.codegen.values import F16, F32, F64, I32, U16, U32, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import define
from engine.emulator.handlers.vector_alu import apply_signs, vector
from engine.emulator.semantics.bitwise import next_random
from engine.emulator.semantics.integer_tools import insert
from engine.emulator.state import VGPR_BYTES

_MX_FORMATS = {"fp6": FP6, "bf6": BF6, "fp4": FP4}


def _format(name: str, context: Context) -> Format:
    return _MX_FORMATS.get(name) or eight_bit_format(name, context.arch)


def _special_codes(format: Format) -> tuple[int, int, int]:
    """The codes of the largest number, of an overflow and of a NaN."""
    ones = (1 << format.bits - 1) - 1
    infinity = ones + 1 - (1 << format.mantissa_bits)
    return {
        "ieee": (infinity - 1, infinity, infinity | 1 << format.mantissa_bits - 1),
        "all ones": (ones - 1, ones, ones),
        "negative zero": (ones, ones + 1, ones + 1),
        "none": (ones, ones, ones),
    }[format.specials]


def _encode(context: Context, a: Value, format: Format, random: Value | None = None) -> Value:
    """Round to nearest even or, given random bits, stochastically."""
    a = a.to(F64)
    least_exponent = 1 - format.bias
    magnitude = minimum(abs(a), 2.0**20)  # past the range of every format
    exponent = maximum(exponent_field(magnitude) - bias(F64), least_exponent)
    steps = magnitude * power_of_two(format.mantissa_bits - exponent, F64)
    if random is None:
        steps = nearest_integer(steps)
    else:
        used_bits = F32.mantissa_bits - format.mantissa_bits
        steps = floor(steps + (random >> 32 - used_bits).to(F64) / 2**used_bits)
    code = ((exponent - least_exponent << format.mantissa_bits) + steps.to(I32)).bits
    largest, overflow, nan = _special_codes(format)
    saturates = context.mode.clamps_overflow
    code = where(code > largest, where(saturates, U32(largest), overflow), code)
    code = where(is_nan(a), nan, code)
    is_negative = a.signed < 0
    if format.specials == "negative zero":
        is_negative &= code != 0
    return code | is_negative.to(U32) << format.bits - 1


def _define_unscaled(name: str) -> None:
    def widen(a: Value, context: Context) -> Value:
        return decode(a, _format(name, context))

    def widen_pair(a: Value, context: Context) -> Value:
        return join(widen(a, context), widen(a >> 8, context))

    def narrow_pair(a: Value, b: Value, context: Context) -> Value:
        format = _format(name, context)
        return (_encode(context, a, format) | _encode(context, b, format) << 8).to(U16)

    def narrow_stochastically(a: Value, random: Value, old: Value, context: Context) -> Value:
        code = _encode(context, a, _format(name, context), random)
        return insert(old, code, 8, context.field("op_sel") >> 2)

    vector(f"v_cvt_f32_{name}", U32, widen, rounds=False)
    vector(f"v_cvt_pk_f32_{name}", U32, widen_pair)
    vector(f"v_cvt_pk_{name}_f32", F32, narrow_pair, keeps_half=True)
    vector(f"v_cvt_sr_{name}_f32", (F32, U32, U32), narrow_stochastically)


def _map_in_loop(
    context: Context, function: Callable[..., Value], *columns: Sequence[Value]
) -> list[Value]:
    """Like `map` over dwords, but 32 elements do not take 32 times as long to compile."""
    count = len(columns[0])
    buffers = [Pointer.on_stack(count * VGPR_BYTES) for _ in columns]
    for buffer, column in zip(buffers, columns, strict=True):
        context.store_registers(buffer, column)
    with repeat(count) as n:
        places = [buffer + n * VGPR_BYTES for buffer in buffers]
        places[0].store(function(*(place.load(U32, context.lanes) for place in places)))
    return context.load_registers(buffers[0], count)


def _fields(dwords: Sequence[Value], width: int) -> list[Value]:
    """The dwords as one little-endian string of bits, cut up. Higher bits are left in."""
    fields = []
    for position in range(0, 32 * len(dwords), width):
        dword, start = divmod(position, 32)
        field = dwords[dword] >> start
        fields.append(field | dwords[dword + 1] << 32 - start if start + width > 32 else field)
    return fields


def _dwords(fields: Sequence[Value], width: int) -> list[Value]:
    dwords = [U32(0)] * math.ceil(len(fields) * width / 32)
    for n, field in enumerate(fields):
        dword, start = divmod(n * width, 32)
        dwords[dword] |= field << start
        if start + width > 32:
            dwords[dword + 1] |= field >> 32 - start
    return dwords


def _write_fields(context: Context, fields: Sequence[Value], width: int) -> None:
    """A result of one or two bytes goes where op_sel says, and the other bytes are kept."""
    dwords, bits = _dwords(fields, width), len(fields) * width
    if bits < 32:
        position = context.field("op_sel") >> (2 if bits == 8 else 3)
        dwords = [insert(context.read("dst"), dwords[0], bits, position)]
    context.write_dwords("dst", dwords)


def _scale(context: Context, role: str) -> Value:
    """The exponent field of an f32, taken as an E8M0 number."""
    exponent = exponent_field(context.read(role).view(F32))
    return where(exponent == 255, math.nan, power_of_two(exponent - bias(F32), F64))


def _widen_scaled(name: str, target: str, count: int, context: Context) -> None:
    format = _format(name, context)
    scale = _scale(context, "src1")

    def widen(code: Value) -> Value:
        exact = decode(code, format).to(F64) * scale
        converted = {"f32": lambda x: x, "f16": lambda x: x.to(F16), "bf16": to_bfloat}[target]
        return context.mode.limit_half(converted(exact.to(F32)), exact).bits.to(U32)

    codes = _fields(context.read_dwords("src0"), format.bits)
    first = (context.field("op_sel") & 3) * count % len(codes)
    widened = _map_in_loop(context, widen, codes[first : first + count])
    _write_fields(context, widened, 32 if target == "f32" else 16)


def _source_elements(context: Context, n: int, source: str) -> list[Value]:
    """The bits of each element of a source as an f32, after abs and neg."""
    elements = context.read_dwords(f"src{n}")
    if source != "f32":
        halves = [half for dword in elements for half in split(dword)]
        elements = [from_bfloat(x) if source == "bf16" else x.view(F16).to(F32) for x in halves]
    signs = context.field("abs") >> n, context.field("neg") >> n
    return [apply_signs(element.bits, *signs) for element in elements]


def _narrow_scaled(name: str, source: str, count: int, context: Context) -> None:
    format = _format(name, context)
    has_three_sources = context.has("src2")
    scale = _scale(context, "src2" if has_three_sources else "src1")
    columns = [_source_elements(context, 0, source)]
    if "_sr_" in context.form.name:
        randoms = [context.read("src1")]
        while len(randoms) < count:
            randoms.append(next_random(randoms[-1]))
        first = context.field("op_sel") & 1 if len(columns[0]) > count else 0
        columns = [columns[0][first : first + count], randoms]
    elif has_three_sources:
        pairs = zip(columns[0], _source_elements(context, 1, source), strict=True)
        columns = [[element for pair in pairs for element in pair]]

    def narrow(bits: Value, random: Value | None = None) -> Value:
        return _encode(context, bits.view(F32).to(F64) / scale, format, random)

    _write_fields(context, _map_in_loop(context, narrow, *columns), format.bits)


def _define_scaled(name: str) -> None:
    """gfx950's conversions, which multiply by a scale to widen and divide by it to narrow."""
    group, count = ("pk32", 32) if name.endswith("6") else ("pk", 2)
    for wide in ("f32", "f16", "bf16"):
        narrowing = "2xpk16" if count == 32 and wide == "f32" else group
        writers = {
            f"{group}_{wide}_{name}": partial(_widen_scaled, name, wide, count),
            f"{narrowing}_{name}_{wide}": partial(_narrow_scaled, name, wide, count),
        }
        if not name.endswith("8"):
            writers[f"sr_{group}_{name}_{wide}"] = partial(_narrow_scaled, name, wide, count)
        else:
            writers[f"sr_{name}_{wide}"] = partial(_narrow_scaled, name, wide, 1)
            if wide != "bf16":
                writers[f"{wide}_{name}"] = partial(_widen_scaled, name, wide, 1)
        for suffix, write in writers.items():
            define(f"v_cvt_scalef32_{suffix}", write)


for _name in ("fp8", "bf8"):
    _define_unscaled(_name)
for _name in ("fp8", "bf8", *_MX_FORMATS):
    _define_scaled(_name)
