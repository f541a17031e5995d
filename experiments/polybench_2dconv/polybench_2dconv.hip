// A 3 x 3 weighted sum, straight from global memory.
#include <hip/hip_runtime.h>

extern "C" __global__ void convolve(const float* __restrict__ a, float* __restrict__ b, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < 1 || i >= n - 1 || j < 1 || j >= n - 1) return;
  auto at = [=](int row, int column) { return a[row * n + column]; };
  b[i * n + j] = 0.8f * at(i - 1, j - 1) + 0.2f * at(i - 1, j) + 0.3f * at(i - 1, j + 1) +
                 0.2f * at(i, j - 1) + 0.7f * at(i, j) + 0.4f * at(i, j + 1) +
                 0.1f * at(i + 1, j - 1) + 0.2f * at(i + 1, j) + 0.5f * at(i + 1, j + 1);
}
