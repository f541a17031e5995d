// What device code may use in a whole program.
#include <complex>

__device__ float before_any_hip_header(float x) { return expf(x) + max(x, 1.0f); }

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp8.h>

#include "check.h"

namespace cg = cooperative_groups;

__global__ void rotate(int* x, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  const cg::thread_group& any = grid;
  assert(any.is_valid());
  for (int round = 0; round < rounds; ++round) {
    const int value = x[(grid.thread_rank() + 100) % grid.size()];
    grid.sync();
    x[grid.thread_rank()] = value;
    any.sync();
  }
}

CASE(a_cooperative_launch_synchronises_its_grid) {
  int *x = on_device(counting(1280)), rounds = 3;
  void* values[] = {&x, &rounds};
  OK(hipLaunchCooperativeKernel(rotate, dim3(5, 2), 128, values, 0, 0));
  const std::vector<int> result = on_host(x, 1280);
  for (int n = 0; n < 1280; ++n) EXPECT(result[n] == (n + 300) % 1280);
  FAILS(hipLaunchCooperativeKernel(rotate, 609, 1024, values, 0, 0),
        hipErrorCooperativeLaunchTooLarge);
}

__global__ void churn(int** kept) {
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 0; round < 2; ++round) {
    if (round) delete[] kept[self];
    kept[self] = new int[1 + self % 9 + round];
    for (int n = 0; n <= self % 9; ++n) kept[self][n] = self;
  }
}
__global__ void add_up(int** kept, int* sums) {
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  sums[self] = 0;
  for (int n = 0; n <= self % 9; ++n) sums[self] += kept[self][n];
  delete[] kept[self];
}

CASE(memory_from_new_outlives_its_kernel) {
  int **kept = on_device(std::vector<int*>(128)), *sums = on_device(counting(128));
  churn<<<2, 64>>>(kept);
  add_up<<<2, 64>>>(kept, sums);
  const std::vector<int> result = on_host(sums, 128);
  for (int n = 0; n < 128; ++n) EXPECT(result[n] == n * (1 + n % 9));
}

using Complex = std::complex<double>;
__host__ __device__ Complex mixture(Complex z) {
  const float x = z.real();
  const float reals = std::tan(x) + std::pow(x, 2.5f) + std::erf(x) + std::cbrt(x) + std::abs(-x);
  return std::exp(z) * z / std::sqrt(z + 1.0) + std::abs(z) + double(reals);
}
__global__ void mix(Complex* z) { *z = mixture(*z); }

CASE(standard_math_agrees_with_the_host) {
  Complex* z = on_device<Complex>({{1.25, -2}});
  mix<<<1, 1>>>(z);
  EXPECT(std::abs(on_host(z, 1)[0] - mixture({1.25, -2})) < 1e-5);
}

CASE(the_host_converts_narrow_floats) {
  volatile float tie = 1 + 0x1p-8f;
  volatile double above_tie = 1 + 0x1p-8 + 0x1p-40;
  EXPECT(float(__hip_bfloat16(tie)) == 1 && float(__hip_bfloat16(above_tie)) > 1);
  EXPECT(__half_as_ushort(__float2half(tie)) == 0x3c04);
  EXPECT(float(__hip_fp8_e4m3_fnuz(1000 * tie)) == 240 && __hip_fp8_e5m2(-tie).__x == 0xbc);
}

// Were a float to become a float2 unasked, the inner calls would be ambiguous.
__device__ float2 __shfl_down(float2 pair, unsigned delta, unsigned width) {
  return {__shfl_down(pair.x, delta, width), __shfl_down(pair.y, delta, width)};
}
__global__ void shift_pairs(float2* out) {
  out[threadIdx.x] = __shfl_down(float2(threadIdx.x) * make_float2(1, -1), 3, 64u);
}

CASE(a_program_may_overload_a_shuffle_for_vectors) {
  float2* out = on_device(std::vector<float2>(64));
  shift_pairs<<<1, 64>>>(out);
  EXPECT(on_host(out, 64)[5] == make_float2(8, -8));
}
