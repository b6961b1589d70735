/* Collisions between balls, and with a box, resolved after the balls have moved:
 *
 *   1. bounce  Each touching pair that meets faster than `rest_speed` exchanges momentum. Pairs go
 *              one after another, each exactly, so a restitution of 1 keeps the energy.
 *   2. rest    Slower contacts stop closing. Their impulses are found together, starting from last
 *              tick's, and the move is corrected as though they had come first. Slow balls
 *              that are wedged among others lose speed, or a deep pile would creep for ever.
 *   3. push    What still overlaps is moved apart, with no change of velocity.
 *
 * A zeroed collider is ready. One thread at a time; any executor gives the same bits. */
#pragma once

#include "sim/physics/loads.h"

typedef struct {
    double restitution;
    double rest_speed; /* 0 means that every contact bounces. */
    double foresight;  /* The share of this tick's acceleration that the move already included. */
    int sweeps;        /* Passes over resting contacts; an odd number is rounded up. */
    const double *box; /* The far corner of a box at the origin, or NULL for none. */
} sb_collision_rules;

typedef struct {
    sb_contacts contacts;
    sb_slab slab;
    sb_loads loads; /* All that outlasts a tick. */
} sb_collider;

/* Returns how many balls had more contacts than were resolved: all, when memory ran out. */
uint64_t sb_collide(sb_collider *collider, sb_bodies *bodies, const sb_collision_rules *rules,
                    sb_executor *executor);
void sb_collider_free(sb_collider *collider);
