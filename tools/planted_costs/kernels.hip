// Each kernel has one cost, on the line that is marked with its cause. FIXED takes it out, as the
// kernel's author would.
#include <hip/hip_runtime.h>
#ifndef FIXED
#define FIXED 0
#endif
#define KERNEL extern "C" __global__ void
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

// Each thread sums a row of a tile.
KERNEL row_sums(const float* in, float* out) {
  __shared__ float tile[64][64 + FIXED];
  for (int i = threadIdx.x; i < 64 * 64; i += 256) tile[i / 64][i % 64] = in[i];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 64; ++k)
    sum += tile[threadIdx.x % 64][(k + threadIdx.x / 64) % 64];  // row_sums: bank-conflicts
  out[THREAD] = sum;
}

// A matrix times a vector, with a row for each thread.
KERNEL matrix_vector(const float* matrix, float* out) {
  int rows = gridDim.x * blockDim.x;
  float sum = 0;
  for (int k = 0; k < 32; ++k) {
    int at = FIXED ? k * rows + THREAD : THREAD * 32 * 8 + k * 8;
    sum += matrix[at] * k;  // matrix_vector: uncoalesced
  }
  out[THREAD] = sum;
}

// One field of an array of structures.
KERNEL set_field(const float* in, float* out) {
  float value = 2 * in[THREAD];
  out[THREAD * (FIXED ? 1 : 16)] = value;  // set_field: uncoalesced
}

// The loop's bound keeps the array out of registers.
KERNEL local_array(const float* in, float* out, int count) {
  float window[48];
  for (int i = 0; i < 48; ++i) window[i] = in[THREAD] + i;
  if (FIXED) count = 48;
#pragma nounroll
  for (int round = 0; round < 4; ++round)
    for (int i = 1; i < count; ++i)
      window[i] += 0.5f * window[count - i];  // local_array: scratch
  out[THREAD] = window[1];
}

// The launch bounds leave too few registers.
KERNEL __launch_bounds__(256, FIXED ? 4 : 8) spill(const float* in, float* out) {
  float v[80];
#pragma unroll
  for (int i = 0; i < 80; ++i) v[i] = in[i * 256 + threadIdx.x];
#pragma nounroll
  for (int round = 0; round < 8; ++round) {
#pragma unroll
    for (int i = 0; i < 80; ++i) v[i] = v[i] * v[(i + 7) % 80] + 0.25f;  // spill: scratch
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 80; ++i) sum += v[i];
  out[THREAD] = sum;
}

// The buffer is far larger than what is used of it.
KERNEL hoard_lds(const float* in, float* out, int shift) {
  __shared__ float staged[FIXED ? 256 : 15000];  // hoard_lds: occupancy
  staged[threadIdx.x] = in[THREAD];
  __syncthreads();
  out[THREAD] = staged[threadIdx.x ^ shift];
}

KERNEL hoard_registers(const float* in, float* out) {
  float value = in[THREAD];
  if (!FIXED) asm volatile("v_mov_b32 v250, 0" ::: "v250");  // hoard_registers: occupancy
  out[THREAD] = 2 * value;
}

// Half of the threads do one thing, and half another.
KERNEL odd_and_even(const float* in, float* out) {
  float x = in[THREAD];
  if (threadIdx.x / (FIXED ? 64 : 1) % 2 == blockIdx.x / 8 % 2) {  // odd_and_even: divergence
    for (int i = 0; i < 200; ++i) x = x * x + 0.25f;
  } else {
    for (int i = 0; i < 200; ++i) x = x * x - 0.75f;
  }
  out[THREAD] = x;
}

// One thread in eight has a long way to go. The fix sorts the work by its length.
KERNEL uneven_trips(const float* in, float* out) {
  float x = in[THREAD];
  bool is_long = FIXED ? blockIdx.x < gridDim.x / 8 : THREAD % 8 == 0;
  int trips = (is_long ? 48 : 4) + int(x);
#pragma nounroll
  for (int trip = 0; trip < trips; ++trip)  // uneven_trips: divergence
    for (int i = 0; i < 16; ++i) x = x * x + 0.25f;
  out[THREAD] = x;
}

// All threads count into 16 bins.
KERNEL histogram(const float* in, float* out) {
  __shared__ int own[16];
  int *bins = reinterpret_cast<int*>(out), bin = (THREAD * 7 + int(in[THREAD])) % 16;
  if (!FIXED) {
    atomicAdd(bins + bin, 1);  // histogram: atomics
    return;
  }
  if (threadIdx.x < 16) own[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(own + bin, 1);
  __syncthreads();
  if (threadIdx.x < 16) atomicAdd(bins + threadIdx.x, own[threadIdx.x]);
}

KERNEL lds_histogram(const float* in, float* out) {
  __shared__ int bins[2][32];
  if (threadIdx.x < 64) bins[threadIdx.x / 32][threadIdx.x % 32] = 0;
  __syncthreads();
  int key = in[THREAD] + threadIdx.x;
  for (int i = 0; i < 32; ++i)
    atomicAdd(&bins[key >> i % 8 & 1][FIXED ? threadIdx.x % 32 : 0], i);  // lds_histogram: lds-atomics
  __syncthreads();
  out[THREAD] = bins[0][threadIdx.x % 32];
}

KERNEL continued_fraction(const float* in, float* out) {
  float x = in[THREAD], y = x + 2;
  for (int i = 0; i < 32; ++i) {
    x += 1;
    x = FIXED ? y * __builtin_amdgcn_rcpf(x) : y / x;  // continued_fraction: division
  }
  out[THREAD] = x;
}

// Few waves, each with one load in flight.
KERNEL column_sums(const float* in, float* out, int rows) {
  float sum = 0;
#pragma unroll(FIXED ? 16 : 1)
  for (int row = 0; row < rows; ++row)
    sum += in[row * gridDim.x * blockDim.x + THREAD];  // column_sums: latency
  out[THREAD] = sum;
}

// A table that nobody writes is read as if somebody might.
KERNEL volatile_table(const float* in, float* out) {
#if FIXED
  const float* table = in;
#else
  const volatile float* table = in;
#endif
  float sum = 0;
#pragma nounroll
  for (int i = 0; i < 32; ++i)
    sum += table[i * 64 + threadIdx.x];  // volatile_table: uncached
  out[THREAD] = sum;
}

// Only the workgroup reads what it has written.
KERNEL wide_fence(const float* in, float* out) {
  float x = in[THREAD];
  for (int i = 0; i < 8; ++i) {
    out[THREAD] = x;
    FIXED ? __threadfence_block() : __threadfence();  // wide_fence: fence
    x += out[THREAD ^ 1];
  }
  out[THREAD] = x;
}

// The waves take turns for no reason.
KERNEL take_turns(const float* in, float* out) {
  float x = in[THREAD];
#pragma nounroll
  for (int turn = 0; turn < 4; ++turn) {
    if (threadIdx.x / 64 == turn)
      for (int i = 0; i < 1000; ++i) x = x * x + 0.25f;
    if (!FIXED) __syncthreads();  // take_turns: barrier
  }
  out[THREAD] = x;
}

KERNEL half_waves(const float* in, float* out) {  // half_waves: partial-waves
  float x = in[THREAD];
  for (int i = 0; i < 300; ++i) x = x * x + 0.25f;
  out[THREAD] = x;
}
