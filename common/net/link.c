#include "net/link.h"

#include "base/memory.h"

#define READ_BYTES (120 * SB_KIB)
#define QUEUE_BYTES (4 * SB_MIB)

struct sb_link {
    const sb_link_handlers *handlers;
    void *user;
    uv_loop_t *loop;
    uv_getaddrinfo_t lookup;
    uv_connect_t connecting;
    uv_tcp_t tcp;
    struct addrinfo *found, *candidate;
    sb_splitter splitter;
    enum { LOOKING_UP, DIALLING, OPEN, SOCKET_CLOSING, FAILED } state;
    int failure; /* Why the last candidate did not connect. */
    bool closed, held, heard;
};

typedef struct {
    uv_write_t request;
    uint8_t bytes[];
} outgoing;

static void dial(sb_link *link);

static uv_stream_t *stream_of(sb_link *link) {
    return (uv_stream_t *)&link->tcp;
}

static void destroy(sb_link *link) {
    uv_freeaddrinfo(link->found);
    sb_splitter_free(&link->splitter);
    sb_free(link);
}

static void fail(sb_link *link, int status) {
    link->state = FAILED;
    link->handlers->on_lost(link->user, uv_strerror(status), false);
}

static void on_socket_closed(uv_handle_t *handle) {
    sb_link *link = SB_CONTAINER(handle, sb_link, tcp);
    if (link->closed) {
        destroy(link);
    } else if (link->candidate) {
        dial(link);
    } else {
        fail(link, link->failure);
    }
}

static void close_socket(sb_link *link) {
    link->state = SOCKET_CLOSING;
    uv_close((uv_handle_t *)&link->tcp, on_socket_closed);
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(sb_realloc(NULL, READ_BYTES, 1), READ_BYTES);
}

static void deliver(sb_link *link, sb_bytes input) {
    while (!link->closed) {
        sb_bytes body;
        sb_error error;
        sb_code code = sb_splitter_next(&link->splitter, &input, &body, &error);
        if (code) {
            link->handlers->on_lost(link->user, error.message, code != SB_CODE_FULL);
        }
        if (!body.data) {
            return;
        }
        link->handlers->on_message(link->user, body);
    }
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    sb_link *link = SB_CONTAINER(stream, sb_link, tcp);
    if (size > 0) {
        link->heard = true;
        deliver(link, (sb_bytes){(const uint8_t *)buffer->base, (size_t)size});
    } else if (size < 0) {
        const char *reason =
            size == UV_EOF ? "the server closed the connection" : uv_strerror((int)size);
        link->handlers->on_lost(link->user, reason, false);
    }
    sb_free(buffer->base);
}

static void on_connected(uv_connect_t *request, int status) {
    sb_link *link = SB_CONTAINER(request, sb_link, connecting);
    if (link->closed) {
        return;
    }
    if (status < 0) {
        link->failure = status;
        close_socket(link);
        return;
    }
    link->state = OPEN;
    uv_tcp_nodelay(&link->tcp, 1);
    sb_link_hold(link, link->held);
    link->handlers->on_open(link->user);
}

static void dial(sb_link *link) {
    const struct sockaddr *address = link->candidate->ai_addr;
    link->candidate = link->candidate->ai_next;
    link->state = DIALLING;
    uv_tcp_init(link->loop, &link->tcp);
    link->failure = uv_tcp_connect(&link->connecting, &link->tcp, address, on_connected);
    if (link->failure < 0) {
        close_socket(link);
    }
}

static void on_found(uv_getaddrinfo_t *request, int status, struct addrinfo *found) {
    sb_link *link = SB_CONTAINER(request, sb_link, lookup);
    link->found = link->candidate = found;
    if (link->closed) {
        destroy(link);
    } else if (status < 0) {
        fail(link, status);
    } else {
        dial(link);
    }
}

sb_link *sb_link_open(uv_loop_t *loop, const sb_address *address, const sb_link_handlers *handlers,
                      void *user) {
    sb_link *link = sb_alloc(1, sizeof *link);
    if (!link) {
        return NULL;
    }
    *link = (sb_link){handlers, user, loop,
                      .splitter = {SB_SERVER_MESSAGE_BYTES, SB_SERVER_MESSAGE_DEPTH, true}};
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    if (uv_getaddrinfo(loop, &link->lookup, on_found, address->host, port, &hints) < 0) {
        sb_free(link);
        return NULL;
    }
    return link;
}

void sb_link_close(sb_link *link) {
    if (!link) {
        return;
    }
    link->closed = true;
    if (link->state == LOOKING_UP) {
        uv_cancel((uv_req_t *)&link->lookup);
    } else if (link->state == FAILED) {
        destroy(link);
    } else if (link->state != SOCKET_CLOSING) {
        close_socket(link);
    }
}

/* A failed write is left for the reader to find, since the server's reason may yet be unread. */
static void on_written(uv_write_t *request, int status) {
    (void)status;
    sb_free(request);
}

bool sb_link_send(sb_link *link, sb_bytes body) {
    if (link->state != OPEN || uv_stream_get_write_queue_size(stream_of(link)) > QUEUE_BYTES) {
        return false;
    }
    outgoing *out = sb_realloc(NULL, sizeof *out + SB_LENGTH_BYTES + body.size, 1);
    if (!out) {
        return false;
    }
    sb_framing_length(out->bytes, body.size);
    memcpy(out->bytes + SB_LENGTH_BYTES, body.data, body.size);
    uv_buf_t buffer = {.base = (char *)out->bytes, .len = SB_LENGTH_BYTES + body.size};
    if (uv_write(&out->request, stream_of(link), &buffer, 1, on_written) < 0) {
        sb_free(out);
        return false;
    }
    return true;
}

void sb_link_hold(sb_link *link, bool held) {
    link->held = held;
    if (link->state == OPEN && held) {
        uv_read_stop(stream_of(link));
    } else if (link->state == OPEN) {
        uv_read_start(stream_of(link), on_alloc, on_read);
    }
}

bool sb_link_heard(sb_link *link) {
    bool heard = link->heard || link->held;
    link->heard = false;
    return heard;
}
