/* Skyburst: a classic 2D particle system on a vectorised block store.
 *
 * Link with -lskyburst -lm -pthread. A system belongs to one thread at a time; separate systems
 * share nothing. Units are scene units and ticks, with the origin at the top left and y down.
 * SKYBURST_SIMD=off in the environment selects the scalar kernels, which give the same bits. */
#ifndef SKYBURST_H
#define SKYBURST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SB_STREAMER,  /* Keeps its velocity. */
    SB_BALLISTIC, /* Gains 1 in dy after each move. */
    SB_FIREWORK   /* Falls too, and bursts into 50 streamers when its lifetime runs out. */
} sb_kind;

typedef enum { SB_OK, SB_REJECTED, SB_NO_MEMORY } sb_result;

/* sRGB with straight alpha. */
typedef struct {
    uint8_t r, g, b, a;
} sb_color;

/* Later releases may append fields, for which zero is the default: initialise by name. */
typedef struct {
    double x, y, dx, dy;
    sb_color color;
    int32_t lifetime; /* Moves left to survive; 0 is alive. */
    sb_kind kind;
} sb_particle;

typedef struct sb_system sb_system;

/* Returns NULL when memory runs out or a side is not a positive, finite number. */
sb_system *sb_system_new(double width, double height, uint64_t seed);

/* Accepts NULL. */
void sb_system_free(sb_system *system);

/* Appends in O(1). Rejects a particle that is off the scene, or has a negative lifetime, a
 * non-finite number or an unknown kind. */
sb_result sb_system_add(sb_system *system, sb_particle particle);

/* O(1). */
size_t sb_system_count(const sb_system *system);

/* Advances one tick and removes what left the scene or ran out of lifetime. SB_NO_MEMORY means
 * that some bursts were dropped; the system stays usable. */
sb_result sb_system_move(sb_system *system);

/* Visits the particles oldest first. The pointer is valid only during the call, and `draw` must
 * not change the system. */
void sb_system_draw(const sb_system *system, void (*draw)(const sb_particle *, void *user),
                    void *user);

/* ---- Scenes in C ----
 *
 * A shared object that defines `skyburst_scene` is a scene. It links with nothing:
 *
 *   cc -shared -fPIC mine.c -o mine.so && skyburstd --room main=./mine.so
 *
 * It is native code, and runs with all the rights of the program that loads it. Each room has its
 * own copy, so static variables are the room's; they start afresh when the file is rebuilt or the
 * server restarts. Calls come one at a time, though not always on one thread, and their arguments
 * are valid only during the call. */

#define SB_NATIVE_VERSION 1

typedef struct sb_native_room {
    double width, height;
    uint64_t tick; /* The one that is being made; the first is 1. */
    size_t count;  /* Of its particles. */

    /* As sb_system_add. SB_NO_MEMORY also means that the room is full. */
    sb_result (*add)(struct sb_native_room *room, sb_particle particle);
    /* Uniform between the two, from the room's seed. */
    double (*random)(struct sb_native_room *room, double low, double high);
} sb_native_room;

typedef struct {
    uint64_t player;
    double x, y;
} sb_native_pointer;

/* Up to 256 shapes, behind the particles. A rectangle or an ellipse is between two corners. */
typedef struct sb_native_scenery {
    void (*rect)(struct sb_native_scenery *, double x0, double y0, double x1, double y1, sb_color);
    void (*ellipse)(struct sb_native_scenery *, double x0, double y0, double x1, double y1,
                    sb_color);
    void (*line)(struct sb_native_scenery *, double x0, double y0, double x1, double y1, sb_color);
} sb_native_scenery;

/* Initialise it by name. Only `version` and `tick` are needed. */
typedef struct {
    uint32_t version;        /* SB_NATIVE_VERSION */
    const char *description; /* One line for viewers. */
    double width, height;    /* 0 means 800 and 600. */
    double rate;             /* Ticks a second; 0 means 60. */

    void (*tick)(sb_native_room *room);                               /* Before each move. */
    void (*on_move)(sb_native_room *room, sb_native_pointer pointer); /* With the button up. */
    void (*on_press)(sb_native_room *room, sb_native_pointer pointer);
    void (*on_hold)(sb_native_room *room,
                    sb_native_pointer pointer); /* Each tick while it is down. */
    void (*draw)(sb_native_scenery *scenery);   /* Once, when the scene loads. */
} sb_native_scene;

extern __attribute__((visibility("default"))) const sb_native_scene skyburst_scene;

#ifdef __cplusplus
}
#endif

#endif
