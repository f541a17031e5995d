// AMD's launch that records events at a kernel's start and end.
#pragma once
#include <wavesweep/hide_macros.h>

#include <hip/hip_runtime.h>

template <class... Parameters>
void __ws_launch_between(void (*kernel)(Parameters...), dim3 grid, dim3 block, uint32_t lds,
                         hipStream_t stream, hipEvent_t start, hipEvent_t stop, uint32_t flags,
                         Parameters... values) {
  void* arguments[] = {(void*)&values..., nullptr};
  (void)hipExtLaunchKernel((const void*)kernel, grid, block, arguments, lds, stream, start, stop,
                           flags);
}

template <class... Parameters, class... Values>
void hipExtLaunchKernelGGL(void (*kernel)(Parameters...), dim3 grid, dim3 block, uint32_t lds,
                           hipStream_t stream, hipEvent_t start, hipEvent_t stop, uint32_t flags,
                           Values... values) {
  __ws_launch_between(kernel, grid, block, lds, stream, start, stop, flags, Parameters(values)...);
}

#include <wavesweep/restore_macros.h>
