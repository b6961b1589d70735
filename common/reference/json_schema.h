/* The JSON Schema (draft 7) of scene files, written from the same tables that the reader follows.
 * Text editors check and complete files with it. Each key also has an `x-block`, from which the
 * page makes its control: see client/web/src/blocks/schema.ts. Any thread may call. */
#pragma once

#include "base/buffer.h"

void sb_json_schema_write(sb_buffer *out);
