// Everyday code, whose results must not depend on the target.
#include <hip/hip_runtime.h>

extern "C" __global__ void place(unsigned* out) {
    const unsigned group = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[group * blockDim.x * blockDim.y * blockDim.z + item] = group << 16 | item;
}

extern "C" __global__ void mixture(const int* in, double* out, unsigned* total, short divisor,
                                   float scale) {
    __shared__ int shared[64];
    const int i = blockIdx.x * 64 + threadIdx.x;
    shared[threadIdx.x] = in[i];
    __syncthreads();
    const int mirrored = shared[63 - threadIdx.x];
    int table[12];
    for (int n = 0; n < 12; n++) table[n] = mirrored * n ^ in[n];
    const long long wide = (long long)mirrored * in[i] / divisor;
    const float single = sqrtf(fabsf(mirrored / (scale * scale + blockIdx.x)));
    const int neighbour = __shfl_xor(mirrored, 5, 32);
    out[i] = wide / 3.0 + single + table[(unsigned)in[i] % 12] + __clz(neighbour);
    if (mirrored % 3) atomicAdd(total, (unsigned)mirrored);
}
