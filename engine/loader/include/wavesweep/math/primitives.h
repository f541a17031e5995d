// Operations that the hardware has for both float and double, under one name each.
#pragma once

namespace __ws {

template <bool condition, class T>
struct EnableIf {};
template <class T>
struct EnableIf<true, T> {
  using type = T;
};
template <bool condition, class T>
using enable_if = typename EnableIf<condition, T>::type;

template <bool condition, class Yes, class No>
struct Choose {
  using type = No;
};
template <class Yes, class No>
struct Choose<true, Yes, No> {
  using type = Yes;
};
template <bool condition, class Yes, class No>
using choose = typename Choose<condition, Yes, No>::type;

template <class T>
constexpr T infinity = T(__builtin_inff());
template <class T>
constexpr T not_a_number = T(__builtin_nanf(""));
template <class T>
constexpr int precision = sizeof(T) == 4 ? 24 : 53;

#define __WS_PRIMITIVES(T, f)                                                  \
  __WS_DEVICE T abs(T x) { return __builtin_fabs##f(x); }                      \
  __WS_DEVICE T min(T x, T y) { return __builtin_fmin##f(x, y); }              \
  __WS_DEVICE T max(T x, T y) { return __builtin_fmax##f(x, y); }              \
  __WS_DEVICE T rint(T x) { return __builtin_rint##f(x); }                     \
  __WS_DEVICE T floor(T x) { return __builtin_floor##f(x); }                   \
  __WS_DEVICE T ceil(T x) { return __builtin_ceil##f(x); }                     \
  __WS_DEVICE T round(T x) { return __builtin_round##f(x); }                   \
  __WS_DEVICE T trunc(T x) { return __builtin_trunc##f(x); }                   \
  __WS_DEVICE T sqrt(T x) { return __builtin_sqrt##f(x); }                     \
  __WS_DEVICE T fma(T x, T y, T z) { return __builtin_fma##f(x, y, z); }       \
  __WS_DEVICE T copysign(T x, T y) { return __builtin_copysign##f(x, y); }     \
  __WS_DEVICE T ldexp(T x, int power) { return __builtin_ldexp##f(x, power); } \
  __WS_DEVICE T mantissa_of(T x) { return __builtin_amdgcn_frexp_mant##f(x); } \
  __WS_DEVICE int exponent_of(T x) { return __builtin_amdgcn_frexp_exp##f(x); }
__WS_PRIMITIVES(float, f)
__WS_PRIMITIVES(double, )

// To about 1 ULP, for normal arguments and results.
__WS_DEVICE float reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }
__WS_DEVICE double reciprocal(double x) {
  double y = __builtin_amdgcn_rcp(x);
  y = fma(fma(-x, y, 1.0), y, y);
  return fma(fma(-x, y, 1.0), y, y);
}

// The highest power comes first.
template <class T, int terms>
__WS_DEVICE T horner(T x, const T (&coefficients)[terms]) {
  T sum = coefficients[0];
#pragma unroll
  for (int i = 1; i < terms; ++i) sum = fma(sum, x, coefficients[i]);
  return sum;
}

}  // namespace __ws
