// Complex numbers as float2 and double2.
#pragma once
#include <wavesweep/hide_macros.h>

#include <hip/hip_runtime.h>

#define __WS_COMPLEX(Complex, Real, f)                                                          \
  using Complex = Real##2;                                                                      \
  __WS_ANYWHERE Complex make_##Complex(Real real, Real imaginary) { return {real, imaginary}; } \
  __WS_ANYWHERE Real hipCreal##f(Complex a) { return a.x; }                                     \
  __WS_ANYWHERE Real hipCimag##f(Complex a) { return a.y; }                                     \
  __WS_ANYWHERE Real hipCsqabs##f(Complex a) { return a.x * a.x + a.y * a.y; }                  \
  __WS_ANYWHERE Real hipCabs##f(Complex a) { return __builtin_sqrt##f(hipCsqabs##f(a)); }       \
  __WS_ANYWHERE Complex hipConj##f(Complex a) { return {a.x, -a.y}; }                           \
  __WS_ANYWHERE Complex hipCadd##f(Complex a, Complex b) { return a + b; }                      \
  __WS_ANYWHERE Complex hipCsub##f(Complex a, Complex b) { return a - b; }                      \
  __WS_ANYWHERE Complex hipCmul##f(Complex a, Complex b) {                                      \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                      \
  }                                                                                             \
  __WS_ANYWHERE Complex hipCdiv##f(Complex a, Complex b) {                                      \
    return hipCmul##f(a, hipConj##f(b)) / hipCsqabs##f(b);                                      \
  }                                                                                             \
  __WS_ANYWHERE Complex hipCfma##f(Complex a, Complex b, Complex c) { return hipCmul##f(a, b) + c; }
__WS_COMPLEX(hipFloatComplex, float, f)
__WS_COMPLEX(hipDoubleComplex, double, )

using hipComplex = hipFloatComplex;
__WS_ANYWHERE hipComplex make_hipComplex(float real, float imaginary) { return {real, imaginary}; }
__WS_ANYWHERE hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex a) { return {a.x, a.y}; }
__WS_ANYWHERE hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex a) { return {a.x, a.y}; }

#include <wavesweep/restore_macros.h>
