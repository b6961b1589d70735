#include "wire/delta/swarm.h"

#include <string.h>

#include "base/memory.h"

enum { VALUE_BYTES = 4, PAGE_VALUES = 1024, STAGGER_VALUES = 80 };

bool sb_swarm_reserve(sb_swarm *swarm, sb_field_set fields, size_t capacity) {
    bool same = fields == swarm->present;
    if (same && capacity <= swarm->capacity) {
        return true;
    }
    /* The spare eighth keeps a count that wavers from growing it again. */
    capacity = SB_MAX(capacity + capacity / 8, same ? swarm->capacity + swarm->capacity / 2 : 0);
    sb_swarm grown = {.capacity = (capacity / PAGE_VALUES + 1) * PAGE_VALUES, .present = fields};

    /* Staggered, so that one particle's values do not all compete for one set of the cache. */
    size_t stride = (grown.capacity + STAGGER_VALUES) * VALUE_BYTES;
    uint8_t *next = grown.memory = sb_alloc_aligned((size_t)__builtin_popcount(fields), stride);
    if (!next) {
        return false;
    }
    for (; fields; fields &= fields - 1, next += stride) {
        grown.fields[__builtin_ctz(fields)] = next;
    }
    if (same) {
        sb_swarm_copy(&grown, swarm);
        grown.count = swarm->count;
    }
    sb_free(swarm->memory);
    *swarm = grown;
    return true;
}

void sb_swarm_free(sb_swarm *swarm) {
    sb_free(swarm->memory);
    *swarm = (sb_swarm){0};
}

sb_swarm sb_swarm_slice(const sb_swarm *swarm, sb_field_set fields, size_t first, size_t count) {
    sb_swarm slice = {.count = count, .capacity = count, .present = fields & swarm->present};
    for (sb_field_set left = slice.present; left; left &= left - 1) {
        int field = __builtin_ctz(left);
        slice.fields[field] = (uint8_t *)swarm->fields[field] + first * VALUE_BYTES;
    }
    return slice;
}

void sb_swarm_copy(const sb_swarm *to, const sb_swarm *from) {
    for (sb_field_set left = to->present & from->present; left; left &= left - 1) {
        int field = __builtin_ctz(left);
        memcpy(to->fields[field], from->fields[field], from->count * VALUE_BYTES);
    }
}

void sb_swarm_shade(const sb_swarm *swarm, const sb_style *styles, const sb_shade_output *out) {
    sb_shade_input in = {
        .count = swarm->count,
        .tag = swarm->kind,
        .life = swarm->life,
        .span = swarm->span,
        .color = swarm->color,
        .end_color = swarm->end_color,
        .radius = swarm->radius,
        .end_radius = swarm->end_radius,
        .position = {swarm->position[0], swarm->position[1], swarm->position[2]},
        .velocity = {swarm->velocity[0], swarm->velocity[1], swarm->velocity[2]},
    };
    sb_style_shade(styles, &in, out);
}
