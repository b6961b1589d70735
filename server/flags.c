#include "flags.h"

#include <ctype.h>
#include <stdlib.h>

#include "connections/ip.h"
#include "io/listener.h"
#include "net/connection.h"
#include "platform/clock.h"
#include "platform/file.h"
#include "platform/log.h"
#include "platform/pool.h"

enum { GUESTS_UNSAID = -1, TOKEN_BYTES = 1024 };

#define AT(member) offsetof(sb_flags, member)

static const sb_option options[] = {
    {"listen", SB_OPTION_TEXT, AT(listen), "HOST:PORT",
     "The TCP address (default 127.0.0.1:7420); port 0 picks a free one."},
    {"http", SB_OPTION_TEXT, AT(http), "HOST:PORT|off",
     "The browser viewer, WebSocket, /metrics and /healthz (default: the port after --listen's)."},
    {"room", SB_OPTION_TEXTS, AT(room_texts), "NAME=SCENE[,KEY=VALUE]...",
     "A permanent room; repeatable. SCENE is a built-in or a file, which is reloaded when saved. "
     "Keys: rate, seed, max-particles and the scene's settings."},
    {"threads", SB_OPTION_INTEGER, AT(threads), "N",
     "Worker threads (default: the cores that this process may use).", 1, 1024},
    {"guests", SB_OPTION_CHOICE, AT(guests), "none|view|play",
     "The role of a client with no token (default: play on loopback with no view or play token, "
     "otherwise none)."},
    {"state", SB_OPTION_TEXT, AT(state), "DIR",
     "Save the rooms here, and restore them at the start."},
    {"save-interval", SB_OPTION_NUMBER, AT(save_seconds), "SECONDS",
     "The time from one save to the next (default 5).", 0.01, 1e6},
    {"relay", SB_OPTION_TEXT, AT(relay), "HOST:PORT",
     "Run no rooms, and serve those of this server to more viewers. Give the relay the same "
     "tokens."},
    {"web", SB_OPTION_GROUP, AT(http_options), .help = "The HTTP port",
     .group = sb_http_option_table},
    {"cluster", SB_OPTION_GROUP, AT(cluster), .help = "A cluster", .group = sb_cluster_options},
    {"limits", SB_OPTION_GROUP, AT(config.limits), .help = "Limits", .group = sb_limit_options},
    {0},
};

static const sb_usage usage = {
    .program = "skyburstd",
    .arguments = "[OPTION]...",
    .about =
        "Runs rooms of particles and streams them to viewers, who join with `skyburst watch` or "
        "a browser. The room `main` always exists, and joining a room named after a built-in "
        "scene opens it.",
    .options = options,
    .epilogue =
        "Environment:\n"
        "  SKYBURST_VIEW_TOKEN   lets its holder watch\n"
        "  SKYBURST_PLAY_TOKEN   watch and play\n"
        "  SKYBURST_ADMIN_TOKEN  watch, play and manage rooms\n"
        "With _FILE after its name, each names a file that holds the token.\n"
        "  SKYBURST_TOKEN        what a relay watches with (default: its view or play token)\n",
};

static bool read_addresses(sb_flags *flags, sb_error *error) {
    if (!sb_address_parse_host(&flags->tcp_address, flags->listen, error)) {
        return sb_fail_within(error, "--listen");
    }
    flags->has_http = flags->http ? strcmp(flags->http, "off") != 0 : SKYBURST_HTTP;
    flags->http_address = flags->tcp_address;
    if (flags->http) {
        return !flags->has_http ||
               sb_address_parse_host(&flags->http_address, flags->http, error) ||
               sb_fail_within(error, "--http");
    }
    flags->http_address.port += flags->tcp_address.port != 0;
    return flags->tcp_address.port < UINT16_MAX ||
           sb_fail(error, "there is no port after 65535 for HTTP: give --http");
}

static bool read_cluster(sb_flags *flags, sb_error *error) {
    if (flags->cluster.redis && flags->state) {
        return sb_fail(error, "a cluster keeps its saves in Redis: leave out --state");
    }
    sb_texts *hosts = &flags->http_options.allowed_hosts;
    if (flags->cluster.advertise && hosts->count < SB_TEXTS_MAX) {
        hosts->items[hosts->count++] = flags->cluster.address.host;
    }
    return sb_cluster_read_flags(&flags->cluster, &flags->tcp_address, error);
}

static bool read_relay(sb_flags *flags, sb_error *error) {
    if (!flags->relay) {
        return true;
    }
    if (flags->room_texts.count || flags->state || flags->cluster.redis) {
        return sb_fail(error,
                       "a relay runs no rooms: give --room, --state and --redis to the origin");
    }
    return sb_address_parse_host(&flags->upstream, flags->relay, error) ||
           sb_fail_within(error, "--relay");
}

static const char *trim(sb_buffer *text) {
    while (text->size && isspace(text->data[text->size - 1])) {
        text->size--;
    }
    const char *start = sb_buffer_string(text);
    start += strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return start + strspn(start, " \t\r\n");
}

static bool read_token(sb_flags *flags, sb_role role, sb_error *error) {
    static const char *const names[] = {"SKYBURST_VIEW_TOKEN", "SKYBURST_PLAY_TOKEN",
                                        "SKYBURST_ADMIN_TOKEN"};
    char file_name[32];
    snprintf(file_name, sizeof file_name, "%s_FILE", names[role]);
    const char *token = getenv(names[role]), *path = getenv(file_name);
    if (token && path) {
        return sb_fail(error, "set %s or %s, not both", names[role], file_name);
    }
    if (path && !sb_file_read(path, TOKEN_BYTES, &flags->token_files[role], error)) {
        return sb_fail_within(error, "%s", file_name);
    }
    token = path ? trim(&flags->token_files[role]) : token;
    flags->config.tokens[role] = token;
    return !token || token[0] ||
           sb_fail(error, "the token in %s is empty: give one, or unset the variable",
                   path ? file_name : names[role]);
}

static bool is_loopback(const sb_address *address) {
    struct sockaddr_storage place;
    return sb_listener_resolve(address, &place, NULL) &&
           sb_ip_is_loopback(sb_ip_of((struct sockaddr *)&place));
}

static bool read_access(sb_flags *flags, sb_error *error) {
    for (sb_role role = SB_ROLE_VIEW; role <= SB_ROLE_ADMIN; role++) {
        if (!read_token(flags, role, error)) {
            return false;
        }
    }
    const char *const *tokens = flags->config.tokens;
    const char *own = tokens[SB_ROLE_VIEW] ? tokens[SB_ROLE_VIEW] : tokens[SB_ROLE_PLAY];
    if (flags->relay) { /* What takes a token to watch upstream is not open to guests here. */
        flags->upstream_token = sb_connection_token() ? sb_connection_token() : own;
    }
    bool has_tokens = tokens[SB_ROLE_VIEW] || tokens[SB_ROLE_PLAY];
    bool is_local =
        is_loopback(&flags->tcp_address) && (!flags->has_http || is_loopback(&flags->http_address));
    sb_guests usual =
        is_local && !has_tokens && !flags->upstream_token ? SB_GUESTS_PLAY : SB_GUESTS_NONE;
    flags->config.guests = flags->guests == GUESTS_UNSAID ? usual : (sb_guests)flags->guests;
    return flags->config.guests != SB_GUESTS_NONE || has_tokens || tokens[SB_ROLE_ADMIN] ||
           sb_fail(error,
                   "nobody could join: %s, and no token is set; set SKYBURST_PLAY_TOKEN or "
                   "SKYBURST_VIEW_TOKEN, or give --guests view or --guests play",
                   flags->guests != GUESTS_UNSAID ? "--guests is none"
                   : flags->upstream_token        ? "a relay with SKYBURST_TOKEN lets in no guests"
                                                  : "guests are let in only on loopback");
}

bool sb_flags_parse(sb_flags *flags, int argc, char **argv, int *status) {
    *flags = (sb_flags){.listen = "127.0.0.1:7420",
                        .threads = sb_pool_default_threads(),
                        .guests = GUESTS_UNSAID,
                        .save_seconds = 5,
                        .config.limits = sb_default_limits};
    sb_texts operands;
    if (!sb_options_parse(&usage, argc, argv, flags, &operands, status)) {
        return false;
    }
    sb_error error;
    if (!read_addresses(flags, &error) ||
        !sb_declared_rooms_parse(&flags->rooms, &flags->room_texts, &flags->config.limits,
                                 &error) ||
        !read_relay(flags, &error) ||
        !sb_http_options_settle(&flags->http_options, flags->has_http, &error) ||
        !read_cluster(flags, &error) || !read_access(flags, &error)) {
        *status = sb_complain(usage.program, SB_EXIT_USAGE, "%s", error.message);
        return false;
    }
    flags->config.threads = (unsigned)flags->threads;
    if (uv_random(NULL, NULL, &flags->config.seed, sizeof flags->config.seed, 0, NULL) != 0) {
        flags->config.seed = sb_clock_now_ns();
    }
    return true;
}

void sb_flags_free(sb_flags *flags) {
    sb_declared_rooms_free(&flags->rooms);
    for (size_t i = 0; i < SB_COUNT(flags->token_files); i++) {
        sb_buffer_free(&flags->token_files[i]);
    }
}
