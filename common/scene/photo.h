/* The parts that turn pictures into particles. They stand apart from the others because they need
 * picture files, which the simulation knows nothing of. */
#pragma once

#include "base/arena.h"
#include "scene/scene.h"
#include "sim/part.h"

enum { SB_PICTURE_GENERATORS_MAX = 8 }; /* In one scene: each decodes and holds its own pictures. */

extern const sb_generator_class sb_picture_generator;
extern const sb_updater_class sb_scatter_updater;

/* Completes the parameters of a picture generator that has just been read, with pictures in
 * `arena`. A relative path starts from the folder of `scene_path`. */
bool sb_picture_generator_load(void *parameters, const char *scene_path,
                               const sb_scene_options *options, sb_arena *arena, sb_error *error);
