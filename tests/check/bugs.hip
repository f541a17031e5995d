// Classic bugs. With -DFIXED each is cured. The last word of a comment is the kind of its finding.
#include <hip/hip_runtime.h>

#ifdef FIXED
#define CURE(...) __VA_ARGS__
#define EITHER(wrong, right) right
#else
#define CURE(...)
#define EITHER(wrong, right) wrong
#endif
#define KERNEL(name) extern "C" __global__ void name(float* out, const float* in, int* flags)
#define IN_ORDER asm volatile("" ::: "memory")
#define T threadIdx.x
#define I (blockIdx.x * 256 + threadIdx.x)

KERNEL(reads_the_wave_before) {  // lds-race
  __shared__ float tile[256];
  tile[T] = in[I];
  IN_ORDER;
  CURE(__syncthreads());
  out[I] = tile[T < 64 ? T : T - 64];
}

KERNEL(reads_the_next_wave) {  // lds-race
  __shared__ float tile[256];
  tile[T] = in[I];
  IN_ORDER;
  CURE(__syncthreads());
  out[I] = tile[T < 192 ? T + 64 : T];
}

KERNEL(reads_a_table_too_soon) {  // lds-race
  __shared__ float table[64];
  if (T < 64) table[T] = in[I];
  IN_ORDER;
  CURE(__syncthreads());
  out[I] = table[T % 64];
}

KERNEL(overwrites_long_afterwards) {  // lds-race
  __shared__ volatile int box[256];
  box[T] = 1;
  __syncthreads();
  out[I] = box[T ^ 64];
  for (int i = 0; i < 100; i++) asm volatile("s_nop 15");
  CURE(__syncthreads());
  box[T] = 2;
}

KERNEL(shares_one_byte) {  // lds-race
  __shared__ volatile char bytes[8];
  if (T % 64 == 0) bytes[EITHER(T / 128, T / 64)] = T;
  __syncthreads();
  out[I] = bytes[T / 128];
}

KERNEL(adds_without_an_atomic) {  // global-race
  if (T == 0) EITHER(*out += 1, atomicAdd(out, 1));
}

KERNEL(reads_the_workgroup_before) {  // global-race
  if (T == 0) out[blockIdx.x + 1] = EITHER(out, in)[blockIdx.x] + 1;
}

// The buffer is only read until the last workgroup ends.
KERNEL(overwrites_at_the_very_end) {  // global-race
  out[I] += flags[0];
  if (blockIdx.x == gridDim.x - 1 && T == 0) flags[EITHER(0, 1)] = 7;
}

KERNEL(waits_for_the_wrong_flag) {  // global-race
  if (T) return;
  if (blockIdx.x == 2) {
    while (!atomicAdd(flags + EITHER(1, 0), 0)) {
    }
    __threadfence();
    out[2] = out[0];
  } else if (blockIdx.x < 2) {
    out[blockIdx.x] = in[0];
    __threadfence();
    atomicExch(flags + blockIdx.x, 1);
  }
}

KERNEL(publishes_without_a_fence) {  // missing-release
  if (T) return;
  out[blockIdx.x + 1] = in[I];
  IN_ORDER;
  CURE(__threadfence());
  if (atomicAdd(flags, 1) + 1 < gridDim.x) return;
  __threadfence();
  for (int block = 1; block <= gridDim.x; block++) *out += out[block];
}

KERNEL(publishes_before_the_fence_is_done) {  // missing-release
  if (T) return;
  out[blockIdx.x + 1] = in[I];
  asm volatile("buffer_wbl2 sc1\n" CURE("s_waitcnt vmcnt(0)") ::: "memory");
  if (atomicAdd(flags, 1) + 1 < gridDim.x) return;
  __threadfence();
  for (int block = 1; block <= gridDim.x; block++) *out += out[block];
}

KERNEL(consumes_without_a_fence) {  // missing-acquire
  if (T) return;
  out[blockIdx.x + 1] = in[I];
  __threadfence();
  if (atomicAdd(flags, 1) + 1 < gridDim.x) return;
  CURE(__threadfence());
  for (int block = 1; block <= gridDim.x; block++) *out += out[block];
}

KERNEL(uses_a_load_at_once) {  // missing-wait
  float value;
  asm volatile("global_load_dword %0, %1, off\n" CURE("s_waitcnt vmcnt(0)") : "=v"(value) : "v"(in + I));
  out[I] = 2 * value;
}

KERNEL(reads_lds_under_a_load) {  // missing-wait
  __shared__ float tile[256];
  const int start = __builtin_amdgcn_readfirstlane((int)(size_t)(tile + T));
  asm volatile("s_nop 0\n global_load_lds_dword %0, off\n" CURE("s_waitcnt vmcnt(0)")
               : : "v"(in + I), "{m0}"(start) : "memory");
  out[I] = tile[T];
}

KERNEL(passes_a_barrier_under_a_write) {  // missing-wait
  __shared__ float tile[256];
  asm volatile("ds_write_b32 %0, %1\n" CURE("s_waitcnt lgkmcnt(0)\n") "s_barrier"
               : : "v"((int)(size_t)(tile + T)), "v"(in[I]) : "memory");
  out[I] = tile[255 - T];
}

KERNEL(reads_an_mfma_at_once) {  // missing-wait-states
  typedef _Float16 Halves __attribute__((ext_vector_type(4)));
  float sum;
  asm volatile("s_nop 1\n v_mfma_f32_16x16x16_f16 v[20:23], %1, %1, 0\n" CURE("s_nop 6\n") "v_mov_b32 %0, v20"
               : "=v"(sum) : "v"(Halves{1, 1, 1, 1}) : "v20", "v21", "v22", "v23");
  out[I] = sum;
}

KERNEL(adds_to_fresh_lds) {  // uninitialised
  __shared__ float sums[256];
  CURE(sums[T] = 0);
  atomicAdd(&sums[T], in[I]);
  __syncthreads();
  out[I] = sums[T];
}

KERNEL(adds_a_fresh_register) {  // uninitialised
  float sum;
  asm volatile(CURE("v_mov_b32 v40, 1\n") "v_add_f32 %0, v40, %1" : "=v"(sum) : "v"(in[I]) : "v40");
  out[I] = sum;
}

KERNEL(indexes_a_half_filled_array) {  // uninitialised
  volatile int local[8];
  for (int i = 0; i < EITHER(4, 8); i++) local[i] = i;
  out[I] = in[local[T % 8]];
}

// The lanes that read padding are harmless until a shuffle brings their values to lane 0.
KERNEL(sums_too_many_lanes) {  // uninitialised
  __shared__ volatile float parts[64];
  if (T % 64 == 0) parts[T / 64] = in[I];
  __syncthreads();
  float sum = parts[T % 64];
  for (int step = EITHER(4, 2); step > 0; step /= 2) sum += __shfl_down(sum, step);
  if (T == 0) out[blockIdx.x] = sum;
}

KERNEL(branches_on_fresh_lds) {  // uninitialised
  __shared__ volatile int marks[256];
  if (T < 200) marks[T] = 1;
  const int mark = marks[T];
  if (CURE(T < 200 &&) mark > 0) out[I] = 1;
}

// The launch gives it 512 bytes.
KERNEL(overruns_dynamic_lds) {  // lds-out-of-range
  extern __shared__ float tile[];
  if (T < EITHER(129, 128)) tile[T] = in[I];
}

KERNEL(stores_from_beyond_lds) {  // lds-out-of-range
  extern __shared__ volatile float cells[];
  if (T < 128) cells[T] = in[I];
  const float value = cells[T];
  out[I] = T < EITHER(129, 128) ? value : 0;
}

KERNEL(some_lanes_skip_a_barrier) {  // divergent-barrier
  if (T < EITHER(250, 256)) __syncthreads();
  out[I] = in[I];
}

KERNEL(some_waves_skip_a_barrier) {  // divergent-barrier
  if (T < EITHER(128, 256)) __syncthreads();
  out[I] = in[I];
}
