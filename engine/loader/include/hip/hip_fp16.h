// IEEE half precision.
#pragma once

#include <wavesweep/narrow_float.h>

__WS_NARROW_TYPES(__half, __half2, _Float16)
__WS_NARROW_CONVERSIONS(__half, __half2, half, half2)
__WS_NARROW_FUNCTIONS(__half, __half2)

using half = __half;
using half2 = __half2;
