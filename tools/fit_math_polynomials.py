"""Write the polynomials and constants of the HIP math headers: python -m tools.fit_math_polynomials

Each polynomial interpolates its function at Chebyshev nodes, which is close to minimax.
"""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np

from engine.loader.toolchain import HEADERS

OUTPUT = HEADERS / "wavesweep" / "math" / "coefficients.h"
TWO_OVER_PI_WORDS = 20
NEAR_ZERO = 1e-12  # at zero itself the quotients below are 0/0


class Fit(NamedTuple):
    name: str
    meaning: str
    function: Callable[[mp.mpf], mp.mpf]
    interval: tuple[float, float]
    float_terms: int  # 0 where that precision has no use for it
    double_terms: int


def of_square(function: Callable[[mp.mpf], mp.mpf]) -> Callable[[mp.mpf], mp.mpf]:
    return lambda square: function(mp.sqrt(square))


def scaled_erfcx(t: mp.mpf) -> mp.mpf:
    x = 4 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def stirling_remainder(x: mp.mpf) -> mp.mpf:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


FITS = [
    Fit(
        "log_tail",
        "2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2)",
        of_square(lambda s: (2 * mp.atanh(s) - 2 * s - 2 * s**3 / 3) / s**5),
        (NEAR_ZERO, 0.0295),
        3,
        8,
    ),
    Fit(
        "exp_tail",
        "exp(r) = 1 + r + r^2/2 + r^3 P(r)",
        lambda r: (mp.expm1(r) - r - r**2 / 2) / r**3,
        (-0.347, 0.348),
        5,
        10,
    ),
    Fit(
        "sin_tail",
        "sin(r) = r + r^3 P(r^2)",
        of_square(lambda r: (mp.sin(r) - r) / r**3),
        (NEAR_ZERO, 0.63),
        4,
        7,
    ),
    Fit(
        "cos_tail",
        "cos(r) = 1 - r^2/2 + r^4 P(r^2)",
        of_square(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4),
        (NEAR_ZERO, 0.63),
        3,
        6,
    ),
    Fit(
        "atan_tail",
        "atan(q) = q + q^3 P(q^2)",
        of_square(lambda q: (mp.atan(q) - q) / q**3),
        (NEAR_ZERO, 0.172),
        6,
        12,
    ),
    Fit(
        "tanh_tail",
        "tanh(x) = x + x^3 P(x^2)",
        of_square(lambda x: (mp.tanh(x) - x) / x**3),
        (NEAR_ZERO, 0.391),
        5,
        0,
    ),
    Fit(
        "erf_tail",
        "erf(x) = x + x P(x^2)",
        of_square(lambda x: mp.erf(x) / x - 1),
        (NEAR_ZERO, 1),
        7,
        13,
    ),
    Fit("log_erfc", "log(erfc(x)) = P(x - 2)", lambda t: mp.log(mp.erfc(t + 2)), (-1, 2), 9, 0),
    Fit(
        "erfcx_tail",
        "(1 + 2x) erfcx(x) = 1 + P((x - 4) / (x + 4))",
        scaled_erfcx,
        (-1, 1 - 1e-9),
        0,
        26,
    ),
    Fit(
        "lgamma_near_two",
        "lgamma(2 + t) = t P(t)",
        lambda t: mp.loggamma(2 + t) / t,
        (-0.25, 0.251),
        0,
        14,
    ),
    Fit(
        "stirling_tail",
        "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x^2)/x",
        of_square(lambda u: stirling_remainder(1 / u) / u),
        (NEAR_ZERO, 0.01),
        0,
        7,
    ),
]


def constants() -> dict[str, mp.mpf]:
    return {
        "ln2": mp.log(2),
        "ln10": mp.log(10),
        "log2e": 1 / mp.log(2),
        "log10e": 1 / mp.log(10),
        "half_pi": mp.pi / 2,
        "two_over_pi": 2 / mp.pi,
        "two_thirds": mp.mpf(2) / 3,
        "half_log_two_pi": mp.log(2 * mp.pi) / 2,
    }


def rounded(value: mp.mpf, c_type: str) -> float:
    return float(np.float32(value)) if c_type == "float" else float(value)


def literal(value: mp.mpf, c_type: str) -> str:
    mantissa, exponent = rounded(value, c_type).hex().split("p")
    return f"{mantissa.rstrip('0')}p{exponent}" + ("f" if c_type == "float" else "")


def wrapped(items: list[str]) -> str:
    return textwrap.fill(", ".join(items), 98, initial_indent=" " * 6, subsequent_indent=" " * 6)


def polynomial(fit: Fit, c_type: str, terms: int) -> str:
    coefficients = mp.chebyfit(fit.function, fit.interval, terms)
    listed = wrapped([literal(coefficient, c_type) for coefficient in coefficients])
    return (
        f"__WS_DEVICE {c_type} {fit.name}({c_type} x) {{\n  return horner(x, {{\n{listed}}});\n}}"
    )


def constant_table(c_type: str) -> str:
    lines = ["template <>", f"struct Constants<{c_type}> {{"]
    for name, value in constants().items():
        parts = []
        for _ in range(3):
            parts.append(literal(value, c_type))
            value -= rounded(value, c_type)
        lines.append(f"  static constexpr Triple<{c_type}> {name}{{\n{wrapped(parts)}}};")
    return "\n".join([*lines, "};"])


def two_over_pi_bits() -> str:
    with mp.workprec(64 * TWO_OVER_PI_WORDS + 64):
        words = [int(mp.ldexp(2 / mp.pi, 64 * word)) % 2**64 for word in range(TWO_OVER_PI_WORDS)]
    return (
        "// The bits of 2/pi, after one word for its integer part.\n"
        "__WS_DEVICE unsigned long two_over_pi_word(int index) {\n"
        "  static constexpr unsigned long words[] = {\n"
        f"{wrapped([f'{word:#018x}' for word in words])}}};\n"
        "  return words[index];\n}"
    )


@mp.workdps(60)
def header() -> str:
    blocks = [
        "// Generated by `python -m tools.fit_math_polynomials`. Do not edit.\n#pragma once",
        "#include <wavesweep/math/pair.h>",
        "namespace __ws {",
        constant_table("float"),
        constant_table("double"),
        two_over_pi_bits(),
    ]
    for fit in FITS:
        sizes = {"float": fit.float_terms, "double": fit.double_terms}
        overloads = [polynomial(fit, c_type, terms) for c_type, terms in sizes.items() if terms]
        blocks.append("\n".join([f"// {fit.meaning}", *overloads]))
    return "\n\n".join([*blocks, "}  // namespace __ws\n"])


if __name__ == "__main__":
    OUTPUT.write_text(header())
