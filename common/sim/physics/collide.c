#include "sim/physics/collide.h"

enum {
    /* Over each run of contacts in one sweep. The second finds them in the cache. */
    PASSES = 2,
    /* Sweeps pass a load through a light ball only as fast as the ratio of masses allows, so a
     * heavy ball would sink through it. At rest no ball outweighs the lightest by more. */
    RESTING_MASS_RATIO = 32,
    STREAMS = 4,
};

/* Resting balls may overlap by this share of the smallest radius, and by three times as much under
 * load. A push lifts a ball for free, so a pile is still only once the pushes have ended. */
#define SLACK 0.02

/* The share of its velocity that a wedged ball keeps each tick. */
#define WEDGED_DAMPING 0.7

/* A supported ball that is slower than this share of the resting speed stops. */
#define CREEP 0.03

typedef struct {
    sb_collider *collider;
    sb_bodies *bodies;
    sb_collision_rules rules;
    sb_ball *balls;
    double slack;
    sb_vec *unrested;   /* By slot: the velocity before the rest step. */
    uint32_t *supports; /* By slot: contacts that bore a load. */
} solver;

/* Neighbouring contacts share a ball, so each would wait for the last one's result. Taking turns
 * among distant parts of the run lets the processor work on several at once. */
static inline void each_contact(const solver *job, sb_contact *contacts, size_t count,
                                void (*resolve)(const solver *, sb_contact *)) {
    const solver local = *job;
    size_t stride = (count + STREAMS - 1) / STREAMS;
    for (size_t first = 0; first < stride; first++) {
        for (size_t i = first; i < count; i += stride) {
            resolve(&local, &contacts[i]);
        }
    }
}

static double within_box(double at, double radius, double width) {
    return 2 * radius < width ? SB_CLAMP(at, radius, width - radius) : width / 2;
}

/* A resting ball keeps the depth that this tick's move gave it, since the rest step undoes that. */
static size_t bounce_off_box(void *context, size_t begin, size_t end) {
    const solver *job = context;
    const sb_collision_rules *rules = &job->rules;
    for (int axis = 0; axis < job->bodies->dimensions; axis++) {
        double *position = job->bodies->position[axis], *velocity = job->bodies->velocity[axis];
        for (size_t i = begin; i < end; i++) {
            double inside = within_box(position[i], job->bodies->radius[i], rules->box[axis]);
            if (inside == position[i]) {
                continue;
            }
            double outward = position[i] > inside ? velocity[i] : -velocity[i];
            if (outward > rules->rest_speed) {
                velocity[i] *= -rules->restitution;
            } else if (outward > 0) {
                double depth = fmin(fabs(position[i] - inside), rules->foresight * outward);
                inside += copysign(depth, velocity[i]);
            }
            position[i] = inside;
        }
    }
    return 0;
}

static inline void bounce(const solver *job, sb_contact *contact) {
    double parting = sb_contact_parting(contact, job->balls);
    if (parting < -job->rules.rest_speed && sb_contact_gap(contact, job->balls) <= 0) {
        const double *inverse_mass = job->collider->contacts.inverse_mass;
        double a_share = inverse_mass[contact->a], b_share = inverse_mass[contact->b];
        double impulse = -(1 + job->rules.restitution) * parting / (a_share + b_share);
        sb_ball *a = &job->balls[contact->a], *b = &job->balls[contact->b];
        a->velocity = sb_vec_step(a->velocity, contact->normal, -impulse * a_share);
        b->velocity = sb_vec_step(b->velocity, contact->normal, impulse * b_share);
    }
}

static inline void press(const solver *job, const sb_contact *contact, double impulse) {
    sb_ball *a = &job->balls[contact->a], *b = &job->balls[contact->b];
    sb_vec normal = contact->normal;
    a->velocity = sb_vec_step(a->velocity, normal, -impulse * a->give);
    b->velocity = sb_vec_step(b->velocity, normal, impulse * b->give);
}

/* A pair may close the gap that it had before the move, but not a hairline that a push opened under
 * load. One that is about to meet fast is left to do so, and bounces in the next tick. */
static inline void set_limit(const solver *job, sb_contact *contact) {
    double gap = sb_contact_gap(contact, job->balls);
    double parting = sb_contact_parting(contact, job->balls);
    bool loaded = contact->impulse > 0;
    double closing = job->rules.foresight * parting - gap + loaded * job->slack;
    job->supports[contact->a] += loaded;
    job->supports[contact->b] += loaded;
    contact->slowest = parting < -job->rules.rest_speed && gap > 0 ? parting : SB_MIN(closing, 0);
}

static inline void preload(const solver *job, sb_contact *contact) {
    press(job, contact, contact->impulse);
}

static inline void rest(const solver *job, sb_contact *contact) {
    double lacking = contact->slowest - sb_contact_parting(contact, job->balls);
    double before = contact->impulse, after = sb_positive_part(before + lacking * contact->inertia);
    contact->impulse = after;
    press(job, contact, after - before);
}

static inline void push(const solver *job, sb_contact *contact) {
    double slack = job->slack * (1 + 2 * (contact->impulse > 0));
    double depth = sb_positive_part(-sb_contact_gap(contact, job->balls) - slack);
    sb_ball *a = &job->balls[contact->a], *b = &job->balls[contact->b];
    sb_vec shift = sb_vec_scale(contact->normal, depth * contact->inertia);
    a->position = sb_vec_step(a->position, shift, -a->give);
    b->position = sb_vec_step(b->position, shift, b->give);
}

static void bounce_run(void *context, sb_contact *contacts, size_t count) {
    for (int pass = 0; pass < PASSES; pass++) {
        each_contact(context, contacts, count, bounce);
    }
}

static void prepare_run(void *context, sb_contact *contacts, size_t count) {
    const solver *job = context;
    sb_loads_recall(&job->collider->loads, job->collider->contacts.id, contacts, count);
    each_contact(job, contacts, count, set_limit);
}

static void preload_run(void *context, sb_contact *contacts, size_t count) {
    each_contact(context, contacts, count, preload);
}

static void rest_run(void *context, sb_contact *contacts, size_t count) {
    for (int pass = 0; pass < PASSES; pass++) {
        each_contact(context, contacts, count, rest);
    }
}

static void push_run(void *context, sb_contact *contacts, size_t count) {
    for (int pass = 0; pass < PASSES; pass++) {
        each_contact(context, contacts, count, push);
    }
}

static void repeat(solver *job, sb_executor *executor, sb_contact_task *task, int times) {
    for (int i = 0; i < times; i++) {
        sb_contacts_sweep(&job->collider->contacts, executor, task, job);
    }
}

static size_t damp_wedged(void *context, size_t begin, size_t end) {
    const solver *job = context;
    double slow = job->rules.rest_speed * job->rules.rest_speed;
    for (size_t slot = begin; slot < end; slot++) {
        sb_vec velocity = job->unrested[slot] = job->balls[slot].velocity;
        bool wedged = (job->supports[slot] >= (uint32_t)job->bodies->dimensions) &
                      (sb_vec_dot(velocity, velocity) < slow);
        job->balls[slot].velocity = sb_vec_scale(velocity, wedged ? WEDGED_DAMPING : 1);
    }
    return 0;
}

static size_t correct_move(void *context, size_t begin, size_t end) {
    const solver *job = context;
    double creep = CREEP * job->rules.rest_speed;
    for (size_t slot = begin; slot < end; slot++) {
        sb_ball *ball = &job->balls[slot];
        if (job->supports[slot] && sb_vec_dot(ball->velocity, ball->velocity) < creep * creep) {
            ball->velocity = (sb_vec){0};
        }
        sb_vec change = sb_vec_sub(ball->velocity, job->unrested[slot]);
        ball->position = sb_vec_step(ball->position, change, job->rules.foresight);
    }
    return 0;
}

static void settle(solver *job, sb_executor *executor) {
    const sb_contacts *contacts = &job->collider->contacts;
    const sb_slab_part parts[] = {SB_SLAB_PART(job->unrested, contacts->grid.count),
                                  SB_SLAB_PART(job->supports, contacts->slot_count)};
    if (!sb_slab_cut(&job->collider->slab, parts, SB_COUNT(parts))) {
        return;
    }
    memset(job->supports, 0, contacts->slot_count * sizeof *job->supports);
    repeat(job, executor, prepare_run, 1);
    sb_execute_ranges(executor, contacts->grid.count, damp_wedged, job);
    repeat(job, executor, preload_run, 1);
    repeat(job, executor, rest_run, (job->rules.sweeps + 1) / PASSES);
    sb_execute_ranges(executor, contacts->grid.count, correct_move, job);
    sb_loads_record(&job->collider->loads, contacts);
}

/* Numbers too large to collide leave a ball as it was. */
static size_t store_balls(void *context, size_t begin, size_t end) {
    const solver *job = context;
    const sb_grid *grid = &job->collider->contacts.grid;
    const double *box = job->rules.box;
    for (size_t index = begin; index < end; index++) {
        size_t slot = grid->slots[index];
        __builtin_prefetch(&job->balls[sb_grid_slot_ahead(grid, index)]);
        sb_ball ball = job->balls[slot];
        if (box) {
            ball.position = (sb_vec){within_box(ball.position.x, ball.radius, box[0]),
                                     within_box(ball.position.y, ball.radius, box[1]),
                                     within_box(ball.position.z, ball.radius, box[2])};
        }
        if (sb_vec_is_finite(sb_vec_add(job->balls[slot].position, ball.velocity))) {
            sb_columns_set(job->bodies->position, index, ball.position);
            sb_columns_set(job->bodies->velocity, index, ball.velocity);
        }
    }
    return 0;
}

static double least(const double *values, size_t count) {
    double result = INFINITY;
    for (size_t i = 0; i < count; i++) {
        result = SB_MIN(values[i], result);
    }
    return result;
}

uint64_t sb_collide(sb_collider *collider, sb_bodies *bodies, const sb_collision_rules *rules,
                    sb_executor *executor) {
    solver job = {collider, bodies, *rules};
    sb_contact_rules touch = {rules->box};
    bool resting = rules->rest_speed > 0;
    if (resting) {
        double smallest = least(bodies->radius, bodies->count);
        job.slack = SLACK * smallest;
        touch.margin = fmin(rules->rest_speed, smallest / 2);
        touch.least_give = 1 / (RESTING_MASS_RATIO * least(bodies->mass, bodies->count));
    }
    if (rules->box) {
        sb_execute_ranges(executor, bodies->count, bounce_off_box, &job);
    }
    uint64_t overflowed = 0;
    if (!sb_contacts_find(&collider->contacts, bodies, &touch, executor, &overflowed)) {
        return bodies->count;
    }
    job.balls = collider->contacts.balls;
    repeat(&job, executor, bounce_run, 1);
    if (resting) {
        settle(&job, executor);
    }
    repeat(&job, executor, push_run, 1);
    sb_execute_ranges(executor, bodies->count, store_balls, &job);
    return overflowed;
}

void sb_collider_free(sb_collider *collider) {
    sb_contacts_free(&collider->contacts);
    sb_slab_free(&collider->slab);
    sb_loads_free(&collider->loads);
}
