// One thread follows a chain of indices. Its address is wave-uniform, so the loads are scalar.
#include <hip/hip_runtime.h>

template <typename Counter>
__device__ unsigned follow(const unsigned* __restrict__ chain, unsigned index, Counter steps) {
  __builtin_assume(steps > 0);  // otherwise the wait for the `chain` argument lands in the loop
  for (Counter step = 0; step < steps; ++step) index = chain[index];
  return index;
}

extern "C" __global__ void chase32(const unsigned* __restrict__ chain, unsigned start,
                                   unsigned steps, unsigned* __restrict__ end) {
  *end = follow(chain, start, steps);
}

extern "C" __global__ void chase64(const unsigned* __restrict__ chain, unsigned start,
                                   unsigned long long steps, unsigned* __restrict__ end) {
  *end = follow(chain, start, steps);
}
