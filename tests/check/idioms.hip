// Code that looks suspicious and is sound.
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(float* out, const float* in, int* flags)
#define T threadIdx.x
#define I (blockIdx.x * 256 + threadIdx.x)

KERNEL(all_raise_one_flag) {
  if (in[I] > 0) *flags = 1;
}

KERNEL(all_fill_one_table) {
  __shared__ volatile float table[64];
  table[T % 64] = in[T % 64];
  out[I] = table[63 - T % 64];
}

KERNEL(returns_before_a_barrier) {
  __shared__ float tile[100];
  if (T >= 100) return;
  tile[T] = in[I];
  __syncthreads();
  out[I] = tile[99 - T];
}

KERNEL(lanes_swap_without_a_barrier) {
  __shared__ volatile float tile[256];
  tile[T] = in[I];
  out[I] = tile[T ^ 63];
}

KERNEL(waves_write_neighbouring_bytes) {
  if (T % 64 == 0) ((char*)out)[I / 64] = I / 64 + 1;
}

KERNEL(copies_a_padded_struct) {
  struct alignas(16) Padded {
    int tag;
    double value;
  };
  __shared__ Padded items[64];
  if (T < 64) items[T].tag = T, items[T].value = in[I];
  __syncthreads();
  if (T < 64) ((Padded*)out)[blockIdx.x * 64 + T] = items[63 - T];
}

KERNEL(fills_bit_fields) {
  struct Fields {
    unsigned low : 5, high : 9;
  };
  __shared__ volatile Fields fields[256];
  fields[T].high = T;
  out[I] = fields[T].high;
}

KERNEL(indexes_registers) {
  typedef float Many __attribute__((ext_vector_type(16)));
  Many many;
  many[blockIdx.x] = in[I];
  out[I] = many[blockIdx.x + *flags];
}

KERNEL(allocates_and_prints) {
  if (T % 64) return;
  auto own = (volatile float*)malloc(4);
  *own = in[I];
  out[I] = *own;
  free((void*)own);
  if (I == 0) printf("once\n");
}

KERNEL(one_wave_releases_for_another) {
  if (T == 255) out[blockIdx.x + 1] = in[I];
  __syncthreads();
  if (T == 0) {
    __threadfence();
    if (atomicAdd(flags, 1) + 1 < gridDim.x) return;
    __threadfence();
    *out = out[1] + out[2];
  }
}

KERNEL(watches_the_clock) {
  for (const long long start = clock64(); clock64() < start + 1000;) {
  }
  out[I] = 1;
}
