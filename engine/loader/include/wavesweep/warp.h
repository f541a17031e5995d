// Votes and shuffles among the lanes of a wavefront.
#pragma once

#include <wavesweep/indices.h>

__WS_DEVICE unsigned __lane_id() {
  return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

__WS_DEVICE unsigned long long __ballot(int predicate) {
  return __builtin_amdgcn_ballot_w64(predicate != 0);
}
__WS_DEVICE unsigned long long __ballot64(int predicate) { return __ballot(predicate); }
__WS_DEVICE unsigned long long __activemask() { return __ballot(1); }
__WS_DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
__WS_DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }

__WS_DEVICE unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
__WS_DEVICE unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
__WS_DEVICE unsigned long long __lanemask_gt() { return ~1ull << __lane_id(); }

template <class T>
__WS_DEVICE T __ws_read_lane(T value, int lane) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(lane << 2, word);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

template <class T>
__WS_DEVICE T __shfl(T value, int source, int width = warpSize) {
  const int self = __lane_id();
  return __ws_read_lane(value, (source & (width - 1)) + (self & ~(width - 1)));
}

template <class T>
__WS_DEVICE T __shfl_up(T value, unsigned delta, int width = warpSize) {
  const int self = __lane_id();
  const int source = self - delta;
  return __ws_read_lane(value, source < (self & ~(width - 1)) ? self : source);
}

template <class T>
__WS_DEVICE T __shfl_down(T value, unsigned delta, int width = warpSize) {
  const int self = __lane_id();
  return __ws_read_lane(value, int((self & (width - 1)) + delta) >= width ? self : self + delta);
}

template <class T>
__WS_DEVICE T __shfl_xor(T value, int lane_mask, int width = warpSize) {
  const int self = __lane_id();
  const int source = self ^ lane_mask;
  return __ws_read_lane(value, source >= ((self + width) & ~(width - 1)) ? self : source);
}

// The active lanes whose value has the same bits as this lane's.
template <class T>
__WS_DEVICE unsigned long long __match_any(T value) {
  unsigned long long bits = 0, matches = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  for (unsigned long long left = __activemask(); left;) {
    const bool same = bits == __ws_read_lane(bits, __builtin_ctzll(left));
    const unsigned long long group = __ballot(same);
    if (same) matches = group;
    left &= ~group;
  }
  return matches;
}

template <class T>
__WS_DEVICE unsigned long long __match_all(T value, int* all_equal) {
  *all_equal = __match_any(value) == __activemask();
  return *all_equal ? __activemask() : 0;
}

// Lanes run in lockstep, so the mask of a _sync form only selects among the results.
__WS_DEVICE unsigned long long __ballot_sync(unsigned long long mask, int predicate) {
  return __ballot(predicate) & mask;
}
__WS_DEVICE int __any_sync(unsigned long long mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
__WS_DEVICE int __all_sync(unsigned long long mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}
template <class T>
__WS_DEVICE unsigned long long __match_any_sync(unsigned long long mask, T value) {
  return __match_any(value) & mask;
}

#define __WS_SYNC_SHUFFLE(name)                                                            \
  template <class T>                                                                       \
  __WS_DEVICE T name##_sync(unsigned long long, T value, int lane, int width = warpSize) { \
    return name(value, lane, width);                                                       \
  }
__WS_SYNC_SHUFFLE(__shfl)
__WS_SYNC_SHUFFLE(__shfl_up)
__WS_SYNC_SHUFFLE(__shfl_down)
__WS_SYNC_SHUFFLE(__shfl_xor)

#define __WS_WARP_REDUCTION(name, combined)                                \
  template <class T>                                                       \
  __WS_DEVICE T __reduce_##name##_sync(unsigned long long mask, T value) { \
    mask &= __activemask();                                                \
    T a = __ws_read_lane(value, __builtin_ctzll(mask));                    \
    for (mask &= mask - 1; mask; mask &= mask - 1) {                       \
      const T b = __ws_read_lane(value, __builtin_ctzll(mask));            \
      a = combined;                                                        \
    }                                                                      \
    return a;                                                              \
  }
__WS_WARP_REDUCTION(add, a + b)
__WS_WARP_REDUCTION(min, b < a ? b : a)
__WS_WARP_REDUCTION(max, a < b ? b : a)
__WS_WARP_REDUCTION(and, a& b)
__WS_WARP_REDUCTION(or, a | b)
__WS_WARP_REDUCTION(xor, a ^ b)
