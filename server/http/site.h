/* What each HTTP request is answered with. It owns no socket, and reads no file: all that it serves
 * is compiled in. Network thread only. */
#pragma once

#include "core/gate.h"
#include "http/policy.h"

/* Texts are borrowed. A header that is absent is NULL. */
typedef struct {
    enum { SB_METHOD_GET, SB_METHOD_HEAD, SB_METHOD_OTHER } method;
    const char *path, *host, *origin, *authorization;
    bool upgrades;        /* It asks to become a WebSocket. */
    sb_origin *visitor;   /* NULL when the server is full. */
    bool out_of_patience; /* Answer now, even if its token cannot be looked at yet. */
} sb_request;

typedef enum {
    SB_SITE_ANSWERED,
    SB_SITE_UPGRADE, /* Let it become a WebSocket. */
    SB_SITE_WAIT,    /* Offer it again shortly. */
} sb_site_outcome;

/* Appends a whole response to `out` when the outcome is SB_SITE_ANSWERED. The connection closes
 * after it. */
sb_site_outcome sb_site_answer(sb_server *server, const sb_policy *policy,
                               const sb_request *request, uint64_t now_ns, sb_buffer *out);
