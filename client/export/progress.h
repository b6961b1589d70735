/* A progress bar on standard error, drawn only when that is a terminal. One thread at a time. */
#pragma once

#include "base/core.h"

typedef struct {
    bool wanted, visible;
    uint64_t began_ns, drawn_ns;
} sb_progress;

sb_progress sb_progress_begin(void);

/* `done` goes from 0 to 1. Cheap to call often; work that ends at once shows no bar. */
void sb_progress_show(sb_progress *progress, double done);

void sb_progress_erase(sb_progress *progress);
