/* Timing for benchmarks. A figure is a ratio of medians to a baseline from the same run, with the
 * two interleaved, since caches and neighbours move both. A missed target is reported and fails
 * nothing. */
#pragma once

#include "base/core.h"

typedef struct {
    void (*run)(void *context);
    void *context;
    double median_ns; /* The result: wall time for one call. */
    double cpu_ns;    /* The same in the process's CPU time. */
} measure_subject;

/* Takes turns: each subject runs once to warm the cache, then three times measured, `rounds`
 * times over. */
void measure_interleaved(measure_subject *subjects, size_t count, size_t rounds);

/* The baseline: a vectorised loop that adds 1 to each of 48 bytes' worth of doubles a particle. */
measure_subject measure_loop_new(size_t particles);
void measure_loop_free(measure_subject *loop);

void measure_heading(const char *title);

/* One line each: the figure, and for the last two the target and whether it was met. */
void measure_report(const char *what, double figure, const char *unit);
void measure_at_most(const char *what, double figure, double target, const char *unit);
void measure_at_least(const char *what, double figure, double target, const char *unit);
