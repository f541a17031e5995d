// The HIP device language, without ROCm.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <wavesweep/atomics.h>
#include <wavesweep/indices.h>
#include <wavesweep/math/functions.h>
#include <wavesweep/synchronization.h>
#include <wavesweep/vector_types.h>
#include <wavesweep/warp.h>
