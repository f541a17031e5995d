// Products of a row-major matrix and a vector, one thread and one serial loop per output.
#include <hip/hip_runtime.h>

// A x: neighbouring lanes are a whole row apart.
extern "C" __global__ void row_products(const float* __restrict__ a, const float* __restrict__ x,
                                        float* __restrict__ result, int rows, int columns) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  float sum = 0;
  for (int j = 0; j < columns; ++j) sum += a[i * columns + j] * x[j];
  result[i] = sum;
}

// The transpose of A times x: lanes are contiguous.
extern "C" __global__ void column_products(const float* __restrict__ a, const float* __restrict__ x,
                                           float* __restrict__ result, int rows, int columns) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= columns) return;
  float sum = 0;
  for (int i = 0; i < rows; ++i) sum += a[i * columns + j] * x[i];
  result[j] = sum;
}
