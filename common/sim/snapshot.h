/* A simulation's whole state as bytes: for saves, hashes and moving particles to an edited scene.
 *
 * Version 1, little-endian:
 *   u32 version; u64 seed, tick, began, added, next id, dropped, non-finite, overflowed
 *   u32 columns (bits as in sb_column); u32 kinds, each a u32 length and a name
 *   u32 sources, each u64 calls, f64 carry, f64 next
 *   u32 updaters, each a u32 length and a name, then a u64 length and its own state
 *   u64 particles; then each column whole, in the order of its bit
 * Nothing in it depends on where blocks begin, or on the threads that ran. */
#pragma once

#include "sim/sim.h"

void sb_snapshot_write(const sb_sim *sim, sb_buffer *out);
uint64_t sb_snapshot_hash(const sb_sim *sim);

/* Reads into a new simulation, trusting nothing. With `resume`, and a program of the same shape, it
 * goes on bit for bit. Otherwise the program starts afresh among those old particles that can
 * finish under it: mortal ones, of a kind with the same name, in as many dimensions. */
bool sb_snapshot_read(sb_sim *sim, sb_bytes bytes, bool resume, sb_error *error);
