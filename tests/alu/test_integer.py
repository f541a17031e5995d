"""Vector integer instructions against Python's integers."""

import operator

from tests.alu.harness import Op, Table
from tests.alu.values import clamped, each_half, inputs, signed


def with_clamp(name, sources, result, exact, **options):
    """An instruction that wraps, and that saturates under clamp."""

    def saturated(*values):
        found = exact(*values)
        if isinstance(found, tuple):
            return tuple(clamped(part, result) for part in found)
        return clamped(found, result)

    saturated.__wrapped__ = exact
    yield Op(name, f"{sources} -> {result}", exact, **options)
    yield Op(f"{name} clamp", f"{sources} -> {result}", saturated, **options)


def ordinary(t):
    kept = 0 if t.endswith("16") else None
    yield from with_clamp(f"v_add_{t}", t, t, lambda a, b: a + b, half=0 if t == "i16" else None)
    yield from with_clamp(f"v_sub_{t}", t, t, lambda a, b: a - b, half=0 if t == "i16" else None)
    yield Op(f"v_min_{t}", f"{t} -> {t}", lambda a, b: min(a, b))
    yield Op(f"v_max_{t}", f"{t} -> {t}", lambda a, b: max(a, b))
    yield Op(f"v_min3_{t}", f"{t} -> {t}", lambda a, b, c: min(a, b, c), half=kept)
    yield Op(f"v_max3_{t}", f"{t} -> {t}", lambda a, b, c: max(a, b, c), half=kept)
    yield Op(f"v_med3_{t}", f"{t} -> {t}", lambda a, b, c: sorted([a, b, c])[1], half=kept)
    if t[0] == "u":
        yield from with_clamp(f"v_subrev_{t}", t, t, lambda a, b: b - a)
        yield Op(f"v_mul_lo_{t}", f"{t} -> {t}", lambda a, b: a * b)


def mad(a, b, c):
    return a * b + c


def sixteen_bit(t, wide):
    pair = f"{t}x2"
    yield from with_clamp(f"v_mad_{t}", t, t, mad, half=0)
    yield from with_clamp(f"v_mad_legacy_{t}", t, t, mad)
    yield from with_clamp(f"v_mad_{wide}_{t}", f"{t} {t} {wide}", wide, mad)
    yield Op(
        f"v_mad_{t} op_sel:[1,0,1,1]", f"{pair} -> {t}", lambda a, b, c: a[1] * b[0] + c[1], half=1
    )
    yield from with_clamp(f"v_pk_add_{t}", pair, pair, each_half(lambda a, b: a + b))
    yield from with_clamp(f"v_pk_sub_{t}", pair, pair, each_half(lambda a, b: a - b))
    yield from with_clamp(f"v_pk_mad_{t}", pair, pair, each_half(mad))
    yield Op(f"v_pk_min_{t}", f"{pair} -> {pair}", each_half(lambda a, b: min(a, b)))
    yield Op(f"v_pk_max_{t}", f"{pair} -> {pair}", each_half(lambda a, b: max(a, b)))


def fields(a, width, kind="u"):
    parts = [(a >> start) % 2**width for start in range(0, 32, width)]
    return [signed(part, width) for part in parts] if kind == "i" else parts


def products(k):
    t = f"{k}32"

    def product24(a, b):
        return fields(a, 24, k)[0] * fields(b, 24, k)[0]

    def wide_mad(a, b, c):
        return mad(a, b, c), mad(a, b, c) >> 64 & 1

    def clamped_mad(a, b, c):
        return clamped(mad(a, b, c), f"{k}64"), wide_mad(a, b, c)[1]

    yield Op(f"v_mul_hi_{t}", f"{t} -> {t}", lambda a, b: a * b >> 32)
    yield Op(f"v_mul_hi_{t}_{k}24", f"{t} -> {t}", lambda a, b: product24(a, b) >> 32)
    yield from with_clamp(f"v_mul_{t}_{k}24", t, t, product24)
    yield from with_clamp(f"v_mad_{t}_{k}24", t, t, lambda a, b, c: product24(a, b) + c)
    yield Op(f"v_mad_{k}64_{t}", f"{t} {t} {k}64 -> {k}64 bool", wide_mad)
    yield Op(f"v_mad_{k}64_{t} clamp", f"{t} {t} {k}64 -> {k}64 bool", clamped_mad)
    for width in (4, 8, 16):

        def dot(a, b, c, width=width):
            return sum(map(operator.mul, fields(a, width, k), fields(b, width, k))) + c

        name = f"v_dot{32 // width}"
        yield from with_clamp(f"{name}_{t}_{k}{width}", t, t, dot)
        if k == "i":
            accumulate = lambda a, b, old, dot=dot: dot(a, b, old)  # noqa: E731
            yield Op(f"{name}c_i32_i{width}", "i32 -> i32", accumulate)


def carries(first, chained, exact):
    def carry(total, clamp=False):
        return clamped(total, "u32") if clamp else total, not 0 <= total < 2**32

    chain = "u32 u32 bool -> u32 bool"
    yield Op(f"v_{first}_co_u32", "u32 -> u32 bool", lambda a, b: carry(exact(a, b, 0)))
    yield Op(f"v_{chained}_co_u32", chain, lambda a, b, c: carry(exact(a, b, c)))
    yield Op(f"v_{chained}_co_u32 clamp", chain, lambda a, b, c: carry(exact(a, b, c), True))


def shifts(n):
    count = "u16" if n == 16 else "u32"
    for name, t, oracle in (
        (f"lshlrev_b{n}", f"u{n}", lambda a, b: b << a % n),
        (f"lshrrev_b{n}", f"u{n}", lambda a, b: b >> a % n),
        (f"ashrrev_i{n}", f"i{n}", lambda a, b: b >> a % n),
    ):
        yield Op(f"v_{name}", f"{count} {t} -> {t}", oracle)
        if n == 16:
            yield Op(f"v_pk_{name}", f"u16x2 {t}x2 -> {t}x2", each_half(oracle))


def permute(a, b, c):
    source = fields(b, 8) + fields(a, 8)
    signs = [255 * (source[n] >> 7) for n in (1, 3, 5, 7)]
    return tuple([*source, *signs, 0, 255][min(selector, 13)] for selector in fields(c, 8))


def sad(a, b, width=8, masked=False):
    pairs = zip(fields(a, width), fields(b, width), strict=True)
    return sum(abs(x - y) for x, y in pairs if y or not masked)


def sliding(masked):
    return lambda a, b, c: tuple(sad(a >> 8 * n, b, masked=masked) + c[n] for n in range(4))


def signed_field(a, b, c):
    return signed(a >> b % 32, c % 32) if c % 32 else 0


ON_DWORDS = {
    "v_mov_b32": lambda a: a,
    "v_not_b32": lambda a: ~a,
    "v_and_b32": lambda a, b: a & b,
    "v_or_b32": lambda a, b: a | b,
    "v_xor_b32": lambda a, b: a ^ b,
    "v_xnor_b32": lambda a, b: a ^ ~b,
    "v_or3_b32": lambda a, b, c: a | b | c,
    "v_and_or_b32": lambda a, b, c: (a & b) | c,
    "v_bfi_b32": lambda a, b, c: c ^ (a & (b ^ c)),
    "v_add3_u32": lambda a, b, c: a + b + c,
    "v_xad_u32": lambda a, b, c: (a ^ b) + c,
    "v_lshl_or_b32": lambda a, b, c: a * 2 ** (b % 32) | c,
    "v_lshl_add_u32": lambda a, b, c: a * 2 ** (b % 32) + c,
    "v_add_lshl_u32": lambda a, b, c: (a + b) * 2 ** (c % 32),
    "v_alignbit_b32": lambda a, b, c: (a << 32 | b) >> c % 32,
    "v_alignbyte_b32": lambda a, b, c: (a << 32 | b) >> c % 4 * 8,
    "v_bfe_u32": lambda a, b, c: (a >> b % 32) % 2 ** (c % 32),
    "v_bfm_b32": lambda a, b: (2 ** (a % 32) - 1) * 2 ** (b % 32),
    "v_bfrev_b32": lambda a: int(f"{a:032b}"[::-1], 2),
    "v_bcnt_u32_b32": lambda a, b: a.bit_count() + b,
    "v_ffbl_b32": lambda a: f"{a:032b}"[::-1].find("1"),
    "v_ffbh_u32": lambda a: f"{a:032b}".find("1"),
    "v_ffbh_i32": lambda a: f"{a:032b}".find("0" if a >> 31 else "1"),
    "v_accvgpr_write_b32 a3, {a}\nv_accvgpr_mov_b32 a5, a3\nv_accvgpr_read_b32 {d}, a5": lambda a: (
        a
    ),
}


def others():
    yield from (Op(name, "u32 -> u32", oracle) for name, oracle in ON_DWORDS.items())
    yield Op("v_mov_b64", "u64 -> u64", lambda a: a)
    yield Op("v_pk_mov_b32 op_sel:[1,0]", "u32x2 -> u32x2", lambda a, b: (a[1], b[0]))
    yield Op("v_cndmask_b32", "u32 u32 bool -> u32", lambda a, b, c: b if c else a)
    yield Op("v_bfe_i32", "i32 -> i32", signed_field)
    counts = (0, 1, 2, 3, 4, 0, 0, 0)
    yield Op("v_lshl_add_u64", "u64 u32 u64 -> u64", lambda a, b, c: (a << counts[b % 8]) + c)
    yield Op("v_pk_mul_lo_u16", "u16x2 -> u16x2", each_half(lambda a, b: a * b))
    selectors = {"c": (inputs("u8x4", 2) % 15).view("u4")}
    yield Op("v_perm_b32", "u32 -> u8x4", permute, given=selectors)
    yield Op("v_lerp_u8", "u8x4 -> u8x4", each_half(lambda a, b, c: (a + b + c % 2) // 2))
    yield from with_clamp("v_sad_u8", "u32", "u32", lambda a, b, c: sad(a, b) + c)
    yield from with_clamp("v_sad_hi_u8", "u32", "u32", lambda a, b, c: (sad(a, b) << 16) + c)
    yield from with_clamp("v_sad_u16", "u32", "u32", lambda a, b, c: sad(a, b, 16) + c)
    yield from with_clamp("v_sad_u32", "u32", "u32", lambda a, b, c: abs(a - b) + c)
    yield from with_clamp("v_msad_u8", "u32", "u32", lambda a, b, c: sad(a, b, masked=True) + c)
    yield from with_clamp("v_qsad_pk_u16_u8", "u64 u32 u16x4", "u16x4", sliding(False))
    yield from with_clamp("v_mqsad_pk_u16_u8", "u64 u32 u16x4", "u16x4", sliding(True))
    yield from with_clamp("v_mqsad_u32_u8", "u64 u32 u32x4", "u32x4", sliding(True))
    yield Op("v_sat_pk_u8_i16", "i16x2 -> u8x4", lambda a: (*(clamped(x, "u8") for x in a), 0, 0))
    for k in "ui":
        narrow = lambda a, b, k=k: (clamped(a, f"{k}16"), clamped(b, f"{k}16"))  # noqa: E731
        yield Op(f"v_cvt_pk_{k}16_{k}32", f"{k}32 -> {k}16x2", narrow)


def comparisons(t):
    relations = {name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ne", "ge")}
    for name, f in (relations | {"f": lambda a, b: False, "t": lambda a, b: True}).items():
        yield Op(f"v_cmp_{name}_{t}", f"{t} -> bool", lambda a, b, f=f: f(a, b))
    yield Op(
        f"v_cmpx_lt_{t} s[20:21], {{a}}, {{b}}\ns_mov_b64 vcc, exec",
        f"{t} -> bool",
        lambda a, b: a < b,
    )


TABLE = Table(
    [
        *(op for t in ("u16", "i16", "u32", "i32") for op in ordinary(t)),
        *sixteen_bit("u16", "u32"),
        *sixteen_bit("i16", "i32"),
        *products("u"),
        *products("i"),
        *carries("add", "addc", lambda a, b, c: a + b + c),
        *carries("sub", "subb", lambda a, b, c: a - b - c),
        *carries("subrev", "subbrev", lambda a, b, c: b - a - c),
        *(op for n in (16, 32, 64) for op in shifts(n)),
        *(op for k in "ui" for n in (16, 32, 64) for op in comparisons(f"{k}{n}")),
        *others(),
    ]
)


@TABLE.parametrize
def test_instruction(op):
    TABLE.check(op)
