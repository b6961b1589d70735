/* The neighbour grid's baseline: tests every pair of spheres, as many at once as the grid does. */
#pragma once

#include "sim/physics/grid.h"

/* Counts the overlapping pairs of 3D spheres, whose columns have room for a vector past the end. */
SB_DECLARE_KERNEL(size_t, all_pairs_count, (const sb_spheres *spheres));
