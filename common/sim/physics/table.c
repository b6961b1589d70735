#include "sim/part.h"

const sb_updater_class *const sb_physics_updaters[] = {NULL};
const sb_generator_class *const sb_physics_generators[] = {NULL};
