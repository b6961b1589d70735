#include "wire/delta/composer.h"

/* Up to this many births a frame, the shortest coding is worth looking for. */
enum { FEW_BIRTHS = 2 * SB_RECORD_MOST };

/* What the threads share while they fill a batch. */
typedef struct {
    sb_cast cast;
    const sb_model *model;
    const sb_swarm *before, *after; /* The replica. */
    sb_batch *batch;
    unsigned ticks, steps, tries;
} job;

static unsigned tries_for(size_t births) {
    return SB_TRY_RUNS | (births <= FEW_BIRTHS ? SB_TRY_RICE | SB_TRY_HARD : 0);
}

static sb_swarm gather(const job *work, const sb_piece *piece, sb_field_set fields,
                       sb_record_room *room) {
    return sb_cast_gather(work->cast, piece, work->model->fields & fields, room);
}

/* Kernels run past the end of what they write, so a piece is worked on apart and then copied. */
static void keep(const job *work, const sb_piece *piece, const sb_swarm *replica) {
    if (work->after) {
        sb_swarm place = sb_swarm_slice(work->after, SB_FIELDS_ALL, piece->first, piece->count);
        sb_swarm_copy(&place, replica);
    }
}

static void correct(const job *work, sb_piece *piece, const sb_swarm *replica,
                    const sb_swarm *truth) {
    piece->unfit =
        !sb_record_write_corrections(&piece->records, work->model, replica, truth, piece->first);
    keep(work, piece, replica);
}

static void compose_births(const job *work, sb_piece *piece) {
    sb_record_room rooms[2];
    const sb_model *model = work->model;
    sb_swarm truth = gather(work, piece, SB_FIELDS_ALL, &rooms[0]);
    sb_swarm replica = sb_record_swarm(&rooms[1], model->fields & SB_FIELDS_MOTION, piece->count);
    sb_units units;
    piece->unfit = !SB_PICK(sb_record_units)(model, &truth, work->steps, &units);
    SB_PICK(sb_predict_quantise)(model, &truth, units, &replica);
    sb_record_write_births(&piece->records, &truth, &replica, units, work->tries);
    if (model->corrected) {
        memcpy(replica.kind, truth.kind, truth.count * sizeof *truth.kind);
        memcpy(replica.life, truth.life, truth.count * sizeof *truth.life);
        SB_PICK(sb_predict_place)(model, &replica, units);
        correct(work, piece, &replica, &truth);
    }
}

static void compose_survivors(const job *work, sb_piece *piece) {
    sb_record_room rooms[2];
    sb_swarm old = sb_swarm_slice(work->before, SB_FIELDS_ALL, piece->old_first, piece->old_count);
    sb_swarm replica = sb_record_swarm(&rooms[1], old.present, piece->count);
    const uint64_t *removed = work->cast.roster->early.words + piece->old_first / 64;
    piece->unfit = SB_PICK(sb_predict_advance)(work->model, &old, removed, work->ticks, &replica) !=
                   piece->count;
    if (!piece->unfit) {
        sb_swarm truth = gather(work, piece, SB_FIELDS_MOTION & ~(1 << SB_FIELD_KIND), &rooms[0]);
        correct(work, piece, &replica, &truth);
    }
}

static void delta_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    const job *work = context;
    const sb_roster *roster = work->cast.roster;
    sb_piece *piece = &work->batch->pieces[index];
    if (index == 0) {
        sb_record_write_removals(&piece->records, roster->early.words, roster->sent);
    } else if (piece->old_count > 0) {
        compose_survivors(work, piece);
    } else {
        compose_births(work, piece);
    }
}

bool sb_composer_delta(sb_composer *composer, sb_cast cast, unsigned ticks, size_t survivors,
                       size_t born_from) {
    const sb_model *model = &composer->model;
    size_t count = cast.roster->count, births = count - survivors;
    size_t old_pieces = model->corrected ? sb_pieces_for(cast.roster->sent) : 0;
    if (!sb_batch_begin(&composer->batch, 1 + old_pieces + sb_pieces_for(births))) {
        return false;
    }
    if (model->corrected) {
        composer->spare.count = 0;
        if (!sb_swarm_reserve(&composer->spare, composer->replica.present, count)) {
            return false;
        }
        sb_cast_cut_survivors(cast, composer->batch.pieces + 1);
    }
    sb_cast_cut_from(cast, composer->batch.pieces + 1 + old_pieces, survivors, born_from);
    job work = {
        .cast = cast,
        .model = model,
        .before = &composer->replica,
        .after = &composer->spare,
        .batch = &composer->batch,
        .ticks = ticks,
        .steps = ticks == 1 && model->reversible,
        .tries = tries_for(births),
    };
    sb_execute(cast.executor, composer->batch.count, delta_task, &work);
    composer->fresh = false;
    sb_swarm before = composer->replica;
    composer->replica = composer->spare;
    composer->spare = before;
    return true;
}

/* Runs `task` on a piece for each record's worth of members, after `extra` empty ones. */
static bool run_on_all(job work, size_t extra, sb_task *task) {
    if (!sb_cast_cut(work.cast, work.batch, extra)) {
        return false;
    }
    sb_execute(work.cast.executor, work.batch->count, task, &work);
    return true;
}

static void examine_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    const job *work = context;
    sb_piece *piece = &work->batch->pieces[index];
    sb_record_room room;
    sb_swarm truth = gather(work, piece, SB_FIELDS_MOTION, &room);
    sb_units units;
    piece->unfit = !SB_PICK(sb_record_units)(work->model, &truth, 0, &units);
}

bool sb_composer_could_foresee(sb_composer *composer, sb_cast cast) {
    if (!sb_model_is_foreseeable(cast.view)) {
        return false;
    }
    sb_model model;
    sb_model_describe(&model, cast.view, false);
    job work = {.cast = cast, .model = &model, .batch = &composer->batch};
    return run_on_all(work, 0, examine_task) && sb_batch_is_fit(&composer->batch);
}

static void births_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    const job *work = context;
    compose_births(work, &work->batch->pieces[index]);
}

bool sb_composer_restart(sb_composer *composer, sb_cast cast, bool corrected) {
    sb_model *model = &composer->model;
    sb_model_describe(model, cast.view, corrected);
    composer->fresh = true;
    if (!corrected) {
        sb_swarm_free(&composer->replica);
        sb_swarm_free(&composer->spare);
        return true;
    }
    job work = {
        .cast = cast, .model = model, .after = &composer->replica, .batch = &composer->batch};
    return sb_swarm_reserve(&composer->replica, model->fields & SB_FIELDS_MOTION,
                            cast.roster->count) &&
           run_on_all(work, 0, births_task);
}

/* A joiner must hold the very bits that the replica does, or the corrections would not fit it. */
static void compose_states(const job *work, sb_piece *piece) {
    sb_record_room room;
    sb_swarm state = gather(work, piece, SB_FIELDS_LOOKS, &room);
    sb_swarm motion = sb_swarm_slice(work->before, SB_FIELDS_ALL, piece->first, piece->count);
    memcpy(state.fields, motion.fields, SB_FIELD_SPAN * sizeof *state.fields);
    sb_record_write_states(&piece->records, &state);
}

static void key_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    const job *work = context;
    sb_piece *piece = &work->batch->pieces[index];
    if (index == 0) {
        sb_model_write(work->model, &piece->records);
    } else if (work->before) {
        compose_states(work, piece);
    } else {
        compose_births(work, piece);
    }
}

/* Births are far smaller than states, and at a restart they are what the replica was made from. */
bool sb_composer_key(const sb_composer *composer, sb_cast cast, sb_batch *batch) {
    job work = {.cast = cast,
                .model = &composer->model,
                .before = composer->model.corrected && !composer->fresh ? &composer->replica : NULL,
                .batch = batch,
                .tries = tries_for(cast.roster->count)};
    return run_on_all(work, 1, key_task);
}

void sb_composer_free(sb_composer *composer) {
    sb_swarm_free(&composer->replica);
    sb_swarm_free(&composer->spare);
    sb_batch_free(&composer->batch);
}
