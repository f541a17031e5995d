// Circular functions and their inverses, for float and double alike.
#pragma once

#include <wavesweep/math/coefficients.h>

namespace __ws {

// An angle as quarter_turns * pi/2 + rest, where |rest| <= pi/4.
template <class T>
struct Angle {
  Pair<T> rest;
  int quarter_turns;
};

// Payne and Hanek's reduction: of 2/pi, only the 192 bits that bear on x mod 2 pi are used.
template <class T>
__WS_DEVICE Angle<T> reduce_huge(T x) {
  using Wide = unsigned __int128;
  const unsigned long bits = __builtin_bit_cast(unsigned long, double(x));
  const unsigned long digits = (bits & ((1ul << 52) - 1)) | 1ul << 52;
  const int first_bit = int(bits >> 52 & 0x7ff) - 1075 + 62;
  unsigned long window[3];
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    const int word = first_bit / 64 + i, shift = first_bit % 64;
    window[i] = two_over_pi_word(word) << shift | two_over_pi_word(word + 1) >> 1 >> (63 - shift);
  }
  const Wide turns = (Wide(digits * window[0]) << 64) + Wide(digits) * window[1] +
                     (Wide(digits) * window[2] >> 64);
  const __int128 fraction = turns << 2;
  constexpr long mask = (1l << 42) - 1;
  const Pair<double> part =
      exact_sum(long(fraction >> 84) * 0x1p-44, (long(fraction >> 42) & mask) * 0x1p-86) +
      (long(fraction) & mask) * 0x1p-128;
  const Pair<double> rest =
      part * Pair<double>{Constants<double>::half_pi.hi, Constants<double>::half_pi.lo};
  const T hi = x < infinity<T> ? T(rest.hi) : not_a_number<T>;
  return {{hi, T(rest.hi - hi + rest.lo)}, int(turns >> 126) + (fraction < 0)};
}

// Cody and Waite's reduction of x >= 0. Unless `extended`, the rest has one rounding error.
template <bool extended, class T>
__WS_DEVICE Angle<T> reduce(T x) {
  if (__builtin_expect(x >= T(sizeof(T) == 4 ? 0x1p17 : 0x1p30), 0)) return reduce_huge(x);
  constexpr Triple<T> half_pi = Constants<T>::half_pi;
  const T n = rint(x * Constants<T>::two_over_pi.hi);
  const T rough = fma(-n, half_pi.hi, x);
  const int quarter_turns = int(max(n, T(0)));
  if (extended) return {exact_product(-n, half_pi.lo) + rough - n * half_pi.rest, quarter_turns};
  return {{fma(-n, half_pi.lo, rough), -n * half_pi.rest}, quarter_turns};
}

// The angle pi * x, for x >= 0.
template <class T>
__WS_DEVICE Angle<T> reduce_half_turns(T x) {
  const T within_turn = fma(T(-2), trunc(x / 2), x);
  const T n = rint(2 * within_turn);
  return {ldexp(__WS_CONSTANT(half_pi), 1) * fma(n, T(-0.5), within_turn), int(max(n, T(0)))};
}

template <class T>
__WS_DEVICE Pair<T> small_sin(Pair<T> r) {
  const T square = r.hi * r.hi;
  return ordered_sum(r.hi, fma(square, fma(r.hi, sin_tail(square), -r.lo / 2), r.lo));
}

template <class T>
__WS_DEVICE Pair<T> small_cos(Pair<T> r) {
  const T square = r.hi * r.hi;
  const T head = fma(-r.hi / 2, r.hi, T(1));
  const T lost = fma(-r.hi / 2, r.hi, 1 - head);
  return ordered_sum(head, fma(square * square, cos_tail(square), fma(-r.hi, r.lo, lost)));
}

template <class T>
__WS_DEVICE T sine_of(Angle<T> angle, int extra_quarter_turns = 0) {
  const int quadrant = angle.quarter_turns + extra_quarter_turns;
  const T sine = small_sin(angle.rest).hi, cosine = small_cos(angle.rest).hi;
  const T size = quadrant & 1 ? cosine : sine;
  return quadrant & 2 ? -size : size;
}

template <class T>
__WS_DEVICE T odd_in(T x, T value_at_abs) {
  return __builtin_signbit(x) ? -value_at_abs : value_at_abs;
}

template <class T>
__WS_DEVICE T sin(T x) {
  return odd_in(x, sine_of(reduce<sizeof(T) == 8>(abs(x))));
}
template <class T>
__WS_DEVICE T cos(T x) {
  return sine_of(reduce<sizeof(T) == 8>(abs(x)), 1);
}
template <class T>
__WS_DEVICE T sinpi(T x) {
  return odd_in(x, sine_of(reduce_half_turns(abs(x))) + 0);
}
template <class T>
__WS_DEVICE T cospi(T x) {
  return sine_of(reduce_half_turns(abs(x)), 1) + 0;
}

template <class T>
__WS_DEVICE void sincos(T x, T* sine, T* cosine) {
  const Angle<T> angle = reduce<sizeof(T) == 8>(abs(x));
  *sine = odd_in(x, sine_of(angle));
  *cosine = sine_of(angle, 1);
}

template <class T>
__WS_DEVICE void sincospi(T x, T* sine, T* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}

template <class T>
__WS_DEVICE T tan(T x) {
  const Angle<T> angle = reduce<true>(abs(x));
  const Pair<T> sine = small_sin(angle.rest), cosine = small_cos(angle.rest);
  const bool turned = angle.quarter_turns & 1;
  return odd_in(x, ((turned ? -cosine : sine) / (turned ? sine : cosine)).hi);
}

// The direction of (x, y), or of (-x, y) if `leftwards`. The larger of x, y >= 0 is near 1.
template <class T>
__WS_DEVICE T direction(Pair<T> y, Pair<T> x, bool leftwards) {
  const bool steep = y.hi > x.hi;
  const Pair<T> low = steep ? x : y, high = steep ? y : x;
  const bool diagonal = low.hi > high.hi * T(0.41421356);
  const Pair<T> q = (diagonal ? low - high : low) / (diagonal ? low + high : high);
  const T square = q.hi * q.hi;
  const Pair<T> half_pi = __WS_CONSTANT(half_pi);
  Pair<T> angle = ordered_sum(q.hi, fma(square, fma(q.hi, atan_tail(square), -q.lo), q.lo));
  if (diagonal) angle = angle + ldexp(half_pi, -1);
  if (steep) angle = half_pi - angle;
  if (leftwards) angle = ldexp(half_pi, 1) - angle;
  return angle.hi;
}

template <class T>
__WS_DEVICE T atan2(T y, T x) {
  T rise = abs(y), run = abs(x);
  const T larger = max(rise, run);
  if (larger == infinity<T>) {
    rise = rise == larger;
    run = run == larger;
  }
  if (larger == 0) run = 1;
  const int power = 1 - exponent_of(max(rise, run));
  const T angle =
      direction(widen(ldexp(rise, power)), widen(ldexp(run, power)), __builtin_signbit(x));
  return __builtin_isunordered(x, y) ? not_a_number<T> : copysign(angle, y);
}

template <class T>
__WS_DEVICE Pair<T> other_leg(T x) {
  return sqrt(-exact_product(x, x) + T(1));
}

template <class T>
__WS_DEVICE T atan(T x) {
  return atan2(x, T(1));
}
template <class T>
__WS_DEVICE T asin(T x) {
  return copysign(direction(widen(abs(x)), other_leg(x), false), x);
}
template <class T>
__WS_DEVICE T acos(T x) {
  return direction(other_leg(x), widen(abs(x)), x < 0);
}

}  // namespace __ws
