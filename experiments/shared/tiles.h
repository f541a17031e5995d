// The product of two N x N matrices through 16 x 16 LDS tiles, one output per thread.
#pragma once
#include <hip/hip_runtime.h>

constexpr int TILE = 16;

// Returns the sum over k of left(row, k) * right[k][column]. All threads of the block must call it.
template <typename Left>
__device__ float tiled_dot(Left left, const float* right, int row, int column, int n) {
  __shared__ float left_tile[TILE][TILE];
  __shared__ float right_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int tile = 0; tile < (n + TILE - 1) / TILE; ++tile) {
    int left_k = tile * TILE + x, right_k = tile * TILE + y;
    left_tile[y][x] = row < n && left_k < n ? left(row, left_k) : 0.0f;
    right_tile[y][x] = right_k < n && column < n ? right[right_k * n + column] : 0.0f;
    __syncthreads();
    // Without fmaf the compiler splits most steps into a packed multiply and two adds.
    for (int k = 0; k < TILE; ++k) sum = fmaf(left_tile[y][k], right_tile[k][x], sum);
    __syncthreads();
  }
  return sum;
}
