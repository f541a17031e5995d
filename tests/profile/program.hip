#include <hip/hip_runtime.h>
#include <cstdio>
#include <vector>

template <int Stride>
__global__ void spread(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i * Stride] = 2 * in[i];  // </code><img src=x onerror=alert(1)> stays text
}

int main() {
  const int count = 1 << 16;
  std::vector<float> values(count, 1);
  float *in, *out;
  hipStream_t stream;
  hipMalloc(&in, 4 * count), hipMalloc(&out, 4 * count * 32), hipStreamCreate(&stream);
  hipMemcpy(in, values.data(), 4 * count, hipMemcpyHostToDevice);
  hipMemset(out, 0, 4 * count);
  for (int i = 0; i < 4; ++i) spread<32><<<count / 256, 256>>>(in, out);
  spread<1><<<count / 256, 256, 0, stream>>>(in, out);
  hipMemcpy(values.data(), out, 4 * count, hipMemcpyDeviceToHost);
  printf("%g\n", values[7]);
}
