// An exclusive prefix sum. A block scans twice as many elements as it has threads.
#include <hip/hip_runtime.h>

extern "C" __global__ void scan(const float* __restrict__ in, float* __restrict__ out,
                                float* __restrict__ totals, int n) {
  extern __shared__ float tree[];
  int t = threadIdx.x, half = blockDim.x, size = 2 * half, first = blockIdx.x * size + t;
  tree[t] = first < n ? in[first] : 0;
  tree[t + half] = first + half < n ? in[first + half] : 0;
  int stride = 1;
  for (int pairs = half; pairs > 0; pairs >>= 1, stride <<= 1) {
    __syncthreads();
    if (t < pairs) tree[stride * (2 * t + 2) - 1] += tree[stride * (2 * t + 1) - 1];
  }
  __syncthreads();
  if (t == 0) {
    if (totals) totals[blockIdx.x] = tree[size - 1];
    tree[size - 1] = 0;
  }
  for (int pairs = 1; pairs < size; pairs <<= 1) {
    stride >>= 1;
    __syncthreads();
    if (t < pairs) {
      int left = stride * (2 * t + 1) - 1, right = left + stride;
      float before = tree[left];
      tree[left] = tree[right];
      tree[right] += before;
    }
  }
  __syncthreads();
  if (first < n) out[first] = tree[t];
  if (first + half < n) out[first + half] = tree[t + half];
}

extern "C" __global__ void add_totals(float* __restrict__ out, const float* __restrict__ totals,
                                      int n) {
  if (blockIdx.x == 0) return;
  int half = blockDim.x, first = blockIdx.x * 2 * half + threadIdx.x;
  float earlier = totals[blockIdx.x];
  if (first < n) out[first] += earlier;
  if (first + half < n) out[first + half] += earlier;
}
