// Every block reads one window over and over, with one 16-byte load in flight per wave.
#include <hip/hip_runtime.h>

extern "C" __global__ void read_window(const float4* __restrict__ data, float* __restrict__ sums,
                                       size_t elements, unsigned windows, int passes) {
  const float4* window = data + (blockIdx.x % windows) * elements;
  float x = 0, y = 0, z = 0, w = 0;
  for (int pass = 0; pass < passes; ++pass) {
    for (size_t i = threadIdx.x; i < elements; i += blockDim.x) {
      float4 value = window[i];
      x += value.x;
      y += value.y;
      z += value.z;
      w += value.w;
    }
  }
  sums[blockIdx.x * blockDim.x + threadIdx.x] = x + y + z + w;
}
