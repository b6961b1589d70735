#include "engine/world.h"

#include "base/memory.h"
#include "engine/native_calls.h"
#include "engine/world_state.h"
#include "sim/hash.h"
#include "sim/snapshot.h"
#include "sim/spawn.h"
#include "sim/tick.h"

/* A snapshot is the simulation's (sim/snapshot.h), after the players, the live shots and the show's
 * clock. Each of those has a mark before it, and is left out where there is none. */
static const char show_mark[4] = {'S', 'H', 'O', 'W'};
static const char shots_mark[4] = {'S', 'H', 'O', 'T'};
static const char players_mark[4] = {'P', 'L', 'Y', 'R'};

static sb_world *create(sb_scene *scene, sb_world_options options, sb_error *error) {
    sb_world *world = sb_alloc(1, sizeof *world);
    if (world) {
        world->scene = sb_scene_retain(scene);
        world->sequencer = sb_sequencer_at(0, 1);
        world->sim = sb_sim_new(sb_scene_program(scene), options.seed, options.max_particles);
    }
    if (!world || !world->sim) {
        sb_world_free(world);
        sb_fail_memory(error);
        return NULL;
    }
    return world;
}

sb_world *sb_world_new(sb_scene *scene, sb_world_options options, sb_error *error) {
    sb_world *world = create(scene, options, error);
    if (world) {
        sb_sim_begin(world->sim);
    }
    return world;
}

void sb_world_free(sb_world *world) {
    if (world) {
        sb_players_free(&world->players);
        sb_live_shots_free(&world->shots);
        sb_sim_free(world->sim);
        sb_scene_release(world->scene);
        sb_free(world);
    }
}

sb_bytes sb_world_advance(sb_world *world, const sb_tool_meter *meter, sb_bytes withheld,
                          sb_executor *executor) {
    withheld = sb_players_hold(&world->players, world->sim, meter, withheld);
    sb_native_tick(world->sim);
    sb_live_shots_emit(&world->shots, world->sim, sb_scene_vocabulary(world->scene));
    if (sb_scene_show(world->scene)) {
        sb_sequencer_tick(&world->sequencer, sb_scene_show(world->scene), world->sim);
    }
    sb_sim_tick(world->sim, world->players.pointers, world->players.count, executor);
    sb_players_end_tick(&world->players);
    return withheld;
}

void sb_world_tick(sb_world *world, sb_executor *executor) {
    sb_world_advance(world, &(sb_tool_meter){0}, (sb_bytes){0}, executor);
}

sb_scene *sb_world_scene(const sb_world *world) {
    return world->scene;
}

size_t sb_world_max_particles(const sb_world *world) {
    return world->sim->max_particles;
}

sb_counters sb_world_counters(const sb_world *world) {
    return (sb_counters){world->sim->dropped, world->sim->non_finite, world->sim->overflowed};
}

sb_show_status sb_world_show(const sb_world *world) {
    const sb_show *show = sb_scene_show(world->scene);
    return show ? sb_sequencer_status(&world->sequencer, show, world->sim->program->rate)
                : (sb_show_status){SB_SHOW_NONE};
}

double sb_world_show_elapsed(const sb_world *world) {
    return sb_sequencer_elapsed(&world->sequencer, world->sim->program->rate);
}

/* With no cue in common it may still be an edit, of the only cue or of all their times. Once the
 * show has ended there is no place to lose, and whoever changed every cue will want to see them. */
bool sb_world_keeps_show(const sb_world *world, const sb_scene *next) {
    const sb_show *old = sb_scene_show(world->scene), *new = sb_scene_show(next);
    if (!old || !new) {
        return false;
    }
    bool is_alike = old->cue_count == new->cue_count ||
                    !strcmp(sb_scene_describe(world->scene)->scene, sb_scene_describe(next)->scene);
    return sb_show_overlaps(old, new) ||
           (is_alike && (sb_world_show(world).state != SB_SHOW_ENDED || !new->cue_count));
}

const sb_view *sb_world_view(const sb_world *world) {
    sb_view_catch_up(&world->sim->view, 0, NULL);
    return &world->sim->view;
}

const sb_view *sb_world_deferred_view(const sb_world *world) {
    return &world->sim->view;
}

size_t sb_world_live_shots(const sb_world *world) {
    return world->shots.count;
}

uint64_t sb_world_hash(const sb_world *world) {
    uint64_t hash = sb_players_hash(&world->players, sb_sim_hash(world->sim));
    hash = sb_live_shots_hash(&world->shots, hash);
    return sb_scene_show(world->scene) ? sb_sequencer_hash(&world->sequencer, hash) : hash;
}

void sb_world_save(const sb_world *world, sb_buffer *out) {
    if (world->players.count) {
        sb_buffer_append(out, players_mark, sizeof players_mark);
        sb_players_write(&world->players, world->sim->program, out);
    }
    if (world->shots.count) {
        sb_buffer_append(out, shots_mark, sizeof shots_mark);
        sb_live_shots_write(&world->shots, out);
    }
    if (sb_scene_show(world->scene)) {
        sb_sequencer sequencer = world->sequencer;
        sb_buffer_append(out, show_mark, sizeof show_mark);
        sb_sequencer_code(&sequencer, &(sb_coder){out});
    }
    sb_snapshot_write(world->sim, out);
}

static bool take_mark(sb_coder *coder, const char mark[4]) {
    bool found =
        !coder->invalid && coder->in.rest.size >= 4 && !memcmp(coder->in.rest.data, mark, 4);
    sb_cursor_take(&coder->in, found ? 4 : 0);
    return found;
}

static bool read_snapshot(sb_world *world, sb_bytes saved, sb_error *error) {
    sb_coder coder = {.in = {saved}};
    if ((take_mark(&coder, players_mark) &&
         !sb_players_read(&world->players, world->sim->program, &coder)) ||
        (take_mark(&coder, shots_mark) && !sb_live_shots_read(&world->shots, &coder))) {
        return sb_fail_memory(error);
    }
    if (take_mark(&coder, show_mark)) {
        sb_sequencer_code(&world->sequencer, &coder);
        coder.invalid |= !sb_sequencer_is_sound(&world->sequencer, world->sim->program->rate);
    }
    return coder.invalid
               ? sb_fail(error, "the saved players, shots or show are damaged or cut short")
               : sb_snapshot_read(world->sim, coder.in.rest, error);
}

sb_world *sb_world_restore(sb_scene *scene, size_t max_particles, sb_bytes saved, sb_error *error) {
    sb_world *world = create(scene, (sb_world_options){.max_particles = max_particles}, error);
    if (world && !read_snapshot(world, saved, error)) {
        sb_world_free(world);
        return NULL;
    }
    return world;
}
