// Error and gamma functions. All but erf work in double, whatever their argument.
// They are templates so that a program pays only for compiling those that it calls.
#pragma once

#include <wavesweep/math/exponential.h>
#include <wavesweep/math/trigonometric.h>

namespace __ws {

constexpr double half_root_pi = 0.88622692545275801365;
constexpr double root_two = 1.41421356237309504880;
constexpr double root_half = root_two / 2;

// erfcx(x) for 0 <= x < 1e150.
template <class T>
__WS_DEVICE Pair<T> erfcx_pair(T x) {
  const T t = (exact_sum(x, T(-4)) / exact_sum(x, T(4))).hi;
  return ordered_sum(T(1), erfcx_tail(t)) / exact_sum(T(1), 2 * x);
}

// erfc(x), given also x^2 to full precision.
template <class T>
__WS_DEVICE T erfc_with_square(T x, Pair<T> square) {
  const Exponential<T> e = exponential(-square);
  const T tail = abs(x) > 30 ? 0 : ldexp((erfcx_pair(abs(x)) * e.mantissa()).hi, e.power);
  return x < 0 ? 2 - tail : tail;
}

template <class T>
__WS_DEVICE T erfc(T x) {
  return erfc_with_square<double>(x, exact_product<double>(x, x));
}

template <class T>
__WS_DEVICE T normcdf(T x) {
  return erfc_with_square(-x * root_half, exact_product<double>(x, x / 2)) / 2;
}

template <class T>
__WS_DEVICE T erfcx(T argument) {
  const double x = argument;
  const double right = abs(x) > 1e150 ? 0.5 / half_root_pi / abs(x) : erfcx_pair(abs(x)).hi;
  return x < 0 ? 2 * exp_of(exact_product(x, x)) - right : right;
}

template <class T>
__WS_DEVICE T erf(T x) {
  if (abs(x) < 1) return fma(x, erf_tail(x * x), x);
  if constexpr (sizeof(T) == 4) {
    return copysign(1 - exp(log_erfc(abs(x) > 4 ? 2 : abs(x) - 2)), x);
  } else {
    return copysign(1 - erfc(abs(x)), x);
  }
}

// For |y| <= 1/2, by Newton's method.
template <class T>
__WS_DEVICE T central_erfinv(T y) {
  T x = y * half_root_pi;
#pragma nounroll
  for (int step = 0; step < 4; ++step)
    x -= fma(x, erf_tail(x * x), x - y) * half_root_pi * exp(x * x);
  return copysign(x, y);
}

// For q <= 1/2, by Newton's method on log(erfc(x) / q).
template <class T>
__WS_DEVICE T outer_erfcinv(T q) {
  if (q <= 0) return q == 0 ? infinity<T> : not_a_number<T>;
  const Pair<T> log_q = log_pair(q);
  T x = sqrt(-log_q.hi);
#pragma nounroll
  for (int step = 0; step < 5; ++step) {
    const Pair<T> scaled = erfcx_pair(x);
    x += (log_pair(scaled) - exact_product(x, x) - log_q).hi * half_root_pi * scaled.hi;
  }
  return x;
}

template <class T>
__WS_DEVICE T erfinv(T argument) {
  const double y = argument;
  return abs(y) <= 0.5 ? central_erfinv(y) : copysign(outer_erfcinv(1 - abs(y)), y);
}

template <class T>
__WS_DEVICE T erfcinv(T argument) {
  const double q = argument;
  if (abs(1 - q) <= 0.5) return central_erfinv(1 - q);
  return copysign(outer_erfcinv(q > 1 ? 2 - q : q), 1 - q);
}

template <class T>
__WS_DEVICE T normcdfinv(T p) {
  return 0 - root_two * erfcinv(2.0 * p);
}

// For 0 < x < 1e300: Stirling's series, after stepping x up to where that converges.
template <class T>
__WS_DEVICE Pair<T> positive_log_gamma(T x) {
  if (abs(x - 2) < 0.25) return exact_product(x - 2, lgamma_near_two(x - 2));
  if (abs(x - 1) < 0.25) return exact_product(x - 1, lgamma_near_two(x - 1)) - log_pair(x);
  Pair<T> z = widen(x), steps = widen(T(1));
  for (; z.hi < 10; z = z + T(1)) steps = steps * z;
  const T inverse = 1 / z.hi;
  const Pair<T> series =
      __WS_CONSTANT(half_log_two_pi) + stirling_tail(inverse * inverse) * inverse;
  return (z - T(0.5)) * log_pair(z) - z + series - log_pair(steps);
}

// log|gamma(x)| away from the poles, by reflection where x is negative.
template <class T>
__WS_DEVICE Pair<T> log_gamma(T x) {
  const Pair<T> at_abs = positive_log_gamma(abs(x));
  if (x > 0) return at_abs;
  const Pair<T> pi = ldexp(__WS_CONSTANT(half_pi), 1);
  return log_pair(pi) - log_pair(abs(sinpi(x))) - log_pair(-x) - at_abs;
}

template <class T>
__WS_DEVICE T lgamma(T argument) {
  const double x = argument;
  if (x <= 0 && trunc(x) == x) return infinity<T>;
  if (abs(x) < negligible<double>) return -log(abs(x));
  return x > 1e300 ? x * (log(x) - 1) : log_gamma(x).hi;
}

template <class T>
__WS_DEVICE T tgamma(T argument) {
  const double x = argument;
  if (abs(x) < negligible<double>) return 1 / x;
  if (x < 0 && trunc(x) == x) return not_a_number<T>;
  return x > 200 ? infinity<T> : copysign(exp_of(log_gamma(x)), x > 0 ? 1 : sinpi(x));
}

}  // namespace __ws
