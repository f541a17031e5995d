// Grid-stride loops that read, write, and do both in place.
#include <hip/hip_runtime.h>

extern "C" __global__ void read_all(const float* __restrict__ in, float* __restrict__ out, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  float sum = 0;
  for (int i = thread; i < n; i += threads) sum += in[i];
  if (thread < n) out[thread] = sum;
}

extern "C" __global__ void write_all(float* __restrict__ out, int n) {
  int threads = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads) out[i] = i * 0.001f;
}

extern "C" __global__ void scale_all(float* __restrict__ data, int n) {
  int threads = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads) data[i] *= 1.0001f;
}
