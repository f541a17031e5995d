// One step of a five-point average over the interior of a square grid.
#include <hip/hip_runtime.h>

extern "C" __global__ void average(const float* __restrict__ before, float* __restrict__ after,
                                   int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x + 1;
  int i = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (i >= n - 1 || j >= n - 1) return;
  after[i * n + j] = 0.2f * (before[(i - 1) * n + j] + before[(i + 1) * n + j] +
                             before[i * n + j - 1] + before[i * n + j + 1] + before[i * n + j]);
}
