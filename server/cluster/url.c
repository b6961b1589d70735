/* Reads the address of Redis. */
#include <ctype.h>
#include <stdlib.h>

#include "cluster/redis.h"

static bool unescape(char *out, size_t capacity, const char *from, const char *end) {
    for (; from < end && capacity > 1; capacity--) {
        bool escaped = end - from >= 3 && *from == '%' && isxdigit((unsigned char)from[1]) &&
                       isxdigit((unsigned char)from[2]);
        *out++ = (char)(escaped ? strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from);
        from += escaped ? 3 : 1;
    }
    return from == end;
}

/* As with redis-cli, a single word before the @ is the password. */
static bool read_credentials(sb_redis_url *url, const char *from, const char *end) {
    const char *colon = memchr(from, ':', (size_t)(end - from));
    return (!colon || unescape(url->user, sizeof url->user, from, colon)) &&
           unescape(url->password, sizeof url->password, colon ? colon + 1 : from, end);
}

static bool read_place(sb_redis_url *url, const char *text) {
    int length = (int)strcspn(text, "/");
    const char *database = text + length + (text[length] == '/');
    char host[SB_ADDRESS_TEXT + 8];
    const char *colon = memrchr(text, ':', (size_t)length);
    bool has_port = colon && text[length - 1] != ']';
    snprintf(host, sizeof host, "%.*s%s", length, text, has_port ? "" : ":6379");
    size_t digits = strspn(database, "0123456789");
    return length > 0 && sb_address_parse_host(&url->address, host, NULL) && !database[digits] &&
           unescape(url->database, sizeof url->database, database, database + digits);
}

bool sb_redis_url_parse(sb_redis_url *url, const char *text, sb_error *error) {
    *url = (sb_redis_url){0};
    if (strncmp(text, "rediss://", 9) == 0) {
        return sb_fail(error, "TLS to Redis (rediss://) is not supported; use a tunnel");
    }
    bool known = strncmp(text, "redis://", 8) == 0 || strncmp(text, "valkey://", 9) == 0;
    const char *rest = known ? strchr(text, '/') + 2 : "", *at = strrchr(rest, '@');
    return (known && (!at || read_credentials(url, rest, at)) &&
            read_place(url, at ? at + 1 : rest)) ||
           sb_fail(error, "the URL must read redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
}
