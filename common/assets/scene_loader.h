/* Gets a scene from a built-in's name, a file or an upload: decodes the text, imports a Particle
 * Designer file, and finds the assets that it names. Any thread may call, but reading and decoding
 * take time, so a server does it off its network loop. */
#pragma once

#include "assets/picture_files.h"
#include "scene/scene.h"

#define SB_SCENE_MAX_BYTES SB_MIB /* Of each file, where one includes others. */
#define SB_CUE_SHEET_MAX_BYTES (8 * SB_MIB)

/* All of it is copied. NULL stands for a zeroed one. */
typedef struct {
    const sb_setting *settings;
    size_t setting_count;
    sb_list assets;    /* sb_asset: any scene may name these, and no file is read for them. */
    bool drop_unknown; /* Skip overrides that the scene no longer has, as after an edit. */
    bool untrusted;    /* It came over the network: naming a file is an error. */
    size_t untrusted_settings; /* This many, the last, came over the network. */
    /* A picture that cannot be had is no error, and shows the landscape; no text is laid out. */
    bool skip_missing;
    size_t max_bytes; /* 0 means SB_SCENE_MAX_BYTES. */
    size_t max_depth; /* 0 means SB_SCENE_MAX_DEPTH. */
    sb_picture_reading pictures;
    bool runs_code;       /* This process's command line named it, so it may be a scene in C. */
    sb_native_code *code; /* As in sb_compile_options. */
} sb_scene_options;

/* Each returns one reference, or NULL with an error that reads "NAME:LINE:COLUMN: message" where
 * the text is at fault. Texts are YAML, Particle Designer XML or cue sheets. */
sb_scene *sb_scene_builtin(const char *name, const sb_scene_options *options, sb_error *error);
sb_scene *sb_scene_open(const char *builtin_or_path, const sb_scene_options *options,
                        sb_error *error);

/* `name` is for errors and the scene info; files that the text names are relative to its folder. */
sb_scene *sb_scene_parse(const char *name, sb_bytes text, const sb_scene_options *options,
                         sb_error *error);

/* Takes only a Particle Designer file or a cue sheet. For the first, `flip` is the default of the
 * scene's setting of that name. */
sb_scene *sb_scene_import(const char *name, sb_bytes text, bool flip, sb_error *error);

/* Whether a user's word for a scene is a file's name, and not a built-in's or a slip for one. */
bool sb_scene_is_file(const char *word);
