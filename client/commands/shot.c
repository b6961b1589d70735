/* `skyburst shot`: one frame of a room as a picture. It first watches for a moment, since trails
 * come from the frames before. */
#include "base/clock.h"
#include "base/log.h"
#include "base/pool.h"
#include "command.h"
#include "net/connection.h"
#include "trace/tracer.h"
#include "wire/decoder.h"

enum { EXPOSURE_MS = 700, FRAME_PATIENCE_MS = 10000, DAMAGED_KEYS_MAX = 3 };

typedef struct {
    const char *output;
    sb_picture_choice picture;
    bool raytrace;
    sb_trace_quality quality;
} choices;

static const sb_option tracing_options[] = {
    {"raytrace", SB_OPTION_FLAG, offsetof(choices, raytrace),
     .help = "Draw the particles as spheres, with shadows and reflections."},
    {"quality", SB_OPTION_GROUP, offsetof(choices, quality), .group = sb_trace_options},
    {0},
};

static const sb_option options[] = {
    {"output", SB_OPTION_TEXT, offsetof(choices, output), "FILE", "The .png or .bmp to write.",
     .letter = 'o'},
    {"picture", SB_OPTION_GROUP, offsetof(choices, picture), .group = sb_picture_options},
    {"tracing", SB_OPTION_GROUP, .help = "Ray tracing", .group = tracing_options},
    {0},
};

static const sb_usage usage = {"skyburst shot", "[ADDR] -o FILE",
                               "Saves one frame of a room, with every particle, as a picture.",
                               options, .max_operands = 1};

typedef struct {
    choices chosen;
    uv_timer_t timer;
    sb_connection *connection;
    sb_decoder *decoder;
    sb_renderer *renderer;
    sb_camera camera;
    sb_drawing drawing; /* Its frame is NULL until there is a good one. */
    uint64_t last_tick, last_ns;
    unsigned damaged_keys;
    bool saved;
    sb_error error;
} shoot;

static void stop(shoot *self) {
    sb_connection_close(self->connection);
    uv_close((uv_handle_t *)&self->timer, NULL);
}

static bool save_traced(shoot *self) {
    sb_pool *pool = sb_pool_new(sb_pool_default_threads(), &self->error);
    if (!pool) {
        return false;
    }
    sb_tracer *tracer = sb_tracer_new();
    sb_fail_memory(&self->error);
    const sb_image *image = tracer ? sb_tracer_draw(tracer, &self->drawing, &self->chosen.quality,
                                                    sb_pool_executor(pool), &self->error)
                                   : NULL;
    bool saved = image && sb_image_save(image, self->chosen.output, &self->error);
    sb_tracer_free(tracer);
    sb_pool_free(pool);
    return saved;
}

static bool save_drawn(shoot *self) {
    sb_image image = {0};
    bool saved = sb_renderer_draw(self->renderer, &self->drawing, &image, &self->error) &&
                 sb_image_save(&image, self->chosen.output, &self->error);
    sb_image_free(&image);
    return saved;
}

/* Saves the newest frame. Without one, the error that is already set stands. */
static void finish(shoot *self) {
    if (self->drawing.frame) {
        self->saved = self->chosen.raytrace ? save_traced(self) : save_drawn(self);
    }
    stop(self);
}

static void on_timer(uv_timer_t *timer) {
    finish(timer->data);
}

static void await_frame(shoot *self) {
    self->drawing.frame = NULL;
    uv_timer_start(&self->timer, on_timer, FRAME_PATIENCE_MS, 0);
}

static void on_welcome(shoot *self) {
    const sb_stage *stage = &sb_connection_welcome(self->connection)->stage;
    self->camera = sb_camera_chosen(stage, &self->chosen.picture.camera);
    self->drawing = (sb_drawing){stage, .camera = &self->camera};
    sb_picture_size(self->chosen.picture.size, stage, &self->drawing.width, &self->drawing.height,
                    NULL);
    sb_renderer_forget(self->renderer);
    sb_fail(&self->error, "the room sent no frame in %d seconds", FRAME_PATIENCE_MS / 1000);
    await_frame(self);
}

static void on_damage(shoot *self, sb_bytes body, const sb_error *why) {
    sb_frame header;
    bool was_key = !sb_frame_peek(body, &header, NULL) || header.key;
    if (!self->drawing.frame && !was_key) {
        return;
    }
    self->error = *why;
    await_frame(self);
    sb_message message = sb_message_new(SB_MSG_VIEW);
    message.view.key = true;
    sb_connection_send(self->connection, &message);
    if (++self->damaged_keys == DAMAGED_KEYS_MAX) {
        finish(self);
    }
}

static void on_frame(shoot *self, sb_bytes body) {
    sb_error why;
    const sb_frame *frame = NULL;
    if (sb_decoder_read(self->decoder, body, &why)) {
        frame = sb_decoder_frame(self->decoder);
        sb_fail_memory(&why);
    }
    if (!frame) {
        on_damage(self, body, &why);
        return;
    }
    if (!self->drawing.frame) {
        unsigned lead_in = self->chosen.raytrace ? 0 : sb_renderer_lead_in(self->drawing.stage);
        self->last_tick = frame->tick + lead_in;
        self->last_ns = sb_clock_now_ns() + EXPOSURE_MS * SB_MILLISECOND;
        uv_timer_start(&self->timer, on_timer, EXPOSURE_MS, 0);
    }
    self->drawing.frame = frame;
    if (frame->tick >= self->last_tick || sb_clock_now_ns() >= self->last_ns ||
        !sb_renderer_expose(self->renderer, &self->drawing, NULL)) {
        finish(self);
    }
}

static void on_message(void *user, const sb_message *message, sb_bytes body) {
    shoot *self = user;
    if (message->type == SB_MSG_WELCOME) {
        on_welcome(self);
    } else if (message->type == SB_MSG_FRAME && self->drawing.stage) {
        on_frame(self, body);
    }
}

static void on_outage(void *user, const sb_outage *outage) {
    shoot *self = user;
    sb_fail(&self->error, "%s", outage->reason);
    finish(self);
}

static bool take(shoot *self, const sb_address *address) {
    uv_loop_t loop;
    int status = uv_loop_init(&loop);
    if (status < 0) {
        return sb_fail(&self->error, "cannot start: %s", uv_strerror(status));
    }
    uv_timer_init(&loop, &self->timer);
    self->timer.data = self;
    self->decoder = sb_decoder_new();
    self->renderer = sb_renderer_new();
    sb_hello hello = sb_message_new(SB_MSG_HELLO).hello;
    hello.token = sb_connection_token();
    hello.encoding = SB_ENCODING_DELTA;
    if (self->decoder && self->renderer) {
        self->connection = sb_connection_open(
            &loop, &(sb_connection_options){*address, hello, .quiet = true, .user = self,
                                            .on_message = on_message, .on_outage = on_outage});
    }
    if (!self->connection) {
        sb_fail_memory(&self->error);
        stop(self);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    sb_renderer_free(self->renderer);
    sb_decoder_free(self->decoder);
    return self->saved;
}

static bool check(const choices *chosen, sb_error *error) {
    int width, height;
    if (!chosen->output) {
        return sb_fail(error, "name the picture with -o FILE");
    }
    if (!sb_image_can_save(chosen->output)) {
        return sb_fail(error, "-o takes a .png or a .bmp, not \"%s\"", chosen->output);
    }
    return sb_picture_size(chosen->picture.size, NULL, &width, &height, error);
}

static int run(int argc, char **argv) {
    shoot self = {.chosen = {.picture = SB_PICTURE_UNCHOSEN, .quality = SB_TRACE_DEFAULTS}};
    sb_texts operands;
    sb_address address;
    int status;
    if (!sb_options_parse(&usage, argc, argv, &self.chosen, &operands, &status)) {
        return status;
    }
    if (!check(&self.chosen, &self.error) ||
        !sb_address_parse(&address, operands.count ? operands.items[0] : NULL, &self.error)) {
        return sb_complain(usage.program, SB_EXIT_USAGE, "%s", self.error.message);
    }
    return take(&self, &address)
               ? SB_EXIT_DONE
               : sb_complain(usage.program, SB_EXIT_FAILED, "%s", self.error.message);
}

const sb_command sb_command_shot = {"shot", "Save one frame of a room as a picture.", run};
