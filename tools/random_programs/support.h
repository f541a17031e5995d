// What random programs are made of. It builds for the GPU and for the host, and gives every
// operation one defined result, so that the two must agree bit for bit.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define INLINE static __device__ __forceinline__
#define CALLED static __device__ __attribute__((noinline))
#else
#define INLINE static inline
#define CALLED static
#endif

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
using f16 = _Float16;
using f32 = float;
using f64 = double;
typedef i16 i16x2 __attribute__((ext_vector_type(2)));
typedef u16 u16x2 __attribute__((ext_vector_type(2)));
typedef f16 f16x2 __attribute__((ext_vector_type(2)));
typedef f32 f32x2 __attribute__((ext_vector_type(2)));

// The inputs hold INPUT_BYTES of edge and random values for each type.
struct Thread {
  u32 id;
  const u8* inputs;
  const u64* shared_before;  // what each thread left in LDS in the previous phase
  u64* shared_own;
  u64* shared_totals;
  u64* global_totals;
  u64* outputs;  // this thread's, in this phase
};

// NaNs may differ in sign and payload, so none may show its bits, and none may signal.
template <class T>
INLINE T hide_nan(T x) {
  return x != x ? T(123) : x;
}
template <class T>
INLINE T quiet(T x) {
  return x != x ? T(__builtin_nanf("")) : x;
}

template <class To, class From>
INLINE To reinterpret(From x) {
  return quiet(__builtin_bit_cast(To, hide_nan(x)));
}

template <class T>
INLINE T load(const void* base, u32 offset) {
  T value;
  __builtin_memcpy(&value, (const u8*)base + offset, sizeof(T));
  return quiet(value);
}

template <class T>
INLINE void store(void* base, u32 offset, T value) {
  value = hide_nan(value);
  __builtin_memcpy((u8*)base + offset, &value, sizeof(T));
}

template <class T>
INLINE T input(const Thread& t, u32 table, u32 index) {
  return ((const T*)(t.inputs + table * INPUT_BYTES))[index % (INPUT_BYTES / 8)];
}

template <class T>
INLINE bool can_divide(T y) {
  return y != 0 && y != T(-1);
}
template <class T>
INLINE T quotient(T x, T y) {
  return can_divide(y) ? x / y : x;
}
template <class T>
INLINE T modulo(T x, T y) {
  return can_divide(y) ? x % y : x;
}

template <class To, class From>
INLINE To to_integer(From x) {
  constexpr bool is_signed = To(-1) < 0;
  constexpr f32 limit = f32(1ul << (8 * sizeof(To) - 1)) * (is_signed ? 1 : 2);
  return x > (is_signed ? -limit : -1.0f) && x < limit ? To(x) : To(7);
}

template <class T>
INLINE T smaller(T x, T y) {
  return x < y ? x : y;
}
template <class T>
INLINE T larger(T x, T y) {
  return x > y ? x : y;
}
// Adding zero hides which of +0 and -0 was chosen.
template <class T>
INLINE T float_min(T x, T y) {
  return T(__builtin_fminf(x, y)) + T(0);
}
template <class T>
INLINE T float_max(T x, T y) {
  return T(__builtin_fmaxf(x, y)) + T(0);
}
INLINE f64 float_min(f64 x, f64 y) { return __builtin_fmin(x, y) + 0; }
INLINE f64 float_max(f64 x, f64 y) { return __builtin_fmax(x, y) + 0; }

template <class T>
INLINE T saturating_add(T x, T y) {
  return __builtin_elementwise_add_sat(_BitInt(8 * sizeof(T))(x), _BitInt(8 * sizeof(T))(y));
}
template <class T>
INLINE T saturating_subtract(T x, T y) {
  return x > y ? x - y : 0;
}
template <class T>
INLINE bool sum_overflows(T x, T y) {
  return __builtin_add_overflow(x, y, &x);
}
template <class T>
INLINE bool product_overflows(T x, T y) {
  return __builtin_mul_overflow(x, y, &x);
}

INLINE u32 leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
INLINE u32 leading_zeros(u64 x) { return x ? __builtin_clzl(x) : 64; }
INLINE u32 trailing_zeros(u32 x) { return x ? __builtin_ctz(x) : 32; }
INLINE u32 trailing_zeros(u64 x) { return x ? __builtin_ctzl(x) : 64; }

// A pointer of unknown origin makes the compiler use flat instructions.
CALLED u64 exchange(u64* anywhere, u64 value) {
  const u64 old = *anywhere;
  *anywhere = value;
  return old;
}

CALLED u32 recurse(u32 depth, u32 x) {
  return depth == 0 ? x : recurse(depth - 1, x * 3 + 1) ^ (x & 1 ? recurse(depth / 2, x >> 1) : x);
}

INLINE Thread thread_in_phase(u32 id, u32 phase, const u8* inputs, u64* outputs, u64* shared) {
  return {id,
          inputs,
          shared + phase * THREADS,
          shared + (phase + 1) * THREADS + id,
          shared + 3 * THREADS,
          outputs + 2 * THREADS * OUTPUTS,
          outputs + (phase * THREADS + id) * OUTPUTS};
}

#ifdef __HIP__
#define PROGRAM(name, first, second)                                                           \
  extern "C" __global__ __launch_bounds__(THREADS) void name(const u8* inputs, u64* outputs) { \
    __shared__ u64 shared[3 * THREADS + TOTALS];                                               \
    const u32 id = threadIdx.x;                                                                \
    for (u32 i = id; i < 3 * THREADS + TOTALS; i += THREADS) shared[i] = i;                    \
    __syncthreads();                                                                           \
    first(thread_in_phase(id, 0, inputs, outputs, shared));                                    \
    __syncthreads();                                                                           \
    second(thread_in_phase(id, 1, inputs, outputs, shared));                                   \
    __syncthreads();                                                                           \
    if (id < TOTALS) outputs[2 * THREADS * OUTPUTS + TOTALS + id] = shared[3 * THREADS + id];  \
  }
#else
#define PROGRAM(name, first, second)                                                              \
  extern "C" void name(const u8* inputs, u64* outputs) {                                          \
    u64 shared[3 * THREADS + TOTALS];                                                             \
    for (u32 i = 0; i < 3 * THREADS + TOTALS; ++i) shared[i] = i;                                 \
    for (u32 id = 0; id < THREADS; ++id) first(thread_in_phase(id, 0, inputs, outputs, shared));  \
    for (u32 id = 0; id < THREADS; ++id) second(thread_in_phase(id, 1, inputs, outputs, shared)); \
    for (u32 id = 0; id < TOTALS; ++id)                                                           \
      outputs[2 * THREADS * OUTPUTS + TOTALS + id] = shared[3 * THREADS + id];                    \
  }
#endif
