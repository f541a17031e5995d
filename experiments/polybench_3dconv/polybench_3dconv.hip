// A filter of run-time size over a cube, with a range test at each loop level.
#include <hip/hip_runtime.h>

extern "C" __global__ void convolve(const float* __restrict__ volume,
                                    const float* __restrict__ weights, float* __restrict__ result,
                                    int n, int filter) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= n || y >= n || z >= n) return;
  int half = filter / 2;
  float sum = 0;
  for (int fz = 0; fz < filter; ++fz) {
    int nz = z + fz - half;
    if (nz < 0 || nz >= n) continue;
    for (int fy = 0; fy < filter; ++fy) {
      int ny = y + fy - half;
      if (ny < 0 || ny >= n) continue;
      for (int fx = 0; fx < filter; ++fx) {
        int nx = x + fx - half;
        if (nx < 0 || nx >= n) continue;
        sum += volume[(size_t)nz * n * n + (size_t)ny * n + nx] *
               weights[(fz * filter + fy) * filter + fx];
      }
    }
  }
  result[(size_t)z * n * n + (size_t)y * n + x] = sum;
}
