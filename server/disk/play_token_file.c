#include "disk/play_token_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "platform/file.h"

static const char *path_in(const char *folder, char out[PATH_MAX]) {
    snprintf(out, PATH_MAX, "%s/play-token", folder);
    return out;
}

bool sb_play_token_file_parse(const char *text, sb_play_token *token) {
    char serial[20];
    return sscanf(text, "%32[0-9a-f] %64[0-9a-f] %16[0-9]", token->token, token->replaces,
                  serial) == 3 &&
           strlen(token->token) == SB_NEW_TOKEN_DIGITS &&
           strlen(token->replaces) == SB_DIGEST_TEXT - 1 && sb_text_integer(serial, &token->serial);
}

bool sb_play_token_file_read(const char *folder, sb_play_token *token, sb_error *error) {
    char path[PATH_MAX];
    *token = (sb_play_token){0};
    if (access(path_in(folder, path), F_OK) != 0 && errno == ENOENT) {
        return true;
    }
    sb_buffer text = {0};
    bool is_read = sb_file_read(path, SB_KIB, &text, error);
    bool is_whole = is_read && sb_play_token_file_parse(sb_buffer_string(&text), token);
    sb_buffer_free(&text);
    return is_whole ||
           (is_read &&
            sb_fail(error, "%s is damaged: delete it, and the configured play token holds", path));
}

bool sb_play_token_file_write(const char *folder, const sb_play_token *token, sb_error *error) {
    char path[PATH_MAX];
    sb_draft_file file;
    if (!sb_file_begin(&file, path_in(folder, path), error)) {
        return false;
    }
    fchmod(fileno(file.stream), 0600);
    fprintf(file.stream, "%s %s %" PRId64 "\n", token->token, token->replaces, token->serial);
    return sb_file_commit(&file, error);
}

bool sb_play_token_file_delete(const char *folder, sb_error *error) {
    char path[PATH_MAX];
    return unlink(path_in(folder, path)) == 0 ||
           sb_fail(error, "cannot delete %s: %s", path, strerror(errno));
}
