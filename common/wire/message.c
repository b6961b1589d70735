#include "wire/message.h"

#include "base/text.h"
#include "wire/fields.h"

/* proto/README.md explains each key. */
#define DEFAULTS(record, ...) (&(const record){__VA_ARGS__})
#define COUNTING .max = INFINITY

static const char *const roles[] = {"view", "play", "admin", NULL};
static const char *const encodings[] = {"plain", "delta", NULL};
static const char *const given_encodings[] = {"plain", "delta", "inputs", NULL};

/* clang-format off */
static const sb_schema hello = SCHEMA(sb_hello, DEFAULTS(sb_hello, SB_PROTOCOL_VERSION),
    KEY(sb_hello, version, INTEGER, REQUIRED),
    KEY(sb_hello, room, TEXT, OPTIONAL),
    KEY(sb_hello, name, TEXT, OPTIONAL),
    KEY(sb_hello, token, TEXT, OPTIONAL),
    KEY(sb_hello, encoding, CHOICE, OPTIONAL, .choices = encodings),
    KEY(sb_hello, delta_version, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_hello, engine, TEXT, OPTIONAL, .limit = 64),
    KEY(sb_hello, engine_particles, INTEGER, SB_FIELD_OPTIONAL, COUNTING),
    KEY(sb_hello, sprites, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_hello, max_particles, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_hello, acks, BOOL, OPTIONAL),
    KEY(sb_hello, paused, BOOL, OPTIONAL),
    KEY(sb_hello, uncounted, BOOL, OPTIONAL),
    KEY(sb_hello, tier, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_hello, divisor, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_hello, id, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_hello, caller, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_hello, client, TEXT, OPTIONAL, .limit = SB_CLIENT_KEY_BYTES),
    KEY(sb_hello, unlisted, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_hello, relay, TEXT, OPTIONAL, .limit = 128),
    KEY(sb_hello, address, TEXT, OPTIONAL, .limit = 64));

static const sb_schema query = SCHEMA(sb_query, NULL, KEY(sb_query, token, TEXT, OPTIONAL),
    KEY(sb_query, relay, TEXT, OPTIONAL, .limit = 128));
static const sb_schema nothing = SCHEMA(sb_query, NULL, {0});

static const sb_schema pointer_input = SCHEMA(sb_pointer, DEFAULTS(sb_pointer, .z = NAN),
    KEY(sb_pointer, x, NUMBER, REQUIRED),
    KEY(sb_pointer, y, NUMBER, REQUIRED),
    KEY(sb_pointer, down, BOOL, REQUIRED),
    KEY(sb_pointer, z, NUMBER, OPTIONAL),
    KEY(sb_pointer, tool, TEXT, OPTIONAL));

static const sb_schema pointer = SCHEMA(sb_pointer_message,
    DEFAULTS(sb_pointer_message, .input.z = NAN, .seq = SB_ABSENT),
    KEY(sb_pointer_message, input, RECORD, SB_FIELD_INLINE, .schema = &pointer_input),
    KEY(sb_pointer_message, seq, INTEGER, OPTIONAL));

static const sb_schema particle = SCHEMA(sb_addition,
    DEFAULTS(sb_addition, .z = NAN, .radius = NAN, .mass = NAN, .lifetime = INT32_MAX,
             .color = {255, 255, 255, 255}),
    KEY(sb_addition, x, NUMBER, REQUIRED),
    KEY(sb_addition, y, NUMBER, REQUIRED),
    KEY(sb_addition, z, NUMBER, OPTIONAL),
    KEY(sb_addition, dx, NUMBER, OPTIONAL),
    KEY(sb_addition, dy, NUMBER, OPTIONAL),
    KEY(sb_addition, dz, NUMBER, OPTIONAL),
    KEY(sb_addition, lifetime, INTEGER, OPTIONAL),
    KEY(sb_addition, kind, TEXT, OPTIONAL),
    KEY(sb_addition, color, COLOR, OPTIONAL),
    KEY(sb_addition, radius, NUMBER, OPTIONAL | SB_FIELD_POSITIVE),
    KEY(sb_addition, mass, NUMBER, OPTIONAL | SB_FIELD_POSITIVE));

static const sb_schema add = SCHEMA(sb_add_message, DEFAULTS(sb_add_message, .seq = SB_ABSENT),
    KEY(sb_add_message, particles, RECORD, REQUIRED | LIST, .schema = &particle),
    KEY(sb_add_message, seq, INTEGER, OPTIONAL));

static const sb_schema view = SCHEMA(sb_view_message, DEFAULTS(sb_view_message, SB_ABSENT),
    KEY(sb_view_message, max_particles, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_view_message, paused, BOOL, SB_FIELD_MAYBE),
    KEY(sb_view_message, uncounted, BOOL, SB_FIELD_MAYBE),
    KEY(sb_view_message, key, BOOL, OPTIONAL),
    KEY(sb_view_message, engine_particles, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_view_message, inputs, BOOL, SB_FIELD_MAYBE),
    KEY(sb_view_message, mismatch, BOOL, SB_FIELD_OPTIONAL));

static const sb_schema inputs = SCHEMA(sb_inputs_message, NULL,
    KEY(sb_inputs_message, tick, INTEGER, REQUIRED, COUNTING),
    KEY(sb_inputs_message, total, INTEGER, REQUIRED, .max = UINT32_MAX),
    KEY(sb_inputs_message, data, BINARY, OPTIONAL),
    KEY(sb_inputs_message, prompt, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_inputs_message, key_bytes, INTEGER, SB_FIELD_OPTIONAL, COUNTING));

static const sb_schema tick = SCHEMA(sb_tick_message, NULL,
    KEY(sb_tick_message, tick, INTEGER, REQUIRED, COUNTING));

static const sb_schema ping = SCHEMA(sb_ping, NULL, KEY(sb_ping, id, BINARY, SB_FIELD_ANY));

static const sb_schema music_request = SCHEMA(sb_music, NULL,
    KEY(sb_music, offset, INTEGER, OPTIONAL, COUNTING));
static const sb_schema music = SCHEMA(sb_music, NULL,
    KEY(sb_music, offset, INTEGER, REQUIRED, COUNTING),
    KEY(sb_music, hash, TEXT, OPTIONAL, .limit = SB_ASSET_HASH_DIGITS),
    KEY(sb_music, size, INTEGER, REQUIRED, .max = SB_MUSIC_MAX_BYTES),
    KEY(sb_music, data, BINARY, OPTIONAL));

static const sb_schema setting = SCHEMA(sb_setting, NULL,
    KEY(sb_setting, key, TEXT, REQUIRED, .limit = 64),
    KEY(sb_setting, value, TEXT, REQUIRED, .limit = 4096));

const sb_schema sb_asset_schema = SCHEMA(sb_asset, NULL,
    KEY(sb_asset, name, TEXT, REQUIRED | SB_FIELD_RAW, .limit = SB_ASSET_NAME_BYTES),
    KEY(sb_asset, hash, TEXT, OPTIONAL, .limit = SB_ASSET_HASH_DIGITS),
    KEY(sb_asset, data, BINARY, OPTIONAL));

#define ADMIN(...)                                                                                 \
    SCHEMA(sb_admin, DEFAULTS(sb_admin, .id = SB_ABSENT, .paused = true, .revision = SB_ABSENT,    \
                              .kept = SB_ABSENT, .at = NAN, .player = SB_ABSENT, .hidden = true),   \
           KEY(sb_admin, id, INTEGER, OPTIONAL), __VA_ARGS__)
#define ASSETS(record)                                                                             \
    KEY(record, assets, RECORD, LIST, .limit = SB_ASSETS_MAX, .schema = &sb_asset_schema)
#define ROOM KEY(sb_admin, room, TEXT, OPTIONAL)
#define SCENE                                                                                      \
    KEY(sb_admin, scene, TEXT, OPTIONAL, .limit = 256),                                            \
    KEY(sb_admin, source, BINARY, OPTIONAL),                                                       \
    KEY(sb_admin, file, TEXT, OPTIONAL, .limit = 256),                                             \
    ASSETS(sb_admin),                                                                              \
    KEY(sb_admin, picture, BINARY, OPTIONAL),                                                      \
    KEY(sb_admin, settings, RECORD, LIST, .limit = 64, .schema = &setting)

static const sb_schema admin = ADMIN(ROOM);
static const sb_schema create = ADMIN(KEY(sb_admin, room, TEXT, REQUIRED), SCENE,
    KEY(sb_admin, temporary, BOOL, OPTIONAL));
static const sb_schema change = ADMIN(ROOM, SCENE, KEY(sb_admin, revision, INTEGER, OPTIONAL));
static const sb_schema source = ADMIN(ROOM, KEY(sb_admin, kept, INTEGER, OPTIONAL, COUNTING),
    KEY(sb_admin, with_assets, BOOL, OPTIONAL), KEY(sb_admin, with_cues, BOOL, OPTIONAL), KEY(sb_admin, with_engine, BOOL, OPTIONAL));
static const sb_schema pausing = ADMIN(ROOM, KEY(sb_admin, paused, BOOL, OPTIONAL));
static const sb_schema picture = ADMIN(ROOM, KEY(sb_admin, picture, BINARY, REQUIRED));
static const sb_schema starting = ADMIN(ROOM, KEY(sb_admin, at, NUMBER, OPTIONAL));
static const sb_schema seek = ADMIN(ROOM, KEY(sb_admin, time, NUMBER, REQUIRED));

#define PLAYER                                                                                     \
    KEY(sb_admin, player, INTEGER, OPTIONAL, COUNTING),                                            \
    KEY(sb_admin, name, TEXT, OPTIONAL, .limit = SB_NAME_BYTES)

static const sb_schema kick = ADMIN(ROOM, PLAYER);
static const sb_schema ban = ADMIN(ROOM, PLAYER, KEY(sb_admin, address, BOOL, OPTIONAL));
static const sb_schema unban = ADMIN(ROOM, PLAYER, KEY(sb_admin, all, BOOL, OPTIONAL));
static const sb_schema hiding = ADMIN(ROOM, KEY(sb_admin, hidden, BOOL, OPTIONAL));
static const sb_schema invite = ADMIN(ROOM, {SB_FIELD_AS("new", sb_admin, replaces, BOOL)},
    KEY(sb_admin, page, TEXT, OPTIONAL, .limit = 600),
    KEY(sb_admin, host, TEXT, OPTIONAL, .limit = 253));

static const sb_schema status = SCHEMA(sb_player_status, NULL,
    KEY(sb_player_status, name, TEXT, OPTIONAL),
    KEY(sb_player_status, color, COLOR, SB_FIELD_OPTIONAL),
    KEY(sb_player_status, muted, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_player_status, locked, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_player_status, names_hidden, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_player_status, token, TEXT, OPTIONAL));

static const sb_schema guest = SCHEMA(sb_guest, NULL,
    KEY(sb_guest, id, INTEGER, REQUIRED, COUNTING),
    KEY(sb_guest, role, CHOICE, OPTIONAL, .choices = roles),
    KEY(sb_guest, name, TEXT, OPTIONAL, .limit = SB_NAME_BYTES),
    KEY(sb_guest, client, TEXT, OPTIONAL, .limit = SB_CLIENT_KEY_BYTES),
    KEY(sb_guest, address, TEXT, OPTIONAL, .limit = 64),
    KEY(sb_guest, unlisted, BOOL, SB_FIELD_OPTIONAL));
static const sb_schema guest_report = SCHEMA(sb_guest_report, NULL,
    KEY(sb_guest_report, joined, RECORD, LIST, .limit = SB_GUESTS_A_MESSAGE, .schema = &guest),
    KEY(sb_guest_report, left, INTEGER, LIST, COUNTING, .limit = SB_GUESTS_A_MESSAGE));

static const sb_schema guest_status = SCHEMA(sb_guest_status, NULL,
    KEY(sb_guest_status, id, INTEGER, REQUIRED, COUNTING),
    KEY(sb_guest_status, name, TEXT, OPTIONAL),
    KEY(sb_guest_status, color, COLOR, SB_FIELD_OPTIONAL),
    KEY(sb_guest_status, muted, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_guest_status, removed, TEXT, OPTIONAL));
static const sb_schema guests = SCHEMA(sb_guest_statuses, NULL,
    KEY(sb_guest_statuses, guests, RECORD, LIST, .schema = &guest_status),
    KEY(sb_guest_statuses, answers, BOOL, OPTIONAL));

static const sb_schema fire_request = SCHEMA(sb_fire_request,
    DEFAULTS(sb_fire_request, .x = NAN, .y = NAN),
    KEY(sb_fire_request, shell, TEXT, OPTIONAL),
    KEY(sb_fire_request, text, TEXT, OPTIONAL),
    KEY(sb_fire_request, picture, BINARY, OPTIONAL),
    KEY(sb_fire_request, color, TEXT, SB_FIELD_OR_COLOR),
    KEY(sb_fire_request, x, NUMBER, OPTIONAL),
    KEY(sb_fire_request, y, NUMBER, OPTIONAL));
static const sb_schema fire = ADMIN(ROOM,
    KEY(sb_admin, fire, RECORD, SB_FIELD_INLINE, .schema = &fire_request));

static const sb_schema welcome = SCHEMA(sb_welcome, DEFAULTS(sb_welcome, SB_PROTOCOL_VERSION),
    KEY(sb_welcome, version, INTEGER, REQUIRED),
    KEY(sb_welcome, id, INTEGER, REQUIRED),
    KEY(sb_welcome, role, CHOICE, REQUIRED, .choices = roles),
    KEY(sb_welcome, room, TEXT, REQUIRED, .limit = SB_ROOM_NAME_BYTES),
    KEY(sb_welcome, tick, INTEGER, REQUIRED, COUNTING),
    KEY(sb_welcome, paused, BOOL, OPTIONAL),
    KEY(sb_welcome, encoding, CHOICE, OPTIONAL, .choices = given_encodings),
    KEY(sb_welcome, nodes, TEXT, LIST, .limit = 1024),
    KEY(sb_welcome, node_urls, TEXT, LIST, .limit = 1024),
    KEY(sb_welcome, status, RECORD, SB_FIELD_INLINE, .schema = &status),
    KEY(sb_welcome, scene_info, RECORD, SB_FIELD_INLINE, .schema = &sb_scene_info_schema));

static const sb_schema applied = SCHEMA(sb_applied, NULL,
    KEY(sb_applied, seq, INTEGER, REQUIRED),
    KEY(sb_applied, tick, INTEGER, REQUIRED, COUNTING));

const sb_schema sb_room_label_schema = SCHEMA(sb_room_label, NULL,
    KEY(sb_room_label, name, TEXT, REQUIRED),
    KEY(sb_room_label, scene, TEXT, REQUIRED),
    KEY(sb_room_label, rate, NUMBER, REQUIRED),
    KEY(sb_room_label, viewers, INTEGER, REQUIRED),
    KEY(sb_room_label, particles, INTEGER, REQUIRED),
    KEY(sb_room_label, paused, BOOL, OPTIONAL),
    KEY(sb_room_label, node, TEXT, OPTIONAL));

static const sb_schema scene_label = SCHEMA(sb_scene_label, NULL,
    KEY(sb_scene_label, name, TEXT, REQUIRED),
    KEY(sb_scene_label, description, TEXT, OPTIONAL));

static const sb_schema rooms = SCHEMA(sb_list, NULL,
    {"rooms", SB_FIELD_RECORD, .flags = REQUIRED | LIST, .limit = 1 << 16,
     .schema = &sb_room_label_schema});
static const sb_schema scenes = SCHEMA(sb_list, NULL,
    {"scenes", SB_FIELD_RECORD, .flags = REQUIRED | LIST, .limit = 1024, .schema = &scene_label});

static const sb_schema stats = SCHEMA(sb_stats, NULL,
    KEY(sb_stats, tick, INTEGER, REQUIRED, COUNTING),
    KEY(sb_stats, particles, INTEGER, OPTIONAL),
    KEY(sb_stats, viewers, INTEGER, OPTIONAL),
    KEY(sb_stats, dropped, INTEGER, OPTIONAL),
    KEY(sb_stats, tick_ms, NUMBER, LIST, COUNTING, .limit = SB_STATS_TICKS),
    KEY(sb_stats, cpu_seconds, NUMBER, OPTIONAL),
    KEY(sb_stats, resident_bytes, INTEGER, OPTIONAL),
    KEY(sb_stats, allocated_bytes, INTEGER, OPTIONAL),
    KEY(sb_stats, threads, INTEGER, OPTIONAL),
    KEY(sb_stats, connections, INTEGER, OPTIONAL));

static const sb_schema redirect = SCHEMA(sb_redirect, NULL,
    KEY(sb_redirect, address, TEXT, REQUIRED),
    KEY(sb_redirect, url, TEXT, OPTIONAL));

static const sb_schema failure = SCHEMA(sb_error_message, NULL,
    KEY(sb_error_message, code, TEXT, REQUIRED),
    KEY(sb_error_message, message, TEXT, REQUIRED),
    KEY(sb_error_message, fatal, BOOL, REQUIRED));

const sb_schema sb_kept_scene_schema = SCHEMA(sb_kept_scene, NULL,
    KEY(sb_kept_scene, number, INTEGER, REQUIRED, .max = 1e15),
    KEY(sb_kept_scene, time, INTEGER, REQUIRED, .max = 1e11),
    KEY(sb_kept_scene, scene, TEXT, REQUIRED),
    KEY(sb_kept_scene, displaced_by, TEXT, REQUIRED));

static const sb_schema cue_label = SCHEMA(sb_cue_label,
    DEFAULTS(sb_cue_label, .x = NAN, .y = NAN, .x_spread = NAN, .y_spread = NAN),
    KEY(sb_cue_label, at, NUMBER, REQUIRED),
    KEY(sb_cue_label, index, INTEGER, REQUIRED, COUNTING),
    KEY(sb_cue_label, shell, TEXT, OPTIONAL),
    KEY(sb_cue_label, text, TEXT, OPTIONAL),
    KEY(sb_cue_label, picture, TEXT, OPTIONAL),
    KEY(sb_cue_label, color, TEXT, OPTIONAL),
    KEY(sb_cue_label, x, NUMBER, OPTIONAL),
    KEY(sb_cue_label, y, NUMBER, OPTIONAL),
    KEY(sb_cue_label, x_spread, NUMBER, OPTIONAL),
    KEY(sb_cue_label, y_spread, NUMBER, OPTIONAL));

static const sb_schema player_label = SCHEMA(sb_player_label, NULL,
    KEY(sb_player_label, id, INTEGER, REQUIRED),
    KEY(sb_player_label, name, TEXT, REQUIRED),
    KEY(sb_player_label, role, CHOICE, REQUIRED, .choices = roles),
    KEY(sb_player_label, muted, BOOL, REQUIRED),
    KEY(sb_player_label, color, COLOR, OPTIONAL),
    KEY(sb_player_label, address, TEXT, OPTIONAL));

static const sb_schema ban_label = SCHEMA(sb_ban_label, NULL,
    KEY(sb_ban_label, id, INTEGER, REQUIRED),
    KEY(sb_ban_label, name, TEXT, REQUIRED),
    KEY(sb_ban_label, time, INTEGER, REQUIRED, .max = 1e11),
    KEY(sb_ban_label, address, TEXT, OPTIONAL));

static const sb_schema player_list = SCHEMA(sb_player_list, NULL,
    KEY(sb_player_list, players, RECORD, LIST | SB_FIELD_MAYBE, .limit = SB_PLAYERS_LISTED,
        .schema = &player_label),
    KEY(sb_player_list, bans, RECORD, LIST | SB_FIELD_MAYBE, .limit = SB_BANS_MAX,
        .schema = &ban_label),
    KEY(sb_player_list, locked, BOOL, SB_FIELD_OPTIONAL),
    KEY(sb_player_list, names_hidden, BOOL, SB_FIELD_OPTIONAL));

static const sb_schema reply = SCHEMA(sb_reply,
    DEFAULTS(sb_reply, .id = SB_ABSENT, .retry_after = NAN, .revision = SB_ABSENT),
    KEY(sb_reply, id, INTEGER, OPTIONAL),
    KEY(sb_reply, ok, BOOL, REQUIRED),
    KEY(sb_reply, message, TEXT, OPTIONAL),
    KEY(sb_reply, code, TEXT, OPTIONAL),
    KEY(sb_reply, retry_after, NUMBER, OPTIONAL),
    KEY(sb_reply, line, INTEGER, OPTIONAL),
    KEY(sb_reply, column, INTEGER, OPTIONAL),
    KEY(sb_reply, room, TEXT, OPTIONAL),
    KEY(sb_reply, yaml, TEXT, OPTIONAL),
    KEY(sb_reply, revision, INTEGER, OPTIONAL),
    KEY(sb_reply, conflict, BOOL, OPTIONAL),
    ASSETS(sb_reply),
    KEY(sb_reply, kept, RECORD, LIST, .limit = 1024, .schema = &sb_kept_scene_schema),
    KEY(sb_reply, cues, RECORD, LIST, .limit = 1 << 16, .schema = &cue_label),
    KEY(sb_reply, engine_scene, BINARY, OPTIONAL),
    KEY(sb_reply, everyone, RECORD, SB_FIELD_INLINE, .schema = &player_list),
    KEY(sb_reply, url, TEXT, OPTIONAL, .limit = SB_LINK_BYTES),
    KEY(sb_reply, qr, TEXT, LIST | SB_FIELD_OPTIONAL, .limit = 177),
    KEY(sb_reply, warnings, TEXT, LIST, .limit = 1024));
/* clang-format on */

static const struct {
    const char *name;
    const sb_schema *schema;
} types[SB_MSG_COUNT] = {
    [SB_MSG_HELLO] = {"hello", &hello},
    [SB_MSG_LIST_ROOMS] = {"rooms", &query},
    [SB_MSG_LIST_SCENES] = {"scenes", &query},
    [SB_MSG_GET_STATS] = {"stats", &nothing},
    [SB_MSG_POINTER] = {"pointer", &pointer},
    [SB_MSG_ADD] = {"add", &add},
    [SB_MSG_VIEW] = {"view", &view},
    [SB_MSG_ACK] = {"ack", &tick},
    [SB_MSG_PING] = {"ping", &ping},
    [SB_MSG_CREATE] = {"create", &create},
    [SB_MSG_CHANGE] = {"change", &change},
    [SB_MSG_PAUSE] = {"pause", &pausing},
    [SB_MSG_CLEAR] = {"clear", &admin},
    [SB_MSG_CLOSE] = {"close", &admin},
    [SB_MSG_SOURCE] = {"source", &source},
    [SB_MSG_PICTURE] = {"picture", &picture},
    [SB_MSG_KICK] = {"kick", &kick},
    [SB_MSG_WELCOME] = {"welcome", &welcome},
    [SB_MSG_FRAME] = {"frame", &tick},
    [SB_MSG_INPUTS] = {"inputs", &inputs},
    [SB_MSG_APPLIED] = {"applied", &applied},
    [SB_MSG_ROOMS] = {"rooms", &rooms},
    [SB_MSG_SCENES] = {"scenes", &scenes},
    [SB_MSG_STATS] = {"stats", &stats},
    [SB_MSG_REDIRECT] = {"redirect", &redirect},
    [SB_MSG_ERROR] = {"error", &failure},
    [SB_MSG_PONG] = {"pong", &ping},
    [SB_MSG_START] = {"start", &starting},
    [SB_MSG_STOP] = {"stop", &admin},
    [SB_MSG_SEEK] = {"seek", &seek},
    [SB_MSG_REPLY] = {"reply", &reply},
    [SB_MSG_FIRE] = {"fire", &fire},
    [SB_MSG_GET_MUSIC] = {"music", &music_request},
    [SB_MSG_MUSIC] = {"music", &music},
    [SB_MSG_PLAYERS] = {"players", &admin},
    [SB_MSG_MUTE] = {"mute", &kick},
    [SB_MSG_UNMUTE] = {"unmute", &kick},
    [SB_MSG_BAN] = {"ban", &ban},
    [SB_MSG_UNBAN] = {"unban", &unban},
    [SB_MSG_LOCK] = {"lock", &admin},
    [SB_MSG_UNLOCK] = {"unlock", &admin},
    [SB_MSG_HIDE_NAMES] = {"hide_names", &hiding},
    [SB_MSG_INVITE] = {"invite", &invite},
    [SB_MSG_REPORT_GUESTS] = {"guests", &guest_report},
    [SB_MSG_STATUS] = {"status", &status},
    [SB_MSG_GUESTS] = {"guests", &guests},
    [SB_MSG_PLAY_TOKEN] = {"play_token", &query},
};

/* Where every member of the union starts. */
enum { BODY = offsetof(sb_message, hello) };

sb_message sb_message_new(sb_message_type type) {
    sb_message message = {.type = type};
    sb_schema_reset(types[type].schema, (char *)&message + BODY);
    return message;
}

sb_message sb_message_error(sb_code code, const char *text) {
    return (sb_message){SB_MSG_ERROR, .error = {sb_code_name(code), text, sb_code_is_fatal(code)}};
}

void sb_message_write(const sb_message *message, sb_buffer *out) {
    const sb_schema *schema = types[message->type].schema;
    const void *body = (const char *)message + BODY;
    sb_put_map(out, 1 + sb_fields_count(schema, body));
    sb_put_text(out, "type");
    sb_put_text(out, types[message->type].name);
    sb_fields_write(schema, body, out);
}

void sb_message_write_framed(const sb_message *message, sb_buffer *out) {
    size_t start = sb_framing_begin(out);
    sb_message_write(message, out);
    sb_framing_end(out, start);
}

static sb_code read_type(const msgpack_object *map, sb_sender sender, sb_message_type *type,
                         sb_error *error) {
    sb_bytes name;
    if (!sb_value_text(sb_value_find(map, "type"), &name)) {
        return sb_refusal(SB_CODE_BAD_MESSAGE, error, "the message needs a \"type\" string");
    }
    sb_message_type end = sender == SB_FROM_CLIENT ? SB_MSG_WELCOME : SB_MSG_COUNT;
    for (*type = sender == SB_FROM_CLIENT ? 0 : SB_MSG_WELCOME; *type < end; ++*type) {
        if (sb_text_equals(name, types[*type].name)) {
            return SB_CODE_NONE;
        }
    }
    char shown[65];
    sb_text_printable(shown, sizeof shown, name);
    return sb_refusal(SB_CODE_UNKNOWN_TYPE, error, "unknown message type \"%s\"", shown);
}

/* Comes before the other keys, whose meaning another version may have changed. */
static sb_code check_version(const msgpack_object *map, sb_message_type type, sb_error *error) {
    double version;
    if ((type == SB_MSG_HELLO || type == SB_MSG_WELCOME) &&
        sb_value_number(sb_value_find(map, "version"), &version) &&
        version != SB_PROTOCOL_VERSION) {
        return sb_refusal(SB_CODE_BAD_VERSION, error,
                          "protocol version %g is not spoken here; version %d is", version,
                          SB_PROTOCOL_VERSION);
    }
    return SB_CODE_NONE;
}

static sb_code read_keys(sb_message *message, const msgpack_object *map, sb_error *error) {
    sb_code code = sb_fields_read(types[message->type].schema, map, (char *)message + BODY,
                                  &message->arena, error);
    if (code) {
        sb_message_free(message);
        sb_fail_within(error, "%s", types[message->type].name);
    }
    return code;
}

sb_code sb_message_read(sb_message *message, sb_sender sender, sb_bytes body, size_t max_depth,
                        sb_error *error) {
    *message = (sb_message){0};
    sb_document document = {0};
    sb_code code = sb_document_read(&document, body, max_depth, error);
    code = code ? code : read_type(&document.root, sender, &message->type, error);
    code = code ? code : check_version(&document.root, message->type, error);
    code = code ? code : read_keys(message, &document.root, error);
    sb_document_free(&document);
    return code;
}

void sb_message_free(sb_message *message) {
    sb_arena_free(&message->arena);
}

const char *sb_message_name(sb_message_type type) {
    return types[type].name;
}

const sb_schema *sb_message_schema(sb_message_type type) {
    return types[type].schema;
}

const char *sb_role_name(sb_role role) {
    return roles[role];
}

bool sb_room_name_check(const char *name, sb_error *error) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    return (length > 0 && length <= SB_ROOM_NAME_BYTES && !name[length] && !strchr("_-", *name)) ||
           sb_fail(error,
                   "\"%.80s\" is no room name: use up to %d of a-z, 0-9, _ and -, starting with a "
                   "letter or digit",
                   name, SB_ROOM_NAME_BYTES);
}
