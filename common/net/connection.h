/* A client's connection to a room, on a libuv loop. It says hello, follows redirects, notices a
 * dead server, tries a cluster's other nodes and reconnects with back-off. What it holds is bounded
 * whatever the server does. Only the loop's thread may call; callbacks come from the loop alone,
 * and may call anything here, sb_connection_close included. */
#pragma once

#include <uv.h>

#include "follower/follower.h"
#include "net/nodes.h"

typedef struct sb_connection sb_connection;

typedef struct {
    const char *reason; /* One printable line, which names the address. */
    sb_code code;       /* The server's fatal error, if it sent one. */
    bool final;         /* No retry follows; close the connection or join another room. */
    uint64_t retry_ms;
} sb_outage;

typedef struct {
    sb_address address;

    /* Copied. `version` is filled in, and `room` comes from the address. The encoding may be
     * SB_ENCODING_INPUTS, for deltas with this build's `engine`. */
    sb_hello hello;
    bool no_hello; /* Only connect, to ask for `rooms` or `scenes`. */

    /* Once it has been welcomed, try again after any outage that time may mend. With `persist`,
     * do so from the start too. */
    bool reconnect, persist;

    bool quiet; /* Ping only a silent server, instead of measuring the round trip each second. */

    /* Borrowed, and then `address` gives only the room; or NULL for its own. Connections that
     * share them start at the node that last welcomed any of them, so none is left behind when a
     * cluster's nodes change. */
    sb_nodes *nodes;

    void *user;
    void (*on_open)(void *user); /* Each socket, once connected. May be NULL. */

    /* Every known message but redirects, fatal errors and its own pongs. Both arguments last for
     * the call; `body` has no length. A `welcome` starts a new chain of frames, and its message
     * has the sprites' pictures that its body left out. */
    void (*on_message)(void *user, const sb_message *message, sb_bytes body);
    void (*on_outage)(void *user, const sb_outage *outage);
} sb_connection_options;

/* NULL when memory runs out; every other failure is an outage. */
sb_connection *sb_connection_open(uv_loop_t *loop, const sb_connection_options *options);

/* No callback follows. The memory goes when the loop next runs. Accepts NULL. */
void sb_connection_close(sb_connection *connection);

/* Likewise, but the loop has work until the server has closed its side too, for 10 s at most. From
 * then on the connection counts in none of the server's limits. */
void sb_connection_leave(sb_connection *connection);

/* False, with nothing sent, while there is no socket or the server has megabytes yet to read.
 * What a `view` changes also holds after a reconnection. */
bool sb_connection_send(sb_connection *connection, const sb_message *message);
bool sb_connection_send_body(sb_connection *connection, sb_bytes body);

/* Gives the follower a message that came to on_message, and sends its replies; or only sends them.
 */
sb_followed sb_connection_follow(sb_connection *connection, sb_follower *follower,
                                 const sb_message *message, sb_bytes body, sb_error *error);
void sb_connection_send_replies(sb_connection *connection, sb_follower *follower);

/* Likewise for sb_follower_step. */
sb_followed sb_connection_step(sb_connection *connection, sb_follower *follower, sb_error *error);

/* False, with the causes that it may have, when inputs are wanted and the server gives deltas. */
bool sb_welcome_check_encoding(const sb_welcome *welcome, sb_encoding wanted, sb_error *error);

/* Says hello to another room, after a final outage too. Frames stop until its `welcome`. */
void sb_connection_join(sb_connection *connection, const char *room);

/* Stops or resumes reading, so that a slow consumer pushes back on the server. Messages that were
 * already read still arrive. */
void sb_connection_hold(sb_connection *connection, bool held);

/* The last `welcome`, or NULL. It outlives outages, and is freed once on_message has returned for
 * the next one. */
const sb_welcome *sb_connection_welcome(const sb_connection *connection);

const sb_address *sb_connection_address(const sb_connection *connection); /* After redirects. */
uint64_t sb_connection_round_trip_ns(const sb_connection *connection);    /* 0 until measured. */

/* That of its `hello`, or the one that the server has given it since. It lasts for this turn. */
const char *sb_connection_shown_token(sb_connection *connection);

/* SKYBURST_TOKEN, or NULL when it is not set. For `hello.token`. */
const char *sb_connection_token(void);
