/* Left-packing: squeezes removed values out of a column and keeps the order of the rest. */
#pragma once

#include "base/core.h"
#include "base/simd.h"

/* Copies each of the `count` values at `from` whose bit in `removed` is clear to `to`, and returns
 * how many. `to` is `from`, lower in the same column, or apart from it. Both are read or written
 * in whole groups of 8, so they need room for `count` rounded up to that. */
SB_DECLARE_KERNEL(size_t, sb_pack_32,
                  (void *to, const void *from, const uint64_t *removed, size_t count));
SB_DECLARE_KERNEL(size_t, sb_pack_64,
                  (void *to, const void *from, const uint64_t *removed, size_t count));
