// Black-Scholes prices of European options, one per thread.
#include <hip/hip_runtime.h>

// The normal distribution function: Abramowitz and Stegun, 26.2.17.
__device__ float normal_cdf(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
  float polynomial =
      k * (0.31938153f +
           k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.3989422804f * expf(-0.5f * d * d) * polynomial;
  return d > 0 ? 1.0f - tail : tail;
}

extern "C" __global__ void price(const float* __restrict__ spots, const float* __restrict__ strikes,
                                 const float* __restrict__ terms,
                                 const float* __restrict__ volatilities, float* calls, float* puts,
                                 float rate, int options) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= options) return;
  float spot = spots[i], strike = strikes[i], term = terms[i], volatility = volatilities[i];
  float spread = volatility * sqrtf(term);
  float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * term) / spread;
  float cdf1 = normal_cdf(d1), cdf2 = normal_cdf(d1 - spread);
  float discounted = strike * expf(-rate * term);
  calls[i] = spot * cdf1 - discounted * cdf2;
  puts[i] = discounted * (1.0f - cdf2) - spot * (1.0f - cdf1);
}
