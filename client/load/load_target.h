/* Where a trial takes place: a server started for it, a room made for it, or a room that is there.
 * The calls block, and print their own errors. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "load/plan.h"
#include "net/secret.h"

typedef struct {
    sb_address address;
    const char *token;
    pid_t server; /* 0 unless it was started here. */
    FILE *server_log;
    char admin_token[SB_SECRET_DIGITS + 1]; /* That server's. */
    bool made_room;
} sb_load_target;

/* Close it whether or not it opened. */
bool sb_load_target_open(sb_load_target *target, const sb_load_plan *plan);
void sb_load_target_close(sb_load_target *target);
