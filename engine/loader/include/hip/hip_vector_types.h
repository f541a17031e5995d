#pragma once
#include <wavesweep/hide_macros.h>

#ifdef __cplusplus
#include <wavesweep/prelude.h>
#include <wavesweep/vector_types.h>
#endif

#include <wavesweep/restore_macros.h>
