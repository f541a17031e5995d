#include <hip/hip_runtime.h>
extern "C" {
__global__ void indices(dim3* out) {
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  out += 4 * (block * blockDim.x * blockDim.y * blockDim.z + thread);
  out[0] = threadIdx, out[1] = blockIdx, out[2] = blockDim, out[3] = gridDim;
}
// Each block waits for the next one, so none can end until all have started.
__global__ void relay(volatile int* flags) {
  while (!flags[blockIdx.x + 1]) {
  }
  flags[blockIdx.x] = flags[blockIdx.x + 1] + 1;
}
__global__ void locked_count(int* lock, volatile int* count) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1)) {
  }
  *count = *count + 1;
  __threadfence();
  atomicExch(lock, 0);
}
__global__ void __launch_bounds__(256) fill(int* out, int value) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}
__global__ void check(int limit) { assert(blockIdx.x < limit); }
__global__ void endless(volatile int* count) {
  for (;;) *count = *count + 1;
}
__device__ int descend(volatile int* x) {
  volatile int own = *x;
  return own ? descend(&own) + own : 0;
}
__global__ void bottomless(int* x) { *x = descend(x); }
__global__ void jump(void (*function)()) { function(); }
__global__ void greet(float x) {
  printf("%s %02u: %+.2f %lld %#x %c|%-*d|100%%\n", "lane", threadIdx.x, x, -1ll << 40, 255, 'z', 3,
         -7);
}
}
