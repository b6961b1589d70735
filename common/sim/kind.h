/* The part of compiling a program that turns one kind's rules into its style and motion. */
#pragma once

#include "sim/program.h"

bool sb_kind_compile(sb_program *program, size_t kind, const sb_look *look, sb_error *error);
