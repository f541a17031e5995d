// float4, int2 and their kin, with element-wise operators.
#pragma once

template <class T, int N>
struct __ws_elements;
template <class T>
struct __ws_elements<T, 1> {
  T x;
};
template <class T>
struct alignas(2 * sizeof(T)) __ws_elements<T, 2> {
  T x, y;
};
template <class T>
struct __ws_elements<T, 3> {
  T x, y, z;
};
template <class T>
struct alignas(4 * sizeof(T)) __ws_elements<T, 4> {
  T x, y, z, w;
};

template <class T, unsigned N>
struct HIP_vector_type : __ws_elements<T, N> {
  using value_type = T;

  HIP_vector_type() = default;

  template <class... U, bool one_each = sizeof...(U) == N && (N > 1), char (*)[one_each] = nullptr>
  __WS_ANYWHERE constexpr HIP_vector_type(U... values) : __ws_elements<T, N>{T(values)...} {}

  template <class U, class = decltype(T(U()))>
  __WS_ANYWHERE constexpr HIP_vector_type(U value) : __ws_elements<T, N>{} {
    for (unsigned i = 0; i < N; ++i) (*this)[i] = T(value);
  }

  template <class U>
  __WS_ANYWHERE explicit HIP_vector_type(const HIP_vector_type<U, N>& other) {
    for (unsigned i = 0; i < N; ++i) (*this)[i] = T(other[i]);
  }

  __WS_ANYWHERE constexpr T& operator[](unsigned i) {
    if constexpr (N > 3)
      if (i == 3) return this->w;
    if constexpr (N > 2)
      if (i == 2) return this->z;
    if constexpr (N > 1)
      if (i == 1) return this->y;
    return this->x;
  }
  __WS_ANYWHERE constexpr const T& operator[](unsigned i) const {
    return const_cast<HIP_vector_type&>(*this)[i];
  }
};

// The operators are templates, so that a program's own `operator+(float4, float4)` wins.
#define __WS_VECTOR HIP_vector_type<T, N>
#define __WS_VECTOR_OPERATOR(op)                                              \
  template <class T, unsigned N, class U>                                     \
  __WS_ANYWHERE __WS_VECTOR& operator op##=(__WS_VECTOR & a, const U& b) {    \
    const __WS_VECTOR other(b);                                               \
    for (unsigned i = 0; i < N; ++i) a[i] op##= other[i];                     \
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
