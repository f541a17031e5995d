// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>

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

#if defined(__GFX9__) || !defined(__HIP_DEVICE_COMPILE__)
#define __WS_WAVE_SIZE 64
#else
#define __WS_WAVE_SIZE 32
#endif
static constexpr int warpSize = __WS_WAVE_SIZE;

#ifndef __AMDGCN_WAVEFRONT_SIZE  // older compilers define it
#define __AMDGCN_WAVEFRONT_SIZE __WS_WAVE_SIZE
#endif

#ifdef __HIP_DEVICE_COMPILE__
#define __WS_ON_DEVICE 1
#else
#define __WS_ON_DEVICE 0
#endif
#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_DOUBLES__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_VOTE__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_BALLOT__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__ __WS_ON_DEVICE
#define __HIP_ARCH_HAS_3DGRID__ __WS_ON_DEVICE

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

// The compute unit: its die, its shader engine and its place in that.
template <int hw_id = 4, int xcc_id = 20>
__WS_DEVICE unsigned __smid() {
  const unsigned place = __builtin_amdgcn_s_getreg(31 << 11 | hw_id);
  const unsigned die = __builtin_amdgcn_s_getreg(3 << 11 | xcc_id);
  return die << 6 | (place >> 13 & 3) << 4 | (place >> 8 & 15);
}

#define HIP_DYNAMIC_SHARED_ATTRIBUTE
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
