// y = A x for a CSR matrix, one thread per row.
#include <hip/hip_runtime.h>

extern "C" __global__ void multiply(const int* __restrict__ starts, const int* __restrict__ columns,
                                    const float* __restrict__ values, const float* __restrict__ x,
                                    float* __restrict__ y, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  int end = starts[row + 1];
  for (int entry = starts[row]; entry < end; entry++) sum += values[entry] * x[columns[entry]];
  y[row] = sum;
}
