"""Transcendental instructions to 1 ULP, and division to the last bit."""

import math
from fractions import Fraction

import numpy as np
import pytest

import engine
from tests.alu.harness import Op, Table
from tests.alu.values import LANES, dtype_of, flushed, inputs, rounded


def sine_of_turns(turns):
    """Reduced exactly, so that it is accurate near every zero."""
    if not math.isfinite(turns) or turns == 0:
        return turns * 0.0
    quarter = (Fraction(turns) + Fraction(1, 4)) % 1 - Fraction(1, 4)
    return math.sin(math.tau * min(quarter, Fraction(1, 2) - quarter))


def cosine_of_turns(turns):
    return sine_of_turns(Fraction(turns) + Fraction(1, 4)) if math.isfinite(turns) else math.nan


FUNCTIONS = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsq": lambda a: 1 / np.sqrt(np.longdouble(a)),
    "exp": np.exp2,
    "log": np.log2,
    "sin": sine_of_turns,
    "cos": cosine_of_turns,
}


def transcendental(name, t, variant=""):
    def oracle(a):
        flush = flushed if t == "f32" and name not in ("sin", "cos") else lambda x: x
        return flush(a.dtype.type(FUNCTIONS[name](np.float64(flush(a)))))

    # The usual inputs are mostly edge values, which one source needs only once.
    values = inputs(t, 1).copy()
    values[24:400, 0] = np.random.default_rng(0).uniform(-2, 2, 376)
    return Op(f"v_{name}{variant}_{t}", f"{t} -> {t}", oracle, ulps=1, given={"a": values})


def two_over_pi():
    """By the series for pi/2 that sums n! / (2n + 1)!!, unlike the emulator's."""
    term = total = 1 << 1400
    for n in range(1, 1400):
        term = term * n // (2 * n + 1)
        total += term
    return (1 << 1400 + 1201) // total


def trig_preop(a, b, bits=two_over_pi()):  # noqa: B008
    exponent = int(a.view(np.uint64)) >> 52 & 0x7FF
    shift = b % 32 * 53 + max(exponent - 1077, 0)
    segment = (bits << shift >> 1201 - 53) % 2**53
    return rounded(segment * Fraction(2) ** (128 * (exponent >= 1968) - 53 - shift), np.float64)


def fixed(a, b, c):
    is_special = not (np.isfinite(a) and np.isfinite(b) and a and b)
    return a / b if is_special else np.copysign(c, np.sign(a) * np.sign(b))


TABLE = Table(
    [
        *(transcendental(name, t) for name in FUNCTIONS for t in ("f16", "f32")),
        *(transcendental(name, "f64") for name in ("rcp", "sqrt", "rsq")),
        transcendental("rcp", "f32", "_iflag"),
        transcendental("exp", "f32", "_legacy"),
        transcendental("log", "f32", "_legacy"),
        Op("v_trig_preop_f64", "f64 u32 -> f64", trig_preop),
        Op("v_div_fixup_f16 {d}, {c}, {b}, {a}", "f16 -> f16", fixed, half=0),
        Op("v_div_fixup_legacy_f16 {d}, {c}, {b}, {a}", "f16 -> f16", fixed),
    ]
)


@TABLE.parametrize
def test_instruction(op):
    TABLE.check(op)


DIVIDE = """
#include <hip/hip_runtime.h>
extern "C" __global__ void divide(const TYPE* a, const TYPE* b, TYPE* quotient) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    quotient[i] = a[i] / b[i];
}
"""


@pytest.mark.parametrize(("t", "c_type"), [("f32", "float"), ("f64", "double")])
def test_compiled_division_is_correctly_rounded(t, c_type):
    dtype, count = dtype_of(t)[0], 1 << 18
    rng = np.random.default_rng(0)
    a, b = np.frombuffer(rng.bytes(2 * count * dtype.itemsize), dtype).reshape(2, count).copy()
    a[:LANES], b[:LANES] = inputs(t, 0)[:, 0], inputs(t, 1)[:, 0]
    a[LANES : 9 * LANES], b[LANES : 9 * LANES] = rng.normal(size=(2, 8 * LANES))
    with np.errstate(all="ignore"):
        # Quotients at or next to a tie between denormals, where a second rounding would show.
        ties = np.longdouble(np.finfo(dtype).smallest_subnormal) * (rng.integers(0, 99, 9999) + 0.5)
        b[-9999:] = rng.uniform(1, 2, 9999) * 2.0**100
        a[-9999:] = ties * b[-9999:]
        # The f64 sequence ends on an inexact reciprocal, so it may break an exact tie either way.
        if t == "f64":
            a[-9999:][a[-9999:] == ties * b[-9999:]] *= 1 + 2.0**-52
        expected = a / b
    gpu = engine.Device("mi300x", fidelity="functional")
    quotient = gpu.zeros(count, dtype)
    kernel = gpu.compile(DIVIDE.replace("TYPE", c_type))["divide"]
    kernel.launch(count // 256, 256, [gpu.to_device(a), gpu.to_device(b), quotient])
    np.testing.assert_array_equal(quotient.numpy(), expected)
    assert (np.signbit(quotient.numpy()) == np.signbit(expected))[~np.isnan(expected)].all()


def test_compiled_division_with_denormals_flushed():
    """The compiler switches denormals on for the middle of the sequence."""
    exponents = np.random.default_rng(0).uniform(-120, 120, (2, 4096))
    a, b = np.exp2(exponents).astype(np.float32)
    gpu = engine.Device("mi300x", fidelity="functional")
    quotient = gpu.zeros(4096, np.float32)
    module = gpu.compile(DIVIDE.replace("TYPE", "float"), ["-fgpu-flush-denormals-to-zero"])
    module["divide"].launch(16, 256, [gpu.to_device(a), gpu.to_device(b), quotient])
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(quotient.numpy(), list(map(flushed, a / b)))
