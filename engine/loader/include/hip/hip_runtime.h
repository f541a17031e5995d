// The HIP device language, without ROCm.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <hip/hip_runtime_api.h>
#include <wavesweep/atomics.h>
#include <wavesweep/indices.h>
#include <wavesweep/intrinsics.h>
#include <wavesweep/libc.h>
#include <wavesweep/math/functions.h>
#include <wavesweep/synchronization.h>
#include <wavesweep/vector_types.h>
#include <wavesweep/warp.h>

#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 4
#define HIP_VERSION_PATCH 0
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000)
