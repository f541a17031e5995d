// What half and bfloat16 share: a wrapper round the compiler's 16-bit type, and pairs of them.
#pragma once

#include <hip/hip_runtime.h>

#define __WS_NARROW_ARITHMETIC(Type, op)                                                           \
  friend __WS_ANYWHERE Type operator op(Type a, Type b) { return from(a.native() op b.native()); } \
  __WS_ANYWHERE Type& operator op##=(Type other) { return *this = *this op other; }

#define __WS_NARROW_OPERATORS(Type)                      \
  __WS_NARROW_ARITHMETIC(Type, +)                        \
  __WS_NARROW_ARITHMETIC(Type, -)                        \
  __WS_NARROW_ARITHMETIC(Type, *)                        \
  __WS_NARROW_ARITHMETIC(Type, /)                        \
  __WS_ANYWHERE Type operator+() const { return *this; } \
  __WS_ANYWHERE Type operator-() const { return from(-native()); }

// An exact match for `narrow op float`, which could otherwise convert either way.
#define __WS_NARROW_MIXED(Type, op)                                           \
  template <class T, class = __ws::enable_if<__is_arithmetic(T), T>>          \
  friend __WS_ANYWHERE auto operator op(Type a, T b) -> decltype(0.0f op b) { \
    return float(a) op b;                                                     \
  }                                                                           \
  template <class T, class = __ws::enable_if<__is_arithmetic(T), T>>          \
  friend __WS_ANYWHERE auto operator op(T a, Type b) -> decltype(a op 0.0f) { \
    return a op float(b);                                                     \
  }

#define __WS_NARROW_COMPARISON(Type, op)                                             \
  friend __WS_ANYWHERE bool operator op(Type a, Type b) { return a.data op b.data; } \
  __WS_NARROW_MIXED(Type, op)

// The volatile copies are templates so that the type stays trivially copyable.
#define __WS_NARROW_TYPES(Scalar, Two, Native)                                                     \
  struct Scalar##_raw {                                                                            \
    union {                                                                                        \
      unsigned short x;                                                                            \
      Native data;                                                                                 \
    };                                                                                             \
  };                                                                                               \
  struct Scalar {                                                                                  \
    Native data;                                                                                   \
    Scalar() = default;                                                                            \
    template <class T, class = __ws::enable_if<__is_arithmetic(T), T>>                             \
    __WS_ANYWHERE constexpr Scalar(T value) : data(Native(value)) {}                               \
    template <class T, class = __ws::enable_if<__is_class(T) && !__is_same(T, Scalar), T>,         \
              class = decltype(float(*(const T*)0))>                                               \
    __WS_ANYWHERE explicit Scalar(const T& other) : data(Native(float(other))) {}                  \
    __WS_ANYWHERE Scalar(Scalar##_raw raw) : data(__builtin_bit_cast(Native, raw)) {}              \
    __WS_ANYWHERE operator Scalar##_raw() const { return __builtin_bit_cast(Scalar##_raw, data); } \
    __WS_ANYWHERE constexpr operator float() const { return data; }                                \
    __WS_ANYWHERE operator float() const volatile { return data; }                                 \
    template <class Unused = void>                                                                 \
    __WS_ANYWHERE Scalar(const volatile Scalar& other) : data(other.data) {}                       \
    template <class Unused = void>                                                                 \
    __WS_ANYWHERE void operator=(Scalar other) volatile {                                          \
      data = other.data;                                                                           \
    }                                                                                              \
    __WS_ANYWHERE Native native() const { return data; }                                           \
    static __WS_ANYWHERE Scalar from(Native value) { return value; }                               \
    __WS_NARROW_OPERATORS(Scalar)                                                                  \
    __WS_NARROW_MIXED(Scalar, +)                                                                   \
    __WS_NARROW_MIXED(Scalar, -)                                                                   \
    __WS_NARROW_MIXED(Scalar, *)                                                                   \
    __WS_NARROW_MIXED(Scalar, /)                                                                   \
    __WS_NARROW_COMPARISON(Scalar, ==)                                                             \
    __WS_NARROW_COMPARISON(Scalar, !=)                                                             \
    __WS_NARROW_COMPARISON(Scalar, <)                                                              \
    __WS_NARROW_COMPARISON(Scalar, <=)                                                             \
    __WS_NARROW_COMPARISON(Scalar, >)                                                              \
    __WS_NARROW_COMPARISON(Scalar, >=)                                                             \
    __WS_ANYWHERE Scalar& operator++() { return *this += 1; }                                      \
    __WS_ANYWHERE Scalar& operator--() { return *this -= 1; }                                      \
    __WS_ANYWHERE Scalar operator++(int) {                                                         \
      const Scalar old = *this;                                                                    \
      ++*this;                                                                                     \
      return old;                                                                                  \
    }                                                                                              \
    __WS_ANYWHERE Scalar operator--(int) {                                                         \
      const Scalar old = *this;                                                                    \
      --*this;                                                                                     \
      return old;                                                                                  \
    }                                                                                              \
  };                                                                                               \
  struct alignas(4) Two##_raw {                                                                    \
    unsigned short x, y;                                                                           \
  };                                                                                               \
  struct alignas(4) Two {                                                                          \
    using Vector = Native __attribute__((ext_vector_type(2)));                                     \
    union {                                                                                        \
      struct {                                                                                     \
        Scalar x, y;                                                                               \
      };                                                                                           \
      Vector data;                                                                                 \
    };                                                                                             \
    Two() = default;                                                                               \
    __WS_ANYWHERE Two(Vector both) : data(both) {}                                                 \
    __WS_ANYWHERE constexpr Two(Scalar x, Scalar y) : x(x), y(y) {}                                \
    __WS_ANYWHERE Two(Two##_raw raw) : x(Scalar##_raw{raw.x}), y(Scalar##_raw{raw.y}) {}           \
    __WS_ANYWHERE operator Two##_raw() const { return __builtin_bit_cast(Two##_raw, *this); }      \
    __WS_ANYWHERE Vector native() const { return __builtin_bit_cast(Vector, *this); }              \
    static __WS_ANYWHERE Two from(Vector value) { return __builtin_bit_cast(Two, value); }         \
    __WS_NARROW_OPERATORS(Two)                                                                     \
    friend __WS_ANYWHERE bool operator==(Two a, Two b) { return a.x == b.x && a.y == b.y; }        \
    friend __WS_ANYWHERE bool operator!=(Two a, Two b) { return !(a == b); }                       \
  };

#define __WS_NARROW_BITS(name, From, To) \
  __WS_SPARE To name(From x) { return __builtin_bit_cast(To, x); }

// `name` and `name2` are the words for the two types within the names of the conversions.
#define __WS_NARROW_CONVERSIONS(Scalar, Two, name, name2)                          \
  __WS_SPARE Scalar __float2##name(float x) { return x; }                          \
  __WS_ROUNDED_CONVERSIONS(__float2##name, float, Scalar)                          \
  __WS_SPARE Scalar __double2##name(double x) { return x; }                        \
  __WS_SPARE float __##name##2float(Scalar x) { return x; }                        \
  __WS_INTEGER_CONVERSIONS(Scalar, name, short, short)                             \
  __WS_INTEGER_CONVERSIONS(Scalar, name, ushort, unsigned short)                   \
  __WS_INTEGER_CONVERSIONS(Scalar, name, int, int)                                 \
  __WS_INTEGER_CONVERSIONS(Scalar, name, uint, unsigned)                           \
  __WS_INTEGER_CONVERSIONS(Scalar, name, ll, long long)                            \
  __WS_INTEGER_CONVERSIONS(Scalar, name, ull, unsigned long long)                  \
  __WS_NARROW_BITS(__##name##_as_short, Scalar, short)                             \
  __WS_NARROW_BITS(__##name##_as_ushort, Scalar, unsigned short)                   \
  __WS_NARROW_BITS(__short_as_##name, short, Scalar)                               \
  __WS_NARROW_BITS(__ushort_as_##name, unsigned short, Scalar)                     \
  __WS_SPARE Two make_##name2(Scalar x, Scalar y) { return {x, y}; }               \
  __WS_SPARE Two __halves2##name2(Scalar x, Scalar y) { return {x, y}; }           \
  __WS_SPARE Two __##name##2##name2(Scalar x) { return {x, x}; }                   \
  __WS_SPARE Two __float2##name2##_rn(float x) { return {x, x}; }                  \
  __WS_SPARE Two __floats2##name2##_rn(float x, float y) { return {x, y}; }        \
  __WS_SPARE Two __float22##name2##_rn(float2 a) { return {a.x, a.y}; }            \
  __WS_SPARE float2 __##name2##2float2(Two a) { return {float(a.x), float(a.y)}; } \
  __WS_SPARE float __low2float(Two a) { return a.x; }                              \
  __WS_SPARE float __high2float(Two a) { return a.y; }                             \
  __WS_SPARE Scalar __low2##name(Two a) { return a.x; }                            \
  __WS_SPARE Scalar __high2##name(Two a) { return a.y; }                           \
  __WS_SPARE Two __low2##name2(Two a) { return {a.x, a.x}; }                       \
  __WS_SPARE Two __high2##name2(Two a) { return {a.y, a.y}; }                      \
  __WS_SPARE Two __lows2##name2(Two a, Two b) { return {a.x, b.x}; }               \
  __WS_SPARE Two __highs2##name2(Two a, Two b) { return {a.y, b.y}; }              \
  __WS_SPARE Two __lowhigh2highlow(Two a) { return {a.y, a.x}; }

// `digit` is 2 in the names of the functions on pairs.
#define __WS_NARROW_OPERATION(Type, digit, name, op)      \
  __WS_SPARE Type __h##name##digit(Type a, Type b) {      \
    return a op b;                                        \
  }                                                       \
  __WS_SPARE Type __h##name##digit##_rn(Type a, Type b) { \
    __WS_AS_WRITTEN                                       \
    return Type::from(a.native() op b.native());          \
  }                                                       \
  __WS_SPARE_DEVICE Type __h##name##digit##_sat(Type a, Type b) { return __ws_saturate(a op b); }

#define __WS_NARROW_OPERATIONS(Type, digit)                                           \
  __WS_NARROW_OPERATION(Type, digit, add, +)                                          \
  __WS_NARROW_OPERATION(Type, digit, sub, -)                                          \
  __WS_NARROW_OPERATION(Type, digit, mul, *)                                          \
  __WS_SPARE Type __h##digit##div(Type a, Type b) { return a / b; }                   \
  __WS_SPARE Type __hneg##digit(Type a) { return -a; }                                \
  __WS_SPARE Type __habs##digit(Type a) {                                             \
    return Type::from(__builtin_elementwise_abs(a.native()));                         \
  }                                                                                   \
  __WS_SPARE Type __hmin##digit(Type a, Type b) {                                     \
    return Type::from(__WS_ELEMENTWISE(min)(a.native(), b.native()));                 \
  }                                                                                   \
  __WS_SPARE Type __hmax##digit(Type a, Type b) {                                     \
    return Type::from(__WS_ELEMENTWISE(max)(a.native(), b.native()));                 \
  }                                                                                   \
  __WS_SPARE_DEVICE Type __hfma##digit(Type a, Type b, Type c) {                      \
    return Type::from(__builtin_elementwise_fma(a.native(), b.native(), c.native())); \
  }                                                                                   \
  __WS_SPARE_DEVICE Type __hfma##digit##_sat(Type a, Type b, Type c) {                \
    return __ws_saturate(__hfma##digit(a, b, c));                                     \
  }

#if __has_builtin(__builtin_elementwise_minnum)
#define __WS_ELEMENTWISE(extreme) __builtin_elementwise_##extreme##num
#else
#define __WS_ELEMENTWISE(extreme) __builtin_elementwise_##extreme
#endif

#define __WS_NARROW_TEST(Scalar, Two, name, test)                \
  __WS_SPARE bool __h##name(Scalar a, Scalar b) { return test; } \
  __WS_SPARE Two __h##name##2(Two a, Two b) {                    \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};           \
  }                                                              \
  __WS_SPARE bool __hb##name##2(Two a, Two b) {                  \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);           \
  }

#define __WS_NARROW_MATH(Scalar, Two, name, function) \
  template <class Real = float>                       \
  __WS_DEVICE Scalar h##name(Scalar a) {              \
    return function(Real(a));                         \
  }                                                   \
  template <class Real = float>                       \
  __WS_DEVICE Two h2##name(Two a) {                   \
    return {h##name<Real>(a.x), h##name<Real>(a.y)};  \
  }

// The hardware adds pairs atomically.
template <class Two>
__WS_DEVICE Two __ws_atomic_add_pair(Two* address, Two value) {
  if constexpr (__is_same(decltype(value.x.data), _Float16)) {
    using Vector = typename Two::Vector;
    return Two::from(__builtin_amdgcn_flat_atomic_fadd_v2f16((Vector*)address, value.native()));
  } else {
    using Bits = short __attribute__((ext_vector_type(2)));
    const Bits bits = __builtin_bit_cast(Bits, value);
    return __builtin_bit_cast(Two, __builtin_amdgcn_flat_atomic_fadd_v2bf16((Bits*)address, bits));
  }
}

// A single value may have no neighbour to pair with.
template <class Scalar>
__WS_DEVICE Scalar __ws_atomic_add_one(Scalar* address, Scalar value) {
  unsigned short* word = reinterpret_cast<unsigned short*>(address);
  for (unsigned short seen = *word;;) {
    const Scalar old = __builtin_bit_cast(Scalar, seen);
    const auto found = atomicCAS(word, seen, __builtin_bit_cast(unsigned short, old + value));
    if (found == seen) return old;
    seen = found;
  }
}

#define __WS_NARROW_ATOMIC(name, Type, add)          \
  template <class T = Type>                          \
  __WS_DEVICE Type name(Type* address, Type value) { \
    return add<T>(address, value);                   \
  }
#define __WS_NARROW_ATOMICS(Scalar, Two)                           \
  __WS_NARROW_ATOMIC(atomicAdd, Scalar, __ws_atomic_add_one)       \
  __WS_NARROW_ATOMIC(unsafeAtomicAdd, Scalar, __ws_atomic_add_one) \
  __WS_NARROW_ATOMIC(atomicAdd, Two, __ws_atomic_add_pair)         \
  __WS_NARROW_ATOMIC(unsafeAtomicAdd, Two, __ws_atomic_add_pair)

#define __WS_NARROW_FUNCTIONS(Scalar, Two)                                                        \
  __WS_SPARE_DEVICE Scalar __ws_saturate(Scalar a) { return __saturatef(a); }                     \
  __WS_SPARE_DEVICE Two __ws_saturate(Two a) { return {__ws_saturate(a.x), __ws_saturate(a.y)}; } \
  __WS_NARROW_OPERATIONS(Scalar, )                                                                \
  __WS_NARROW_OPERATIONS(Two, 2)                                                                  \
  __WS_NARROW_ATOMICS(Scalar, Two)                                                                \
  __WS_SPARE bool __hisnan(Scalar a) { return a != a; }                                           \
  __WS_SPARE bool __hisinf(Scalar a) { return __builtin_isinf(float(a)); }                        \
  __WS_SPARE Two __hisnan2(Two a) { return {__hisnan(a.x), __hisnan(a.y)}; }                      \
  __WS_SPARE Two __hisinf2(Two a) { return {__hisinf(a.x), __hisinf(a.y)}; }                      \
  __WS_SPARE Scalar __hmin_nan(Scalar a, Scalar b) { return a != a || a < b ? a : b; }            \
  __WS_SPARE Scalar __hmax_nan(Scalar a, Scalar b) { return a != a || a > b ? a : b; }            \
  __WS_NARROW_TEST(Scalar, Two, eq, a == b)                                                       \
  __WS_NARROW_TEST(Scalar, Two, ne, a != b)                                                       \
  __WS_NARROW_TEST(Scalar, Two, lt, a < b)                                                        \
  __WS_NARROW_TEST(Scalar, Two, le, a <= b)                                                       \
  __WS_NARROW_TEST(Scalar, Two, gt, a > b)                                                        \
  __WS_NARROW_TEST(Scalar, Two, ge, a >= b)                                                       \
  __WS_NARROW_TEST(Scalar, Two, equ, !(a < b || a > b))                                           \
  __WS_NARROW_TEST(Scalar, Two, neu, a != b)                                                      \
  __WS_NARROW_TEST(Scalar, Two, ltu, !(a >= b))                                                   \
  __WS_NARROW_TEST(Scalar, Two, leu, !(a > b))                                                    \
  __WS_NARROW_TEST(Scalar, Two, gtu, !(a <= b))                                                   \
  __WS_NARROW_TEST(Scalar, Two, geu, !(a < b))                                                    \
  __WS_NARROW_MATH(Scalar, Two, ceil, ceil)                                                       \
  __WS_NARROW_MATH(Scalar, Two, floor, floor)                                                     \
  __WS_NARROW_MATH(Scalar, Two, rint, rint)                                                       \
  __WS_NARROW_MATH(Scalar, Two, trunc, trunc)                                                     \
  __WS_NARROW_MATH(Scalar, Two, sqrt, sqrt)                                                       \
  __WS_NARROW_MATH(Scalar, Two, rsqrt, rsqrt)                                                     \
  __WS_NARROW_MATH(Scalar, Two, exp, exp)                                                         \
  __WS_NARROW_MATH(Scalar, Two, log, log)                                                         \
  __WS_NARROW_MATH(Scalar, Two, exp2, exp2)                                                       \
  __WS_NARROW_MATH(Scalar, Two, log2, log2)                                                       \
  __WS_NARROW_MATH(Scalar, Two, exp10, exp10)                                                     \
  __WS_NARROW_MATH(Scalar, Two, log10, log10)                                                     \
  __WS_NARROW_MATH(Scalar, Two, sin, sin)                                                         \
  __WS_NARROW_MATH(Scalar, Two, cos, cos)                                                         \
  __WS_NARROW_MATH(Scalar, Two, tanh, tanh)                                                       \
  __WS_NARROW_MATH(Scalar, Two, rcp, __frcp_rn)
