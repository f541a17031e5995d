// Arithmetic on an unevaluated sum hi + lo, which has twice the precision of its parts.
#pragma once

#include <wavesweep/math/primitives.h>

// Rounding errors are recovered exactly only if each operation rounds as written.
#define __WS_AS_WRITTEN _Pragma("clang fp contract(off) reassociate(off)")

namespace __ws {

template <class T>
struct Pair {
  T hi, lo;
};

template <class T>
struct Triple {
  T hi, lo, rest;
};

template <class T>
struct Constants;
#define __WS_CONSTANT(name) (Pair<T>{Constants<T>::name.hi, Constants<T>::name.lo})

// Needs |a| >= |b|, or a = 0.
template <class T>
__WS_DEVICE Pair<T> ordered_sum(T a, T b) {
  __WS_AS_WRITTEN
  const T hi = a + b;
  return {hi, b - (hi - a)};
}

template <class T>
__WS_DEVICE Pair<T> exact_sum(T a, T b) {
  __WS_AS_WRITTEN
  const T hi = a + b;
  const T b_part = hi - a;
  return {hi, (a - (hi - b_part)) + (b - b_part)};
}

template <class T>
__WS_DEVICE Pair<T> exact_product(T a, T b) {
  __WS_AS_WRITTEN
  const T hi = a * b;
  return {hi, fma(a, b, -hi)};
}

template <class T>
__WS_DEVICE Pair<T> operator-(Pair<T> a) {
  return {-a.hi, -a.lo};
}

template <class T>
__WS_DEVICE Pair<T> operator+(Pair<T> a, T b) {
  const Pair<T> sum = exact_sum(a.hi, b);
  return ordered_sum(sum.hi, sum.lo + a.lo);
}

template <class T>
__WS_DEVICE Pair<T> operator+(Pair<T> a, Pair<T> b) {
  const Pair<T> sum = exact_sum(a.hi, b.hi);
  return ordered_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

template <class T, class Other>
__WS_DEVICE Pair<T> operator-(Pair<T> a, Other b) {
  return a + -b;
}

template <class T>
__WS_DEVICE Pair<T> operator*(Pair<T> a, T b) {
  const Pair<T> product = exact_product(a.hi, b);
  return ordered_sum(product.hi, fma(a.lo, b, product.lo));
}

template <class T>
__WS_DEVICE Pair<T> operator*(Pair<T> a, Pair<T> b) {
  const Pair<T> product = exact_product(a.hi, b.hi);
  return ordered_sum(product.hi, fma(a.hi, b.lo, fma(a.lo, b.hi, product.lo)));
}

template <class T>
__WS_DEVICE Pair<T> operator/(Pair<T> a, Pair<T> b) {
  __WS_AS_WRITTEN
  const T inverse = reciprocal(b.hi);
  const T quotient = a.hi * inverse;
  const T remainder = fma(-quotient, b.lo, fma(-quotient, b.hi, a.hi) + a.lo);
  return ordered_sum(quotient, remainder * inverse);
}

template <class T>
__WS_DEVICE Pair<T> sqrt(Pair<T> a) {
  const T root = sqrt(a.hi);
  const T remainder = fma(-root, root, a.hi) + a.lo;
  return ordered_sum(root, root == 0 ? root : remainder * reciprocal(2 * root));
}

template <class T>
__WS_DEVICE Pair<T> ldexp(Pair<T> a, int power) {
  return {ldexp(a.hi, power), ldexp(a.lo, power)};
}

template <class T>
__WS_DEVICE Pair<T> widen(T a) {
  return {a, T(-0.0)};  // adding -0.0 costs no instruction
}

}  // namespace __ws
