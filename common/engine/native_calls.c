#include "engine/native_calls.h"

#include "sim/spawn.h"

typedef struct {
    sb_native_room room;
    sb_sim *sim;
} call;

/* The scene's kinds are those of sb_kind, in its order. */
static sb_result add(sb_native_room *room, sb_particle particle) {
    sb_sim *sim = SB_CONTAINER(room, call, room)->sim;
    sb_addition addition = {particle.x,
                            particle.y,
                            NAN,
                            particle.dx,
                            particle.dy,
                            .radius = NAN,
                            .mass = NAN,
                            .lifetime = particle.lifetime,
                            .color = particle.color};
    sb_result result = (size_t)particle.kind < sim->program->kinds.count
                           ? sb_sim_add(sim, (int)particle.kind, &addition)
                           : SB_REJECTED;
    room->count = sim->store.count;
    return result;
}

static double draw_random(sb_native_room *room, double low, double high) {
    sb_sim *sim = SB_CONTAINER(room, call, room)->sim;
    sb_random stream = sb_random_fork(sb_sim_random(sim, SB_STREAM_NATIVE, 0), sim->now);
    return sb_random_between(stream, sim->native_draws++, low, high);
}

static call begin_call(sb_sim *sim) {
    const double *extent = sim->program->extent;
    return (call){{extent[0], extent[1], sim->now, sim->store.count, add, draw_random}, sim};
}

void sb_native_tick(sb_sim *sim) {
    if (sim->program->native) {
        call made = begin_call(sim);
        sim->program->native->tick(&made.room);
    }
}

void sb_native_point(sb_sim *sim, const sb_pointer_state *pointer, sb_trigger when) {
    const sb_native_scene *code = sim->program->native;
    if (!code) {
        return;
    }
    void (*const handlers[])(sb_native_room *, sb_native_pointer) = {code->on_move, code->on_press,
                                                                     code->on_hold};
    if (handlers[when]) {
        call made = begin_call(sim);
        handlers[when](&made.room,
                       (sb_native_pointer){pointer->player, pointer->at.x, pointer->at.y});
    }
}
