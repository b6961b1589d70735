/* Reads scenes and makes or restores worlds, away from both the network thread and the ticks. */
#include "base/log.h"
#include "base/memory.h"
#include "core/engine_state.h"
#include "core/save.h"

/* A room's cap is lowered to what the memory budget could hold at this much a particle, so that
 * one room alone cannot leave its own encoders without memory. */
enum { BUDGET_BYTES_A_PARTICLE = 256 };

typedef struct {
    sb_arrival arrival; /* First: it is freed as the whole. */
    sb_errand errand;
    sb_engine *engine;
    sb_limits limits;
    bool is_first, starts_anew, paused;
    size_t stale;
    sb_buffer save;
} loading;

static bool choose_options(loading *work, const sb_recipe *recipe) {
    sb_world_options *options = &work->arrival.options;
    options->max_particles = (size_t)work->limits.particles;
    bool valid = sb_recipe_world_options(recipe, &work->limits, options, &work->arrival.error);
    size_t affordable = (size_t)work->limits.memory_mib * SB_MIB / BUDGET_BYTES_A_PARTICLE;
    options->max_particles = SB_MIN(options->max_particles, affordable);
    return valid;
}

static bool load_recipe(loading *work) {
    sb_arrival *arrival = &work->arrival;
    sb_world_options before = arrival->options;
    if (!choose_options(work, arrival->recipe)) {
        return false;
    }
    arrival->scene =
        sb_recipe_load(arrival->recipe, NULL, work->stale, &work->limits, &arrival->error);
    if (arrival->scene &&
        (work->is_first || work->starts_anew || before.seed != arrival->options.seed ||
         before.max_particles != arrival->options.max_particles)) {
        arrival->world = sb_world_new(arrival->scene, arrival->options, &arrival->error);
        return arrival->world;
    }
    return arrival->scene;
}

/* A file may have been edited, or a built-in improved, since the save. */
static void catch_up_with_source(loading *work) {
    sb_arrival *arrival = &work->arrival;
    const sb_builtin *builtin = sb_builtin_find(arrival->recipe->scene);
    const char *saved = sb_scene_yaml(arrival->scene);
    if (arrival->recipe->origin == SB_FROM_UPLOAD || (builtin && !strcmp(builtin->yaml, saved))) {
        return;
    }
    sb_error error;
    sb_scene *scene = sb_recipe_load(arrival->recipe, NULL, SIZE_MAX, &work->limits, &error);
    bool differs = scene && strcmp(sb_scene_yaml(scene), saved) != 0;
    if (!scene || (differs && !sb_world_reload(arrival->world, scene, &error))) {
        sb_log(SB_LOG_WARNING, "%s; the saved scene goes on", error.message);
    } else if (differs) {
        sb_scene_release(arrival->scene);
        arrival->scene = sb_scene_retain(scene);
    }
    sb_scene_release(scene);
}

static bool restore(loading *work, const sb_save *save) {
    sb_arrival *arrival = &work->arrival;
    sb_error *error = &arrival->error;
    work->paused = save->paused;
    arrival->options.seed = save->seed;
    arrival->recipe = sb_recipe_read(save->recipe, error);
    if (!arrival->recipe || !choose_options(work, arrival->recipe)) {
        return false;
    }
    arrival->scene = sb_recipe_load(arrival->recipe, save->yaml, SIZE_MAX, &work->limits, error);
    if (arrival->scene) {
        arrival->world =
            sb_world_restore(arrival->scene, arrival->options.max_particles, save->world, error);
    }
    if (arrival->world) {
        catch_up_with_source(work);
    }
    return arrival->world;
}

static void run_load(sb_errand *errand, sb_executor *executor) {
    (void)executor;
    loading *work = SB_CONTAINER(errand, loading, errand);
    if (work->arrival.recipe) {
        work->arrival.failed = !load_recipe(work);
        return;
    }
    sb_buffer plain = {0};
    sb_save save;
    bool whole = sb_save_unpack(sb_buffer_bytes(&work->save), &plain, &save, &work->arrival.error);
    sb_buffer_free(&work->save);
    work->arrival.failed = !whole || !restore(work, &save);
    sb_buffer_free(&plain);
}

static void log_arrival(const sb_room *room, const sb_scene *scene) {
    const sb_stage *stage = sb_scene_stage(scene);
    /* A start that fails says one line, so the rooms that it opens are not logged. */
    if (room->stage || room->server->metrics.connections_accepted) {
        sb_log(SB_LOG_INFO, "room %s: %s %s at %g Hz", room->name,
               room->stage ? "reloaded" : "opened", stage->scene, stage->rate);
    }
    sb_list warnings = sb_scene_warnings(scene);
    for (size_t i = 0; i < warnings.count; i++) {
        sb_log(SB_LOG_WARNING, "room %s: %s", room->name, ((const char *const *)warnings.items)[i]);
    }
}

/* Leaves the old recipe and scene in the arrival. */
static void install(sb_engine *engine, sb_arrival *arrival) {
    sb_room *room = engine->room;
    sb_recipe *recipe = engine->recipe;
    sb_scene *scene = engine->scene;
    engine->recipe = arrival->recipe;
    engine->scene = arrival->scene;
    engine->options = arrival->options;
    arrival->recipe = recipe;
    arrival->scene = scene;
    room->temporary = engine->recipe->temporary;
    room->max_particles = engine->options.max_particles;
    log_arrival(room, engine->scene);
    sb_engine_restart_clock(engine);
    sb_room_announce(room, sb_scene_stage(engine->scene));
}

void sb_engine_arrive(sb_engine *engine, sb_arrival *arrival) {
    sb_room *room = engine->room;
    engine->loading = false;
    if (room->closed) {
        arrival->failed = !sb_fail(&arrival->error, "the room has closed");
    }
    if (!arrival->failed) {
        install(engine, arrival);
    }
    if (arrival->then.call) {
        arrival->then.call(arrival->then.context, room, arrival->failed ? &arrival->error : NULL);
    }
    if (!room->stage) {
        sb_room_close(room, SB_CODE_FULL, arrival->error.message);
    }
    sb_server_retry(room->server);
    sb_world_free(arrival->world);
    sb_scene_release(arrival->scene);
    sb_recipe_release(arrival->recipe);
    sb_free(arrival);
}

static void end_load(sb_errand *errand) {
    loading *work = SB_CONTAINER(errand, loading, errand);
    sb_engine *engine = work->engine;
    sb_room *room = engine->room;
    sb_arrival *arrival = &work->arrival;
    if (work->is_first && !arrival->failed) {
        engine->world = arrival->world;
        arrival->world = NULL;
        engine->dropped = sb_world_counters(engine->world).dropped;
        engine->releases_tools = true; /* A save's players are gone. */
        room->tick = sb_world_view(engine->world)->tick;
        room->particles = sb_world_view(engine->world)->count;
        room->paused = work->paused;
        room->empty_since_ns = room->server->now_ns;
    }
    if (work->is_first || arrival->failed) {
        sb_engine_arrive(engine, arrival);
    } else {
        engine->arrival = arrival;
    }
    sb_room_release(room);
}

static void begin_load(sb_engine *engine, loading *work, sb_recipe *recipe, sb_completion then) {
    sb_server *server = engine->room->server;
    work->arrival = (sb_arrival){.recipe = recipe ? sb_recipe_retain(recipe) : NULL,
                                 .options = engine->options,
                                 .then = then};
    work->errand = (sb_errand){run_load, end_load, .blocks = true};
    work->errand.job.deadline_ns = server->now_ns;
    work->engine = engine;
    work->limits = server->config.limits;
    work->is_first = !engine->room->stage;
    engine->loading = true;
    sb_room_hold(engine->room);
    sb_server_submit(server, &work->errand);
}

static sb_room *open_room(sb_server *server, const char *name, sb_recipe *recipe, sb_buffer *save,
                          sb_completion then, sb_error *error) {
    sb_engine *engine = sb_alloc(1, sizeof *engine);
    loading *work = sb_alloc(1, sizeof *work);
    bool allocated = (engine && work) || sb_fail_memory(error);
    sb_room *room = allocated ? sb_room_new(server, name, &sb_engine_source, engine, error) : NULL;
    if (!engine || !work || !room) {
        sb_free(engine);
        sb_free(work);
        return NULL;
    }
    engine->room = room;
    engine->options.seed = server->config.seed += 0x9e3779b97f4a7c15;
    if (save) {
        work->save = *save;
        *save = (sb_buffer){0};
    }
    begin_load(engine, work, recipe, then);
    return room;
}

sb_room *sb_engine_open(sb_server *server, const char *name, sb_recipe *recipe, sb_completion then,
                        sb_error *error) {
    return open_room(server, name, recipe, NULL, then, error);
}

sb_room *sb_engine_restore(sb_server *server, const char *name, sb_buffer *save, sb_completion then,
                           sb_error *error) {
    return open_room(server, name, NULL, save, then, error);
}

static bool reload(sb_room *room, sb_recipe *recipe, size_t stale, bool anew, sb_completion then,
                   sb_error *error) {
    loading *work = sb_alloc(1, sizeof *work);
    if (!work) {
        return sb_fail_memory(error);
    }
    work->stale = stale;
    work->starts_anew = anew;
    begin_load(room->state, work, recipe, then);
    return true;
}

bool sb_engine_change(sb_room *room, sb_recipe *recipe, size_t stale, sb_completion then,
                      sb_error *error) {
    return reload(room, recipe, stale, false, then, error);
}

bool sb_engine_replace(sb_room *room, sb_recipe *recipe, sb_completion then, sb_error *error) {
    sb_engine_pause(room, false);
    return reload(room, recipe, 0, true, then, error);
}
