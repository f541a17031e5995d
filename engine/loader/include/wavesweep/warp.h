// Votes and shuffles among the lanes of a wavefront.
#pragma once

#include <wavesweep/indices.h>

// Lanes that only receive need not set the value. Without this, clang may assume that all do.
#define __WS_MAY_BE_UNSET __attribute__((maybe_undef))

__WS_DEVICE unsigned __lane_id() {
  return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

__WS_DEVICE unsigned long long __ballot(int predicate) {
  return __builtin_amdgcn_ballot_w64(predicate != 0);
}
__WS_DEVICE unsigned long long __ballot64(int predicate) { return __ballot(predicate); }
__WS_SPARE_DEVICE unsigned long long __activemask() { return __ballot(1); }
__WS_DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
__WS_DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }

__WS_DEVICE unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
__WS_DEVICE unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
__WS_DEVICE unsigned long long __lanemask_gt() { return ~1ull << __lane_id(); }

template <class T>
__WS_DEVICE T __ws_read_lane(__WS_MAY_BE_UNSET T value, int lane) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(lane << 2, word);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

template <class T>
__WS_DEVICE T __shfl(__WS_MAY_BE_UNSET T value, int source, int width = warpSize) {
  const int self = __lane_id();
  return __ws_read_lane(value, (source & (width - 1)) + (self & ~(width - 1)));
}

template <class T>
__WS_DEVICE T __shfl_up(__WS_MAY_BE_UNSET T value, unsigned delta, int width = warpSize) {
  const int self = __lane_id();
  const int source = self - delta;
  return __ws_read_lane(value, source < (self & ~(width - 1)) ? self : source);
}

template <class T>
__WS_DEVICE T __shfl_down(__WS_MAY_BE_UNSET T value, unsigned delta, int width = warpSize) {
  const int self = __lane_id();
  return __ws_read_lane(value, int((self & (width - 1)) + delta) >= width ? self : self + delta);
}

template <class T>
__WS_DEVICE T __shfl_xor(__WS_MAY_BE_UNSET T value, int lane_mask, int width = warpSize) {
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
struct __ws_Mask {
  template <class T>
  __WS_DEVICE __ws_Mask(T lanes) : lanes(lanes) {
    static_assert(sizeof(T) == 8,
                  "as under ROCm, a warp's mask must have 64 bits: write ~0ull for all lanes");
  }
  unsigned long long lanes;
};

__WS_DEVICE unsigned long long __ballot_sync(__ws_Mask mask, int predicate) {
  return __ballot(predicate) & mask.lanes;
}
__WS_DEVICE int __any_sync(__ws_Mask mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
__WS_DEVICE int __all_sync(__ws_Mask mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}
template <class T>
__WS_DEVICE unsigned long long __match_any_sync(__ws_Mask mask, T value) {
  return __match_any(value) & mask.lanes;
}
template <class T>
__WS_DEVICE unsigned long long __match_all_sync(__ws_Mask mask, T value, int* all_equal) {
  const unsigned long long lanes = mask.lanes & __activemask();
  *all_equal = __match_any_sync(mask, value) == lanes;
  return *all_equal ? lanes : 0;
}

#define __WS_SYNC_SHUFFLE(name)                                             \
  template <class T>                                                        \
  __WS_DEVICE T name##_sync(__ws_Mask, __WS_MAY_BE_UNSET T value, int lane, \
                            int width = warpSize) {                         \
    return name(value, lane, width);                                        \
  }
__WS_SYNC_SHUFFLE(__shfl)
__WS_SYNC_SHUFFLE(__shfl_up)
__WS_SYNC_SHUFFLE(__shfl_down)
__WS_SYNC_SHUFFLE(__shfl_xor)

template <int pattern, class T>
__WS_DEVICE T __ws_from_lanes_by(T value) {
  const int word = __builtin_bit_cast(int, value);
  return __builtin_bit_cast(T, __builtin_amdgcn_update_dpp(0, word, pattern, 0xf, 0xf, true));
}

template <class T, class Combine>
__WS_DEVICE T __ws_reduce(unsigned long long lanes, T value, Combine combine) {
  lanes &= __activemask();
#ifdef __GFX9__
  // A whole wave goes by DPP: four rotations within each row, then the rows into the last one.
  if constexpr (sizeof(T) == 4) {
    if (lanes == ~0ull) {
      value = combine(value, __ws_from_lanes_by<0x121>(value));
      value = combine(value, __ws_from_lanes_by<0x122>(value));
      value = combine(value, __ws_from_lanes_by<0x124>(value));
      value = combine(value, __ws_from_lanes_by<0x128>(value));
      value = combine(value, __ws_from_lanes_by<0x142>(value));
      value = combine(value, __ws_from_lanes_by<0x143>(value));
      return __builtin_bit_cast(T, __builtin_amdgcn_readlane(__builtin_bit_cast(int, value), 63));
    }
  }
#endif
  // Each lane takes in the next one's result and then points to that one's next.
  const unsigned long long above = lanes & __lanemask_gt();
  int next = above ? __builtin_ctzll(above) : -1;
  for (int covered = 1; covered < __builtin_popcountll(lanes); covered *= 2) {
    const T theirs = __ws_read_lane(value, next);
    const int after = __ws_read_lane(next, next);
    if (next >= 0) value = combine(value, theirs), next = after;
  }
  return __ws_read_lane(value, __builtin_ctzll(lanes));
}

#define __WS_WARP_REDUCTION(name, combined)                                        \
  template <class T>                                                               \
  __WS_DEVICE T __reduce_##name##_sync(__ws_Mask mask, T value) {                  \
    return __ws_reduce(mask.lanes, value, [](T a, T b) -> T { return combined; }); \
  }
__WS_WARP_REDUCTION(add, a + b)
__WS_WARP_REDUCTION(min, b < a ? b : a)
__WS_WARP_REDUCTION(max, a < b ? b : a)
__WS_WARP_REDUCTION(and, a& b)
__WS_WARP_REDUCTION(or, a | b)
__WS_WARP_REDUCTION(xor, a ^ b)

// The hardware's own moves between lanes.
#define __WS_LANE_MOVES(T, f)                                                                     \
  __WS_DEVICE T __hip_ds_bpermute##f(int index, T x) { return __ws_read_lane(x, index >> 2); }    \
  __WS_DEVICE T __hip_ds_permute##f(int index, T x) {                                             \
    return __builtin_bit_cast(T, __builtin_amdgcn_ds_permute(index, __builtin_bit_cast(int, x))); \
  }                                                                                               \
  template <int pattern>                                                                          \
  __WS_DEVICE T __hip_ds_swizzle##f##_N(T x) {                                                    \
    const int word = __builtin_bit_cast(int, x);                                                  \
    return __builtin_bit_cast(T, __builtin_amdgcn_ds_swizzle(word, pattern));                     \
  }
__WS_LANE_MOVES(unsigned, )
__WS_LANE_MOVES(float, f)
#define __hip_ds_swizzle(x, pattern) __hip_ds_swizzle_N<(pattern)>(x)
#define __hip_ds_swizzlef(x, pattern) __hip_ds_swizzlef_N<(pattern)>(x)
#define __hip_move_dpp(x, ...) __builtin_amdgcn_mov_dpp(int(x), __VA_ARGS__)

__WS_DEVICE unsigned __mbcnt_lo(unsigned bits, unsigned sum) {
  return __builtin_amdgcn_mbcnt_lo(bits, sum);
}
__WS_DEVICE unsigned __mbcnt_hi(unsigned bits, unsigned sum) {
  return __builtin_amdgcn_mbcnt_hi(bits, sum);
}
