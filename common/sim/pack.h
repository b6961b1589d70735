/* Left-packing: squeezes removed values out of a column and keeps the order of the rest. */
#pragma once

#include "base/simd.h"
#include "sim/block.h"

/* Copies each of the `count` 32-bit values at `from` whose bit in `removed` is clear to `to`, and
 * returns how many. `to` is `from`, lower in the same column, or apart from it. Both are read or
 * written in whole groups of 8, so they need room for `count` rounded up to that. */
SB_DECLARE_KERNEL(size_t, sb_pack_32,
                  (void *to, const void *from, const uint64_t *removed, size_t count));

/* The same for every column of a block: appends the particles of `from` to `to`, which has room
 * for them, or squeezes `from` itself when the two are the same. Meanwhile it prefetches
 * `ahead`, the block that comes next, if any. */
SB_DECLARE_KERNEL(void, sb_pack_block,
                  (sb_block * to, const sb_block *from, const uint64_t *removed,
                   const sb_block *ahead));
