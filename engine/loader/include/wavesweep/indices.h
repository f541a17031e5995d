// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

#include <wavesweep/vector_types.h>

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
};

#ifdef __WAVESWEEP_CODE_OBJECT_V4
#define __WS_BLOCK_COUNT(axis, position) \
  (__builtin_amdgcn_grid_size_##axis() / __builtin_amdgcn_workgroup_size_##axis())
#else
// From code object v5 on, the block counts are the first three hidden arguments.
#define __WS_BLOCK_COUNT(axis, position) \
  ((const __attribute__((address_space(4))) unsigned*)__builtin_amdgcn_implicitarg_ptr())[position]
#endif
#define __WS_THREAD_ID(axis, position) __builtin_amdgcn_workitem_id_##axis()
#define __WS_BLOCK_ID(axis, position) __builtin_amdgcn_workgroup_id_##axis()
#define __WS_BLOCK_SIZE(axis, position) __builtin_amdgcn_workgroup_size_##axis()

#define __WS_AXIS(read, axis, position)                                     \
  static __WS_DEVICE unsigned get_##axis() { return read(axis, position); } \
  __declspec(property(get = get_##axis)) unsigned axis;

#define __WS_INDEX_VARIABLE(name, read)                                        \
  struct __ws_##name {                                                         \
    __WS_AXIS(read, x, 0)                                                      \
    __WS_AXIS(read, y, 1)                                                      \
    __WS_AXIS(read, z, 2)                                                      \
    __WS_DEVICE operator dim3() const { return {get_x(), get_y(), get_z()}; }  \
    __WS_DEVICE operator uint3() const { return {get_x(), get_y(), get_z()}; } \
  };                                                                           \
  static constexpr __ws_##name name{};

__WS_INDEX_VARIABLE(threadIdx, __WS_THREAD_ID)
__WS_INDEX_VARIABLE(blockIdx, __WS_BLOCK_ID)
__WS_INDEX_VARIABLE(blockDim, __WS_BLOCK_SIZE)
__WS_INDEX_VARIABLE(gridDim, __WS_BLOCK_COUNT)

#ifdef __GFX9__
#define __WS_WAVE_SIZE 64
#else
#define __WS_WAVE_SIZE 32
#endif
static constexpr int warpSize = __WS_WAVE_SIZE;

#ifndef __AMDGCN_WAVEFRONT_SIZE  // older compilers define it
#define __AMDGCN_WAVEFRONT_SIZE __WS_WAVE_SIZE
#endif

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
