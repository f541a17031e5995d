// Atomic read-modify-write operations. All are relaxed, and return the old value.
#pragma once

// Device memory is coarse-grained, so the hardware's floating-point atomics are safe on it.
#if __has_extension(clang_atomic_attributes)
#define __WS_COARSE_GRAINED [[clang::atomic(no_remote_memory, no_fine_grained_memory)]]
#else
#define __WS_COARSE_GRAINED
#endif

#define __WS_ATOMIC_AT(scope, name, T, builtin)                                      \
  __WS_SPARE_DEVICE T name(T* address, T value) {                                    \
    __WS_COARSE_GRAINED { return builtin(address, value, __ATOMIC_RELAXED, scope); } \
  }

#define __WS_COMPARE_AND_SWAP_AT(scope, name, T, builtin)                          \
  __WS_SPARE_DEVICE T name(T* address, T expected, T value) {                      \
    builtin(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
    return expected;                                                               \
  }

#define __WS_EVERY_SCOPE(define, name, T, builtin)               \
  define(__HIP_MEMORY_SCOPE_WORKGROUP, name##_block, T, builtin) \
  define(__HIP_MEMORY_SCOPE_AGENT, name, T, builtin)             \
  define(__HIP_MEMORY_SCOPE_SYSTEM, name##_system, T, builtin)

#define __WS_SUBTRACT(address, value, order, scope) \
  __hip_atomic_fetch_add(address, -value, order, scope)

#define __WS_ARITHMETIC_ATOMICS(T)                                       \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicAdd, T, __hip_atomic_fetch_add) \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicSub, T, __WS_SUBTRACT)          \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicMin, T, __hip_atomic_fetch_min) \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicMax, T, __hip_atomic_fetch_max) \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicExch, T, __hip_atomic_exchange) \
  __WS_EVERY_SCOPE(__WS_COMPARE_AND_SWAP_AT, atomicCAS, T, __hip_atomic_compare_exchange_strong)

#define __WS_INTEGER_ATOMICS(T)                                          \
  __WS_ARITHMETIC_ATOMICS(T)                                             \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicAnd, T, __hip_atomic_fetch_and) \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicOr, T, __hip_atomic_fetch_or)   \
  __WS_EVERY_SCOPE(__WS_ATOMIC_AT, atomicXor, T, __hip_atomic_fetch_xor)

#define __WS_FLOAT_ATOMICS(T)                                                              \
  __WS_ARITHMETIC_ATOMICS(T)                                                               \
  __WS_DEVICE T unsafeAtomicAdd(T* address, T value) { return atomicAdd(address, value); } \
  __WS_DEVICE T unsafeAtomicMin(T* address, T value) { return atomicMin(address, value); } \
  __WS_DEVICE T unsafeAtomicMax(T* address, T value) { return atomicMax(address, value); } \
  __WS_DEVICE T safeAtomicMin(T* address, T value) { return atomicMin(address, value); }   \
  __WS_DEVICE T safeAtomicMax(T* address, T value) { return atomicMax(address, value); }   \
  __WS_DEVICE T safeAtomicAdd(T* address, T value) { return atomicAdd(address, value); }

__WS_INTEGER_ATOMICS(int)
__WS_INTEGER_ATOMICS(unsigned)
__WS_INTEGER_ATOMICS(long)
__WS_INTEGER_ATOMICS(unsigned long)
__WS_INTEGER_ATOMICS(long long)
__WS_INTEGER_ATOMICS(unsigned long long)
__WS_FLOAT_ATOMICS(float)
__WS_FLOAT_ATOMICS(double)
__WS_EVERY_SCOPE(__WS_COMPARE_AND_SWAP_AT, atomicCAS, unsigned short,
                 __hip_atomic_compare_exchange_strong)

__WS_DEVICE void atomicAddNoRet(float* address, float value) { atomicAdd(address, value); }
__WS_DEVICE unsigned atomicInc(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
__WS_DEVICE unsigned atomicDec(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
