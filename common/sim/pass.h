/* The block pass: takes each block through its whole tick while it is in the cache. */
#pragma once

#include "sim/engine.h"

/* Makes sure that there is working memory for that many threads. */
bool sb_pass_prepare(sb_engine *engine, unsigned workers);
void sb_pass_release(sb_engine *engine);

/* Moves, updates and compacts the blocks from `first` on, and fills in their reports. The shots of
 * the dead, and with `trails` those of the living, replace the engine's `children`. The store
 * needs tidying afterwards. */
void sb_pass(sb_engine *engine, size_t first, bool trails, sb_executor *executor);
