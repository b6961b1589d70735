#include "sim/part.h"

const sb_updater_class *const sb_physics_updaters[] = {NULL};
