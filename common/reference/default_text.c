#include "reference/default_text.h"

#include <inttypes.h>

#include "base/memory.h"

static void put_fuzzy(sb_buffer *out, const char *before, double low, double high) {
    sb_buffer_printf(out, low == high ? "%s%.12g" : "%s%.12g..%.12g", before, low, high);
}

static void put_value(sb_buffer *out, const sb_field *field, const void *value) {
    const double *number = value;
    const uint8_t *byte = value;
    switch (field->type) {
    case SB_FIELD_BOOL:
        sb_buffer_text(out, *(const bool *)value ? "true" : "false");
        break;
    case SB_FIELD_INTEGER:
        sb_buffer_printf(out, "%" PRId64, *(const int64_t *)value);
        break;
    case SB_FIELD_CHOICE:
        sb_buffer_text(out, field->choices[*(const int *)value]);
        break;
    case SB_FIELD_NUMBER:
    case SB_FIELD_FUZZY:
        put_fuzzy(out, "", number[0], number[field->type == SB_FIELD_FUZZY]);
        break;
    case SB_FIELD_VECTOR:
        sb_buffer_printf(out, "[%.12g, %.12g, %.12g]", number[0], number[1], number[2]);
        break;
    case SB_FIELD_COLOR:
        sb_buffer_printf(out, "[%d, %d, %d, %d]", byte[0], byte[1], byte[2], byte[3]);
        break;
    case SB_FIELD_FUZZY_VECTOR:
        for (size_t axis = 0; axis < 3; axis++) {
            put_fuzzy(out, axis ? ", " : "[", number[2 * axis], number[2 * axis + 1]);
        }
        sb_buffer_text(out, "]");
        break;
    case SB_FIELD_FUZZY_COLOR:
        for (size_t channel = 0; channel < 4; channel++) {
            put_fuzzy(out, channel ? ", " : "[", number[channel], number[4 + channel]);
        }
        sb_buffer_text(out, "]");
        break;
    default:
        break;
    }
}

void sb_default_text_write(const sb_schema *schema, const sb_field *field, sb_buffer *out) {
    if (field->flags & (SB_FIELD_REQUIRED | SB_FIELD_LIST) || strstr(field->help, "by default")) {
        return;
    }
    char *defaults = sb_alloc(1, schema->size + 1);
    if (!defaults) {
        out->failed = true;
        return;
    }
    sb_schema_reset(schema, defaults);
    put_value(out, field, defaults + field->offset);
    sb_free(defaults);
}
