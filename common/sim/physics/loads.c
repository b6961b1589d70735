#include "sim/physics/loads.h"

/* A pair that finds no room this near its place is forgotten, which only slows settling. */
enum { PROBES = 16 };

/* The table outgrows the cache, so entries are fetched this many contacts ahead. */
enum { LOOKAHEAD = 12 };

static uint64_t pair_hash(const uint64_t *ids, const sb_contact *contact) {
    uint64_t a = ids[contact->a], b = ids[contact->b];
    return sb_random_mix(SB_MIN(a, b) * 0x9e3779b97f4a7c15 + SB_MAX(a, b));
}

static uint32_t check_of(uint64_t hash) {
    return (uint32_t)(hash >> 32) | 1;
}

/* The pair's entry, or the empty one where it would go, or NULL. */
static sb_load *find(const sb_loads *loads, uint64_t hash) {
    for (size_t probe = 0; probe < PROBES; probe++) {
        sb_load *entry = &loads->entries[(hash + probe) & (loads->size - 1)];
        if ((entry->check == check_of(hash)) | (entry->check == 0)) {
            return entry;
        }
    }
    return NULL;
}

static inline __attribute__((always_inline)) void fetch_ahead(const sb_loads *loads,
                                                              const uint64_t *ids,
                                                              const sb_contact *contact,
                                                              const sb_contact *end) {
    if (end - contact > LOOKAHEAD) {
        __builtin_prefetch(
            &loads->entries[pair_hash(ids, contact + LOOKAHEAD) & (loads->size - 1)]);
    }
}

static bool resize(sb_loads *loads, size_t size) {
    sb_slab_part part = SB_SLAB_PART(loads->entries, size);
    loads->size = sb_slab_cut(&loads->slab, &part, 1) ? size : 0;
    return loads->size == size;
}

static void record_run(sb_loads *loads, const uint64_t *ids, const sb_contact *run, size_t count) {
    for (const sb_contact *contact = run; contact < run + count; contact++) {
        fetch_ahead(loads, ids, contact, run + count);
        double speed = contact->impulse / contact->inertia;
        uint64_t hash = pair_hash(ids, contact);
        sb_load *entry = speed > 0 && speed < 1e30 ? find(loads, hash) : NULL;
        if (entry) {
            *entry = (sb_load){check_of(hash), (float)speed};
        }
    }
}

void sb_loads_record(sb_loads *loads, const sb_contacts *contacts) {
    size_t count = 0, size = PROBES;
    for (size_t i = 0; i < contacts->strip_count; i++) {
        count += contacts->strips[i].near_count + contacts->strips[i].far_count;
    }
    while (size < 2 * count) {
        size *= 2;
    }
    if (!resize(loads, size)) {
        return;
    }
    memset(loads->entries, 0, size * sizeof *loads->entries);
    for (size_t i = 0; i < contacts->strip_count; i++) {
        const sb_strip *strip = &contacts->strips[i];
        record_run(loads, contacts->id, strip->near, strip->near_count);
        record_run(loads, contacts->id, strip->far, strip->far_count);
    }
}

void sb_loads_recall(const sb_loads *loads, const uint64_t *ids, sb_contact *contacts,
                     size_t count) {
    for (sb_contact *contact = contacts; loads->size && contact < contacts + count; contact++) {
        fetch_ahead(loads, ids, contact, contacts + count);
        const sb_load *entry = find(loads, pair_hash(ids, contact));
        contact->impulse = entry ? entry->speed * contact->inertia : 0;
    }
}

void sb_loads_save(const sb_loads *loads, sb_buffer *out) {
    sb_buffer_u64(out, loads->size);
    sb_buffer_append(out, loads->entries, loads->size * sizeof *loads->entries);
}

bool sb_loads_restore(sb_loads *loads, sb_cursor *in) {
    uint64_t size = sb_cursor_u64(in);
    if (in->failed || size & (size - 1) || size > in->rest.size / sizeof *loads->entries) {
        return false;
    }
    return size == 0 ||
           (resize(loads, size) && sb_cursor_read(in, loads->entries, size * sizeof(sb_load)));
}

void sb_loads_free(sb_loads *loads) {
    sb_slab_free(&loads->slab);
    *loads = (sb_loads){0};
}
