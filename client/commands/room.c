/* `skyburst room ACTION`: sends one admin's message and reports the reply. */
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "assets/scene_loader.h"
#include "base/text.h"
#include "base/time_text.h"
#include "cli/blocking_client.h"
#include "cli/player_list.h"
#include "cli/print.h"
#include "commands/subcommand.h"
#include "platform/clock.h"
#include "platform/file.h"
#include "platform/log.h"
#include "platform/options.h"

#define PROGRAM "skyburst room"

/* The server's limits, which its flags set, are the ones that count. */
#define MOST_UPLOAD_BYTES (256 * SB_MIB)

typedef struct {
    sb_texts settings;
    const char *picture;
    const char *picture_to;
    const char *at;
    bool temporary, json, address, all;
} flags;

typedef enum {
    NOTHING,
    SCENE,
    OPTIONAL_SCENE,
    PICTURE,
    PLAYER,
    BAN,
    OPTIONAL_NUMBER,
    TIME
} operand;

typedef struct {
    const char *name, *arguments, *help;
    sb_message_type type;
    operand operand;
    const char *done; /* What the room now is, or NULL to print nothing. */
    bool variant;     /* Of two with one type: pause, hide-names, bans. */
} action;

static const action actions[] = {
    {"create", "ADDR SCENE", "Open a room that shows a built-in scene or a file.", SB_MSG_CREATE,
     SCENE, "created"},
    {"change", "ADDR [SCENE]", "Change a room's scene, its settings or both, for everyone.",
     SB_MSG_CHANGE, OPTIONAL_SCENE, "changed"},
    {"pause", "ADDR", "Stop a room's clock.", SB_MSG_PAUSE, NOTHING, "paused", true},
    {"resume", "ADDR", "Start it again.", SB_MSG_PAUSE, NOTHING, "resumed"},
    {"clear", "ADDR", "Remove every particle.", SB_MSG_CLEAR, NOTHING, "cleared"},
    {"start", "ADDR", "Run the room's show: on from where it was stopped, or else from its start.",
     SB_MSG_START, NOTHING, "started"},
    {"stop", "ADDR", "Stop the show where it is.", SB_MSG_STOP, NOTHING, "stopped"},
    {"seek", "ADDR TIME", "Go to a time of the show, such as 83.5 or 1:23.5.", SB_MSG_SEEK, TIME,
     "is at"},
    {"close", "ADDR", "Close a room and send its viewers away.", SB_MSG_CLOSE, NOTHING, "closed"},
    {"source", "ADDR", "Print the room's scene as YAML, with its settings in it.", SB_MSG_SOURCE},
    {"kept", "ADDR [N]", "List the scenes that newer ones displaced, or print number N.",
     SB_MSG_SOURCE, OPTIONAL_NUMBER},
    {"picture", "ADDR FILE", "Give a photo room a PNG, JPEG or WebP.", SB_MSG_PICTURE, PICTURE,
     "shows the picture"},
    {"players", "ADDR", "List everyone in the room: id, name, role, muted, address.",
     SB_MSG_PLAYERS},
    {"kick", "ADDR PLAYER", "Remove a player, who may come back.", SB_MSG_KICK, PLAYER,
     "has lost the player"},
    {"mute", "ADDR PLAYER", "Let a player only watch.", SB_MSG_MUTE, PLAYER,
     "has muted the player"},
    {"unmute", "ADDR PLAYER", "Let them play again.", SB_MSG_UNMUTE, PLAYER,
     "has unmuted the player"},
    {"ban", "ADDR PLAYER", "Remove a player, and keep them out.", SB_MSG_BAN, PLAYER,
     "has banned the player"},
    {"bans", "ADDR", "List the bans: id, name, time, address.", SB_MSG_PLAYERS, .variant = true},
    {"unban", "ADDR PLAYER", "Lift one of those, or with --all every one.", SB_MSG_UNBAN, BAN,
     "has lifted the ban"},
    {"lock", "ADDR", "Let only admins play.", SB_MSG_LOCK, NOTHING, "locked"},
    {"unlock", "ADDR", "Let everyone play again.", SB_MSG_UNLOCK, NOTHING, "unlocked"},
    {"hide-names", "ADDR", "Show pointers without their players' names.", SB_MSG_HIDE_NAMES,
     NOTHING, "hides names", true},
    {"show-names", "ADDR", "Show the names again.", SB_MSG_HIDE_NAMES, NOTHING, "shows names"},
};

static const sb_option options[] = {
    {"set", SB_OPTION_TEXTS, offsetof(flags, settings), "KEY=VALUE",
     "For create and change: rate, seed, max-particles or one of the scene's settings. May be "
     "repeated."},
    {"picture", SB_OPTION_TEXT, offsetof(flags, picture), "FILE",
     "For create: the PNG, JPEG or WebP that a photo room shows."},
    {"picture-to", SB_OPTION_TEXT, offsetof(flags, picture_to), "FILE",
     "For source, and kept with N: write the picture, song or sheet that the scene names to this "
     "new file, or several into this new folder."},
    {"at", SB_OPTION_TEXT, offsetof(flags, at), "TIME",
     "For start: when the show begins, as 23:58 or 2026-12-31T23:58:00+01:00. With no offset, it "
     "is in this machine's zone."},
    {"temporary", SB_OPTION_FLAG, offsetof(flags, temporary),
     .help = "For create: close the room a minute after its last viewer leaves."},
    {"json", SB_OPTION_FLAG, offsetof(flags, json),
     .help = "For players and bans: print a JSON array."},
    {"address", SB_OPTION_FLAG, offsetof(flags, address),
     .help = "For ban: also ban everyone at the player's address, which a whole party may share."},
    {"all", SB_OPTION_FLAG, offsetof(flags, all), .help = "For unban, in place of PLAYER."},
    {0},
};

typedef struct {
    const action *action;
    sb_address address;
    sb_message message; /* Its arena holds the settings. */
    sb_buffer source, picture;
    const char *path; /* Of `source`. */
    const char *picture_to;
    sb_scene *scene;    /* Holds the assets that are sent. */
    double time_of_day; /* Of --at, where it has no date; otherwise NAN. */
    bool json, sent;
    bool lists_pointers; /* It is no admin, and so reads the players off a frame. */
    bool is_looking;     /* At the room's text and assets, before it changes them. */
} request;

static const action *find_action(const char *name, sb_error *error) {
    sb_guess guess = {.word = name};
    for (const action *known = actions; known < actions + SB_COUNT(actions); known++) {
        if (strcmp(name, known->name) == 0) {
            return known;
        }
        sb_guess_offer(&guess, known->name);
    }
    sb_fail(error, "unknown action \"%s\"%s", name,
            guess.best ? sb_guess_hint(&guess) : "; see --help");
    return NULL;
}

static bool check_player_flags(const action *does, const flags *given, sb_error *error) {
    return (!given->json || does->type == SB_MSG_PLAYERS ||
            sb_fail(error, "--json goes with players and bans alone")) &&
           (!given->address || does->type == SB_MSG_BAN ||
            sb_fail(error, "--address goes with ban alone")) &&
           (!given->all || does->type == SB_MSG_UNBAN ||
            sb_fail(error, "--all goes with unban alone"));
}

static bool read_player(const char *word, sb_admin *admin, sb_error *error) {
    if (!sb_text_integer(word, &admin->player)) {
        admin->player = SB_ABSENT;
        admin->name = word;
    }
    return (admin->name
                ? word[0] && strlen(word) <= SB_NAME_BYTES && sb_text_is_utf8(sb_text_bytes(word))
                : admin->player >= 0) ||
           sb_fail(error, "\"%s\" is no player's id or name; see " PROGRAM " players", word);
}

static bool check_usage(request *asked, const sb_texts *words, const flags *given,
                        sb_error *error) {
    const action *does = asked->action;
    size_t most = does->operand == NOTHING || (does->operand == BAN && given->all) ? 2 : 3;
    bool is_optional = does->operand == OPTIONAL_SCENE || does->operand == OPTIONAL_NUMBER;
    if (words->count > most || words->count < most - is_optional) {
        return sb_fail(error, "usage: " PROGRAM " %s %s", does->name, does->arguments);
    }
    if (does->type != SB_MSG_CREATE && (given->picture || given->temporary)) {
        return sb_fail(error, "--picture and --temporary go with create alone");
    }
    if (does->type != SB_MSG_CREATE && does->type != SB_MSG_CHANGE && given->settings.count) {
        return sb_fail(error, "--set goes with create and change alone");
    }
    if (does->type == SB_MSG_CHANGE && words->count < most && !given->settings.count) {
        return sb_fail(error, "change needs a scene or --set");
    }
    if (given->picture_to && (does->type != SB_MSG_SOURCE || words->count < most)) {
        return sb_fail(error, "--picture-to goes with source, and with kept and a number");
    }
    int64_t *kept = &asked->message.admin.kept;
    if (does->operand == OPTIONAL_NUMBER && words->count == most &&
        (!sb_text_integer(words->items[2], kept) || *kept < 0)) {
        return sb_fail(error, "\"%s\" is no kept scene's number", words->items[2]);
    }
    bool names_player = (does->operand == PLAYER || does->operand == BAN) && words->count == 3;
    if (!check_player_flags(does, given, error) ||
        (names_player && !read_player(words->items[2], &asked->message.admin, error))) {
        return false;
    }
    /* Leaving the room out would act on main, which is too easily a slip. */
    const char *slash = strchr(words->items[1], '/');
    return sb_address_parse(&asked->address, words->items[1], error) &&
           ((slash && slash[1]) || sb_fail(error, "ADDR must name the room, as in /main"));
}

static bool read_times(request *asked, const char *word, const char *at, sb_error *error) {
    sb_admin *admin = &asked->message.admin;
    asked->time_of_day = NAN;
    if (at && asked->action->type != SB_MSG_START) {
        return sb_fail(error, "--at goes with start alone");
    }
    if (!at) {
        return asked->action->operand != TIME || sb_time_parse(word, &admin->time, error);
    }
    if (!strpbrk(at, "-/")) {
        return sb_time_of_day_parse(at, &asked->time_of_day, error) ||
               sb_fail_within(error, "--at");
    }
    sb_date date;
    if (!sb_date_parse(at, &date, error)) {
        return sb_fail_within(error, "--at");
    }
    admin->at = date.has_zone ? date.seconds : sb_clock_from_local(date.seconds);
    return true;
}

/* The first at which the show would not be over by now: a host who is late joins it under way. */
static double find_day(double time_of_day, double length) {
    enum { DAY = 24 * 3600 };
    time_t now = time(NULL), today = now + localtime_r(&now, &(struct tm){0})->tm_gmtoff;
    today -= today % DAY;
    for (time_t day = today - DAY;; day += DAY) {
        double start = sb_clock_from_local((double)day + time_of_day);
        if (start + length > (double)now) {
            return start;
        }
    }
}

static bool read_arguments(request *asked, const sb_texts *words, const flags *given,
                           sb_error *error) {
    asked->action = find_action(words->items[0], error);
    if (!asked->action) {
        return false;
    }
    asked->message = sb_message_new(asked->action->type);
    asked->message.admin.room = asked->address.room;
    asked->message.admin.paused = asked->message.admin.hidden = asked->action->variant;
    asked->message.admin.address = given->address;
    asked->message.admin.all = given->all;
    asked->json = given->json;
    asked->message.admin.temporary = given->temporary;
    asked->message.admin.with_assets = given->picture_to;
    asked->picture_to = given->picture_to;
    return check_usage(asked, words, given, error) &&
           read_times(asked, words->items[2], given->at, error) &&
           sb_request_add_settings(&asked->message, &given->settings, error);
}

static bool upload(const char *path, sb_buffer *contents, sb_bytes *into, sb_error *error) {
    if (!sb_file_read(path, MOST_UPLOAD_BYTES, contents, error)) {
        return false;
    }
    *into = sb_buffer_bytes(contents);
    return contents->size > 0 || sb_fail(error, "%s is empty", path);
}

/* A word with a dot or a slash is a file. Any other is left to the server, which may know scenes
 * that this program does not. */
static bool read_files(request *asked, const char *word, const char *picture, sb_error *error) {
    sb_admin *admin = &asked->message.admin;
    bool is_scene = asked->action->operand == SCENE || asked->action->operand == OPTIONAL_SCENE;
    picture = asked->action->operand == PICTURE ? word : picture;
    if (picture && !upload(picture, &asked->picture, &admin->picture, error)) {
        return false;
    }
    if (is_scene && word && strpbrk(word, "./")) {
        asked->path = word;
        admin->file = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
        return upload(word, &asked->source, &admin->source, error);
    }
    admin->scene = is_scene ? word : NULL;
    return true;
}

static void note_reading(void *has_read, const char *path) {
    (void)path;
    *(bool *)has_read = true;
}

static bool is_set_to(sb_list settings, const char *value) {
    bool found = false;
    for (size_t i = 0; i < settings.count; i++) {
        found |= strcmp(((const sb_setting *)settings.items)[i].value, value) == 0;
    }
    return found;
}

static bool names_files(const request *asked) {
    sb_list settings = asked->message.admin.settings;
    bool found = asked->path;
    for (size_t i = 0; i < settings.count; i++) {
        found |= access(((const sb_setting *)settings.items)[i].value, F_OK) == 0;
    }
    return found;
}

/* The files that the room sent, but for those that a setting names anew. */
static sb_list list_held(request *asked, sb_list assets) {
    sb_asset *held = sb_arena_alloc(&asked->message.arena, assets.count + 1, sizeof *held);
    size_t count = 0;
    for (size_t i = 0; held && i < assets.count; i++) {
        sb_asset asset = ((const sb_asset *)assets.items)[i];
        if (asset.hash && asset.data.size && asset.name[0] &&
            !is_set_to(asked->message.admin.settings, asset.name)) {
            held[count++] = asset;
        }
    }
    return (sb_list){held, count};
}

/* Adds the files that the scene and the settings name, where they are on this machine. `room`
 * is what the room has now. A scene that does not load is the server's to judge. */
static bool attach_assets(request *asked, const sb_reply *room, sb_error *error) {
    sb_admin *admin = &asked->message.admin;
    bool has_read = false;
    sb_scene_options loading = {admin->settings.items,
                                admin->settings.count,
                                .drop_unknown = true,
                                .skip_missing = true,
                                .max_bytes = MOST_UPLOAD_BYTES,
                                .pictures = {.before_reading = note_reading, .context = &has_read}};
    if (asked->path) {
        asked->scene = sb_scene_parse(asked->path, admin->source, &loading, error);
    } else if (admin->scene) {
        asked->scene = sb_scene_builtin(admin->scene, &loading, error);
    } else if (room->yaml) {
        loading.assets = list_held(asked, room->assets);
        asked->scene = sb_scene_parse(admin->room, sb_text_bytes(room->yaml), &loading, error);
    }
    if (!asked->scene) {
        return !has_read;
    }
    sb_list found = sb_scene_source_of(asked->scene)->assets;
    sb_asset *chosen = sb_arena_alloc(&asked->message.arena, found.count + 1, sizeof *chosen);
    admin->assets = (sb_list){chosen, 0};
    for (size_t i = 0; chosen && i < found.count; i++) {
        const sb_asset *asset = (const sb_asset *)found.items + i;
        /* The user chooses which files leave this machine; the room's text does not. */
        if (asked->path || is_set_to(admin->settings, asset->name)) {
            chosen[admin->assets.count++] = *asset;
        }
    }
    return (chosen && sb_assets_filter(&admin->assets, SB_ONLY_FILES, &asked->message.arena) &&
            sb_assets_omit_repeats(&admin->assets, room->assets, &asked->message.arena)) ||
           sb_fail_memory(error);
}

/* A file gets the direction marks that a terminal is spared, since it may be the only
 * copy. Control characters, which no scene holds, reach neither. */
static void print_yaml(const char *yaml) {
    bool is_terminal = isatty(STDOUT_FILENO);
    for (sb_bytes rest = sb_text_bytes(yaml); rest.size;) {
        sb_bytes before = rest;
        int32_t character = sb_text_next(&rest);
        char shown[8] = {(char)character};
        if (!is_terminal && character >= 0xa0) {
            memcpy(shown, before.data, before.size - rest.size);
        } else if (character != '\n' && character != '\t') {
            sb_text_printable(shown, sizeof shown,
                              (sb_bytes){before.data, before.size - rest.size});
        }
        fputs(character == '\r' ? "" : shown, stdout);
    }
}

static void list_kept(sb_list kept) {
    for (size_t i = 0; i < kept.count; i++) {
        const sb_kept_scene *scene = (const sb_kept_scene *)kept.items + i;
        char when[32], name[257], cause[257];
        strftime(when, sizeof when, "%FT%TZ", gmtime_r(&(time_t){scene->time}, &(struct tm){0}));
        sb_text_printable(name, sizeof name, sb_text_bytes(scene->scene));
        sb_text_printable(cause, sizeof cause, sb_text_bytes(scene->displaced_by));
        printf("%" PRId64 "\t%s\t%s\tdisplaced by %s\n", scene->number, when, name, cause);
    }
}

/* Appends a name's parts to a path, making the folders on the way. The name is the server's word,
 * so nothing in it leads out of that path. */
static void descend(sb_buffer *path, const char *name) {
    for (size_t length; *name; name += length + (name[length] == '/')) {
        length = strcspn(name, "/");
        if (length > 2 || strspn(name, ".") < length) {
            mkdir(sb_buffer_string(path), 0777);
            sb_buffer_printf(path, "/%.*s", (int)length, name);
        }
    }
}

static const char *ending_of(sb_bytes picture) {
    uint8_t first = picture.data[0];
    return first == 0xff                  ? "jpg"
           : first == 'R'                 ? "webp"
           : first == 'I' || first == 'M' ? "tiff"
                                          : "png";
}

/* Under its name, or where several share that, numbered in a folder of that name. */
static bool write_into_folder(const char *folder, sb_list assets, const sb_asset *asset,
                              sb_error *error) {
    const sb_asset *file = asset->hash ? sb_assets_find(assets, asset->hash) : NULL;
    if (!file || !file->data.size) {
        return sb_fail(error, "the server did not send \"%s\"", asset->name);
    }
    sb_list named = sb_assets_named(assets, asset->name);
    size_t number = (size_t)(asset - (const sb_asset *)named.items) + 1;
    sb_buffer path = {0};
    sb_buffer_text(&path, folder);
    descend(&path, asset->name);
    if (number == 1 && (asset->name[0] == '/' || strstr(asset->name, "../"))) {
        sb_complain(PROGRAM, 0, "warning: the scene names %s, which is now %s", asset->name,
                    sb_buffer_string(&path));
    }
    if (named.count > 1) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "%03zu.%s", number, ending_of(file->data));
        descend(&path, numbered);
    }
    const char *whole = sb_buffer_string(&path);
    bool done = path.failed                ? sb_fail_memory(error)
                : access(whole, F_OK) == 0 ? sb_fail(error, "%s exists already", whole)
                                           : sb_file_write(whole, file->data, error);
    sb_buffer_free(&path);
    return done;
}

static bool write_pictures(const char *path, sb_list assets, sb_error *error) {
    const sb_asset *items = assets.items;
    if (!assets.count) {
        return sb_fail(error, "that scene has no picture of its own");
    }
    if (access(path, F_OK) == 0) {
        return sb_fail(error, "%s exists already", path);
    }
    if (assets.count == 1) {
        return sb_file_write(path, items->data, error);
    }
    bool done = true;
    for (size_t i = 0; done && i < assets.count; i++) {
        done = write_into_folder(path, assets, &items[i], error);
    }
    return done;
}

static void print_done(const request *asked) {
    const sb_admin *admin = &asked->message.admin;
    char when[64];
    if (asked->action->operand == TIME) {
        printf("%s %s %s\n", asked->address.room, asked->action->done,
               sb_time_format(when, admin->time));
    } else if (!isnan(admin->at)) {
        strftime(when, sizeof when, "%F %T %z",
                 localtime_r(&(time_t){(time_t)admin->at}, &(struct tm){0}));
        printf("%s starts at %s\n", asked->address.room, when);
    } else {
        printf("%s %s\n", asked->address.room, asked->action->done);
    }
}

static int print_players(const request *asked, const sb_player_list *everyone) {
    sb_buffer out = {0};
    if (asked->action->variant) {
        sb_player_list_write_bans(everyone->bans, asked->json, &out);
    } else {
        sb_player_list_write(everyone->players, asked->json, &out);
    }
    return sb_print_result(PROGRAM, &out);
}

static int report(const request *asked, const sb_reply *reply) {
    for (size_t i = 0; i < reply->warnings.count; i++) {
        sb_complain(PROGRAM, 0, "warning: %s", ((const char *const *)reply->warnings.items)[i]);
    }
    if (!reply->ok) {
        return sb_complain(PROGRAM, SB_EXIT_FAILED, "%s",
                           reply->message ? reply->message : "the server refused");
    }
    if (asked->action->type == SB_MSG_PLAYERS) {
        return print_players(asked, &reply->everyone);
    }
    sb_error error;
    if (asked->picture_to && !write_pictures(asked->picture_to, reply->assets, &error)) {
        return sb_complain(PROGRAM, SB_EXIT_FAILED, "%s", error.message);
    }
    if (asked->action->operand == OPTIONAL_NUMBER && asked->message.admin.kept == SB_ABSENT) {
        list_kept(reply->kept);
    } else if (asked->action->done) {
        print_done(asked);
    } else if (reply->yaml) {
        print_yaml(reply->yaml);
    }
    return SB_EXIT_DONE;
}

static void list_pointers(sb_blocking_client *client, const sb_frame *frame) {
    if (!((const request *)client->user)->lists_pointers) {
        return;
    }
    sb_complain(PROGRAM, 0,
                "warning: without the admin token, only those who last pointed are listed");
    for (size_t i = 0; i < frame->audience.player_count; i++) {
        printf("%" PRIu64 "\t%s\n", frame->audience.players[i].id, frame->audience.players[i].name);
    }
    sb_blocking_client_end(client, SB_EXIT_DONE);
}

static void send_message(sb_blocking_client *client, const sb_message *message) {
    if (!sb_connection_send(client->connection, message)) {
        sb_blocking_client_end(client, sb_complain(PROGRAM, SB_EXIT_FAILED, "out of memory"));
    }
}

static void send_change(sb_blocking_client *client, const sb_reply *room) {
    request *asked = client->user;
    sb_error error;
    asked->is_looking = false;
    if (attach_assets(asked, room, &error)) {
        send_message(client, &asked->message);
    } else {
        sb_blocking_client_end(client, sb_complain(PROGRAM, SB_EXIT_FAILED, "%s", error.message));
    }
}

static void send_request(sb_blocking_client *client, const sb_welcome *welcome) {
    request *asked = client->user;
    asked->sent = true;
    if (!isnan(asked->time_of_day)) {
        asked->message.admin.at = find_day(asked->time_of_day, welcome->scene_info.show.length);
    }
    asked->lists_pointers = welcome->role != SB_ROLE_ADMIN &&
                            asked->action->type == SB_MSG_PLAYERS && !asked->action->variant &&
                            !asked->json;
    if (asked->lists_pointers) {
        sb_message view = sb_message_new(SB_MSG_VIEW);
        view.view.paused = SB_NO;
        send_message(client, &view);
    } else if (welcome->role != SB_ROLE_ADMIN) {
        sb_blocking_client_end(
            client, sb_complain(PROGRAM, SB_EXIT_FAILED,
                                "%s is forbidden without the admin token in SKYBURST_TOKEN",
                                asked->action->name));
    } else {
        sb_message source = sb_message_new(SB_MSG_SOURCE);
        /* Its own text may not load without the files that it includes. */
        source.admin.with_assets = !asked->path && !asked->message.admin.scene;
        asked->is_looking = asked->action->type == SB_MSG_CHANGE && names_files(asked);
        send_message(client, asked->is_looking ? &source : &asked->message);
    }
}

static void on_message(sb_blocking_client *client, const sb_message *message) {
    request *asked = client->user;
    if (message->type == SB_MSG_WELCOME && !asked->sent) {
        send_request(client, &message->welcome);
    } else if (message->type == SB_MSG_REPLY && asked->is_looking) {
        send_change(client, &message->reply);
    } else if (message->type == SB_MSG_REPLY) {
        sb_blocking_client_end(client, report(asked, &message->reply));
    }
}

/* A hello to the room itself finds its node in a cluster; a new room has none yet. */
static int perform(request *asked, const char *address) {
    char host[SB_ADDRESS_TEXT];
    bool is_new = asked->action->type == SB_MSG_CREATE;
    return sb_blocking_client_run(&(sb_blocking_client){
        PROGRAM, is_new ? sb_address_text(&asked->address, host) : address,
        .hello = {.name = "admin", .paused = true, .unlisted = true, .max_particles = 1},
        .on_message = on_message, .on_frame = list_pointers, .user = asked});
}

static bool parse(int argc, char **argv, flags *given, sb_texts *words, int *status) {
    sb_buffer list = {0};
    sb_buffer_text(&list, "Actions:\n");
    for (const action *known = actions; known < actions + SB_COUNT(actions); known++) {
        sb_buffer_printf(&list, "  %-10s %-12s  %s\n", known->name, known->arguments, known->help);
    }
    sb_usage usage = {PROGRAM,
                      "ACTION ADDR [ARGUMENT]",
                      "Runs a server's rooms, with the admin token in SKYBURST_TOKEN. ADDR is "
                      "[HOST[:PORT]]/ROOM. A SCENE with a dot or a slash in it is a file, which "
                      "goes with the files that it names. A PLAYER is an id or a name.",
                      options,
                      1,
                      3,
                      sb_buffer_string(&list)};
    bool go_on = sb_options_parse(&usage, argc, argv, given, words, status);
    sb_buffer_free(&list);
    return go_on;
}

static int run(int argc, char **argv) {
    flags given = {0};
    sb_texts words = {0};
    int status;
    if (!parse(argc, argv, &given, &words, &status)) {
        return status;
    }
    request asked = {0};
    sb_error error;
    if (!read_arguments(&asked, &words, &given, &error)) {
        status = sb_complain(PROGRAM, SB_EXIT_USAGE, "%s", error.message);
    } else if (!read_files(&asked, words.items[2], given.picture, &error) ||
               (asked.action->type == SB_MSG_CREATE && !given.picture && names_files(&asked) &&
                !attach_assets(&asked, &(sb_reply){0}, &error))) {
        status = sb_complain(PROGRAM, SB_EXIT_FAILED, "%s", error.message);
    } else {
        status = perform(&asked, words.items[1]);
    }
    sb_message_free(&asked.message);
    sb_buffer_free(&asked.source);
    sb_buffer_free(&asked.picture);
    sb_scene_release(asked.scene);
    return status;
}

const sb_subcommand sb_subcommand_room = {
    "room", "Create, change, moderate or close a room, or run its show.", run};
