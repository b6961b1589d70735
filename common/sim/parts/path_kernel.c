/* Updaters that change position. */
#include "sim/parts/define.h"

typedef struct {
    double distance;
} wiggle_keys;

static void step_wiggle(const wiggle_keys *keys, const sb_context *context, sb_block *block) {
    /* A random walk spreads with the root of its steps. */
    double most =
        keys->distance / (context->program->continuous ? sqrt(context->program->rate) : 1);
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_tick(context, block, salts);
    sb_random_column_box(&draws, &(sb_fuzzy_vec){{-most, most}, {-most, most}, {-most, most}},
                         block->position);
}

SB_UPDATER(wiggle, (), "A random nudge after each step.", (0),
           {SB_FIELD(wiggle_keys, distance, NUMBER),
            "The most on each axis, were there one nudge in a unit of time.", SB_FIELD_REQUIRED,
            .max = 1e6, .usual = {0, 50}});

typedef struct {
    sb_fuzzy radius, end_radius, speed, angle;
    sb_plane plane;
} orbit_keys;

/* The place follows from the age alone, so no error builds up and the radius cannot drift. The
 * velocity is set to the next step, which lets viewers draw between ticks. */
static void place_in_orbit(const orbit_keys *keys, const sb_context *context, sb_block *block,
                           int ticks_ahead) {
    sb_plane plane = block->position[2] ? keys->plane : SB_PLANE_XY;
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    sb_numbers radius, end_radius, speed, angle;
    sb_random_column(&draws, keys->radius, radius);
    sb_random_column(&draws, keys->end_radius, end_radius);
    sb_random_column(&draws, sb_fuzzy_turns(keys->speed), speed);
    sb_random_column(&draws, sb_fuzzy_turns(keys->angle), angle);
    bool steady = keys->end_radius.low == -1 && keys->end_radius.high == -1;
    for (size_t i = 0; i < block->count; i++) {
        double age = (double)block->span[i] - block->life[i] + ticks_ahead;
        /* NOLINTNEXTLINE(clang-analyzer-core.*): each column has the block's count. */
        double growth = steady ? 0 : (end_radius[i] - radius[i]) / SB_MAX(block->span[i], 1);
        for (int which = 0; which < 2; which++) {
            int axis = sb_plane_axis(plane, which);
            double turns = angle[i] + speed[i] * age + (which ? 0 : 0.25);
            double now = (radius[i] + growth * age) * sb_sine(turns);
            double next = (radius[i] + growth * (age + 1)) * sb_sine(turns + speed[i]);
            double *centre = &block->extra[context->updater->first_extra + which][i];
            *centre = ticks_ahead ? *centre : block->position[axis][i];
            block->position[axis][i] = *centre + now;
            block->velocity[axis][i] = next - now;
        }
    }
}

static void step_orbit(const orbit_keys *keys, const sb_context *context, sb_block *block) {
    place_in_orbit(keys, context, block, 1);
}

SB_KERNEL_ONCE(static void enter_orbit(const sb_context *context, sb_block *block) {
    place_in_orbit(context->parameters, context, block, 0);
})

SB_UPDATER(orbit, (.columns = SB_HAS(SPAN), .extras = 2, .birth = enter_orbit),
           "Circles the place where it was born.",
           (.speed = {90, 90}, .angle = {0, 360}, .end_radius = {-1, -1}),
           {SB_FIELD(orbit_keys, radius, FUZZY), "At birth.", SB_FIELD_REQUIRED, SB_ANY_PLACE,
            .usual = {0, 400}},
           {SB_FIELD(orbit_keys, end_radius, FUZZY), "At the end of its life; -1 keeps the radius.",
            SB_ANY_PLACE, .usual = {-1, 400}},
           {SB_FIELD(orbit_keys, speed, FUZZY),
            "Degrees in a unit of time, clockwise on the screen.", .unit = SB_UNIT_PER_TIME,
            SB_ANY_PLACE, .usual = {-720, 720}},
           {SB_FIELD(orbit_keys, angle, FUZZY), "Degrees at birth.", SB_ANY_PLACE,
            .usual = {0, 360}},
           {SB_FIELD(orbit_keys, plane, CHOICE), "The circle's two axes, in 3D.",
            .choices = SB_PLANE_NAMES});
