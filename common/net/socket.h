/* One TCP socket to a server, from the name's lookup to its end, that carries whole messages. Only
 * the loop's thread may call. Handlers come from the loop alone and may close the socket. */
#pragma once

#include <uv.h>

#include "net/address.h"

#define SB_SERVER_MESSAGE_BYTES (512 * SB_MIB)
enum { SB_SERVER_MESSAGE_DEPTH = 16 };

typedef struct sb_socket sb_socket;

typedef struct {
    void (*on_open)(void *user);
    void (*on_message)(void *user, sb_bytes body);

    /* The handler closes the socket. `garbled` means that the peer does not speak the protocol. */
    void (*on_lost)(void *user, const char *reason, bool garbled);

    bool raw; /* For another protocol: on_message gets bytes as they come. */
} sb_socket_handlers;

/* `handlers` is borrowed. NULL when memory runs out. */
sb_socket *sb_socket_open(uv_loop_t *loop, const sb_address *address,
                          const sb_socket_handlers *handlers, void *user);
void sb_socket_close(sb_socket *socket); /* No handler follows. Accepts NULL. */

/* Tells the server that nothing more will come, and drops what it still sends: only on_lost
 * follows. False if the socket is not open. */
bool sb_socket_shut(sb_socket *socket);

/* False before the socket is open, and while too much is queued. */
bool sb_socket_send(sb_socket *socket, sb_bytes body);

/* Sends bytes with no length and no copy. It takes them over, even when it fails. */
bool sb_socket_send_raw(sb_socket *socket, sb_buffer *bytes);

void sb_socket_hold(sb_socket *socket, bool held);

/* Whether any byte has arrived since the last call. */
bool sb_socket_heard(sb_socket *socket);
