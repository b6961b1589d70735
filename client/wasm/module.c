#include "module.h"

#include "base/memory.h"
#include "inputs/record.h"
#include "wire/frame_header.h"

/* Past this the page takes deltas, well before a phone would close it. */
#define MEMORY_LIMIT (512 * SB_MIB)

/* The instance is the object. */
static struct {
    sb_buffer input, output;
    sb_error error;
} module;

/* Before any other. Returns the engine's id. */
EXPORT const char *open_module(void) {
    sb_memory_set_limit(MEMORY_LIMIT);
    return sb_engine_id;
}

sb_error *sb_module_error(void) {
    return &module.error;
}

/* Why the last call that failed did, and at which line of a scene, or 0. */
EXPORT const char *last_error(void) {
    return module.error.message;
}

EXPORT int error_line(void) {
    return module.error.line;
}

/* Where the caller puts the bytes for the next call that takes some; NULL when memory is short. */
EXPORT uint8_t *reserve_input(size_t size) {
    sb_buffer_clear(&module.input);
    uint8_t *place = sb_buffer_extend(&module.input, size + 1);
    if (place) {
        place[size] = 0;
    }
    return place;
}

sb_bytes sb_module_input(void) {
    return (sb_bytes){module.input.data, module.input.size - 1};
}

void sb_module_drop_input(void) {
    sb_buffer_free(&module.input);
}

EXPORT size_t output_size(void) {
    return module.output.size;
}

sb_buffer *sb_module_begin_output(void) {
    sb_buffer_clear(&module.output);
    return &module.output;
}

const uint8_t *sb_module_finish_output(void) {
    return module.output.failed ? NULL : module.output.data;
}

/* As the page draws them: position, velocity, colour and a spare word. */
static inline __attribute__((always_inline)) void fill_rows(const sb_frame *frame, int axes,
                                                            float *restrict row) {
    const sb_frame from = *frame; /* A copy, which the stores cannot alias. */
    for (size_t i = 0; i < from.count; i++, row += 2 * axes + 2) {
        for (int axis = 0; axis < axes; axis++) {
            row[axis] = from.position[axis][i];
            row[axes + axis] = from.velocity[axis][i];
        }
        const uint32_t words[2] = {((const uint32_t *)from.color)[i]};
        memcpy(row + 2 * axes, words, sizeof words);
    }
}

const uint8_t *sb_module_write_frame(const sb_frame *frame) {
    sb_buffer *out = sb_module_begin_output();
    int axes = frame && frame->position[2] ? 3 : 2;
    void *rows = frame ? sb_buffer_extend(out, frame->count * (2 * (size_t)axes + 2) * 4) : NULL;
    if (!rows) {
        return NULL;
    }
    axes == 3 ? fill_rows(frame, 3, rows) : fill_rows(frame, 2, rows);

    struct {
        const char *name;
        const void *values;
        size_t width, offset;
    } columns[] = {{"size", frame->size, 4},
                   {"angle", frame->angle, 4},
                   {"progress", frame->progress, 4},
                   {"blend", frame->blend, 1},
                   {"material", frame->material, 1}};
    size_t present = 0;
    for (size_t c = 0; c < SB_COUNT(columns); c++) {
        if (columns[c].values) {
            columns[c].offset = out->size;
            sb_buffer_append(out, columns[c].values, frame->count * columns[c].width);
            columns[present++] = columns[c];
        }
    }
    size_t message = out->size;
    sb_frame_header_write(out, frame, SB_ENCODING_PLAIN, 2);
    sb_put_text(out, "axes");
    sb_put_integer(out, axes);
    sb_put_text(out, "columns");
    sb_put_map(out, present);
    for (size_t c = 0; c < present; c++) {
        sb_put_text(out, columns[c].name);
        sb_put_unsigned(out, columns[c].offset);
    }
    sb_buffer_u32(out, (uint32_t)message);
    return sb_module_finish_output();
}
