#include <hip/hip_runtime.h>
#define KERNEL extern "C" __global__ void

KERNEL nothing() {}

KERNEL multiply_add(float* out, int trips) {
  float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
  for (int trip = 0; trip < trips; ++trip) {
    asm volatile("v_fma_f32 %0, %0, %0, %0\n v_fma_f32 %1, %1, %1, %1\n"
                 "v_fma_f32 %2, %2, %2, %2\n v_fma_f32 %3, %3, %3, %3"
                 : "+v"(a), "+v"(b), "+v"(c), "+v"(d));
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) *out = trips;
}

KERNEL scale(const float* in, float* out, int stride) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  out[i] = 2 * in[i * stride];
}

// Each wave reads the window line by line, with one load in flight.
KERNEL walk(const float* in, float* out, int lines, int laps) {
  float sum = 0;
  for (int lap = 0; lap < laps; ++lap) {
#pragma nounroll
    for (int line = 0; line < lines; ++line) sum += in[line * 32 + threadIdx.x % 32];
  }
  out[threadIdx.x] = sum;
}

KERNEL read_lds(float* out, int stride, int trips) {
  __shared__ float table[64 * 33];
  for (int i = threadIdx.x; i < 64 * 33; i += blockDim.x) table[i] = i;
  __syncthreads();
  float sum = 0;
#pragma nounroll
  for (int trip = 0; trip < trips; ++trip) sum += table[threadIdx.x % 64 * stride + trip % 2];
  out[threadIdx.x] = sum;
}

KERNEL add_atomically(unsigned* counters, int spacing) {
  atomicAdd(counters + (blockIdx.x * blockDim.x + threadIdx.x) * spacing, 1u);
}

// Only the first wave works before the barrier, and only the others after it.
KERNEL take_turns(float* out, int trips) {
  float x = threadIdx.x;
  for (int turn = 0; turn < 2; ++turn) {
    if ((threadIdx.x < 64) == (turn == 0))
      for (int trip = 0; trip < trips; ++trip) asm volatile("v_fma_f32 %0, %0, %0, %0" : "+v"(x));
    __syncthreads();
  }
  out[threadIdx.x] = x;
}

KERNEL matrix_product(float* out, int trips) {
  using Halves = _Float16 __attribute__((ext_vector_type(4)));
  float __attribute__((ext_vector_type(16))) sums = {};
  Halves operand = {1, 1, 1, 1};
  for (int trip = 0; trip < trips; ++trip)
    sums = __builtin_amdgcn_mfma_f32_32x32x8f16(operand, operand, sums, 0, 0, 0);
  out[threadIdx.x] = sums[0];
}

KERNEL read_clock(long long* out, int trips) {
  long long start = clock64();
  float x = 1;
  for (int trip = 0; trip < trips; ++trip) asm volatile("v_fma_f32 %0, %0, %0, %0" : "+v"(x));
  *out = clock64() - start;
}

// An arithmetic phase, then a memory phase: a prefix says nothing about the rest.
KERNEL two_phases(const float* in, float* out, int trips) {
  float x = threadIdx.x;
  for (int trip = 0; trip < trips; ++trip) asm volatile("v_fma_f32 %0, %0, %0, %0" : "+v"(x));
#pragma nounroll
  for (int trip = 0; trip < trips; ++trip) x += in[trip % 4096 * 64 + threadIdx.x % 64];
  out[threadIdx.x] = x;
}

KERNEL increment(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

KERNEL wait_for_last(int* flag, int* out, int trips) {
  float x = 0;
  for (int trip = 0; trip < trips; ++trip) asm volatile("v_fma_f32 %0, %0, %0, %0" : "+v"(x));
  if (blockIdx.x == gridDim.x - 1) atomicExch(flag, 7);
  while (atomicAdd(flag, 0) == 0) {}
  out[blockIdx.x] = atomicAdd(flag, 0);
}

KERNEL smooth(const float* in, float* out, int edge) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, i = y * edge + x;
  if (x > 0 && y > 0 && x < edge - 1 && y < edge - 1)
    out[i] = in[i - edge] + in[i - 1] + in[i] + in[i + 1] + in[i + edge];
}

KERNEL gather(const int* places, const float* table, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[places[i]];
}

KERNEL scatter(float* out, int stride) { out[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = 1; }

KERNEL copy_doubles(const double* in, double* unused, double* out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i];
}

// A little of each slow instruction, in a loop that is longer than one fetch.
KERNEL slow_arithmetic(float* out, int trips) {
  float x = threadIdx.x + 1;
  int product = threadIdx.x;
#pragma nounroll
  for (int trip = 0; trip < trips; ++trip) {
    x = __shfl_xor(__expf(x) / (x + 2), 1);
    product *= product + trip;
    if (__builtin_amdgcn_readfirstlane(product) == 12345) out[1] = 0;
  }
  out[threadIdx.x] = x + product;
}

// The address is the same in all lanes, so the loads are scalar.
KERNEL chase(const int* __restrict__ next, int* __restrict__ out, int steps) {
  int at = 0;
#pragma nounroll
  for (int step = 0; step < steps; ++step) at = next[at];
  *out = at;
}

KERNEL flood_lds(float* out, int trips) {
  __shared__ float table[64 * 32];
#pragma nounroll
  for (int trip = 0; trip < trips; ++trip) {
    ((volatile __attribute__((address_space(3))) float*)table)[threadIdx.x % 64 * 32] = trip;
  }
  for (int trip = 0; trip < trips; ++trip) asm volatile("s_nop 15");
}

KERNEL hold_scalar_registers() { asm volatile("s_sleep 10" ::: "s90"); }
