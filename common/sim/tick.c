#include "sim/tick.h"

#include "base/memory.h"
#include "sim/deferred.h"
#include "sim/fused_step.h"
#include "sim/motion.h"
#include "sim/pack.h"
#include "sim/spawn.h"
#include "sim/sub_emitters.h"

enum {
    BLOCKS_A_SLICE = 24, /* What a thread takes at a time. */
    LEAST_TOP_UP = 32,   /* Less room than this is not worth packing a block in two parts. */
    KIND_RECOUNT_TICKS = 8,
    /* Whoever has looked at every particle may well do so again, so this many ticks defer nothing.
     */
    TICKS_AFTER_A_LOOK = 2,
    /* Children that die on their first step may have children in the same tick, this many deep. */
    GENERATIONS_MAX = 8,
};

typedef struct {
    sb_sim *sim;
    size_t first, slices;
    bool trails;
    bool recording; /* False when there was no memory to note whose spawn requests are whose. */
} block_pass;

/* ---- Updaters ---- */

/* An updater for only some of a block's kinds runs on a copy of its own particles, so that none
 * needs masks. Those that follow one another with the same kinds share the copy. */
typedef struct {
    sb_block *block, *copy;
    sb_kind_set kinds; /* Of the copy; 0 while there is none. */
    uint16_t *home;    /* Where each of its particles is in the block. */
} selection;

static void make_copy(selection *chosen, sb_kind_set kinds) {
    uint64_t others[SB_BLOCK_WORDS], members[SB_BLOCK_WORDS];
    SB_PICK(sb_motion_others)(chosen->block, kinds, others);
    chosen->copy->count = 0;
    SB_PICK(sb_pack_block)(chosen->copy, chosen->block, others);
    chosen->kinds = chosen->copy->kinds = kinds;
    sb_bitmap_invert(others, members);
    uint16_t *home = chosen->home;
    SB_EACH_BIT(i, members) {
        *home++ = (uint16_t)i;
    }
}

static void copy_back(const sb_program *program, const selection *chosen) {
    const uint16_t *home = chosen->home;
    size_t count = chosen->copy->count;
    SB_EACH_COLUMN(column, program->columns) {
        double *to = chosen->block->columns[column];
        const double *from = chosen->copy->columns[column];
        for (size_t i = 0; sb_column_table[column].changes && i < count; i++) {
            to[home[i]] = from[i];
        }
    }
}

/* Returns a block with just the particles of `kinds`, which are among the block's own. */
static sb_block *select_kinds(const sb_program *program, selection *chosen, sb_kind_set kinds) {
    if (chosen->kinds && chosen->kinds != kinds) {
        copy_back(program, chosen);
        chosen->kinds = 0;
    }
    if (kinds == chosen->block->kinds) {
        return chosen->block;
    }
    if (!chosen->kinds) {
        make_copy(chosen, kinds);
    }
    return chosen->copy;
}

static void run_updaters(const sb_sim *sim, sb_block *block, const sb_block *ahead,
                         sb_block *scratch, sb_hits *hits) {
    const sb_program *program = sim->program;
    uint16_t home[SB_BLOCK_CAPACITY];
    selection chosen = {block, scratch, .home = home};
    for (int late = 0; late < 2; late++) {
        for (size_t step = 0; step < program->step_count; step++) {
            const sb_updater *updater = &program->steps[step];
            sb_kind_set kinds = updater->kinds & block->kinds;
            if (!updater->type->step || !kinds || sb_pushes_late(program, updater) != late) {
                continue;
            }
            sb_block *own = select_kinds(program, &chosen, kinds);
            sb_context context = sb_sim_context(sim, step);
            context.ahead = ahead;
            if (kinds & program->colliding) {
                context.hits = hits;
                hits->home = own == block ? NULL : home;
            }
            if (own->count || own == block) {
                updater->type->step(&context, own);
            }
        }
    }
    select_kinds(program, &chosen, block->kinds);
}

static void keep_immortals(const sb_program *program, sb_block *block) {
    for (size_t i = 0; i < block->count; i++) {
        int32_t cycle = program->life_cycles[sb_tag_kind(block->tag[i])];
        block->life[i] += block->life[i] == SB_FOREVER - cycle ? cycle : 0;
    }
}

/* ---- The block pass: each block goes through its whole tick while it is in the cache ---- */

/* Returns how many particles must go. */
static size_t step_block(const block_pass *job, sb_worker *worker, sb_block *block,
                         const sb_block *ahead, sb_block_report *report) {
    const sb_sim *sim = job->sim;
    const sb_program *program = sim->program;
    /* Forgetting the kinds that have died out puts a block back on the kernels' fast paths. */
    if ((block->kinds & (block->kinds - 1)) && sim->now % KIND_RECOUNT_TICKS == 0) {
        block->kinds = SB_PICK(sb_motion_kinds)(block);
    }
    SB_PICK(sb_motion_move)(program, block, ahead);
    sb_hits hits; /* Too large to zero. */
    memset(hits.struck, 0, sizeof hits.struck);
    run_updaters(sim, block, ahead, worker->scratch, &hits);
    size_t removed = SB_PICK(sb_motion_cull)(program, block, ahead, 1, report);
    removed += sb_sub_emitters_note_hits(sim, worker, block, &hits, report);
    if (block->kinds & program->immortal) {
        keep_immortals(program, block);
    }
    if (removed && (block->kinds & program->bursting)) {
        sb_sub_emitters_note(sim, worker, block, report, true);
    }
    if (job->trails && (block->kinds & program->trailing)) {
        sb_sub_emitters_note(sim, worker, block, report, false);
    }
    return removed;
}

/* `previous` if it should take some of a block's `survivors`, or else NULL. It takes all if they
 * fit. If the block is being rewritten anyway it takes what it has room for, which keeps blocks
 * full, unless that would bring it a new kind. */
static sb_block *destination(sb_block *previous, const sb_block *block, size_t survivors,
                             bool rewritten, unsigned lag) {
    if (!previous || !sb_can_take(previous, block->kinds, lag)) {
        return NULL;
    }
    size_t room = SB_BLOCK_CAPACITY - previous->count;
    bool tops_up = rewritten && room >= LEAST_TOP_UP && !(block->kinds & ~previous->kinds);
    return tops_up || survivors <= room ? previous : NULL;
}

static bool defers(const sb_sim *sim) {
    return sim->now >= sim->defers_from;
}

static void advance(const block_pass *job, sb_worker *worker, sb_block *previous, sb_block *block,
                    const sb_block *ahead, sb_block_report *report) {
    const sb_program *program = job->sim->program;
    if (sb_block_forecast(block)->rows && defers(job->sim)) {
        SB_PICK(sb_deferred_skip)(block, report);
        unsigned lag = sb_block_forecast(block)->lag;
        if (block->count && lag == SB_FORECAST_TICKS) {
            previous = destination(previous, block, block->count, true, 0);
            SB_PICK(sb_deferred_catch_up)(program, previous, block, ahead);
        } else if (block->count && sb_is_sparse(block)) {
            previous = destination(previous, block, block->count, true, lag);
            SB_PICK(sb_deferred_compact)(previous, block, ahead);
        }
        return;
    }
    sb_block_forecast(block)->rows = 0;
    if (sb_can_fuse(program, block)) {
        previous = destination(previous, block, block->count + 7, true, 0); /* Whole groups. */
        SB_PICK(sb_fused_step)(program, previous, block, ahead, report);
        return;
    }
    size_t removed = step_block(job, worker, block, ahead, report);
    previous = destination(previous, block, block->count - removed, removed > 0, 0);
    if (removed || previous) {
        SB_PICK(sb_pack_onto)(previous, block, report->removed, ahead);
    }
}

static void prefetch_bytes(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += SB_CACHE_LINE) {
        __builtin_prefetch((const char *)start + offset);
    }
}

/* For a block that will take no more survivors, or NULL. */
static void finish_block(const sb_sim *sim, sb_block *block) {
    if (block && !sb_block_forecast(block)->lag && defers(sim) &&
        sb_can_defer(sim->program, block)) {
        SB_PICK(sb_deferred_forecast)(sim->program, block);
    }
}

static void run_slice(void *context, size_t turn, unsigned worker_index) {
    const block_pass *job = context;
    const sb_store *store = &job->sim->store;
    /* Last first: births and encoding have just left the newest particles in the cache, and
     * encoding will begin with the oldest. */
    size_t index = job->slices - 1 - turn;
    sb_worker *worker = &job->sim->workers[worker_index];
    size_t first = job->first + index * BLOCKS_A_SLICE, first_request = worker->requests.count;
    sb_block *previous = NULL;
    for (size_t b = first, end = SB_MIN(first + BLOCKS_A_SLICE, store->block_count); b < end; b++) {
        sb_block *block = store->blocks[b];
        sb_block_report *report = &store->reports[b];
        const sb_block *ahead = store->blocks[SB_MIN(b + 1, end - 1)];
        /* Neighbours are mostly alike in having a forecast to read, or not. */
        prefetch_bytes(store->blocks[SB_MIN(b + 2, end - 1)],
                       sb_block_forecast(block)->rows
                           ? sizeof(sb_stored_block)
                           : offsetof(sb_stored_block, forecast.last_tick));
        prefetch_bytes(&store->reports[SB_MIN(b + 1, end - 1)], sizeof *report);
        size_t held = previous ? previous->count : 0;
        advance(job, worker, previous, block, ahead, report);
        report->after = (uint32_t)(block->count + (previous ? previous->count - held : 0));
        if (block->count) {
            finish_block(job->sim, previous);
            previous = block;
        }
    }
    finish_block(job->sim, previous);
    if (job->recording) {
        job->sim->slices[index] =
            (sb_slice){worker_index, first_request, worker->requests.count - first_request};
    }
}

/* Moves, updates and compacts the blocks from `first` on, and fills in their reports. The spawn
 * requests of the dead, and with `trails` those of the living, replace the simulation's `children`.
 * The store needs tidying afterwards. */
static void run_block_pass(sb_sim *sim, size_t first, bool trails, sb_executor *executor) {
    size_t slices = (sim->store.block_count - first + BLOCKS_A_SLICE - 1) / BLOCKS_A_SLICE;
    block_pass job = {sim, first, slices, trails,
                      sb_reserve(&sim->slices, &sim->slice_capacity, slices, sizeof(sb_slice))};
    sb_execute(slices > 1 ? executor : NULL, slices, run_slice, &job);
    for (size_t b = first; b < sim->store.block_count; b++) {
        sim->non_finite += sim->store.reports[b].non_finite;
    }
    sb_sub_emitters_collect(sim, job.recording ? slices : 0);
}

/* ---- Catching up for a reader ---- */

static void catch_up_slice(void *context, size_t index, unsigned worker) {
    (void)worker;
    const block_pass *job = context;
    const sb_store *store = &job->sim->store;
    size_t first = job->first + index * BLOCKS_A_SLICE;
    for (size_t b = first, end = SB_MIN(first + BLOCKS_A_SLICE, store->block_count); b < end; b++) {
        if (sb_block_forecast(store->blocks[b])->lag) {
            SB_PICK(sb_deferred_catch_up)
            (job->sim->program, NULL, store->blocks[b], store->blocks[SB_MIN(b + 1, end - 1)]);
        }
    }
}

static void catch_up(const sb_view *view, size_t first, sb_executor *executor) {
    sb_sim *sim = SB_CONTAINER(view, sb_sim, view);
    if (sim->lags && first < view->count) {
        block_pass job = {sim, first ? sb_view_find(view, first) : 0};
        job.slices = (sim->store.block_count - job.first + BLOCKS_A_SLICE - 1) / BLOCKS_A_SLICE;
        sb_execute(job.slices > 1 ? executor : NULL, job.slices, catch_up_slice, &job);
    }
    if (first == 0) {
        sim->lags = false;
        sim->defers_from = SB_MAX(sim->defers_from, sim->now + TICKS_AFTER_A_LOOK);
    }
}

/* ---- The tick ---- */

typedef enum { BEFORE, AFTER, SETTLING } phase;

static void run_hooks(sb_sim *sim, phase when, sb_executor *executor) {
    const sb_store *store = &sim->store;
    sb_system_view all = {store->blocks, store->block_count,         store->count,    executor,
                          &sim->lines,   sim->view.fixed_line_count, &sim->overflowed};
    sim->lines.size = sim->view.fixed_line_count * sizeof(sb_line);
    sim->lines.failed = false;
    for (size_t step = 0; step < sim->program->step_count; step++) {
        const sb_updater_class *type = sim->program->steps[step].type;
        sb_context context = sb_sim_context(sim, step);
        if (when == BEFORE && type->before) {
            type->before(&context, &all);
        } else if (when != BEFORE && type->after) {
            type->after(&context, &all, when == SETTLING);
        }
    }
}

static void draw_fixed_lines(sb_sim *sim) {
    sb_buffer_clear(&sim->lines);
    for (size_t step = 0; step < sim->program->step_count; step++) {
        const sb_updater_class *type = sim->program->steps[step].type;
        if (type->draw_fixed) {
            sb_context context = sb_sim_context(sim, step);
            type->draw_fixed(&context, &sim->lines);
        }
    }
    sim->view.fixed_line_count = sim->lines.size / sizeof(sb_line);
    sim->starved |= sim->lines.failed;
}

/* A roomful for the emitters, and another for children that take their places. */
static void refill_births(sb_sim *sim) {
    sim->births_left = 2 * SB_MIN(sim->max_particles, SIZE_MAX / 2);
}

static void publish(sb_sim *sim) {
    sb_view *view = &sim->view;
    view->catch_up = catch_up;
    view->tick = sim->now++;
    view->count = sim->store.count;
    view->block_count = sim->store.block_count;
    view->blocks = (const sb_block *const *)sim->store.blocks;
    view->lines = (const sb_line *)sim->lines.data;
    view->line_count = sim->lines.size / sizeof(sb_line);
    view->events = sim->events.items;
    view->event_count = sim->events.count;
    sim->events.count = sim->shot_work = sim->native_draws = 0;
    refill_births(sim);
    sim->tags = sb_sim_random(sim, SB_STREAM_TAGS, 0);
}

static void start_epoch(sb_view *view) {
    view->epoch++;
    view->previous_count = view->survivor_count = 0;
}

void sb_sim_settle(sb_sim *sim) {
    sim->now = sim->view.tick;
    sb_store_tidy(&sim->store, 0);
    uint64_t overflowed = sim->overflowed;
    draw_fixed_lines(sim);
    run_hooks(sim, SETTLING, NULL);
    sim->starved |= sim->overflowed != overflowed; /* It is how hooks report a shortage. */
    start_epoch(&sim->view);
    publish(sim);
}

void sb_sim_begin(sb_sim *sim) {
    sim->now = sim->view.tick;
    refill_births(sim);
    sim->settling = true;
    sb_emit(sim, 0, NULL);
    sim->settling = false;
    sb_sim_settle(sim);
}

void sb_sim_clear(sb_sim *sim) {
    sb_store_clear(&sim->store);
    sim->emitted.count = sim->events.count = 0;
    sb_sim_settle(sim);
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
static void record_removals(sb_sim *sim) {
    sb_view *view = &sim->view;
    size_t count = view->count, words = count / 64 + SB_BLOCK_WORDS + 1;
    if (!sb_reserve(&sim->removed, &sim->removed_capacity, words, sizeof(uint64_t)) ||
        !sb_reserve(&sim->removed_early, &sim->early_capacity, words, sizeof(uint64_t))) {
        start_epoch(view);
        return;
    }
    sim->removed[0] = sim->removed_early[0] = 0;
    size_t at = 0, survivors = 0;
    for (const sb_block_report *report = sim->store.reports; at < count; at += report++->before) {
        splice(sim->removed, at, report->removed);
        splice(sim->removed_early, at, report->removed_early);
        survivors +=
            report->before <= count - at ? report->after : sb_block_report_left(report, count - at);
    }
    uint64_t within = ((uint64_t)1 << count % 64) - 1;
    sim->removed[count / 64] &= within;
    sim->removed_early[count / 64] &= within;
    view->removed = sim->removed;
    view->removed_early = sim->removed_early;
    view->previous_count = count;
    view->survivor_count = survivors;
}

/* Makes and steps the children that a pass left, then theirs. */
static void spawn_children(sb_sim *sim, sb_executor *executor) {
    for (int generation = 0; sim->children.count; generation++) {
        size_t first_block = sim->store.block_count;
        /* The last block's particles have had their step, so children start another. */
        if (generation == GENERATIONS_MAX || !sb_store_grow(&sim->store)) {
            sim->births_left = 0;
        }
        sb_spawn(sim, sim->children.items, sim->children.count, executor);
        run_block_pass(sim, first_block, false, executor);
        sb_store_tidy(&sim->store, first_block);
    }
}

void sb_sim_tick(sb_sim *sim, const sb_pointer_state *pointers, size_t pointer_count,
                 sb_executor *executor) {
    if (!sb_sim_reserve_workers(sim, sb_executor_workers(executor))) {
        executor = NULL;
    }
    sim->lags = defers(sim);
    sim->pointers = pointers;
    sim->pointer_count = pointer_count;
    sb_emit(sim, 1, executor);
    run_hooks(sim, BEFORE, executor);
    run_block_pass(sim, 0, true, executor);
    record_removals(sim);
    sb_emitted_ranges_follow(&sim->emitted, sim->store.reports);
    sb_store_tidy(&sim->store, 0);
    spawn_children(sim, executor);
    run_hooks(sim, AFTER, executor);
    sb_store_trim(&sim->store);
    sim->pointer_count = 0;
    publish(sim);
}
