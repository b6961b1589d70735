/* Footage from a recording. Its ticks keep the first scene's rate throughout, so a frame that the
 * recorder missed is filled by the one before, and a movie keeps real time. */
#include "base/clock.h"
#include "base/memory.h"
#include "export/footage.h"

typedef struct {
    sb_footage footage;
    sb_recording *recording;
    double tick_ns;
} recording_footage;

static bool reach(sb_footage *footage, uint64_t tick, bool look, sb_error *error) {
    recording_footage *self = SB_CONTAINER(footage, recording_footage, footage);
    if (!look) {
        return true;
    }
    double time_ns = fmin((tick + 0.5) * self->tick_ns, 0x1p63);
    if (!sb_recording_seek(self->recording, (uint64_t)time_ns, error)) {
        return false;
    }
    footage->stage = &sb_recording_welcome(self->recording)->stage;
    footage->frame = sb_recording_frame(self->recording);
    return footage->frame || sb_fail_memory(error);
}

static void close_recording(sb_footage *footage) {
    sb_free(SB_CONTAINER(footage, recording_footage, footage));
}

sb_footage *sb_footage_of_recording(sb_recording *recording, sb_error *error) {
    recording_footage *self = sb_alloc(1, sizeof *self);
    if (!self) {
        sb_fail_memory(error);
        return NULL;
    }
    const sb_stage *stage = &sb_recording_welcome(recording)->stage;
    double tick_ns = SB_SECOND / stage->rate;
    double last_tick = fmin(round(sb_recording_tell(recording).duration_ns / tick_ns), INT32_MAX);
    *self = (recording_footage){
        {stage, NULL, (uint64_t)last_tick, reach, close_recording}, recording, tick_ns};
    return &self->footage;
}
