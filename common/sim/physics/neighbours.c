/* Updaters that steer each particle by those near it: `flock` and `attract`. Every particle sees
 * the others as they were before any was steered, so the order of the work does not matter. */
#include "sim/physics/flock.h"
#include "sim/physics/updaters.h"

typedef struct {
    sb_bodies bodies;
    sb_grid grid;
    sb_scratch scratch;
    sb_steering job;
} neighbourhood;

static size_t load_slots(void *context, size_t begin, size_t end) {
    const neighbourhood *state = context;
    for (int axis = 0; axis < state->grid.dimensions; axis++) {
        sb_gather(state->job.velocity[axis], state->bodies.velocity[axis], state->grid.order, begin,
                  end);
    }
    if (state->job.mass) {
        sb_gather(state->job.mass, state->bodies.mass, state->grid.order, begin, end);
    }
    return 0;
}

static size_t store_velocities(void *context, size_t begin, size_t end) {
    const neighbourhood *state = context;
    for (int axis = 0; axis < state->grid.dimensions; axis++) {
        sb_gather(state->bodies.velocity[axis], state->job.steered[axis], state->grid.slots, begin,
                  end);
    }
    return 0;
}

/* The share of a difference that closing it at this rate takes in a tick. */
static double share_closed(const sb_program *program, double rate) {
    return program->continuous ? 1 - sb_decay(sb_fmin(rate, 1000)) : sb_fmin(rate, 1);
}

typedef struct {
    sb_range_task *steer; /* Takes an sb_steering. */
    double reach, closing_rate;
    bool weighs;
} steering_rule;

static void steer_all(const sb_context *context, const sb_system_view *all, steering_rule rule) {
    neighbourhood *state = context->state;
    if (!(rule.weighs ? sb_bodies_gather : sb_bodies_gather_motion)(&state->bodies, context, all)) {
        return;
    }
    sb_spheres points = sb_bodies_points(&state->bodies, rule.reach);
    sb_steering *job = &state->job;
    *job = (sb_steering){*context, &state->grid,
                         .closed = share_closed(context->program, rule.closing_rate)};
    job->context.random = sb_random_fork(context->random, context->tick);
    sb_scratch_part parts[7];
    size_t part_count = 0;
    for (int axis = 0; axis < context->program->dimensions; axis++) {
        parts[part_count++] = SB_SCRATCH_PART(job->velocity[axis], points.count);
        parts[part_count++] = SB_SCRATCH_PART(job->steered[axis], points.count);
    }
    if (rule.weighs) {
        parts[part_count++] = SB_SCRATCH_PART(job->mass, points.count);
    }
    if (!sb_grid_build(&state->grid, &points, all->executor) ||
        !sb_scratch_cut(&state->scratch, parts, part_count)) {
        *all->overflowed += points.count;
        return;
    }
    sb_execute_ranges(all->executor, points.count, load_slots, state);
    *all->overflowed += sb_execute_ranges(all->executor, points.count, rule.steer, job);
    sb_execute_ranges(all->executor, points.count, store_velocities, state);
    sb_bodies_scatter_velocities(&state->bodies, context, all);
}

static void release(void *memory) {
    neighbourhood *state = memory;
    sb_bodies_free(&state->bodies);
    sb_grid_free(&state->grid);
    sb_scratch_free(&state->scratch);
}

#define RATE .unit = SB_UNIT_PER_TIME, .max = SB_PHYSICS_MOST
#define ACCELERATION .unit = SB_UNIT_PER_TIME_SQUARED, .max = SB_PHYSICS_MOST

/* ---- flock ---- */

static void flock(const sb_context *context, const sb_system_view *all, bool settling) {
    const sb_flock_parameters *p = context->parameters;
    if (!settling) {
        steer_all(context, all, (steering_rule){SB_PICK(sb_flock_steer), p->reach, p->alignment});
    }
}

static const sb_schema flock_schema = {
    "flock", "Boids: each keeps apart from, flies with and draws toward those near it.",
    sizeof(sb_flock_parameters), &(const sb_flock_parameters){.reach = 30, .space = 0.5},
    (const sb_field[]){
        {SB_FIELD(sb_flock_parameters, reach, NUMBER), "How far a boid sees.", SB_FIELD_POSITIVE,
         .max = SB_PHYSICS_MOST, .usual = {5, 100}},
        {SB_FIELD(sb_flock_parameters, space, NUMBER),
         "The share of that which it wants to itself.", SB_FIELD_POSITIVE, .max = 1},
        {SB_FIELD(sb_flock_parameters, separation, NUMBER),
         "The acceleration away from each boid in its space.", ACCELERATION},
        {SB_FIELD(sb_flock_parameters, alignment, NUMBER),
         "The rate at which it takes on their mean velocity.", RATE, .usual = {0, 10}},
        {SB_FIELD(sb_flock_parameters, cohesion, NUMBER),
         "The acceleration toward their centre, were that a whole reach away.", ACCELERATION},
        {SB_FIELD(sb_flock_parameters, wander, NUMBER), "A random acceleration.", ACCELERATION},
        {SB_FIELD(sb_flock_parameters, speed, FUZZY), "The range that its speed stays in.",
         SB_FIELD_REQUIRED, RATE, .example = "60..120"},
        {SB_FIELD(sb_flock_parameters, margin, NUMBER),
         "It turns back this far from the scene's edges; 0 means never.", .max = SB_PHYSICS_MOST},
        {SB_FIELD(sb_flock_parameters, turn, NUMBER), "The inward acceleration at an edge.",
         ACCELERATION},
        {0}}};

const sb_updater_class sb_updater_flock = {&flock_schema, .after = flock,
                                           .state_size = sizeof(neighbourhood), .release = release};

/* ---- attract ---- */

typedef struct {
    double strength, reach, soften;
    double core, repulsion, damping;
} attract_parameters;

typedef struct {
    sb_vec position, velocity;
    double mass;
} peer;

static peer peer_in(const sb_steering *job, size_t slot) {
    return (peer){sb_columns_get(job->grid->position, slot), sb_columns_get(job->velocity, slot),
                  job->mass[slot]};
}

/* The share goes by mass, so that a pair keeps its momentum. */
static sb_vec repel(const sb_steering *job, const peer *self, const peer *other, sb_vec toward,
                    double distance) {
    const attract_parameters *p = job->context.parameters;
    double depth = 1 - distance / p->core;
    double parting = sb_vec_dot(sb_vec_sub(other->velocity, self->velocity), toward);
    double share = other->mass / (self->mass + other->mass);
    return sb_vec_scale(toward, share * depth * (job->closed * parting - p->repulsion));
}

/* A softened force is 0 between two at the same point. If it repels, they count as a tenth of
 * `soften` apart. */
static sb_vec steer_body(const sb_steering *job, size_t slot, const sb_neighbours *near) {
    const attract_parameters *p = job->context.parameters;
    const peer self = peer_in(job, slot);
    double per_area = 1 / (p->reach * p->reach);
    sb_vec change = {0};
    for (size_t i = 0; i < near->count; i++) {
        const peer other = peer_in(job, near->slots[i]);
        sb_vec offset = sb_vec_sub(other.position, self.position);
        double squared = sb_vec_dot(offset, offset), soft = squared + p->soften * p->soften;
        double pull = p->strength * other.mass * (1 - squared * per_area) / (soft * sqrt(soft));
        if (squared == 0) {
            offset = sb_steering_parting(job, slot, near->slots[i]);
            pull = sb_fmin(pull, 0) * p->soften / 10;
        }
        change = sb_vec_step(change, offset, pull);
        if (squared < p->core * p->core) {
            change =
                sb_vec_add(change, repel(job, &self, &other, sb_vec_unit(offset), sqrt(squared)));
        }
    }
    return sb_vec_add(self.velocity, change);
}

static size_t steer_bodies(void *context, size_t begin, size_t end) {
    const sb_steering *job = context;
    sb_grid_search *find_near = SB_PICK(sb_grid_near);
    size_t overflowed = 0;
    for (size_t slot = begin; slot < end; slot++) {
        sb_neighbours near;
        find_near(job->grid, slot, &near);
        overflowed += near.overflowed;
        sb_vec velocity = steer_body(job, slot, &near);
        sb_columns_set(job->steered, slot,
                       sb_vec_is_finite(velocity) ? velocity : sb_columns_get(job->velocity, slot));
    }
    return overflowed;
}

/* Before the move, so that bodies which this balances against springs show no velocity at rest. */
static void attract(const sb_context *context, const sb_system_view *all) {
    const attract_parameters *p = context->parameters;
    steer_all(context, all, (steering_rule){steer_bodies, p->reach, p->damping, .weighs = true});
}

static bool check_attract(const sb_updater *updater, const sb_program *program, sb_error *error) {
    (void)program;
    const attract_parameters *p = updater->parameters;
    return p->core <= p->reach ||
           sb_fail(error, "\"core\" (%g) must not exceed \"reach\" (%g)", p->core, p->reach);
}

static const sb_schema attract_schema = {
    "attract", "Its particles pull on each other by strength x mass / distance squared.",
    sizeof(attract_parameters), &(const attract_parameters){.reach = 80, .soften = 10},
    (const sb_field[]){
        {SB_FIELD(attract_parameters, strength, NUMBER), "Below 0 they push each other away.",
         SB_FIELD_REQUIRED, .min = -SB_PHYSICS_MOST, ACCELERATION, .usual = {-100000, 100000}},
        {SB_FIELD(attract_parameters, reach, NUMBER), "The pull fades to nothing at this distance.",
         SB_FIELD_POSITIVE, .max = SB_PHYSICS_MOST},
        {SB_FIELD(attract_parameters, soften, NUMBER), "Within about this it stops growing.",
         SB_FIELD_POSITIVE, .max = SB_PHYSICS_MOST, .usual = {1, 50}},
        {SB_FIELD(attract_parameters, core, NUMBER), "Nearer than this they repel.",
         .max = SB_PHYSICS_MOST, .usual = {0, 50}},
        {SB_FIELD(attract_parameters, repulsion, NUMBER),
         "The acceleration between two at no distance.", ACCELERATION},
        {SB_FIELD(attract_parameters, damping, NUMBER),
         "The rate at which they lose their closing speed there.", RATE, .usual = {0, 20}},
        {0}}};

const sb_updater_class sb_updater_attract = {
    &attract_schema,    .check = check_attract,
    .before = attract,  .state_size = sizeof(neighbourhood),
    .release = release,
};
