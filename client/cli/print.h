/* A command's whole result, on standard output. */
#pragma once

#include "base/buffer.h"

/* Prints and frees `text`. Returns the exit status: a failure if memory ran out in making it. */
int sb_print_result(const char *program, sb_buffer *text);
