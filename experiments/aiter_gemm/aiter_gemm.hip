// Stands for the runtime's fill kernel, whose time aiter's tables count with that of a split GEMM.
#include <hip/hip_runtime.h>

extern "C" __global__ void clear(uint4* out, size_t count) {
  size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = uint4{};
}
