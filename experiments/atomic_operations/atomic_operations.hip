// Every thread adds to one counter. The compiler merges the lanes of a wave into one request.
#include <hip/hip_runtime.h>

extern "C" __global__ void count_up(unsigned* counter, int operations) {
  for (int i = 0; i < operations; ++i) atomicAdd(counter, 1u);
}
