// What device code may use of the C and C++ runtimes.
#pragma once

#include <assert.h>
#include <stddef.h>

__WS_DEVICE void* operator new(size_t, void* place) noexcept { return place; }
__WS_DEVICE void* operator new[](size_t, void* place) noexcept { return place; }
__WS_DEVICE void operator delete(void*, void*) noexcept {}
__WS_DEVICE void operator delete[](void*, void*) noexcept {}

extern "C" __device__ __attribute__((weak, noreturn)) inline void __cxa_pure_virtual() {
  __builtin_trap();
}

inline namespace __ws_libc {

[[noreturn]] __WS_DEVICE void abort() { __builtin_trap(); }
__WS_SPARE_DEVICE void __trap [[noreturn]] () { __builtin_trap(); }

__WS_DEVICE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__WS_DEVICE void* memset(void* to, int value, size_t bytes) {
  return __builtin_memset(to, value, bytes);
}

// Blocks have a power of two of bytes after their header, and free ones wait in a stack for each
// size. A link holds an address, below a count of changes that keeps a stale swap from succeeding.
struct alignas(16) __ws_Block {
  static constexpr unsigned long change = 1ul << 48;
  unsigned long next, order;

  static __WS_DEVICE __ws_Block* at(unsigned long link) { return (__ws_Block*)(link % change); }
  static __WS_DEVICE unsigned long* stack(unsigned order) {
    static unsigned long tops[32];
    return tops + order;
  }
  static __WS_DEVICE bool swap(unsigned order, unsigned long& top, unsigned long link) {
    const unsigned long changed = top - top % change + change + link % change;
    return __atomic_compare_exchange_n(stack(order), &top, changed, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
  }
};

__WS_DEVICE void* malloc(size_t bytes) {
  constexpr size_t capacity = 1 << 30;
  alignas(16) static char heap[capacity];
  static size_t used;
  if (bytes > capacity / 2) return nullptr;
  const unsigned order = bytes > 16 ? 64 - __builtin_clzl(bytes - 1) : 4;
  unsigned long top = __atomic_load_n(__ws_Block::stack(order), __ATOMIC_ACQUIRE);
  while (__ws_Block* block = __ws_Block::at(top))
    if (__ws_Block::swap(order, top, block->next)) return block + 1;
  const size_t size = sizeof(__ws_Block) + (1ul << order);
  const size_t start = __atomic_fetch_add(&used, size, __ATOMIC_RELAXED);
  return start + size <= capacity ? new (heap + start) __ws_Block{0, order} + 1 : nullptr;
}

__WS_DEVICE void free(void* pointer) {
  if (!pointer) return;
  __ws_Block* block = (__ws_Block*)pointer - 1;
  unsigned long top = __atomic_load_n(__ws_Block::stack(block->order), __ATOMIC_RELAXED);
  do block->next = top;
  while (!__ws_Block::swap(block->order, top, (unsigned long)block));
}

// printf appends to this buffer, which the host formats after the launch. A record is its number
// of values and its stream, then the address of its format and the values, each in 64 bits.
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

template <class Unused = void, unsigned long stream = 1, class... T>
__WS_DEVICE int printf(const char* format, T... values) {
  __ws_PrintBuffer& buffer = __ws_print_buffer<Unused>;
  const unsigned long record[] = {stream << 32 | sizeof...(T), __ws_print_word(format),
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
  const unsigned lane = __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
  if (lane == __builtin_amdgcn_readfirstlane(lane))
    printf<Unused, 2>("%s:%d: %s: Device-side assertion `%s' failed.\n", file, line, function,
                      test);
  __builtin_trap();
}

}  // namespace __ws_libc

namespace std {
using __ws_libc::abort, __ws_libc::memcpy, __ws_libc::memset, __ws_libc::printf;
using __ws_libc::malloc, __ws_libc::free;
}  // namespace std

__WS_DEVICE void* operator new(size_t bytes) { return __ws_libc::malloc(bytes); }
__WS_DEVICE void* operator new[](size_t bytes) { return __ws_libc::malloc(bytes); }
__WS_DEVICE void operator delete(void* pointer) noexcept { __ws_libc::free(pointer); }
__WS_DEVICE void operator delete[](void* pointer) noexcept { __ws_libc::free(pointer); }
__WS_DEVICE void operator delete(void* pointer, size_t) noexcept { __ws_libc::free(pointer); }
__WS_DEVICE void operator delete[](void* pointer, size_t) noexcept { __ws_libc::free(pointer); }
