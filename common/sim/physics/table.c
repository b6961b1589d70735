#include "sim/physics/updaters.h"

const sb_updater_class *const sb_physics_updaters[] = {
    &sb_integrate_updater,
    &sb_box_updater,
    &sb_walls_updater,
    &sb_air_updater,
    &sb_jet_updater,
    &sb_gravitate_updater,
    &sb_pull_updater,
    &sb_grab_updater,
    &sb_collide_updater,
    &sb_springs_updater,
    &sb_flock_updater,
    &sb_attract_updater,
    NULL,
};

const sb_generator_class *const sb_physics_generators[] = {
    &sb_density_generator,
    &sb_orbital_generator,
    NULL,
};
