// Cooperative groups: the grid, blocks, and groups of lanes within a wavefront.
#pragma once
#include <wavesweep/hide_macros.h>

#include <hip/hip_runtime.h>

namespace cooperative_groups {

// The host gives a cooperative launch a record, whose ninth word counts arrivals at the barrier.
__WS_DEVICE unsigned* __ws_grid_record() {
#ifdef __WAVESWEEP_CODE_OBJECT_V4
  constexpr int position = 6;
#else
  constexpr int position = 11;
#endif
  using Hidden = unsigned* const __attribute__((address_space(4)));
  return ((Hidden*)__builtin_amdgcn_implicitarg_ptr())[position];
}

__WS_DEVICE void __ws_grid_sync() {
  __threadfence();
  __syncthreads();
  if (!(threadIdx.x | threadIdx.y | threadIdx.z)) {
    unsigned* arrivals = __ws_grid_record() + 8;
    const unsigned blocks = gridDim.x * gridDim.y * gridDim.z;
    const unsigned all = (atomicAdd(arrivals, 1) / blocks + 1) * blocks;
    while (__hip_atomic_load(arrivals, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) < all)
      __builtin_amdgcn_s_sleep(1);
  }
  __syncthreads();
  __threadfence();
}

// Any of the groups below, for functions that take whichever.
class thread_group {
 public:
  __WS_DEVICE unsigned size() const { return count; }
  __WS_DEVICE unsigned num_threads() const { return count; }
  __WS_DEVICE unsigned thread_rank() const { return rank; }
  __WS_DEVICE bool is_valid() const { return scope != whole_grid || __ws_grid_record(); }
  __WS_DEVICE void sync() const {
    scope == whole_grid ? __ws_grid_sync() : scope == one_block ? __syncthreads() : __syncwarp();
  }

 protected:
  enum Scope { whole_grid, one_block, some_lanes };
  __WS_DEVICE thread_group(Scope scope, unsigned count, unsigned rank)
      : scope(scope), count(count), rank(rank) {}

 private:
  Scope scope;
  unsigned count, rank;
};

struct thread_block : thread_group {
  __WS_DEVICE thread_block() : thread_group(one_block, size(), thread_rank()) {}
  static __WS_DEVICE void sync() { __syncthreads(); }
  static __WS_DEVICE dim3 group_index() { return blockIdx; }
  static __WS_DEVICE dim3 group_dim() { return blockDim; }
  static __WS_DEVICE dim3 dim_threads() { return blockDim; }
  static __WS_DEVICE dim3 thread_index() { return threadIdx; }
  static __WS_DEVICE unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __WS_DEVICE unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
};

struct grid_group : thread_group {
  __WS_DEVICE grid_group()
      : thread_group(whole_grid, num_blocks() * thread_block::size(),
                     block_rank() * thread_block::size() + thread_block::thread_rank()) {}
  static __WS_DEVICE void sync() { __ws_grid_sync(); }
  static __WS_DEVICE dim3 group_dim() { return gridDim; }
  static __WS_DEVICE unsigned num_blocks() { return gridDim.x * gridDim.y * gridDim.z; }
  static __WS_DEVICE unsigned block_rank() {
    return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
};

// What the two kinds of group within a wavefront share. `Group` gives `ballot`.
template <class Group>
class __ws_lane_group : public thread_group {
 public:
  static __WS_DEVICE void sync() { __syncwarp(); }
  __WS_DEVICE unsigned meta_group_rank() const { return place; }
  __WS_DEVICE unsigned meta_group_size() const { return places; }
  __WS_DEVICE int any(int predicate) const { return self().ballot(predicate) != 0; }
  __WS_DEVICE int all(int predicate) const { return self().ballot(!predicate) == 0; }
  template <class T>
  __WS_DEVICE unsigned long long match_any(T value) const {
    return self().__ws_by_rank(__match_any(value));
  }
  template <class T>
  __WS_DEVICE unsigned long long match_all(T value, int& are_equal) const {
    are_equal = match_any(value) == self().ballot(1);
    return are_equal ? self().ballot(1) : 0;
  }
  __WS_DEVICE unsigned long long ballot(int predicate) const {
    return self().__ws_by_rank(__ballot(predicate));
  }

 protected:
  __WS_DEVICE __ws_lane_group(unsigned count, unsigned rank, unsigned place, unsigned places)
      : thread_group(some_lanes, count, rank), place(place), places(places) {}

 private:
  __WS_DEVICE const Group& self() const { return static_cast<const Group&>(*this); }
  unsigned place, places;
};

template <unsigned width, class Parent = void>
struct thread_block_tile : __ws_lane_group<thread_block_tile<width, Parent>> {
  static_assert(width <= warpSize && (width & (width - 1)) == 0,
                "a tile's size must be a power of two, up to warpSize");

  __WS_DEVICE thread_block_tile(unsigned place, unsigned places)
      : __ws_lane_group<thread_block_tile>(width, __lane_id() % width, place, places) {}
  template <class Other>
  __WS_DEVICE thread_block_tile(const thread_block_tile<width, Other>& tile)
      : thread_block_tile(tile.meta_group_rank(), tile.meta_group_size()) {}

  static constexpr unsigned size() { return width; }
  static constexpr unsigned num_threads() { return width; }

  template <class T>
  __WS_DEVICE T shfl(T value, int source) const {
    return __shfl(value, source, width);
  }
  template <class T>
  __WS_DEVICE T shfl_up(T value, unsigned delta) const {
    return __shfl_up(value, delta, width);
  }
  template <class T>
  __WS_DEVICE T shfl_down(T value, unsigned delta) const {
    return __shfl_down(value, delta, width);
  }
  template <class T>
  __WS_DEVICE T shfl_xor(T value, int mask) const {
    return __shfl_xor(value, mask, width);
  }

  __WS_DEVICE unsigned long long __ws_lanes() const {
    return ~0ull >> (64 - width) << (__lane_id() & -width);
  }
  __WS_DEVICE unsigned long long __ws_by_rank(unsigned long long lanes) const {
    return lanes >> (__lane_id() & -width) & ~0ull >> (64 - width);
  }
};

class coalesced_group : public __ws_lane_group<coalesced_group> {
 public:
  __WS_DEVICE explicit coalesced_group(unsigned long long lanes, unsigned place = 0,
                                       unsigned places = 1)
      : __ws_lane_group(__popcll(lanes), __popcll(lanes & __lanemask_lt()), place, places),
        lanes(lanes) {}

  template <class T>
  __WS_DEVICE T shfl(T value, int source) const {
    return __shfl(value, __fns64(lanes, 0, source % size() + 1));
  }
  template <class T>
  __WS_DEVICE T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
  }
  template <class T>
  __WS_DEVICE T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
  }

  __WS_DEVICE unsigned long long __ws_lanes() const { return lanes; }
  __WS_DEVICE unsigned long long __ws_by_rank(unsigned long long chosen) const {
    unsigned long long packed = 0, bit = 1;
    for (unsigned long long left = lanes; left; left &= left - 1, bit <<= 1)
      if (chosen & left & -left) packed |= bit;
    return packed;
  }

 private:
  unsigned long long lanes;
};

__WS_DEVICE thread_block this_thread_block() { return {}; }
__WS_DEVICE grid_group this_grid() { return {}; }
__WS_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned width, class Parent>
__WS_DEVICE thread_block_tile<width, Parent> tiled_partition(const Parent& parent) {
  return {parent.thread_rank() / width, (parent.size() + width - 1) / width};
}

__WS_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned width) {
  return coalesced_group(~0ull >> (64 - width) << (__lane_id() & -width),
                         parent.thread_rank() / width, (parent.size() + width - 1) / width);
}

template <class Group, class = decltype(&Group::__ws_lanes)>
__WS_DEVICE coalesced_group tiled_partition(const Group& parent, unsigned width) {
  const unsigned place = parent.thread_rank() / width;
  return coalesced_group(parent.__ws_lanes() & __match_any(place), place,
                         (parent.size() + width - 1) / width);
}

template <class Group>
__WS_DEVICE coalesced_group binary_partition(const Group& parent, bool side) {
  const unsigned long long chosen = __ballot(side);
  return coalesced_group(parent.__ws_lanes() & (side ? chosen : ~chosen), side, 2);
}

template <class Group>
__WS_DEVICE void sync(const Group& group) {
  group.sync();
}
template <class Group>
__WS_DEVICE unsigned thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
__WS_DEVICE unsigned group_size(const Group& group) {
  return group.size();
}
template <class Group>
__WS_DEVICE bool is_valid(const Group& group) {
  return group.is_valid();
}

}  // namespace cooperative_groups

#include <wavesweep/restore_macros.h>
