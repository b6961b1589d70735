/* Many small allocations that are freed together. A zeroed arena is empty. One thread at a time. */
#pragma once

#include "base/core.h"

typedef struct {
    struct sb_arena_page *page;
} sb_arena;

/* Zeroed and aligned for any scalar; NULL when memory runs out. */
void *sb_arena_alloc(sb_arena *arena, size_t count, size_t size);

/* A NUL-terminated copy; NULL when memory runs out. */
char *sb_arena_text(sb_arena *arena, sb_bytes text);

/* Frees everything and leaves the arena empty and usable. */
void sb_arena_free(sb_arena *arena);
