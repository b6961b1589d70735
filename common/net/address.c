#include "net/address.h"

#include <stdio.h>

#include "base/text.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* Each takes its part off the front of `*text`. */
static bool read_host(sb_address *address, const char **text, sb_error *error) {
    bool bracketed = **text == '[';
    const char *host = *text + bracketed;
    size_t length = strspn(host, bracketed ? HOST_LETTERS ":%" : HOST_LETTERS);
    if (bracketed && (host[length] != ']' || length == 0)) {
        return sb_fail(error, "an IPv6 address goes between [ and ]");
    }
    if (!bracketed && strstr(host, "://")) {
        return sb_fail(error, "write HOST:PORT, with the server's TCP port, not a URL");
    }
    if (!bracketed && strchr(host, ':') != strrchr(host, ':')) {
        return sb_fail(error, "IPv6 goes in brackets, as in [::1]:%d", SB_DEFAULT_PORT);
    }
    if (length > SB_HOST_BYTES) {
        return sb_fail(error, "the host is longer than %d bytes", SB_HOST_BYTES);
    }
    if (length > 0) {
        snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    }
    *text = host + length + bracketed;
    return true;
}

static bool read_port(sb_address *address, const char **text, unsigned lowest, sb_error *error) {
    if (**text != ':') {
        return true;
    }
    const char *digits = *text + 1;
    unsigned port = 0;
    for (*text = digits; **text >= '0' && **text <= '9' && port <= UINT16_MAX; ++*text) {
        port = port * 10 + (unsigned)(**text - '0');
    }
    address->port = (uint16_t)port;
    return (*text > digits && port >= lowest && port <= UINT16_MAX && (!**text || **text == '/')) ||
           sb_fail(error, "the port must be a number from %u to %d", lowest, UINT16_MAX);
}

static bool read_room(sb_address *address, const char **text, sb_error *error) {
    if (**text != '/') {
        return true;
    }
    const char *room = *text + 1;
    *text += strlen(*text);
    if (*room && !sb_room_name_check(room, error)) {
        return false;
    }
    snprintf(address->room, sizeof address->room, "%s", *room ? room : "main");
    return true;
}

static bool parse(sb_address *address, const char *text, bool with_room, sb_error *error) {
    *address = (sb_address){"127.0.0.1", SB_DEFAULT_PORT, "main"};
    const char *rest = text ? text : "";
    bool valid =
        read_host(address, &rest, error) && read_port(address, &rest, with_room ? 1 : 0, error) &&
        (!with_room || read_room(address, &rest, error)) &&
        (!*rest ||
         sb_fail(error, "expected %s", with_room ? "[HOST[:PORT]][/ROOM]" : "HOST[:PORT]"));
    return valid || sb_fail_within(error, "bad address \"%.100s\"", text);
}

bool sb_address_parse(sb_address *address, const char *text, sb_error *error) {
    return parse(address, text, true, error);
}

bool sb_address_parse_host(sb_address *address, const char *text, sb_error *error) {
    return parse(address, text, false, error);
}

const char *sb_address_text(const sb_address *address, char out[SB_ADDRESS_TEXT]) {
    snprintf(out, SB_ADDRESS_TEXT, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host,
             address->port);
    return out;
}
