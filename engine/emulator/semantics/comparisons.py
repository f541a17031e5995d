"""Vector comparisons."""

from functools import partial

from engine.emulator.codegen.floats import FLOATS, exponent_field, is_signalling
from engine.emulator.codegen.maths import is_infinite, is_nan, split, where
from engine.emulator.codegen.values import BOOL, F16, F32, F64, I16, I32, I64, U16, U32, U64, Value
from engine.emulator.handlers.scalar_alu import Meaning
from engine.emulator.handlers.vector_alu import vector

_COMMON: dict[str, Meaning] = {
    "f": lambda a, b: BOOL(0),
    "lt": lambda a, b: a < b,
    "eq": lambda a, b: a == b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
}
_INTEGER: dict[str, Meaning] = {"ne": lambda a, b: a != b, "t": lambda a, b: BOOL(1)}
_FLOAT: dict[str, Meaning] = {
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: ~(is_nan(a) | is_nan(b)),
    "u": lambda a, b: is_nan(a) | is_nan(b),
    "nge": lambda a, b: ~(a >= b),
    "nlg": lambda a, b: ~((a < b) | (a > b)),
    "ngt": lambda a, b: ~(a > b),
    "nle": lambda a, b: ~(a <= b),
    "neq": lambda a, b: a != b,
    "nlt": lambda a, b: ~(a < b),
    "tru": lambda a, b: BOOL(1),
}

FLOAT_RELATIONS = _COMMON | _FLOAT


def _by_halves(relation: Meaning, a: Value, b: Value) -> Value | tuple[Value, ...]:
    """The high halves decide, unless they are equal."""
    (a_low, a_high), (b_low, b_high) = split(a), split(b)
    is_tied, sign = a_high == b_high, a.type.is_signed << 31
    return relation(where(is_tied, a_low, a_high ^ sign), where(is_tied, b_low, b_high ^ sign))


for _type in (F16, F32, F64, I16, I32, I64, U16, U32, U64):
    for _name, _relation in (FLOAT_RELATIONS if _type.is_float else _COMMON | _INTEGER).items():
        _meaning = partial(_by_halves, _relation) if _type in (I64, U64) else _relation
        vector(f"v_cmp_{_name}_{_type}", _type, _meaning)
        vector(f"v_cmpx_{_name}_{_type}", _type, _meaning)


def _is_in_classes(a: Value, classes: Value) -> Value:
    """From bit 0: signalling NaN, quiet NaN, -inf, -normal, -denormal, -0, then the positives."""
    size = (a != 0).to(U32) + (exponent_field(a) != 0).to(U32) + is_infinite(a).to(U32)
    position = where(a.signed < 0, 5 - size, 6 + size)
    return classes.bit(where(is_nan(a), (~is_signalling(a)).to(U32), position))


for _type in FLOATS:
    for _name in ("v_cmp", "v_cmpx"):
        vector(f"{_name}_class_{_type}", (_type, U32), _is_in_classes, flush="never")
