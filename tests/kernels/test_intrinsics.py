"""The intrinsics of the HIP headers against their definitions in Python."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import engine

LANE = np.arange(64)
RANDOM = np.random.default_rng(0)
# Python integers, which never overflow.
A = np.array([0, 1, 2**31, 2**32 - 1, *RANDOM.integers(2**32, size=60).tolist()], object)
B = np.array([*RANDOM.integers(2**32, size=62).tolist(), 0, 2**32 - 1], object)
X = np.float32([0.5, 1.5, -2.5, 1e-7, -1e-7, 1e5, -1e5, *RANDOM.normal(0, 30, 57)])


def signed(values, bits=32):
    return (values + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def bits_of(values):
    return values.view(f"u{values.itemsize}")


def half_at_most(x):
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    ordered = np.sort(every[~np.isnan(every)])
    return ordered[np.searchsorted(ordered.astype(np.float32), x, side="right") - 1]


def byte_perm(a, b):
    pool = (b << 32 | a).to_bytes(8, "little")
    return int.from_bytes(bytes(pool[b >> 4 * n & 7] for n in range(4)), "little")


# Each expression sees its lane's a, b (unsigned), x (float) and lane, and gives 32 bits.
with np.errstate(over="ignore"):
    EXPECTED = {
        "__popc(a)": [a.bit_count() for a in A],
        "__clz(a)": [32 - a.bit_length() for a in A],
        "__ffs(a)": [(a & -a).bit_length() for a in A],
        "__brev(a)": [int(f"{a:032b}"[::-1], 2) for a in A],
        "__mul24(a, b)": signed(A, 24) * signed(B, 24),
        "__umul24(a, b)": (A % 2**24) * (B % 2**24),
        "__mulhi(a, b)": signed(A) * signed(B) >> 32,
        "__umul64hi(a * 1ull << 32, b * 1ull << 8)": A * B >> 24,
        "__rhadd(int(a), int(b))": (signed(A) + signed(B) + 1) >> 1,
        "__sad(a, b, 7)": abs(signed(A) - signed(B)) + 7,
        "__byte_perm(a, b, b)": list(map(byte_perm, A, B)),
        "__funnelshift_l(a, b, lane)": (B << 32 | A) << (LANE % 32) >> 32,
        "__funnelshift_rc(a, b, lane)": (B << 32 | A) >> np.minimum(LANE, 32),
        "min(a, int(b))": np.minimum(A, B),
        "__float2int_rn(x)": np.rint(X),
        "long(__uint2float_rz(a))": [a & -(1 << max(a.bit_length() - 24, 0)) for a in A],
        "__float_as_uint(__double2float_ru(x + abs(x) * 1e-12))": bits_of(np.nextafter(X, np.inf)),
        "__half2int_ru(half(lane) / half(8))": np.ceil(LANE / 8),
        "int(hipCimagf(hipCdivf({2 * lane, 6}, make_hipComplex(1, 1))))": 3 - LANE,
        "[&] { int* p = new int[lane + 1]; p[lane] = a; __syncthreads(); return p[lane]; }()": A,
        "__float2int_rd(x)": np.floor(X),
        "__float_as_uint(__saturatef(x))": bits_of(np.clip(X, 0, 1)),
        "__float_as_uint(__fadd_rn(__fmul_rn(x, x), -x))": bits_of(X * X - X),
        "__half_as_ushort(__float2half(x))": bits_of(X.astype(np.float16)),
        "__half_as_ushort(__float2half_rd(x))": bits_of(half_at_most(X)),
        "__half_as_ushort(__float2half_ru(x))": bits_of(-half_at_most(-X)),
        "__hbgt2(half2(x, x - 9), half2(1, 1))": X > 10,
        "__bfloat16_as_ushort(__float2bfloat16(x))": bits_of(X.astype(bfloat16)),
        "(hip_bfloat16(x) * hip_bfloat16(3)).data": bits_of(X.astype(bfloat16) * bfloat16(3)),
        "__shfl(a, 19, 16)": A[LANE // 16 * 16 + 3],
        "__shfl_up(a, 3, 8)": A[np.where(LANE % 8 < 3, LANE, LANE - 3)],
        "__shfl_down_sync(~0ull, a, 5, 32)": A[np.where(LANE % 32 > 26, LANE, LANE + 5)],
        "__shfl_xor(double(a), 33)": A[LANE ^ 33],
        "__ballot(lane % 3 == 0) >> lane": [
            sum(1 << n for n in range(0, 64, 3)) >> n for n in range(64)
        ],
        "__any(lane == 63) + 2 * __all(lane < 63)": [1] * 64,
        "lane < 40 ? __popcll(__match_any(lane % 4)) : 0": 10 * (LANE < 40),
        "__reduce_add_sync(0xff00ull, a)": [sum(A[8:16])] * 64,
        "__reduce_add_sync(~0ull, a)": [sum(A)] * 64,
        "__reduce_max_sync(~0ull, -abs(x) - 1)": [-1] * 64,
        "__reduce_min_sync(~0ull, 5 + (long(b) << 3)) >> 2": [1] * 64,
        "lane % 3 ? 0 : __reduce_xor_sync(__activemask(), a)": np.bitwise_xor.reduce(A[::3])
        * (LANE % 3 == 0),
        "__ffs(a & 0) - 1 < 0": [1] * 64,
        "__hne(half(x / 0 * 0), half(1)) + 2 * __hequ(half(x / 0 * 0), half(1))": [3] * 64,
        "__powf(-2, lane % 8)": (-2) ** (LANE % 8),
        "__fns32(a, 0, 3)": [[*(n for n in range(32) if a >> n & 1), -1, -1, -1][2] for a in A],
        "__fns64(a, 20, -1)": [(a % 2**21).bit_length() - 1 for a in A],
        "__bitinsert_u32(a, b, 4, 8)": A & ~0xFF0 | (B & 0xFF) << 4,
        "amd_mixed_dot(uchar4(lane, 1, 2, 3), uchar4(2, 9, 9, 9), a, false)": A + 2 * LANE + 54,
        "(int4(a, b, 1, 2) * 3 + int4(lane)).y + (++int3(1, 2, lane)).z": 3 * B + 2 * LANE + 1,
        "tiled_partition<16>(this_thread_block()).ballot(lane % 32 == 3)": 8 * (LANE % 32 < 16),
        "tiled_partition(this_thread_block(), 8).shfl_down(a, 2)": A[LANE + 2 * (LANE % 8 < 6)],
        "lane % 3 ? 0 : coalesced_threads().shfl(a, 2)": A[6] * (LANE % 3 == 0),
        "lane % 2 ? tiled_partition(coalesced_threads(), 4).shfl(lane, 0) : 0": (LANE // 8 * 8 + 1)
        * (LANE % 2),
        "binary_partition(tiled_partition<8>(thread_block()), lane % 8 < 3).match_any(lane & 1)": [
            *(5, 2, 5, 21, 10, 21, 10, 21)
        ]
        * 8,
        "after([&](auto* p) { unsafeAtomicAdd((half2*)p, half2(1, 2)); }, 0u)": [0x58005400] * 64,
        "__builtin_bit_cast(unsigned, half2(2))": [0x40004000] * 64,
        "__syncthreads_and(lane < 64) + 2 * __syncthreads_or(lane > 64)": [1] * 64,
        "reuses_of_the_heap(9)": [9] * 64,
        "after([&](auto* p) { atomicSub(p, a); }, 5u)": [5 - sum(A)] * 64,
        "after([&](auto* p) { atomicMax(p, x); }, -1e9f)": [100_000] * 64,
        "after([&](auto* p) { atomicXor_system(p, a); }, 0ull)": [np.bitwise_xor.reduce(A)] * 64,
        "after([&](auto* p) { atomicDec(p, 9); }, 0u)": [6] * 64,
        "after([&](auto* p) { atomicAdd(p, half(2)); }, half(1))": [129] * 64,
    }

SOURCE = """
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
using namespace cooperative_groups;
template <class Update, class T>
__device__ T after(Update update, T initial) {
  __shared__ T value;
  value = initial;
  __syncthreads();
  update(&value);
  __syncthreads();
  return value;
}
__device__ int reuses_of_the_heap(int most) {
  int count = 0;
  for (void* block; count < most && (block = malloc(1 << 22)); ++count) free(block);
  return count;
}
__global__ void evaluate(unsigned* out, unsigned* as, unsigned* bs, float* xs) {
  const unsigned lane = threadIdx.x, a = as[lane], b = bs[lane];
  const float x = xs[lane];
  %s
}
"""


@pytest.fixture(scope="module")
def results():
    gpu = engine.Device("mi300a", "functional")
    lines = [
        f"out[{row} * 64 + lane] = long({expression});" for row, expression in enumerate(EXPECTED)
    ]
    out = gpu.zeros((len(EXPECTED), 64), np.uint32)
    inputs = map(gpu.to_device, (A.astype(np.uint32), B.astype(np.uint32), X))
    gpu.compile(SOURCE % "\n".join(lines))["evaluate"].launch(1, 64, [out, *inputs])
    return dict(zip(EXPECTED, out.numpy().tolist(), strict=True))


@pytest.mark.parametrize("expression", EXPECTED)
def test_intrinsic(results, expression):
    assert results[expression] == [int(value) % 2**32 for value in EXPECTED[expression]]


def test_the_standard_complex_type():
    gpu = engine.Device("mi300a", "functional")
    source = """
    #include <complex>
    __global__ void mix(std::complex<double>* z) {
      *z = exp(*z) * *z / sqrt(*z + 1.0) + abs(*z);
    }"""
    z = np.complex128(1.25 - 2j)
    buffer = gpu.to_device([z])
    gpu.compile(source)["mix"].launch(1, 1, [buffer])
    assert buffer.numpy()[0] == pytest.approx(np.exp(z) * z / np.sqrt(z + 1) + abs(z), rel=1e-13)
