/* When emitters fire, and how many particles each shot has. */
#pragma once

#include "sim/sim.h"

/* Runs the emitters that go by the clock, for tick `now`. */
void sb_emit(sb_sim *sim, sb_executor *executor);

/* The size of a shot for a parent whose life ran out, or for one step of a live one. `salt` tells
 * parents apart. These are pure, for any thread. */
uint32_t sb_emit_count(const sb_emitter *emitter, sb_random random, uint32_t salt);
uint32_t sb_emit_trail(const sb_emitter *emitter, sb_random random, uint32_t salt, uint64_t tick);
