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

#ifdef __cplusplus
}
#endif

#endif
