#include "load/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "load/search.h"
#include "load/verification.h"
#include "platform/clock.h"
#include "platform/pool.h"

enum { STEP_MS = 4, BOTTLENECK_PERCENT = 90, DECODING_THREADS_MOST = 8 };
#define REPORT_NS (250 * SB_MILLISECOND)
#define JOIN_PATIENCE_NS (10 * SB_SECOND)
#define RAMP_SECONDS_EACH 0.002
#define LONGEST_RAMP_SECONDS 3.0
#define LEAST_SETTLE_NS (1200 * SB_MILLISECOND)

static const int stop_signals[] = {SIGINT, SIGTERM};

typedef struct {
    uint64_t wall_ns, cpu_ns, idle_ns, newest_ns;
} moment;

/* The bots are the viewers, then the players, then the stallers. */
typedef struct {
    sb_crowd crowd;
    uv_loop_t loop;
    uv_timer_t step;
    uv_signal_t signals[SB_COUNT(stop_signals)];
    sb_bot *bots;
    size_t count, counted, started;
    const char *phase;
    uint64_t phase_ns, report_ns;
    sb_filling filling;
    bool interrupted, shows_progress;
} trial;

static moment look_at_clocks(trial *self) {
    return (moment){sb_clock_now_ns(), sb_clock_cpu_ns(), uv_metrics_idle_time(&self->loop),
                    self->crowd.newest_ns};
}

static void show_progress(const trial *self, uint64_t now_ns) {
    const sb_load_totals *totals = &self->crowd.totals;
    double seconds = (double)SB_MAX(now_ns - self->phase_ns, 1) / 1e9;
    fprintf(stderr,
            "\r%s %.1f s: %zu/%zu in, %" PRIu64 " particles, %.1f Hz, %" PRIu64 " skipped\x1b[K",
            self->phase, seconds, self->crowd.joined, self->counted,
            totals->room_particles / SB_MAX(totals->newest_frames, 1),
            (double)totals->ticks / seconds, totals->skipped);
}

static void on_step(uv_timer_t *timer) {
    trial *self = SB_CONTAINER(timer, trial, step);
    uint64_t now_ns = sb_clock_now_ns();
    size_t first_player = (size_t)self->crowd.plan->viewers;
    if (first_player > 0 && self->started > 0) {
        sb_bot_act(&self->bots[0], now_ns);
    }
    for (size_t i = first_player; i < self->started; i++) {
        sb_bot_act(&self->bots[i], now_ns);
    }
    if (now_ns >= self->report_ns) {
        self->report_ns = now_ns + REPORT_NS;
        sb_bot_ask_stats(&self->bots[0]);
        if (self->shows_progress) {
            show_progress(self, now_ns);
        }
    }
}

static void on_signal(uv_signal_t *signal, int number) {
    (void)number;
    ((trial *)signal->data)->interrupted = true;
}

static void begin_phase(trial *self, const char *phase) {
    self->phase = phase;
    self->phase_ns = sb_clock_now_ns();
    self->crowd.totals = (sb_load_totals){0};
    self->bots[0].stats_ns = 0;
    sb_bot_ask_stats(&self->bots[0]);
}

/* False once the phase has lasted `span_ns`, or there is no point in going on. */
static bool turn(trial *self, uint64_t span_ns) {
    uv_run(&self->loop, UV_RUN_ONCE);
    bool hopeless = self->crowd.lost == self->counted || self->crowd.refusal.message[0];
    return !self->interrupted && !hopeless && sb_clock_now_ns() - self->phase_ns < span_ns;
}

static void start_next_bot(trial *self) {
    const sb_load_plan *plan = self->crowd.plan;
    size_t index = self->started++;
    sb_bot_role role = index >= self->counted           ? SB_BOT_STALLER
                       : index >= (size_t)plan->viewers ? SB_BOT_PLAYER
                       : index == 0 && !plan->players   ? SB_BOT_PROBE
                                                        : SB_BOT_VIEWER;
    /* Verifiers are spread over the ramp, so that they start from different key frames. */
    bool verifies = index < self->counted &&
                    index * (size_t)plan->verifiers % self->counted < (size_t)plan->verifiers;
    self->bots[index] = (sb_bot){&self->crowd, index, role};
    sb_bot_start(&self->bots[index], verifies);
}

/* The first goes alone, so that a wrong address or token is one error and not a thousand. */
static bool ramp_up(trial *self) {
    sb_crowd *crowd = &self->crowd;
    start_next_bot(self);
    begin_phase(self, "connecting");
    while (!crowd->joined && !crowd->lost && turn(self, UINT64_MAX)) {
    }
    if (!crowd->joined) {
        return false;
    }
    double seconds = isnan(crowd->plan->ramp_seconds)
                         ? SB_MIN((double)self->count * RAMP_SECONDS_EACH, LONGEST_RAMP_SECONDS)
                         : crowd->plan->ramp_seconds;
    uint64_t ramp_ns = (uint64_t)(seconds * 1e9);
    begin_phase(self, "joining");
    do {
        double share = (double)(sb_clock_now_ns() - self->phase_ns) / (double)(ramp_ns + 1);
        while (self->started < self->count &&
               (double)self->started <= share * (double)(self->count - 1)) {
            start_next_bot(self);
        }
    } while ((self->started < self->count || crowd->joined + crowd->lost < self->counted) &&
             turn(self, ramp_ns + JOIN_PATIENCE_NS));
    return true;
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

/* Timed from frame to frame, which keeps a short run exact, unless the frames stopped early. */
static double rate_held(const sb_crowd *crowd, moment from, moment to, double target_hz) {
    double period_ns = 1e9 * SB_MAX(crowd->newest_divisor, 1) / target_hz;
    double start_ns = (double)(from.newest_ns ? from.newest_ns : from.wall_ns);
    double end_ns = SB_MAX((double)to.newest_ns, (double)to.wall_ns - 2 * period_ns);
    return crowd->totals.ticks ? ratio((double)crowd->totals.ticks * 1e9, end_ns - start_ns) : 0;
}

static void sum_up(trial *self, moment from, moment to, sb_load_result *result) {
    const sb_load_totals *totals = &self->crowd.totals;
    for (size_t i = 0; i < self->started; i++) {
        sb_bot_settle(&self->bots[i]);
    }
    double wall_ns = (double)(to.wall_ns - from.wall_ns);
    result->seconds = wall_ns / 1e9;
    result->particles = round(ratio((double)totals->room_particles, (double)totals->newest_frames));
    result->peak_particles = totals->newest_frames ? (double)totals->peak_particles : NAN;
    result->dropped_particles = (double)totals->dropped;
    result->absent = (double)(self->counted - self->crowd.joined);
    result->absence = self->crowd.loss;
    result->reconnections = (double)totals->reconnections;
    result->rate_hz = rate_held(&self->crowd, from, to, result->target_hz);
    result->frames = (double)totals->frames;
    result->skipped_frames = (double)totals->skipped;
    result->skipped_percent =
        100 * ratio(result->skipped_frames, result->skipped_frames + result->frames);
    result->bytes_per_particle = ratio((double)totals->bytes, (double)totals->particles);
    result->megabits_per_second = ratio((double)totals->bytes * 8e3, wall_ns);
    result->tick_ms = sb_durations_percentiles(&totals->tick);
    result->latency_ms = sb_durations_percentiles(&totals->latency);
    result->behind_ms = sb_durations_percentiles(&totals->behind);
    result->decoded_frames = (double)self->crowd.decoded;
    result->damaged_frames = (double)self->crowd.damaged;
    result->server_cpu_percent = 100 * ratio(totals->cpu_seconds, totals->cpu_span_seconds);
    result->server_memory_mib =
        totals->resident_bytes ? (double)totals->resident_bytes / SB_MIB : NAN;
    result->own_cpu_percent = 100 * ratio((double)(to.cpu_ns - from.cpu_ns), wall_ns);
    result->own_busy_percent = 100 - 100 * ratio((double)(to.idle_ns - from.idle_ns), wall_ns);
    result->bottleneck = result->own_busy_percent >= BOTTLENECK_PERCENT;
}

static void describe_setting(trial *self, sb_list settings, sb_load_result *result) {
    const sb_setting_label *labels = settings.items;
    for (size_t i = 0; i < settings.count; i++) {
        if (strcmp(labels[i].name, "particles") == 0 && labels[i].value) {
            self->filling.expected = strtod(labels[i].value, NULL);
            result->most_askable = labels[i].max;
        }
    }
}

static void describe_room(trial *self, sb_load_result *result) {
    for (size_t i = 0; i < self->started; i++) {
        if (self->bots[i].joined) {
            const sb_welcome *welcome = sb_connection_welcome(self->bots[i].connection);
            sb_text_printable(result->room, sizeof result->room, sb_text_bytes(welcome->room));
            sb_text_printable(result->scene, sizeof result->scene,
                              sb_text_bytes(welcome->scene_info.scene));
            result->target_hz = welcome->scene_info.rate;
            describe_setting(self, welcome->scene_info.settings, result);
            return;
        }
    }
}

static bool explain_failure(const trial *self, sb_error *error) {
    const sb_crowd *crowd = &self->crowd;
    return sb_fail(error, "%s",
                   self->interrupted           ? "interrupted"
                   : crowd->refusal.message[0] ? crowd->refusal.message
                                               : crowd->loss.message);
}

/* A room that is still filling would be measured at a fraction of its load. */
static bool has_filled(trial *self, double target_hz) {
    const sb_crowd *crowd = &self->crowd;
    uint64_t waited_ns = sb_clock_now_ns() - self->phase_ns;
    bool is_over = sb_filling_is_over(&self->filling, (double)waited_ns / 1e9,
                                      (double)crowd->totals.peak_particles);
    bool is_old = (double)crowd->newest_tick >= SB_FILLING_MOST_SECONDS * target_hz;
    return waited_ns >= LEAST_SETTLE_NS && (is_over || is_old || crowd->totals.dropped > 0);
}

static void settle(trial *self, sb_load_result *result) {
    double seconds = self->crowd.plan->settle_seconds;
    uint64_t span_ns = isnan(seconds) ? UINT64_MAX : (uint64_t)(seconds * 1e9);
    begin_phase(self, "settling");
    while (turn(self, span_ns) && !(isnan(seconds) && has_filled(self, result->target_hz))) {
    }
    result->settle_seconds = (double)(sb_clock_now_ns() - self->phase_ns) / 1e9;
}

static bool measure(trial *self, sb_load_result *result, sb_error *error) {
    const sb_load_plan *plan = self->crowd.plan;
    if (!ramp_up(self)) {
        return explain_failure(self, error);
    }
    result->join_seconds = (double)(sb_clock_now_ns() - self->phase_ns) / 1e9;
    describe_room(self, result);
    settle(self, result);
    if (self->interrupted || !self->crowd.joined || self->crowd.refusal.message[0]) {
        return explain_failure(self, error);
    }
    begin_phase(self, "measuring");
    moment from = look_at_clocks(self);
    while (turn(self, (uint64_t)(plan->seconds * 1e9))) {
    }
    sum_up(self, from, look_at_clocks(self), result);
    if (plan->verifiers && plan->encoding != SB_ENCODING_PLAIN && !self->interrupted) {
        begin_phase(self, "verifying");
        sb_verification_run(&self->crowd, self->bots, self->started, result);
    }
    return !self->crowd.refusal.message[0] || explain_failure(self, error);
}

static void open_handles(trial *self) {
    uv_loop_configure(&self->loop, UV_METRICS_IDLE_TIME);
    uv_timer_init(&self->loop, &self->step);
    uv_timer_start(&self->step, on_step, STEP_MS, STEP_MS);
    for (size_t i = 0; i < SB_COUNT(stop_signals); i++) {
        uv_signal_init(&self->loop, &self->signals[i]);
        uv_signal_start(&self->signals[i], on_signal, stop_signals[i]);
        self->signals[i].data = self;
        uv_unref((uv_handle_t *)&self->signals[i]);
    }
}

/* A server that outlasts the trial must close too, or it would count these bots in the next. */
static void close_handles(trial *self) {
    for (size_t i = 0; i < self->started; i++) {
        sb_bot_stop(&self->bots[i], self->crowd.plan->address && !self->interrupted);
    }
    uv_close((uv_handle_t *)&self->step, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < SB_COUNT(stop_signals); i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
    }
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->loop);
    if (self->shows_progress) {
        fputs("\r\x1b[K", stderr);
    }
}

bool sb_trial_run(const sb_load_plan *plan, const sb_address *address, const char *token,
                  sb_load_result *result, sb_error *error) {
    *result =
        (sb_load_result){.asked_particles = plan->particles < 0 ? NAN : (double)plan->particles,
                         .most_askable = NAN,
                         .viewers = (double)plan->viewers,
                         .players = (double)plan->players,
                         .stallers = (double)plan->stallers};
    sb_pool *pool = sb_pool_new(SB_MIN(sb_pool_default_threads(), DECODING_THREADS_MOST), error);
    if (!pool) {
        return false;
    }
    trial self = {{&self.loop, plan, *address, token, sb_pool_executor(pool)},
                  .counted = (size_t)(plan->viewers + plan->players),
                  .count = (size_t)(plan->viewers + plan->players + plan->stallers),
                  .filling.expected = NAN,
                  .shows_progress = isatty(STDERR_FILENO)};
    self.bots = sb_alloc(self.count, sizeof *self.bots);
    int failure = self.bots ? uv_loop_init(&self.loop) : UV_ENOMEM;
    bool measured = !failure || sb_fail(error, "%s", uv_strerror(failure));
    if (measured) {
        open_handles(&self);
        measured = measure(&self, result, error);
        close_handles(&self);
        result->interrupted = self.interrupted;
    }
    sb_free(self.bots);
    sb_pool_free(pool);
    return measured;
}
