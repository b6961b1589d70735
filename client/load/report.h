/* A load test's results as text, as JSON and as a chart. Each function appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "load/plan.h"

void sb_report_text(sb_buffer *out, const sb_load_result *result);

/* One line of a sweep's table; NULL gives its heading. */
void sb_report_row(sb_buffer *out, const sb_load_result *result);

/* The keys of a JSON object, without its braces. */
void sb_report_json(sb_buffer *out, const sb_load_result *result);

/* An SVG file: rate, tick time and latency against the load. `count` is at least 1. */
void sb_report_chart(sb_buffer *out, const sb_load_result *results, size_t count,
                     sb_load_axis axis);

/* The particles or viewers that the trial asked for. */
static inline double sb_load_size(const sb_load_result *result, sb_load_axis axis) {
    return axis == SB_VARY_VIEWERS ? result->viewers : result->asked_particles;
}
