/* The particles that go into one frame, cut into pieces for threads. Everything is borrowed. */
#pragma once

#include "wire/delta/batch.h"
#include "wire/delta/record.h"
#include "wire/delta/roster.h"

typedef struct {
    const sb_view *view;
    const sb_roster *roster; /* It has admitted the view's newborn. */
    sb_executor *executor;
} sb_cast;

static inline size_t sb_pieces_for(size_t particles) {
    return (particles + SB_RECORD_MOST - 1) / SB_RECORD_MOST;
}

/* Begins the batch with `extra` empty pieces, then pieces of all the members. */
bool sb_cast_cut(sb_cast cast, sb_batch *batch, size_t extra);

/* Fills `pieces` with the members from `first` on, who start at `view_first` in the view. */
void sb_cast_cut_from(sb_cast cast, sb_piece *pieces, size_t first, size_t view_first);

/* Fills `pieces` with those who are left of each even share of the last frame. */
void sb_cast_cut_survivors(sb_cast cast, sb_piece *pieces);

/* The true state of a piece's particles, kept in `room`. Any thread. */
sb_swarm sb_cast_gather(sb_cast cast, const sb_piece *piece, sb_field_set fields,
                        sb_record_room *room);
