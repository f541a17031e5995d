// bfloat16, with the same functions as half.
#pragma once

#include <wavesweep/narrow_float.h>

__WS_NARROW_TYPES(__hip_bfloat16, __hip_bfloat162, __bf16)
__WS_NARROW_CONVERSIONS(__hip_bfloat16, __hip_bfloat162, bfloat16, bfloat162)
__WS_NARROW_FUNCTIONS(__hip_bfloat16, __hip_bfloat162)
