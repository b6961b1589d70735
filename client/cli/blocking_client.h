/* A client for commands that want one thing from a server: connects, runs a loop of its own until
 * the command has it, and turns any outage into one line and a failing status. It borrows what it
 * is given. One thread at a time. */
#pragma once

#include "net/connection.h"
#include "platform/options.h"

enum { SB_DEFAULT_TIMEOUT_S = 15 };

/* A row for an option table, over a double that is meant for `timeout_s`. */
#define SB_TIMEOUT_OPTION(offset)                                                                  \
    {                                                                                              \
        "timeout", SB_OPTION_NUMBER, offset, "SECONDS",                                            \
            "Give up after this long without a frame; 0 never does. Default: 15.", 0, 3600         \
    }

typedef struct sb_blocking_client {
    const char *program; /* For messages. */
    const char *address; /* As the user wrote it, or NULL. */
    sb_hello hello;      /* With no token, it has the environment's. */

    /* Sent in place of a hello, or NULL. */
    const sb_message *query;

    /* Errors, fatal or not, end the run and do not come here. Either may be NULL. */
    void (*on_message)(struct sb_blocking_client *client, const sb_message *message);
    void (*on_frame)(struct sb_blocking_client *client, const sb_frame *frame);
    void *user;

    /* Fail after this long without a frame, once welcomed; 0 waits for ever. A server that still
     * answers pings is no outage. */
    double timeout_s;

    bool leaves; /* End with sb_connection_leave, since more connections follow at once. */

    uv_timer_t timer;
    sb_connection *connection; /* While it runs. */
    sb_follower *follower;     /* With on_frame. */
    int status;
} sb_blocking_client;

/* Returns the exit status. */
int sb_blocking_client_run(sb_blocking_client *client);

/* For on_message: no more calls follow. */
void sb_blocking_client_end(sb_blocking_client *client, int status);

/* Gives an admin's message the settings in KEY=VALUE `texts`, which it borrows. Free it after. */
bool sb_request_add_settings(sb_message *request, const sb_texts *texts, sb_error *error);
