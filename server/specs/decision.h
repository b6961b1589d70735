/* What a room is to show, loaded and ready, and what that is decided from (precedence.h). One
 * thread at a time. */
#pragma once

#include "platform/file_stamps.h"
#include "specs/room_spec.h"

/* The room as it stands. Borrowed. */
typedef struct {
    sb_room_spec *spec; /* NULL for a new room. */
    const sb_limits *limits;
    bool is_node; /* Of a cluster, whose other nodes may have newer flags or files than its own. */
    sb_native_code *code; /* That of the scene in C which it runs, or NULL. */
} sb_current_room;

/* Start zeroed, and free it whatever comes of it. */
typedef struct {
    sb_room_spec *spec;
    sb_scene *scene;
    sb_buffer text;       /* The scene's YAML with the room's settings in it, and a NUL after. */
    int64_t revision;     /* Names the text, the settings, the assets and whether code runs. */
    bool afresh;          /* It is another scene, so the particles do not carry on. */
    sb_buffer log;        /* Lines, each with its NUL, for when the decision takes effect. */
    sb_file_stamps files; /* Gets what is read, also when that fails. */
} sb_decision;

static inline void sb_decision_free(sb_decision *decision) {
    sb_room_spec_release(decision->spec);
    sb_scene_release(decision->scene);
    sb_buffer_free(&decision->text);
    sb_buffer_free(&decision->log);
    sb_buffer_free(&decision->files.paths);
    *decision = (sb_decision){0};
}
