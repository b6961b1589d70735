/* Footage from a world that runs in this process. */
#include "base/memory.h"
#include "export/footage.h"
#include "wire/decoder.h"

typedef struct {
    sb_footage footage;
    sb_world *world;
    sb_decoder *decoder;
    sb_executor *executor;
} world_footage;

static bool reach(sb_footage *footage, uint64_t tick, bool look, sb_error *error) {
    world_footage *self = SB_CONTAINER(footage, world_footage, footage);
    while (sb_world_view(self->world)->tick < tick) {
        sb_world_tick(self->world, self->executor);
    }
    footage->frame = look ? sb_decoder_capture(self->decoder, sb_world_view(self->world)) : NULL;
    return !look || footage->frame || sb_fail_memory(error);
}

static void close_world(sb_footage *footage) {
    world_footage *self = SB_CONTAINER(footage, world_footage, footage);
    sb_decoder_free(self->decoder);
    sb_free(self);
}

sb_footage *sb_footage_of_world(sb_world *world, sb_executor *executor, sb_error *error) {
    world_footage *self = sb_alloc(1, sizeof *self);
    sb_decoder *decoder = self ? sb_decoder_new() : NULL;
    if (!decoder) {
        sb_free(self);
        sb_fail_memory(error);
        return NULL;
    }
    const sb_stage *stage = sb_scene_stage(sb_world_scene(world));
    *self =
        (world_footage){{stage, NULL, UINT64_MAX, reach, close_world}, world, decoder, executor};
    return &self->footage;
}
