/* The reference of scene files' keys, written from the same tables that the reader follows. Any
 * thread may call. */
#pragma once

#include "base/buffer.h"

/* Appends the whole page, as Markdown. */
void sb_reference_write(sb_buffer *out);
