#include "core/save.h"

#include <zstd.h>

static const char magic[8] = {'S', 'K', 'Y', 'B', 'S', 'A', 'V', 'E'};

/* Most of a world is doubles, which hardly compress: the level is chosen for speed. */
enum { LEVEL = -5, TRAILER_BYTES = 8 + 4 + 4 + 8 + 1 };

static bool compress(sb_bytes plain, sb_buffer *out) {
    size_t bound = ZSTD_compressBound(plain.size);
    uint8_t *place = sb_buffer_extend(out, bound);
    ZSTD_CCtx *context = place ? ZSTD_createCCtx() : NULL;
    if (!context) {
        return false;
    }
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, place, bound, plain.data, plain.size);
    ZSTD_freeCCtx(context);
    out->size -= ZSTD_isError(size) ? bound : bound - size;
    return !ZSTD_isError(size);
}

bool sb_save_pack(const sb_save *save, sb_buffer *plain, sb_buffer *out, sb_error *error) {
    size_t world_size = plain->size, yaml_size = strlen(save->yaml) + 1;
    sb_buffer_append(plain, save->recipe.data, save->recipe.size);
    sb_buffer_append(plain, save->yaml, yaml_size);
    sb_buffer_u64(plain, world_size);
    sb_buffer_u32(plain, (uint32_t)save->recipe.size);
    sb_buffer_u32(plain, (uint32_t)yaml_size);
    sb_buffer_u64(plain, save->seed);
    sb_buffer_u8(plain, save->paused);
    sb_buffer_append(out, magic, sizeof magic);
    sb_buffer_u32(out, SB_SAVE_VERSION);
    return (!plain->failed && compress(sb_buffer_bytes(plain), out)) || sb_fail_memory(error);
}

static bool decompress(sb_bytes frame, sb_buffer *plain, sb_error *error) {
    /* No zstd block holds more than 128 KiB or takes fewer than 4 bytes. */
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size < TRAILER_BYTES || size / (32 * SB_KIB) > frame.size) {
        return sb_fail(error, "the save is damaged: its size is wrong");
    }
    uint8_t *place = sb_buffer_extend(plain, size);
    if (!place) {
        return sb_fail_memory(error);
    }
    size_t result = ZSTD_decompress(place, size, frame.data, frame.size);
    return result == size || sb_fail(error, "the save is damaged: %s", ZSTD_getErrorName(result));
}

static bool split(sb_bytes plain, sb_save *save, sb_error *error) {
    sb_cursor parts = {{plain.data, plain.size - TRAILER_BYTES}};
    sb_cursor trailer = {{plain.data + parts.rest.size, TRAILER_BYTES}};
    save->world.size = sb_cursor_u64(&trailer);
    save->recipe.size = sb_cursor_u32(&trailer);
    size_t yaml_size = sb_cursor_u32(&trailer);
    save->seed = sb_cursor_u64(&trailer);
    save->paused = sb_cursor_u8(&trailer);
    save->world.data = sb_cursor_take(&parts, save->world.size);
    save->recipe.data = sb_cursor_take(&parts, save->recipe.size);
    save->yaml = (const char *)sb_cursor_take(&parts, yaml_size);
    return (!parts.failed && !parts.rest.size && yaml_size && !save->yaml[yaml_size - 1]) ||
           sb_fail(error, "the save is damaged: its parts do not add up");
}

bool sb_save_unpack(sb_bytes bytes, sb_buffer *plain, sb_save *save, sb_error *error) {
    sb_cursor cursor = {bytes};
    const uint8_t *start = sb_cursor_take(&cursor, sizeof magic);
    uint32_t version = sb_cursor_u32(&cursor);
    if (cursor.failed || memcmp(start, magic, sizeof magic) != 0) {
        return sb_fail(error, "the save is damaged, or is not a save");
    }
    if (version != SB_SAVE_VERSION) {
        return sb_fail(error, "the save has version %u, and this release reads version %d", version,
                       SB_SAVE_VERSION);
    }
    return decompress(cursor.rest, plain, error) && split(sb_buffer_bytes(plain), save, error);
}
