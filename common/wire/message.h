/* Every message of the protocol as a struct, read and written from one table each. The bodies of
 * `frame` messages belong to encoder.h and decoder.h. Any thread may call.
 *
 * An optional key that is absent reads as NULL, NAN, SB_ABSENT or SB_UNSAID, and those are left
 * out when writing. Texts are UTF-8 without NUL, but not yet safe to print. */
#pragma once

#include "base/asset.h"
#include "sim/input.h"
#include "sim/scene_info.h"
#include "wire/frame.h"
#include "wire/framing.h"

#define SB_LEAST_RELAYED_ID (INT64_C(1) << 40)

enum {
    SB_PROTOCOL_VERSION = 1,
    SB_DELTA_VERSION = 2,
    SB_ROOM_NAME_BYTES = 64,
    SB_STATS_TICKS = 256,
    SB_CLIENT_KEY_BYTES = 128,
    SB_LINK_BYTES = 2048,
    SB_PLAYERS_LISTED = 20000,
    SB_BANS_MAX = 4096,
    SB_GUESTS_A_MESSAGE = 256
};

typedef enum { SB_ROLE_VIEW, SB_ROLE_PLAY, SB_ROLE_ADMIN } sb_role;
typedef enum { SB_FROM_CLIENT, SB_FROM_SERVER } sb_sender;

/* After each: its name on the wire where that differs, and its member of sb_message. */
typedef enum {
    SB_MSG_HELLO,       /* hello */
    SB_MSG_LIST_ROOMS,  /* "rooms": query */
    SB_MSG_LIST_SCENES, /* "scenes": query. Like "rooms", also before hello. */
    SB_MSG_GET_STATS,   /* "stats": nothing. After hello, in any role. */
    SB_MSG_POINTER,     /* pointer */
    SB_MSG_ADD,         /* add */
    SB_MSG_VIEW,        /* view */
    SB_MSG_ACK,         /* ack */
    SB_MSG_PING,        /* ping */

    /* From an admin, after hello: admin. Each gets a `reply`; other roles get `forbidden`. */
    SB_MSG_CREATE,  /* room, scene or source (and file), settings, assets, picture, temporary */
    SB_MSG_CHANGE,  /* scene or source (and file), settings, assets; alone, settings are merged */
    SB_MSG_PAUSE,   /* paused */
    SB_MSG_CLEAR,   /* Removes every particle. */
    SB_MSG_CLOSE,   /* Its viewers get `no_room`. */
    SB_MSG_SOURCE,  /* The reply holds the room's YAML. */
    SB_MSG_PICTURE, /* picture */
    SB_MSG_KICK,    /* player, who gets `kicked` */
    SB_MSG_START,   /* at */
    SB_MSG_STOP,    /* Stops the show. */
    SB_MSG_SEEK,    /* time */

    SB_MSG_FIRE, /* admin.fire. It gets a `reply` too, and a player may send some. */

    SB_MSG_GET_MUSIC, /* "music": music.offset. After hello, in any role. */

    /* Moderation: admin, as above. */
    SB_MSG_PLAYERS,    /* The reply lists them, and the bans. */
    SB_MSG_MUTE,       /* player or name */
    SB_MSG_UNMUTE,     /* player or name */
    SB_MSG_BAN,        /* player or name, address */
    SB_MSG_UNBAN,      /* player, name or all */
    SB_MSG_LOCK,       /* Only admins' input counts. */
    SB_MSG_UNLOCK,     /* Everyone's does again. */
    SB_MSG_HIDE_NAMES, /* hidden */
    SB_MSG_INVITE,     /* page, host; from an admin also new. In any role. */

    SB_MSG_REPORT_GUESTS, /* "guests": guest_report. From a relay. */

    SB_MSG_WELCOME,    /* welcome */
    SB_MSG_FRAME,      /* frame: for reading only */
    SB_MSG_INPUTS,     /* inputs */
    SB_MSG_APPLIED,    /* applied */
    SB_MSG_ROOMS,      /* list, of sb_room_label */
    SB_MSG_SCENES,     /* list, of sb_scene_label */
    SB_MSG_STATS,      /* stats */
    SB_MSG_REDIRECT,   /* redirect */
    SB_MSG_ERROR,      /* error */
    SB_MSG_PONG,       /* ping */
    SB_MSG_REPLY,      /* reply */
    SB_MSG_MUSIC,      /* music */
    SB_MSG_STATUS,     /* status */
    SB_MSG_GUESTS,     /* guests. For a relay, as is the next. */
    SB_MSG_PLAY_TOKEN, /* query.token */
    SB_MSG_COUNT
} sb_message_type;

typedef struct {
    int64_t version;
    const char *room, *name, *token; /* The server checks their form and length. */
    sb_encoding encoding;
    int64_t max_particles; /* 0 means all. */
    bool acks;
    bool paused;        /* Join with no frames, as after `view`. */
    bool uncounted;     /* It is not among the room's `viewers`. */
    bool unlisted;      /* Nor, until it acts, among its `players`. */
    const char *client; /* What it keeps between visits. */

    /* For relays. */
    int64_t tier, divisor; /* A divisor other than 0 asks for just this stream. */
    int64_t id;            /* The player's, if it is free and at least SB_LEAST_RELAYED_ID. */
    int64_t caller;        /* Unless 0: clients that give the same are one player for `fire`. */
    const char *relay;     /* Proof that it has the admin token. */
    const char *address;   /* With that proof: its player's. */

    int64_t delta_version; /* The latest that it decodes; 0 counts as 1. */
    bool sprites;          /* It wants the pictures of sprites. */

    const char *engine;       /* Its id, for a client that would rather have inputs than deltas. */
    int64_t engine_particles; /* The most that it can run, unless 0: then `max_particles`. */
} sb_hello;

typedef struct {
    const char *token;
    const char *relay; /* As in `hello`. */
} sb_query;

typedef struct {
    sb_pointer input;
    int64_t seq;
} sb_pointer_message;

typedef struct {
    sb_list particles; /* sb_addition. An absent lifetime is INT32_MAX: clamp it to the role's. */
    int64_t seq;
} sb_add_message;

typedef struct {
    int64_t max_particles; /* 0 means all, and SB_ABSENT no change. */
    sb_maybe paused;
    bool key;
    sb_maybe uncounted;
    int64_t engine_particles; /* As in the `hello`, or SB_ABSENT. */
    sb_maybe inputs;          /* Whether it still runs the engine. */
    bool mismatch;            /* Its hash differed from the room's, so it wants a key too. */
} sb_view_message;

/* Records of an input stream, or a key. */
typedef struct {
    int64_t tick, total; /* After the last. */
    sb_bytes data;
    bool prompt;       /* They are to be shown at once. */
    int64_t key_bytes; /* Unless 0, `data` is a compressed key of this size. */
} sb_inputs_message;

typedef struct {
    int64_t tick;
} sb_tick_message;

typedef struct {
    sb_bytes id; /* Any value, still in MessagePack. */
} sb_ping;

/* A piece of the room's song. */
typedef struct {
    int64_t offset;
    const char *hash; /* Of the whole file; NULL where the room has none. */
    int64_t size;     /* Likewise. */
    sb_bytes data;
} sb_music;

extern const sb_schema sb_asset_schema; /* Its name, hash and file. */

typedef struct {
    int64_t id;        /* Echoed in the reply. */
    const char *room;  /* NULL means the sender's. */
    const char *scene; /* A built-in's name. */
    sb_bytes source;   /* A scene file's contents. */
    const char *file;  /* What errors call `source`. */
    sb_list settings;  /* sb_setting, with the keys of --room. */
    sb_list assets;    /* sb_asset, each with its file, its hash or both. */
    sb_bytes picture;  /* Short for an asset named SB_EVERY_PICTURE. */
    bool temporary;    /* The room closes like one made on demand. */
    bool paused;
    int64_t player;
    int64_t revision; /* Of the scene that the change is meant for. */
    int64_t kept;     /* The number of a kept scene, in place of the one shown. */
    bool with_assets; /* The reply has their files too. */
    bool with_cues;
    bool with_engine;
    double at;   /* Seconds since 1970. */
    double time; /* Seconds since the show's start. */
    sb_fire_request fire;
    const char *name; /* In place of `player`. */
    bool address, all, hidden;
    bool replaces;           /* The play token. */
    const char *page, *host; /* How the sender reached the server. */
} sb_admin;

/* How a client stands in its room. */
typedef struct {
    const char *name;
    sb_color color;
    bool muted, locked, names_hidden;
    const char *token; /* To use from now on. */
} sb_player_status;

/* One of a relay's clients, as the relay reports it, and as upstream answers. */
typedef struct {
    int64_t id;
    sb_role role;
    const char *name, *client, *address;
    bool unlisted;
} sb_guest;

typedef struct {
    sb_list joined; /* sb_guest */
    sb_list left;   /* int64_t */
} sb_guest_report;

typedef struct {
    int64_t id;
    const char *name;
    sb_color color;
    bool muted;
    const char *removed; /* Why. */
} sb_guest_status;

typedef struct {
    sb_list guests; /* sb_guest_status */
    bool answers;   /* It is the answer to a report. */
} sb_guest_statuses;

typedef struct {
    int64_t version, id;
    sb_role role;
    const char *room;
    int64_t tick;
    bool paused;              /* An admin has stopped the room's clock. */
    sb_list nodes, node_urls; /* const char *: the other nodes, and the pages of those with one. */
    sb_scene_info scene_info;
    sb_player_status status;
    sb_encoding encoding;
} sb_welcome;

typedef struct {
    int64_t seq, tick;
} sb_applied;

typedef struct {
    const char *name, *scene;
    double rate;
    int64_t viewers, particles;
    bool paused;
    const char *node; /* In a cluster, the owner's address. */
} sb_room_label;

extern const sb_schema sb_room_label_schema;

typedef struct {
    const char *name, *description;
} sb_scene_label;

/* The sender's room, then the whole process. Counts are totals since each began. */
typedef struct {
    int64_t tick, particles, viewers, dropped;
    sb_list tick_ms; /* double: the work of the last SB_STATS_TICKS ticks at most, up to `tick`. */
    double cpu_seconds;
    int64_t resident_bytes, allocated_bytes;
    int64_t threads, connections;
} sb_stats;

typedef struct {
    const char *address, *url;
} sb_redirect;

typedef struct {
    const char *code, *message;
    bool fatal;
} sb_error_message;

/* A scene that a newer instruction has displaced. */
typedef struct {
    int64_t number, time; /* `time` is in seconds since 1970. */
    const char *scene, *displaced_by;
    const char *yaml; /* This and the assets are not in a list of them. */
    sb_list assets;   /* sb_asset */
} sb_kept_scene;

extern const sb_schema sb_kept_scene_schema; /* As a list has it. */

/* A cue of the room's show. Texts may be NULL, and a place NAN. */
typedef struct {
    double at;
    int64_t index; /* Its place in its file's list. */
    const char *shell, *text, *picture, *color;
    double x, y, x_spread, y_spread; /* It bursts within the spread, on either side. */
} sb_cue_label;

typedef struct {
    int64_t id;
    const char *name;
    sb_role role;
    bool muted;
    sb_color color;
    const char *address;
} sb_player_label;

typedef struct {
    int64_t id, time; /* The player's id then, and seconds since 1970. */
    const char *name;
    const char *address; /* NULL unless that is banned too. */
} sb_ban_label;

typedef struct {
    sb_list players; /* sb_player_label */
    sb_list bans;    /* sb_ban_label */
    bool locked, names_hidden;
} sb_player_list;

typedef struct {
    int64_t id;
    bool ok;
    const char *message;  /* Why not. */
    const char *code;     /* The error code that is nearest to that, if one is. */
    double retry_after;   /* Seconds, with the code `too_fast`. */
    int64_t line, column; /* From 1, where `source` is at fault; otherwise 0. */
    const char *room;
    const char *yaml; /* With the room's settings in it. */
    int64_t revision;
    bool conflict;         /* The room was at another revision than the request's. */
    sb_list assets;        /* sb_asset */
    sb_list warnings;      /* const char * */
    sb_list kept;          /* sb_kept_scene */
    sb_list cues;          /* sb_cue_label */
    sb_bytes engine_scene; /* As sb_input_scene_write has it. */
    sb_player_list everyone;
    const char *url; /* The guests' link. */
    sb_list qr;      /* const char *: its code's rows, with '1' for dark. */
} sb_reply;

typedef struct {
    sb_message_type type;
    union {
        sb_hello hello;
        sb_query query;
        sb_pointer_message pointer;
        sb_add_message add;
        sb_view_message view;
        sb_tick_message ack, frame;
        sb_inputs_message inputs;
        sb_ping ping;
        sb_admin admin;
        sb_welcome welcome;
        sb_applied applied;
        sb_list list;
        sb_stats stats;
        sb_redirect redirect;
        sb_error_message error;
        sb_reply reply;
        sb_music music;
        sb_player_status status;
        sb_guest_report guest_report;
        sb_guest_statuses guests;
    };
    sb_arena arena; /* Owns all that a message that was read points to. */
} sb_message;

/* A message with every key absent or at its default, to fill in and write. It needs no freeing. */
sb_message sb_message_new(sb_message_type type);

/* `text` is borrowed. It is fatal if the code is. */
sb_message sb_message_error(sb_code code, const char *text);

/* Appends the body alone, as for WebSocket, or the length and the body, as for TCP. */
void sb_message_write(const sb_message *message, sb_buffer *out);
void sb_message_write_framed(const sb_message *message, sb_buffer *out);

/* Reads a body and keeps no pointer into it. On SB_CODE_NONE the caller frees `message`; otherwise
 * nothing is held, and the code and the error are what to tell the sender. */
sb_code sb_message_read(sb_message *message, sb_sender sender, sb_bytes body, size_t max_depth,
                        sb_error *error);
void sb_message_free(sb_message *message); /* Accepts a zeroed one. */

const char *sb_message_name(sb_message_type type);
const sb_schema *sb_message_schema(sb_message_type type);
const char *sb_role_name(sb_role role);

/* [a-z0-9][a-z0-9_-]{0,63}; the error states that rule. */
bool sb_room_name_check(const char *name, sb_error *error);
