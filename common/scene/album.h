/* The pictures that a scene shows in turn. Any thread. */
#pragma once

#include "base/arena.h"
#include "image/image.h"
#include "scene/scene.h"

enum { SB_ALBUM_PICTURES_MAX = 200 };

typedef struct {
    sb_image *pictures; /* At least one. They and their pixels live in the arena. */
    size_t count;
} sb_album;

/* Takes the options' picture if there is one; or else the file or the folder at `path`; or else,
 * for an empty path, a painted landscape. */
bool sb_album_load(sb_album *album, const char *path, const sb_scene_options *options,
                   sb_arena *arena, sb_error *error);
