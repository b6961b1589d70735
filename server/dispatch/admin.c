#include "dispatch/admin.h"

#include <inttypes.h>

#include "base/memory.h"
#include "inputs/record.h"
#include "local/local_room.h"
#include "scene/show.h"

/* A request whose reply waits for a worker. */
typedef struct {
    uint64_t peer_id;
    int64_t id;
} pending_reply;

static size_t count_asset_bytes(const sb_admin *admin) {
    size_t bytes = admin->picture.size + admin->fire.picture.size;
    for (size_t i = 0; i < admin->assets.count; i++) {
        bytes += ((const sb_asset *)admin->assets.items)[i].data.size;
    }
    return bytes;
}

bool sb_admin_check_upload(sb_peer *peer, const sb_admin *admin) {
    const sb_limits *limits = &peer->server->config.limits;
    if (admin->source.size > (size_t)limits->scene_bytes) {
        sb_peer_fail(peer, SB_CODE_TOO_LARGE, "a scene has at most %" PRId64 " bytes (--max-scene)",
                     limits->scene_bytes);
    } else if (count_asset_bytes(admin) > (size_t)limits->picture_bytes) {
        sb_peer_fail(peer, SB_CODE_TOO_LARGE,
                     "an upload's pictures and other files have at most %" PRId64
                     " bytes in all (--max-picture)",
                     limits->picture_bytes);
    } else {
        return true;
    }
    return false;
}

/* A reply with the room's scene, which it borrows. */
static sb_message describe_scene(int64_t id, const sb_room *room, const sb_error *error) {
    const sb_decision *shown = sb_local_room_shown(room);
    sb_message message = sb_reply_new(id, room->name, error);
    message.reply.yaml = (const char *)shown->text.data;
    message.reply.revision = shown->revision;
    message.reply.warnings = sb_scene_warnings(shown->scene);
    return message;
}

static void on_loaded(void *context, sb_room *room, const sb_error *error) {
    pending_reply *pending = context;
    sb_peer *peer = sb_peer_find(room->server, pending->peer_id);
    if (peer) {
        sb_message reply = error ? sb_reply_new(pending->id, room->name, error)
                                 : describe_scene(pending->id, room, NULL);
        sb_peer_resume(peer);
        sb_peer_send(peer, &reply);
    }
    sb_free(pending);
}

/* Loads `asked` into the request's room, or without one into a new room. The reply follows later.
 */
static sb_verdict start_load(const sb_request *request, const sb_room_spec *asked) {
    sb_peer *peer = request->peer;
    sb_error error;
    sb_room_spec *spec = sb_room_spec_copy(asked, &error);
    pending_reply *pending = spec ? sb_alloc(1, sizeof *pending) : NULL;
    bool started = pending || sb_fail_memory(&error);
    if (pending) {
        *pending = (pending_reply){peer->id, request->id};
        sb_completion then = {on_loaded, pending};
        started = request->room ? sb_local_room_change(request->room, spec, then, &error)
                                : sb_local_room_open(peer->server, request->room_name, spec, then,
                                                     &error) != NULL;
    }
    sb_room_spec_release(spec);
    if (!started) {
        sb_free(pending);
        return sb_request_reply(request, &error);
    }
    peer->busy = true;
    return SB_HANDLED;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Over the network a scene is a built-in or a text, never a path. */
static sb_verdict load_scene(const sb_request *request) {
    const sb_admin *admin = &request->message->admin;
    sb_asset picture = {SB_EVERY_PICTURE, .data = admin->picture};
    sb_room_spec asked = {.scene = admin->scene,
                          .assets = admin->picture.data ? (sb_list){&picture, 1} : admin->assets,
                          .settings = admin->settings,
                          .term = admin->temporary ? SB_ROOM_TEMPORARY : SB_ROOM_LASTING};
    if (admin->source.data) {
        asked.origin = SB_FROM_UPLOAD;
        asked.scene = admin->file ? last_part(admin->file) : "scene.yaml";
        asked.source = admin->source;
    }
    if (admin->picture.data && admin->assets.count) {
        return sb_request_refuse(request, "give \"picture\" or \"assets\", not both");
    }
    if (admin->scene && admin->source.data) {
        return sb_request_refuse(request, "give \"scene\" or \"source\", not both");
    }
    if (!asked.scene && !request->room) {
        return sb_request_refuse(request, "give a built-in's name as \"scene\", or \"source\"");
    }
    return start_load(request, &asked);
}

sb_verdict sb_admin_create(sb_request *request) {
    if (sb_room_find(request->peer->server, request->room_name)) {
        return sb_request_refuse(request, "the room \"%s\" exists already", request->room_name);
    }
    return load_scene(request);
}

sb_verdict sb_admin_change(sb_request *request) {
    int64_t revision = request->message->admin.revision;
    if (revision == SB_ABSENT || revision == sb_local_room_shown(request->room)->revision) {
        return load_scene(request);
    }
    sb_error error;
    sb_fail(&error, "the room has changed since you read its scene");
    sb_message reply = describe_scene(request->id, request->room, &error);
    reply.reply.conflict = true;
    sb_peer_send(request->peer, &reply);
    return SB_HANDLED;
}

sb_verdict sb_admin_pause(sb_request *request) {
    sb_local_room_pause(request->room, request->message->admin.paused);
    return sb_request_reply(request, NULL);
}

sb_verdict sb_admin_clear(sb_request *request) {
    sb_local_room_clear(request->room);
    return sb_request_reply(request, NULL);
}

sb_verdict sb_admin_close(sb_request *request) {
    if (strcmp(request->room_name, "main") == 0) {
        return sb_request_refuse(request,
                                 "the room \"main\" always exists; change or clear it instead");
    }
    sb_request_reply(request, NULL);
    sb_room_close(request->room, SB_CODE_NO_ROOM, "an admin has closed the room");
    return SB_HANDLED;
}

static const sb_kept_scene *find_kept(sb_list kept, int64_t number) {
    for (size_t i = 0; i < kept.count; i++) {
        if (((const sb_kept_scene *)kept.items)[i].number == number) {
            return (const sb_kept_scene *)kept.items + i;
        }
    }
    return NULL;
}

static double spread_of(sb_fuzzy place) {
    return place.high > place.low ? (place.high - place.low) / 2 : NAN;
}

/* The labels borrow their texts from the show, which may be NULL. */
static bool list_cues(const sb_show *show, sb_list *list, sb_arena *arena) {
    size_t count = show ? show->cue_count : 0;
    sb_cue_label *labels = sb_arena_alloc(arena, count + 1, sizeof *labels);
    for (size_t i = 0; labels && i < count; i++) {
        const sb_cue *cue = &show->cues[i];
        labels[i] = (sb_cue_label){.at = cue->at,
                                   .index = cue->index,
                                   .shell = cue->words,
                                   .text = cue->text,
                                   .picture = cue->picture,
                                   .color = cue->color,
                                   .x = (cue->x.low + cue->x.high) / 2,
                                   .y = (cue->y.low + cue->y.high) / 2,
                                   .x_spread = spread_of(cue->x),
                                   .y_spread = spread_of(cue->y)};
    }
    *list = (sb_list){labels, count};
    return labels;
}

/* A page cannot decode a scene's files, so its preview of an edit takes them from the room. */
static bool describe_for_engine(sb_scene *scene, sb_buffer *out) {
    if (sb_scene_source_of(scene)->assets.count &&
        sb_scene_info_offers(sb_scene_describe(scene), "inputs")) {
        sb_input_scene_write(scene, NULL, out);
    }
    return !out->failed;
}

sb_verdict sb_admin_source(sb_request *request) {
    const sb_admin *admin = &request->message->admin;
    const sb_room *room = request->room;
    const sb_room_spec *spec = sb_local_room_shown(room)->spec;
    const sb_kept_scene *kept = find_kept(spec->kept, admin->kept);
    if (admin->kept != SB_ABSENT && !kept) {
        return sb_request_refuse(request, "the room \"%s\" keeps no scene %" PRId64, room->name,
                                 admin->kept);
    }
    sb_message message = kept ? sb_reply_new(request->id, room->name, NULL)
                              : describe_scene(request->id, room, NULL);
    sb_reply *reply = &message.reply;
    if (kept) {
        reply->yaml = kept->yaml;
        reply->assets = kept->assets;
    } else {
        reply->kept = spec->kept;
        reply->assets = spec->assets;
    }
    sb_list known = admin->with_assets ? (sb_list){0} : reply->assets;
    sb_buffer engine_scene = {0};
    bool done =
        (!admin->with_engine ||
         describe_for_engine(sb_local_room_shown(room)->scene, &engine_scene)) &&
        sb_assets_filter(&reply->assets, SB_ONLY_FILES, &message.arena) &&
        sb_assets_omit_repeats(&reply->assets, known, &message.arena) &&
        (!admin->with_cues || kept ||
         list_cues(sb_scene_show(sb_local_room_shown(room)->scene), &reply->cues, &message.arena));
    if (done) {
        reply->engine_scene = sb_buffer_bytes(&engine_scene);
        sb_peer_send(request->peer, &message);
    }
    sb_buffer_free(&engine_scene);
    sb_message_free(&message);
    sb_error error;
    sb_fail_memory(&error);
    return done ? SB_HANDLED : sb_request_reply(request, &error);
}
