// Every thread draws one pair of Gaussian deviates and counts it in the bin of its radius.
#include <hip/hip_runtime.h>

constexpr int BINS = 10;

__device__ unsigned advance(unsigned state) { return 1103515245u * state + 12345u; }

extern "C" __global__ void sample(unsigned long long* __restrict__ counts, int samples) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= samples) return;
  unsigned third = advance(advance(advance(i + 1)));
  float u1 = fmaxf(third / 4294967296.0f, 1e-10f);
  float u2 = advance(third) / 4294967296.0f;
  float radius = sqrtf(-2.0f * logf(u1));
  float angle = 6.283185307f * u2;
  float a = radius * cosf(angle), b = radius * sinf(angle);
  int bin = (int)sqrtf(a * a + b * b);
  atomicAdd(&counts[min(max(bin, 0), BINS - 1)], 1ull);
}
