// What device code may use of the C and C++ runtimes.
#pragma once

#include <assert.h>
#include <stddef.h>

#include <wavesweep/warp.h>

__WS_DEVICE void* operator new(size_t, void* place) noexcept { return place; }
__WS_DEVICE void* operator new[](size_t, void* place) noexcept { return place; }
__WS_DEVICE void operator delete(void*, void*) noexcept {}
__WS_DEVICE void operator delete[](void*, void*) noexcept {}

extern "C" __device__ __attribute__((weak, noreturn)) inline void __cxa_pure_virtual() {
  __builtin_trap();
}

inline namespace __ws_libc {

[[noreturn]] __WS_DEVICE void abort() { __builtin_trap(); }
[[noreturn]] __WS_DEVICE void __trap() { __builtin_trap(); }

__WS_DEVICE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__WS_DEVICE void* memset(void* to, int value, size_t bytes) {
  return __builtin_memset(to, value, bytes);
}

// The heap only grows: free gives nothing back, and malloc returns null once it is used up.
__WS_DEVICE void* malloc(size_t bytes) {
  constexpr size_t capacity = 64 << 20;
  alignas(16) static char heap[capacity];
  static size_t used;
  if (bytes > capacity) return nullptr;
  const size_t start = __atomic_fetch_add(&used, (bytes + 15) & ~15ul, __ATOMIC_RELAXED);
  return start + bytes <= capacity ? heap + start : nullptr;
}
__WS_DEVICE void free(void*) {}

// printf appends to this buffer, which the host formats after the launch. A record is its number
// of values, the address of its format, and the values, each in 64 bits.
struct __ws_PrintBuffer {
  static constexpr unsigned long capacity = 1 << 20;
  unsigned long used;
  unsigned long words[capacity];
};

template <class T>
__WS_DEVICE unsigned long __ws_print_word(T value) {
  if constexpr (__is_floating_point(T)) {
    return __builtin_bit_cast(unsigned long, double(value));
  } else {
    return (unsigned long)value;
  }
}

// A template, so that only a program that prints has the buffer.
template <class = void>
__device__ __attribute__((used)) __ws_PrintBuffer __ws_print_buffer;

template <class Unused = void, class... T>
__WS_DEVICE int printf(const char* format, T... values) {
  __ws_PrintBuffer& buffer = __ws_print_buffer<Unused>;
  const unsigned long record[] = {sizeof...(T), __ws_print_word(format),
                                  __ws_print_word(values)...};
  constexpr unsigned long length = sizeof...(T) + 2;
  unsigned long position = __atomic_fetch_add(&buffer.used, length, __ATOMIC_RELAXED);
  if (position + length > buffer.capacity) return -1;
  for (unsigned long word : record) buffer.words[position++] = word;
  return 0;
}

template <class Unused = void>
[[noreturn]] __WS_DEVICE void __assert_fail(const char* test, const char* file, int line,
                                            const char* function) {
  if (__lane_id() == __builtin_ctzll(__activemask()))
    printf<Unused>("%s:%d: %s: assertion `%s' failed\n", file, line, function, test);
  __builtin_trap();
}

}  // namespace __ws_libc

namespace std {
using __ws_libc::abort, __ws_libc::memcpy, __ws_libc::memset, __ws_libc::printf;
using __ws_libc::malloc, __ws_libc::free;
}  // namespace std

__WS_DEVICE void* operator new(size_t bytes) { return __ws_libc::malloc(bytes); }
__WS_DEVICE void* operator new[](size_t bytes) { return __ws_libc::malloc(bytes); }
__WS_DEVICE void operator delete(void*) noexcept {}
__WS_DEVICE void operator delete[](void*) noexcept {}
__WS_DEVICE void operator delete(void*, size_t) noexcept {}
__WS_DEVICE void operator delete[](void*, size_t) noexcept {}
