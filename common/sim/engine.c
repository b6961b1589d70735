#include "sim/engine.h"

#include "base/memory.h"
#include "sim/emit.h"
#include "sim/pass.h"
#include "sim/spawn.h"

/* Children that die on their first step may have children in the same tick, this many deep. */
enum { GENERATIONS_MAX = 8 };

static bool allocate_states(sb_engine *engine) {
    const sb_program *program = engine->program;
    engine->sources = sb_alloc(program->source_count, sizeof *engine->sources);
    engine->source_ends = sb_alloc(program->source_count + 1, sizeof *engine->source_ends);
    engine->states = sb_alloc(program->step_count, sizeof *engine->states);
    bool done = engine->sources && engine->source_ends && engine->states;
    for (size_t step = 0; done && step < program->step_count; step++) {
        engine->states[step] = sb_alloc(1, program->steps[step].type->state_size);
        done = engine->states[step] != NULL;
    }
    return done;
}

sb_engine *sb_engine_new(const sb_program *program, uint64_t seed, size_t max_particles) {
    sb_engine *engine = sb_alloc(1, sizeof *engine);
    if (!engine) {
        return NULL;
    }
    engine->program = program;
    engine->seed = seed;
    engine->max_particles = max_particles;
    engine->store.columns = program->columns;
    engine->view = (sb_view){
        .columns = program->columns,
        .shows = program->shows,
        .kind_count = program->kinds.count,
        .styles = program->styles,
        .motions = program->motions,
        .extent = {program->extent[0], program->extent[1], program->extent[2]},
        .bounded = program->edges == SB_EDGES_REMOVE,
    };
    if (!allocate_states(engine) || !sb_pass_prepare(engine, 1)) {
        sb_engine_free(engine);
        return NULL;
    }
    return engine;
}

void sb_engine_free(sb_engine *engine) {
    if (!engine) {
        return;
    }
    for (size_t step = 0; engine->states && step < engine->program->step_count; step++) {
        const sb_updater_class *type = engine->program->steps[step].type;
        if (engine->states[step] && type->release) {
            type->release(engine->states[step]);
        }
        sb_free(engine->states[step]);
    }
    sb_pass_release(engine);
    sb_store_free(&engine->store);
    sb_buffer_free(&engine->lines);
    sb_free(engine->states);
    sb_free(engine->sources);
    sb_free(engine->source_ends);
    sb_free(engine->removed);
    sb_free(engine->removed_early);
    sb_free(engine);
}

sb_context sb_engine_context(const sb_engine *engine, size_t step) {
    const sb_updater *updater = &engine->program->steps[step];
    return (sb_context){
        .program = engine->program,
        .updater = updater,
        .parameters = updater->parameters,
        .state = engine->states[step],
        .tick = engine->now,
        .random = sb_engine_random(engine, SB_STREAM_UPDATERS, step),
        .hands = engine->hands,
        .hand_count = engine->hand_count,
    };
}

typedef enum { BEFORE, AFTER, SETTLING } phase;

static void run_hooks(sb_engine *engine, phase when, sb_executor *executor) {
    const sb_store *store = &engine->store;
    sb_everything all = {store->blocks, store->block_count, store->count,
                         executor,      &engine->lines,     &engine->overflowed};
    sb_buffer_clear(&engine->lines);
    for (size_t step = 0; step < engine->program->step_count; step++) {
        const sb_updater_class *type = engine->program->steps[step].type;
        sb_context context = sb_engine_context(engine, step);
        if (when == BEFORE && type->before) {
            type->before(&context, &all);
        } else if (when != BEFORE && type->after) {
            type->after(&context, &all, when == SETTLING);
        }
    }
}

/* A roomful for the emitters, and another for children that take their places. */
static void refill_births(sb_engine *engine) {
    engine->births_left = 2 * SB_MIN(engine->max_particles, SIZE_MAX / 2);
}

static void publish(sb_engine *engine) {
    sb_view *view = &engine->view;
    view->tick = engine->now++;
    view->count = engine->store.count;
    view->block_count = engine->store.block_count;
    view->blocks = (const sb_block *const *)engine->store.blocks;
    view->lines = (const sb_line *)engine->lines.data;
    view->line_count = engine->lines.size / sizeof(sb_line);
    refill_births(engine);
    engine->tags = sb_engine_random(engine, SB_STREAM_TAGS, 0);
}

static void start_epoch(sb_view *view) {
    view->epoch++;
    view->previous_count = view->survivor_count = 0;
}

void sb_engine_settle(sb_engine *engine) {
    engine->now = engine->view.tick;
    sb_store_tidy(&engine->store, 0);
    run_hooks(engine, SETTLING, NULL);
    start_epoch(&engine->view);
    publish(engine);
}

void sb_engine_begin(sb_engine *engine) {
    engine->now = engine->began = engine->view.tick;
    refill_births(engine);
    sb_emit(engine, NULL);
    sb_engine_settle(engine);
}

/* ORs a block's bits into `bitmap`, which is zeroed and has spare words, from bit `at` on. */
static void splice(uint64_t *bitmap, size_t at, const uint64_t *bits) {
    uint64_t *word = bitmap + at / 64;
    unsigned shift = at % 64;
    uint64_t carry = word[0];
    for (size_t w = 0; w < SB_BLOCK_WORDS; w++) {
        word[w] = carry | bits[w] << shift;
        carry = bits[w] >> 1 >> (63 - shift);
    }
    word[SB_BLOCK_WORDS] = carry;
}

/* Joins the blocks' reports into the view's bitmaps, which leave out what was added since. */
static void record_removals(sb_engine *engine) {
    sb_view *view = &engine->view;
    size_t count = view->count, words = count / 64 + SB_BLOCK_WORDS + 1;
    if (!sb_reserve(&engine->removed, &engine->removed_capacity, words, sizeof(uint64_t)) ||
        !sb_reserve(&engine->removed_early, &engine->early_capacity, words, sizeof(uint64_t))) {
        start_epoch(view);
        return;
    }
    engine->removed[0] = engine->removed_early[0] = 0;
    const sb_block_report *report = engine->store.reports;
    for (size_t at = 0; at < count; at += report++->before) {
        splice(engine->removed, at, report->removed);
        splice(engine->removed_early, at, report->removed_early);
    }
    uint64_t within = ((uint64_t)1 << count % 64) - 1;
    engine->removed[count / 64] &= within;
    engine->removed_early[count / 64] &= within;
    view->removed = engine->removed;
    view->removed_early = engine->removed_early;
    view->previous_count = count;
    view->survivor_count = count - sb_bitmap_count(engine->removed, count / 64 + 1);
}

/* Makes and steps the children that a pass left, then theirs. */
static void raise_children(sb_engine *engine, sb_executor *executor) {

    for (int generation = 0; engine->children.count; generation++) {
        size_t first_block = engine->store.block_count;
        /* The last block's particles have had their step, so children start a block of their own.
         */
        if (generation == GENERATIONS_MAX || !sb_store_grow(&engine->store)) {
            engine->births_left = 0;
        }
        sb_spawn(engine, engine->children.items, engine->children.count, executor);

        sb_pass(engine, first_block, false, executor);
        sb_store_tidy(&engine->store, first_block);
    }
}

void sb_engine_tick(sb_engine *engine, const sb_hand *hands, size_t hand_count,
                    sb_executor *executor) {
    if (!sb_pass_prepare(engine, sb_executor_workers(executor))) {
        executor = NULL;
    }
    engine->hands = hands;
    engine->hand_count = hand_count;
    sb_emit(engine, executor);
    run_hooks(engine, BEFORE, executor);
    sb_pass(engine, 0, true, executor);
    record_removals(engine);
    sb_store_tidy(&engine->store, 0);
    raise_children(engine, executor);
    run_hooks(engine, AFTER, executor);
    sb_store_trim(&engine->store);
    engine->hand_count = 0;
    publish(engine);
}
