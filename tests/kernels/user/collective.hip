// Kernels whose threads cooperate through LDS, shuffles and atomics.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

namespace cg = cooperative_groups;

template <typename T>
__device__ T wave_sum(T value) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2) value += __shfl_down(value, offset);
  return value;
}

__device__ unsigned blocks_done;

// The last block to finish adds up the partial sums.
template <typename T>
__global__ void reduce(const T* in, T* partial, T* total, int n) {
  __shared__ T per_wave[16];
  __shared__ bool is_last;
  T sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    sum += in[i];
  sum = wave_sum(sum);
  if (threadIdx.x % warpSize == 0) per_wave[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int wave = 1; wave < blockDim.x / warpSize; ++wave) sum += per_wave[wave];
    partial[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(&blocks_done, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < warpSize) {
    sum = wave_sum(threadIdx.x < gridDim.x ? partial[threadIdx.x] : T(0));
    if (threadIdx.x == 0) *total = sum;
  }
}
template __global__ void reduce<double>(const double*, double*, double*, int);

// Each block waits for the running total of the block before it.
__global__ void chained_scan(long long* data, volatile long long* totals, volatile int* ready) {
  extern __shared__ long long tile[];
  __shared__ long long carry;
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  tile[t] = data[i];
  for (int stride = 1; stride < blockDim.x; stride <<= 1) {
    __syncthreads();
    const long long left = t >= stride ? tile[t - stride] : 0;
    __syncthreads();
    tile[t] += left;
  }
  if (t == blockDim.x - 1) {
    while (blockIdx.x > 0 && !ready[blockIdx.x - 1]) {
    }
    __threadfence();
    carry = blockIdx.x > 0 ? totals[blockIdx.x - 1] : 0;
    totals[blockIdx.x] = carry + tile[t];
    __threadfence();
    ready[blockIdx.x] = 1;
  }
  __syncthreads();
  data[i] = tile[t] + carry;
}

__global__ void histogram(const uchar4* pixels, unsigned* bins, size_t n) {
  __shared__ unsigned local[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) local[i] = 0;
  __syncthreads();
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const uchar4 p = pixels[i];
    atomicAdd(&local[p.x], 1);
    atomicAdd(&local[p.y], 1);
    atomicAdd(&local[p.z], 1);
    atomicAdd(&local[p.w], 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&bins[i], local[i]);
}

__global__ void bitonic_sort(float* keys) {
  __shared__ float tile[512];
  const unsigned t = threadIdx.x;
  tile[t] = keys[blockIdx.x * 512 + t];
  for (unsigned size = 2; size <= 512; size <<= 1) {
    for (unsigned stride = size / 2; stride > 0; stride >>= 1) {
      __syncthreads();
      const unsigned other = t ^ stride;
      if (other > t && (tile[t] > tile[other]) == ((t & size) == 0)) {
        const float held = tile[t];
        tile[t] = tile[other];
        tile[other] = held;
      }
    }
  }
  __syncthreads();
  keys[blockIdx.x * 512 + t] = tile[t];
}

__global__ void keep_odd(const short* in, short* out, int* count, int* odd_per_block, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const bool keep = i < n && (in[i] & 1);
  const unsigned long long votes = __ballot(keep);
  int base = 0;
  if (__lane_id() == 0) base = atomicAdd(count, __popcll(votes));
  base = __shfl(base, 0);
  if (keep) out[base + __popcll(votes & __lanemask_lt())] = in[i];
  odd_per_block[blockIdx.x] = __syncthreads_count(keep);
}

__global__ void hash_insert(const unsigned long long* keys, unsigned long long* table, int slots) {
  const unsigned long long key = keys[blockIdx.x * blockDim.x + threadIdx.x];
  for (unsigned slot = key * 0x9E3779B97F4A7C15ull % slots;; slot = (slot + 1) % slots) {
    const unsigned long long found = atomicCAS(&table[slot], 0ull, key);
    if (found == 0 || found == key) return;
  }
}

__global__ void argmax_of_16(const float* scores, int* best) {
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  const int i = cg::this_grid().thread_rank();
  float score = scores[i];
  int index = tile.thread_rank();
  for (int mask = tile.size() / 2; mask; mask /= 2) {
    const float other = tile.shfl_xor(score, mask);
    const int other_index = tile.shfl_xor(index, mask);
    if (other > score) score = other, index = other_index;
  }
  if (tile.thread_rank() == 0) best[i / 16] = index;
}
