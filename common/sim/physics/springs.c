/* The `springs` updater: which particles are joined. Springs name their ends by id, so they
 * outlast any compaction of the store, and go when an end does. spring_network.h moves them. */
#include "base/memory.h"
#include "sim/hash.h"
#include "sim/physics/spring_network.h"
#include "sim/physics/updaters.h"

#define ANCHOR UINT64_MAX /* The id of the fixed point. */

enum { MOST_LINKS = 8 };

typedef enum { WIRING_RANDOM, WIRING_CHAIN, WIRING_ROPE, WIRING_ANCHOR } wiring_rule;

typedef struct {
    sb_integrator method;
    double stiffness, damping, length;
    wiring_rule wiring;
    int64_t links;
    sb_vec anchor;
    const char *rewire;
    sb_color color, stretched_color;
} springs_parameters;

typedef struct {
    uint64_t a, b;
} spring;

typedef struct {
    /* What outlasts a tick. */
    spring *springs;
    size_t count, capacity;
    uint64_t next_id; /* Particles from this id on are not wired yet. */

    sb_bodies bodies;
    sb_spring *links; /* By spring: its ends among the bodies, with the anchor after those. */
    sb_spring_network network;
    sb_scratch scratch;
} springs_state;

static bool find_end(const sb_bodies *bodies, uint64_t id, uint32_t *index) {
    *index = (uint32_t)sb_bodies_seek(bodies, id);
    return *index < bodies->count ? bodies->id[*index] == id : id == ANCHOR;
}

static void join(springs_state *state, uint64_t a, uint64_t b) {
    state->springs[state->count++] = (spring){a, b};
}

/* Joins a body to `links` different older ones, by Floyd's sampling; so the spring network is in
 * one piece. */
static void join_at_random(springs_state *state, size_t body, size_t links, sb_random random) {
    const uint64_t *ids = state->bodies.id;
    size_t first = state->count;
    for (size_t top = body - SB_MIN(links, body); top < body; top++) {
        size_t other = (size_t)(sb_random_unit(random, (uint32_t)top) * (double)(top + 1));
        for (size_t i = first; i < state->count; i++) {
            other = state->springs[i].b == ids[other] ? top : other;
        }
        join(state, ids[body], ids[other]);
    }
}

static bool wire_newcomers(springs_state *state, const springs_parameters *p, sb_random random) {
    const sb_bodies *bodies = &state->bodies;
    size_t first = sb_bodies_seek(bodies, state->next_id);
    size_t each = p->wiring == WIRING_RANDOM ? (size_t)p->links : 1;
    if (!sb_reserve(&state->springs, &state->capacity,
                    state->count + (bodies->count - first) * each, sizeof(spring))) {
        return false;
    }
    for (size_t body = first; body < bodies->count; body++) {
        uint64_t id = bodies->id[body];
        if (p->wiring == WIRING_RANDOM) {
            join_at_random(state, body, each, sb_random_fork(random, id));
        } else if (p->wiring == WIRING_ANCHOR || (p->wiring == WIRING_ROPE && body == 0)) {
            join(state, id, ANCHOR);
        } else if (body > 0) {
            join(state, id, bodies->id[body - 1]);
        }
        state->next_id = id + 1;
    }
    return true;
}

static void drop_loose_springs(springs_state *state) {
    size_t kept = 0;
    for (size_t i = 0; i < state->count; i++) {
        sb_spring *link = &state->links[kept];
        if (find_end(&state->bodies, state->springs[i].a, &link->a) &&
            find_end(&state->bodies, state->springs[i].b, &link->b)) {
            state->springs[kept++] = state->springs[i];
        }
    }
    state->count = kept;
}

/* Brings the springs up to date with the particles, and describes both in `state->network`. */
static bool load_network(const sb_context *context, const sb_system_view *all) {
    const springs_parameters *p = context->parameters;
    springs_state *state = context->state;
    const sb_bodies *bodies = &state->bodies;
    sb_spring_network *network = &state->network;
    if (!sb_bodies_gather(&state->bodies, context, all) ||
        !wire_newcomers(state, p, sb_random_fork(context->random, context->tick))) {
        return false;
    }
    const sb_scratch_part parts[] = {SB_SCRATCH_PART(state->links, state->count),
                                     SB_SCRATCH_PART(network->nodes, bodies->count + 1)};
    if (!sb_scratch_cut(&state->scratch, parts, SB_COUNT(parts))) {
        return false;
    }
    drop_loose_springs(state);
    for (size_t i = 0; i < bodies->count; i++) {
        network->nodes[i] = (sb_spring_node){
            sb_columns_get(bodies->position, i), sb_columns_get(bodies->velocity, i),
            sb_program_rules(context->program, bodies->kind[i])->gravity, bodies->mass[i]};
    }
    network->nodes[bodies->count] = (sb_spring_node){p->anchor, .mass = INFINITY};
    *network = (sb_spring_network){{p->stiffness, p->damping, p->length, bodies->dimensions},
                                   network->nodes,
                                   bodies->count + 1,
                                   state->links,
                                   state->count,
                                   network->scratch};
    return true;
}

static void move(const sb_context *context, const sb_system_view *all) {
    const springs_parameters *p = context->parameters;
    springs_state *state = context->state;
    for (size_t i = 0; p->rewire && i < context->pointer_count; i++) {
        const sb_pointer_state *pointer = &context->pointers[i];
        if (pointer->pressed && sb_pointer_uses(context->program, pointer, p->rewire)) {
            state->count = state->next_id = 0;
        }
    }
    if (!load_network(context, all) || !sb_spring_network_step(&state->network, &p->method)) {
        return;
    }
    const sb_bodies *bodies = &state->bodies;
    for (size_t i = 0; i < bodies->count; i++) {
        const sb_spring_node *node = &state->network.nodes[i];
        double damping = context->program->motions[bodies->kind[i]].damping;
        sb_columns_set(bodies->position, i, node->position);
        sb_columns_set(bodies->velocity, i, sb_vec_scale(node->velocity, damping));
    }
    sb_bodies_scatter(bodies, context, all);
}

static uint8_t mix(uint8_t from, uint8_t to, double share) {
    return (uint8_t)(from + (to - from) * share + 0.5);
}

static void draw(const sb_context *context, const sb_system_view *all, bool settling) {
    (void)settling;
    const springs_parameters *p = context->parameters;
    const sb_spring_network *network = &((springs_state *)context->state)->network;
    if (!load_network(context, all)) {
        return;
    }
    sb_color calm = p->color, taut = p->stretched_color;
    for (size_t i = 0; i < network->link_count; i++) {
        sb_vec from = network->nodes[network->links[i].a].position;
        sb_vec to = network->nodes[network->links[i].b].position;
        double stretch = fabs(sb_vec_length(sb_vec_sub(to, from)) - p->length);
        double strain = sb_fmin(stretch / sb_fmax(p->length, context->program->extent[1] / 4), 1);
        sb_lines_add(all, from, to,
                     (sb_color){mix(calm.r, taut.r, strain), mix(calm.g, taut.g, strain),
                                mix(calm.b, taut.b, strain), mix(calm.a, taut.a, strain)});
    }
}

static bool check(const sb_updater *updater, const sb_program *program, sb_error *error) {
    return sb_tool_check(program, ((const springs_parameters *)updater->parameters)->rewire, error);
}

static void release(void *memory) {
    springs_state *state = memory;
    sb_free(state->springs);
    sb_bodies_free(&state->bodies);
    sb_scratch_free(&state->network.scratch);
    sb_scratch_free(&state->scratch);
}

static void save(const void *memory, sb_buffer *out) {
    const springs_state *state = memory;
    sb_buffer_u64(out, state->next_id);
    sb_buffer_u64(out, state->count);
    sb_buffer_append(out, state->springs, state->count * sizeof(spring));
}

static bool restore(void *memory, sb_cursor *in) {
    springs_state *state = memory;
    state->next_id = sb_cursor_u64(in);
    uint64_t count = sb_cursor_u64(in);
    if (in->failed || count > in->rest.size / sizeof(spring) ||
        !sb_reserve(&state->springs, &state->capacity, count, sizeof(spring))) {
        return false;
    }
    state->count = count;
    return count == 0 || sb_cursor_read(in, state->springs, count * sizeof(spring));
}

static uint64_t hash_springs(const void *memory, uint64_t hash) {
    const springs_state *state = memory;
    hash = sb_hash_u64(sb_hash_u64(hash, state->next_id), state->count);
    for (size_t s = 0; s < state->count; s++) {
        hash = sb_hash_u64(sb_hash_u64(hash, state->springs[s].a), state->springs[s].b);
    }
    return hash;
}

static bool is_wired_otherwise(const void *old_parameters, const void *parameters) {
    const springs_parameters *a = old_parameters, *b = parameters;
    return a->wiring != b->wiring || a->links != b->links;
}

static const sb_schema schema = {
    "springs", "Joins its particles with damped springs, moves them, and draws the springs.",
    sizeof(springs_parameters),
    &(const springs_parameters){.method.fraction = 1,
                                .links = 2,
                                .color = {150, 190, 230, 255},
                                .stretched_color = {255, 120, 70, 255}},
    (const sb_field[]){
        {SB_FIELD(springs_parameters, stiffness, NUMBER), "Force for each unit of stretch.",
         SB_FIELD_REQUIRED | SB_FIELD_POSITIVE, SB_UNIT_PER_TIME_SQUARED, .max = 1e15,
         .usual = {1, 500}},
        {SB_FIELD(springs_parameters, damping, NUMBER), "Force for each unit of stretching speed.",
         .unit = SB_UNIT_PER_TIME, .max = SB_PHYSICS_MOST, .usual = {0, 20}},
        {SB_FIELD(springs_parameters, length, NUMBER), "A spring's length at rest; it may be 0.",
         .max = SB_PHYSICS_MOST, .usual = {0, 200}},
        {SB_FIELD(springs_parameters, wiring, CHOICE),
         "What a new particle is joined to: `links` older ones; the one before it; the same, with "
         "the first tied to the anchor; or the anchor.",
         .choices = (const char *const[]){"random", "chain", "rope", "anchor", NULL}},
        {SB_FIELD(springs_parameters, links, INTEGER), "Springs for each particle, when random.",
         .min = 1, .max = MOST_LINKS},
        {SB_FIELD(springs_parameters, anchor, VECTOR), "A fixed point.", .min = -SB_PHYSICS_MOST,
         .max = SB_PHYSICS_MOST, .place = SB_PLACE_POINT},
        {SB_FIELD(springs_parameters, rewire, TEXT), "A tool whose press wires everything afresh.",
         .limit = 64, .names = "tools"},
        {SB_INTEGRATOR_FIELD},
        {SB_FRACTION_FIELD},
        {SB_FIELD(springs_parameters, color, COLOR), "A spring's colour at rest."},
        {SB_FIELD(springs_parameters, stretched_color, COLOR), "Its colour under strain."},
        {0}}};

const sb_updater_class sb_updater_springs = {
    &schema,
    .columns = SB_HAS(ID) | SB_HAS(MASS),
    .integrates = true,
    .essential = true,
    .check = check,
    .before = move,
    .after = draw,
    .state_size = sizeof(springs_state),
    .release = release,
    .save = save,
    .restore = restore,
    .hash = hash_springs,
    .outdates = is_wired_otherwise,
};
