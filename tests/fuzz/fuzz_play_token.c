/* The file that keeps a replaced play token. */
#include "fuzz/fuzz.h"

#include <stdio.h>

#include "base/text.h"
#include "disk/play_token_file.h"

static bool is_hex(const char *text, size_t digits) {
    return strlen(text) == digits && strspn(text, "0123456789abcdef") == digits;
}

bool fuzz_one(sb_bytes input) {
    sb_buffer text = {0};
    sb_buffer_append(&text, input.data, input.size);
    sb_play_token token;
    bool is_whole = sb_play_token_file_parse(sb_buffer_string(&text), &token);
    sb_buffer_free(&text);
    fuzz_require(!is_whole || (is_hex(token.token, SB_NEW_TOKEN_DIGITS) &&
                               is_hex(token.replaces, SB_DIGEST_TEXT - 1) && token.serial >= 0));
    return is_whole;
}

void fuzz_seeds(fuzz_sink *offer) {
    char line[128];
    snprintf(line, sizeof line, "%0*x %0*x 1798718400000\n", SB_NEW_TOKEN_DIGITS, 0xabc,
             SB_DIGEST_TEXT - 1, 0xdef);
    offer(sb_text_bytes(line));
}
