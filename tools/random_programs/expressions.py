"""Random C expressions of a given type."""

import random
import re
from dataclasses import dataclass, field
from string import Template

INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")
FLOATS = ("f16", "f32", "f64")
TYPES = INTEGERS + FLOATS
_VECTOR_ELEMENTS = ("i16", "u16", "f16", "f32")

# In a pattern, {T} is an expression of the type wanted, {u32} one of that type, {integer} and
# {float} one of any such type, {test} a condition and {K} a constant. $T is the type,
# $B its bits and $F the suffix of its math functions.
_EVERY_TYPE = (
    *("{T} + {T}", "{T} - {T}", "{T} * {T}", "{T} * {T} + {T}", "{T} + {T} + {T}", "-{T}"),
    *("{test} ? {T} : {T}", "smaller({T}, {T})", "larger({T}, {T})", "{test}", "{integer}"),
)
_INTEGER = (
    *("{T} & {T}", "{T} | {T}", "{T} ^ {T}", "~{T}", "{T} & ~{T}", "~({T} ^ {T})"),
    *("({T} ^ {T}) + {T}", "({T} & {K}) | {T}", "({T} << {shift}) + {T}", "{T} | {T} << {shift}"),
    *("{T} << ({u32} % $B)", "{T} >> ({u32} % $B)", "({T} >> {shift}) & {K}"),
    *("quotient({T}, {T})", "modulo({T}, {T})", "quotient({T}, {K})", "modulo({T}, {K})"),
    *("smaller(larger({T}, {K}), {K})", "larger(larger({T}, {T}), {T})"),
    *("saturating_add({T}, {T})", "saturating_subtract({T}, {T})", "{T} + {test}"),
    *("to_integer<$T>({float})", "__builtin_rotateleft$B({T}, {u8})"),
    *("__builtin_bitreverse$B({T})", "__builtin_popcountl({T})", "__builtin_bswap32({T})"),
    *("leading_zeros({u32})", "leading_zeros({u64})", "trailing_zeros({u32})"),
    *("trailing_zeros({u64})", "i64({i32}) * {i32} + {T}", "u64({u32}) * {u32} >> 32"),
    *("({u32} >> 8) * ({u32} >> 8) + {T}", "({i32} >> 8) * ({i32} >> 8)"),
    *("__int128({i64}) * {i64} >> 64", "{u8} * {u8} + {u8} * {u8} + {T}"),
    *("reinterpret<u16>({f16})", "reinterpret<u32>({f32})", "reinterpret<u64>({f64})"),
)
_FLOAT = (
    *("{T} / {T}", "float_min({T}, {T})", "float_max({T}, {T})", "__builtin_fabs$F({T})"),
    *("float_min(float_max({T}, $T(0)), $T(1))", "__builtin_copysign$F({T}, hide_nan({T}))"),
    *("__builtin_floor$F({T})", "__builtin_ceil$F({T})", "__builtin_trunc$F({T})"),
    *("__builtin_rint$F({T})", "__builtin_round$F({T})", "{T} * {K} - {T}", "{f16}", "{f32}"),
)
_ONE_TYPE = {
    "f16": ("reinterpret<f16>({u16})", "__builtin_sqrtf({T})"),
    "f32": (
        *("reinterpret<f32>({u32})", "__builtin_sqrtf({T})", "__builtin_ldexpf({T}, {i8})"),
        *("__builtin_fmaf({T}, {T}, {T})", "__builtin_fmaf({f16}, {f16}, {T})", "{f64}"),
    ),
    "f64": (
        *("reinterpret<f64>({u64})", "__builtin_sqrt({T})", "__builtin_ldexp({T}, {i16})"),
        "__builtin_fma({T}, {T}, {T})",
    ),
}
_TESTS = (
    *(f"{{T}} {relation} {{T}}" for relation in ("<", "<=", "==", "!=", ">", ">=")),
    *("!({T} < {T})", "!({T} >= {K})", "{test} && {test}", "{test} || {test}", "{u32} & 1"),
    *("__builtin_isnan({float})", "__builtin_isinf({float})", "__builtin_isnormal({float})"),
    *("__builtin_islessgreater({f32}, {f32})", "sum_overflows({u32}, {u32})"),
    *("sum_overflows({i64}, {i64})", "product_overflows({i32}, {i32})"),
)
_INTEGER_CONSTANTS = (
    0,
    1,
    2,
    3,
    7,
    10,
    64,
    65,
    255,
    0x8000,
    0xFFFF,
    1 << 31,
    1 << 32,
    -1,
    -16,
    -17,
)
_FLOAT_CONSTANTS = (0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -4.0, 0.15915494, 3.25, 1e-3, 6e-8, 6e4)
_HOLE = re.compile(r"\{(\w+)\}")


@dataclass
class Expressions:
    """Writes expressions over `leaves`, which maps each type to the values in scope."""

    random: random.Random
    leaves: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in TYPES})

    def of(self, type_name: str, depth: int) -> str:
        if depth <= 0 or self.random.random() < 0.15:
            return self._leaf(type_name)
        if type_name in _VECTOR_ELEMENTS and self.random.random() < 0.12:
            vector = self._vector(type_name, depth)
            return f"[](auto v) {{ return {type_name}(v.x - v.y); }}({vector})"
        special = _INTEGER if type_name in INTEGERS else _FLOAT + _ONE_TYPE[type_name]
        pattern = self.random.choice(_EVERY_TYPE + special)
        return f"{type_name}({self._fill(pattern, type_name, depth - 1)})"

    def test(self, depth: int) -> str:
        patterns = _TESTS if depth > 0 else _TESTS[:6]
        filled = self._fill(self.random.choice(patterns), self.random.choice(TYPES), depth - 1)
        return f"bool({filled})"

    def constant(self, type_name: str) -> str:
        if type_name in FLOATS:
            return f"{type_name}({self.random.choice(_FLOAT_CONSTANTS)})"
        value = self.random.choice([*_INTEGER_CONSTANTS, self.random.getrandbits(64)])
        return f"{type_name}({value % 2**64:#x}ul)"

    def _leaf(self, type_name: str) -> str:
        if self.random.random() < 0.15:
            return self.constant(type_name)
        if self.leaves[type_name]:
            return self.random.choice(self.leaves[type_name])
        source = self.random.choice([name for name in TYPES if self.leaves[name]])
        value = self.random.choice(self.leaves[source])
        if source in FLOATS and type_name in INTEGERS:
            return f"to_integer<{type_name}>({value})"
        # The host has no instruction from double to half.
        return f"f16(f32({value}))" if type_name == "f16" else f"{type_name}({value})"

    def _vector(self, element: str, depth: int) -> str:
        if depth <= 0:
            return f"{element}x2{{{self._leaf(element)}, {self._leaf(element)}}}"
        left, right = self._vector(element, depth - 1), self._vector(element, 0)
        forms = ["({} + {})", "({} * {})", "({} - {}.yx)", "(-{} * {}.xx)"]
        if element in INTEGERS:
            forms += ["({} >> ({} & 15))", "({} << ({} & 15))", "__builtin_elementwise_max({}, {})"]
            forms += ["__builtin_elementwise_add_sat({}, {})"]
        return self.random.choice(forms).format(left, right)

    def _fill(self, pattern: str, type_name: str, depth: int) -> str:
        def hole(match: re.Match[str]) -> str:
            match match[1]:
                case "T":
                    return self.of(type_name, depth)
                case "K":
                    return self.constant(type_name)
                case "test":
                    return self.test(depth)
                case "shift":
                    return str(self.random.randrange(int(type_name[1:])))
                case "integer":
                    return self.of(self.random.choice(INTEGERS), depth)
                case "float":
                    return self.of(self.random.choice(FLOATS), depth)
            return self.of(match[1], depth)

        suffix = "" if type_name == "f64" else "f"
        typed = Template(pattern).substitute(T=type_name, B=type_name[1:], F=suffix)
        return _HOLE.sub(hole, typed)
