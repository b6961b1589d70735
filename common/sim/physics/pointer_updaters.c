/* Updaters that follow players' pointers: `pull` and `grab`. */
#include "sim/hash.h"
#include "sim/physics/updaters.h"

/* Each pointer costs a pass over the particles, so a crowd takes turns. */
enum { MOST_GRIPS = 32 };

#define TOOL_FIELD(record)                                                                         \
    SB_FIELD(record, tool, TEXT), "Only pointers with this tool count.", .limit = 64,              \
                                                                         .names = "tools"

static const sb_pointer_state *cursor_in_turn(const sb_context *context, size_t index) {
    uint64_t first = context->pointer_count > MOST_GRIPS ? context->tick * MOST_GRIPS : 0;
    return &context->pointers[(first + index) % context->pointer_count];
}

/* ---- pull ---- */

typedef struct {
    double strength, reach;
    bool held;
    const char *tool;
} pull_parameters;

static void pull_toward(const pull_parameters *p, sb_block *block, sb_vec at) {
    double fade = p->reach > 0 ? 1 / p->reach : 0;
    for (size_t i = 0; i < block->count; i++) {
        sb_vec offset = sb_vec_sub(at, sb_columns_get(block->position, i));
        double squared = sb_vec_dot(offset, offset);
        if (squared > 0 && squared * fade * fade < 1) {
            double distance = sqrt(squared);
            double pull = p->strength * (1 - distance * fade) / (SB_MAX(distance, 1) * distance);
            sb_columns_add(block->velocity, i, sb_vec_scale(offset, pull));
        } else if (squared == 0) {
            sb_block_push_off(block, i, at, -p->strength);
        }
    }
}

static void pull(const sb_context *context, sb_block *block) {
    const pull_parameters *p = context->parameters;
    for (size_t i = 0; i < SB_MIN(context->pointer_count, MOST_GRIPS); i++) {
        const sb_pointer_state *pointer = cursor_in_turn(context, i);
        if ((!p->held || pointer->down || pointer->pressed) &&
            sb_pointer_uses(context->program, pointer, p->tool)) {
            pull_toward(p, block, pointer->at);
        }
    }
}

static bool check_pull(const sb_updater *updater, const sb_program *program, sb_error *error) {
    return sb_tool_check(program, ((const pull_parameters *)updater->parameters)->tool, error);
}

static const sb_schema pull_schema = {
    "pull", "Accelerates particles toward each pointer by strength / max(1, distance).",
    sizeof(pull_parameters), NULL,
    (const sb_field[]){{SB_FIELD(pull_parameters, strength, NUMBER), "Below 0 it pushes them away.",
                        SB_FIELD_REQUIRED, SB_UNIT_PER_TIME_SQUARED, -SB_PHYSICS_MOST,
                        SB_PHYSICS_MOST, .usual = {-100000, 100000}},
                       {SB_FIELD(pull_parameters, reach, NUMBER),
                        "It fades to nothing at this distance; 0 means never.",
                        .max = SB_PHYSICS_MOST},
                       {SB_FIELD(pull_parameters, held, BOOL), "Only while the button is down."},
                       {TOOL_FIELD(pull_parameters)},
                       {0}}};

const sb_updater_class sb_updater_pull = {&pull_schema, .pushes = true, .check = check_pull,
                                          .step = pull};

/* ---- grab ---- */

typedef struct {
    double reach;
    const char *tool;
} grab_parameters;

typedef struct {
    uint64_t player, id;
    sb_vec at, velocity;
} grip;

typedef struct {
    uint64_t count;
    grip grips[MOST_GRIPS];
} grab_state;

static bool find_nearest(const sb_context *context, const sb_system_view *all, sb_vec at,
                         uint64_t *id) {
    const grab_parameters *p = context->parameters;
    double least = INFINITY;
    for (size_t b = 0; b < all->block_count; b++) {
        const sb_block *block = all->blocks[b];
        for (size_t i = 0; i < block->count; i++) {
            sb_vec offset = sb_vec_sub(sb_columns_get(block->position, i), at);
            double squared = sb_vec_dot(offset, offset);
            if (squared < least && sb_block_is(block, i, context->updater->kinds)) {
                least = squared;
                *id = block->id[i];
            }
        }
    }
    return p->reach > 0 ? least <= p->reach * p->reach : isfinite(least);
}

static const grip *grip_of(const grab_state *state, uint64_t player) {
    for (size_t i = 0; i < state->count; i++) {
        if (state->grips[i].player == player) {
            return &state->grips[i];
        }
    }
    return NULL;
}

static void take_hold(const sb_context *context, const sb_system_view *all) {
    const grab_parameters *p = context->parameters;
    grab_state *state = context->state, before = *state;
    size_t searches = 0;
    /* Half of the old velocity is forgotten in a tick, or in seconds in a sixtieth of one. */
    double heed =
        context->program->continuous ? 1 - sb_power(0.5, 60 / context->program->rate) : 0.5;
    state->count = 0;
    for (size_t i = 0; i < context->pointer_count && state->count < MOST_GRIPS; i++) {
        const sb_pointer_state *pointer = &context->pointers[i];
        if (!sb_pointer_uses(context->program, pointer, p->tool)) {
            continue;
        }
        const grip *old = pointer->down ? grip_of(&before, pointer->player) : NULL;
        grip *next = &state->grips[state->count];
        *next = (grip){pointer->player, .at = pointer->at};
        if (pointer->pressed) {
            state->count +=
                searches++ < MOST_GRIPS && find_nearest(context, all, pointer->at, &next->id);
        } else if (old) {
            /* Pointers arrive unevenly; smoothing makes a throw leave at the pointer's real speed.
             */
            next->velocity = sb_vec_lerp(old->velocity, sb_vec_sub(pointer->at, old->at), heed);
            next->id = old->id;
            state->count++;
        }
    }
}

/* A particle that several players hold hangs between them. */
static void carry_one(const grab_state *state, sb_block *block, size_t index) {
    sb_vec at = {0}, velocity = {0};
    double holders = 0;
    for (const grip *hold = state->grips; hold < state->grips + state->count; hold++) {
        if (hold->id == block->id[index]) {
            at = sb_vec_add(at, hold->at);
            velocity = sb_vec_add(velocity, hold->velocity);
            holders++;
        }
    }
    if (holders > 0) {
        sb_columns_set(block->position, index, sb_vec_scale(at, 1 / holders));
        sb_columns_set(block->velocity, index, sb_vec_scale(velocity, 1 / holders));
    }
}

static void carry(const sb_context *context, sb_block *block) {
    const grab_state *state = context->state;
    for (size_t i = 0; state->count && i < block->count; i++) {
        carry_one(state, block, i);
    }
}

static bool check_grab(const sb_updater *updater, const sb_program *program, sb_error *error) {
    return sb_tool_check(program, ((const grab_parameters *)updater->parameters)->tool, error);
}

static void save_grips(const void *memory, sb_buffer *out) {
    const grab_state *state = memory;
    sb_buffer_u64(out, state->count);
    sb_buffer_append(out, state->grips, state->count * sizeof(grip));
}

static bool restore_grips(void *memory, sb_cursor *in) {
    grab_state *state = memory;
    state->count = sb_cursor_u64(in);
    return state->count <= MOST_GRIPS &&
           sb_cursor_read(in, state->grips, state->count * sizeof(grip));
}

static uint64_t hash_grips(const void *memory, uint64_t hash) {
    const grab_state *state = memory;
    hash = sb_hash_u64(hash, state->count);
    for (const grip *hold = state->grips; hold < state->grips + state->count; hold++) {
        hash = sb_hash_u64(sb_hash_u64(hash, hold->player), hold->id);
        hash = sb_hash_vec(sb_hash_vec(hash, hold->at), hold->velocity);
    }
    return hash;
}

static void rescale_grips(void *memory, double ticks_per_old_tick) {
    grab_state *state = memory;
    for (grip *hold = state->grips; hold < state->grips + state->count; hold++) {
        hold->velocity = sb_vec_scale(hold->velocity, 1 / ticks_per_old_tick);
    }
}

static const sb_schema grab_schema = {
    "grab", "A press picks up the nearest particle, which follows the pointer until it is let go.",
    sizeof(grab_parameters), NULL,
    (const sb_field[]){{SB_FIELD(grab_parameters, reach, NUMBER),
                        "How near it must be; 0 means any distance.", .max = SB_PHYSICS_MOST},
                       {TOOL_FIELD(grab_parameters)},
                       {0}}};

const sb_updater_class sb_updater_grab = {
    &grab_schema,        .columns = SB_HAS(ID),
    .check = check_grab, .step = carry,
    .before = take_hold, .state_size = sizeof(grab_state),
    .save = save_grips,  .restore = restore_grips,
    .hash = hash_grips,  .rescale = rescale_grips,
};
