/* The `collide` updater: hands its particles to collide.h. */
#include "sim/physics/collide.h"
#include "sim/physics/integrator.h"
#include "sim/physics/updaters.h"

/* By default a contact rests if it is no faster than this many ticks of falling. */
enum { RESTING_TICKS = 3 };

typedef struct {
    double restitution, rest_speed;
    bool box;
    int64_t sweeps;
} collide_parameters;

typedef struct {
    sb_bodies bodies;
    sb_collider collider;
} collide_state;

static double strongest_gravity(const sb_program *program, sb_kind_set kinds) {
    double strongest = 0;
    for (size_t kind = 0; kind < program->kinds.count; kind++) {
        if (kinds >> kind & 1) {
            strongest = fmax(strongest, sb_vec_length(sb_program_rules(program, kind)->gravity));
        }
    }
    return strongest;
}

static void collide(const sb_context *context, const sb_everything *all, bool settling) {
    const collide_parameters *p = context->parameters;
    collide_state *state = context->state;
    if (settling || !sb_bodies_gather(&state->bodies, context, all)) {
        return;
    }
    const sb_program *program = context->program;
    sb_kind_set kinds = context->updater->kinds;
    sb_collision_rules rules = {
        p->restitution,
        p->rest_speed > 0 ? p->rest_speed : RESTING_TICKS * strongest_gravity(program, kinds),
        sb_program_foresight(program, kinds),
        (int)p->sweeps,
        p->box ? program->extent : NULL,
    };
    *all->overflowed += sb_collide(&state->collider, &state->bodies, &rules, all->executor);
    sb_bodies_scatter(&state->bodies, context, all);
}

static void release(void *memory) {
    collide_state *state = memory;
    sb_bodies_free(&state->bodies);
    sb_collider_free(&state->collider);
}

static void save(const void *state, sb_buffer *out) {
    sb_loads_save(&((const collide_state *)state)->collider.loads, out);
}

static bool restore(void *state, sb_cursor *in) {
    return sb_loads_restore(&((collide_state *)state)->collider.loads, in);
}

static const sb_schema schema = {
    "collide", "Makes its particles solid balls that bounce off each other and pile up.",
    sizeof(collide_parameters), &(const collide_parameters){.restitution = 0.8, .sweeps = 8},
    (const sb_field[]){
        {SB_FIELD(collide_parameters, restitution, NUMBER),
         "The speed at which two part, as a share of the speed at which they met.", .max = 1},
        {SB_FIELD(collide_parameters, box, BOOL), "The scene's edges hold them in."},
        {SB_FIELD(collide_parameters, rest_speed, NUMBER),
         "Slower contacts do not bounce; 0 means three ticks' worth of their kinds' gravity.",
         .unit = SB_UNIT_PER_TIME, .max = SB_PHYSICS_MOST},
        {SB_FIELD(collide_parameters, sweeps, INTEGER),
         "Passes over resting contacts in a tick; more make a deep pile stiffer.", .min = 1,
         .max = 32},
        {0}}};

const sb_updater_class sb_collide_updater = {
    &schema,
    .columns = SB_HAS(ID) | SB_HAS(RADIUS) | SB_HAS(MASS),
    .essential = true,
    .after = collide,
    .state_size = sizeof(collide_state),
    .release = release,
    .save = save,
    .restore = restore,
};
