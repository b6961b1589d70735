/* A program: the kinds, emitters, updaters and tools of a scene, in scene units and ticks. A
 * reader fills the members that sb_program_schema describes, then compiles it. After that it
 * never changes, and any number of systems on any threads may share it. */
#pragma once

#include "base/arena.h"
#include "sim/flight.h"
#include "sim/part.h"
#include "sim/scene_info.h"

#define SB_FOREVER INT32_MAX /* The lifetime of a particle that is given none. */

/* Makes particles of one kind. Each time that it fires is one spawn request, which the user docs
 * call a shot. What fires it depends on the list that it stands in:
 *
 *   emitters           the clock: `rate`, each tick from `start` until `stop`; and `count`, at
 *                      `start` and after each `every`. With `start` 0 it is there at tick 0.
 *   on_death           a parent whose lifetime ran out: `count`
 *   on_collide         a parent that hit a floor or a wall: `count`
 *   trail              a live parent: `rate`, along its last step
 *   on_move, on_press  a pointer: `count`
 *   on_hold            a pointer that is down: `rate`, along its path */
typedef struct {
    int kind;
    sb_fuzzy count, rate;
    double chance;
    double start, stop, repeat;
    sb_fuzzy every;
    int64_t limit;
    sb_fuzzy inherit;
    bool inherit_color;
    const char *event;  /* NULL or empty for none. */
    sb_list generators; /* sb_generator */
} sb_emitter;

static inline bool sb_emitter_has_event(const sb_emitter *emitter) {
    return emitter->event && *emitter->event;
}

/* How an emitter by the clock fills a room. That decides what an edit of it does (reload.h), and so
 * which of its particles are kept track of (emitted_ranges.h). */
typedef enum {
    SB_EMISSION_STEADY,  /* It flows for ever, or repeats: none. */
    SB_EMISSION_COUNTS,  /* A count, once or for ever: those of the last. */
    SB_EMISSION_FILLING, /* It goes on until `stop` or `limit`: all. */
} sb_emission;

static inline sb_emission sb_emission_of(const sb_emitter *emitter) {
    bool goes_on = emitter->rate.high > 0 || emitter->every.high > 0;
    if (emitter->repeat > 0) {
        return SB_EMISSION_STEADY;
    }
    return goes_on && (emitter->stop > 0 || emitter->limit) ? SB_EMISSION_FILLING
           : emitter->count.high > 0                        ? SB_EMISSION_COUNTS
                                                            : SB_EMISSION_STEADY;
}

typedef struct {
    const char *name;
    sb_color color;
    double radius, mass;
    sb_vec gravity;
    double drag;
    bool immortal, essential;

    sb_blend blend;
    const char *material;
    sb_list tint;              /* sb_color */
    sb_list scale;             /* double */
    sb_list tint_at, scale_at; /* double */
    sb_vec color_low, color_high;
    sb_follows color_by;
    double twinkle, twinkle_floor;

    sb_list updaters;                    /* sb_updater */
    sb_list on_death, trail, on_collide; /* sb_emitter */
    bool dies_on_collide;
    double impact_speed;
} sb_kind_rules;

typedef struct {
    const char *name, *help;
    double cooldown;
    const char *shell;                  /* Words for the layers above, which fire it; or NULL. */
    sb_list on_move, on_press, on_hold; /* sb_emitter */
} sb_tool;

typedef enum { SB_EDGES_OPEN, SB_EDGES_REMOVE } sb_edges;

/* A run of the program's `sources`. */
typedef struct {
    size_t first, count;
} sb_span;

typedef struct sb_program {
    /* From the file. */
    sb_edges edges;
    sb_list kinds;    /* sb_kind_rules */
    sb_list emitters; /* sb_emitter */
    sb_list updaters; /* sb_updater */
    sb_list tools;    /* sb_tool */

    /* From the reader. The file counts in seconds: see flight.h for what its velocities mean. */
    bool continuous;
    const sb_native_scene *native; /* The code of a scene in C, or NULL. */

    /* From sb_program_compile. */
    double extent[3], rate;
    int dimensions;
    sb_column_set columns;
    unsigned shows;
    sb_style *styles;   /* By kind. */
    sb_motion *motions; /* By kind. */
    sb_flight *flights; /* By kind. */
    sb_updater *steps;  /* Every updater, the kinds' own first, with `kinds` filled in. */
    size_t step_count;
    const sb_emitter **sources; /* Every emitter, `emitters` first; an index names its stream. */
    size_t source_count;
    sb_span deaths[SB_KINDS_MAX], trails[SB_KINDS_MAX], collisions[SB_KINDS_MAX]; /* By kind. */
    double
        impact_speeds[SB_KINDS_MAX]; /* A hit must be faster. Infinite unless it is `colliding`. */
    size_t *tool_sources; /* By tool: where its on_move, on_press and on_hold start, in a row. */
    int32_t life_cycles[SB_KINDS_MAX]; /* By kind: how often an immortal's life is full again. */
    sb_kind_set bursting, trailing, colliding, immortal, integrated;
    sb_kind_set leapfrog;   /* In seconds, and left to their own motion. */
    sb_kind_set deferrable; /* See deferred.h. */
    sb_kind_set fusable;    /* See fused_step.h. */
} sb_program;

/* The top-level keys `edges`, `kinds`, `emitters`, `updaters` and `tools`. */
extern const sb_schema sb_program_schema;
extern const sb_schema sb_kind_schema, sb_emitter_schema;

/* Derives the rest, in `arena`, from the scene info's size, rate and materials, and fills in the
 * scene info's `kinds`, `tools` and `features`. On failure `*culprit` is the kind, emitter, updater
 * or tool at fault, as it stands in its list, or NULL; the reader knows where that is in the file.
 */
bool sb_program_compile(sb_program *program, sb_scene_info *scene_info, sb_arena *arena,
                        const void **culprit, sb_error *error);

/* The index of the kind with that name, or -1. */
int sb_program_kind(const sb_program *program, const char *name);

/* sb_integrator_foresight for whatever moves that kind. */
double sb_program_foresight(const sb_program *program, size_t kind);

static inline const sb_kind_rules *sb_program_rules(const sb_program *program, size_t kind) {
    return (const sb_kind_rules *)program->kinds.items + kind;
}

static inline double sb_block_radius(const sb_block *block, const sb_program *program, size_t i) {
    return block->radius ? block->radius[i]
                         : sb_program_rules(program, sb_tag_kind(block->tag[i]))->radius;
}

/* Whether a point is on the scene. */
static inline bool sb_program_contains(const sb_program *program, sb_vec at) {
    const double *extent = program->extent;
    return at.x >= 0 && at.x < extent[0] && at.y >= 0 && at.y < extent[1] &&
           (program->dimensions == 2 || (at.z >= 0 && at.z < extent[2]));
}

/* Whether the updater's step runs after those that do not push: see sb_updater_class. */
static inline bool sb_pushes_late(const sb_program *program, const sb_updater *updater) {
    return updater->type->pushes && !(updater->kinds & ~program->leapfrog);
}
