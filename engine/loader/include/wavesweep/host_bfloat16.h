// Host code converts to __bf16 by calling these, which libgcc has only from version 13.
#pragma once

#if defined(__WS_WHOLE_PROGRAM) && !defined(__HIP_DEVICE_COMPILE__)
extern "C" __attribute__((used, visibility("hidden"))) inline __bf16 __truncsfbf2(float x) {
  const unsigned bits = __builtin_bit_cast(unsigned, x);
  const unsigned short rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return __builtin_bit_cast(__bf16, (unsigned short)(bits << 1 > 0xff000000 ? 0x7fc0 : rounded));
}

// Rounding to odd first keeps the second rounding right.
extern "C" __attribute__((used, visibility("hidden"))) inline __bf16 __truncdfbf2(double x) {
  const float nearest = x;
  const unsigned towards_zero =
      __builtin_bit_cast(unsigned, nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x));
  return __truncsfbf2(__builtin_bit_cast(float, towards_zero | (nearest != x)));
}
#endif
