// IEEE half precision.
#pragma once
#include <wavesweep/hide_macros.h>

#include <wavesweep/narrow_float.h>

__WS_NARROW_TYPES(__half, __half2, _Float16)
__WS_NARROW_CONVERSIONS(__half, __half2, half, half2)
__WS_NARROW_FUNCTIONS(__half, __half2)

using half = __half;
using half2 = __half2;
using _Float16_2 = __half2::Vector;

#define HIPRT_ZERO_FP16 __ushort_as_half(0)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)

template <bool = true>
__WS_DEVICE float amd_mixed_dot(__half2 a, __half2 b, float sum, bool saturates) {
  return saturates ? __builtin_amdgcn_fdot2(a.native(), b.native(), sum, true)
                   : __builtin_amdgcn_fdot2(a.native(), b.native(), sum, false);
}

#include <wavesweep/restore_macros.h>
