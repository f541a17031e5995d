// A histogram with one global atomic for each word.
#include <hip/hip_runtime.h>

extern "C" __global__ void tally(const unsigned* __restrict__ words, unsigned* __restrict__ bins,
                                 unsigned n, unsigned mask) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&bins[words[i] & mask], 1u);
}
