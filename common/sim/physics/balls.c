/* The `collide` updater: hands its particles to collide.h. */
#include "sim/physics/collide.h"
#include "sim/physics/constant_acceleration.h"
#include "sim/physics/updaters.h"

/* By default a contact rests if it is no faster than a fall of this long. */
enum { RESTING_TICKS = 3 };
#define RESTING_SECONDS 0.05

typedef struct {
    double restitution, rest_speed;
    bool box;
    int64_t sweeps;
} collide_parameters;

/* Only memory: the solver keeps nothing between ticks, so there is nothing to save. */
typedef struct {
    sb_bodies start; /* Before this tick's move. */
    sb_bodies bodies;
    sb_buffer boundaries;
    sb_scratch scratch;
    sb_collider collider;
} collide_state;

static sb_vec strongest_gravity(const sb_context *context) {
    sb_vec strongest = {0};
    for (size_t kind = 0; kind < context->program->kinds.count; kind++) {
        sb_vec gravity = sb_flight_with_mean_push(context->program, kind).gravity;
        if (context->updater->kinds >> kind & 1 &&
            sb_vec_length(gravity) > sb_vec_length(strongest)) {
            strongest = gravity;
        }
    }
    return strongest;
}

/* A tick of falling must count as resting at any rate. */
static double resting_ticks(const sb_program *program) {
    return program->continuous ? sb_fmax(RESTING_SECONDS * program->rate, 1.5) : RESTING_TICKS;
}

static double rest_speed(const sb_context *context) {
    const collide_parameters *p = context->parameters;
    return p->rest_speed > 0
               ? p->rest_speed
               : resting_ticks(context->program) * sb_vec_length(strongest_gravity(context));
}

static bool needs_courses(const sb_context *context) {
    return context->program->continuous || rest_speed(context) > 0;
}

static void note_start(const sb_context *context, const sb_system_view *all) {
    if (needs_courses(context)) {
        sb_bodies_gather(&((collide_state *)context->state)->start, context, all);
    }
}

static bool find_boundaries(const sb_context *context, sb_collision_rules *rules) {
    const sb_program *program = context->program;
    sb_kind_set kinds = context->updater->kinds;
    sb_buffer *list = &((collide_state *)context->state)->boundaries;
    sb_buffer_clear(list);
    if (rules->box) {
        sb_boundary edge = {.restitution = rules->restitution, .solid = true, .kinds = kinds};
        sb_boundaries_add_edges(program, edge, list);
    }
    for (const sb_updater *step = program->steps; step < program->steps + program->step_count;
         step++) {
        if (step->type->boundaries && step->kinds & kinds) {
            step->type->boundaries(step, program, list);
        }
    }
    rules->boundaries = (sb_boundaries){(const void *)list->data, list->size / sizeof(sb_boundary)};
    return !list->failed;
}

/* ---- Courses ---- */

typedef struct {
    const collide_state *state;
    double rest_speed;
    sb_course falls[SB_KINDS_MAX]; /* By kind: under gravity alone. */
    sb_kind_set sprung;            /* Springs may have moved these before their start was noted. */
    sb_course *courses;
    bool *straight;
} tracing;

static bool is_within(sb_vec a, sb_vec b, double distance) {
    sb_vec apart = sb_vec_sub(a, b);
    return sb_vec_dot(apart, apart) <= distance * distance;
}

/* Gentle forces are spread over the tick. A ball that a wall or a pointer has turned aside has had
 * its change of velocity already, and one that was jolted or has no start is taken to have fallen
 * freely to where it is. */
static size_t trace_courses(void *context, size_t begin, size_t end) {
    const tracing *job = context;
    const sb_bodies *now = &job->state->bodies, *start = &job->state->start;
    size_t old = sb_bodies_seek(start, now->id[begin]);
    for (size_t i = begin; i < end; i++) {
        while (old < start->count && start->id[old] < now->id[i]) {
            old++;
        }
        const sb_course *fall = &job->falls[now->kind[i]];
        job->courses[i] = *fall;
        job->straight[i] = job->sprung >> now->kind[i] & 1;
        if (old == start->count || start->id[old] != now->id[i] || job->straight[i]) {
            continue;
        }
        sb_vec velocity = sb_columns_get(start->velocity, old);
        sb_vec step =
            sb_vec_sub(sb_columns_get(now->position, i), sb_columns_get(start->position, old));
        sb_course course = {sb_vec_sub(sb_columns_get(now->velocity, i), velocity),
                            sb_vec_sub(step, velocity), fall->foresight};
        if (!is_within(course.lead, fall->lead, job->rest_speed / 1000)) {
            job->courses[i] = (sb_course){.foresight = fall->foresight};
        } else if (is_within(course.acceleration, fall->acceleration, job->rest_speed)) {
            job->courses[i] = course;
        }
        job->straight[i] = is_within(course.lead, fall->lead, job->rest_speed + now->radius[i] / 4);
    }
    return 0;
}

static bool find_courses(const sb_context *context, sb_collision_rules *rules,
                         sb_executor *executor) {
    const sb_program *program = context->program;
    collide_state *state = context->state;
    tracing job = {state, rules->rest_speed};
    const sb_scratch_part parts[] = {SB_SCRATCH_PART(job.courses, state->bodies.count),
                                     SB_SCRATCH_PART(job.straight, state->bodies.count)};
    if (!sb_scratch_cut(&state->scratch, parts, SB_COUNT(parts))) {
        return false;
    }
    for (size_t kind = 0; kind < program->kinds.count; kind++) {
        double foresight = sb_program_foresight(program, kind);
        sb_vec gravity = rules->flights[kind].gravity;
        job.falls[kind] = (sb_course){gravity, sb_vec_scale(gravity, foresight), foresight};
    }
    for (size_t i = 0; i < program->step_count; i++) {
        job.sprung |= program->steps[i].type == &sb_updater_springs ? program->steps[i].kinds : 0;
    }
    sb_execute_ranges(executor, state->bodies.count, trace_courses, &job);
    rules->courses = job.courses;
    rules->straight = program->continuous ? job.straight : NULL;
    return true;
}

/* ---- The updater ---- */

static void collide(const sb_context *context, const sb_system_view *all, bool settling) {
    const collide_parameters *p = context->parameters;
    collide_state *state = context->state;
    if (settling || !sb_bodies_gather(&state->bodies, context, all)) {
        return;
    }
    sb_flight flights[SB_KINDS_MAX];
    for (size_t kind = 0; kind < context->program->kinds.count; kind++) {
        flights[kind] = sb_flight_with_mean_push(context->program, kind);
    }
    double slow = rest_speed(context);
    sb_vec gravity = strongest_gravity(context);
    if (sb_vec_length(gravity) == 0) {
        gravity.y = slow / resting_ticks(context->program);
    }
    sb_collision_rules rules = {
        .program = context->program,
        .flights = flights,
        .restitution = p->restitution,
        .rest_speed = slow,
        .gravity = sb_vec_length(gravity),
        .down = sb_vec_unit(gravity),
        .substeps = (int)p->sweeps,
        .box = p->box,
    };
    if (!find_boundaries(context, &rules) ||
        (needs_courses(context) && !find_courses(context, &rules, all->executor))) {
        *all->overflowed += state->bodies.count;
        return;
    }
    *all->overflowed += sb_collide(&state->collider, &state->bodies, &rules, all->executor);
    sb_bodies_scatter(&state->bodies, context, all);
}

static void release(void *memory) {
    collide_state *state = memory;
    sb_bodies_free(&state->start);
    sb_bodies_free(&state->bodies);
    sb_buffer_free(&state->boundaries);
    sb_scratch_free(&state->scratch);
    sb_collider_free(&state->collider);
}

static const sb_schema schema = {
    "collide", "Makes its particles solid balls that bounce off each other and pile up.",
    sizeof(collide_parameters), &(const collide_parameters){.restitution = 0.8, .sweeps = 8},
    (const sb_field[]){
        {SB_FIELD(collide_parameters, restitution, NUMBER),
         "The speed at which two part, as a share of the speed at which they met.", .max = 1},
        {SB_FIELD(collide_parameters, box, BOOL), "The scene's edges hold them in."},
        {SB_FIELD(collide_parameters, rest_speed, NUMBER),
         "Slower contacts do not bounce; 0 means what their kinds' gravity adds in 0.05 s, or in "
         "three ticks with `time: ticks`.",
         .unit = SB_UNIT_PER_TIME, .max = SB_PHYSICS_MOST, .usual = {0, 100}},
        {SB_FIELD(collide_parameters, sweeps, INTEGER),
         "The fewest sub-steps for resting contacts in a tick; more make a deep pile stiffer.",
         .min = 1, .max = 32},
        {0}}};

const sb_updater_class sb_updater_collide = {
    &schema,
    .columns = SB_HAS(ID) | SB_HAS(RADIUS) | SB_HAS(MASS),
    .essential = true,
    .before = note_start,
    .after = collide,
    .state_size = sizeof(collide_state),
    .release = release,
};
