"""The device math functions against numpy, scipy and mpmath."""

import math
from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np
import pytest
from scipy import special

import engine

C_TYPES = {np.float32: ("float", "f"), np.float64: ("double", "")}
EDGES = [0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, np.inf, -np.inf, np.nan]


class Function(NamedTuple):
    reference: Callable  # in float64: the oracle for float, and for edge values
    exact: Callable  # the oracle for double
    interval: tuple[float, float]  # where half of the samples lie; the rest lie anywhere
    float_ulps: int = 1  # from the correctly rounded result
    double_ulps: int = 1


def sinpi(x):
    nearest = np.rint(x)
    return np.sin(np.pi * (x - nearest)) * np.where(nearest % 2, -1, 1)


def real_cbrt(x):
    return mp.sign(x) * mp.cbrt(abs(x))


def erfcinv(q):
    x = mp.mpf(special.erfcinv(float(q)))
    return x + (mp.erfc(x) - q) * mp.sqrt(mp.pi) / 2 * mp.exp(x * x)


def erfcx(x):
    return 1 / (x * mp.sqrt(mp.pi)) if x > 1e12 else mp.exp(x * x) * mp.erfc(x)


def erfc(x):
    return mp.erfc(max(min(x, 100), -100))


UNARY = {
    "sqrt": Function(np.sqrt, mp.sqrt, (0, 4), 0, 0),
    "rsqrt": Function(lambda x: 1 / np.sqrt(x), lambda x: 1 / mp.sqrt(x), (0, 4)),
    "cbrt": Function(np.cbrt, real_cbrt, (-9, 9)),
    "rcbrt": Function(lambda x: 1 / np.cbrt(x), lambda x: 1 / real_cbrt(x), (-9, 9)),
    "exp": Function(np.exp, mp.exp, (-100, 100)),
    "exp2": Function(np.exp2, lambda x: 2**x, (-150, 130)),
    "exp10": Function(lambda x: 10.0**x, lambda x: 10**x, (-40, 40)),
    "expm1": Function(np.expm1, mp.expm1, (-2, 2)),
    "log": Function(np.log, mp.log, (0, 3), 2),
    "log2": Function(np.log2, lambda x: mp.log(x, 2), (0, 3)),
    "log10": Function(np.log10, mp.log10, (0, 3), 2),
    "log1p": Function(np.log1p, mp.log1p, (-1, 2)),
    "sin": Function(np.sin, mp.sin, (-100, 100)),
    "cos": Function(np.cos, mp.cos, (-100, 100)),
    "tan": Function(np.tan, mp.tan, (-100, 100)),
    "sinpi": Function(sinpi, mp.sinpi, (-4, 4)),
    "cospi": Function(lambda x: sinpi(0.5 - abs(x) % 2), mp.cospi, (-4, 4)),
    "asin": Function(np.arcsin, mp.asin, (-1, 1)),
    "acos": Function(np.arccos, mp.acos, (-1, 1)),
    "atan": Function(np.arctan, mp.atan, (-4, 4)),
    "sinh": Function(np.sinh, mp.sinh, (-4, 4)),
    "cosh": Function(np.cosh, mp.cosh, (-90, 90)),
    "tanh": Function(np.tanh, mp.tanh, (-3, 3), 2),
    "asinh": Function(np.arcsinh, mp.asinh, (-4, 4)),
    "acosh": Function(np.arccosh, mp.acosh, (1, 3)),
    "atanh": Function(np.arctanh, mp.atanh, (-1, 1)),
    "erf": Function(special.erf, mp.erf, (-5, 5), 2),
    "erfc": Function(special.erfc, erfc, (-3, 27), 1, 2),
    "erfcx": Function(special.erfcx, erfcx, (-9, 30), 1, 2),
    "erfinv": Function(special.erfinv, mp.erfinv, (-1, 1), 1, 2),
    "erfcinv": Function(special.erfcinv, erfcinv, (0, 2), 1, 2),
    "normcdf": Function(special.ndtr, lambda x: erfc(-x / mp.sqrt(2)) / 2, (-14, 6), 1, 3),
    "normcdfinv": Function(special.ndtri, lambda p: -mp.sqrt(2) * erfcinv(2 * p), (0, 1), 1, 3),
    "lgamma": Function(special.gammaln, lambda x: mp.loggamma(x).real, (0, 12), 1, 2),
    "tgamma": Function(special.gamma, mp.gamma, (-12, 35), 1, 2),
}
BINARY = {
    "pow": Function(np.power, mp.power, (0, 26)),
    "atan2": Function(np.arctan2, mp.atan2, (-3, 3)),
    "hypot": Function(np.hypot, mp.hypot, (-3, 3)),
}
# Where scipy and C99 choose differently.
OVERRIDES = {"lgamma": {-np.inf: np.inf}, "tgamma": {-np.inf: np.nan}}
SIGN_OF_ZERO_IS_FREE = ("sinpi", "cospi", "erfinv", "erfcinv", "normcdfinv")


def remainder(x, y):
    undefined = np.isinf(x) | (y == 0)
    return np.vectorize(math.remainder)(np.where(undefined, np.nan, x), y)


EXACT = {
    "floor(x)": lambda x, y: np.floor(x),
    "ceil(x)": lambda x, y: np.ceil(x),
    "trunc(x)": lambda x, y: np.trunc(x),
    "rint(x)": lambda x, y: np.rint(x),
    "round(x)": lambda x, y: np.copysign(np.trunc(abs(x)) + (abs(x) % 1 >= 0.5), x),
    "fabs(x)": lambda x, y: abs(x),
    "fmod(x, y)": np.fmod,
    "remainder(x, y)": remainder,
    "nextafter(x, y)": lambda x, y: np.where(x == y, y, np.nextafter(x, y)),
    "fdim(x, y)": lambda x, y: np.where(x <= y, 0, x - y),
    "ldexp(x, -130)": lambda x, y: np.ldexp(x, -130),
    "frexp(x, &whole)": lambda x, y: np.frexp(x)[0],
    "modf(x, &y)": lambda x, y: np.modf(x)[0],
}


def call(name, dtype):
    return name + C_TYPES[dtype][1] + ("(x, y)" if name in BINARY else "(x)")


@pytest.fixture(scope="module", params=C_TYPES)
def dtype(request):
    return request.param


@pytest.fixture(scope="module")
def evaluate(dtype):
    c_type = C_TYPES[dtype][0]
    expressions = [*(call(name, dtype) for name in UNARY | BINARY), *EXACT]
    kernels = [
        f"""extern "C" __global__ void k{number}({c_type}* xs, {c_type}* ys) {{
            int i = blockIdx.x * 64 + threadIdx.x, whole;
            {c_type} x = xs[i], y = ys[i];
            xs[i] = {expression};
        }}"""
        for number, expression in enumerate(expressions)
    ]
    gpu = engine.Device("mi300a", "functional")
    module = gpu.compile("\n".join(["#include <hip/hip_runtime.h>", *kernels]))

    def run(expression, *inputs):
        count = len(inputs[0])
        x, y = (gpu.to_device(np.pad(each, (0, -count % 64))) for each in (inputs[0], inputs[-1]))
        module[f"k{expressions.index(expression)}"].launch(x.shape[0] // 64, 64, [x, y])
        return x.numpy()[:count]

    with np.errstate(all="ignore"):
        yield run


def samples(random, dtype, interval, count):
    """Uniform in the interval, then of moderate size, then of any size that the type has."""
    limits = np.finfo(dtype)
    exponents = np.concatenate(
        [
            random.uniform(-30, 30, count // 4),
            random.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.001, count // 4),
        ]
    )
    scattered = np.exp2(exponents) * random.choice([-1, 1], len(exponents))
    return np.concatenate([random.uniform(*interval, count // 2), scattered]).astype(dtype)


def ulps_apart(a, b):
    def rank(values):
        magnitude = abs(values).view(f"i{values.itemsize}").astype(object)
        return np.where(np.signbit(values), -magnitude, magnitude)

    return np.where(np.isnan(a) & np.isnan(b), 0, abs(rank(a) - rank(b)))


def correctly_rounded(function, dtype, inputs):
    expected = function.reference(*(each.astype(np.float64) for each in inputs))
    if dtype == np.float64:
        # scipy overflows and underflows a little early.
        small_arguments = np.all(np.abs(inputs) < 100, axis=0) & ~np.isnan(expected)
        with mp.workprec(120):
            for i in np.flatnonzero(small_arguments | (np.isfinite(expected) & (expected != 0))):
                expected[i] = float(function.exact(*(mp.mpf(each[i]) for each in inputs)))
    return expected.astype(dtype)


@pytest.mark.parametrize("name", UNARY | BINARY)
def test_accuracy_in_ulps(evaluate, dtype, name):
    function = (UNARY | BINARY)[name]
    random = np.random.default_rng(1)
    count = 40_000 if dtype == np.float32 else 400
    inputs = [samples(random, dtype, function.interval, count) for _ in range(1 + (name in BINARY))]
    expected = correctly_rounded(function, dtype, inputs)
    errors = ulps_apart(evaluate(call(name, dtype), *inputs), expected)
    worst = errors.argmax()
    allowed = function.float_ulps if dtype == np.float32 else function.double_ulps
    assert errors[worst] <= allowed, f"at {[each[worst] for each in inputs]}"


@pytest.mark.parametrize("name", UNARY | BINARY)
def test_zeros_infinities_and_nans(evaluate, dtype, name):
    inputs = np.reshape(np.meshgrid(*[EDGES] * (1 + (name in BINARY))), (1 + (name in BINARY), -1))
    expected = (UNARY | BINARY)[name].reference(*inputs)
    for argument, value in OVERRIDES.get(name, {}).items():
        expected[inputs[0] == argument] = value
    actual = evaluate(call(name, dtype), *inputs.astype(dtype))
    np.testing.assert_allclose(actual, expected, rtol=1e-6)
    if name not in SIGN_OF_ZERO_IS_FREE:
        assert (
            np.signbit(actual[expected == 0]).tolist()
            == np.signbit(expected[expected == 0]).tolist()
        )


@pytest.mark.parametrize("expression", EXACT)
def test_exact_functions(evaluate, dtype, expression):
    random = np.random.default_rng(2)
    x, y = (
        np.concatenate([edges.ravel().astype(dtype), samples(random, dtype, (-9, 9), 1000)])
        for edges in np.meshgrid(EDGES, EDGES)
    )
    actual, expected = evaluate(expression, x, y), EXACT[expression](x, y).astype(dtype)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )


def test_pow_where_the_logarithm_needs_its_extra_precision(evaluate, dtype):
    random = np.random.default_rng(3)
    x = random.uniform(0.6, 1.5, 1000).astype(dtype)
    y = (random.uniform(-0.95, 1, 1000) * np.log(np.finfo(dtype).max) / np.log(x)).astype(dtype)
    expected = correctly_rounded(BINARY["pow"], dtype, [x, y])
    assert ulps_apart(evaluate(call("pow", dtype), x, y), expected).max() <= 1


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_next_to_multiples_of_half_pi(evaluate, dtype, name):
    multiples = np.rint(np.exp2(np.linspace(0, 40, 1000)))
    x = (multiples * np.pi / 2).astype(dtype)
    expected = correctly_rounded(UNARY[name], dtype, [x])
    assert ulps_apart(evaluate(call(name, dtype), x), expected).max() <= 1
