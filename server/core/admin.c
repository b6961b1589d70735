#include "core/admin.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/memory.h"
#include "core/engine.h"
#include "core/request.h"

/* A request whose scene is loading. */
typedef struct {
    uint64_t peer_id;
    int64_t id;
    bool wants_yaml;
} pending;

static sb_message make_reply(int64_t id, const char *room, const sb_error *error) {
    sb_message message = sb_message_new(SB_MSG_REPLY);
    message.reply.id = id;
    message.reply.room = room;
    message.reply.ok = !error;
    if (error) {
        message.reply.message = error->message;
        message.reply.line = error->line;
        message.reply.column = error->column;
    }
    return message;
}

void sb_admin_reply(sb_peer *peer, int64_t id, const char *room, const sb_error *error) {
    sb_message message = make_reply(id, room, error);
    sb_peer_send(peer, &message);
}

static void reply_with_scene(sb_peer *peer, int64_t id, const sb_room *room, bool wants_yaml) {
    sb_message message = make_reply(id, room->name, NULL);
    message.reply.yaml = wants_yaml ? sb_scene_yaml(sb_engine_scene(room)) : NULL;
    message.reply.warnings = sb_scene_warnings(sb_engine_scene(room));
    sb_peer_send(peer, &message);
}

static void finish_request(void *context, sb_room *room, const sb_error *error) {
    pending *request = context;
    sb_peer *peer = sb_peer_find(room->server, request->peer_id);
    if (peer && error) {
        sb_admin_reply(peer, request->id, room->name, error);
    } else if (peer) {
        reply_with_scene(peer, request->id, room, request->wants_yaml);
    }
    if (peer) {
        peer->busy = false;
        sb_server_retry(room->server);
    }
    sb_free(request);
}

/* Loads `draft` into `room`, or into a new room called `name`. The reply follows later. */
static bool start_load(sb_peer *peer, const sb_admin *admin, sb_room *room, const char *name,
                       const sb_recipe *draft, size_t stale, sb_error *error) {
    sb_recipe *recipe = sb_recipe_copy(draft, error);
    pending *request = recipe ? sb_alloc(1, sizeof *request) : NULL;
    bool started = request || sb_fail_memory(error);
    if (request) {
        *request = (pending){peer->id, admin->id, admin->source.data != NULL};
        sb_completion then = {finish_request, request};
        started = room ? sb_engine_change(room, recipe, stale, then, error)
                       : sb_engine_open(peer->server, name, recipe, then, error) != NULL;
    }
    if (!started) {
        sb_free(request);
    }
    sb_recipe_release(recipe);
    peer->busy = started;
    return started;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Over the network a scene is a built-in or a text, never a path. */
static bool choose_scene(const sb_admin *admin, sb_recipe *draft, sb_error *error) {
    if (admin->scene && admin->source.data) {
        return sb_fail(error, "give \"scene\" or \"source\", not both");
    }
    if (admin->scene) {
        draft->origin = SB_FROM_BUILTIN;
        draft->scene = admin->scene;
        draft->source = draft->picture = (sb_bytes){0};
    } else if (admin->source.data) {
        draft->origin = SB_FROM_UPLOAD;
        draft->scene = admin->file ? last_part(admin->file) : "scene.yaml";
        draft->source = admin->source;
    }
    draft->remote |= admin->scene || admin->source.data;
    draft->picture = admin->picture.data ? admin->picture : draft->picture;
    return draft->scene || sb_fail(error, "give a built-in's name as \"scene\", or \"source\"");
}

static bool create_room(sb_peer *peer, const sb_admin *admin, const char *name, sb_error *error) {
    sb_recipe draft = {.settings = admin->settings, .temporary = admin->temporary};
    if (sb_room_find(peer->server, name)) {
        return sb_fail(error, "the room \"%s\" exists already", name);
    }
    return choose_scene(admin, &draft, error) &&
           start_load(peer, admin, NULL, name, &draft, 0, error);
}

/* Another built-in starts from its own settings; an edit keeps those that it still has. */
static bool change_room(sb_peer *peer, const sb_admin *admin, sb_room *room, sb_error *error) {
    sb_recipe draft = *sb_engine_recipe(room);
    sb_buffer settings = {0};
    const sb_setting *old = draft.settings.items;
    for (size_t i = 0; i < draft.settings.count; i++) {
        if ((!admin->scene || sb_recipe_is_room_key(old[i].key)) &&
            !sb_recipe_setting(admin->settings, old[i].key)) {
            sb_buffer_append(&settings, &old[i], sizeof old[i]);
        }
    }
    const sb_setting *given = admin->settings.items;
    for (size_t i = 0; i < admin->settings.count; i++) {
        draft.remote |= sb_recipe_may_name_file(room->stage, given[i]);
    }
    size_t stale = settings.size / sizeof *old;
    sb_buffer_append(&settings, admin->settings.items, admin->settings.count * sizeof *old);
    draft.settings = (sb_list){settings.data, settings.size / sizeof *old};
    bool started = (!settings.failed || sb_fail_memory(error)) &&
                   choose_scene(admin, &draft, error) &&
                   start_load(peer, admin, room, room->name, &draft, stale, error);
    sb_buffer_free(&settings);
    return started;
}

static bool close_room(sb_peer *peer, const sb_admin *admin, sb_room *room, sb_error *error) {
    if (strcmp(room->name, "main") == 0) {
        return sb_fail(error, "the room \"main\" always exists; change or clear it instead");
    }
    sb_admin_reply(peer, admin->id, room->name, NULL);
    sb_room_close(room, SB_CODE_NO_ROOM, "an admin has closed the room");
    return true;
}

static bool kick_player(sb_peer *peer, const sb_admin *admin, sb_error *error) {
    sb_peer *player = sb_peer_find(peer->server, (uint64_t)admin->player);
    if (!player || !player->room) {
        return sb_fail(error, "there is no player %" PRId64, admin->player);
    }
    sb_log(SB_LOG_INFO, "room %s: an admin removed player %" PRIu64 " (%s)", player->room->name,
           player->id, player->player.shown.name);
    sb_admin_reply(peer, admin->id, player->room->name, NULL);
    sb_peer_fail(player, SB_CODE_KICKED, "an admin has removed you");
    return true;
}

static bool act_on_room(sb_peer *peer, const sb_message *message, sb_room *room, sb_error *error) {
    const sb_admin *admin = &message->admin;
    switch (message->type) {
    case SB_MSG_PAUSE:
        sb_engine_pause(room, admin->paused);
        break;
    case SB_MSG_CLEAR:
        sb_engine_clear(room);
        break;
    case SB_MSG_SOURCE:
        reply_with_scene(peer, admin->id, room, true);
        return true;
    case SB_MSG_CLOSE:
        return close_room(peer, admin, room, error);
    default:
        return change_room(peer, admin, room, error);
    }
    sb_admin_reply(peer, admin->id, room->name, NULL);
    return true;
}

sb_verdict sb_admin_handle(sb_peer *peer, const sb_message *message, const char *room) {
    sb_room *found = sb_room_find(peer->server, room);
    sb_error error;
    bool taken;
    if (message->type == SB_MSG_CREATE) {
        taken = create_room(peer, &message->admin, room, &error);
    } else if (message->type == SB_MSG_KICK) {
        taken = kick_player(peer, &message->admin, &error);
    } else if (!found) {
        taken = sb_fail(&error, "there is no room \"%s\"", room);
    } else if (!sb_engine_runs(found)) {
        taken = sb_fail(&error, "the room \"%s\" runs on another server; ask there", room);
    } else if (!sb_engine_is_ready(found)) {
        return SB_WAIT;
    } else {
        taken = act_on_room(peer, message, found, &error);
    }
    if (!taken) {
        sb_admin_reply(peer, message->admin.id, room, &error);
    }
    return SB_HANDLED;
}

sb_verdict sb_admin_check(sb_peer *peer, const sb_message *message, const char *room) {
    const sb_limits *limits = &peer->server->config.limits;
    sb_error error;
    if (message->admin.source.size > (size_t)limits->scene_bytes) {
        sb_peer_fail(peer, SB_CODE_TOO_LARGE, "a scene has at most %" PRId64 " bytes (--max-scene)",
                     limits->scene_bytes);
    } else if (message->admin.picture.size > (size_t)limits->picture_bytes) {
        sb_peer_fail(peer, SB_CODE_TOO_LARGE,
                     "a picture has at most %" PRId64 " bytes (--max-picture)",
                     limits->picture_bytes);
    } else if (!sb_request_check_room_name(peer->server, room, &error)) {
        sb_admin_reply(peer, message->admin.id, NULL, &error);
    } else {
        return SB_PROCEED;
    }
    return SB_HANDLED;
}
