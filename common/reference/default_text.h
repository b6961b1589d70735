/* What a key that is left out stands for, as a scene file would write it. Any thread may call. */
#pragma once

#include "base/buffer.h"
#include "base/schema.h"

/* Appends nothing for a key that is required, is a list or a text, or whose help tells it. */
void sb_default_text_write(const sb_schema *schema, const sb_field *field, sb_buffer *out);
