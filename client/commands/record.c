/* skyburst record: writes a room's frames to a file. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "base/options.h"
#include "command.h"
#include "net/connection.h"
#include "wire/recorder.h"

#define PROGRAM "skyburst record"

typedef struct {
    const char *output;
    double seconds;
    int64_t max_particles;
} choices;

static const sb_option options[] = {
    {"output", SB_OPTION_TEXT, offsetof(choices, output), "FILE",
     "The file to write, or - for standard output.", .letter = 'o'},
    {"seconds", SB_OPTION_NUMBER, offsetof(choices, seconds), "S",
     "Stop this long after the first frame. Default: go on until interrupted.", 0.001, 1e9},
    {"max-particles", SB_OPTION_INTEGER, offsetof(choices, max_particles), "N",
     "Record a thinner frame when the room holds more. Default: every particle.", 1, INT32_MAX},
    {0},
};

static const sb_usage usage = {
    .program = PROGRAM,
    .arguments = "[ADDR] -o FILE",
    .about = "Records a room, for `skyburst play`, `render` and `dump --file`. Ctrl-C ends the "
             "recording. One that is cut short in any other way still plays up to its last frame.",
    .options = options,
    .max_operands = 1,
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct {
    choices chosen;
    sb_connection *connection;
    uv_timer_t timer;
    uv_signal_t signals[SB_COUNT(stop_signals)];
    FILE *stream;
    sb_recorder *recorder;
    bool awaits_key, broken;
    int status;
} session;

static void stop(session *self) {
    sb_connection_close(self->connection);
    self->connection = NULL;
    uv_close((uv_handle_t *)&self->timer, NULL);
    for (size_t i = 0; i < SB_COUNT(stop_signals); i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
    }
}

static void fail_to_write(session *self, const char *why) {
    self->broken = true;
    self->status = sb_complain(PROGRAM, SB_EXIT_FAILED, "%s: %s", self->chosen.output, why);
}

static void on_timer(uv_timer_t *timer) {
    stop(timer->data);
}

static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    stop(handle->data);
}

/* Not before the server has let us in, so that a wrong address costs no earlier recording. */
static bool open_output(session *self, sb_error *error) {
    const char *path = self->chosen.output;
    self->stream = strcmp(path, "-") == 0 ? stdout : fopen(path, "wbe");
    if (!self->stream) {
        return sb_fail(error, "%s", strerror(errno));
    }
    self->recorder = sb_recorder_new(self->stream);
    return self->recorder || sb_fail_memory(error);
}

static sb_recorded take_frame(session *self, sb_bytes body, sb_error *error) {
    sb_recorded result = sb_recorder_frame(self->recorder, body, error);
    if (result == SB_RECORDED_NOTHING && !self->awaits_key) {
        sb_complain(PROGRAM, SB_EXIT_DONE, "%s; asking for a key frame", error->message);
        sb_message request = sb_message_new(SB_MSG_VIEW);
        request.view.key = true;
        sb_connection_send(self->connection, &request);
    }
    self->awaits_key = result == SB_RECORDED_NOTHING;
    if (result == SB_RECORDED && sb_recorder_tell(self->recorder).frames == 1 &&
        self->chosen.seconds > 0) {
        uv_timer_start(&self->timer, on_timer, (uint64_t)(self->chosen.seconds * 1000), 0);
    }
    return result;
}

static void on_message(void *user, const sb_message *message, sb_bytes body) {
    session *self = user;
    sb_error error;
    bool well = true;
    if (message->type == SB_MSG_WELCOME) {
        well = (self->recorder || open_output(self, &error)) &&
               sb_recorder_welcome(self->recorder, body, &error) == SB_RECORDED;
    } else if (message->type == SB_MSG_FRAME && self->recorder) {
        well = take_frame(self, body, &error) != SB_RECORDED_FAILED;
    }
    if (!well) {
        fail_to_write(self, error.message);
        stop(self);
    }
}

static void on_outage(void *user, const sb_outage *outage) {
    session *self = user;
    bool lacks_token = outage->code == SB_CODE_UNAUTHORIZED && !sb_connection_token();
    self->status = sb_complain(PROGRAM, SB_EXIT_FAILED, "%s%s", outage->reason,
                               lacks_token ? "; set SKYBURST_TOKEN" : "");
    stop(self);
}

static void finish(session *self) {
    sb_error error;
    if (self->recorder && !self->broken && !sb_recorder_finish(self->recorder, &error)) {
        fail_to_write(self, error.message);
    }
    if (self->stream && self->stream != stdout && fclose(self->stream) != 0 && !self->broken) {
        fail_to_write(self, strerror(errno));
    }
    sb_recorder_totals totals =
        self->recorder ? sb_recorder_tell(self->recorder) : (sb_recorder_totals){0};
    if (totals.frames > 0 && !self->broken) {
        sb_complain(PROGRAM, SB_EXIT_DONE, "%s: %" PRIu64 " frames, %.1f s, %.2f MB",
                    self->chosen.output, totals.frames, (double)totals.time_ns / 1e9,
                    (double)totals.bytes / 1e6);
    } else if (self->status == SB_EXIT_DONE) {
        self->status = sb_complain(PROGRAM, SB_EXIT_FAILED, "stopped before the first frame");
    }
    sb_recorder_free(self->recorder);
}

static int record(session *self, const sb_address *address) {
    uv_loop_t loop;
    int failure = uv_loop_init(&loop);
    if (failure) {
        return sb_complain(PROGRAM, SB_EXIT_FAILED, "%s", uv_strerror(failure));
    }
    signal(SIGXFSZ, SIG_IGN); /* So that a size limit reads as an error, like a full disk. */
    uv_timer_init(&loop, &self->timer);
    self->timer.data = self;
    for (size_t i = 0; i < SB_COUNT(stop_signals); i++) {
        uv_signal_init(&loop, &self->signals[i]);
        self->signals[i].data = self;
        uv_signal_start(&self->signals[i], on_signal, stop_signals[i]);
    }
    sb_connection_options link = {.address = *address,
                                  .hello = {.token = sb_connection_token(),
                                            .encoding = SB_ENCODING_DELTA,
                                            .max_particles = self->chosen.max_particles},
                                  .quiet = true,
                                  .user = self,
                                  .on_message = on_message,
                                  .on_outage = on_outage};
    self->connection = sb_connection_open(&loop, &link);
    if (!self->connection) {
        self->status = sb_complain(PROGRAM, SB_EXIT_FAILED, "out of memory");
        stop(self);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    finish(self);
    return self->status;
}

static int run(int argc, char **argv) {
    session self = {0};
    sb_texts operands;
    int status;
    if (!sb_options_parse(&usage, argc, argv, &self.chosen, &operands, &status)) {
        return status;
    }
    sb_address address;
    sb_error error;
    if (!sb_address_parse(&address, operands.count ? operands.items[0] : NULL, &error)) {
        return sb_complain(PROGRAM, SB_EXIT_USAGE, "%s", error.message);
    }
    if (!self.chosen.output) {
        return sb_complain(PROGRAM, SB_EXIT_USAGE, "say where to write with -o FILE");
    }
    if (strcmp(self.chosen.output, "-") == 0 && isatty(STDOUT_FILENO)) {
        return sb_complain(PROGRAM, SB_EXIT_USAGE, "a recording is not text: redirect the output");
    }
    return record(&self, &address);
}

const sb_command sb_command_record = {"record", "Record a room to a file", run};
