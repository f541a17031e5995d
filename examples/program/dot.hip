// A whole HIP program: wavesweep hipcc dot.hip -o dot && wavesweep exec -- ./dot
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

#ifndef BLOCK
#define BLOCK 256
#endif

#define CHECK(call)                                               \
  if (hipError_t error = call) {                                  \
    fprintf(stderr, "%s: %s\n", #call, hipGetErrorString(error)); \
    return 1;                                                     \
  }

__global__ void dot(const float* x, const float* y, float* result, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += x[i] * y[i];
  for (int distance = warpSize / 2; distance; distance /= 2) sum += __shfl_down(sum, distance);
  if (threadIdx.x % warpSize == 0) atomicAdd(result, sum);
}

int main(int count, char** words) {
  const int n = count > 1 ? atoi(words[1]) : 1 << 20;
  const std::vector<float> twos(n, 2);
  float *x, *y, *result, sum, ms;
  CHECK(hipMalloc(&x, n * sizeof(float)));
  CHECK(hipMalloc(&y, n * sizeof(float)));
  CHECK(hipMalloc(&result, sizeof(float)));
  CHECK(hipMemcpy(x, twos.data(), n * sizeof(float), hipMemcpyHostToDevice));
  CHECK(hipMemcpy(y, twos.data(), n * sizeof(float), hipMemcpyHostToDevice));

  hipEvent_t start, stop;
  CHECK(hipEventCreate(&start));
  CHECK(hipEventCreate(&stop));
  for (int run = 0; run < 2; ++run) {  // the first also loads the code
    CHECK(hipMemset(result, 0, sizeof(float)));
    CHECK(hipEventRecord(start));
    dot<<<304, BLOCK>>>(x, y, result, n);
    CHECK(hipGetLastError());
    CHECK(hipEventRecord(stop));
  }
  CHECK(hipMemcpy(&sum, result, sizeof(float), hipMemcpyDeviceToHost));
  CHECK(hipEventElapsedTime(&ms, start, stop));
  printf("sum %.0f, time %.4f ms\n", sum, ms);
  return sum == 4.0f * n ? 0 : 1;
}
