// HIP's older bfloat16 type, which exposes its bits and computes in float.
#pragma once
#include <wavesweep/hide_macros.h>

#include <hip/hip_runtime.h>
#include <wavesweep/host_bfloat16.h>

struct hip_bfloat16 {
  enum truncate_t { truncate };

  uint16_t data;

  hip_bfloat16() = default;
  __WS_ANYWHERE explicit hip_bfloat16(float x) : data(__builtin_bit_cast(uint16_t, __bf16(x))) {}
  __WS_ANYWHERE explicit hip_bfloat16(float x, truncate_t)
      : data(__builtin_bit_cast(uint32_t, x) >> 16 | (x != x)) {}

  __WS_ANYWHERE operator float() const { return __builtin_bit_cast(float, uint32_t(data) << 16); }
  __WS_ANYWHERE hip_bfloat16& operator=(float x) { return *this = hip_bfloat16(x); }
  __WS_ANYWHERE hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }

  static __WS_ANYWHERE hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
  static __WS_ANYWHERE hip_bfloat16 round_to_bfloat16(float x, truncate_t) {
    return hip_bfloat16(x, truncate);
  }
};

#define __WS_BFLOAT16_OPERATOR(op)                                               \
  __WS_ANYWHERE hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) {       \
    return hip_bfloat16(float(a) op float(b));                                   \
  }                                                                              \
  __WS_ANYWHERE hip_bfloat16& operator op##=(hip_bfloat16 & a, hip_bfloat16 b) { \
    return a = a op b;                                                           \
  }
__WS_BFLOAT16_OPERATOR(+)
__WS_BFLOAT16_OPERATOR(-)
__WS_BFLOAT16_OPERATOR(*)
__WS_BFLOAT16_OPERATOR(/)

#include <wavesweep/restore_macros.h>
