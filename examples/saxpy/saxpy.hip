#include <hip/hip_runtime.h>

// result = a * x + y. The grid may have fewer threads than there are elements.
__global__ void saxpy(float* result, float a, const float* x, const float* y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    result[i] = a * x[i] + y[i];
  }
}
