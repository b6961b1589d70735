/* A scene that runs in this process, with no server: what the commands that do so share. One
 * thread at a time. */
#pragma once

#include "engine/world.h"
#include "platform/options.h"
#include "platform/pool.h"

typedef struct {
    uint64_t seed;
    sb_texts settings; /* KEY=VALUE */
    int64_t threads;   /* 0 means the cores that this process may use. */

    void (*before_reading)(void *context, const char *path); /* As in sb_picture_reading. */
    void *context;
} sb_run_choice;

#define SB_RUN_DEFAULTS ((sb_run_choice){.seed = 1})

/* Option groups over an sb_run_choice: --set alone, and --seed, --set and --threads. */
extern const sb_option sb_set_options[], sb_run_options[];

typedef struct {
    sb_world *world;
    sb_world_options options; /* That it began with. */
    sb_pool *pool;
    sb_executor *executor; /* For sb_world_tick. */
} sb_local_run;

/* Each prints the scene's warnings, or what went wrong, on standard error after "PROGRAM: ", and
 * returns an exit status. A fault in the file starts its line with "FILE:LINE:COLUMN: ". */
int sb_run_load(const char *program, const char *source, const sb_run_choice *choice,
                sb_scene **scene);
int sb_run_start(const char *program, const char *source, const sb_run_choice *choice,
                 sb_local_run *run);

/* The scene after an edit, without the settings that it no longer has. It prints nothing. */
sb_scene *sb_run_reload(const char *source, const sb_run_choice *choice, sb_error *error);

void sb_run_stop(sb_local_run *run); /* Accepts one that failed to start. */

/* For a recording: complains of any --set or --seed. Returns an exit status. */
int sb_run_refuse_choices(const char *program, const char *path, const sb_run_choice *choice);

/* Prints an error, placed or not, as above, and returns SB_EXIT_FAILED. */
int sb_run_complain(const char *program, const sb_error *error);
void sb_run_warn(const char *program, const char *source, const sb_scene *scene);
