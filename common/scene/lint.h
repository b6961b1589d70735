/* Finds what a file's keys allow one by one, but what together would silently do nothing. */
#pragma once

#include "scene/reader.h"

/* Looks at every item that the reader has read. */
bool sb_lint(const sb_reader *reader);
