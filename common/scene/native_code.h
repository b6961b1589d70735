/* The loaded code of a scene in C (assets/native_scene.h), which the scenes that run it share. Any
 * thread may retain or release it. */
#pragma once

#include <stdatomic.h>

#include "base/core.h"

typedef struct sb_native_code {
    atomic_size_t references;
    const sb_native_scene *definition;
    const char *yaml; /* The scene that it is the code of. */
    void (*unload)(struct sb_native_code *code);
} sb_native_code;

/* Both accept NULL. */

static inline sb_native_code *sb_native_code_retain(sb_native_code *code) {
    if (code) {
        atomic_fetch_add_explicit(&code->references, 1, memory_order_relaxed);
    }
    return code;
}

static inline void sb_native_code_release(sb_native_code *code) {
    if (code && atomic_fetch_sub_explicit(&code->references, 1, memory_order_acq_rel) == 1) {
        code->unload(code);
    }
}
