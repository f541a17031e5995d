// One step of a seven-point stencil over the interior of a cube, one plane per layer of blocks.
#include <hip/hip_runtime.h>

extern "C" __global__ void stencil(const float* __restrict__ before, float* __restrict__ after,
                                   int nx, int ny, int nz, float centre_weight, float face_weight) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z;
  if (x < 1 || x >= nx - 1 || y < 1 || y >= ny - 1 || z < 1 || z >= nz - 1) return;
  int i = (z * ny + y) * nx + x;
  after[i] = centre_weight * before[i] +
             face_weight * (before[i - 1] + before[i + 1] + before[i - nx] + before[i + nx] +
                            before[i - nx * ny] + before[i + nx * ny]);
}
