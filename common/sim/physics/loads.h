/* Loads: how hard each resting contact pressed in the last tick, by the ids of its two balls.
 * Starting from them, a few sweeps a tick hold up a pile of any depth. A zeroed table is empty. */
#pragma once

#include "sim/physics/contacts.h"

typedef struct {
    uint32_t check; /* Part of the pair's hash; 0 in an empty entry. */
    float speed;    /* The impulse over the contact's inertia. */
} sb_load;

typedef struct {
    sb_load *entries;
    size_t size; /* 0 or a power of two. */
    sb_slab slab;
} sb_loads;

/* Replaces the table's contents. It is left empty when memory runs out. */
void sb_loads_record(sb_loads *loads, const sb_contacts *contacts);

/* Gives each new contact its recorded impulse, if it has one. Any thread. */
void sb_loads_recall(const sb_loads *loads, const uint64_t *ids, sb_contact *contacts,
                     size_t count);

void sb_loads_save(const sb_loads *loads, sb_buffer *out);
bool sb_loads_restore(sb_loads *loads, sb_cursor *in);
void sb_loads_free(sb_loads *loads);
