#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

enum { PAGE_BYTES = 4000, ALIGNMENT = 16 };

typedef struct sb_arena_page {
    struct sb_arena_page *previous;
    size_t used, capacity;
    _Alignas(ALIGNMENT) uint8_t data[];
} page;

void *sb_arena_alloc(sb_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) {
        return NULL;
    }
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    page *last = arena->page;
    if (!last || bytes > last->capacity - last->used) {
        size_t capacity = SB_MAX(bytes, (size_t)PAGE_BYTES);
        last = sb_alloc(1, sizeof *last + capacity);
        if (!last) {
            return NULL;
        }
        last->previous = arena->page;
        last->capacity = capacity;
        arena->page = last;
    }
    last->used += bytes;
    return last->data + last->used - bytes;
}

char *sb_arena_text(sb_arena *arena, sb_bytes text) {
    char *copy = sb_arena_alloc(arena, text.size + 1, 1);
    if (copy && text.size) {
        memcpy(copy, text.data, text.size);
    }
    return copy;
}

void sb_arena_free(sb_arena *arena) {
    while (arena->page) {
        page *last = arena->page;
        arena->page = last->previous;
        sb_free(last);
    }
}
