/* A circular list whose links lie inside its items. A zeroed link is in no list. */
#pragma once

#include "base/core.h"

typedef struct sb_ring {
    struct sb_ring *next, *previous;
} sb_ring;

static inline void sb_ring_init(sb_ring *ring) {
    ring->next = ring->previous = ring;
}

static inline bool sb_ring_is_empty(const sb_ring *ring) {
    return ring->next == ring;
}

static inline void sb_ring_remove(sb_ring *link) {
    if (link->next) {
        link->previous->next = link->next;
        link->next->previous = link->previous;
        *link = (sb_ring){0};
    }
}

/* Puts `link` before `place`; before the ring itself is at the end. */
static inline void sb_ring_insert(sb_ring *place, sb_ring *link) {
    *link = (sb_ring){place, place->previous};
    place->previous->next = link;
    place->previous = link;
}

/* Visits each item in order. The body may remove the current item, and no other. */
#define SB_EACH(type, item, ring, member)                                                          \
    for (type *item = SB_CONTAINER((ring)->next, type, member), *item##_after;                     \
         sb_ring_goes_on(ring, item, offsetof(type, member), &item##_after); item = item##_after)

/* For SB_EACH: the ring's own link lies in no item, so it is never read as one. */
static inline bool sb_ring_goes_on(const sb_ring *ring, void *item, size_t offset, void *after) {
    sb_ring *link = (sb_ring *)((char *)item + offset);
    void *next = (char *)link->next - offset;
    __builtin_memcpy(after, &next, sizeof next);
    return link != ring;
}
