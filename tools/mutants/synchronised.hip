// Correct kernels whose waves and workgroups depend on each other. Each takes 256 threads.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(int* out, const int* in, int* work, int* flags)
#define LOAD(flag, order, scope) __hip_atomic_load(flag, order, __HIP_MEMORY_SCOPE_##scope)
#define STORE(flag, value, order, scope) \
  __hip_atomic_store(flag, value, order, __HIP_MEMORY_SCOPE_##scope)

__device__ inline int block_sum(int value) {
  __shared__ int sums[256];
  sums[threadIdx.x] = value;
  for (int step = 128; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  return sums[threadIdx.x];
}

KERNEL(last_block_adds_up) {
  __shared__ bool is_last;
  const int sum = block_sum(in[blockIdx.x * 256 + threadIdx.x]);
  if (threadIdx.x == 0) {
    work[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicAdd(flags, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  const int total = block_sum(threadIdx.x < gridDim.x ? work[threadIdx.x] : 0);
  if (threadIdx.x == 0) *out = total, *flags = 0;
}

// Each workgroup waits for a later one, so they must run side by side.
KERNEL(chain_backwards) {
  const int t = threadIdx.x, next = blockIdx.x + 1;
  if (t == 0 && next < gridDim.x)
    while (!LOAD(flags + next, __ATOMIC_ACQUIRE, AGENT)) __builtin_amdgcn_s_sleep(1);
  __syncthreads();
  out[blockIdx.x * 256 + t] = in[t] + (next < gridDim.x ? out[next * 256 + 255 - t] : 0);
  __syncthreads();
  if (t == 0) STORE(flags + blockIdx.x, 1, __ATOMIC_RELEASE, AGENT);
}

KERNEL(add_under_a_lock) {
  if (threadIdx.x == 0) {
    while (atomicCAS(flags, 0, 1)) {
    }
    __threadfence();
  }
  __syncthreads();
  out[threadIdx.x] += in[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicExch(flags, 0);
  }
}

// Volatile data bypasses the caches, so it needs a wait and no fence.
KERNEL(chain_past_the_caches) {
  volatile int *totals = work, *ready = flags;
  if (threadIdx.x) return;
  while (blockIdx.x && !ready[blockIdx.x - 1]) {
  }
  const int total = in[blockIdx.x] + (blockIdx.x ? totals[blockIdx.x - 1] : 0);
  totals[blockIdx.x] = out[blockIdx.x] = total;
  ready[blockIdx.x] = 1;
}

KERNEL(rotate_round_the_grid) {
  const auto grid = cooperative_groups::this_grid();
  const int size = grid.size(), own = grid.thread_rank();
  int value = in[own];
#pragma nounroll
  for (int turn = 0; turn < 4; turn++) {
    work[turn % 2 * size + own] = value;
    grid.sync();
    value += work[turn % 2 * size + (own + 300) % size];
  }
  out[own] = value;
}

KERNEL(pass_from_wave_to_wave) {
  __shared__ int turn, box[64];
  const int wave = threadIdx.x / 64, lane = threadIdx.x % 64;
  if (threadIdx.x == 0) turn = 3;
  __syncthreads();
  while (LOAD(&turn, __ATOMIC_ACQUIRE, WORKGROUP) != wave) __builtin_amdgcn_s_sleep(1);
  const int value = in[threadIdx.x] + (wave < 3 ? box[63 - lane] : 0);
  out[blockIdx.x * 256 + threadIdx.x] = box[lane] = value;
  STORE(&turn, wave - 1, __ATOMIC_RELEASE, WORKGROUP);
}

KERNEL(add_under_a_lock_in_lds) {
  __shared__ int lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  if (threadIdx.x % 64 == 0) {
    while (atomicCAS(&lock, 0, 1)) {
    }
    __threadfence_block();
    total = 3 * total + in[threadIdx.x];
    STORE(&lock, 0, __ATOMIC_RELEASE, WORKGROUP);
  }
  __syncthreads();
  if (threadIdx.x == 255) out[blockIdx.x] = total;
}

KERNEL(multiply_by_swapping) {
  int seen = *out, expected;
  do expected = seen;
  while ((seen = atomicCAS(out, expected, 3 * expected + in[threadIdx.x])) != expected);
}

KERNEL(count_in_lds) {
  __shared__ int counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[in[blockIdx.x * 256 + threadIdx.x] & 255], 1);
  __syncthreads();
  atomicAdd(out + threadIdx.x, counts[threadIdx.x]);
}
