/* Runs the core on a libuv loop: its clock, its errands on two pools, and their way back. */
#pragma once

#include <uv.h>

#include "core/server.h"

typedef struct sb_host sb_host;

sb_host *sb_host_new(uv_loop_t *loop, const sb_config *config, sb_error *error);
sb_server *sb_host_server(const sb_host *host);

/* Turns the loop once, waiting for an event or for the server's next deadline. */
void sb_host_turn(sb_host *host);

/* Once the server is done and everything else on the loop is closing: lets the loop finish, then
 * frees the server and the host. */
void sb_host_free(sb_host *host);
