/* A replaced play token, as the file `play-token` in the state folder: the token, the digest of the
 * one that it replaces and its serial, on one line. Any thread may call. */
#pragma once

#include "context/play_token.h"

bool sb_play_token_file_parse(const char *text, sb_play_token *token);

/* With no file, `token` is zeroed. */
bool sb_play_token_file_read(const char *folder, sb_play_token *token, sb_error *error);

/* Only its owner can read it. */
bool sb_play_token_file_write(const char *folder, const sb_play_token *token, sb_error *error);
bool sb_play_token_file_delete(const char *folder, sb_error *error);
