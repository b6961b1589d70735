/* The page's engine as a WebAssembly module, and the bytes that pass between it and
 * client/web/src/engine/module.ts. An instance either follows an input stream (stream.c) or
 * previews an edit (preview.c). It has one thread. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "wire/frame.h"

#define EXPORT __attribute__((visibility("default")))

/* What the caller put where `reserve_input` said. A NUL follows it. */
sb_bytes sb_module_input(void);
void sb_module_drop_input(void);

sb_error *sb_module_error(void); /* For `last_error` and `error_line`. */

/* An export whose name starts with write_ returns its bytes, which last until the next; or NULL
 * when there is no world or memory is short. */
sb_buffer *sb_module_begin_output(void);
const uint8_t *sb_module_finish_output(void);

/* The rows, the columns that the scene has, and the frame's message, whose key `columns` says where
 * each begins. The last four bytes say where the message does. `frame` may be NULL. */
const uint8_t *sb_module_write_frame(const sb_frame *frame);
