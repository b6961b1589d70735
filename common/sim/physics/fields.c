/* Forces that act on each particle alone (`air`, `jet`, `gravitate`), and the generators that
 * give bodies their mass and their orbits. */
#include "sim/physics/updaters.h"

#define ANYWHERE .min = -SB_PHYSICS_MOST, .max = SB_PHYSICS_MOST
#define ACCELERATION .unit = SB_UNIT_PER_TIME_SQUARED, .max = SB_PHYSICS_MOST

/* ---- air ---- */

typedef struct {
    double drag;
} air_parameters;

static void resist(const sb_context *context, sb_block *block) {
    const sb_program *program = context->program;
    double drag = ((const air_parameters *)context->parameters)->drag;
    drag *= program->continuous ? program->rate / 60 : 1;
    for (size_t i = 0; drag > 0 && i < block->count; i++) {
        sb_vec velocity = sb_columns_get(block->velocity, i);
        double loss = drag * sb_vec_dot(velocity, velocity);
        /* In seconds, the exact solution of dv/dt = -drag x v^3 over the tick. */
        double kept = program->continuous ? 1 / sqrt(1 + 2 * loss) : 1 - SB_MIN(loss, 1);
        sb_columns_set(block->velocity, i, sb_vec_scale(velocity, kept));
    }
}

const sb_updater_class sb_updater_air = {
    &(const sb_schema){
        "air",
        "Takes the share drag x speed squared of the velocity each sixtieth of a second, or "
        "with `time: ticks` each tick (at most all of it).",
        sizeof(air_parameters), NULL,
        (const sb_field[]){{SB_FIELD(air_parameters, drag, NUMBER),
                            "For speeds in units per that time.", SB_FIELD_REQUIRED,
                            .max = SB_PHYSICS_MOST, .usual = {0, 0.002}},
                           {0}}},
    .pushes = true,
    .step = resist,
};

/* ---- jet ---- */

typedef struct {
    sb_vec at;
    double lift, draw, width, height, size;
} jet_parameters;

static void blow(const sb_context *context, sb_block *block) {
    const jet_parameters *p = context->parameters;
    for (size_t i = 0; i < block->count; i++) {
        sb_vec offset = sb_vec_sub(sb_columns_get(block->position, i), p->at);
        sb_vec inward = {-offset.x, 0, -offset.z};
        double aside = sb_vec_length(inward) / p->width, above = -offset.y / p->height;
        double lift = aside < 1 && above >= 0 ? (1 - aside * aside) / (1 + above * above) : 0;
        sb_vec push = sb_vec_scale(inward, p->draw / (p->width * sb_fmax(aside * aside, 1)));
        push.y = -p->lift * lift;
        /* The air pushes on an area and moves a volume. */
        double lightness = p->size / sb_block_radius(block, context->program, i);
        sb_columns_add(block->velocity, i, sb_vec_scale(push, sb_fmin(lightness, 4)));
    }
}

static const sb_schema jet_schema = {
    "jet", "An upward stream of air that lifts what is above it and draws in the rest.",
    sizeof(jet_parameters), &(const jet_parameters){.width = 60, .height = 200, .size = 10},
    (const sb_field[]){{SB_FIELD(jet_parameters, at, VECTOR), "The middle of its mouth.",
                        SB_FIELD_REQUIRED, ANYWHERE, .place = SB_PLACE_POINT},
                       {SB_FIELD(jet_parameters, lift, NUMBER), "The acceleration there.",
                        SB_FIELD_REQUIRED, ACCELERATION, .usual = {0, 4000}},
                       {SB_FIELD(jet_parameters, draw, NUMBER),
                        "The inward acceleration at its rim, which falls as 1 / distance.",
                        ACCELERATION},
                       {SB_FIELD(jet_parameters, width, NUMBER), "From its middle to its rim.",
                        SB_FIELD_POSITIVE, .max = SB_PHYSICS_MOST},
                       {SB_FIELD(jet_parameters, height, NUMBER), "Where the lift has halved.",
                        SB_FIELD_POSITIVE, .max = SB_PHYSICS_MOST},
                       {SB_FIELD(jet_parameters, size, NUMBER),
                        "The radius that those are for; half of it gets twice as much.",
                        SB_FIELD_POSITIVE, .max = SB_PHYSICS_MOST, .usual = {1, 50}},
                       {0}}};

const sb_updater_class sb_updater_jet = {&jet_schema, .pushes = true, .step = blow};

/* ---- gravitate ---- */

typedef struct {
    sb_vec at;
    double strength, radius;
} sun_parameters;

/* Within the body the pull falls steeply and, from 3/4 of its radius inward, pushes out. */
static void gravitate(const sb_context *context, sb_block *block) {
    const sun_parameters *p = context->parameters;
    for (size_t i = 0; i < block->count; i++) {
        sb_vec offset = sb_vec_sub(p->at, sb_columns_get(block->position, i));
        double distance = sb_vec_length(offset), outside = SB_MAX(distance, p->radius);
        double pull = p->strength / (outside * outside) * sb_fmin(4 * distance / p->radius - 3, 1);
        sb_columns_add(block->velocity, i,
                       sb_vec_scale(offset, distance > 0 ? pull / distance : 0));
        if (distance == 0) {
            sb_block_push_off(block, i, p->at, -pull);
        }
    }
}

#define SUN_AT                                                                                     \
    SB_FIELD(sun_parameters, at, VECTOR), "The body's centre.", SB_FIELD_REQUIRED, ANYWHERE,       \
        .place = SB_PLACE_POINT
#define SUN_STRENGTH                                                                               \
    SB_FIELD(sun_parameters, strength, NUMBER), "Its acceleration times distance squared.",        \
        SB_FIELD_REQUIRED, SB_UNIT_PER_TIME_SQUARED, .max = 1e15, .usual = {0, 2e7}

const sb_updater_class sb_updater_gravitate = {
    &(const sb_schema){"gravitate", "The inverse-square pull of a heavy body that never moves.",
                       sizeof(sun_parameters), &(const sun_parameters){.radius = 10},
                       (const sb_field[]){{SUN_AT},
                                          {SUN_STRENGTH},
                                          {SB_FIELD(sun_parameters, radius, NUMBER),
                                           "What comes nearer than this is pushed out.",
                                           SB_FIELD_POSITIVE, .max = SB_PHYSICS_MOST},
                                          {0}}},
    .pushes = true,
    .step = gravitate,
};

static void set_in_orbit(const void *parameters, const sb_births *births) {
    const sun_parameters *p = parameters;
    sb_vec axis = births->program->dimensions == 3 ? (sb_vec){0, 1, 0} : (sb_vec){0, 0, 1};
    for (size_t i = 0; i < births->block->count; i++) {
        sb_vec offset = sb_vec_sub(sb_columns_get(births->block->position, i), p->at);
        double speed = sqrt(p->strength / sb_fmax(sb_vec_length(offset), 1));
        sb_columns_add(births->block->velocity, i,
                       sb_vec_scale(sb_vec_unit(sb_vec_cross(offset, axis)), speed));
    }
}

const sb_generator_class sb_generator_orbital = {
    &(const sb_schema){"orbital",
                       "Adds the velocity of a circular orbit, in 3D about the vertical, from "
                       "where earlier generators put the particle.",
                       sizeof(sun_parameters), NULL,
                       (const sb_field[]){{SUN_AT}, {SUN_STRENGTH}, {0}}},
    .generate = set_in_orbit,
};

/* ---- density ---- */

typedef struct {
    double value;
} density_parameters;

static void weigh(const void *parameters, const sb_births *births) {
    double density = ((const density_parameters *)parameters)->value;
    sb_block *block = births->block;
    for (size_t i = 0; i < block->count; i++) {
        double radius = block->radius[i];
        double size =
            births->program->dimensions == 3 ? radius * radius * radius * 4 / 3 : radius * radius;
        block->mass[i] = sb_fmax(density * SB_PI * size, 1e-15);
    }
}

const sb_generator_class sb_generator_density = {
    &(const sb_schema){"density", "Sets the mass from the radius that earlier generators gave.",
                       sizeof(density_parameters), NULL,
                       (const sb_field[]){{SB_FIELD(density_parameters, value, NUMBER),
                                           "Mass for each unit of volume, or of area in 2D.",
                                           SB_FIELD_REQUIRED | SB_FIELD_POSITIVE,
                                           .max = SB_PHYSICS_MOST, .usual = {0.01, 2}},
                                          {0}}},
    SB_HAS(RADIUS) | SB_HAS(MASS),
    weigh,
};
