/* A read-only view of a running system, for encoders and printers. It is valid until the system
 * next changes, and any number of threads may read it meanwhile. */
#pragma once

#include "base/executor.h"
#include "sim/block.h"
#include "sim/style.h"

/* What a kind's particles do when nothing else acts on them. Each tick:
 *   position += velocity; velocity = (velocity + gravity) x damping */
typedef struct {
    double gravity[3];
    double damping;
    bool exact; /* Nothing else ever changes their position or velocity. */
} sb_motion;

/* A spring or a wall, to be drawn. */
typedef struct {
    float from[3], to[3];
    sb_color color;
} sb_line;

/* Something that happened: an emitter with an `event` fired. The figures are means over the
 * particles that it made, as they were born. Each particle of an essential kind is an event. */
typedef struct {
    const char *name; /* The program's. */
    double x, y, z;   /* z is 0 in 2D. */
    /* A radius in scene units, up to 1e9: how far they will have spread from their middle when they
     * die (the root mean square, under drag alone, within 10 s), plus their own radius. */
    double size;
    sb_color color;
} sb_event;

/* A tick keeps the largest SB_EVENTS_MAX events, among as many of each emitter's first. */
enum { SB_EVENTS_MAX = 1024, SB_EVENT_NAME_MAX = 32 };

/* The columns that a scene's frames have beyond x, y and colour. */
enum {
    SB_SHOWS_Z = 1,
    SB_SHOWS_SIZE = 2,
    SB_SHOWS_BLEND = 4,
    SB_SHOWS_MATERIAL = 8,
    SB_SHOWS_ANGLE = 16,
    SB_SHOWS_PROGRESS = 32, /* Age over life, which is 0 unless the scene has `span`. */
    SB_SHOWS_VELOCITY = 64,
};

typedef struct sb_view {
    /* Fixed while `epoch` stays the same. */
    sb_column_set columns;
    unsigned shows;
    size_t kind_count;
    const sb_style *styles;   /* By kind. */
    const sb_motion *motions; /* By kind. */
    double extent[3];
    bool bounded; /* Particles outside 0..extent are removed. */

    /* Changes whenever the particles do other than by a tick (a reload, a clear): the bitmaps
     * below then say nothing about the view before. */
    uint64_t epoch;

    uint64_t tick;
    size_t count;
    size_t block_count;
    const sb_block *const *blocks; /* Oldest first; none is empty. */

    /* What the last tick did. Bit n of a bitmap (word n / 64, bit n % 64) stands for particle n of
     * the `previous_count` in the view before; bits past those are 0. The survivors are now the
     * first `survivor_count` particles, in the same order, and the rest are newborn. A newborn has
     * already taken its first step. */
    size_t previous_count, survivor_count;
    const uint64_t *removed;
    const uint64_t *removed_early; /* Those of `removed` whose life had not gone below 0. */

    size_t line_count;
    size_t fixed_line_count; /* The first so many are the same while `epoch` is. */
    const sb_line *lines;

    /* Of the last tick and its inputs, or of the start or reload that made this view. They are in
     * the order in which they happened, unless there are SB_EVENTS_MAX. */
    size_t event_count;
    const sb_event *events;

    void (*catch_up)(const struct sb_view *view, size_t first,
                     sb_executor *executor); /* Or NULL. */
} sb_view;

/* A simulation defers the steps of particles that nobody looks at (deferred.h), so the columns of
 * all but the last tick's newborn may be out of date. This brings up to date those from particle
 * `first` on. Nothing else in the view changes, but no other thread may read it meanwhile. */
static inline void sb_view_catch_up(const sb_view *view, size_t first, sb_executor *executor) {
    if (view->catch_up) {
        view->catch_up(view, first, executor);
    }
}

/* The index of the block that holds particle `index`, which is below `count`. */
size_t sb_view_find(const sb_view *view, size_t index);

/* Shades a whole block of the view into `out`, which has room for its count. */
void sb_view_shade(const sb_view *view, const sb_block *block, const sb_shade_output *out);
