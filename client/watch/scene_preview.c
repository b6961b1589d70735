#include "watch/scene_preview.h"

#include "base/memory.h"
#include "engine/fire_request.h"
#include "local/history.h"
#include "platform/file_stamps.h"
#include "wire/decoder.h"

typedef struct {
    sb_playable playable;
    const char *source;
    sb_run_choice choice;
    sb_local_run run;
    sb_history history;

    sb_scene *scene; /* A world from the history has a copy, which the viewer need not know. */
    uint64_t revision;

    /* A tick whose time is known. Ticks before it may have had another length. */
    uint64_t origin_tick, origin_ns;
    uint64_t furthest_ns;

    sb_decoder *decoder;
    sb_frame frame;
    bool captured;
    sb_audience audience;

    sb_file_stamps files;
    uint64_t seen, look_ns;
    sb_error fault;
    bool broken;
} preview;

static double tick_ns(const preview *self) {
    return SB_SECOND / sb_scene_describe(self->scene)->rate;
}

static uint64_t current_tick(const preview *self) {
    return sb_world_deferred_view(self->run.world)->tick;
}

static bool has_show(const preview *self) {
    return sb_world_show(self->run.world).state != SB_SHOW_NONE;
}

static uint64_t current_ns(const preview *self) {
    if (has_show(self)) {
        double ticks = round(sb_world_show(self->run.world).time * SB_SECOND / tick_ns(self));
        return (uint64_t)(ticks * tick_ns(self));
    }
    return self->origin_ns +
           (uint64_t)((double)(current_tick(self) - self->origin_tick) * tick_ns(self));
}

/* The last tick at or before a time, counted from time 0. */
static double ticks_within(const preview *self, uint64_t time_ns) {
    return ceil((double)(time_ns + 1) / tick_ns(self)) - 1;
}

/* A show needs no history, since it can make the sky of any moment. A scene in C can have
 * none, since its variables are not in a snapshot. */
static sb_result apply(preview *self, sb_command command) {
    self->captured = self->captured && !sb_command_settles(command.type);
    return has_show(self) || sb_scene_code(self->scene)
               ? sb_command_apply(command, self->run.world, &(sb_apply_options){self->run.executor})
               : sb_history_apply(&self->history, command, self->run.world, self->run.executor);
}

static sb_playable_status tell(const sb_playable *playable) {
    const preview *self = (const preview *)playable;
    const sb_scene_info *scene_info = sb_scene_describe(self->scene);
    return (sb_playable_status){scene_info->scene,
                                scene_info,
                                self->revision,
                                current_ns(self),
                                has_show(self) ? (uint64_t)(scene_info->show.length * SB_SECOND)
                                               : self->furthest_ns,
                                .endless = !has_show(self),
                                .fault = self->broken ? self->fault.message : NULL,
                                .song = sb_scene_song(self->scene)};
}

/* ---- Moving ---- */

static const sb_frame *frame(sb_playable *playable) {
    preview *self = (preview *)playable;
    if (!self->captured) {
        const sb_frame *made = sb_decoder_capture(self->decoder, sb_world_view(self->run.world));
        if (!made) {
            return NULL;
        }
        self->frame = *made;
        self->captured = true;
    }
    self->frame.audience = self->audience;
    self->frame.audience.show = sb_world_show(self->run.world);
    return &self->frame;
}

static void tell_events(sb_playable *playable, sb_frame_events *events) {
    const preview *self = (const preview *)playable;
    sb_frame_events_of(sb_world_deferred_view(self->run.world), current_tick(self), events);
}

static sb_played next(sb_playable *playable, sb_error *error) {
    (void)error;
    preview *self = (preview *)playable;
    if (sb_world_show(self->run.world).state == SB_SHOW_ENDED) {
        return SB_PLAYED_END;
    }
    apply(self, (sb_command){SB_COMMAND_TICK});
    self->furthest_ns = SB_MAX(self->furthest_ns, current_ns(self));
    return SB_PLAYED_FRAME;
}

static sb_world *rewound(preview *self, uint64_t time_ns) {
    if (time_ns < self->origin_ns || sb_scene_code(self->scene)) {
        return NULL;
    }
    double ticks = ticks_within(self, time_ns - self->origin_ns);
    return sb_history_rewind(&self->history, self->run.world, self->origin_tick + (uint64_t)ticks,
                             self->run.executor);
}

/* The end of a show that repeats is its start, so that stops a tick short. */
static bool seek_show(preview *self, uint64_t time_ns, sb_error *error) {
    const sb_scene_info *scene_info = sb_scene_describe(self->scene);
    double last =
        scene_info->show.repeat ? ceil(scene_info->show.length * scene_info->rate) - 1 : INFINITY;
    double seconds = fmin(ticks_within(self, time_ns), last) / scene_info->rate;
    return apply(self, (sb_command){SB_COMMAND_SEEK, .seek = {seconds}}) == SB_OK ||
           sb_fail_memory(error);
}

/* Those of a scene in C start afresh with another load. If the file is broken, they go on. */
static void reset_variables(preview *self) {
    sb_error ignored;
    sb_scene *scene =
        sb_scene_code(self->scene) ? sb_run_reload(self->source, &self->choice, &ignored) : NULL;
    if (scene) {
        sb_scene_release(self->scene);
        self->scene = scene;
        self->revision++;
    }
}

/* Past the history's reach, the scene starts afresh. */
static bool seek(sb_playable *playable, uint64_t time_ns, sb_error *error) {
    preview *self = (preview *)playable;
    if (has_show(self)) {
        return seek_show(self, time_ns, error);
    }
    if (time_ns >= current_ns(self)) {
        return true;
    }
    sb_world *world = rewound(self, time_ns);
    if (!world) {
        reset_variables(self);
        if (!(world = sb_world_new(self->scene, self->run.options, error))) {
            return false;
        }
        sb_history_free(&self->history);
        self->origin_tick = self->origin_ns = 0;
    }
    sb_world_free(self->run.world);
    self->run.world = world;
    self->captured = false;
    return true;
}

/* ---- The player ---- */

static bool fire(preview *self, const sb_fire_request *request, sb_error *error) {
    sb_command command = {SB_COMMAND_FIRE};
    return sb_fire_request_shot(request, self->scene, &command.fire, error) &&
           (apply(self, command) == SB_OK || sb_fail(error, "The sky is full"));
}

static bool send_message(sb_playable *playable, const sb_message *message, sb_error *report) {
    preview *self = (preview *)playable;
    if (message->type == SB_MSG_FIRE) {
        return !fire(self, &message->admin.fire, report);
    }
    sb_pointer input = message->pointer.input;
    apply(self, (sb_command){SB_COMMAND_POINTER, .pointer = {SB_PLAYABLE_PLAYER, input}});
    self->audience.player_count = 1;
    self->audience.players[0] = (sb_player){
        SB_PLAYABLE_PLAYER, "", input.x, input.y, isnan(input.z) ? 0 : input.z, input.down};
    return false;
}

/* ---- Edits ---- */

static void begin_reading(preview *self) {
    sb_buffer_free(&self->files.paths);
    self->files = (sb_file_stamps){0};
    if (!sb_builtin_find(self->source)) {
        sb_file_stamps_add(&self->files, self->source);
    }
}

/* The history goes, since it would bring the old scene back. */
static bool reload(preview *self, sb_error *error) {
    begin_reading(self);
    sb_scene *scene = sb_run_reload(self->source, &self->choice, error);
    if (!scene) {
        return false;
    }
    self->origin_ns = current_ns(self);
    self->origin_tick = current_tick(self);
    sb_history_free(&self->history);
    if (apply(self, (sb_command){SB_COMMAND_RELOAD, .reload = scene}) != SB_OK) {
        sb_scene_release(scene);
        return sb_fail_memory(error);
    }
    sb_scene_release(self->scene);
    self->scene = scene;
    self->revision++;
    return true;
}

static bool refresh(sb_playable *playable, uint64_t now_ns, sb_error *report) {
    preview *self = (preview *)playable;
    if (now_ns < self->look_ns) {
        return false;
    }
    self->look_ns = now_ns + SB_FILES_LOOK_NS;
    if (sb_file_stamps_look(&self->files, &self->seen) != SB_FILES_CHANGED) {
        return false;
    }
    self->broken = !reload(self, &self->fault);
    sb_list warnings = sb_scene_warnings(self->scene);
    sb_fail(report, "Reloaded%s%s", warnings.count ? ": " : "",
            warnings.count ? *(const char *const *)warnings.items : "");
    return !self->broken;
}

static void close_preview(sb_playable *playable) {
    preview *self = (preview *)playable;
    sb_history_free(&self->history);
    sb_decoder_free(self->decoder);
    sb_scene_release(self->scene);
    sb_buffer_free(&self->files.paths);
    sb_run_stop(&self->run);
    sb_free(self);
}

int sb_scene_preview_open(const char *program, const char *source, const sb_run_choice *choice,
                          sb_playable **playable) {
    preview *self = sb_alloc(1, sizeof *self);
    sb_decoder *decoder = self ? sb_decoder_new() : NULL;
    if (!decoder) {
        sb_error error;
        sb_free(self);
        sb_fail_memory(&error);
        return sb_run_complain(program, &error);
    }
    *self = (preview){{tell, next, seek, frame, tell_events, close_preview, send_message, refresh},
                      source,
                      *choice,
                      .decoder = decoder};
    self->choice.before_reading = sb_file_stamps_note;
    self->choice.context = &self->files;
    begin_reading(self);
    int status = sb_run_start(program, source, &self->choice, &self->run);
    if (status != SB_EXIT_DONE) {
        close_preview(&self->playable);
        return status;
    }
    self->scene = sb_scene_retain(sb_world_scene(self->run.world));
    sb_decoder_set_executor(decoder, self->run.executor);
    *playable = &self->playable;
    return status;
}
