// bfloat16, with the same functions as half.
#pragma once
#include <wavesweep/hide_macros.h>

#include <wavesweep/host_bfloat16.h>
#include <wavesweep/narrow_float.h>

__WS_NARROW_TYPES(__hip_bfloat16, __hip_bfloat162, __bf16)
__WS_NARROW_CONVERSIONS(__hip_bfloat16, __hip_bfloat162, bfloat16, bfloat162)
__WS_NARROW_FUNCTIONS(__hip_bfloat16, __hip_bfloat162)

#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#include <wavesweep/restore_macros.h>
