// Roots, norms, remainders and the parts of a number, for float and double alike.
#pragma once

#include <wavesweep/math/pair.h>

namespace __ws {

template <class T>
__WS_DEVICE bool is_finite_nonzero(T x) {
  return x != 0 && abs(x) < infinity<T>;
}

__WS_DEVICE float rsqrt(float x) {
  const bool denormal = x < 0x1p-126f;
  return __builtin_amdgcn_rsqf(denormal ? x * 0x1p24f : x) * (denormal ? 0x1p12f : 1);
}

__WS_DEVICE double rsqrt(double x) {
  const double guess = __builtin_amdgcn_rsq(x);
  const double error = fma(-x * guess, guess, 1.0);
  return is_finite_nonzero(x) ? fma(guess * error, fma(error, 0.375, 0.5), guess) : guess;
}

template <class T>
__WS_DEVICE T cbrt(T x) {
  const int power = exponent_of(x) / 3;
  const T cube = ldexp(abs(x), -3 * power);
  T root = __builtin_amdgcn_exp2f(__builtin_amdgcn_logf(cube) * (1 / 3.0f));
#pragma unroll
  for (int bits = 20; bits < precision<T>; bits *= 2) {
    const Pair<T> square = exact_product(root, root);
    const T excess = fma(square.lo, root, fma(square.hi, root, -cube));
    root = fma(-excess, reciprocal(3 * square.hi), root);
  }
  return is_finite_nonzero(x) ? copysign(ldexp(root, power), x) : x;
}

template <class T, int count>
__WS_DEVICE T norm(const T (&sides)[count]) {
  T largest = 0;
  for (T side : sides) largest = max(largest, abs(side));
  const int power = exponent_of(largest);
  Pair<T> sum{};
  for (T side : sides) sum = sum + exact_product(ldexp(side, -power), ldexp(side, -power));
  return largest == infinity<T> ? largest : ldexp(sqrt(sum).hi, power);
}

template <class T>
__WS_DEVICE T hypot(T x, T y) {
  return norm<T>({x, y});
}
template <class T>
__WS_DEVICE T rhypot(T x, T y) {
  return 1 / hypot(x, y);
}
template <class T>
__WS_DEVICE T rcbrt(T x) {
  return 1 / cbrt(x);
}

// Long division of |x| by |y|, half a mantissa at a time. Every step is exact.
template <class T>
__WS_DEVICE T divide_exactly(T x, T y, unsigned& low_quotient) {
  T rest = abs(x);
  low_quotient = 0;
  if (!(rest < infinity<T> && abs(y) > 0)) return not_a_number<T>;
  while (rest >= abs(y)) {
    const int gap = exponent_of(rest) - exponent_of(y) - precision<T> / 2;
    const int shift = gap > 0 ? gap : 0;
    const T divisor = ldexp(abs(y), shift);
    T digit = trunc(rest / divisor);
    rest = fma(-digit, divisor, rest);
    if (rest < 0) {
      rest += divisor;
      digit -= 1;
    }
    if (shift < 32) low_quotient += unsigned(digit) << shift;
  }
  return rest;
}

template <class T>
__WS_DEVICE T fmod(T x, T y) {
  unsigned quotient;
  return copysign(divide_exactly(x, y, quotient), x);
}

template <class T>
__WS_DEVICE T remquo(T x, T y, int* low_quotient) {
  unsigned quotient;
  T rest = divide_exactly(x, y, quotient);
  if (2 * rest > abs(y) || (2 * rest == abs(y) && quotient & 1 && abs(y) < infinity<T>)) {
    rest -= abs(y);
    ++quotient;
  }
  const int low_bits = quotient & 0x7f;
  *low_quotient = (x < 0) != (y < 0) ? -low_bits : low_bits;
  return __builtin_signbit(x) ? -rest : rest;
}

template <class T>
__WS_DEVICE T remainder(T x, T y) {
  int quotient;
  return remquo(x, y, &quotient);
}

template <class T>
__WS_DEVICE T fdim(T x, T y) {
  return x <= y ? 0 : x - y;
}

template <class T>
__WS_DEVICE T modf(T x, T* whole) {
  *whole = trunc(x);
  return copysign(abs(x) == infinity<T> ? 0 : x - *whole, x);
}

template <class T>
__WS_DEVICE T logb(T x) {
  return is_finite_nonzero(x) ? T(exponent_of(x) - 1) : x == 0 ? -infinity<T> : abs(x);
}

template <class T>
__WS_DEVICE int ilogb(T x) {
  if (is_finite_nonzero(x)) return exponent_of(x) - 1;
  return abs(x) == infinity<T> ? __INT_MAX__ : -__INT_MAX__ - 1;
}

template <class T>
__WS_DEVICE T nextafter(T x, T y) {
  using Bits = unsigned _BitInt(8 * sizeof(T));
  if (__builtin_isunordered(x, y)) return not_a_number<T>;
  if (x == y) return y;
  if (x == 0) return copysign(__builtin_bit_cast(T, Bits(1)), y);
  const Bits bits = __builtin_bit_cast(Bits, x);
  return __builtin_bit_cast(T, Bits((x < y) == (x > 0) ? bits + 1 : bits - 1));
}

}  // namespace __ws
