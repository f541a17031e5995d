#pragma once

#ifdef __cplusplus
#include <wavesweep/prelude.h>
#include <wavesweep/vector_types.h>
#endif
