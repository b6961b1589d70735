/* A room's next spec while it is being worked out: its settings and assets, the scenes that it
 * keeps aside, and loading it. It borrows all that it is given. For precedence.c. */
#pragma once

#include "assets/scene_loader.h"
#include "base/arena.h"
#include "specs/decision.h"

typedef struct {
    sb_room_spec spec; /* Starts as the room's. Its settings are `settings`. */
    sb_setting settings[SB_ROOM_SPEC_SETTINGS];
    const char *displacer; /* What displaces the room's scene, if anything does. */
    bool is_new_text;      /* It has not loaded before, so the limits apply. */
    bool is_strict;        /* A setting that the scene lacks is an error, not dropped. */
    bool skip_missing;     /* As in sb_scene_options. */
    bool runs_code;        /* The declaration is this process's flag, and not what a save says. */
    sb_native_code *code;  /* Starts as the room's. It runs only with its own file's text. */
    bool overflowed, lacks_memory;

    const sb_current_room *room;
    sb_decision *decision;
    sb_arena arena;
} sb_spec_builder;

void sb_spec_builder_begin(sb_spec_builder *draft, const sb_current_room *room,
                           sb_decision *decision);

void sb_spec_builder_set(sb_spec_builder *draft, sb_setting setting); /* No value unsets it. */
void sb_spec_builder_set_all(sb_spec_builder *draft, sb_list settings);
void sb_spec_builder_unset_scene_settings(sb_spec_builder *draft);
/* Takes back an admin's settings with which the scene does not load. True if it did not. */
bool sb_spec_builder_unset_refused_settings(sb_spec_builder *draft);

typedef enum { SB_FILE_ASSETS, SB_UPLOADED_ASSETS, SB_THE_REPLACING_PICTURE } sb_asset_group;

void sb_spec_builder_drop_assets(sb_spec_builder *draft, sb_asset_group group);
bool sb_spec_builder_has_uploads(const sb_spec_builder *draft);
/* The draft's assets become those of `first`, and those of `second` that have other names. */
void sb_spec_builder_merge_assets(sb_spec_builder *draft, sb_list first, sb_list second);
/* Adds a request's, in the place of any with their names. */
bool sb_spec_builder_upload(sb_spec_builder *draft, sb_list assets, sb_error *error);

SB_PRINTF(2, 3) void sb_spec_builder_log(sb_spec_builder *draft, const char *format, ...);

/* A flag's scene from its files, with its settings alone. */
sb_scene *sb_spec_builder_load_declared(sb_spec_builder *draft, const sb_declaration *declared,
                                        bool is_strict, sb_error *error);

bool sb_spec_builder_scene_has(const sb_scene *scene, const char *key);
int64_t sb_spec_builder_hash_assets(sb_list assets);

/* Loads the draft into its decision. */
bool sb_spec_builder_finish(sb_spec_builder *draft, sb_error *error);
void sb_spec_builder_free(sb_spec_builder *draft);
