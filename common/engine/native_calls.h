/* Calls the code of a scene in C (skyburst.h), and adds what that asks for. Both do nothing in any
 * other scene. One thread at a time. */
#pragma once

#include "sim/sim.h"

typedef enum { SB_ON_MOVE, SB_ON_PRESS, SB_ON_HOLD } sb_trigger;

void sb_native_tick(sb_sim *sim);
void sb_native_point(sb_sim *sim, const sb_pointer_state *pointer, sb_trigger when);
