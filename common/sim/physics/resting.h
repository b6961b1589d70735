/* Resting contacts: what holds up a pile.
 *
 * The tick is replayed in sub-steps. Each makes one Gauss-Seidel sweep that stops contacts from
 * closing, starting from the impulses of the sub-step before, and then does the same for the
 * boundaries. A load crosses about one ball in a sweep, so a pile's stiffness grows as the square
 * of the sub-steps (Macklin and others, "Small Steps in Physics Simulation").
 *
 * Contacts between balls are soft: at rest each overlaps in proportion to its load, by a few
 * hundredths of a radius under hundreds of balls. So the positions themselves remember the loads,
 * and the first sub-step's impulses are read off the overlaps. That needs no table of last tick's
 * contacts, and a pile cannot sink, since sinking raises the impulses. The sweeps take back any
 * impulse that would drive a pair apart, so balls that merely overlap do not fly apart.
 *
 * The sub-steps span the time between two velocities, which is half a tick off the time between
 * two positions unless the move included half of the tick's acceleration:
 *
 *     positions      p0 ----------------- p1
 *     velocities               v0 --|--|--|--|--|-- v1       (foresight 0)
 *
 * Without friction a pile would never finish rearranging. So a wedged ball is damped while it rises
 * or is slow, and a supported one that barely creeps stops, unless it is free to roll downhill.
 *
 * The sub-steps work out only what contacts change, in floats, so a ball that nothing presses keeps
 * its bits. Any executor gives the same result. */
#pragma once

#include "sim/physics/contacts.h"

/* How a ball came through this tick before it met any other. */
typedef struct {
    sb_vec acceleration; /* v1 - v0 */
    sb_vec lead;         /* p1 - p0 - v0 */
    double foresight;    /* The share of an acceleration that its moves include. */
} sb_course;

typedef struct {
    const sb_course *courses; /* By body. */
    double rest_speed;
    double gravity;  /* The strongest, or what the resting speed suggests. */
    sb_vec down;     /* Its direction. */
    double smallest; /* Radius. */
    double pace;     /* Sixtieths of a second in a tick; 1 in a scene that counts in ticks. */
    int substeps;    /* The fewest. */
} sb_resting_rules;

/* Corrects the balls, sets each contact's `slack` and `leans`, and gives the overlap that is too
 * small to matter. `scratch` is the caller's to keep and free. False, with nothing changed, when
 * memory runs out. */
bool sb_resting_solve(const sb_contacts *contacts, const sb_resting_rules *rules,
                      sb_scratch *scratch, sb_executor *executor, double *slack);
