/* Loads a scene in C (skyburst.h). All of it but its code becomes the text of an ordinary scene,
 * and only that text goes into saves, to Redis or to an admin. So none of those can bring code
 * back. Any thread may call. */
#pragma once

#include "base/error.h"
#include "scene/native_code.h"

#define SB_NATIVE_MAX_BYTES (256 * SB_MIB)

/* By its name alone, so that no file runs unless the user asked for code. */
bool sb_native_scene_is_named(const char *path);

/* Runs the file's code. Returns one reference, or NULL with an error that names the file. */
sb_native_code *sb_native_scene_load(const char *path, sb_error *error);
