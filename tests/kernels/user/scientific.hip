// Kernels of numerical and irregular programs.
#include <hip/hip_runtime.h>

struct Csr {
  const int* row_starts;
  const int* columns;
  const double* values;
  int rows;
};

__global__ void sparse_product(Csr matrix, const double* x, double* y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= matrix.rows) return;
  for (int i = matrix.row_starts[row]; i < matrix.row_starts[row + 1]; ++i)
    y[row] += matrix.values[i] * __ldg(&x[matrix.columns[i]]);
}

__constant__ float weights[3][3][3];

__global__ void stencil(const float* in, float* out, int3 size) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= size.x || y >= size.y || z >= size.z) return;
  auto at = [&](int x, int y, int z) {
    return ((z + size.z) % size.z * size.y + (y + size.y) % size.y) * size.x +
           (x + size.x) % size.x;
  };
  float sum = 0;
  for (int k = 0; k < 3; ++k)
    for (int j = 0; j < 3; ++j)
      for (int i = 0; i < 3; ++i) sum += weights[k][j][i] * in[at(x + i - 1, y + j - 1, z + k - 1)];
  out[at(x, y, z)] = sum;
}

__global__ void gravity(const float4* bodies, float3* pulls, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float3 pull = make_float3(0, 0, 0);
  for (int j = 0; j < n; ++j) {
    const float4 d = bodies[j] - bodies[i];
    pull += make_float3(d.x, d.y, d.z) * bodies[j].w * powf(norm3df(d.x, d.y, d.z) + 0.1f, -3);
  }
  pulls[i] = pull;
}

__global__ void fft_256(double2* signal) {
  __shared__ double2 x[256];
  const int t = threadIdx.x;
  for (int i = t; i < 256; i += 128) x[__brev(i) >> 24] = signal[i];
  for (int half = 1; half < 256; half *= 2) {
    __syncthreads();
    const int even = t / half * 2 * half + t % half;
    double s, c;
    sincospi(-double(t % half) / half, &s, &c);
    const double2 a = x[even], b = x[even + half];
    const double2 turned = {b.x * c - b.y * s, b.x * s + b.y * c};
    x[even] = a + turned;
    x[even + half] = a - turned;
  }
  __syncthreads();
  for (int i = t; i < 256; i += 128) signal[i] = x[i];
}

__device__ void quicksort(int* a, int low, int high) {
  if (low >= high) return;
  int split = low;
  for (int i = low; i <= high; ++i) {
    if (a[i] > a[high]) continue;
    const int held = a[i];
    a[i] = a[split];
    a[split++] = held;
  }
  quicksort(a, low, split - 2);
  quicksort(a, split, high);
}

__global__ void sort_rows_recursively(int* rows) {
  int own[24];
  memcpy(own, rows + threadIdx.x * 24, sizeof own);
  quicksort(own, 0, 23);
  memcpy(rows + threadIdx.x * 24, own, sizeof own);
}

// More live values than the 128 registers that a block of 1024 threads leaves to each.
__global__ void __launch_bounds__(1024) spill(unsigned* data, int rounds) {
  constexpr int COUNT = 160;
  unsigned state[COUNT];
#pragma unroll
  for (int i = 0; i < COUNT; ++i) state[i] = data[i * 64 + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < COUNT; ++i) state[i] += state[(i + 37) % COUNT] ^ round;
  }
#pragma unroll
  for (int i = 0; i < COUNT; ++i) data[i * 64 + threadIdx.x] = state[i];
}

struct Shape {
  __device__ virtual float area(float size) const = 0;
};
struct Square : Shape {
  __device__ float area(float size) const override { return size * size; }
};
struct Triangle : Shape {
  __device__ float area(float size) const override { return size * size / 2; }
};

__device__ __noinline__ float area_of(const Shape& shape, float size) { return shape.area(size); }

__global__ void virtual_calls(float* sizes) {
  Square square;
  Triangle triangle;
  const Shape* shapes[] = {&square, &triangle};
  sizes[threadIdx.x] = area_of(*shapes[threadIdx.x % 2], sizes[threadIdx.x]);
}

__global__ void collatz_steps(uint64_t* numbers) {
  uint64_t& slot = numbers[blockIdx.x * blockDim.x + threadIdx.x];
  int steps = 0;
  for (uint64_t n = slot; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  slot = steps;
}

__global__ void shortest_paths(const int2* edges, const int* lengths, int* distances, int count) {
  bool changed;
  do {
    changed = false;
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      const int through = distances[edges[i].x] + lengths[i];
      changed |= atomicMin(&distances[edges[i].y], through) > through;
    }
  } while (__syncthreads_or(changed));
}
