// Speckle-reducing anisotropic diffusion. Neighbours are clamped at the edges of the image.
#include <hip/hip_runtime.h>

extern "C" __global__ void coefficients(const float* __restrict__ image, float* __restrict__ north,
                                        float* __restrict__ south, float* __restrict__ west,
                                        float* __restrict__ east, float* __restrict__ diffusion,
                                        int rows, int columns, float q0) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns) return;
  int i = row * columns + column;
  float centre = image[i];
  float dn = image[max(row - 1, 0) * columns + column] - centre;
  float ds = image[min(row + 1, rows - 1) * columns + column] - centre;
  float dw = image[row * columns + max(column - 1, 0)] - centre;
  float de = image[row * columns + min(column + 1, columns - 1)] - centre;
  north[i] = dn;
  south[i] = ds;
  west[i] = dw;
  east[i] = de;

  float gradient = (dn * dn + ds * ds + dw * dw + de * de) / (centre * centre);
  float laplacian = (dn + ds + dw + de) / centre;
  float spread = 1.0f + 0.25f * laplacian;
  float q = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (spread * spread);
  float c = 1.0f / (1.0f + (q - q0) / (q0 * (1.0f + q0)));
  diffusion[i] = fminf(fmaxf(c, 0.0f), 1.0f);
}

extern "C" __global__ void diffuse(float* __restrict__ image, const float* __restrict__ north,
                                   const float* __restrict__ south, const float* __restrict__ west,
                                   const float* __restrict__ east,
                                   const float* __restrict__ diffusion, int rows, int columns,
                                   float lambda) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns) return;
  int i = row * columns + column;
  float c = diffusion[i];
  float c_south = diffusion[min(row + 1, rows - 1) * columns + column];
  float c_east = diffusion[row * columns + min(column + 1, columns - 1)];
  image[i] += 0.25f * lambda * (c * north[i] + c_south * south[i] + c * west[i] + c_east * east[i]);
}
