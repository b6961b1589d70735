/* Keeps every room in a folder, as NAME.save, at intervals and when the server stops. */
#pragma once

#include "core/server.h"

/* Makes and locks the folder, whose path is borrowed, and begins to restore its rooms: the server
 * is ready when each room has a stage or has gone. A save that cannot be restored is reported and
 * set aside. It frees itself when the server stops. */
bool sb_state_start(sb_server *server, const char *folder, double interval_seconds,
                    sb_error *error);
