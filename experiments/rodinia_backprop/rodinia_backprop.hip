// One training step of a dense network with one hidden layer. Weights are [from][to].
#include <hip/hip_runtime.h>

extern "C" __global__ void forward(const float* __restrict__ from,
                                   const float* __restrict__ weights,
                                   const float* __restrict__ biases, float* __restrict__ to,
                                   int from_size, int to_size) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= to_size) return;
  float sum = biases[j];
  for (int i = 0; i < from_size; ++i) sum += from[i] * weights[i * to_size + j];
  to[j] = 1.0f / (1.0f + expf(-sum));
}

extern "C" __global__ void output_errors(const float* __restrict__ output,
                                         const float* __restrict__ target,
                                         float* __restrict__ errors, int outputs) {
  int k = blockIdx.x * blockDim.x + threadIdx.x;
  if (k >= outputs) return;
  errors[k] = output[k] * (1.0f - output[k]) * (target[k] - output[k]);
}

extern "C" __global__ void hidden_errors(const float* __restrict__ hidden,
                                         const float* __restrict__ weights,
                                         const float* __restrict__ later_errors,
                                         float* __restrict__ errors, int hiddens, int outputs) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= hiddens) return;
  float sum = 0;
  for (int k = 0; k < outputs; ++k) sum += weights[j * outputs + k] * later_errors[k];
  errors[j] = hidden[j] * (1.0f - hidden[j]) * sum;
}

// Thread x picks the row, so neighbouring lanes are a whole row apart.
extern "C" __global__ void adjust_hidden_weights(float* __restrict__ weights,
                                                 const float* __restrict__ input,
                                                 const float* __restrict__ errors, int inputs,
                                                 int hiddens, float rate) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= inputs || j >= hiddens) return;
  weights[i * hiddens + j] += rate * input[i] * errors[j];
}

extern "C" __global__ void adjust_output_weights(float* __restrict__ weights,
                                                 const float* __restrict__ hidden,
                                                 const float* __restrict__ errors, int hiddens,
                                                 int outputs, float rate) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= hiddens) return;
  for (int k = 0; k < outputs; ++k) weights[j * outputs + k] += rate * hidden[j] * errors[k];
}
