// Four ways to pass a value round a wave, each as one dependent chain.
#include <hip/hip_runtime.h>

constexpr int LANES = 64;

template <typename Shuffle>
__device__ void run_chain(int* result, int operations, Shuffle shuffle) {
  int value = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < operations; ++i) value = shuffle(value);
  if (threadIdx.x == 0 && blockIdx.x == 0) *result = value;
}

extern "C" __global__ void butterfly(int* result, int operations) {
  run_chain(result, operations, [](int value) { return __shfl_xor(value, 1, LANES); });
}

extern "C" __global__ void indexed(int* result, int operations) {
  int partner = (threadIdx.x % LANES) ^ 1;
  run_chain(result, operations, [=](int value) { return __shfl(value, partner, LANES); });
}

extern "C" __global__ void upward(int* result, int operations) {
  run_chain(result, operations, [](int value) { return __shfl_up(value, 1, LANES); });
}

extern "C" __global__ void downward(int* result, int operations) {
  run_chain(result, operations, [](int value) { return __shfl_down(value, 1, LANES); });
}
