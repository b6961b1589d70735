/* Parts: the generators that fill in new particles and the updaters that act on live ones.
 *
 * A part is a class, which is a row in a table, and a struct of parameters, which the class's
 * schema describes. Parameters are in scene units and ticks and never change. In a file a part is
 * `- NAME: {KEY: VALUE, ...}`, or `- NAME: VALUE` to give only its first key. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/executor.h"
#include "base/schema.h"
#include "sim/random.h"
#include "sim/view.h"

/* Uniform between the two; low <= high. */
typedef struct {
    double low, high;
} sb_fuzzy;

typedef struct {
    sb_fuzzy x, y, z;
} sb_fuzzy_vec;

/* Red, green, blue and alpha on a scale of 255; what is drawn outside it is clamped. */
typedef struct {
    double low[4], high[4];
    bool linked; /* One number picks all four, between two colours; low may then exceed high. */
} sb_fuzzy_color;

struct sb_program;

/* ---- Generators ---- */

/* New particles of one kind. They start at their parent, pointer or the origin, with the kind's
 * values. Generators add to position and velocity, so they combine, and replace the rest. */
typedef struct {
    const struct sb_program *program;
    sb_block *block; /* Just the new particles; its columns may be unaligned. */
    int kind;
    double time;     /* The room's age, in ticks of today's length. */
    double clock;    /* Its emitter's clock, where that has one and does not repeat; else `time`. */
    bool flows;      /* Their emitter has a `rate`. */
    bool has_parent; /* They start at a parent or a pointer. */
    bool settling;   /* They are shown before their first step, as at tick 0. */
    sb_random random; /* This generator's own stream. */
    /* By particle. A spawn request is the group that one burst, cue, press or parent makes. */
    const uint32_t *counter; /* For `random`: its serial number, or when shared its `request`. */
    const uint32_t *request; /* The same within a spawn request. */
    const uint32_t *rank;    /* 0, 1, 2, ... within its spawn request. */
    const uint32_t *size;    /* How many the spawn request has. */
} sb_births;

typedef void sb_generate(const void *parameters, const sb_births *births);

typedef struct {
    const sb_schema *schema; /* Its name is the generator's. */
    sb_column_set columns;   /* Optional columns that it needs. */
    sb_generate *generate;
    /* Optional: a hash of what it goes by besides its keys, for telling that an edit changed it. */
    uint64_t (*digest)(const void *parameters, const struct sb_program *program);
} sb_generator_class;

typedef struct {
    const sb_generator_class *type;
    const void *parameters;
    bool shared; /* A key that every generator takes: draw once for a whole spawn request. */
} sb_generator;

/* ---- Updaters ---- */

/* A player's pointer, within the scene. */
typedef struct {
    uint64_t player;
    sb_vec at;
    bool down;
    bool pressed; /* It went down during this tick, even if it is up again. */
    int tool;     /* Index into the program's tools. */
} sb_pointer_state;

typedef struct sb_updater sb_updater;

/* What an updater's hooks see. */
typedef struct {
    const struct sb_program *program;
    const sb_updater *updater;
    const void *parameters; /* The updater's. */
    void *state;            /* `state_size` bytes, zeroed at first; read-only in `step`. */
    uint64_t tick;
    double time;      /* The room's age, in ticks of today's length. */
    sb_random random; /* This updater's own stream; sb_random_fork(random, tick) varies it. */
    const sb_random *streams;  /* Every updater's, by step. */
    const uint8_t *kind_salts; /* For sb_tag_salt. */
    const sb_pointer_state *pointers;
    size_t pointer_count;
    const sb_block *ahead; /* In `step`: the next block, for a slow updater to prefetch. */
    struct sb_hits
        *hits; /* In `step`, if the block has a kind that minds them (hits.h); or NULL. */
} sb_context;

/* All of a system, for hooks that run once a tick. They may change positions and velocities, and
 * pick out their own particles by `updater->kinds`. */
typedef struct {
    sb_block *const *blocks; /* `first` is set in each. */
    size_t block_count, count;
    sb_executor *executor;
    sb_buffer *lines;     /* `after` may append sb_line values; emptied each tick. */
    size_t fixed_lines;   /* Those of them that stay. */
    uint64_t *overflowed; /* Counts particles with more neighbours than were looked at. */
} sb_system_view;

/* A tick runs: inputs and emitters; each `before`; then, block by block on any thread, the kind's
 * motion, each `step`, and the removal of the dead and the non-finite; sub-emitters, whose
 * children take the same block pass; each `after`. Every hook is optional.
 *
 * For leapfrog kinds (flight.h) a push belongs to the instant between two ticks. So the steps that
 * push run after the others, which would bounce it too, and a newborn gets half of one. */
typedef struct {
    const sb_schema *schema; /* Its name is the updater's. */
    sb_column_set columns;   /* Optional columns that it needs. */
    unsigned extras;         /* Columns of its own: block->extra[updater->first_extra + n]. */
    bool integrates;         /* It moves its kinds itself, by an sb_integrator (flight.h). */
    bool pushes;             /* Its `step` only adds a force's push to velocities: see below. */
    bool constant;  /* Its parameters are one sb_fuzzy_vec, which it pushes by on every tick. */
    bool essential; /* Its kinds are in every detail tier. */

    /* What ranges in the schema cannot say. The program's kinds and extent are set. */
    bool (*check)(const sb_updater *updater, const struct sb_program *program, sb_error *error);

    /* These get only particles of the updater's kinds, perhaps copied into a scratch block. They
     * may write whole vectors past `count`. */
    void (*birth)(const sb_context *context, sb_block *block);
    void (*step)(const sb_context *context, sb_block *block);

    void (*before)(const sb_context *context, const sb_system_view *all);
    /* Also runs at tick 0 and after a clear, reload or restore, with `settling` set: it should
     * then only draw its lines. */
    void (*after)(const sb_context *context, const sb_system_view *all, bool settling);

    /* Appends the sb_line values that stay as they are until the system next settles. */
    void (*draw_fixed)(const sb_context *context, sb_buffer *lines);

    /* Appends the sb_boundary values (physics/boundary.h) that `collide` rests balls on. */
    void (*boundaries)(const sb_updater *updater, const struct sb_program *program, sb_buffer *out);

    size_t state_size;
    void (*release)(void *state);
    void (*save)(const void *state, sb_buffer *out);    /* What outlasts a tick. */
    bool (*restore)(void *state, sb_cursor *in);        /* Into zeroed state, trusting nothing. */
    uint64_t (*hash)(const void *state, uint64_t hash); /* Continues `hash` with what is saved. */

    /* An edit keeps an updater's extras and saved state, even when its keys change. `outdates` says
     * that new keys need a fresh state instead, and `rescale` fits the state to a new tick rate. */
    bool (*outdates)(const void *old_parameters, const void *parameters);
    void (*rescale)(void *state, double ticks_per_old_tick);
    /* For one whose effect follows from a particle's age: adds `sign` times all that it has done to
     * position and velocity so far. An edit takes the old effect away and puts the new one in. */
    void (*shift)(const sb_context *context, sb_block *block, double sign);
} sb_updater_class;

struct sb_updater {
    const sb_updater_class *type;
    const void *parameters;
    sb_kind_set kinds;    /* The key `kinds`, which every updater takes; 0 means all. */
    unsigned first_extra; /* Set by sb_program_compile. */
};

/* The size of one value of any field of a scene file. */
size_t sb_value_size(const sb_field *field);
