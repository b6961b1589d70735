/* A delta frame in pieces, which threads fill side by side and which are then joined in order.
 * Pieces are cut by count alone, so the bytes do not depend on the threads. A zeroed batch is
 * empty. */
#pragma once

#include "wire/encoder.h"

typedef struct {
    size_t first, count;         /* Its particles in this frame. */
    size_t view_first;           /* Where to start looking for them in the view. */
    size_t old_first, old_count; /* Those of the last frame that they are left from, if any. */
    bool unfit;                  /* The stream cannot go on as it is. */
    sb_buffer records;
} sb_piece;

typedef struct {
    sb_piece *pieces; /* Owned, and with their buffers kept for the next frame. */
    size_t count, made, capacity;
} sb_batch;

/* Empties the batch and makes room for `count` pieces, each zeroed. */
bool sb_batch_begin(sb_batch *batch, size_t count);

bool sb_batch_is_fit(const sb_batch *batch);

/* Appends the message of `head`'s envelope and the pieces. False when memory ran out anywhere. */
bool sb_batch_join(const sb_batch *batch, const sb_frame *head, sb_buffer *out);

void sb_batch_free(sb_batch *batch);

struct sb_key_draft {
    sb_frame head;
    sb_buffer lines;
    sb_batch batch;
};

/* Copies `head`'s envelope, and leaves the batch to the caller. */
sb_key_draft *sb_key_draft_new(const sb_frame *head);
