/* One TCP socket to a server, from the name's lookup to its end, that carries whole messages. Only
 * the loop's thread may call. Handlers come from the loop alone and may close the link. */
#pragma once

#include <uv.h>

#include "net/address.h"

#define SB_SERVER_MESSAGE_BYTES (512 * SB_MIB)
enum { SB_SERVER_MESSAGE_DEPTH = 16 };

typedef struct sb_link sb_link;

typedef struct {
    void (*on_open)(void *user);
    void (*on_message)(void *user, sb_bytes body);

    /* The handler closes the link. `garbled` means that the peer does not speak the protocol. */
    void (*on_lost)(void *user, const char *reason, bool garbled);
} sb_link_handlers;

/* `handlers` is borrowed. NULL when memory runs out. */
sb_link *sb_link_open(uv_loop_t *loop, const sb_address *address, const sb_link_handlers *handlers,
                      void *user);
void sb_link_close(sb_link *link); /* No handler follows. Accepts NULL. */

/* False before the link is open, and while too much is queued. */
bool sb_link_send(sb_link *link, sb_bytes body);
void sb_link_hold(sb_link *link, bool held);

/* Whether any byte has arrived since the last call. */
bool sb_link_heard(sb_link *link);
