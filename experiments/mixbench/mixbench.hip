// Load an element, run a chain of dependent FMAs on it and store it in place.
#include <hip/hip_runtime.h>

extern "C" __global__ void mix(float* __restrict__ data, int elements, int fmas) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= elements) return;
  float x = data[i];
  for (int step = 0; step < fmas; ++step) x = fmaf(x, 1.0000001f, 1e-7f);
  data[i] = x;
}
