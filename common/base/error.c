#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

bool sb_fail(sb_error *error, const char *format, ...) {
    if (error) {
        char raw[sizeof error->message];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(raw, sizeof raw, format, arguments);
        va_end(arguments);
        sb_text_printable(error->message, sizeof error->message, sb_text_bytes(raw));
        error->line = error->column = 0;
    }
    return false;
}

bool sb_fail_within(sb_error *error, const char *format, ...) {
    if (error) {
        sb_error cause = *error;
        char context[sizeof error->message];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(context, sizeof context, format, arguments);
        va_end(arguments);
        sb_fail(error, "%s: %s", context, cause.message);
        error->line = cause.line;
        error->column = cause.column;
    }
    return false;
}

bool sb_fail_memory(sb_error *error) {
    return sb_fail(error, "out of memory");
}
