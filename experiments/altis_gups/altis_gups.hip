// Every thread applies atomic XORs to pseudo-random words of a table.
#include <hip/hip_runtime.h>

using Word = unsigned long long;

extern "C" __global__ void update(Word* __restrict__ table, Word words, int updates) {
  Word thread = blockIdx.x * blockDim.x + threadIdx.x;
  Word state = 43 + 6364136223846793005ull * thread;
  if (state == 0) state = 1;
  for (int i = 0; i < updates; ++i) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    atomicXor(&table[state % words], state);
  }
}
