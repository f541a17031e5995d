// HIP's host API, for C and C++ and any compiler.
#pragma once
#include <wavesweep/hide_macros.h>

#include <stddef.h>
#include <stdint.h>

#include <hip/hip_version.h>
#include <wavesweep/prelude.h>

typedef struct dim3 {
  uint32_t x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1)
      : x(x), y(y), z(z) {}
#endif
} dim3;

#include <wavesweep/api/types.h>

#ifdef __cplusplus
#define __WS_OR(value) = value
extern "C" {
#include <wavesweep/api/functions.h>
}
#include <wavesweep/api/overloads.h>
#else
#define __WS_OR(value)
#include <wavesweep/api/functions.h>
#endif

static inline hipPos make_hipPos(size_t x, size_t y, size_t z) {
  const hipPos position = {x, y, z};
  return position;
}
static inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth) {
  const hipExtent extent = {width, height, depth};
  return extent;
}
static inline hipPitchedPtr make_hipPitchedPtr(void* start, size_t pitch, size_t x, size_t y) {
  const hipPitchedPtr pointer = {start, pitch, x, y};
  return pointer;
}

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define hipLaunchKernelGGL(kernel, ...) __WS_LAUNCH((kernel), __VA_ARGS__)
#define __WS_LAUNCH(kernel, grid, block, shared_bytes, stream, ...)     \
  do {                                                                  \
    kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__); \
  } while (0)

#include <wavesweep/restore_macros.h>
