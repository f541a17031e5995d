// Slow kernels that are called as aiter's are. Each workgroup computes one tile of 16 x 128.
#include <hip/hip_runtime.h>

template <class T> struct alignas(16) Slot { T value; };
using Pointer = Slot<unsigned char*>;
using Number = Slot<unsigned>;

__device__ float widen(const unsigned char* bf16) {
  return __uint_as_float(*(const unsigned short*)bf16 << 16);
}

__device__ unsigned short narrow(float x) { return (__float_as_uint(x) + 0x8000) >> 16; }

__device__ unsigned shuffled(unsigned row, unsigned byte, unsigned row_bytes) {
  return row / 16 * 16 * row_bytes + byte / 16 * 256 + row % 16 * 16 + byte % 16;
}

template <class F> __device__ void each_element(unsigned column_tile, unsigned m, unsigned n, F f) {
  for (unsigned place = threadIdx.x; place < 16 * 128; place += blockDim.x) {
    unsigned i = blockIdx.y * 16 + place / 128, j = column_tile * 128 + place % 128;
    if (i < m && j < n) f(i, j);
  }
}

struct Common {
  Pointer d, c, a, b;
  Slot<float> alpha, beta;
  Number d_stride, d_unused, c_stride, c_unused, a_stride, a_unused, b_stride, b_unused, m, n, k;
};

struct Bf16 : Common { Number splits, is_bf16; Pointer bias; Number adds_bias; Pointer counters; };

extern "C" __global__ void bf16gemm(Bf16 x) {
  each_element(blockIdx.x, x.m.value, x.n.value, [&](unsigned i, unsigned j) {
    float sum = x.adds_bias.value ? widen(x.bias.value + 2 * j) : 0;
    for (unsigned k = 0; k < x.k.value; k++)
      sum += x.alpha.value * widen(x.a.value + i * x.a_stride.value + 2 * k) *
             widen(x.b.value + j * x.b_stride.value + 2 * k);
    unsigned char* row = x.d.value + i * x.d_stride.value;
    if (x.is_bf16.value) ((unsigned short*)row)[j] = narrow(sum);
    else ((float*)row)[j] = sum;
  });
}

struct Fp4 : Common { Pointer a_scales, b_scales; Number a_blocks, unused, b_blocks; };

__device__ float fp4(unsigned byte, unsigned k) {
  unsigned code = byte >> k % 2 * 4, halves = 0xC8643210 >> code % 8 * 4 & 15;
  return (code & 8 ? -0.5f : 0.5f) * halves;
}

__device__ float scale(const unsigned char* scales, unsigned blocks, unsigned row, unsigned q) {
  unsigned tile = row / 32 * 32 * blocks + q / 8 * 256;
  unsigned place = q % 4 * 64 + row % 16 * 4 + q / 4 % 2 * 2 + row / 16 % 2;
  return __uint_as_float(scales[tile + place] << 23);
}

extern "C" __global__ void f4gemm(Fp4 x) {
  each_element(blockIdx.x, x.m.value, x.n.value, [&](unsigned i, unsigned j) {
    float sum = 0;
    for (unsigned k = 0; k < x.k.value; k++)
      sum += fp4(x.a.value[(i * x.a_stride.value + k) / 2], k) *
             fp4(x.b.value[shuffled(j, k / 2, x.b_stride.value / 2)], k) *
             scale(x.a_scales.value, x.a_blocks.value, i, k / 32) *
             scale(x.b_scales.value, x.b_blocks.value, j, k / 32);
    ((unsigned short*)x.d.value)[i * x.c_stride.value + j] = narrow(sum);
  });
}

struct EightBit {
  Pointer d, a, b;
  Slot<float*> a_scales, b_scales, bias;
  Number m, n, k, a_stride, b_stride, d_stride, splits;
};

// The parts of a split K add to D, which must have been cleared.
template <class F> __device__ void eight_bit(const EightBit& x, F product) {
  unsigned splits = x.splits.value, part = blockIdx.x % splits, length = x.k.value / splits;
  each_element(blockIdx.x / splits, x.m.value, x.n.value, [&](unsigned i, unsigned j) {
    float sum = part ? 0 : x.bias.value[j];
    for (unsigned k = part * length; k < (part + 1) * length; k++)
      sum += product(x.a.value[i * x.a_stride.value + k],
                     x.b.value[shuffled(j, k, x.b_stride.value)], i, j, k);
    unsigned char* row = x.d.value + i * x.d_stride.value;
    unsigned pair = narrow(sum) << j % 2 * 16;
    if (splits == 1) ((unsigned short*)row)[j] = narrow(sum);
    else asm volatile("flat_atomic_pk_add_bf16 %0, %1" : : "v"(row + j / 2 * 4), "v"(pair));
  });
}

extern "C" __global__ void I8gemm(EightBit x) {
  eight_bit(x, [&](signed char a, signed char b, unsigned i, unsigned j, unsigned) {
    return a * b * x.a_scales.value[i] * x.b_scales.value[j];
  });
}

struct Fp8 : EightBit { Number scale_m, scale_n, scale_k; };

extern "C" __global__ void fp8gemm(Fp8 x) {
  eight_bit(x, [&](int a, int b, unsigned i, unsigned j, unsigned k) {
    return __builtin_amdgcn_cvt_f32_fp8(a, 0) * __builtin_amdgcn_cvt_f32_fp8(b, 0) *
           x.a_scales.value[k / 128 * x.scale_m.value + i] *
           x.b_scales.value[j / 128 * x.scale_k.value + k / 128];
  });
}

extern "C" __global__ void idle(Bf16 x) {}
