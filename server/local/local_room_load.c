/* Reads scenes and makes or restores worlds, away from both the network thread and the ticks. */
#include "base/memory.h"
#include "local/local_room.h"
#include "local/local_room_state.h"
#include "platform/log.h"
#include "specs/save.h"

/* A room's cap is lowered to what the memory budget could hold at this much a particle, so that
 * one room alone cannot leave its own encoders without memory. */
enum { BUDGET_BYTES_A_PARTICLE = 256 };

typedef struct {
    sb_loaded_scene loaded; /* First: it is freed as the whole. */
    sb_background_task task;
    sb_local_room *local;
    sb_limits limits;
    sb_current_room standing; /* The local room keeps what it points to until the arrival. */
    sb_room_spec *request;    /* Without one it follows its flag and its files. */
    sb_buffer save;
    sb_show_timing show_timing; /* As it was saved. */
    sb_moderation moderation;
    bool is_first, restores, paused;
} loading;

static bool choose_options(loading *work, const sb_room_spec *spec) {
    sb_world_options *options = &work->loaded.options;
    options->max_particles = (size_t)work->limits.particles;
    bool valid = sb_room_spec_world_options(spec, &work->limits, options, &work->loaded.error);
    size_t affordable = (size_t)work->limits.memory_mib * SB_MIB / BUDGET_BYTES_A_PARTICLE;
    options->max_particles = SB_MIN(options->max_particles, affordable);
    return valid;
}

static bool same_setting(const sb_room_spec *a, const sb_room_spec *b, const char *key) {
    const char *first = sb_room_spec_setting(a->settings, key);
    const char *second = sb_room_spec_setting(b->settings, key);
    return first && second ? strcmp(first, second) == 0 : first == second;
}

/* Makes a new world where the old one cannot carry on. A saved one takes any cap. */
static bool choose_world(loading *work) {
    sb_loaded_scene *loaded = &work->loaded;
    const sb_decision *decision = &loaded->decision;
    const sb_room_spec *old = work->standing.spec;
    uint64_t seed = loaded->options.seed;
    if (!choose_options(work, decision->spec)) {
        return false;
    }
    if (old && !decision->afresh && seed == loaded->options.seed &&
        (work->restores || same_setting(old, decision->spec, "max-particles"))) {
        return true;
    }
    loaded->world = sb_world_new(decision->scene, loaded->options, &loaded->error);
    return loaded->world;
}

static bool decide(loading *work) {
    sb_decision *decision = &work->loaded.decision;
    sb_error *error = &work->loaded.error;
    return work->request ? sb_precedence_request(&work->standing, work->request, decision, error)
                         : sb_precedence_flag(&work->standing, work->local->flag, decision, error);
}

/* A file that broke while the server was down is like one that breaks while it runs. A fault that
 * comes with a new flag stops the start, though, which a node is past by now. */
static bool stay_with_save(loading *work) {
    sb_decision *decision = &work->loaded.decision;
    const sb_room_spec *flag = work->local->flag;
    sb_error fault = work->loaded.error;
    if (fault.cause == SB_ERROR_MEMORY ||
        (flag && !work->standing.is_node && sb_precedence_flag_is_new(work->standing.spec, flag))) {
        return false;
    }
    sb_file_stamps files = decision->files;
    decision->files = (sb_file_stamps){0};
    sb_decision_free(decision);
    decision->files = files;
    sb_buffer_printf(&decision->log, "%s; the saved scene goes on%c", fault.message, 0);
    return sb_precedence_stay(&work->standing, true, decision, &work->loaded.error);
}

/* The particles come back into the scene that they were saved with, and then meet the edit. */
static bool restore_world(loading *work, sb_bytes world) {
    sb_loaded_scene *loaded = &work->loaded;
    sb_scene *scene = loaded->decision.scene;
    sb_decision saved = {0};
    bool has_saved = sb_precedence_stay(&work->standing, false, &saved, &loaded->error);
    bool is_edited = has_saved && saved.revision != loaded->decision.revision;
    /* A version 1 save's pictures may have moved, and then the new scene must do. */
    if (has_saved || loaded->error.cause != SB_ERROR_MEMORY) {
        loaded->world = sb_world_restore(is_edited ? saved.scene : scene,
                                         loaded->options.max_particles, world, &loaded->error);
    }
    sb_decision_free(&saved);
    if (!loaded->world) {
        return sb_fail_as_damage(&loaded->error);
    }
    sb_command edit = {SB_COMMAND_RELOAD, .reload = scene};
    double elapsed = sb_show_timer_before_edit(&work->show_timing, loaded->world, scene);
    if (is_edited && sb_command_apply(edit, loaded->world, NULL) != SB_OK) {
        return sb_fail_memory(&loaded->error);
    }
    sb_show_timer_after_edit(&work->show_timing, loaded->world, elapsed);
    return true;
}

static bool restore(loading *work, const sb_save *save) {
    work->standing.spec = save->spec;
    work->loaded.options.seed = save->seed;
    if (!sb_moderation_unpack(&work->moderation, sb_buffer_bytes(&save->moderation),
                              &work->loaded.error)) {
        return sb_fail_as_damage(&work->loaded.error);
    }
    if (!(decide(work) || stay_with_save(work)) || !choose_world(work)) {
        return false;
    }
    work->paused = save->paused && !work->loaded.decision.afresh;
    work->show_timing = work->loaded.world ? (sb_show_timing){0} : save->show;
    return work->loaded.world || restore_world(work, save->world);
}

static void run_load(sb_background_task *task, sb_executor *executor) {
    (void)executor;
    loading *work = SB_CONTAINER(task, loading, task);
    if (!work->restores) {
        work->loaded.failed = !decide(work) || !choose_world(work);
        return;
    }
    sb_save save = {0};
    bool whole = (!work->save.failed || sb_fail_memory(&work->loaded.error)) &&
                 sb_save_unpack(sb_buffer_bytes(&work->save), work->local->room->name, &save,
                                &work->loaded.error);
    sb_buffer_free(&work->save);
    work->loaded.failed = !whole || !restore(work, &save);
    sb_save_free(&save);
}

void sb_local_room_log_decision(sb_local_room *local) {
    sb_buffer *log = &local->shown.log;
    if (log->size && !local->room->server->starting) {
        const char *lines = sb_buffer_string(log);
        for (size_t at = 0; at < log->size; at += strlen(lines + at) + 1) {
            sb_log(SB_LOG_INFO, "room %s: %s", local->room->name, lines + at);
        }
        sb_buffer_free(log);
    }
}

static void log_loaded(const sb_room *room, const sb_scene *scene) {
    const sb_scene_info *scene_info = sb_scene_describe(scene);
    /* A start that fails says one line, so the rooms that it opens are not logged. */
    if (room->scene_info || room->server->metrics.connections_accepted) {
        sb_log(SB_LOG_INFO, "room %s: %s %s at %g Hz", room->name,
               room->scene_info ? "reloaded" : "opened", scene_info->scene, scene_info->rate);
    }
    sb_list warnings = sb_scene_warnings(scene);
    for (size_t i = 0; i < warnings.count; i++) {
        sb_log(SB_LOG_WARNING, "room %s: %s", room->name, ((const char *const *)warnings.items)[i]);
    }
}

/* Leaves the old decision in the arrival. */
static void install(sb_local_room *local, sb_loaded_scene *loaded) {
    sb_room *room = local->room;
    sb_decision old = local->shown;
    local->shown = loaded->decision;
    loaded->decision = old;
    local->options = loaded->options;
    local->changes++;
    room->temporary = local->shown.spec->term != SB_ROOM_LASTING;
    room->max_particles = local->options.max_particles;
    if (room->particles > room->max_particles) {
        sb_buffer_printf(&local->shown.log,
                         "it has %zu particles, and makes no more until they are under its cap of "
                         "%zu (--max-particles, --max-memory)%c",
                         room->particles, room->max_particles, 0);
    }
    log_loaded(room, local->shown.scene);
    sb_local_room_log_decision(local);
    sb_local_room_restart_clock(local);
    sb_room_announce(room, sb_scene_describe(local->shown.scene));
}

void sb_local_room_install(sb_local_room *local, sb_loaded_scene *loaded) {
    sb_room *room = local->room;
    local->loading = false;
    if (room->closed) {
        loaded->failed = !sb_fail(&loaded->error, "the room has closed");
    }
    if (!loaded->failed) {
        install(local, loaded);
    }
    if (loaded->then.call) {
        loaded->then.call(loaded->then.context, room, loaded->failed ? &loaded->error : NULL);
    }
    if (!room->scene_info) {
        sb_room_spec_hide_folder(local->flag, &loaded->error);
        sb_room_close(room, SB_CODE_FULL, loaded->error.message);
    }
    sb_server_retry(room->server);
    sb_world_free(loaded->world);
    sb_decision_free(&loaded->decision);
    sb_free(loaded);
}

/* Those of a load that failed are followed too, since their next edit may mend it. */
static void follow_files(sb_local_room *local, loading *work) {
    sb_file_stamps *read = &work->loaded.decision.files;
    if (work->request) {
        sb_file_stamps_join(&local->files, read);
    } else if (work->is_first || (!read->paths.failed && read->paths.size)) {
        sb_file_stamps old = local->files;
        local->files = *read;
        *read = old;
    }
}

/* Its files were touched, or changed in what an admin's scene has displaced. */
static bool changes_nothing(const sb_local_room *local, const loading *work) {
    const sb_loaded_scene *loaded = &work->loaded;
    return !work->request && !loaded->failed && !loaded->world &&
           loaded->decision.revision == local->shown.revision;
}

static void keep_showing(sb_local_room *local, sb_loaded_scene *loaded) {
    sb_room_spec *old = local->shown.spec;
    local->shown.spec = loaded->decision.spec;
    loaded->decision.spec = old;
    local->changes++;
    local->loading = false;
    sb_server_retry(local->room->server);
    sb_decision_free(&loaded->decision);
    sb_free(loaded);
}

static void end_load(sb_background_task *task) {
    loading *work = SB_CONTAINER(task, loading, task);
    sb_local_room *local = work->local;
    sb_room *room = local->room;
    sb_loaded_scene *loaded = &work->loaded;
    follow_files(local, work);
    bool is_idle = changes_nothing(local, work);
    sb_room_spec_release(work->request);
    if (work->is_first && !loaded->failed) {
        local->world = loaded->world;
        loaded->world = NULL;
        local->dropped = sb_world_counters(local->world).dropped;
        local->shares = (sb_shares){local->world, &room->server->config.limits};
        /* A save's players are gone, and new ones may get their numbers. */
        sb_command_queue_push(&local->commands, SB_SERVER_ACTOR, (sb_command){SB_COMMAND_RELEASE});
        room->tick = sb_world_deferred_view(local->world)->tick;
        room->particles = sb_world_deferred_view(local->world)->count;
        room->paused = work->paused;
        local->show_timing = sb_show_timer_restored(
            work->show_timing, sb_instant_at(room->server->now_ns, room->server->wall_offset_ns));
        room->empty_since_ns = room->server->now_ns;
        sb_roster_restore_rules(&room->roster, &work->moderation);
    }
    sb_moderation_free(&work->moderation);
    if (work->is_first || loaded->failed) {
        sb_local_room_install(local, loaded);
    } else if (is_idle) {
        keep_showing(local, loaded);
    } else {
        local->loaded = loaded;
    }
    sb_room_release(room);
}

static void begin_load(sb_local_room *local, loading *work, sb_room_spec *request,
                       sb_completion then) {
    sb_server *server = local->room->server;
    work->loaded = (sb_loaded_scene){.options = local->options, .then = then};
    work->task = (sb_background_task){run_load, end_load, .blocks = true};
    work->task.job.deadline_ns = server->now_ns;
    work->local = local;
    work->limits = server->config.limits;
    work->request = request ? sb_room_spec_retain(request) : NULL;
    work->is_first = !local->room->scene_info;
    work->standing =
        (sb_current_room){local->shown.spec, .limits = &work->limits, .is_node = server->is_node,
                          .code = local->shown.scene ? sb_scene_code(local->shown.scene) : NULL};
    local->loading = true;
    sb_room_hold(local->room);
    sb_server_submit(server, &work->task);
}

static sb_room *open_room(sb_server *server, const char *name, sb_room_spec *spec, sb_buffer *save,
                          sb_completion then, sb_error *error) {
    sb_local_room *local = sb_alloc(1, sizeof *local);
    loading *work = sb_alloc(1, sizeof *work);
    bool allocated = (local && work) || sb_fail_memory(error);
    sb_room *room =
        allocated ? sb_room_new(server, name, &sb_local_room_class, local, error) : NULL;
    if (!local || !work || !room) {
        sb_free(local);
        sb_free(work);
        return NULL;
    }
    local->room = room;
    local->flag = spec && spec->declared.scene ? sb_room_spec_retain(spec) : NULL;
    local->options.seed = server->config.seed += 0x9e3779b97f4a7c15;
    if (save) {
        work->restores = true;
        work->save = *save;
        *save = (sb_buffer){0};
    }
    begin_load(local, work, local->flag ? NULL : spec, then);
    return room;
}

sb_room *sb_local_room_open(sb_server *server, const char *name, sb_room_spec *spec,
                            sb_completion then, sb_error *error) {
    return open_room(server, name, spec, NULL, then, error);
}

sb_room *sb_local_room_restore(sb_server *server, const char *name, sb_buffer *save,
                               sb_room_spec *flag, sb_completion then, sb_error *error) {
    return open_room(server, name, flag, save, then, error);
}

bool sb_local_room_change(sb_room *room, sb_room_spec *request, sb_completion then,
                          sb_error *error) {
    loading *work = sb_alloc(1, sizeof *work);
    if (work) {
        begin_load(room->state, work, request, then);
    }
    return work || sb_fail_memory(error);
}
