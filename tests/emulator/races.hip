// Races that hardware settles by a wide margin, because a workgroup's waves advance together.
#include <hip/hip_runtime.h>

__shared__ volatile int box[256];

__device__ void dawdle(int count) {
  for (int i = 0; i < count; i++) asm volatile("s_nop 15");
}

extern "C" __global__ void read_then_overwrite(int* out) {
  int t = threadIdx.x;
  box[t] = 1;
  __syncthreads();
  out[t] = box[255 - t];
  dawdle(2);
  box[t] = 2;
}

extern "C" __global__ void write_then_read(int* out) {
  int t = threadIdx.x;
  box[t] = 1;
  dawdle(20);
  out[t] = box[255 - t];
}

extern "C" __global__ void clear_then_count(int* out) {
  __shared__ int counts[256];
  int t = threadIdx.x;
  counts[t] = 0;
  dawdle(20);
  atomicAdd(&counts[255 - t], 1);
  __syncthreads();
  out[t] = counts[t];
}

extern "C" __global__ void overwrite_after_a_load(int* out) {
  int t = threadIdx.x;
  box[t] = 1;
  __syncthreads();
  if (t < 64) {
    box[t] = __builtin_nontemporal_load(out + t) + 2;
    out[t] = 1;
  } else {
    dawdle(2);
    out[t] = box[t % 64];
  }
}

__device__ __noinline__ void overwrite(int t) { box[t] = 2; }

extern "C" __global__ void overwrite_in_a_call(int* out) {
  int t = threadIdx.x;
  box[t] = 1;
  __syncthreads();
  out[t] = box[255 - t];
  overwrite(t);
}

extern "C" __global__ void reverse_in_place(int* out) {
  int t = threadIdx.x;
  out[t] = out[255 - t] + 1;
}

extern "C" __global__ void rotate_without_barriers(int* out) {
  int t = threadIdx.x, value = t;
  __syncthreads();
  for (int turn = 0; turn < 41; turn++) {
    box[t] = value;
    dawdle(20);
    value = box[(t + 64) % 256];
    dawdle(20);
  }
  out[t] = value == (t + 64) % 256;
}

// The waves' traces fill at different places, so the timing model meets the race at every stage.
extern "C" __global__ void read_then_overwrite_often(int* out) {
  int t = threadIdx.x, is_right = 1;
  for (int turn = 0; turn < 1500; turn++) {
    box[t] = turn;
    dawdle((turn + t / 64) % 5);
    __syncthreads();
    is_right &= box[255 - t] == turn;
    dawdle(3);
  }
  out[t] = is_right;
}

// Neither wave may be held for ever while the other waits for it.
extern "C" __global__ void take_turns(int* out) {
  int t = threadIdx.x;
  box[t] = 0;
  __syncthreads();
  for (int turn = t / 64; turn < 40; turn += 4) {
    while (box[0] != turn) __builtin_amdgcn_s_sleep(1);
    dawdle(turn);
    box[0] = turn + 1;
  }
  out[t] = 1;
}
