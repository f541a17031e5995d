// Exponentials, logarithms, powers and hyperbolic functions, for float and double alike.
#pragma once

#include <wavesweep/math/coefficients.h>

namespace __ws {

// exp(x) = 2^power * (1 + excess).
template <class T>
struct Exponential {
  Pair<T> excess;
  int power;

  __WS_DEVICE Pair<T> mantissa() const { return excess + T(1); }
};

template <class T>
__WS_DEVICE Exponential<T> exponential(Pair<T> x) {
  constexpr T limit = sizeof(T) == 4 ? 128 : 1024;  // past both overflow and underflow
  const bool beyond = abs(x.hi) > limit;
  x = {beyond ? copysign(limit, x.hi) : x.hi, beyond ? 0 : x.lo};

  const Pair<T> ln2 = __WS_CONSTANT(ln2);
  const T n = rint(x.hi * Constants<T>::log2e.hi);
  const Pair<T> r = exact_sum(fma(-n, ln2.hi, x.hi), fma(-n, ln2.lo, x.lo));
  const Pair<T> square = exact_product(r.hi, r.hi);
  const Pair<T> head = ordered_sum(r.hi, square.hi / 2);
  const T small = fma(square.lo, T(0.5), fma(r.lo, r.hi, r.lo)) + head.lo;
  const T tail = fma(square.hi * r.hi, exp_tail(r.hi), small);
  return {ordered_sum(head.hi, tail), int(max(n, -2 * limit))};
}

template <class T>
__WS_DEVICE T exp_of(Pair<T> x) {
  const Exponential<T> e = exponential(x);
  return ldexp(e.mantissa().hi, e.power);
}

// For an x whose exponential is finite.
template <class T>
__WS_DEVICE Pair<T> expm1_pair(T x) {
  const Exponential<T> e = exponential(widen(x));
  return ldexp(e.excess, e.power) + exact_sum(ldexp(T(1), e.power), T(-1));
}

template <class T>
__WS_DEVICE Pair<T> plus_exactly(T a, T b) {
  return exact_sum(a, b);
}
template <class T>
__WS_DEVICE Pair<T> plus_exactly(Pair<T> a, T b) {
  return a + b;
}

// The logarithm of a positive, finite x (a number or a pair) whose leading part is `lead`.
template <class T, class X>
__WS_DEVICE Pair<T> log_pair(X x, T lead) {
  const int power = exponent_of(lead) - (mantissa_of(lead) < T(0.70710678));
  const X m = ldexp(x, -power);
  const Pair<T> s = plus_exactly(m, T(-1)) / plus_exactly(m, T(1));
  const Pair<T> square = s * s;
  const Pair<T> series = __WS_CONSTANT(two_thirds) + square.hi * log_tail(square.hi);
  const Pair<T> log_m = ldexp(s, 1) + s * square * series;
  return __WS_CONSTANT(ln2) * T(power) + log_m;
}

template <class T>
__WS_DEVICE Pair<T> log_pair(T x) {
  return log_pair(x, x);
}
template <class T>
__WS_DEVICE Pair<T> log_pair(Pair<T> x) {
  return log_pair(x, x.hi);
}

// `value` where x is positive and finite, and elsewhere what any logarithm of x is.
template <class T>
__WS_DEVICE T with_log_limits(T x, T value) {
  value = x == infinity<T> ? x : value;
  value = x == 0 ? -infinity<T> : value;
  return x < 0 ? not_a_number<T> : value;
}

// Below this, f(x) = x + O(x^2) rounds to x.
template <class T>
constexpr T negligible = sizeof(T) == 4 ? 0x1p-25 : 0x1p-54;
// Above this, exp(-x) is nothing beside exp(x).
template <class T>
constexpr T one_sided = sizeof(T) == 4 ? 20 : 40;

template <class T>
__WS_DEVICE T exp(T x) {
  return exp_of(widen(x));
}

template <class T>
__WS_DEVICE T exp_of_product(Pair<T> a, T b) {
  const Pair<T> product = exact_product(a.hi, b);  // not renormalised, so that it may overflow
  return exp_of(Pair<T>{product.hi, fma(a.lo, b, product.lo)});
}

template <class T>
__WS_DEVICE T exp2(T x) {
  return exp_of_product(__WS_CONSTANT(ln2), x);
}
template <class T>
__WS_DEVICE T exp10(T x) {
  return exp_of_product(__WS_CONSTANT(ln10), x);
}
template <class T>
__WS_DEVICE T log(T x) {
  return with_log_limits(x, log_pair(x).hi);
}
template <class T>
__WS_DEVICE T log2(T x) {
  return with_log_limits(x, (log_pair(x) * __WS_CONSTANT(log2e)).hi);
}
template <class T>
__WS_DEVICE T log10(T x) {
  return with_log_limits(x, (log_pair(x) * __WS_CONSTANT(log10e)).hi);
}

// The compiler expands these round v_exp_f32 and v_log_f32, as it does under ROCm.
__WS_DEVICE float exp(float x) { return __builtin_expf(x); }
__WS_DEVICE float exp2(float x) { return __builtin_exp2f(x); }
__WS_DEVICE float exp10(float x) { return __builtin_exp10f(x); }
__WS_DEVICE float log(float x) { return __builtin_logf(x); }
__WS_DEVICE float log2(float x) { return __builtin_log2f(x); }
__WS_DEVICE float log10(float x) { return __builtin_log10f(x); }

template <class T>
__WS_DEVICE T expm1(T x) {
  if (x > one_sided<T>) return exp(x);
  return abs(x) < negligible<T> ? x : expm1_pair(x).hi;
}

template <class T>
__WS_DEVICE T log1p(T x) {
  const Pair<T> sum = exact_sum(T(1), x);
  return abs(x) < negligible<T> ? x : with_log_limits(sum.hi, log_pair(sum).hi);
}

template <class T>
__WS_DEVICE T pow(T x, T y) {
  x = y == 0 ? 1 : x;
  y = x == 1 ? 1 : y;
  const T base = abs(x);
  const bool y_is_integer = trunc(y) == y;
  const bool y_is_odd = y_is_integer & (trunc(y / 2) != y / 2);
  T result = exp_of_product(log_pair(base), y);

  const bool is_limit = (base == 0) | (base == infinity<T>) | (abs(y) == infinity<T>);
  const T limit = base == 1 ? 1 : (base < 1) == (y < 0) ? infinity<T> : 0;
  result = is_limit ? limit : result;
  result = copysign(result, y_is_odd ? x : T(1));
  const bool is_complex = (x < 0) & !y_is_integer & !is_limit;
  return is_complex | __builtin_isunordered(x, y) ? not_a_number<T> : result;
}

template <class T>
__WS_DEVICE T half_exp(T x) {
  const Exponential<T> e = exponential(widen(x));
  return ldexp(e.mantissa().hi, e.power - 1);
}

template <class T>
__WS_DEVICE T sinh(T x) {
  if (abs(x) > one_sided<T>) return copysign(half_exp(abs(x)), x);
  const Pair<T> e = expm1_pair(abs(x));
  return copysign((e + e / (e + T(1))).hi / 2, x);
}

template <class T>
__WS_DEVICE T cosh(T x) {
  if (abs(x) > one_sided<T>) return half_exp(abs(x));
  const Pair<T> e = expm1_pair(abs(x)) + T(1);
  return (e + widen(T(1)) / e).hi / 2;
}

template <class T>
__WS_DEVICE T tanh(T x) {
  const Pair<T> e = expm1_pair(2 * abs(x));
  return copysign(abs(x) > one_sided<T> ? 1 : (e / (e + T(2))).hi, x);
}

__WS_DEVICE float tanh(float x) {
  const float size = abs(x), square = x * x;
  if (size < 0.625f) return copysign(fma(square * size, tanh_tail(square), size), x);
  return copysign(fma(-2.0f, reciprocal(exp(2 * size) + 1), 1.0f), x);
}

// log(x + sqrt(x^2 + offset)), for an offset of 1 or -1.
template <class T>
__WS_DEVICE T inverse_hyperbolic(T x, T offset) {
  if (x > 1 / negligible<T>) return with_log_limits(x, (log_pair(x) + __WS_CONSTANT(ln2)).hi);
  return log_pair(sqrt(exact_product(x, x) + offset) + x).hi;
}

template <class T>
__WS_DEVICE T asinh(T x) {
  return x * x < negligible<T> ? x : copysign(inverse_hyperbolic(abs(x), T(1)), x);
}

template <class T>
__WS_DEVICE T acosh(T x) {
  return x < 1 ? not_a_number<T> : inverse_hyperbolic(x, T(-1));
}

template <class T>
__WS_DEVICE T atanh(T x) {
  const T size = abs(x);
  if (size >= 1) return size == 1 ? copysign(infinity<T>, x) : not_a_number<T>;
  const Pair<T> ratio = exact_sum(T(1), size) / exact_sum(T(1), -size);
  return x * x < negligible<T> ? x : copysign(log_pair(ratio).hi / 2, x);
}

}  // namespace __ws
