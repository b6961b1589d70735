#include "net/socket.h"

#include "base/memory.h"

#define READ_BYTES (120 * SB_KIB)
#define QUEUE_BYTES (4 * SB_MIB)

struct sb_socket {
    const sb_socket_handlers *handlers;
    void *user;
    uv_loop_t *loop;
    uv_getaddrinfo_t lookup;
    uv_connect_t connecting;
    uv_shutdown_t shutting;
    uv_tcp_t tcp;
    struct addrinfo *found, *candidate;
    sb_splitter splitter;
    enum { LOOKING_UP, DIALLING, OPEN, SOCKET_CLOSING, FAILED } state;
    int failure; /* Why the last candidate did not connect. */
    bool closed, shut, held, heard, has_spoken;
};

typedef struct {
    uv_write_t request;
    sb_buffer bytes;
} outgoing;

static void dial(sb_socket *socket);

static uv_stream_t *stream_of(sb_socket *socket) {
    return (uv_stream_t *)&socket->tcp;
}

static void destroy(sb_socket *socket) {
    uv_freeaddrinfo(socket->found);
    sb_splitter_free(&socket->splitter);
    sb_free(socket);
}

static void fail(sb_socket *socket, int status) {
    socket->state = FAILED;
    socket->handlers->on_lost(socket->user, uv_strerror(status), false);
}

static void on_socket_closed(uv_handle_t *handle) {
    sb_socket *socket = SB_CONTAINER(handle, sb_socket, tcp);
    if (socket->closed) {
        destroy(socket);
    } else if (socket->candidate) {
        dial(socket);
    } else {
        fail(socket, socket->failure);
    }
}

static void close_socket(sb_socket *socket) {
    socket->state = SOCKET_CLOSING;
    uv_close((uv_handle_t *)&socket->tcp, on_socket_closed);
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(sb_realloc(NULL, READ_BYTES, 1), READ_BYTES);
}

static void deliver(sb_socket *socket, sb_bytes input) {
    if (socket->handlers->raw) {
        socket->handlers->on_message(socket->user, input);
        return;
    }
    /* As a length, these bytes are beyond any message. */
    if (!socket->has_spoken && input.size >= 5 && memcmp(input.data, "HTTP/", 5) == 0) {
        socket->handlers->on_lost(socket->user,
                                  "that port is for browsers; give the server's TCP port, by "
                                  "default the one below",
                                  true);
        return;
    }
    socket->has_spoken = true;
    while (!socket->closed && !socket->shut) {
        sb_bytes body;
        sb_error error;
        sb_code code = sb_splitter_next(&socket->splitter, &input, &body, &error);
        if (code) {
            socket->handlers->on_lost(socket->user, error.message, code != SB_CODE_FULL);
        }
        if (!body.data) {
            return;
        }
        socket->handlers->on_message(socket->user, body);
    }
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    sb_socket *socket = SB_CONTAINER(stream, sb_socket, tcp);
    if (size > 0 && !socket->shut) {
        socket->heard = true;
        deliver(socket, (sb_bytes){(const uint8_t *)buffer->base, (size_t)size});
    } else if (size < 0) {
        const char *reason =
            size == UV_EOF ? "the server closed the connection" : uv_strerror((int)size);
        socket->handlers->on_lost(socket->user, reason, false);
    }
    sb_free(buffer->base);
}

static void on_connected(uv_connect_t *request, int status) {
    sb_socket *socket = SB_CONTAINER(request, sb_socket, connecting);
    if (socket->closed) {
        return;
    }
    if (status < 0) {
        socket->failure = status;
        close_socket(socket);
        return;
    }
    socket->state = OPEN;
    uv_tcp_nodelay(&socket->tcp, 1);
    sb_socket_hold(socket, socket->held);
    socket->handlers->on_open(socket->user);
}

static void dial(sb_socket *socket) {
    const struct sockaddr *address = socket->candidate->ai_addr;
    socket->candidate = socket->candidate->ai_next;
    socket->state = DIALLING;
    uv_tcp_init(socket->loop, &socket->tcp);
    socket->failure = uv_tcp_connect(&socket->connecting, &socket->tcp, address, on_connected);
    if (socket->failure < 0) {
        close_socket(socket);
    }
}

static void on_found(uv_getaddrinfo_t *request, int status, struct addrinfo *found) {
    sb_socket *socket = SB_CONTAINER(request, sb_socket, lookup);
    socket->found = socket->candidate = found;
    if (socket->closed) {
        destroy(socket);
    } else if (status < 0) {
        fail(socket, status);
    } else {
        dial(socket);
    }
}

sb_socket *sb_socket_open(uv_loop_t *loop, const sb_address *address,
                          const sb_socket_handlers *handlers, void *user) {
    sb_socket *socket = sb_alloc(1, sizeof *socket);
    if (!socket) {
        return NULL;
    }
    *socket = (sb_socket){handlers, user, loop,
                          .splitter = {SB_SERVER_MESSAGE_BYTES, SB_SERVER_MESSAGE_DEPTH, true}};
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    if (uv_getaddrinfo(loop, &socket->lookup, on_found, address->host, port, &hints) < 0) {
        sb_free(socket);
        return NULL;
    }
    return socket;
}

void sb_socket_close(sb_socket *socket) {
    if (!socket) {
        return;
    }
    socket->closed = true;
    if (socket->state == LOOKING_UP) {
        uv_cancel((uv_req_t *)&socket->lookup);
    } else if (socket->state == FAILED) {
        destroy(socket);
    } else if (socket->state != SOCKET_CLOSING) {
        close_socket(socket);
    }
}

bool sb_socket_shut(sb_socket *socket) {
    if (socket->state != OPEN || uv_shutdown(&socket->shutting, stream_of(socket), NULL) < 0) {
        return false;
    }
    socket->shut = true;
    sb_socket_hold(socket, false);
    return true;
}

/* A failed write is left for the reader to find, since the server's reason may yet be unread. */
static void on_written(uv_write_t *request, int status) {
    (void)status;
    outgoing *out = SB_CONTAINER(request, outgoing, request);
    sb_buffer_free(&out->bytes);
    sb_free(out);
}

bool sb_socket_send_raw(sb_socket *socket, sb_buffer *bytes) {
    outgoing *out = socket->state == OPEN && !bytes->failed ? sb_alloc(1, sizeof *out) : NULL;
    uv_buf_t buffer = {.base = (char *)bytes->data, .len = bytes->size};
    if (!out || uv_write(&out->request, stream_of(socket), &buffer, 1, on_written) < 0) {
        sb_free(out);
        sb_buffer_free(bytes);
        return false;
    }
    out->bytes = *bytes;
    *bytes = (sb_buffer){0};
    return true;
}

bool sb_socket_send(sb_socket *socket, sb_bytes body) {
    if (socket->state != OPEN || uv_stream_get_write_queue_size(stream_of(socket)) > QUEUE_BYTES) {
        return false;
    }
    sb_buffer framed = {0};
    size_t start = sb_framing_begin(&framed);
    sb_buffer_append(&framed, body.data, body.size);
    sb_framing_end(&framed, start);
    return sb_socket_send_raw(socket, &framed);
}

void sb_socket_hold(sb_socket *socket, bool held) {
    socket->held = held;
    if (socket->state == OPEN && held) {
        uv_read_stop(stream_of(socket));
    } else if (socket->state == OPEN) {
        uv_read_start(stream_of(socket), on_alloc, on_read);
    }
}

bool sb_socket_heard(sb_socket *socket) {
    bool heard = socket->heard || socket->held;
    socket->heard = false;
    return heard;
}
