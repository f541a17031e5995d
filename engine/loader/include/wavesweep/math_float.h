// Single-precision math.
#pragma once

__WS_DEVICE float expf(float x) { return __builtin_expf(x); }
__WS_DEVICE float logf(float x) { return __builtin_logf(x); }
__WS_DEVICE float sqrtf(float x) { return __builtin_sqrtf(x); }
__WS_DEVICE float fabsf(float x) { return __builtin_fabsf(x); }
__WS_DEVICE float fminf(float x, float y) { return __builtin_fminf(x, y); }
__WS_DEVICE float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
__WS_DEVICE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
__WS_DEVICE double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
__WS_DEVICE int min(int x, int y) { return x < y ? x : y; }
__WS_DEVICE int max(int x, int y) { return x > y ? x : y; }
