// Every thread reads and rewrites its own LDS elements, one dependent step at a time.
#include <hip/hip_runtime.h>

constexpr int ELEMENTS = 12288;

extern "C" __global__ void running_sums(float* __restrict__ sums, int iterations) {
  __shared__ float values[ELEMENTS];
  for (int i = threadIdx.x; i < ELEMENTS; i += blockDim.x) values[i] = 1.0f;
  __syncthreads();

  float sum = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (int i = threadIdx.x; i < ELEMENTS; i += blockDim.x) {
      sum += values[i];
      values[i] = sum;
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
