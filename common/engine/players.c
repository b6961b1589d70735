#include "engine/players.h"

#include "base/memory.h"
#include "engine/native_calls.h"
#include "sim/hash.h"
#include "sim/spawn.h"

/* A press may be worth thousands of particles, and no hand clicks faster than this. */
enum { PRESSES_A_TICK = 8 };

/* A cooldown of a whole number of ticks may come out a hair longer. */
#define SLIVER 1e-7

static bool allow_nothing(void *user, uint64_t player, size_t source) {
    (void)user, (void)player, (void)source;
    return false;
}

static const sb_tool_meter withholding = {.allows = allow_nothing};

/* False when the meter refuses. */
static bool fire(const sb_tool_meter *meter, sb_sim *sim, const sb_pointer_state *pointer,
                 sb_trigger when, sb_vec path, sb_vec velocity) {
    const sb_program *program = sim->program;
    if (!program->tools.count) {
        return true;
    }
    const sb_tool *tool = (const sb_tool *)program->tools.items + pointer->tool;
    const size_t counts[] = {tool->on_move.count, tool->on_press.count, tool->on_hold.count};
    size_t first = program->tool_sources[pointer->tool];
    for (sb_trigger before = SB_ON_MOVE; before < when; before++) {
        first += counts[before];
    }
    if (when == SB_ON_PRESS && tool->shell && meter->allows &&
        !meter->allows(meter->user, pointer->player, SB_TOOL_SHELL)) {
        return false;
    }
    for (size_t source = first; meter->allows && source < first + counts[when]; source++) {
        if (!meter->allows(meter->user, pointer->player, source)) {
            return false;
        }
    }
    sb_native_point(sim, pointer, when);
    for (size_t source = first; source < first + counts[when]; source++) {
        size_t before = sim->store.count;
        sb_sim_fire(sim, source, pointer->at, path, program->continuous ? velocity : path);
        if (meter->made && sim->store.count > before) {
            meter->made(meter->user, pointer->player, source, sim->store.count - before);
        }
    }
    return true;
}

static int find_tool(const sb_program *program, const char *name, int otherwise) {
    for (size_t t = 0; name && t < program->tools.count; t++) {
        if (strcmp(((const sb_tool *)program->tools.items)[t].name, name) == 0) {
            return (int)t;
        }
    }
    return otherwise;
}

/* A hair inside the edges, so that rounding cannot take a rocket aimed there off the scene. */
static double within(double value, double extent) {
    return extent > 0 ? SB_CLAMP(value, extent * 1e-12, extent * (1 - 1e-12)) : 0;
}

static size_t find_player(const sb_players *players, uint64_t player) {
    size_t index = 0;
    while (index < players->count && players->pointers[index].player != player) {
        index++;
    }
    return index;
}

static bool admit(sb_players *players, uint64_t player, sb_vec at) {
    if (!sb_reserve(&players->pointers, &players->pointer_capacity, players->count + 1,
                    sizeof(sb_pointer_state)) ||
        !sb_reserve(&players->tool_states, &players->tool_state_capacity, players->count + 1,
                    sizeof(sb_tool_state))) {
        return false;
    }
    players->pointers[players->count] = (sb_pointer_state){.player = player, .at = at};
    players->tool_states[players->count++] = (sb_tool_state){.anchor = at, .wait = -1};
    return true;
}

/* A cooldown that ran out within the last tick passes the rest of that tick on to the next, so
 * that steady pressing fires as often at any tick rate. False when the meter refuses. */
static bool press(const sb_tool_meter *meter, sb_sim *sim, sb_pointer_state *pointer,
                  sb_tool_state *tool_state) {
    tool_state->anchor = pointer->pressed ? tool_state->anchor : pointer->at;
    pointer->pressed = true;
    if (sim->program->tools.count && tool_state->wait <= SLIVER &&
        tool_state->presses < PRESSES_A_TICK) {
        tool_state->presses++;
        const sb_tool *tool = (const sb_tool *)sim->program->tools.items + pointer->tool;
        tool_state->wait = tool->cooldown + (tool_state->wait > SLIVER - 1 ? tool_state->wait : 0);
        tool_state->cooling = pointer->tool;
        return fire(meter, sim, pointer, SB_ON_PRESS, (sb_vec){0}, (sb_vec){0});
    }
    return true;
}

/* A pointer reports less often than a fast room ticks, so a move counts for all the time since the
 * last. After a pause of a tenth of a second, it counts for a sixtieth, as a display's frame. */
static void estimate_velocity(sb_tool_state *tool_state, sb_vec at, double rate) {
    tool_state->interval =
        tool_state->still < rate / 10 ? tool_state->still + 1 : sb_fmax(rate / 60, 1);
    tool_state->velocity =
        sb_vec_scale(sb_vec_sub(at, tool_state->anchor), 1 / tool_state->interval);
}

const sb_pointer_state *sb_players_point(sb_players *players, sb_sim *sim,
                                         const sb_tool_meter *meter, uint64_t player,
                                         sb_pointer *input, bool *withheld) {
    meter = *withheld ? &withholding : meter;
    const double *extent = sim->program->extent;
    sb_vec at = {within(input->x, extent[0]), within(input->y, extent[1]),
                 within(isnan(input->z) ? extent[2] / 2 : input->z, extent[2])};
    size_t index = find_player(players, player);
    bool arriving = index == players->count;
    if (arriving && !admit(players, player, at)) {
        return NULL;
    }
    sb_pointer_state *pointer = &players->pointers[index];
    sb_vec path = sb_vec_sub(at, pointer->at);
    bool was_down = pointer->down, moved = arriving || sb_vec_dot(path, path) > 0;
    pointer->at = at;
    pointer->down = input->down;
    int tool = find_tool(sim->program, input->tool, pointer->tool);
    input->tool = tool == pointer->tool ? NULL : input->tool;
    pointer->tool = tool;
    sb_tool_state *tool_state = &players->tool_states[index];
    tool_state->leaving = false;
    int presses = tool_state->presses;
    if (pointer->down && !was_down) {
        *withheld = !press(meter, sim, pointer, tool_state);
    }
    if (moved) {
        estimate_velocity(tool_state, at, sim->program->rate);
    }
    if (!pointer->down && !was_down && moved) {
        *withheld = !fire(meter, sim, pointer, SB_ON_MOVE, path, tool_state->velocity);
    }
    bool fires = tool_state->presses > presses && !*withheld &&
                 ((const sb_tool *)sim->program->tools.items)[tool].shell;
    return fires ? pointer : NULL;
}

void sb_players_leave(sb_players *players, uint64_t player) {
    size_t index = find_player(players, player);
    if (index < players->count) {
        players->pointers[index].down = false;
        players->tool_states[index].leaving = true;
    }
}

static void remove_leavers(sb_players *players) {
    size_t kept = 0;
    for (size_t p = 0; p < players->count; p++) {
        if (!players->tool_states[p].leaving || players->pointers[p].pressed) {
            players->pointers[kept] = players->pointers[p];
            players->tool_states[kept++] = players->tool_states[p];
        }
    }
    players->count = kept;
}

static void set_bit(sb_buffer *bits, size_t bit) {
    while (!bits->failed && bits->size <= bit / 8) {
        sb_buffer_u8(bits, 0);
    }
    if (!bits->failed) {
        bits->data[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
}

sb_bytes sb_players_hold(sb_players *players, sb_sim *sim, const sb_tool_meter *meter,
                         sb_bytes withheld) {
    remove_leavers(players);
    sb_buffer_clear(&players->withheld);
    for (size_t p = 0; p < players->count; p++) {
        const sb_pointer_state *pointer = &players->pointers[p];
        const sb_tool_state *tool_state = &players->tool_states[p];
        bool is_withheld = p / 8 < withheld.size && withheld.data[p / 8] >> p % 8 & 1;
        if ((pointer->down || pointer->pressed) &&
            !fire(is_withheld ? &withholding : meter, sim, pointer, SB_ON_HOLD,
                  sb_vec_sub(pointer->at, tool_state->anchor), tool_state->velocity)) {
            set_bit(&players->withheld, p);
        }
    }
    return sb_buffer_bytes(&players->withheld);
}

void sb_players_end_tick(sb_players *players) {
    for (size_t p = 0; p < players->count; p++) {
        sb_tool_state *tool_state = &players->tool_states[p];
        sb_vec path = sb_vec_sub(players->pointers[p].at, tool_state->anchor);
        players->pointers[p].pressed = false;
        tool_state->presses = 0;
        tool_state->wait = sb_fmax(tool_state->wait - 1, -1);
        tool_state->anchor = players->pointers[p].at;
        tool_state->still = sb_vec_dot(path, path) > 0 ? 0 : tool_state->still + 1;
        tool_state->velocity =
            tool_state->still + 1 < tool_state->interval ? tool_state->velocity : (sb_vec){0};
    }
}

static const char *name_of(const sb_program *program, int tool) {
    return program->tools.count ? ((const sb_tool *)program->tools.items)[tool].name : NULL;
}

static void carry_cooldown(sb_tool_state *tool_state, const sb_program *from,
                           const sb_program *to) {
    int tool = find_tool(to, name_of(from, tool_state->cooling), -1);
    tool_state->cooling = SB_MAX(tool, 0);
    if (tool < 0 || tool_state->wait <= SLIVER) {
        tool_state->wait = -1;
    } else {
        double left = tool_state->wait * (to->continuous ? to->rate / from->rate : 1);
        tool_state->wait = sb_fmin(left, ((const sb_tool *)to->tools.items)[tool].cooldown);
    }
}

void sb_players_reload(sb_players *players, const sb_program *from, const sb_program *to) {
    for (size_t p = 0; p < players->count; p++) {
        players->pointers[p].tool = find_tool(to, name_of(from, players->pointers[p].tool), 0);
        carry_cooldown(&players->tool_states[p], from, to);
    }
}

uint64_t sb_players_hash(const sb_players *players, uint64_t hash) {
    for (size_t p = 0; p < players->count; p++) {
        const sb_pointer_state *pointer = &players->pointers[p];
        const sb_tool_state *state = &players->tool_states[p];
        const double numbers[] = {pointer->down,  pointer->pressed, pointer->tool,
                                  state->leaving, state->presses,   state->cooling,
                                  state->wait,    state->interval,  state->still};
        hash = sb_hash_vec(sb_hash_u64(hash, pointer->player), pointer->at);
        hash = sb_hash_vec(sb_hash_vec(hash, state->anchor), state->velocity);
        for (size_t n = 0; n < SB_COUNT(numbers); n++) {
            hash = sb_hash_f64(hash, numbers[n]);
        }
    }
    return hash;
}

static void code_player(sb_coder *coder, const sb_program *program, sb_pointer_state *pointer,
                        sb_tool_state *state) {
    int last_tool = (int)SB_MAX(program->tools.count, 1) - 1;
    sb_coder_count(coder, &pointer->player);
    sb_coder_flags(coder, (bool *[]){&pointer->down, &pointer->pressed, &state->leaving}, 3);
    sb_coder_index(coder, &pointer->tool, last_tool);
    sb_coder_index(coder, &state->cooling, last_tool);
    sb_coder_index(coder, &state->presses, PRESSES_A_TICK);
    sb_coder_vec(coder, &pointer->at);
    sb_coder_vec(coder, &state->anchor);
    sb_coder_vec(coder, &state->velocity);
    sb_coder_number(coder, &state->wait);
    sb_coder_number(coder, &state->interval);
    sb_coder_number(coder, &state->still);
}

void sb_players_write(const sb_players *players, const sb_program *program, sb_buffer *out) {
    sb_coder coder = {out};
    sb_coder_count(&coder, &(uint64_t){players->count});
    for (size_t p = 0; p < players->count; p++) {
        sb_pointer_state pointer = players->pointers[p];
        sb_tool_state state = players->tool_states[p];
        code_player(&coder, program, &pointer, &state);
    }
}

static bool is_near(sb_vec value) {
    return sb_vec_dot(value, value) < 1e30;
}

bool sb_players_read(sb_players *players, const sb_program *program, sb_coder *coder) {
    uint64_t count = 0;
    sb_coder_count(coder, &count);
    for (size_t p = 0; p < count && !coder->invalid; p++) {
        if (!admit(players, 0, (sb_vec){0})) {
            return false;
        }
        sb_tool_state *state = &players->tool_states[p];
        code_player(coder, program, &players->pointers[p], state);
        coder->invalid |= !is_near(players->pointers[p].at) || !is_near(state->anchor) ||
                          !is_near(state->velocity) || state->still < 0;
    }
    return true;
}

void sb_players_free(sb_players *players) {
    sb_buffer_free(&players->withheld);
    sb_free(players->pointers);
    sb_free(players->tool_states);
}
