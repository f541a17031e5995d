// Every thread runs four independent multiply-add chains; one thread stores its sum.
#include <hip/hip_runtime.h>

typedef _Float16 HalfPair __attribute__((ext_vector_type(2)));

template <typename T>
__device__ void run_chains(T* total, int operations, T a, T b, T c, T d, T multiplier, T addend) {
  for (int done = 0; done < (operations & ~3); done += 4) {
    a = a * multiplier + addend;
    b = b * multiplier + addend;
    c = c * multiplier + addend;
    d = d * multiplier + addend;
  }
  if (threadIdx.x == 0 && blockIdx.x == 0) *total = a + b + c + d;
}

extern "C" __global__ void fp32_chains(float* total, int operations) {
  float x = 1.0f + threadIdx.x * 0.001f;
  run_chains(total, operations, x, x + 0.1f, x + 0.2f, x + 0.3f, 1.0000001f, 1e-7f);
}

extern "C" __global__ void fp64_chains(double* total, int operations) {
  double x = 1.0 + threadIdx.x * 0.001;
  run_chains(total, operations, x, x + 0.1, x + 0.2, x + 0.3, 1.0000000001, 1e-10);
}

__device__ HalfPair both(float value) { return {(_Float16)value, (_Float16)value}; }

extern "C" __global__ void fp16_chains(HalfPair* total, int operations) {
  float x = 1.0f + threadIdx.x * 0.001f;
  run_chains(total, operations, both(x), both(x + 0.1f), both(x + 0.2f), both(x + 0.3f),
             both(1.0000001f), both(1e-7f));
}

extern "C" __global__ void int32_chains(unsigned* total, int operations) {
  unsigned x = 1 + threadIdx.x;
  run_chains(total, operations, x, x + 111, x + 222, x + 333, 3u, 1u);
}
