#include "net/connection.h"

#include <stdlib.h>

#include "base/memory.h"
#include "net/socket.h"
#include "platform/clock.h"
#include "wire/sprite_pictures.h"
#include "wire/value.h"

/* Patience is counted in beats of the timer, not by the clock, so that a client that was suspended
 * does not blame the server. */
enum {
    BEAT_MS = 1000,
    SILENT_BEATS = 10,
    SILENT_BEATS_IN_CLUSTER = 4,
    ANSWER_BEATS = 60,
    FIRST_RETRY_MS = 100,
    LONGEST_RETRY_MS = 2000,
    LEAVING_MS = 10000,
    MOST_REDIRECTS = 8,
};

struct sb_connection {
    sb_connection_options options;
    sb_nodes own_nodes;
    sb_arena texts;
    sb_address address;
    uv_timer_t timer; /* Beats while there is a socket; otherwise waits to dial. */
    sb_socket *socket;
    sb_message welcome;
    sb_buffer out, ping_id;
    sb_buffer pass; /* A token that the server has given it to come back with. */
    uint64_t ping_sent_ns, round_trip_ns;
    unsigned failures, redirects, silent_beats, waiting_beats;
    bool open, joined, switching, held, leaving;
};

static void dial(uv_timer_t *timer);

static void hang_up(sb_connection *connection) {
    sb_socket_close(connection->socket);
    uv_timer_stop(&connection->timer);
    connection->socket = NULL;
    connection->open = connection->joined = connection->switching = false;
    connection->ping_sent_ns = connection->round_trip_ns = 0;
}

/* An address from a server never changes the room. */
static void aim(sb_connection *connection, const sb_address *node) {
    memcpy(connection->address.host, node->host, sizeof node->host);
    connection->address.port = node->port;
}

/* Goes round the nodes, more slowly on each round. The jitter keeps a crowd from coming back all
 * at once. */
static uint64_t plan_retry(sb_connection *connection) {
    const sb_nodes *nodes = connection->options.nodes;
    size_t round = connection->failures++ / sb_nodes_size(nodes);
    aim(connection, sb_nodes_at(nodes, connection->failures));
    uint64_t delay_ms = SB_MIN((uint64_t)FIRST_RETRY_MS << SB_MIN(round, 8), LONGEST_RETRY_MS);
    delay_ms -= uv_hrtime() / 1000 % (delay_ms / 2);
    uv_timer_start(&connection->timer, dial, delay_ms, 0);
    return delay_ms;
}

static bool time_may_mend(sb_code code) {
    return code == SB_CODE_NONE || code == SB_CODE_TOO_FAST || code == SB_CODE_FULL ||
           code == SB_CODE_TIMEOUT || code == SB_CODE_SHUTTING_DOWN;
}

/* A new connection has not failed until every node that is known has failed it. */
static bool has_nodes_to_try(const sb_connection *connection, sb_code code) {
    return !sb_connection_welcome(connection) && time_may_mend(code) && code != SB_CODE_FULL &&
           connection->failures + 1 < sb_nodes_size(connection->options.nodes);
}

static void go_down(sb_connection *connection, sb_code code, const char *cause) {
    const sb_connection_options *options = &connection->options;
    char address[SB_ADDRESS_TEXT];
    sb_error reason;
    sb_fail(&reason, "%s%s: %s", connection->open ? "" : "cannot connect to ",
            sb_address_text(&connection->address, address), cause);
    hang_up(connection);
    connection->redirects = 0;
    if (has_nodes_to_try(connection, code)) {
        plan_retry(connection);
        return;
    }
    bool wanted = options->persist || (options->reconnect && sb_connection_welcome(connection));
    sb_outage outage = {reason.message, code, .final = !wanted || !time_may_mend(code)};
    outage.retry_ms = outage.final ? 0 : plan_retry(connection);
    options->on_outage(options->user, &outage);
}

static void on_lost(void *user, const char *reason, bool garbled) {
    sb_connection *connection = user;
    if (connection->leaving) {
        sb_connection_close(connection);
        return;
    }
    sb_error cause;
    sb_fail(&cause, garbled ? "not a Skyburst server's answer (%s)" : "%s", reason);
    go_down(connection, SB_CODE_NONE, cause.message);
}

const char *sb_connection_shown_token(sb_connection *connection) {
    return connection->pass.size ? sb_buffer_string(&connection->pass)
                                 : connection->options.hello.token;
}

static void keep_pass(sb_connection *connection, const sb_message *message) {
    const char *token = message->type == SB_MSG_WELCOME  ? message->welcome.status.token
                        : message->type == SB_MSG_STATUS ? message->status.token
                                                         : NULL;
    if (token) {
        sb_buffer_clear(&connection->pass);
        sb_buffer_text(&connection->pass, token);
    }
}

static void say_hello(sb_connection *connection) {
    sb_message message = {SB_MSG_HELLO, .hello = connection->options.hello};
    message.hello.version = SB_PROTOCOL_VERSION;
    message.hello.delta_version = SB_DELTA_VERSION;
    message.hello.token = sb_connection_shown_token(connection);
    message.hello.room = connection->address.room;
    if (message.hello.encoding == SB_ENCODING_INPUTS) {
        message.hello.encoding = SB_ENCODING_DELTA;
        message.hello.engine = sb_engine_id;
    }
    connection->joined = false;
    connection->waiting_beats = 0;
    sb_connection_send(connection, &message);
}

static void on_open(void *user) {
    sb_connection *connection = user;
    connection->open = true;
    if (!connection->options.no_hello) {
        say_hello(connection);
    }
    if (connection->options.on_open) {
        connection->options.on_open(connection->options.user);
    }
}

static void ping(sb_connection *connection) {
    uint64_t now_ns = uv_hrtime();
    sb_buffer_clear(&connection->ping_id);
    sb_put_unsigned(&connection->ping_id, now_ns);
    sb_message message = {SB_MSG_PING, .ping = {sb_buffer_bytes(&connection->ping_id)}};
    if (!connection->ping_id.failed && sb_connection_send(connection, &message)) {
        connection->ping_sent_ns = now_ns;
    }
}

static bool take_pong(sb_connection *connection, sb_bytes id) {
    if (!connection->ping_sent_ns || id.size != connection->ping_id.size ||
        memcmp(id.data, connection->ping_id.data, id.size) != 0) {
        return false;
    }
    connection->round_trip_ns = uv_hrtime() - connection->ping_sent_ns;
    connection->ping_sent_ns = 0;
    return true;
}

static void beat(uv_timer_t *timer) {
    sb_connection *connection = SB_CONTAINER(timer, sb_connection, timer);
    bool has_others = sb_nodes_size(connection->options.nodes) > 1;
    connection->silent_beats =
        sb_socket_heard(connection->socket) ? 0 : connection->silent_beats + 1;
    connection->waiting_beats += !connection->joined && !connection->held;
    if (connection->silent_beats >= (has_others ? SILENT_BEATS_IN_CLUSTER : SILENT_BEATS) ||
        connection->waiting_beats >= ANSWER_BEATS) {
        go_down(connection, SB_CODE_NONE, "the server does not answer");
    } else if (connection->joined && !connection->ping_sent_ns &&
               (!connection->options.quiet || connection->silent_beats > 0)) {
        ping(connection);
    }
}

static void follow(sb_connection *connection, const sb_redirect *redirect) {
    sb_address node;
    sb_error error;
    if (connection->redirects == MOST_REDIRECTS) {
        go_down(connection, SB_CODE_NONE, "too many redirects");
    } else if (!sb_address_parse_host(&node, redirect->address, &error)) {
        on_lost(connection, error.message, true);
    } else {
        hang_up(connection);
        aim(connection, &node);
        uv_timer_start(&connection->timer, dial, connection->redirects++ * FIRST_RETRY_MS, 0);
    }
}

/* Swaps `message` with the last welcome, which the caller then frees. */
static void take_welcome(sb_connection *connection, sb_message *message, sb_bytes body) {
    if (connection->switching && strcmp(message->welcome.room, connection->address.room) != 0) {
        return;
    }
    if (!sb_welcome_complete(message, connection->welcome.welcome.scene_info.sprites)) {
        go_down(connection, SB_CODE_NONE, "out of memory");
        return;
    }
    sb_message last = connection->welcome;
    connection->welcome = *message;
    *message = last;
    sb_nodes_learn(connection->options.nodes, &connection->address,
                   connection->welcome.welcome.nodes);
    connection->joined = true;
    connection->switching = false;
    connection->failures = connection->redirects = connection->waiting_beats = 0;
    connection->options.on_message(connection->options.user, &connection->welcome, body);
}

/* What a relay passes on from upstream names its code already. */
static void take_refusal(sb_connection *connection, const char *code, const char *text) {
    char suffix[40];
    snprintf(suffix, sizeof suffix, " (%.32s)", code);
    sb_error cause;
    sb_fail(&cause, "%.200s%s", text, strstr(text, suffix) ? "" : suffix);
    go_down(connection, sb_code_find(code), cause.message);
}

static bool is_for_user(sb_connection *connection, const sb_message *message) {
    if (message->type == SB_MSG_PONG) {
        return !take_pong(connection, message->ping.id);
    }
    return connection->joined || (message->type != SB_MSG_FRAME && message->type != SB_MSG_INPUTS);
}

static void on_message(void *user, sb_bytes body) {
    sb_connection *connection = user;
    sb_message message;
    sb_error error;
    sb_code code = sb_message_read(&message, SB_FROM_SERVER, body, SB_SERVER_MESSAGE_DEPTH, &error);
    if (code == SB_CODE_UNKNOWN_TYPE) {
        return;
    }
    if (!code) {
        keep_pass(connection, &message);
    }
    if (code) {
        on_lost(connection, error.message, code != SB_CODE_FULL);
    } else if (message.type == SB_MSG_WELCOME) {
        take_welcome(connection, &message, body);
    } else if (message.type == SB_MSG_REDIRECT) {
        follow(connection, &message.redirect);
    } else if (message.type == SB_MSG_ERROR && message.error.fatal) {
        take_refusal(connection, message.error.code, message.error.message);
    } else if (is_for_user(connection, &message)) {
        connection->options.on_message(connection->options.user, &message, body);
    }
    sb_message_free(&message);
}

static void dial(uv_timer_t *timer) {
    static const sb_socket_handlers handlers = {on_open, on_message, on_lost};
    sb_connection *connection = SB_CONTAINER(timer, sb_connection, timer);
    connection->socket = sb_socket_open(timer->loop, &connection->address, &handlers, connection);
    if (!connection->socket) {
        go_down(connection, SB_CODE_NONE, "out of memory");
        return;
    }
    connection->silent_beats = connection->waiting_beats = 0;
    sb_socket_hold(connection->socket, connection->held);
    uv_timer_start(timer, beat, BEAT_MS, BEAT_MS);
}

static bool keep_text(sb_connection *connection, const char **text) {
    if (!*text) {
        return true;
    }
    *text = sb_arena_text(&connection->texts, (sb_bytes){(const uint8_t *)*text, strlen(*text)});
    return *text != NULL;
}

static void destroy(uv_handle_t *timer) {
    sb_connection *connection = SB_CONTAINER(timer, sb_connection, timer);
    sb_message_free(&connection->welcome);
    sb_nodes_free(&connection->own_nodes);
    sb_arena_free(&connection->texts);
    sb_buffer_free(&connection->out);
    sb_buffer_free(&connection->ping_id);
    sb_buffer_free(&connection->pass);
    sb_free(connection);
}

sb_connection *sb_connection_open(uv_loop_t *loop, const sb_connection_options *options) {
    sb_connection *connection = sb_alloc(1, sizeof *connection);
    if (!connection) {
        return NULL;
    }
    connection->options = *options;
    connection->own_nodes.home = connection->address = options->address;
    connection->options.nodes = options->nodes ? options->nodes : &connection->own_nodes;
    aim(connection, sb_nodes_at(connection->options.nodes, 0));
    sb_hello *hello = &connection->options.hello;
    if (!keep_text(connection, &hello->name) || !keep_text(connection, &hello->token) ||
        !keep_text(connection, &hello->client) || !keep_text(connection, &hello->relay) ||
        !keep_text(connection, &hello->address)) {
        destroy((uv_handle_t *)&connection->timer);
        return NULL;
    }
    uv_timer_init(loop, &connection->timer);
    uv_timer_start(&connection->timer, dial, 0, 0);
    return connection;
}

void sb_connection_close(sb_connection *connection) {
    if (connection) {
        hang_up(connection);
        uv_close((uv_handle_t *)&connection->timer, destroy);
    }
}

static void stop_waiting(uv_timer_t *timer) {
    sb_connection_close(SB_CONTAINER(timer, sb_connection, timer));
}

void sb_connection_leave(sb_connection *connection) {
    if (connection && connection->socket && sb_socket_shut(connection->socket)) {
        connection->leaving = true;
        uv_timer_start(&connection->timer, stop_waiting, LEAVING_MS, 0);
    } else {
        sb_connection_close(connection);
    }
}

static void remember_view(sb_hello *hello, const sb_view_message *view) {
    if (view->max_particles != SB_ABSENT) {
        hello->max_particles = view->max_particles;
    }
    if (view->engine_particles != SB_ABSENT) {
        hello->engine_particles = view->engine_particles;
    }
    if (view->paused != SB_UNSAID) {
        hello->paused = view->paused == SB_YES;
    }
    if (view->inputs == SB_NO && hello->encoding == SB_ENCODING_INPUTS) {
        hello->encoding = SB_ENCODING_DELTA;
    }
    if (view->uncounted != SB_UNSAID) {
        hello->uncounted = view->uncounted == SB_YES;
    }
}

bool sb_connection_send(sb_connection *connection, const sb_message *message) {
    if (message->type == SB_MSG_VIEW) {
        remember_view(&connection->options.hello, &message->view);
    }
    sb_buffer_clear(&connection->out);
    sb_message_write(message, &connection->out);
    return !connection->out.failed &&
           sb_connection_send_body(connection, sb_buffer_bytes(&connection->out));
}

bool sb_connection_send_body(sb_connection *connection, sb_bytes body) {
    return connection->socket && sb_socket_send(connection->socket, body);
}

void sb_connection_send_replies(sb_connection *connection, sb_follower *follower) {
    uint64_t now_ns = sb_clock_now_ns();
    for (sb_message reply; sb_follower_reply(follower, now_ns, &reply);) {
        sb_connection_send(connection, &reply);
    }
}

sb_followed sb_connection_follow(sb_connection *connection, sb_follower *follower,
                                 const sb_message *message, sb_bytes body, sb_error *error) {
    sb_followed followed =
        message->type == SB_MSG_INPUTS
            ? sb_follower_take_inputs(follower, &message->inputs, sb_clock_now_ns(), error)
            : sb_follower_take(follower, message->type, body, error);
    sb_connection_send_replies(connection, follower);
    return followed;
}

sb_followed sb_connection_step(sb_connection *connection, sb_follower *follower, sb_error *error) {
    sb_followed followed = sb_follower_step(follower, error);
    sb_connection_send_replies(connection, follower);
    return followed;
}

bool sb_welcome_check_encoding(const sb_welcome *welcome, sb_encoding wanted, sb_error *error) {
    if (wanted != SB_ENCODING_INPUTS || welcome->encoding == SB_ENCODING_INPUTS) {
        return true;
    }
    return sb_fail(error, "the server will not send inputs: %s",
                   sb_scene_info_offers(&welcome->scene_info, "inputs")
                       ? "it is another build than this program, the room has too many "
                         "particles, or snapshots were needed too often"
                       : "this room does not offer them");
}

void sb_connection_join(sb_connection *connection, const char *room) {
    snprintf(connection->address.room, sizeof connection->address.room, "%s", room);
    connection->options.no_hello = false;
    if (connection->open) {
        connection->switching = true;
        say_hello(connection);
    } else if (!connection->socket) {
        uv_timer_start(&connection->timer, dial, 0, 0);
    }
}

void sb_connection_hold(sb_connection *connection, bool held) {
    connection->held = held;
    if (connection->socket) {
        sb_socket_hold(connection->socket, held);
    }
}

const sb_welcome *sb_connection_welcome(const sb_connection *connection) {
    return connection->welcome.type == SB_MSG_WELCOME ? &connection->welcome.welcome : NULL;
}

const sb_address *sb_connection_address(const sb_connection *connection) {
    return &connection->address;
}

uint64_t sb_connection_round_trip_ns(const sb_connection *connection) {
    return connection->round_trip_ns;
}

const char *sb_connection_token(void) {
    return getenv("SKYBURST_TOKEN");
}
