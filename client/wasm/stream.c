/* The exports that follow an input stream. Times are milliseconds on any clock. */
#include "inputs/reader.h"
#include "module.h"
#include "wire/frame_header.h"

static sb_input_reader *reader;

EXPORT bool open_reader(void) {
    reader = sb_input_reader_new((sb_input_reader_options){0});
    return reader;
}

/* The input is a key. */
EXPORT sb_input_result start(void) {
    sb_input_result result = sb_input_reader_start(reader, sb_module_input(), sb_module_error());
    sb_module_drop_input();
    return result;
}

/* The input is records. */
EXPORT sb_input_result add(bool prompt, double now_ms) {
    return sb_input_reader_add(reader, sb_module_input(), prompt, (uint64_t)(now_ms * 1e6),
                               sb_module_error());
}

EXPORT double due_ms(void) {
    uint64_t due_ns = sb_input_reader_due_ns(reader);
    return due_ns == UINT64_MAX ? INFINITY : (double)due_ns / 1e6;
}

EXPORT sb_input_result step(void) {
    return sb_input_reader_step(reader, sb_module_error());
}

EXPORT void stop(void) {
    sb_input_reader_stop(reader);
}

/* A plain frame's message without its columns and lines, which costs next to nothing. */
EXPORT const uint8_t *write_header(void) {
    const sb_frame *header = sb_input_reader_header(reader);
    if (!header) {
        return NULL;
    }
    sb_frame_header_write(sb_module_begin_output(), header, SB_ENCODING_PLAIN, 0);
    return sb_module_finish_output();
}

EXPORT const uint8_t *write_frame(void) {
    return sb_module_write_frame(sb_input_reader_frame(reader));
}
