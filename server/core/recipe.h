/* All that it takes to make a room's scene again. A recipe is constant, and references are taken
 * and dropped by one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "core/config.h"
#include "scene/world.h"

typedef enum { SB_FROM_BUILTIN, SB_FROM_FILE, SB_FROM_UPLOAD } sb_recipe_origin;

typedef struct {
    sb_recipe_origin origin;
    const char *scene;    /* A built-in's name, a path, or what to call an upload. */
    const char *declared; /* The scene that --room gave the room at first, or "". */
    sb_bytes source;      /* An upload. */
    sb_bytes picture;
    sb_list settings; /* sb_setting, with `seed` and `max-particles`. The last of a key counts. */
    bool temporary;
    bool remote; /* A text in it came over the network, so it may name no file. */
} sb_recipe;

/* Each returns one reference to a copy that owns all that it points to, or NULL. */
sb_recipe *sb_recipe_copy(const sb_recipe *recipe, sb_error *error);
sb_recipe *sb_recipe_read(sb_bytes bytes, sb_error *error);
sb_bytes sb_recipe_bytes(const sb_recipe *copy); /* What sb_recipe_read reads. */

/* From NAME=SCENE[,KEY=VALUE]... */
sb_recipe *sb_recipe_parse(const char *text, char name[], size_t capacity, sb_error *error);

sb_recipe *sb_recipe_retain(sb_recipe *copy);
void sb_recipe_release(sb_recipe *copy); /* Accepts NULL. */

/* Overrides what the settings give, and leaves the rest of `options`. */
bool sb_recipe_world_options(const sb_recipe *recipe, const sb_limits *limits,
                             sb_world_options *options, sb_error *error);

/* Slow. With `yaml`, that text stands in for the recipe's. The first `stale` settings are skipped
 * where the scene no longer has them. */
sb_scene *sb_recipe_load(const sb_recipe *recipe, const char *yaml, size_t stale,
                         const sb_limits *limits, sb_error *error);

/* The value of `key` among settings, or NULL. */
const char *sb_recipe_setting(sb_list settings, const char *key);

/* Whether the key belongs to the room rather than to its scene. */
bool sb_recipe_is_room_key(const char *key);

/* Whether the setting would give the scene a new free text, which could be a path. */
bool sb_recipe_may_name_file(const sb_stage *stage, sb_setting setting);
