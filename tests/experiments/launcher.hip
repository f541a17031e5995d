// Launches `fill` three times, ever longer, and `scale<float>` once. argv: block, overrun.
#include <hip/hip_runtime.h>

__global__ void fill(float* x, int overrun) { x[blockIdx.x * 64 + threadIdx.x % 64 + overrun] = 1; }

namespace maths {
template <class T>
__global__ void scale(T* x) {
  x[threadIdx.x] *= 2;
}
}  // namespace maths

int main(int count, char** words) {
  const int block = count > 1 ? atoi(words[1]) : 64, overrun = count > 2 ? atoi(words[2]) : 0;
  float* x;
  (void)hipMalloc(&x, 4096 * 64 * sizeof(float));
  for (int blocks = 1; blocks <= 4096; blocks *= 64) fill<<<blocks, block>>>(x, overrun);
  maths::scale<<<1, 64>>>(x);
  return hipDeviceSynchronize();
}
