#include "tiles.h"

// C <- alpha A B + beta C
extern "C" __global__ void gemm(const float* __restrict__ a, const float* __restrict__ b,
                                float* __restrict__ c, int n, float alpha, float beta) {
  int row = blockIdx.y * TILE + threadIdx.y;
  int column = blockIdx.x * TILE + threadIdx.x;
  float sum = tiled_dot([=](int i, int k) { return a[i * n + k]; }, b, row, column, n);
  if (row < n && column < n) c[row * n + column] = alpha * sum + beta * c[row * n + column];
}
