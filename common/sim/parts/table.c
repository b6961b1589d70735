#include "sim/parts/table.h"

/* From `density` and from `integrate` on, they are defined in sim/physics. */
/* clang-format off */
#define GENERATORS(X)                                                                              \
    X(position) X(ring) X(sphere) X(line) X(circling)                                              \
    X(velocity) X(heading) X(radial) X(cone) X(halo) X(starburst) X(climb) X(launch)               \
    X(color) X(end_color) X(hue) X(palette) X(radius) X(end_radius) X(mass) X(lifetime)            \
    X(angle) X(spin) X(turn) X(picture)                                                                     \
    X(density) X(orbital)
#define UPDATERS(X)                                                                                \
    X(accelerate) X(drag) X(wind) X(attractors) X(swirl) X(turbulence)                             \
    X(floor) X(wiggle) X(orbit) X(scatter)                                                         \
    X(integrate) X(box) X(walls) X(air) X(jet) X(gravitate) X(pull) X(grab) X(collide) X(springs)  \
    X(flock) X(attract) X(maze)
/* clang-format on */

#define DECLARE_GENERATOR(name) extern const sb_generator_class sb_generator_##name;
#define DECLARE_UPDATER(name) extern const sb_updater_class sb_updater_##name;
#define GENERATOR(name) &sb_generator_##name,
#define UPDATER(name) &sb_updater_##name,

GENERATORS(DECLARE_GENERATOR)
UPDATERS(DECLARE_UPDATER)

static const sb_generator_class *const generators[] = {GENERATORS(GENERATOR)};
static const sb_updater_class *const updaters[] = {UPDATERS(UPDATER)};

const sb_generator_class *sb_generator_class_at(size_t index) {
    return index < SB_COUNT(generators) ? generators[index] : NULL;
}

const sb_updater_class *sb_updater_class_at(size_t index) {
    return index < SB_COUNT(updaters) ? updaters[index] : NULL;
}

const sb_schema *sb_part_schema_at(sb_field_type type, size_t index) {
    if (type == SB_FIELD_GENERATOR) {
        return index < SB_COUNT(generators) ? generators[index]->schema : NULL;
    }
    return index < SB_COUNT(updaters) ? updaters[index]->schema : NULL;
}
