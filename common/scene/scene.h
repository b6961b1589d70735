/* A scene: a checked scene file with its settings applied. It is immutable and reference-counted,
 * so any thread may read, retain or release it. This layer works on memory alone;
 * assets/scene_loader.h gets scenes from files and uploads. */
#pragma once

#include "base/asset.h"
#include "scene/builtin.h"
#include "scene/cue_points.h"
#include "scene/native_code.h"
#include "scene/source_files.h"
#include "scene/sprites.h"
#include "sim/scene_info.h"

enum { SB_SCENE_VERSION = 1, SB_SCENE_MAX_DEPTH = 32 };

/* A scene whose decoded assets are larger lacks the feature `inputs`. */
#define SB_INPUTS_ASSET_BYTES (16 * SB_MIB)

typedef struct sb_scene sb_scene;

/* All that decides a scene. */
typedef struct {
    const char *name;  /* Its file's, which names a scene whose text does not. */
    sb_bytes yaml;     /* UTF-8, with "\n" between its lines. */
    sb_list settings;  /* sb_setting */
    sb_list assets;    /* sb_asset, of which it needs the names and what is decoded. */
    bool skip_missing; /* A picture that is not among them is no error, and shows the landscape. */
} sb_scene_source;

typedef struct {
    bool drop_unknown; /* Skip the settings that the text does not have, as after an edit. */
    size_t max_depth;  /* Of the text's nesting; 0 means SB_SCENE_MAX_DEPTH. */
    sb_list warnings;  /* const char *, for sb_scene_warnings. */

    /* Adds the decoded assets of a name to `store`, given the scene's sb_setting_label. Without it
     * they come from the source. */
    bool (*load)(void *context, const char *name, sb_list settings, sb_asset_store *store,
                 sb_error *error);
    void *context;
    sb_file_loader *load_file;     /* Likewise, for its other files. */
    sb_points_loader *load_points; /* And for its cues' points. */
    sb_sprite_loader *load_sprite; /* Without it the scene info lacks its sprites' pictures. */

    sb_native_code *code; /* The scene retains and runs it, if the text is that code's own. */
} sb_compile_options;

/* Borrows nothing, and `options` may be NULL. Returns one reference, or NULL with an error that has
 * a line and a column where the text is at fault. */
sb_scene *sb_scene_compile(const sb_scene_source *source, const sb_compile_options *options,
                           sb_error *error);

sb_scene *sb_scene_retain(sb_scene *scene);
void sb_scene_release(sb_scene *scene); /* Accepts NULL. */

/* These live as long as the scene. */
const sb_scene_info *sb_scene_describe(const sb_scene *scene);
const struct sb_program *sb_scene_program(const sb_scene *scene);       /* See sim/program.h. */
const struct sb_vocabulary *sb_scene_vocabulary(const sb_scene *scene); /* See shells/shell.h. */
const struct sb_show *sb_scene_show(const sb_scene *scene); /* See show.h; NULL with none. */
const char *sb_scene_yaml(const sb_scene *scene); /* Its text as UTF-8 YAML, without overrides. */
sb_list sb_scene_warnings(const sb_scene *scene); /* const char *: what is amiss, or left out. */

/* What compiles to the same scene: with only the settings that it has and the assets that it uses.
 */
const sb_scene_source *sb_scene_source_of(const sb_scene *scene);

sb_native_code *
sb_scene_code(const sb_scene *scene); /* Borrowed; NULL unless it is a scene in C. */
const sb_asset *sb_scene_song(const sb_scene *scene); /* Its show's, or NULL. */

/* A file's top-level keys beside those of sb_program_schema. */
extern const sb_schema sb_scene_file_schema;
