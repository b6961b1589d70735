/* A save is two errands: a copy of the world between two ticks, and then, while the room goes on,
 * its compression and storing. */
#include "base/memory.h"
#include "core/engine_state.h"
#include "core/save.h"

typedef struct sb_saving {
    sb_errand errand;
    sb_engine *engine;
    sb_saver saver;
    bool begun, failed;
    sb_recipe *recipe;
    sb_scene *scene;
    sb_save save;
    sb_buffer plain, packed;
    sb_error error;
} saving;

bool sb_engine_save(sb_room *room, sb_saver saver) {
    sb_engine *engine = room->state;
    saving *work = room->stage && !engine->saving ? sb_alloc(1, sizeof *work) : NULL;
    if (work) {
        *work = (saving){.engine = engine, .saver = saver};
        engine->saving = work;
    }
    return work;
}

static void conclude(saving *work) {
    sb_room *room = work->engine->room;
    work->engine->saving = NULL;
    room->server->metrics.saves += !work->failed;
    room->server->metrics.failed_saves += work->failed && !room->closed;
    work->saver.done(work->saver.context, room, &work->packed, work->failed ? &work->error : NULL);
    sb_buffer_free(&work->packed);
    sb_recipe_release(work->recipe);
    sb_scene_release(work->scene);
    sb_free(work);
}

void sb_engine_cancel_save(sb_engine *engine) {
    if (engine->saving) {
        engine->saving->failed = !sb_fail(&engine->saving->error, "the room has closed");
        conclude(engine->saving);
    }
}

static void pack_and_store(sb_errand *errand, sb_executor *executor) {
    (void)executor;
    saving *work = SB_CONTAINER(errand, saving, errand);
    work->failed = !sb_save_pack(&work->save, &work->plain, &work->packed, &work->error);
    sb_buffer_free(&work->plain);
    if (!work->failed && work->saver.store) {
        work->failed =
            !work->saver.store(work->saver.context, sb_buffer_bytes(&work->packed), &work->error);
    }
}

static void end_storing(sb_errand *errand) {
    saving *work = SB_CONTAINER(errand, saving, errand);
    sb_room *room = work->engine->room;
    conclude(work);
    sb_room_release(room);
}

static void copy_world(sb_errand *errand, sb_executor *executor) {
    (void)executor;
    saving *work = SB_CONTAINER(errand, saving, errand);
    sb_world_save(work->engine->world, &work->plain);
}

static void end_copying(sb_errand *errand) {
    sb_room *room = SB_CONTAINER(errand, saving, errand)->engine->room;
    room->ticking = false;
    *errand = (sb_errand){pack_and_store, end_storing, .blocks = true};
    errand->job.deadline_ns = room->server->now_ns + SB_SECOND; /* Loads go first. */
    sb_server_submit(room->server, errand);
}

bool sb_engine_begin_save(sb_engine *engine) {
    saving *work = engine->saving;
    if (!work || work->begun) {
        return false;
    }
    sb_room *room = engine->room;
    work->begun = true;
    work->recipe = sb_recipe_retain(engine->recipe);
    work->scene = sb_scene_retain(engine->scene);
    work->save = (sb_save){.recipe = sb_recipe_bytes(work->recipe),
                           .yaml = sb_scene_yaml(work->scene),
                           .seed = engine->options.seed,
                           .paused = room->paused};
    work->errand = (sb_errand){copy_world, end_copying};
    work->errand.job.cost_ns = engine->cost_ns;
    work->errand.job.deadline_ns = room->server->now_ns + engine->cost_ns;
    room->ticking = true;
    sb_room_hold(room);
    sb_server_submit(room->server, &work->errand);
    return true;
}
