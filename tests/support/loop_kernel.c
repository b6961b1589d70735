#include "support/loop.h"

#include "base/wide.h"

void SB_KERNEL(loop_add_one)(double *values, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += SB_LANES64) {
        wide_f64_store(values + i, wide_f64_load(values + i) + 1);
    }
}
