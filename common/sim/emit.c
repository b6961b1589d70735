#include "sim/emit.h"

#include "sim/spawn.h"

/* Sums of fractions such as 1/120 fall a hair short of the whole number that they stand for. */
#define SLIVER 1e-7

static uint32_t whole(double count) {
    return count < INT32_MAX ? (uint32_t)count : INT32_MAX;
}

static double draw(sb_fuzzy range, sb_random random, uint32_t salt) {
    return sb_random_between(random, salt, range.low, range.high);
}

static bool happens(const sb_emitter *emitter, sb_random random, uint32_t salt) {
    return emitter->chance >= 1 || sb_random_unit(random, ~salt) < emitter->chance;
}

uint32_t sb_emit_count(const sb_emitter *emitter, sb_random random, uint32_t salt) {
    double low = floor(emitter->count.low + 0.5), high = floor(emitter->count.high + 0.5);
    double count = low == high ? low : draw((sb_fuzzy){low, high + 1}, random, salt);
    return happens(emitter, random, salt) ? whole(count) : 0;
}

/* A parent has nowhere to keep a fraction, so it comes from the tick and a phase of its own. */
uint32_t sb_emit_trail(const sb_emitter *emitter, sb_random random, uint32_t salt, uint64_t tick) {
    double rate = draw(emitter->rate, random, salt), phase = sb_random_unit(random, salt + 1);
    double count = floor(rate * (double)tick + phase) - floor(rate * (double)(tick - 1) + phase);
    return count > 0 && happens(emitter, random, salt + (uint32_t)tick) ? whole(count) : 0;
}

static sb_random next_stream(sb_sim *sim, size_t source) {
    return sb_random_fork(sb_sim_random(sim, SB_STREAM_SOURCES, source),
                          sim->sources[source].calls++);
}

static uint32_t take_flow(sb_sim *sim, size_t source, double ticks) {
    const sb_emitter *emitter = sim->program->sources[source];
    if (ticks <= 0 || emitter->rate.high <= 0) {
        return 0;
    }
    sb_random random = next_stream(sim, source);
    double owed = sim->sources[source].carry + draw(emitter->rate, random, 0) * ticks;
    uint32_t count = whole(owed + SLIVER);
    sim->sources[source].carry = count < INT32_MAX ? owed - count : 0;
    return happens(emitter, random, 0) ? count : 0;
}

static uint32_t take_count(sb_sim *sim, size_t source) {
    return sb_emit_count(sim->program->sources[source], next_stream(sim, source), 0);
}

void sb_sim_fire(sb_sim *sim, size_t source, sb_vec at, sb_vec path) {
    const sb_emitter *emitter = sim->program->sources[source];
    sb_shot shot = {at, path, sb_program_rules(sim->program, emitter->kind)->color,
                    (uint32_t)source};
    shot.count = emitter->rate.high > 0 ? take_flow(sim, source, 1) : take_count(sim, source);
    sb_spawn(sim, &shot, 1, NULL);
}

static uint64_t clock_reading(const sb_emitter *emitter, uint64_t elapsed) {
    return emitter->repeat > 0 ? elapsed % (uint64_t)fmax(1, rint(emitter->repeat)) : elapsed;
}

/* How much of the tick that ends at `elapsed` lies between `start` and `stop`. */
static double time_flowing(const sb_emitter *emitter, uint64_t elapsed) {
    if (!elapsed) {
        return 0;
    }
    double from = (double)clock_reading(emitter, elapsed - 1);
    return fmin(from + 1, emitter->stop > 0 ? emitter->stop : INFINITY) -
           fmax(from, emitter->start);
}

static bool count_is_due(sb_sim *sim, size_t source, uint64_t elapsed) {
    const sb_emitter *emitter = sim->program->sources[source];
    sb_source_state *state = &sim->sources[source];
    double reading = (double)clock_reading(emitter, elapsed);
    state->next = reading == 0 ? emitter->start : state->next;
    bool stopped = emitter->stop > 0 && state->next >= emitter->stop - SLIVER;
    if (emitter->count.high <= 0 || stopped || reading + SLIVER < state->next) {
        return false;
    }
    bool again = emitter->every.high > 0;
    state->next += again ? fmax(1, draw(emitter->every, next_stream(sim, source), 0)) : INFINITY;
    return true;
}

void sb_emit(sb_sim *sim, sb_executor *executor) {
    uint64_t elapsed = sim->now - sim->began;
    for (size_t source = 0; source < sim->program->emitters.count; source++) {
        const sb_emitter *emitter = sim->program->sources[source];
        sb_shot shot = {.source = (uint32_t)source};
        shot.count = count_is_due(sim, source, elapsed) ? take_count(sim, source) : 0;
        shot.count += take_flow(sim, source, time_flowing(emitter, elapsed));
        if (shot.count) {
            sb_spawn(sim, &shot, 1, executor);
        }
    }
}
