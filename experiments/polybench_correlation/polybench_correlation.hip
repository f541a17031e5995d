// The correlation matrix of the columns of an N x N table, in four steps.
#include "../shared/tiles.h"

extern "C" __global__ void column_means(const float* __restrict__ data, float* __restrict__ means,
                                        int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= n) return;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += data[i * n + j];
  means[j] = sum / n;
}

extern "C" __global__ void column_deviations(const float* __restrict__ data,
                                             const float* __restrict__ means,
                                             float* __restrict__ deviations, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= n) return;
  float mean = means[j], sum = 0;
  for (int i = 0; i < n; ++i) {
    float difference = data[i * n + j] - mean;
    sum += difference * difference;
  }
  float deviation = sqrtf(sum / n);
  deviations[j] = deviation < 1e-12f ? 1.0f : deviation;
}

extern "C" __global__ void standardise(float* __restrict__ data, const float* __restrict__ means,
                                       const float* __restrict__ deviations, int n) {
  int element = blockIdx.x * blockDim.x + threadIdx.x;
  if (element >= n * n) return;
  int j = element % n;
  data[element] = (data[element] - means[j]) / (sqrtf((float)n) * deviations[j]);
}

extern "C" __global__ void correlate(const float* __restrict__ data,
                                     float* __restrict__ correlations, int n) {
  int row = blockIdx.y * TILE + threadIdx.y;
  int column = blockIdx.x * TILE + threadIdx.x;
  float sum = tiled_dot([=](int i, int k) { return data[k * n + i]; }, data, row, column, n);
  if (row < n && column < n) correlations[row * n + column] = row == column ? 1.0f : sum;
}
