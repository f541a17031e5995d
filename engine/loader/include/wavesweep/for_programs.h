// Read first when a whole program is compiled. It uses the system's C++ library, as under ROCm.
#pragma once
#pragma clang system_header

#include <wavesweep/prelude.h>

// From GCC 15 on, libstdc++ checks its preconditions in code that is not optimised.
namespace std {
__WS_DEVICE void __glibcxx_assert_fail(const char*, int, const char*, const char*) noexcept {
  __builtin_trap();
}
}  // namespace std

#include <limits>
#include <type_traits>
#include <utility>
#if __has_include(<bits/stl_algobase.h>)
#include <bits/stl_algobase.h>
#endif

// libstdc++'s math functions are constexpr, so device code would call them in place of ours.
#pragma clang attribute push(__attribute__((host)), apply_to = function)
#include <cmath>
#include <cstdlib>
#pragma clang attribute pop

#include <wavesweep/libc.h>
#include <wavesweep/math/functions.h>
