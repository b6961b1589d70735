#include "cli/print.h"

#include <stdio.h>

#include "platform/log.h"

int sb_print_result(const char *program, sb_buffer *text) {
    fputs(sb_buffer_string(text), stdout);
    bool failed = text->failed;
    sb_buffer_free(text);
    return failed ? sb_complain(program, SB_EXIT_FAILED, "out of memory") : SB_EXIT_DONE;
}
