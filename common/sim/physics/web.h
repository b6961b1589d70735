/* One step of bodies joined by damped springs, by any integrator.
 *
 * The implicit step finds the new velocities that minimise
 *
 *     sum of m |v - (old v + gravity)|^2 / 2  +  the springs' energy after the move  +  damping,
 *
 * by Newton's method with conjugate gradients. It starts from standing still and takes only steps
 * that lower the sum, so it stays stable when a large web uses up its budget of iterations.
 *
 * A zeroed web is empty. One thread at a time. */
#pragma once

#include "sim/physics/bodies.h"
#include "sim/physics/integrator.h"

typedef struct {
    sb_vec position, velocity, gravity;
    double mass; /* INFINITY for a fixed point. */
} sb_knot;

typedef struct {
    uint32_t a, b; /* Knots. */
} sb_link;

typedef struct {
    double stiffness, damping, length;
    int dimensions;
} sb_spring_law;

typedef struct {
    sb_spring_law law;
    sb_knot *knots; /* Borrowed, as are the links. */
    size_t knot_count;
    const sb_link *links;
    size_t link_count;
    sb_slab slab;
} sb_web;

/* False, with nothing moved, when memory runs out. Numbers may stop being finite. */
bool sb_web_step(sb_web *web, const sb_integrator *method);
bool sb_web_step_implicitly(sb_web *web);

/* The direction of a spring whose ends are `apart`, which has that `length`. */
static inline sb_vec sb_web_direction(const sb_web *web, sb_link link, sb_vec apart,
                                      double length) {
    return length < 1e-100 ? sb_bodies_parting(link.a, link.b, web->law.dimensions)
                           : sb_vec_scale(apart, 1 / length);
}
