// The HIP language, without ROCm. A file that is not compiled as HIP gets the host's part.
#pragma once
#include <wavesweep/hide_macros.h>

#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <hip/library_types.h>

#ifdef __WS_WHOLE_PROGRAM
#include <wavesweep/implied.h>
#endif

#ifdef __HIP__
#include <wavesweep/atomics.h>
#include <wavesweep/indices.h>
#include <wavesweep/intrinsics.h>
#include <wavesweep/libc.h>
#include <wavesweep/math/functions.h>
#include <wavesweep/synchronization.h>
#include <wavesweep/warp.h>
#endif

#include <wavesweep/restore_macros.h>
