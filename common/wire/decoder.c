#include "wire/decoder.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "wire/delta/replay.h"
#include "wire/frame_header.h"
#include "wire/plain.h"

enum { DERIVED_A_TASK = 16384 };

typedef enum { HOLDS_NOTHING, HOLDS_PLAIN, HOLDS_DELTA, HOLDS_CAPTURE } holding;

struct sb_decoder {
    holding holds;
    bool derived; /* The frame's columns are filled in. */
    sb_frame frame;
    sb_model model;
    sb_particle_list particles;
    sb_replay replay;
    sb_executor *executor;
    sb_document document;
    sb_buffer columns[SB_PLAIN_COUNT], lines;
};

sb_decoder *sb_decoder_new(void) {
    return sb_alloc(1, sizeof(sb_decoder));
}

void sb_decoder_free(sb_decoder *decoder) {
    if (!decoder) {
        return;
    }
    for (int column = 0; column < SB_PLAIN_COUNT; column++) {
        sb_buffer_free(&decoder->columns[column]);
    }
    sb_buffer_free(&decoder->lines);
    sb_replay_free(&decoder->replay);
    sb_particle_list_free(&decoder->particles);
    sb_document_free(&decoder->document);
    sb_free(decoder);
}

void sb_decoder_set_executor(sb_decoder *decoder, sb_executor *executor) {
    decoder->executor = executor;
}

/* Copies, because a message's bytes are unaligned and may not outlive the call. */
static void *hold(sb_buffer *buffer, sb_bytes bytes) {
    sb_buffer_clear(buffer);
    sb_buffer_append(buffer, bytes.data, bytes.size);
    return buffer->failed ? NULL : buffer->data;
}

static void show(sb_frame *frame, void *const columns[SB_PLAIN_COUNT]) {
    for (int axis = 0; axis < 3; axis++) {
        frame->position[axis] = columns[SB_PLAIN_X + axis];
        frame->velocity[axis] = columns[SB_PLAIN_DX + axis];
    }
    frame->color = columns[SB_PLAIN_COLOR];
    frame->size = columns[SB_PLAIN_SIZE];
    frame->blend = columns[SB_PLAIN_BLEND];
    frame->material = columns[SB_PLAIN_MATERIAL];
    frame->essential = columns[SB_PLAIN_ESSENTIAL];
    frame->angle = columns[SB_PLAIN_ANGLE];
    frame->progress = columns[SB_PLAIN_PROGRESS];
}

static bool read_plain(sb_decoder *decoder, sb_error *error) {
    void *columns[SB_PLAIN_COUNT] = {0};
    for (sb_plain_column column = 0; column < SB_PLAIN_COUNT; column++) {
        const sb_plain_layout *layout = &sb_plain_layouts[column];
        sb_bytes bytes;
        if (!sb_frame_header_column(&decoder->document, layout->key, decoder->frame.count,
                                    layout->width, &bytes, error)) {
            return false;
        }
        if (!bytes.data && sb_plain_has(column, 0, 0)) {
            return sb_fail(error, "a frame lacks \"%s\"", layout->key);
        }
        columns[column] = bytes.data ? hold(&decoder->columns[column], bytes) : NULL;
        if (bytes.data && !columns[column]) {
            return sb_fail_memory(error);
        }
    }
    if (!columns[SB_PLAIN_DX] != !columns[SB_PLAIN_DY] ||
        !columns[SB_PLAIN_DZ] != !(columns[SB_PLAIN_DX] && columns[SB_PLAIN_Z])) {
        return sb_fail(error, "a frame must have a velocity on each of its axes or on none");
    }
    show(&decoder->frame, columns);
    decoder->holds = HOLDS_PLAIN;
    decoder->derived = true;
    return true;
}

/* Done while failure can still be reported. Memory that is never derived into stays untouched. */
static bool reserve_derived(sb_decoder *decoder) {
    for (sb_plain_column column = SB_PLAIN_COLOR; column < SB_PLAIN_COUNT; column++) {
        sb_buffer_clear(&decoder->columns[column]);
        if (sb_plain_has(column, decoder->model.shows, decoder->frame.tier) &&
            !sb_buffer_extend(&decoder->columns[column],
                              decoder->frame.count * sb_plain_layouts[column].width)) {
            return false;
        }
    }
    decoder->derived = false;
    return true;
}

static void derive_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    const sb_decoder *decoder = context;
    size_t first = index * DERIVED_A_TASK;
    sb_particle_list part =
        sb_particle_list_slice(&decoder->particles, SB_ATTRIBUTES_ALL, first,
                               SB_MIN(DERIVED_A_TASK, decoder->particles.count - first));
    void *columns[SB_PLAIN_COUNT] = {0};
    for (sb_plain_column column = SB_PLAIN_COLOR; column < SB_PLAIN_COUNT; column++) {
        if (sb_plain_has(column, decoder->model.shows, decoder->frame.tier)) {
            columns[column] =
                decoder->columns[column].data + first * sb_plain_layouts[column].width;
        }
    }
    sb_plain_derive(&part, decoder->model.styles, columns);
}

static void derive(sb_decoder *decoder) {
    const sb_particle_list *particles = &decoder->particles;
    void *columns[SB_PLAIN_COUNT] = {0};
    memcpy(columns, particles->fields, SB_PLAIN_COLOR * sizeof *columns);
    bool only_color = true;
    for (sb_plain_column column = SB_PLAIN_COLOR; column < SB_PLAIN_COUNT; column++) {
        if (sb_plain_has(column, decoder->model.shows, decoder->frame.tier)) {
            columns[column] = decoder->columns[column].data;
            only_color &= column == SB_PLAIN_COLOR;
        }
    }
    if (only_color && sb_model_keeps_colors(&decoder->model)) {
        columns[SB_PLAIN_COLOR] = particles->color;
    } else {
        size_t tasks = sb_chunks_for(particles->count, DERIVED_A_TASK);
        sb_execute(tasks > 1 ? decoder->executor : NULL, tasks, derive_task, decoder);
    }
    show(&decoder->frame, columns);
    decoder->derived = true;
}

static bool fail_damaged(const sb_frame *frame, const char *why, sb_error *error) {
    return sb_fail(error, "the frame of tick %" PRIu64 " is damaged: %s", frame->tick, why);
}

static bool read_delta(sb_decoder *decoder, sb_error *error) {
    const sb_frame *frame = &decoder->frame;
    sb_cursor in = {0};
    if (!sb_value_binary(sb_value_find(&decoder->document.root, "data"), &in.rest)) {
        return fail_damaged(frame, "\"data\" is not binary", error);
    }
    uint32_t check = sb_cursor_u32(&in);
    if (in.failed || check != SB_PICK(sb_delta_check)(in.rest)) {
        return fail_damaged(frame, "its check does not match", error);
    }
    if (frame->key) {
        if (!sb_model_read(&decoder->model, &in)) {
            return fail_damaged(frame, "its model is malformed", error);
        }
        decoder->particles.count = 0;
        if (!sb_particle_list_reserve(&decoder->particles, decoder->model.fields, 0)) {
            return sb_fail_memory(error);
        }
    }
    sb_replayed result =
        sb_replay_frame(&decoder->replay, &decoder->model, &decoder->particles, in.rest,
                        frame->key ? 0 : frame->divisor, frame->count, decoder->executor);
    if (result == SB_REPLAYED_DAMAGED) {
        return fail_damaged(frame, "its records are malformed or miss its count", error);
    }
    if (result == SB_REPLAYED_NO_MEMORY || !reserve_derived(decoder)) {
        return sb_fail_memory(error);
    }
    decoder->holds = HOLDS_DELTA;
    return true;
}

static bool read_lines(sb_decoder *decoder, sb_error *error) {
    const msgpack_object *found = sb_value_find(&decoder->document.root, "lines");
    sb_bytes bytes = {0};
    if (found && (!sb_value_binary(found, &bytes) || bytes.size % sizeof(sb_line) != 0)) {
        return sb_fail(error, "a frame's \"lines\" must be binary, %zu bytes each",
                       sizeof(sb_line));
    }
    const msgpack_object *count = sb_value_find(&decoder->document.root, "kept_lines");
    sb_buffer *lines = &decoder->lines;
    uint64_t kept = 0;
    size_t held = decoder->frame.key ? 0 : lines->size / sizeof(sb_line);
    if (count && (!sb_value_unsigned(count, &kept) || kept > held ||
                  kept + bytes.size / sizeof(sb_line) > SB_FRAME_LINES_MOST)) {
        return sb_fail(error, "a frame's \"kept_lines\" is out of range");
    }
    lines->size = kept * sizeof(sb_line);
    lines->failed = false;
    sb_buffer_append(lines, bytes.data, bytes.size);
    decoder->frame.line_count = lines->size / sizeof(sb_line);
    decoder->frame.lines = (const sb_line *)lines->data;
    return !lines->failed || sb_fail_memory(error);
}

bool sb_decoder_read(sb_decoder *decoder, sb_bytes message, sb_error *error) {
    sb_frame *frame = &decoder->frame;
    bool chained = decoder->holds == HOLDS_DELTA;
    uint64_t due = frame->tick + frame->divisor;
    unsigned tier = frame->tier, divisor = frame->divisor;
    decoder->holds = HOLDS_NOTHING;
    if (!sb_frame_header_read(&decoder->document, message, frame, error) ||
        !read_lines(decoder, error)) {
        return false;
    }
    if (!frame->key &&
        !(chained && frame->tick == due && frame->tier == tier && frame->divisor == divisor)) {
        return sb_fail(error, "the frame of tick %" PRIu64 " needs one that was not read",
                       frame->tick);
    }
    return sb_value_find(&decoder->document.root, "data") ? read_delta(decoder, error)
                                                          : read_plain(decoder, error);
}

const sb_frame *sb_decoder_frame(sb_decoder *decoder) {
    if (decoder->holds == HOLDS_NOTHING) {
        return NULL;
    }
    if (!decoder->derived) {
        derive(decoder);
    }
    return &decoder->frame;
}

sb_key_draft *sb_decoder_key(sb_decoder *decoder) {
    const sb_particle_list *particles = &decoder->particles;
    sb_chunks chunks = {0};
    if (decoder->holds != HOLDS_DELTA ||
        !sb_chunks_begin(&chunks, 1 + sb_chunks_for(particles->count, SB_RECORD_MOST))) {
        return NULL;
    }
    sb_chunk *chunk = chunks.chunks;
    sb_model_write(&decoder->model, &chunk->records);
    for (size_t first = 0; first < particles->count; first += SB_RECORD_MOST) {
        sb_particle_list part = sb_particle_list_slice(
            particles, SB_ATTRIBUTES_ALL, first, SB_MIN(SB_RECORD_MOST, particles->count - first));
        sb_record_write_states(&(++chunk)->records, &decoder->model, &part);
    }
    return sb_key_draft_new(decoder->frame, &chunks);
}

const sb_frame *sb_decoder_capture(sb_decoder *decoder, const sb_view *view) {
    decoder->holds = HOLDS_NOTHING;
    decoder->frame = (sb_frame){
        .tick = view->tick,
        .count = view->count,
        .total = view->count,
        .key = true,
        .divisor = 1,
        .line_count = view->line_count,
        .lines = hold(&decoder->lines,
                      (sb_bytes){(const uint8_t *)view->lines, view->line_count * sizeof(sb_line)}),
    };
    sb_model_describe(&decoder->model, view, false);
    decoder->particles.count = 0;
    if (!decoder->frame.lines || !reserve_derived(decoder) ||
        !sb_particle_list_reserve(&decoder->particles, decoder->model.fields, view->count)) {
        return NULL;
    }
    decoder->particles.count = view->count;
    decoder->particles.kinds = 0;
    SB_PICK(sb_particle_list_gather)(&decoder->particles, &(sb_view_cursor){view});
    decoder->holds = HOLDS_CAPTURE;
    return sb_decoder_frame(decoder);
}
