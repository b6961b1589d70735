#include "base/schema.h"

#include <stdio.h>
#include <string.h>

static bool is_zero(const char *bytes, size_t size) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

void sb_schema_reset(const sb_schema *schema, void *record) {
    if (schema->defaults) {
        memcpy(record, schema->defaults, schema->size);
    } else {
        memset(record, 0, schema->size);
    }
    for (const sb_field *field = schema->fields; field->name; field++) {
        char *member = (char *)record + field->offset;
        bool nested = field->type == SB_FIELD_RECORD && !(field->flags & SB_FIELD_LIST);
        if (nested && is_zero(member, field->schema->size)) {
            sb_schema_reset(field->schema, member);
        }
    }
}

size_t sb_field_size(const sb_field *field) {
    static const size_t sizes[] = {
        [SB_FIELD_BOOL] = sizeof(bool),       [SB_FIELD_INTEGER] = sizeof(int64_t),
        [SB_FIELD_NUMBER] = sizeof(double),   [SB_FIELD_TEXT] = sizeof(char *),
        [SB_FIELD_BINARY] = sizeof(sb_bytes), [SB_FIELD_CHOICE] = sizeof(int),
        [SB_FIELD_COLOR] = sizeof(sb_color),  [SB_FIELD_VECTOR] = sizeof(sb_vec),
    };
    if (field->type == SB_FIELD_RECORD) {
        return field->schema->size;
    }
    return field->type < SB_COUNT(sizes) ? sizes[field->type] : 0;
}

bool sb_field_allows(const sb_field *field, double number) {
    bool bounded = field->min != 0 || field->max != 0;
    if (!isfinite(number) || ((field->flags & SB_FIELD_POSITIVE) && number <= 0)) {
        return false;
    }
    return !bounded || (number >= field->min && number <= field->max);
}

const char *sb_field_range(const sb_field *field, char *out, size_t capacity) {
    bool positive = (field->flags & SB_FIELD_POSITIVE) && field->min <= 0;
    bool capped = (field->min != 0 || field->max != 0) && isfinite(field->max);
    if (positive && capped) {
        snprintf(out, capacity, "above 0 and at most %.15g", field->max);
    } else if (positive) {
        snprintf(out, capacity, "above 0");
    } else if (capped) {
        snprintf(out, capacity, "from %.15g to %.15g", field->min, field->max);
    } else if (field->max != 0) {
        snprintf(out, capacity, "at least %.15g", field->min);
    } else {
        snprintf(out, capacity, "finite");
    }
    return out;
}
