#include "sim/snapshot.h"

#include "base/text.h"

enum { VERSION = 1, NEARLY_FOREVER = SB_FOREVER / 2 };

/* Peers hold ticks in doubles. No room gets here, so a later one is damage. */
#define LAST_TICK (UINT64_C(1) << 52)

#define REQUIRED_COLUMNS                                                                           \
    (SB_HAS(X) | SB_HAS(Y) | SB_HAS(DX) | SB_HAS(DY) | SB_HAS(LIFE) | SB_HAS(TAG) | SB_HAS(COLOR))

/* ---- Writing ---- */

static void write_name(sb_buffer *out, const char *name) {
    sb_buffer_u32(out, (uint32_t)strlen(name));
    sb_buffer_text(out, name);
}

static void write_updater(const sb_updater_class *type, const void *state, sb_buffer *out) {
    write_name(out, type->schema->name);
    sb_buffer_u64(out, 0);
    size_t start = out->size;
    if (type->save) {
        type->save(state, out);
    }
    uint64_t size = out->size - start;
    if (!out->failed) {
        memcpy(out->data + start - sizeof size, &size, sizeof size);
    }
}

static void write_head(const sb_sim *sim, sb_buffer *out) {
    const sb_program *program = sim->program;
    const uint64_t numbers[] = {sim->seed,    sim->view.tick, sim->began,      sim->added,
                                sim->next_id, sim->dropped,   sim->non_finite, sim->overflowed};
    sb_buffer_u32(out, VERSION);
    sb_buffer_append(out, numbers, sizeof numbers);
    sb_buffer_u32(out, program->columns);
    sb_buffer_u32(out, (uint32_t)program->kinds.count);
    for (size_t kind = 0; kind < program->kinds.count; kind++) {
        write_name(out, sb_program_rules(program, kind)->name);
    }
    sb_buffer_u32(out, (uint32_t)program->source_count);
    for (size_t source = 0; source < program->source_count; source++) {
        sb_buffer_u64(out, sim->sources[source].calls);
        sb_buffer_f64(out, sim->sources[source].carry);
        sb_buffer_f64(out, sim->sources[source].next);
    }
    sb_buffer_u32(out, (uint32_t)program->step_count);
    for (size_t step = 0; step < program->step_count; step++) {
        write_updater(program->steps[step].type, sim->states[step], out);
    }
    sb_buffer_u64(out, sim->store.count);
}

void sb_snapshot_write(const sb_sim *sim, sb_buffer *out) {
    const sb_store *store = &sim->store;
    write_head(sim, out);
    /* Growing once saves copying the columns again and again. */
    size_t bytes = sb_block_bytes(store->columns) / SB_BLOCK_ROOM * store->count;
    uint8_t *to = sb_buffer_extend(out, bytes);
    for (sb_column_set rest = store->columns; to && rest; rest &= rest - 1) {
        sb_column column = __builtin_ctz(rest);
        for (size_t b = 0; b < store->block_count; b++) {
            size_t size = store->blocks[b]->count * sb_column_width(column);
            memcpy(to, store->blocks[b]->columns[column], size);
            to += size;
        }
    }
}

static uint64_t hash_values(uint64_t hash, const uint8_t *values, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        memcpy(&value, values + i * width, width);
        hash = sb_random_mix(hash + 0x9e3779b97f4a7c15) ^ value;
    }
    return hash;
}

uint64_t sb_snapshot_hash(const sb_sim *sim) {
    const sb_store *store = &sim->store;
    sb_buffer head = {0};
    write_head(sim, &head);
    uint64_t hash = hash_values(0, head.data, head.size, 1);
    sb_buffer_free(&head);
    for (sb_column_set rest = store->columns; rest; rest &= rest - 1) {
        sb_column column = __builtin_ctz(rest);
        for (size_t b = 0; b < store->block_count; b++) {
            hash = hash_values(hash, store->blocks[b]->columns[column], store->blocks[b]->count,
                               sb_column_width(column));
        }
    }
    return sb_random_mix(hash);
}

/* ---- Reading ---- */

typedef struct {
    sb_column_set columns;
    int kinds[256]; /* The program's kind for each saved one, or -1. */
    bool same_shape;
    sb_cursor sources, updaters; /* Each at its first entry. */
    uint64_t count;
    const uint8_t *values[SB_COLUMN_COUNT];
} snapshot;

static sb_bytes read_bytes(sb_cursor *in, size_t size) {
    const uint8_t *data = sb_cursor_take(in, size);
    return (sb_bytes){data, data ? size : 0};
}

static void read_kinds(const sb_program *program, sb_cursor *in, snapshot *saved) {
    uint32_t count = sb_cursor_u32(in);
    in->failed |= count > SB_KINDS_MAX;
    saved->same_shape &= count == program->kinds.count;
    memset(saved->kinds, -1, sizeof saved->kinds);
    for (uint32_t old = 0; old < count && !in->failed; old++) {
        sb_bytes name = read_bytes(in, sb_cursor_u32(in));
        for (size_t kind = 0; kind < program->kinds.count; kind++) {
            saved->kinds[old] = sb_text_equals(name, sb_program_rules(program, kind)->name)
                                    ? (int)kind
                                    : saved->kinds[old];
        }
        saved->same_shape &= saved->kinds[old] == (int)old;
    }
}

static void find_states(const sb_program *program, sb_cursor *in, snapshot *saved) {
    uint32_t count = sb_cursor_u32(in);
    saved->same_shape &= count == program->source_count;
    saved->sources = *in;
    sb_cursor_take(in, (size_t)count * 24);
    count = sb_cursor_u32(in);
    saved->same_shape &= count == program->step_count;
    saved->updaters = *in;
    for (uint32_t step = 0; step < count && !in->failed; step++) {
        sb_bytes name = read_bytes(in, sb_cursor_u32(in));
        saved->same_shape =
            saved->same_shape && sb_text_equals(name, program->steps[step].type->schema->name);
        sb_cursor_take(in, sb_cursor_u64(in));
    }
}

static bool read_head(sb_sim *sim, sb_cursor *in, snapshot *saved) {
    uint64_t *numbers[] = {&sim->seed,    &sim->view.tick, &sim->began,      &sim->added,
                           &sim->next_id, &sim->dropped,   &sim->non_finite, &sim->overflowed};
    for (size_t n = 0; n < SB_COUNT(numbers); n++) {
        *numbers[n] = sb_cursor_u64(in);
    }
    saved->columns = sb_cursor_u32(in);
    saved->same_shape &= saved->columns == sim->program->columns;
    read_kinds(sim->program, in, saved);
    find_states(sim->program, in, saved);
    saved->count = sb_cursor_u64(in);
    bool valid = saved->count <= in->rest.size && !(saved->columns >> SB_COLUMN_COUNT) &&
                 (saved->columns & REQUIRED_COLUMNS) == REQUIRED_COLUMNS &&
                 sim->began <= sim->view.tick && sim->view.tick <= LAST_TICK;
    for (sb_column_set rest = saved->columns; valid && rest; rest &= rest - 1) {
        saved->values[__builtin_ctz(rest)] =
            sb_cursor_take(in, saved->count * sb_column_width(__builtin_ctz(rest)));
    }
    return valid && !in->failed && !in->rest.size;
}

static bool restore_states(sb_sim *sim, snapshot *saved) {
    bool valid = true;
    for (size_t source = 0; source < sim->program->source_count; source++) {
        sb_source_state *state = &sim->sources[source];
        state->calls = sb_cursor_u64(&saved->sources);
        state->carry = sb_cursor_f64(&saved->sources);
        state->next = sb_cursor_f64(&saved->sources);
        valid = valid && state->carry > -1 && state->carry <= 1 && state->next >= 0;
    }
    for (size_t step = 0; valid && step < sim->program->step_count; step++) {
        const sb_updater_class *type = sim->program->steps[step].type;
        read_bytes(&saved->updaters, sb_cursor_u32(&saved->updaters));
        sb_cursor state = {read_bytes(&saved->updaters, sb_cursor_u64(&saved->updaters))};
        valid = (!type->restore || type->restore(sim->states[step], &state)) && !state.failed;
    }
    return valid;
}

/* Leaves `to` alone when the snapshot lacks the column. */
static void fetch(const snapshot *saved, sb_column column, size_t index, void *to) {
    if (saved->values[column] && sb_column_width(column) == 8) {
        memcpy(to, saved->values[column] + index * 8, 8);
    } else if (saved->values[column]) {
        memcpy(to, saved->values[column] + index * 4, 4);
    }
}

static bool is_sound(const sb_block *block, size_t i, uint64_t least_id, uint64_t next_id) {
    return block->life[i] >= 0 && (!block->span || block->span[i] >= block->life[i]) &&
           (!block->radius || (block->radius[i] > 0 && block->radius[i] <= SB_RADIUS_MAX)) &&
           (!block->mass || (block->mass[i] > 0 && isfinite(block->mass[i]))) &&
           (!block->id || (block->id[i] >= least_id && block->id[i] < next_id));
}

static bool restore_particles(sb_sim *sim, const snapshot *saved, sb_error *error) {
    sb_store *store = &sim->store;
    size_t count = SB_MIN(saved->count, sim->max_particles);
    uint64_t least_id = 0;
    sim->dropped += saved->count - count;
    while (store->count < count) {
        sb_block *block = sb_store_grow(store);
        if (!block) {
            return sb_fail_memory(error);
        }
        block->count = SB_MIN(count - store->count, (size_t)SB_BLOCK_CAPACITY);
        for (sb_column_set rest = store->columns; rest; rest &= rest - 1) {
            size_t column = (size_t)__builtin_ctz(rest), width = sb_column_width(column);
            memcpy(block->columns[column], saved->values[column] + store->count * width,
                   block->count * width);
        }
        for (size_t i = 0; i < block->count; i++) {
            if (saved->kinds[sb_tag_kind(block->tag[i])] < 0 ||
                !is_sound(block, i, least_id, sim->next_id)) {
                return sb_fail(error, "the saved particles are damaged at number %zu",
                               store->count + i);
            }
            least_id = block->id ? block->id[i] + 1 : 0;
            block->kinds |= (sb_kind_set)1 << sb_tag_kind(block->tag[i]);
        }
        store->count += block->count;
    }
    return true;
}

/* Adds one saved particle as if it were new, then gives it back its age and its ramps' ends. */
static void carry_over(sb_sim *sim, const snapshot *saved, size_t index) {
    static const sb_column doubles[] = {SB_COLUMN_X,      SB_COLUMN_Y,   SB_COLUMN_Z,
                                        SB_COLUMN_DX,     SB_COLUMN_DY,  SB_COLUMN_DZ,
                                        SB_COLUMN_RADIUS, SB_COLUMN_MASS};
    sb_addition old = {.radius = NAN, .mass = NAN};
    double *members[] = {&old.x, &old.y, &old.z, &old.dx, &old.dy, &old.dz, &old.radius, &old.mass};
    uint32_t tag = 0;
    int32_t life = 0, span = 0;
    for (size_t n = 0; n < SB_COUNT(doubles); n++) {
        fetch(saved, doubles[n], index, members[n]);
    }
    fetch(saved, SB_COLUMN_TAG, index, &tag);
    fetch(saved, SB_COLUMN_LIFE, index, &life);
    fetch(saved, SB_COLUMN_SPAN, index, &span);
    fetch(saved, SB_COLUMN_COLOR, index, &old.color);
    old.lifetime = life;
    int kind = saved->kinds[sb_tag_kind(tag)];
    if (kind < 0 || life > NEARLY_FOREVER || sb_sim_insert(sim, kind, &old) != SB_OK) {
        return;
    }
    sb_block *block = sim->store.blocks[sim->store.block_count - 1];
    size_t i = block->count - 1;
    block->tag[i] = (tag & ~0xffU) | (uint32_t)kind;
    if (block->span) {
        block->span[i] = SB_MAX(span, life);
    }
    if (block->end_color) {
        fetch(saved, SB_COLUMN_END_COLOR, index, &block->end_color[i]);
    }
    if (block->end_radius) {
        fetch(saved, SB_COLUMN_END_RADIUS, index, &block->end_radius[i]);
    }
    for (int extra = 0; extra < SB_EXTRAS_MAX && block->extra[extra] && saved->same_shape;
         extra++) {
        fetch(saved, SB_COLUMN_EXTRA + extra, index, &block->extra[extra][i]);
    }
}

bool sb_snapshot_read(sb_sim *sim, sb_bytes bytes, bool resume, sb_error *error) {
    sb_cursor in = {bytes};
    snapshot saved = {.same_shape = true};
    uint32_t version = sb_cursor_u32(&in);
    if (!in.failed && version != VERSION) {
        return sb_fail(error, "the saved particles have format %u, and this release reads %d",
                       version, VERSION);
    }
    if (!read_head(sim, &in, &saved)) {
        return sb_fail(error, "the saved particles are damaged or cut short");
    }
    if (resume && saved.same_shape) {
        if (!restore_states(sim, &saved)) {
            return sb_fail(error, "the saved state of the emitters and updaters is damaged");
        }
        if (!restore_particles(sim, &saved, error)) {
            return false;
        }
        sb_sim_settle(sim);
        return true;
    }
    bool same_dimensions = (saved.columns & SB_HAS(Z)) == (sim->program->columns & SB_HAS(Z));
    for (size_t index = 0; same_dimensions && index < saved.count; index++) {
        carry_over(sim, &saved, index);
    }
    /* Otherwise each edit would replay the same random numbers. */
    for (size_t source = 0; source < sim->program->source_count; source++) {
        sim->sources[source].calls = sim->view.tick << 24;
    }
    sb_sim_begin(sim);
    return true;
}
