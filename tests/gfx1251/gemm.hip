// D = alpha A B + beta D in double precision, row-major, for any M, N and K.
#include <hip/hip_runtime.h>

typedef double Pair __attribute__((ext_vector_type(2)));
typedef double Eight __attribute__((ext_vector_type(8)));

constexpr int TILE = 32;
constexpr int DEPTH = 8;

struct Tiles {
    double a[TILE][DEPTH + 1];
    double b[DEPTH][TILE + 1];
};

__device__ void load_tiles(Tiles& tiles, const double* a, const double* b, int m, int n, int k,
                           int start) {
    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    for (int e = thread; e < TILE * DEPTH; e += blockDim.x * blockDim.y) {
        const int row = blockIdx.y * TILE + e / DEPTH, a_k = start + e % DEPTH;
        tiles.a[e / DEPTH][e % DEPTH] = row < m && a_k < k ? a[(size_t)row * k + a_k] : 0.0;
        const int column = blockIdx.x * TILE + e % TILE, b_k = start + e / TILE;
        tiles.b[e / TILE][e % TILE] = column < n && b_k < k ? b[(size_t)b_k * n + column] : 0.0;
    }
}

// LLVM 22 has neither a builtin nor a mnemonic for V_WMMA_F64_16X16X4_F64.
__device__ Eight wmma(Pair a, Pair b, Eight c) {
    asm volatile(".long 0xCC5B0008, 0x1C220900" : "+{v[8:23]}"(c) : "{v[0:3]}"(a), "{v[4:7]}"(b));
    return c;
}

// Blocks of 32 x 4 threads: each of the four waves computes a 16 x 16 quarter of the tile.
extern "C" __global__ void gemm_wmma(const double* a, const double* b, double* d, int m, int n,
                                     int k, double alpha, double beta) {
    __shared__ Tiles tiles;
    const int top = threadIdx.y / 2 * 16, left = threadIdx.y % 2 * 16;
    const int lane = threadIdx.x % 16, half = threadIdx.x / 16;
    Eight sum = {};
    for (int start = 0; start < k; start += DEPTH) {
        load_tiles(tiles, a, b, m, n, k, start);
        __syncthreads();
        for (int step = 2 * half; step < DEPTH + 2 * half; step += 4) {
            const Pair from_a = {tiles.a[top + lane][step], tiles.a[top + lane][step + 1]};
            const Pair from_b = {tiles.b[step][left + lane], tiles.b[step + 1][left + lane]};
            sum = wmma(from_a, from_b, sum);
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++) {
        const int row = blockIdx.y * TILE + top + 8 * half + i;
        const int column = blockIdx.x * TILE + left + lane;
        if (row < m && column < n) {
            d[(size_t)row * n + column] = alpha * sum[i] + beta * d[(size_t)row * n + column];
        }
    }
}

// Blocks of 16 x 16 threads: each thread computes 2 x 2 elements with ordinary arithmetic.
extern "C" __global__ void gemm_plain(const double* a, const double* b, double* d, int m, int n,
                                      int k, double alpha, double beta) {
    __shared__ Tiles tiles;
    double sum[2][2] = {};
    for (int start = 0; start < k; start += DEPTH) {
        load_tiles(tiles, a, b, m, n, k, start);
        __syncthreads();
        for (int step = 0; step < DEPTH; step++)
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++)
                    sum[i][j] += tiles.a[2 * threadIdx.y + i][step] * tiles.b[step][2 * threadIdx.x + j];
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            const int row = blockIdx.y * TILE + 2 * threadIdx.y + i;
            const int column = blockIdx.x * TILE + 2 * threadIdx.x + j;
            if (row < m && column < n) d[row * n + column] = alpha * sum[i][j] + beta * d[row * n + column];
        }
}
