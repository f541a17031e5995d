// float4, int2 and their kin, with element-wise operators.
#pragma once
#pragma GCC system_header

#if __cplusplus >= 201402L
#define __WS_CONSTEXPR constexpr
#else
#define __WS_CONSTEXPR
#endif

template <class T, int N>
struct __ws_elements;

// As under ROCm, `data` is the same elements as one of the compiler's own vectors.
#define __WS_ELEMENTS(N, Native, ...) \
  template <class T>                  \
  struct __ws_elements<T, N> {        \
    typedef T Native;                 \
    union {                           \
      struct {                        \
        T __VA_ARGS__;                \
      };                              \
      Native_vec_ data;               \
    };                                \
  };
#ifdef __clang__
#define __WS_NATIVE(N) Native_vec_ __attribute__((ext_vector_type(N)))
#else
#define __WS_NATIVE(N) Native_vec_ __attribute__((vector_size(N * sizeof(T))))
#endif
__WS_ELEMENTS(1, Native_vec_[1], x)
__WS_ELEMENTS(2, __WS_NATIVE(2), x, y)
__WS_ELEMENTS(3, Native_vec_[3], x, y, z)
__WS_ELEMENTS(4, __WS_NATIVE(4), x, y, z, w)

template <class T, unsigned N>
struct HIP_vector_type : __ws_elements<T, N> {
  using value_type = T;

  HIP_vector_type() = default;

  template <class... U, bool one_each = sizeof...(U) == N && (N > 1), char (*)[one_each] = nullptr>
  __WS_ANYWHERE constexpr HIP_vector_type(U... values) : __ws_elements<T, N>{T(values)...} {}

  template <class U, class = decltype(T(U()))>
  __WS_ANYWHERE __WS_CONSTEXPR explicit HIP_vector_type(U value) : __ws_elements<T, N>{} {
    for (unsigned i = 0; i < N; ++i) (*this)[i] = T(value);
  }

  template <class U>
  __WS_ANYWHERE explicit HIP_vector_type(const HIP_vector_type<U, N>& other) {
    for (unsigned i = 0; i < N; ++i) (*this)[i] = T(other[i]);
  }

  __WS_ANYWHERE HIP_vector_type& operator++() { return *this += 1; }
  __WS_ANYWHERE HIP_vector_type& operator--() { return *this -= 1; }
  __WS_ANYWHERE HIP_vector_type operator++(int) {
    const HIP_vector_type old = *this;
    ++*this;
    return old;
  }
  __WS_ANYWHERE HIP_vector_type operator--(int) {
    const HIP_vector_type old = *this;
    --*this;
    return old;
  }

  __WS_ANYWHERE __WS_CONSTEXPR T& operator[](unsigned i) {
    if constexpr (N > 3)
      if (i == 3) return this->w;
    if constexpr (N > 2)
      if (i == 2) return this->z;
    if constexpr (N > 1)
      if (i == 1) return this->y;
    return this->x;
  }
  __WS_ANYWHERE __WS_CONSTEXPR const T& operator[](unsigned i) const {
    return const_cast<HIP_vector_type&>(*this)[i];
  }
};

// The operators are templates, so that a program's own `operator+(float4, float4)` wins.
#define __WS_VECTOR HIP_vector_type<T, N>
#define __WS_VECTOR_OPERATOR(op)                                              \
  template <class T, unsigned N, class U>                                     \
  __WS_ANYWHERE __WS_VECTOR& operator op##=(__WS_VECTOR & a, const U& b) {    \
    const __WS_VECTOR other(b);                                               \
    if constexpr (N % 2 == 0)                                                 \
      a.data op##= other.data;                                                \
    else                                                                      \
      for (unsigned i = 0; i < N; ++i) a[i] op##= other[i];                   \
    return a;                                                                 \
  }                                                                           \
  template <class T, unsigned N, class U, class = decltype(__WS_VECTOR(U()))> \
  __WS_ANYWHERE __WS_VECTOR operator op(__WS_VECTOR a, const U& b) {          \
    return a op##= b;                                                         \
  }                                                                           \
  template <class T, unsigned N, class U, class = decltype(T(U()))>           \
  __WS_ANYWHERE __WS_VECTOR operator op(const U& a, __WS_VECTOR b) {          \
    return __WS_VECTOR(a) op b;                                               \
  }
__WS_VECTOR_OPERATOR(+)
__WS_VECTOR_OPERATOR(-)
__WS_VECTOR_OPERATOR(*)
__WS_VECTOR_OPERATOR(/)
__WS_VECTOR_OPERATOR(%)
__WS_VECTOR_OPERATOR(&)
__WS_VECTOR_OPERATOR(|)
__WS_VECTOR_OPERATOR(^)
__WS_VECTOR_OPERATOR(<<)
__WS_VECTOR_OPERATOR(>>)

template <class T, unsigned N>
__WS_ANYWHERE __WS_VECTOR operator-(__WS_VECTOR a) {
  for (unsigned i = 0; i < N; ++i) a[i] = -a[i];
  return a;
}

template <class T, unsigned N>
__WS_ANYWHERE __WS_VECTOR operator~(__WS_VECTOR a) {
  return a ^ ~T();
}

template <class T, unsigned N>
__WS_ANYWHERE bool operator==(const __WS_VECTOR& a, const __WS_VECTOR& b) {
  bool equal = true;
  for (unsigned i = 0; i < N; ++i) equal &= a[i] == b[i];
  return equal;
}

template <class T, unsigned N>
__WS_ANYWHERE bool operator!=(const __WS_VECTOR& a, const __WS_VECTOR& b) {
  return !(a == b);
}

// The makers are templates only to delay instantiating 48 classes until one is used.
#define __WS_VECTOR_TYPES(name, T)                               \
  using name##1 = HIP_vector_type<T, 1>;                         \
  using name##2 = HIP_vector_type<T, 2>;                         \
  using name##3 = HIP_vector_type<T, 3>;                         \
  using name##4 = HIP_vector_type<T, 4>;                         \
  template <class V = name##1>                                   \
  __WS_ANYWHERE constexpr V make_##name##1(T x) {                \
    return V(x);                                                 \
  }                                                              \
  template <class V = name##2>                                   \
  __WS_ANYWHERE constexpr V make_##name##2(T x, T y) {           \
    return V(x, y);                                              \
  }                                                              \
  template <class V = name##3>                                   \
  __WS_ANYWHERE constexpr V make_##name##3(T x, T y, T z) {      \
    return V(x, y, z);                                           \
  }                                                              \
  template <class V = name##4>                                   \
  __WS_ANYWHERE constexpr V make_##name##4(T x, T y, T z, T w) { \
    return V(x, y, z, w);                                        \
  }
__WS_VECTOR_TYPES(char, char)
__WS_VECTOR_TYPES(uchar, unsigned char)
__WS_VECTOR_TYPES(short, short)
__WS_VECTOR_TYPES(ushort, unsigned short)
__WS_VECTOR_TYPES(int, int)
__WS_VECTOR_TYPES(uint, unsigned)
__WS_VECTOR_TYPES(long, long)
__WS_VECTOR_TYPES(ulong, unsigned long)
__WS_VECTOR_TYPES(longlong, long long)
__WS_VECTOR_TYPES(ulonglong, unsigned long long)
__WS_VECTOR_TYPES(float, float)
__WS_VECTOR_TYPES(double, double)

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
