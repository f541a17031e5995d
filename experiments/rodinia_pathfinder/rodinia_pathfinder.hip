// Extends the cheapest paths through a table of costs by one row.
#include <hip/hip_runtime.h>

constexpr int UNREACHABLE = 0x7fffffff;

extern "C" __global__ void extend_paths(const int* __restrict__ costs,
                                        const int* __restrict__ before, int* __restrict__ after,
                                        int columns, int row) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= columns) return;
  int left = column > 0 ? before[column - 1] : UNREACHABLE;
  int above = before[column];
  int right = column < columns - 1 ? before[column + 1] : UNREACHABLE;
  after[column] = costs[(size_t)row * columns + column] + min(min(left, above), right);
}
