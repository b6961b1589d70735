/* The keys that `frame` messages of both encodings share. Pure; any thread. */
#pragma once

#include "wire/frame.h"
#include "wire/value.h"

enum { SB_FRAME_COUNT_MOST = 1 << 26, SB_FRAME_LINES_MOST = 1 << 20, SB_DIVISOR_MOST = 255 };

/* Opens the message with all of `frame` but its columns. The caller appends `more` keys. */
void sb_frame_header_write(sb_buffer *out, const sb_frame *frame, sb_encoding encoding,
                           size_t more);

/* Reads `message` into `document`, and into `frame` all but its columns and lines. */
bool sb_frame_header_read(sb_document *document, sb_bytes message, sb_frame *frame,
                          sb_error *error);

/* The `bin` called `name`, of `width` bytes for each of `count` values. Absent, its data is NULL.
 */
bool sb_frame_header_column(const sb_document *document, const char *name, size_t count,
                            size_t width, sb_bytes *column, sb_error *error);
