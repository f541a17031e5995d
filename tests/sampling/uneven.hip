#include <hip/hip_runtime.h>
#define KERNEL extern "C" __global__ void

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL spin(const int* trips, float* out) {
  float x = threadIdx.x;
  for (int trip = trips[blockIdx.x]; trip > 0; --trip) x = x * 0.999f + 1;
  out[thread()] = x;
}

KERNEL sum_rows(const int* starts, const float* values, float* out) {
  float sum = 0;
  for (int at = starts[thread()]; at < starts[thread() + 1]; ++at) sum += values[at];
  out[thread()] = sum;
}

// Each workgroup looks at all tiles up to its own, as causal attention does.
KERNEL look_back(const float* in, float* out) {
  float sum = 0;
  for (int tile = 0; tile <= blockIdx.x; ++tile) sum += in[tile * blockDim.x + threadIdx.x];
  out[thread()] = sum;
}

KERNEL fetch(const int* places, const float* table, float* out) {
  out[thread()] = table[places[thread()]];
}

KERNEL escape(int* counts) {
  float2 c = {3.f * threadIdx.x / blockDim.x - 2, 3.f * blockIdx.x / gridDim.x - 1.5f}, z = c;
  int count = 0;
  for (; count < 300 && z.x * z.x + z.y * z.y < 4; ++count)
    z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
  counts[thread()] = count;
}

KERNEL double_in_place(float* values) { values[thread()] *= 2; }

// Fewer waves work after each barrier, and none leaves its CU.
KERNEL narrow_down(float* out, int levels) {
  __shared__ float values[257];
  values[threadIdx.x] = threadIdx.x;
  for (int level = levels; level > 0; --level) {
    __syncthreads();
    if (threadIdx.x < level) values[threadIdx.x] = sqrtf(values[threadIdx.x] + level);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = values[0];
}
