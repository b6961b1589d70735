/* The state of a simulation: a program, its particles, and where its emitters and updaters stand.
 * spawn.h adds particles to it, and tick.h moves it on. It owns all that it points to, except the
 * program. One thread at a time may call. */
#pragma once

#include "sim/emitted_ranges.h"
#include "sim/events.h"
#include "sim/program.h"
#include "sim/store.h"

/* One firing of an emitter, whose particles are still to be made. */
typedef struct {
    sb_vec at, velocity;
    sb_color color;
    uint32_t source; /* Index into the program's sources. */
    uint32_t count;
    uint32_t first; /* How many particles the spawn requests before it make; set by sb_spawn. */
} sb_spawn_request;

typedef struct {
    sb_spawn_request *items;
    size_t count, capacity;
} sb_spawn_requests;

/* What one thread needs during a block pass. */
typedef struct {
    _Alignas(64) sb_spawn_requests requests;
    sb_block *scratch;
    uint64_t dropped;
} sb_worker;

/* Which of a worker's spawn requests one slice of the pass found. */
typedef struct {
    unsigned worker;
    size_t first, count;
} sb_slice;

typedef struct {
    uint64_t calls;  /* Times it has drawn; keys its next stream. */
    double carry;    /* The fraction of a particle that its rate still owes. */
    double next;     /* When its next count is due, by its own clock. */
    double clock;    /* At the last tick. It goes back by `repeat`. */
    uint32_t stream; /* Names its random numbers: its index, until an edit moves it. */
} sb_emitter_state;

typedef struct {
    const sb_program *program; /* Borrowed. */
    uint64_t seed;
    size_t max_particles;
    uint64_t now;       /* The tick being made: view.tick + 1 between ticks. */
    double time_offset; /* The room's age in ticks, less `now`: 0 until the tick rate changes. */
    uint64_t added;     /* Particles from sb_sim_add; keys their tags. */
    uint64_t next_id;
    uint64_t dropped, non_finite, overflowed;
    sb_store store;
    sb_emitter_state *sources;        /* By source. */
    void **states;                    /* By updater. */
    sb_random *streams;               /* By updater. */
    uint8_t kind_salts[SB_KINDS_MAX]; /* See sb_tag_salt. */
    bool kinds_moved;
    sb_emitted_ranges emitted;
    sb_view view;

    /* Working memory, which outlasts a tick only to save allocating it. */
    sb_random tags;
    uint64_t defers_from; /* The first tick that may defer steps. */
    bool lags;            /* Some block may. */
    bool settling;        /* Within sb_sim_begin. */
    bool starved;         /* A birth or a settling has gone without memory. */
    size_t births_left; /* In this tick; bounds the work of emitters whose particles die at once. */
    size_t shot_work;   /* Stars and sparks that shots have looked at since the view was made. */
    uint32_t native_draws;   /* Random numbers that a scene in C has taken since then. */
    sb_vec pointer_velocity; /* Within sb_sim_fire. */
    const sb_pointer_state *pointers;
    size_t pointer_count;
    sb_worker *workers;
    unsigned worker_count;
    sb_slice *slices;
    size_t slice_capacity;
    size_t *source_ends;
    sb_spawn_requests children;
    uint64_t *removed, *removed_early;
    size_t removed_capacity, early_capacity;
    sb_buffer lines;
    sb_events events; /* Since the view was made. */
} sb_sim;

/* A simulation with no particles. Call sb_sim_begin or sb_snapshot_read next. */
sb_sim *sb_sim_new(const sb_program *program, uint64_t seed, size_t max_particles);
void sb_sim_free(sb_sim *sim); /* Accepts NULL. */

/* Makes sure that there is working memory for that many threads. */
bool sb_sim_reserve_workers(sb_sim *sim, unsigned workers);

/* What the hooks of the program's updater number `step` see. */
sb_context sb_sim_context(const sb_sim *sim, size_t step);

/* The streams of random numbers that a seed forks into. */
typedef enum {
    SB_STREAM_SOURCES,
    SB_STREAM_CHILDREN,
    SB_STREAM_UPDATERS,
    SB_STREAM_TAGS,
    SB_STREAM_NATIVE
} sb_stream_family;

static inline sb_random sb_sim_random(const sb_sim *sim, sb_stream_family family, size_t member) {
    return sb_random_fork((sb_random){sim->seed}, (uint64_t)family << 32 | member);
}

static inline sb_random sb_sim_next_stream(sb_sim *sim, size_t source) {
    sb_emitter_state *state = &sim->sources[source];
    return sb_random_fork(sb_sim_random(sim, SB_STREAM_SOURCES, state->stream), state->calls++);
}

static inline const uint8_t *sb_sim_kind_salts(const sb_sim *sim) {
    return sim->kinds_moved ? sim->kind_salts : NULL;
}

static inline void sb_sim_salt_kind(sb_sim *sim, size_t kind, uint8_t salt) {
    sim->kind_salts[kind] = salt;
    sim->kinds_moved |= salt != kind;
}
