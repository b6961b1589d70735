/* One measurement: ramps a crowd into a room, lets it settle, and counts for a while. */
#pragma once

#include "load/plan.h"

/* Runs a loop of its own, with a progress line when standard error is a terminal. SIGINT and
 * SIGTERM end it early. False when nothing could be measured. */
bool sb_trial_run(const sb_load_plan *plan, const sb_address *address, const char *token,
                  sb_load_result *result, sb_error *error);
