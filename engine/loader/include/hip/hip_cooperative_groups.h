// Cooperative groups within a block. A grid can be ranked but not synchronised.
#pragma once

#include <hip/hip_runtime.h>

namespace cooperative_groups {

struct thread_block {
  __WS_DEVICE void sync() const { __syncthreads(); }
  __WS_DEVICE dim3 group_index() const { return blockIdx; }
  __WS_DEVICE dim3 group_dim() const { return blockDim; }
  __WS_DEVICE dim3 thread_index() const { return threadIdx; }
  __WS_DEVICE unsigned size() const { return blockDim.x * blockDim.y * blockDim.z; }
  __WS_DEVICE unsigned num_threads() const { return size(); }
  __WS_DEVICE unsigned thread_rank() const {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
};

struct grid_group {
  __WS_DEVICE unsigned size() const {
    return gridDim.x * gridDim.y * gridDim.z * thread_block().size();
  }
  __WS_DEVICE unsigned thread_rank() const {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return block * thread_block().size() + thread_block().thread_rank();
  }
};

template <unsigned width, class Parent = void>
struct thread_block_tile {
  static_assert(width <= warpSize && (width & (width - 1)) == 0,
                "a tile's size must be a power of two, up to warpSize");

  __WS_DEVICE void sync() const { __syncwarp(); }
  static constexpr unsigned size() { return width; }
  static constexpr unsigned num_threads() { return width; }
  __WS_DEVICE unsigned thread_rank() const { return __lane_id() % width; }
  __WS_DEVICE unsigned meta_group_rank() const { return rank_in_parent / width; }
  __WS_DEVICE unsigned meta_group_size() const { return (parent_size + width - 1) / width; }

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

  __WS_DEVICE unsigned long long ballot(int predicate) const {
    return __ballot(predicate) >> (__lane_id() - thread_rank()) & ~0ull >> (64 - width);
  }
  __WS_DEVICE int any(int predicate) const { return ballot(predicate) != 0; }
  __WS_DEVICE int all(int predicate) const { return ballot(!predicate) == 0; }

  unsigned rank_in_parent, parent_size;
};

__WS_DEVICE thread_block this_thread_block() { return {}; }
__WS_DEVICE grid_group this_grid() { return {}; }

template <unsigned width, class Parent>
__WS_DEVICE thread_block_tile<width> tiled_partition(const Parent& parent) {
  return {parent.thread_rank(), parent.size()};
}

template <class Group>
__WS_DEVICE void sync(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
