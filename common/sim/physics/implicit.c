/* Backward Euler for a web: see web.h. */
#include <string.h>

#include "sim/physics/web.h"

enum {
    NEWTON_STEPS = 8,
    HALVINGS = 12,
    MOST_ITERATIONS = 48, /* Of conjugate gradients in one Newton step. */
    FEWEST_ITERATIONS = 6,
    LINK_VISITS = 60000, /* What those iterations may cost, between the two. */
};

/* A spring's second derivative: across x I + (stiffness - across) x along along' + damper. */
typedef struct {
    sb_vec along, damper; /* Its direction after the move, and before. */
    double across;        /* 0 when compressed, which keeps the matrix positive. */
} slope;

typedef struct {
    const sb_web *web;
    slope *slopes;
    sb_vec *velocity, *step, *residual, *direction, *product;
    double *scale; /* The preconditioner; 0 holds a fixed point still. */
} solver;

static sb_vec across_link(const sb_vec *values, sb_link link) {
    return sb_vec_sub(values[link.b], values[link.a]);
}

static sb_vec span_of(const sb_web *web, sb_link link) {
    return sb_vec_sub(web->knots[link.b].position, web->knots[link.a].position);
}

static void pull_ends(sb_vec *values, sb_link link, sb_vec pull) {
    values[link.a] = sb_vec_add(values[link.a], pull);
    values[link.b] = sb_vec_sub(values[link.b], pull);
}

static double moving_mass(const sb_knot *knot) {
    return isfinite(knot->mass) ? knot->mass : 0;
}

/* Twice the sum to minimise, a `share` of the way along the step. */
static double cost(const solver *job, double share) {
    const sb_web *web = job->web;
    double sum = 0;
    for (size_t i = 0; i < web->knot_count; i++) {
        const sb_knot *knot = &web->knots[i];
        sb_vec off = sb_vec_sub(sb_vec_step(job->velocity[i], job->step[i], share),
                                sb_vec_add(knot->velocity, knot->gravity));
        sum += moving_mass(knot) * sb_vec_dot(off, off);
    }
    for (size_t i = 0; i < web->link_count; i++) {
        sb_link link = web->links[i];
        sb_vec moved =
            sb_vec_step(across_link(job->velocity, link), across_link(job->step, link), share);
        double stretch = sb_vec_length(sb_vec_add(span_of(web, link), moved)) - web->law.length;
        double parting = sb_vec_dot(moved, job->slopes[i].damper);
        sum += web->law.stiffness * stretch * stretch + web->law.damping * parting * parting;
    }
    return sum;
}

/* Finds the slopes at the current velocities, and the force that those leave unbalanced. */
static void linearise(const solver *job) {
    const sb_web *web = job->web;
    const sb_spring_law *law = &web->law;
    for (size_t i = 0; i < web->knot_count; i++) {
        const sb_knot *knot = &web->knots[i];
        sb_vec lacking = sb_vec_sub(sb_vec_add(knot->velocity, knot->gravity), job->velocity[i]);
        job->residual[i] = sb_vec_scale(lacking, moving_mass(knot));
    }
    for (size_t i = 0; i < web->link_count; i++) {
        sb_link link = web->links[i];
        slope *spring = &job->slopes[i];
        sb_vec moved = across_link(job->velocity, link);
        sb_vec apart = sb_vec_add(span_of(web, link), moved);
        double length = sb_vec_length(apart);
        spring->along = sb_web_direction(web, link, apart, length);
        double slack = law->length > 0 ? law->length / fmax(length, law->length) : 0;
        spring->across = law->stiffness * (1 - slack);
        sb_vec pull = sb_vec_scale(spring->along, law->stiffness * (length - law->length));
        double drag = law->damping * sb_vec_dot(moved, spring->damper);
        pull_ends(job->residual, link, sb_vec_step(pull, spring->damper, drag));
    }
}

/* Multiplies `direction` by the second derivative, and returns the curvature along it. */
static double multiply(const solver *job) {
    const sb_web *web = job->web;
    double curvature = 0;
    for (size_t i = 0; i < web->knot_count; i++) {
        job->product[i] = sb_vec_scale(job->direction[i], moving_mass(&web->knots[i]));
        curvature += sb_vec_dot(job->product[i], job->direction[i]);
    }
    for (size_t i = 0; i < web->link_count; i++) {
        const slope *spring = &job->slopes[i];
        sb_vec moved = across_link(job->direction, web->links[i]);
        double stretch = (web->law.stiffness - spring->across) * sb_vec_dot(moved, spring->along);
        double drag = web->law.damping * sb_vec_dot(moved, spring->damper);
        sb_vec pull = sb_vec_step(sb_vec_scale(moved, spring->across), spring->along, stretch);
        pull = sb_vec_step(pull, spring->damper, drag);
        pull_ends(job->product, web->links[i], sb_vec_scale(pull, -1));
        curvature += sb_vec_dot(pull, moved);
    }
    return curvature;
}

static double imbalance(const solver *job) {
    double sum = 0;
    for (size_t i = 0; i < job->web->knot_count; i++) {
        sum += job->scale[i] * sb_vec_dot(job->residual[i], job->residual[i]);
    }
    return sum;
}

/* Conjugate gradients, until the imbalance is down to `enough`. */
static void find_step(const solver *job, double left, double enough) {
    size_t count = job->web->knot_count, affordable = LINK_VISITS / (job->web->link_count + 1);
    memset(job->step, 0, count * sizeof *job->step);
    memset(job->direction, 0, count * sizeof *job->direction);
    double kept = 0;
    for (size_t n = SB_CLAMP(affordable, FEWEST_ITERATIONS, MOST_ITERATIONS); n && left > enough;
         n--) {
        for (size_t i = 0; i < count; i++) {
            sb_vec downhill = sb_vec_scale(job->residual[i], job->scale[i]);
            job->direction[i] = sb_vec_step(downhill, job->direction[i], kept);
        }
        double distance = left / multiply(job), before = left;
        for (size_t i = 0; i < count; i++) {
            job->step[i] = sb_vec_step(job->step[i], job->direction[i], distance);
            job->residual[i] = sb_vec_step(job->residual[i], job->product[i], -distance);
        }
        left = imbalance(job);
        kept = left / before;
    }
}

/* Takes as much of the step as lowers the cost; false when none of it does. */
static bool take_step(const solver *job) {
    double before = cost(job, 0), share = 1;
    for (int halvings = 0; halvings < HALVINGS; halvings++) {
        if (cost(job, share) < before) {
            for (size_t i = 0; i < job->web->knot_count; i++) {
                job->velocity[i] = sb_vec_step(job->velocity[i], job->step[i], share);
            }
            return true;
        }
        share /= 2;
    }
    return false;
}

static void start(const solver *job) {
    const sb_web *web = job->web;
    for (size_t i = 0; i < web->knot_count; i++) {
        job->velocity[i] = (sb_vec){0};
        job->scale[i] = web->knots[i].mass;
    }
    for (size_t i = 0; i < web->link_count; i++) {
        sb_link link = web->links[i];
        sb_vec span = span_of(web, link);
        job->slopes[i].damper = sb_web_direction(web, link, span, sb_vec_length(span));
        job->scale[link.a] += web->law.stiffness + web->law.damping;
        job->scale[link.b] += web->law.stiffness + web->law.damping;
    }
    for (size_t i = 0; i < web->knot_count; i++) {
        job->scale[i] = 1 / job->scale[i];
    }
}

bool sb_web_step_implicitly(sb_web *web) {
    size_t count = web->knot_count;
    solver job = {web};
    const sb_slab_part parts[] = {
        SB_SLAB_PART(job.slopes, web->link_count),
        SB_SLAB_PART(job.velocity, count),
        SB_SLAB_PART(job.step, count),
        SB_SLAB_PART(job.residual, count),
        SB_SLAB_PART(job.direction, count),
        SB_SLAB_PART(job.product, count),
        SB_SLAB_PART(job.scale, count),
    };
    if (!sb_slab_cut(&web->slab, parts, SB_COUNT(parts))) {
        return false;
    }
    start(&job);
    double enough = 0;
    for (int n = 0; n < NEWTON_STEPS; n++) {
        linearise(&job);
        double left = imbalance(&job);
        enough = n ? enough : left * 1e-22;
        find_step(&job, left, fmax(enough, left * 1e-8));
        if (!take_step(&job)) {
            break;
        }
    }
    for (size_t i = 0; i < count; i++) {
        web->knots[i].velocity = job.velocity[i];
        web->knots[i].position = sb_vec_add(web->knots[i].position, job.velocity[i]);
    }
    return true;
}
