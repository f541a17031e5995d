// The public math functions: sinf, sin and std::sin, and so on.
//
// Each is a template, so that its body is compiled only if it is called. They live in an inline
// namespace, where they cannot clash with the host functions of <math.h>.
#pragma once

#include <wavesweep/math/algebraic.h>
#include <wavesweep/math/exponential.h>
#include <wavesweep/math/special.h>
#include <wavesweep/math/trigonometric.h>

namespace __ws {

// The type in which <cmath> computes: double if any argument is a double or an integer. Half and
// its kin, which convert to float, count as that.
template <class T, bool is_real = __is_convertible(T, double)>
struct Promoted {};
template <class T>
struct Promoted<T, true>
    : Choose<__is_integral(T) || __is_enum(T) || sizeof(T) >= 8, double, float> {};
template <class... T>
using promoted = decltype((typename Promoted<T>::type() + ...));

}  // namespace __ws

// In `value`, x and y are the arguments and Real is their type.
#define __WS_MATH_1(Result, name, value, ...)          \
  inline namespace __ws_math {                         \
  template <class A, class Real = __ws::promoted<A>>   \
  __WS_DEVICE Result name(A a, ##__VA_ARGS__) {        \
    const Real x = a;                                  \
    return value;                                      \
  }                                                    \
  template <class Real = float>                        \
  __WS_DEVICE Result name##f(float a, ##__VA_ARGS__) { \
    const Real x = a;                                  \
    return value;                                      \
  }                                                    \
  }                                                    \
  namespace std {                                      \
  using __ws_math::name, __ws_math::name##f;           \
  }

#define __WS_MATH_2(Result, name, value, ...)                    \
  inline namespace __ws_math {                                   \
  template <class A, class B, class Real = __ws::promoted<A, B>> \
  __WS_DEVICE Result name(A a, B b, ##__VA_ARGS__) {             \
    const Real x = a, y = b;                                     \
    return value;                                                \
  }                                                              \
  template <class Real = float>                                  \
  __WS_DEVICE Result name##f(float a, float b, ##__VA_ARGS__) {  \
    const Real x = a, y = b;                                     \
    return value;                                                \
  }                                                              \
  }                                                              \
  namespace std {                                                \
  using __ws_math::name, __ws_math::name##f;                     \
  }

#define __WS_UNARY(name) __WS_MATH_1(Real, name, __ws::name(x))
#define __WS_BINARY(name) __WS_MATH_2(Real, name, __ws::name(x, y))

__WS_UNARY(sqrt)
__WS_UNARY(rsqrt)
__WS_UNARY(cbrt)
__WS_UNARY(rcbrt)
__WS_UNARY(exp)
__WS_UNARY(exp2)
__WS_UNARY(exp10)
__WS_UNARY(expm1)
__WS_UNARY(log)
__WS_UNARY(log2)
__WS_UNARY(log10)
__WS_UNARY(log1p)
__WS_UNARY(logb)
__WS_UNARY(sin)
__WS_UNARY(cos)
__WS_UNARY(tan)
__WS_UNARY(sinpi)
__WS_UNARY(cospi)
__WS_UNARY(asin)
__WS_UNARY(acos)
__WS_UNARY(atan)
__WS_UNARY(sinh)
__WS_UNARY(cosh)
__WS_UNARY(tanh)
__WS_UNARY(asinh)
__WS_UNARY(acosh)
__WS_UNARY(atanh)
__WS_UNARY(erf)
__WS_UNARY(erfc)
__WS_UNARY(erfcx)
__WS_UNARY(erfinv)
__WS_UNARY(erfcinv)
__WS_UNARY(normcdf)
__WS_UNARY(normcdfinv)
__WS_UNARY(lgamma)
__WS_UNARY(tgamma)
__WS_UNARY(rint)
__WS_UNARY(trunc)
__WS_UNARY(floor)
__WS_UNARY(ceil)
__WS_UNARY(round)

__WS_BINARY(pow)
__WS_BINARY(atan2)
__WS_BINARY(hypot)
__WS_BINARY(rhypot)
__WS_BINARY(fmod)
__WS_BINARY(remainder)
__WS_BINARY(fdim)
__WS_BINARY(copysign)
__WS_BINARY(nextafter)

__WS_MATH_1(Real, fabs, __ws::abs(x))
__WS_MATH_1(Real, nearbyint, __ws::rint(x))
__WS_MATH_1(long, lrint, __ws::rint(x))
__WS_MATH_1(long long, llrint, __ws::rint(x))
__WS_MATH_1(long, lround, __ws::round(x))
__WS_MATH_1(long long, llround, __ws::round(x))
__WS_MATH_1(int, ilogb, __ws::ilogb(x))
__WS_MATH_1(Real, ldexp, __ws::ldexp(x, power), int power)
__WS_MATH_1(Real, scalbn, __ws::ldexp(x, power), int power)
__WS_MATH_1(Real, powi, __ws::pow(x, Real(power)), int power)
__WS_MATH_1(Real, frexp, (*power = __ws::exponent_of(x), __ws::mantissa_of(x)), int* power)
__WS_MATH_1(Real, modf, __ws::modf(x, whole), Real* whole)
__WS_MATH_1(void, sincos, __ws::sincos(x, sine, cosine), Real* sine, Real* cosine)
__WS_MATH_1(void, sincospi, __ws::sincospi(x, sine, cosine), Real* sine, Real* cosine)

__WS_MATH_2(Real, fdivide, x / y)
__WS_MATH_2(Real, remquo, __ws::remquo(x, y, quotient), int* quotient)

#define __WS_PREDICATE(name)                               \
  inline namespace __ws_math {                             \
  template <class... T, class Real = __ws::promoted<T...>> \
  __WS_DEVICE bool name(T... values) {                     \
    return __builtin_##name(Real(values)...);              \
  }                                                        \
  }                                                        \
  namespace std {                                          \
  using __ws_math::name;                                   \
  }
__WS_PREDICATE(isnan)
__WS_PREDICATE(isinf)
__WS_PREDICATE(isfinite)
__WS_PREDICATE(isnormal)
__WS_PREDICATE(signbit)
__WS_PREDICATE(isunordered)
__WS_PREDICATE(isless)
__WS_PREDICATE(islessequal)
__WS_PREDICATE(islessgreater)
__WS_PREDICATE(isgreater)
__WS_PREDICATE(isgreaterequal)

inline namespace __ws_math {

template <class A, class B, class C, class Real = __ws::promoted<A, B, C>>
__WS_DEVICE Real fma(A x, B y, C z) {
  return __ws::fma(Real(x), Real(y), Real(z));
}
template <class A, class B, class Real = __ws::promoted<A, B>>
__WS_DEVICE Real fmin(A x, B y) {
  return __ws::min(Real(x), Real(y));
}
template <class A, class B, class Real = __ws::promoted<A, B>>
__WS_DEVICE Real fmax(A x, B y) {
  return __ws::max(Real(x), Real(y));
}

// Plain functions, as programs pass them to reductions.
__WS_DEVICE float fmaf(float x, float y, float z) { return __ws::fma(x, y, z); }
__WS_DEVICE float fminf(float x, float y) { return __ws::min(x, y); }
__WS_DEVICE float fmaxf(float x, float y) { return __ws::max(x, y); }

#define __WS_NORM(name, T, sides)                                          \
  template <class... A, class = __ws::enable_if<sizeof...(A) == sides, T>> \
  __WS_DEVICE T name(A... values) {                                        \
    return __ws::norm<T>({T(values)...});                                  \
  }                                                                        \
  template <class... A>                                                    \
  __WS_DEVICE T r##name(A... values) {                                     \
    return 1 / name(values...);                                            \
  }
__WS_NORM(norm3df, float, 3)
__WS_NORM(norm3d, double, 3)
__WS_NORM(norm4df, float, 4)
__WS_NORM(norm4d, double, 4)

__WS_DEVICE float nanf(const char*) { return __ws::not_a_number<float>; }
__WS_DEVICE double nan(const char*) { return __ws::not_a_number<double>; }

__WS_DEVICE int abs(int x) { return __builtin_abs(x); }
__WS_DEVICE long abs(long x) { return __builtin_labs(x); }
__WS_DEVICE long long abs(long long x) { return __builtin_llabs(x); }
__WS_DEVICE float abs(float x) { return __ws::abs(x); }
__WS_DEVICE double abs(double x) { return __ws::abs(x); }
__WS_DEVICE long labs(long x) { return abs(x); }
__WS_DEVICE long long llabs(long long x) { return abs(x); }

// Plain overloads, so that they win over the templates std::min and std::max.
#define __WS_INTEGER_EXTREMES(T)                          \
  __WS_ANYWHERE T min(T x, T y) { return y < x ? y : x; } \
  __WS_ANYWHERE T max(T x, T y) { return x < y ? y : x; }
__WS_INTEGER_EXTREMES(int)
__WS_INTEGER_EXTREMES(unsigned)
__WS_INTEGER_EXTREMES(long)
__WS_INTEGER_EXTREMES(unsigned long)
__WS_INTEGER_EXTREMES(long long)
__WS_INTEGER_EXTREMES(unsigned long long)
__WS_ANYWHERE float min(float x, float y) { return __builtin_fminf(x, y); }
__WS_ANYWHERE float max(float x, float y) { return __builtin_fmaxf(x, y); }
__WS_ANYWHERE double min(double x, double y) { return __builtin_fmin(x, y); }
__WS_ANYWHERE double max(double x, double y) { return __builtin_fmax(x, y); }

template <class A, class B, class = __ws::enable_if<!__is_same(A, B), __ws::promoted<A, B>>>
__WS_ANYWHERE auto min(A x, B y) -> decltype(x + y) {
  return min(decltype(x + y)(x), decltype(x + y)(y));
}
template <class A, class B, class = __ws::enable_if<!__is_same(A, B), __ws::promoted<A, B>>>
__WS_ANYWHERE auto max(A x, B y) -> decltype(x + y) {
  return max(decltype(x + y)(x), decltype(x + y)(y));
}

#define __WS_TYPED_EXTREMES(prefix, T)                     \
  __WS_SPARE T prefix##min(T x, T y) { return min(x, y); } \
  __WS_SPARE T prefix##max(T x, T y) { return max(x, y); }
__WS_TYPED_EXTREMES(u, unsigned)
__WS_TYPED_EXTREMES(ll, long long)
__WS_TYPED_EXTREMES(ull, unsigned long long)

}  // namespace __ws_math

namespace std {
using __ws_math::abs, __ws_math::labs, __ws_math::llabs;
using __ws_math::fma, __ws_math::fmaf, __ws_math::nan, __ws_math::nanf;
using __ws_math::fmin, __ws_math::fminf, __ws_math::fmax, __ws_math::fmaxf;
}  // namespace std
