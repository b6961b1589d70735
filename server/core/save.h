/* A room as bytes. Any thread may call.
 *
 *   "SKYBSAVE"  u32 version  one zstd frame, with its size and checksum, of:
 *       the world (sb_world_save), the recipe, the scene's YAML with a NUL,
 *       u64 size of the world, u32 size of the recipe, u32 size of the YAML, u64 seed, u8 paused
 *
 * Numbers are little-endian. The sizes come last so that the world need not be moved. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { SB_SAVE_VERSION = 1 };

typedef struct {
    sb_bytes world, recipe;
    const char *yaml;
    uint64_t seed;
    bool paused;
} sb_save;

/* `plain` holds the world, and gets the rest of `save` appended. */
bool sb_save_pack(const sb_save *save, sb_buffer *plain, sb_buffer *out, sb_error *error);

/* `save` then points into `plain`. */
bool sb_save_unpack(sb_bytes bytes, sb_buffer *plain, sb_save *save, sb_error *error);
