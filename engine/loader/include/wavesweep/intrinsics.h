// Bit manipulation, conversions with a chosen rounding, and the fast approximate functions.
#pragma once

#include <wavesweep/math/exponential.h>
#include <wavesweep/vector_types.h>

__WS_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
__WS_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__WS_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__WS_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__WS_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__WS_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__WS_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__WS_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__WS_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__WS_DEVICE int __mul24(int x, int y) { return long(x << 8 >> 8) * (y << 8 >> 8); }
__WS_DEVICE int __mulhi(int x, int y) { return long(x) * y >> 32; }
__WS_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long)x * y >> 32; }
__WS_DEVICE long long __mul64hi(long long x, long long y) { return __int128(x) * y >> 64; }
__WS_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}
__WS_DEVICE int __hadd(int x, int y) { return (long(x) + y) >> 1; }
__WS_DEVICE int __rhadd(int x, int y) { return (long(x) + y + 1) >> 1; }
__WS_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (long(x) + y) >> 1; }
__WS_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (long(x) + y + 1) >> 1; }
__WS_DEVICE unsigned __sad(int x, int y, unsigned z) { return __builtin_labs(long(x) - y) + z; }
__WS_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return (x > y ? x - y : y - x) + z;
}

__WS_DEVICE unsigned __bitextract_u32(unsigned x, unsigned offset, unsigned width) {
  return __builtin_amdgcn_ubfe(x, offset, width);
}
__WS_DEVICE unsigned long __bitextract_u64(unsigned long x, unsigned offset, unsigned width) {
  return x >> (offset & 63) & ((1ul << (width & 63)) - 1);
}
__WS_DEVICE unsigned long __bitinsert_u64(unsigned long x, unsigned long field, unsigned offset,
                                          unsigned width) {
  const unsigned long mask = ((1ul << (width & 63)) - 1) << (offset & 63);
  return (x & ~mask) | (field << (offset & 63) & mask);
}
__WS_DEVICE unsigned __bitinsert_u32(unsigned x, unsigned field, unsigned offset, unsigned width) {
  return __bitinsert_u64(x, field, offset & 31, width & 31);
}
__WS_DEVICE unsigned __lastbit_u32_u64(unsigned long x) { return x ? __builtin_ctzl(x) : -1; }

// The position of the `count`th set bit from `start` on, downwards if `count` is negative, or -1.
__WS_DEVICE int __fns64(unsigned long bits, unsigned start, int count) {
  if (count == 0) return bits >> start & 1 ? start : -1;
  const bool is_downwards = count < 0;
  if (is_downwards) bits = __brevll(bits), start = 63 - start, count = -count;
  bits &= ~0ul << start;
  if (int(__popcll(bits)) < count) return -1;
  int position = 0;
  for (int step = 32; step; step /= 2)
    if (int(__popcll(bits << (64 - position - step))) < count) position += step;
  return is_downwards ? 63 - position : position;
}
__WS_DEVICE int __fns32(unsigned bits, unsigned start, int count) {
  return __fns64(bits, start, count);
}
__WS_DEVICE int __fns(unsigned bits, unsigned start, int count) {
  return __fns64(bits, start, count);
}

#define __WS_MIXED_DOT(Vector, Sum, builtin, Packed)                                       \
  template <class V = Vector>                                                              \
  __WS_DEVICE Sum amd_mixed_dot(Vector a, Vector b, Sum sum, bool saturates) {             \
    const auto x = __builtin_bit_cast(Packed, V(a)), y = __builtin_bit_cast(Packed, V(b)); \
    return saturates ? builtin(x, y, sum, true) : builtin(x, y, sum, false);               \
  }
__WS_MIXED_DOT(char4, int, __builtin_amdgcn_sdot4, int)
__WS_MIXED_DOT(uchar4, unsigned, __builtin_amdgcn_udot4, unsigned)
__WS_MIXED_DOT(short2, int, __builtin_amdgcn_sdot2, typename V::Native_vec_)
__WS_MIXED_DOT(ushort2, unsigned, __builtin_amdgcn_udot2, typename V::Native_vec_)

__WS_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned nibbles) {
  const unsigned bytes =
      (nibbles & 7) | (nibbles & 0x70) << 4 | (nibbles & 0x700) << 8 | (nibbles & 0x7000) << 12;
  return __builtin_amdgcn_perm(y, x, bytes);
}
__WS_DEVICE unsigned __funnelshift_lc(unsigned lo, unsigned hi, unsigned shift) {
  return ((unsigned long)hi << 32 | lo) << (shift < 32 ? shift : 32) >> 32;
}
__WS_DEVICE unsigned __funnelshift_rc(unsigned lo, unsigned hi, unsigned shift) {
  return ((unsigned long)hi << 32 | lo) >> (shift < 32 ? shift : 32);
}
__WS_DEVICE unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned shift) {
  return __funnelshift_lc(lo, hi, shift & 31);
}
__WS_DEVICE unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned shift) {
  return __funnelshift_rc(lo, hi, shift & 31);
}

#define __WS_HINTED_LOAD(name)           \
  template <class T>                     \
  __WS_DEVICE T name(const T* address) { \
    return *address;                     \
  }
__WS_HINTED_LOAD(__ldg)
__WS_HINTED_LOAD(__ldca)
__WS_HINTED_LOAD(__ldcg)
__WS_HINTED_LOAD(__ldcs)

#define __WS_REINTERPRET(name, From, To) \
  __WS_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__WS_REINTERPRET(__float_as_int, float, int)
__WS_REINTERPRET(__float_as_uint, float, unsigned)
__WS_REINTERPRET(__int_as_float, int, float)
__WS_REINTERPRET(__uint_as_float, unsigned, float)
__WS_REINTERPRET(__double_as_longlong, double, long long)
__WS_REINTERPRET(__longlong_as_double, long long, double)
__WS_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__WS_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__WS_DEVICE double __hiloint2double(int hi, int lo) {
  return __longlong_as_double((unsigned long)hi << 32 | unsigned(lo));
}

// Rounds to nearest, then steps to the neighbour if that went the wrong way.
template <class To, class From>
__WS_ANYWHERE To __ws_round_towards(From x, bool upwards) {
  using Bits = _BitInt(8 * sizeof(To));
  using Exact = __ws::choose<__is_integral(From) && sizeof(To) >= 4, __int128, double>;
  const To nearest = x;
  const Bits bits = __builtin_bit_cast(Bits, nearest);
  if (!(upwards ? Exact(nearest) < Exact(x) : Exact(nearest) > Exact(x))) return nearest;
  return __builtin_bit_cast(To, Bits(upwards == (bits >= 0) ? bits + 1 : bits - 1));
}

// Templates, so that each is compiled only if it is called.
#define __WS_ROUNDED_CONVERSIONS(name, From, To)   \
  __WS_ANYWHERE To name##_rn(From x) { return x; } \
  template <class T = To>                          \
  __WS_ANYWHERE T name##_rd(From x) {              \
    return __ws_round_towards<T>(x, false);        \
  }                                                \
  template <class T = To>                          \
  __WS_ANYWHERE T name##_ru(From x) {              \
    return __ws_round_towards<T>(x, true);         \
  }                                                \
  template <class T = To>                          \
  __WS_ANYWHERE T name##_rz(From x) {              \
    return __ws_round_towards<T>(x, x < 0);        \
  }

#define __WS_INTEGER_CONVERSIONS(Real, real, integer, Integer)                     \
  __WS_ROUNDED_CONVERSIONS(__##integer##2##real, Integer, Real)                    \
  __WS_DEVICE Integer __##real##2##integer##_rn(Real x) { return __ws::rint(x); }  \
  __WS_DEVICE Integer __##real##2##integer##_rd(Real x) { return __ws::floor(x); } \
  __WS_DEVICE Integer __##real##2##integer##_ru(Real x) { return __ws::ceil(x); }  \
  __WS_DEVICE Integer __##real##2##integer##_rz(Real x) { return x; }

#define __WS_ROUNDED_OPERATIONS(Real, f, prefix)                     \
  __WS_INTEGER_CONVERSIONS(Real, Real, int, int)                     \
  __WS_INTEGER_CONVERSIONS(Real, Real, uint, unsigned)               \
  __WS_INTEGER_CONVERSIONS(Real, Real, ll, long long)                \
  __WS_INTEGER_CONVERSIONS(Real, Real, ull, unsigned long long)      \
  __WS_DEVICE Real prefix##add_rn(Real x, Real y) {                  \
    __WS_AS_WRITTEN                                                  \
    return x + y;                                                    \
  }                                                                  \
  __WS_DEVICE Real prefix##sub_rn(Real x, Real y) {                  \
    __WS_AS_WRITTEN                                                  \
    return x - y;                                                    \
  }                                                                  \
  __WS_DEVICE Real prefix##mul_rn(Real x, Real y) {                  \
    __WS_AS_WRITTEN                                                  \
    return x * y;                                                    \
  }                                                                  \
  __WS_DEVICE Real prefix##div_rn(Real x, Real y) { return x / y; }  \
  __WS_DEVICE Real prefix##rcp_rn(Real x) { return 1 / x; }          \
  __WS_DEVICE Real prefix##sqrt_rn(Real x) { return __ws::sqrt(x); } \
  __WS_DEVICE Real __fma##f##_rn(Real x, Real y, Real z) { return __ws::fma(x, y, z); }
__WS_ROUNDED_OPERATIONS(float, f, __f)
__WS_ROUNDED_OPERATIONS(double, , __d)
__WS_ROUNDED_CONVERSIONS(__double2float, double, float)

__WS_DEVICE float __expf(float x) { return __builtin_amdgcn_exp2f(x * 1.442695041f); }
__WS_DEVICE float __exp10f(float x) { return __builtin_amdgcn_exp2f(x * 3.321928095f); }
__WS_DEVICE float __log2f(float x) { return __builtin_amdgcn_logf(x); }
// Under ROCm these three are no faster than the accurate functions.
__WS_DEVICE float __logf(float x) { return __builtin_logf(x); }
__WS_DEVICE float __log10f(float x) { return __builtin_log10f(x); }
template <class Real = float>
__WS_DEVICE float __powf(float x, float y) {
  return __ws::pow(Real(x), Real(y));
}
__WS_DEVICE float __sinf(float x) { return __builtin_sinf(x); }
__WS_DEVICE float __cosf(float x) { return __builtin_cosf(x); }
__WS_DEVICE float __tanf(float x) { return __sinf(x) * __ws::reciprocal(__cosf(x)); }
__WS_DEVICE void __sincosf(float x, float* sine, float* cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}
__WS_DEVICE float __fdividef(float x, float y) { return x / y; }
__WS_DEVICE float __frsqrt_rn(float x) { return __builtin_amdgcn_rsqf(x); }
__WS_DEVICE float __saturatef(float x) { return __ws::min(__ws::max(x, 0.0f), 1.0f); }
