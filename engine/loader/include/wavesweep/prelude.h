// What a HIP compiler defines without any #include.
#pragma once
#pragma GCC system_header

#ifdef __HIP__
#define __WS_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#else
#define __WS_ATTRIBUTE(...)
#endif

#define __host__ __WS_ATTRIBUTE(host)
#define __device__ __WS_ATTRIBUTE(device)
#define __global__ __WS_ATTRIBUTE(global)
#define __shared__ __WS_ATTRIBUTE(shared)
#define __constant__ __WS_ATTRIBUTE(constant)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#ifdef __WS_WHOLE_PROGRAM
#define __managed__ __WS_ATTRIBUTE(managed)
#else
#define __managed__ __device__
#endif

#define __WS_LAUNCH_BOUNDS(threads, waves, ...) \
  __WS_ATTRIBUTE(amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves))
#define __launch_bounds__(...) __WS_LAUNCH_BOUNDS(__VA_ARGS__, 1, 1)

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

// How the functions of these headers are declared. Private names start with __ws or __WS.
#define __WS_DEVICE __device__ __forceinline__
#define __WS_ANYWHERE __host__ __device__ __forceinline__

// For functions that some versions of ROCm lack, and that programs so define themselves. Their own
// win over a template.
#define __WS_SPARE template <class = void> __WS_ANYWHERE
#define __WS_SPARE_DEVICE template <class = void> __WS_DEVICE
