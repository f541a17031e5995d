// American puts on a binomial tree in LDS, one block per option.
#include <hip/hip_runtime.h>

struct Option {
  float spot, strike, term, rate, volatility;
};

extern "C" __global__ void price(const Option* __restrict__ options, float* __restrict__ prices,
                                 int steps) {
  extern __shared__ float values[];
  Option option = options[blockIdx.x];
  float interval = option.term / steps;
  float up = expf(option.volatility * sqrtf(interval));
  float down = 1.0f / up;
  float growth = expf(option.rate * interval);
  float discount = 1.0f / growth;
  float p_up = (growth - down) / (up - down);
  auto exercise = [=](int net_ups) {
    return fmaxf(option.strike - option.spot * powf(up, (float)net_ups), 0.0f);
  };

  for (int j = threadIdx.x; j <= steps; j += blockDim.x) values[j] = exercise(2 * j - steps);
  __syncthreads();

  // As in the measured program, one barrier a level leaves a race: the last lane of a wave may read
  // values[j + 1] before or after the next wave replaces it.
  for (int level = steps; level > 0; --level) {
    for (int j = threadIdx.x; j < level; j += blockDim.x) {
      float hold = (p_up * values[j + 1] + (1.0f - p_up) * values[j]) * discount;
      values[j] = fmaxf(hold, exercise(2 * j - level + 1));
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) prices[blockIdx.x] = values[0];
}
