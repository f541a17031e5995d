// One time step of heat flow in a cube that holds sources and cools towards the ambient air.
#include <hip/hip_runtime.h>

extern "C" __global__ void conduct(const float* __restrict__ before, float* __restrict__ after,
                                   const float* __restrict__ power, int nx, int ny, int nz,
                                   float step, float along_x, float along_y, float along_z,
                                   float cooling, float ambient) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= nx || y >= ny || z >= nz) return;
  int i = (z * ny + y) * nx + x;
  float centre = before[i];
  float west = x > 0 ? before[i - 1] : centre;
  float east = x < nx - 1 ? before[i + 1] : centre;
  float north = y > 0 ? before[i - nx] : centre;
  float south = y < ny - 1 ? before[i + nx] : centre;
  float below = z > 0 ? before[i - nx * ny] : centre;
  float above = z < nz - 1 ? before[i + nx * ny] : centre;
  after[i] = centre + step * (power[i] + along_x * (west + east - 2 * centre) +
                              along_y * (north + south - 2 * centre) +
                              along_z * (below + above - 2 * centre) +
                              cooling * (ambient - centre));
}
