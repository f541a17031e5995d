// Kernels of neural networks.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdint>

template <typename Combine>
__device__ float across_wave(float value, Combine combine) {
  for (int mask = 32; mask; mask >>= 1) value = combine(value, __shfl_xor(value, mask));
  return value;
}

__device__ float wave_sum(float value) {
  return across_wave(value, [](float a, float b) { return a + b; });
}

__global__ void softmax(float* rows, int width) {
  float* row = rows + (size_t)blockIdx.x * width;
  float peak = -FLT_MAX, sum = 0;
  for (int i = threadIdx.x; i < width; i += 64) peak = fmaxf(peak, row[i]);
  peak = across_wave(peak, fmaxf);
  for (int i = threadIdx.x; i < width; i += 64) sum += expf(row[i] - peak);
  sum = wave_sum(sum);
  for (int i = threadIdx.x; i < width; i += 64) row[i] = expf(row[i] - peak) / sum;
}

// Causal attention with an online softmax: a thread for each query, keys and values in LDS.
constexpr int HEAD = 16, TILE = 32;
__global__ void attention(const half* q, const half* k, const half* v, float* out, int length) {
  __shared__ half keys[TILE][HEAD], values[TILE][HEAD];
  const int query = blockIdx.x * TILE + threadIdx.x;
  float peak = -INFINITY, norm = 0, result[HEAD] = {};
  for (int start = 0; start < length; start += TILE) {
    __syncthreads();
    for (int d = 0; d < HEAD; ++d) {
      keys[threadIdx.x][d] = k[(start + threadIdx.x) * HEAD + d];
      values[threadIdx.x][d] = v[(start + threadIdx.x) * HEAD + d];
    }
    __syncthreads();
    for (int j = 0; j < TILE && start + j <= query; ++j) {
      float score = 0;
      for (int d = 0; d < HEAD; ++d) score += __half2float(q[query * HEAD + d]) * (float)keys[j][d];
      score *= rsqrtf(HEAD);
      const float raised = max(peak, score);
      const float decay = __expf(peak - raised), weight = __expf(score - raised);
      for (int d = 0; d < HEAD; ++d) result[d] = result[d] * decay + weight * (float)values[j][d];
      norm = norm * decay + weight;
      peak = raised;
    }
  }
  for (int d = 0; d < HEAD; ++d) out[query * HEAD + d] = result[d] / norm;
}

__global__ void layer_norm_gelu(__hip_bfloat162* rows) {
  __hip_bfloat162& pair = rows[blockIdx.x * 64 + threadIdx.x];
  float2 x = __bfloat1622float2(pair);
  x -= wave_sum(x.x + x.y) / 128;
  x *= rsqrtf(wave_sum(x.x * x.x + x.y * x.y) / 128 + 1e-5f);
  auto gelu = [](float a) { return 0.5f * a * (1 + std::erf(a * float(M_SQRT1_2))); };
  pair = __floats2bfloat162_rn(gelu(x.x), gelu(x.y));
}

__global__ void half2_axpy_relu(half2* y, const half2* x, half a) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = __hmax2(__hfma2(__half2half2(a), __lowhigh2highlow(x[i]), y[i]), __float2half2_rn(0));
}

__global__ void int8_linear(const char4* weights, const char4* x, int8_t* y, int quads,
                            float scale) {
  int sum = 0;
  for (int i = 0; i < quads; ++i) {
    const char4 w = weights[threadIdx.x * quads + i], a = x[i];
    sum += w.x * a.x + w.y * a.y + w.z * a.z + w.w * a.w;
  }
  y[threadIdx.x] = min(max(__float2int_rn(sum * scale), -128), 127);
}

template <int SIDE>
__global__ void matmul(const float* __restrict__ a, const float* __restrict__ b, float* c, int n) {
  __shared__ float left[SIDE][SIDE], right[SIDE][SIDE + 1];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * SIDE + y, column = blockIdx.x * SIDE + x;
  float sum = 0;
  for (int k = 0; k < n; k += SIDE) {
    left[y][x] = row < n && k + x < n ? a[row * n + k + x] : 0;
    right[y][x] = column < n && k + y < n ? b[(k + y) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < SIDE; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
template __global__ void matmul<16>(const float*, const float*, float*, int);
