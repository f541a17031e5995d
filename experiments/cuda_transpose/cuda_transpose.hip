// Two ways to transpose a matrix. A block of 32 x 8 threads moves one tile of 32 x 32.
#include <hip/hip_runtime.h>

constexpr int TILE = 32, ROWS = 8;

extern "C" __global__ void plain(const float* __restrict__ in, float* __restrict__ out, int width,
                                 int height) {
  int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
  for (int step = 0; step < TILE; step += ROWS) {
    if (column < width && row + step < height) {
      out[column * height + row + step] = in[(row + step) * width + column];
    }
  }
}

extern "C" __global__ void tiled(const float* __restrict__ in, float* __restrict__ out, int width,
                                 int height) {
  __shared__ float tile[TILE][TILE + 1];
  int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
  for (int step = 0; step < TILE; step += ROWS) {
    if (column < width && row + step < height) {
      tile[threadIdx.y + step][threadIdx.x] = in[(row + step) * width + column];
    }
  }
  __syncthreads();
  column = blockIdx.y * TILE + threadIdx.x, row = blockIdx.x * TILE + threadIdx.y;
  for (int step = 0; step < TILE; step += ROWS) {
    if (column < height && row + step < width) {
      out[(row + step) * height + column] = tile[threadIdx.x][threadIdx.y + step];
    }
  }
}
