// 8-bit floats. gfx942 converts the FNUZ formats in hardware, and later GPUs the OCP ones.
#pragma once
#include <wavesweep/hide_macros.h>

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#if defined(__gfx942__) || !defined(__HIP_DEVICE_COMPILE__)
#define HIP_FP8_TYPE_FNUZ 1
#else
#define HIP_FP8_TYPE_FNUZ 0
#endif
#ifdef __gfx942__
#define HIP_FP8_TYPE_OCP 0
#else
#define HIP_FP8_TYPE_OCP 1
#endif

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
using __hip_fp8_storage_t = unsigned char;
using __hip_fp8x2_storage_t = unsigned short;
using __hip_fp8x4_storage_t = unsigned;

struct __ws_Fp8Format {
  bool is_fnuz, is_e4m3;  // FNUZ has no infinity and no -0, whose code is its NaN
  int mantissa_bits = is_e4m3 ? 3 : 2, bias = (is_e4m3 ? 7 : 15) + is_fnuz;
  unsigned largest_code = is_fnuz ? 0x7f : is_e4m3 ? 0x7e : 0x7b;
  float largest = !is_e4m3 ? 57344 : is_fnuz ? 240 : 448;

  constexpr __ws_Fp8Format(__hip_fp8_interpretation_t kind)
      : is_fnuz(kind >= __HIP_E4M3_FNUZ), is_e4m3(kind % 2 == 0) {}

  template <class Real>
  __WS_ANYWHERE unsigned encode(Real x, bool saturates) const {
    const unsigned sign = __builtin_signbit(x) ? 0x80 : 0, nan = is_fnuz ? 0x80 : sign | 0x7f;
    const double size = __builtin_fabs(x);
    if (size != size) return nan;
    if (size > largest) return !saturates && is_fnuz ? nan : sign | (largest_code + !saturates);
    int exponent = int(__builtin_bit_cast(unsigned long, size) >> 52) - 1023;
    if (exponent < 1 - bias) exponent = 1 - bias;
    const unsigned steps = __builtin_rint(__builtin_ldexp(size, mantissa_bits - exponent));
    const unsigned code = ((exponent + bias - 1) << mantissa_bits) + steps;
    return code || !is_fnuz ? sign | code : 0;
  }

  // `y` gives the second byte.
  __WS_ANYWHERE unsigned encode(float x, float y, bool saturates) const {
#ifdef __HIP_DEVICE_COMPILE__
    if (is_fnuz == HIP_FP8_TYPE_FNUZ) {
      if (saturates && __builtin_isfinite(x)) x = __builtin_amdgcn_fmed3f(x, largest, -largest);
      if (saturates && __builtin_isfinite(y)) y = __builtin_amdgcn_fmed3f(y, largest, -largest);
      return 0xffff & (is_e4m3 ? __builtin_amdgcn_cvt_pk_fp8_f32(x, y, 0, false)
                               : __builtin_amdgcn_cvt_pk_bf8_f32(x, y, 0, false));
    }
#endif
    return encode(x, saturates) | encode(y, saturates) << 8;
  }

  __WS_ANYWHERE float decode(unsigned char byte) const {
#ifdef __HIP_DEVICE_COMPILE__
    if (is_fnuz == HIP_FP8_TYPE_FNUZ)
      return is_e4m3 ? __builtin_amdgcn_cvt_f32_fp8(byte, 0)
                     : __builtin_amdgcn_cvt_f32_bf8(byte, 0);
#endif
    const unsigned code = byte & 0x7f, exponent = code >> mantissa_bits ? code >> mantissa_bits : 1;
    float size = __builtin_ldexpf(code - ((exponent - 1) << mantissa_bits),
                                  int(exponent) - bias - mantissa_bits);
    if (is_fnuz ? byte == 0x80 : code > largest_code)
      size = code == 0x7c ? __builtin_inff() : __builtin_nanf("");
    return byte & 0x80 ? -size : size;
  }
};

#define __WS_TO_FP8(one, One, value, two, Two, first, second)                                     \
  __WS_ANYWHERE __hip_fp8_storage_t __hip_cvt_##one##_to_fp8(One a, __hip_saturation_t saturates, \
                                                             __hip_fp8_interpretation_t kind) {   \
    return __ws_Fp8Format(kind).encode(value, value, saturates);                                  \
  }                                                                                               \
  __WS_ANYWHERE __hip_fp8x2_storage_t __hip_cvt_##two##_to_fp8x2(                                 \
      Two a, __hip_saturation_t saturates, __hip_fp8_interpretation_t kind) {                     \
    return __ws_Fp8Format(kind).encode(first, second, saturates);                                 \
  }
__WS_TO_FP8(float, float, a, float2, float2, a.x, a.y)
__WS_TO_FP8(halfraw, __half_raw, __half(a), halfraw2, __half2_raw, __half2(a).x, __half2(a).y)
__WS_TO_FP8(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat16(a), bfloat16raw2, __hip_bfloat162_raw,
            __hip_bfloat162(a).x, __hip_bfloat162(a).y)

__WS_ANYWHERE __hip_fp8_storage_t __hip_cvt_double_to_fp8(double a, __hip_saturation_t saturates,
                                                          __hip_fp8_interpretation_t kind) {
  return __ws_Fp8Format(kind).encode(a, saturates);
}
__WS_ANYWHERE __hip_fp8x2_storage_t __hip_cvt_double2_to_fp8x2(double2 a,
                                                               __hip_saturation_t saturates,
                                                               __hip_fp8_interpretation_t kind) {
  const __ws_Fp8Format format(kind);
  return format.encode(a.x, saturates) | format.encode(a.y, saturates) << 8;
}
__WS_ANYWHERE __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t a,
                                                  __hip_fp8_interpretation_t kind) {
  return __half(__ws_Fp8Format(kind).decode(a));
}
__WS_ANYWHERE __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t a,
                                                      __hip_fp8_interpretation_t kind) {
  return __half2(__hip_cvt_fp8_to_halfraw(a, kind), __hip_cvt_fp8_to_halfraw(a >> 8, kind));
}

#define __WS_FP8_CONSTANTS(kind)                                              \
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE; \
  static constexpr __hip_fp8_interpretation_t __default_interpret = kind;     \
  static constexpr unsigned __wm = __ws_Fp8Format(kind).mantissa_bits, __we = 7 - __wm;

// The three classes of each format saturate. Their names are ROCm's, for the kernels' symbols.
#define __WS_FP8_TYPES(suffix, kind)                                                             \
  struct __hip_fp8_##suffix {                                                                    \
    __WS_FP8_CONSTANTS(kind)                                                                     \
    __hip_fp8_storage_t __x;                                                                     \
    __hip_fp8_##suffix() = default;                                                              \
    __WS_ANYWHERE __hip_fp8_##suffix(double a)                                                   \
        : __x(__hip_cvt_double_to_fp8(a, __HIP_SATFINITE, kind)) {}                              \
    template <class T, class = decltype(float(T()))>                                             \
    __WS_ANYWHERE __hip_fp8_##suffix(T a)                                                        \
        : __x(__hip_cvt_float_to_fp8(float(a), __HIP_SATFINITE, kind)) {}                        \
    __WS_ANYWHERE operator float() const { return __ws_Fp8Format(kind).decode(__x); }            \
    __WS_ANYWHERE operator __half() const { return float(*this); }                               \
    __WS_ANYWHERE operator __hip_bfloat16() const { return float(*this); }                       \
  };                                                                                             \
  struct __hip_fp8x2_##suffix {                                                                  \
    __WS_FP8_CONSTANTS(kind)                                                                     \
    __hip_fp8x2_storage_t __x;                                                                   \
    __hip_fp8x2_##suffix() = default;                                                            \
    __WS_ANYWHERE __hip_fp8x2_##suffix(double2 a)                                                \
        : __x(__hip_cvt_double2_to_fp8x2(a, __HIP_SATFINITE, kind)) {}                           \
    template <class Two, class = decltype(Two().y)>                                              \
    __WS_ANYWHERE __hip_fp8x2_##suffix(Two a)                                                    \
        : __x(__ws_Fp8Format(kind).encode(a.x, a.y, true)) {}                                    \
    __WS_ANYWHERE operator __half2() const { return __hip_cvt_fp8x2_to_halfraw2(__x, kind); }    \
    __WS_ANYWHERE operator float2() const {                                                      \
      return {__ws_Fp8Format(kind).decode(__x), __ws_Fp8Format(kind).decode(__x >> 8)};          \
    }                                                                                            \
  };                                                                                             \
  struct __hip_fp8x4_##suffix {                                                                  \
    __WS_FP8_CONSTANTS(kind)                                                                     \
    __hip_fp8x4_storage_t __x;                                                                   \
    __hip_fp8x4_##suffix() = default;                                                            \
    template <class Two>                                                                         \
    __WS_ANYWHERE __hip_fp8x4_##suffix(Two low, Two high)                                        \
        : __x(__hip_fp8x2_##suffix(low).__x | unsigned(__hip_fp8x2_##suffix(high).__x) << 16) {} \
    template <class T>                                                                           \
    __WS_ANYWHERE __hip_fp8x4_##suffix(HIP_vector_type<T, 4> a)                                  \
        : __hip_fp8x4_##suffix(HIP_vector_type<T, 2>(a.x, a.y),                                  \
                               HIP_vector_type<T, 2>(a.z, a.w)) {}                               \
    __WS_ANYWHERE operator float4() const {                                                      \
      const __ws_Fp8Format format(kind);                                                         \
      return {format.decode(__x), format.decode(__x >> 8), format.decode(__x >> 16),             \
              format.decode(__x >> 24)};                                                         \
    }                                                                                            \
  };
__WS_FP8_TYPES(e4m3, __HIP_E4M3)
__WS_FP8_TYPES(e5m2, __HIP_E5M2)
__WS_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ)
__WS_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ)

#include <wavesweep/restore_macros.h>
