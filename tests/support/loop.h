/* The benchmarks' baseline loop. */
#pragma once

#include "base/core.h"
#include "base/simd.h"

/* `count` is a multiple of 4. */
SB_DECLARE_KERNEL(void, loop_add_one, (double *values, size_t count));
