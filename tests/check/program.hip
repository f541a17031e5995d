// The argument says how the input gets its values.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <string>

__global__ void fill(int* x) { x[threadIdx.x] = 0; }
__global__ void twice(int* out, const int* in) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
__global__ void count(int* total) { atomicAdd(total, 1); }

int main(int, char** words) {
  const std::string how = words[1];
  int *in, *out, *total, host[64] = {};
  hipMalloc(&in, sizeof host), hipMalloc(&out, sizeof host), hipMalloc(&total, sizeof(int));
  if (how == "copied") hipMemcpy(in, host, sizeof host, hipMemcpyHostToDevice);
  if (how == "short") hipMemcpy(in, host, sizeof host - 4, hipMemcpyHostToDevice);
  if (how == "pieces") hipMemset(in, 0, 6), hipMemset((char*)in + 6, 0, sizeof host - 6);
  if (how == "kernel" || how == "no_total") fill<<<1, 64>>>(in);
  if (how == "mapped")
    for (int i = 0; i < 64; i++) in[i] = i;
  if (how != "no_total") hipMemset(total, 0, sizeof(int));
  twice<<<1, 64>>>(out, in);
  count<<<1, 64>>>(total);
  hipMemcpy(host, total, sizeof(int), hipMemcpyDeviceToHost);
  printf("%d\n", *host);
}
