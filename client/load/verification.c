#include "load/verification.h"

#include <stdlib.h>

#include "base/memory.h"
#include "platform/clock.h"

#define PATIENCE_NS (5 * SB_SECOND)

typedef struct {
    sb_connection *connection;
    sb_follower *follower;
    const sb_frame *frame;
    bool done;
} plain_viewer;

static bool colors_agree(sb_color a, sb_color b) {
    return abs(a.r - b.r) <= 2 && abs(a.g - b.g) <= 2 && abs(a.b - b.b) <= 2 && abs(a.a - b.a) <= 2;
}

static bool axes_agree(const float *plain, const float *decoded, size_t count) {
    if (!plain || !decoded) {
        return count == 0 || plain == decoded;
    }
    for (size_t i = 0; i < count; i++) {
        if (plain[i] != decoded[i] && !(fabsf(plain[i] - decoded[i]) <= 0.25F)) {
            return false;
        }
    }
    return true;
}

bool sb_verification_agrees(const sb_frame *plain, const sb_frame *decoded) {
    bool agrees = plain->count == decoded->count && plain->total == decoded->total;
    for (size_t axis = 0; agrees && axis < 3; axis++) {
        agrees = axes_agree(plain->position[axis], decoded->position[axis], plain->count);
    }
    for (size_t i = 0; agrees && i < plain->count; i++) {
        agrees = colors_agree(plain->color[i], decoded->color[i]);
    }
    return agrees;
}

static void disconnect(plain_viewer *self) {
    sb_connection_leave(self->connection);
    self->connection = NULL;
    self->done = true;
}

static void on_message(void *user, const sb_message *message, sb_bytes body) {
    plain_viewer *self = user;
    if (message->type == SB_MSG_FRAME) {
        sb_follower_take(self->follower, message->type, body, NULL);
        self->frame = sb_follower_frame(self->follower);
        disconnect(self);
    }
}

static void on_outage(void *user, const sb_outage *outage) {
    (void)outage;
    disconnect(user);
}

static bool take_next(sb_bot *bot, sb_splitter *splitter, sb_bytes *rest) {
    sb_bytes body;
    if (sb_follower_inputs(bot->follower)) {
        return sb_follower_step(bot->follower, NULL) == SB_FOLLOWED_FRAME;
    }
    return !bot->backlog->failed && !sb_splitter_next(splitter, rest, &body, NULL) && body.data &&
           sb_follower_take(bot->follower, SB_MSG_FRAME, body, NULL) == SB_FOLLOWED_FRAME;
}

/* Decodes the backlog up to the plain frame's tick. A bot that skipped it has nothing to show. */
static void compare(sb_bot *bot, const sb_frame *plain, sb_load_result *result) {
    sb_splitter splitter = {SIZE_MAX, SB_DEPTH_MOST};
    sb_bytes rest = sb_buffer_bytes(bot->backlog);
    while (take_next(bot, &splitter, &rest)) {
        const sb_frame *header = sb_follower_header(bot->follower);
        if (header->tick > plain->tick) {
            break;
        }
        bool matches = header->tick == plain->tick && header->tier == plain->tier;
        const sb_frame *decoded = matches ? sb_follower_frame(bot->follower) : NULL;
        result->compared_frames += decoded != NULL;
        result->mismatched_frames += decoded && !sb_verification_agrees(plain, decoded);
    }
}

static bool is_settled(const plain_viewer *self, const sb_bot *bots, size_t count) {
    for (size_t i = 0; self->frame && i < count; i++) {
        if (bots[i].backlog && bots[i].connection && bots[i].tick < self->frame->tick) {
            return false;
        }
    }
    return self->done;
}

/* In a cluster, the node that the user named may be gone by now. */
static sb_address present_address(const sb_crowd *crowd, const sb_bot *bots, size_t count) {
    const sb_bot *newest = NULL;
    for (size_t i = 0; i < count; i++) {
        if (bots[i].connection && (!newest || bots[i].frame_ns > newest->frame_ns)) {
            newest = &bots[i];
        }
    }
    return newest ? *sb_connection_address(newest->connection) : crowd->address;
}

void sb_verification_run(sb_crowd *crowd, sb_bot *bots, size_t count, sb_load_result *result) {
    plain_viewer self = {.follower = sb_follower_new((sb_follower_options){0})};
    sb_buffer *backlogs = sb_alloc(count, sizeof *backlogs);
    sb_hello hello = {.token = crowd->token, .max_particles = crowd->plan->max_particles};
    if (self.follower && backlogs) {
        self.connection = sb_connection_open(
            crowd->loop,
            &(sb_connection_options){present_address(crowd, bots, count), hello, .user = &self,
                                     .on_message = on_message, .on_outage = on_outage});
    }
    for (size_t i = 0; self.connection && i < count; i++) {
        bots[i].backlog = bots[i].verifies ? &backlogs[i] : NULL;
    }
    self.done = !self.connection;
    for (uint64_t end_ns = sb_clock_now_ns() + PATIENCE_NS;
         !is_settled(&self, bots, count) && sb_clock_now_ns() < end_ns;) {
        uv_run(crowd->loop, UV_RUN_ONCE);
    }
    disconnect(&self);
    for (size_t i = 0; backlogs && i < count; i++) {
        if (self.frame && bots[i].backlog) {
            compare(&bots[i], self.frame, result);
        }
        bots[i].backlog = NULL;
        sb_buffer_free(&backlogs[i]);
    }
    sb_free(backlogs);
    sb_follower_free(self.follower);
}
