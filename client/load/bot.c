#include "load/bot.h"

#include "base/memory.h"
#include "platform/clock.h"

/* About 30 a second, and in step with no usual tick rate, so inputs fall all over the tick. */
#define INPUT_NS (337 * SB_MILLISECOND / 10)
#define STALL_NS SB_SECOND
#define IN_FLIGHT_SECONDS 0.5

static void time_inputs(sb_bot *bot) {
    sb_bot_inputs *inputs = bot->inputs;
    for (; inputs && bot->has_frame && inputs->shown < inputs->applied; inputs->shown++) {
        size_t slot = (size_t)(inputs->shown + 1) % SB_BOT_INPUTS;
        if (inputs->ring[slot].tick > bot->tick) {
            break;
        }
        uint64_t sent_ns = SB_MIN(inputs->ring[slot].sent_ns, bot->frame_ns);
        sb_durations_add(&bot->crowd->totals.latency, (double)(bot->frame_ns - sent_ns) / 1e6);
    }
}

static void take_applied(sb_bot *bot, const sb_applied *applied) {
    sb_bot_inputs *inputs = bot->inputs;
    while (inputs && inputs->applied < SB_MIN(applied->seq, inputs->sent)) {
        inputs->ring[++inputs->applied % SB_BOT_INPUTS].tick = (uint64_t)applied->tick;
    }
    time_inputs(bot);
}

static void note_newest(sb_crowd *crowd, const sb_frame *frame, uint64_t now_ns) {
    if (frame->tick > crowd->newest_tick || !crowd->newest_ns) {
        crowd->totals.ticks += frame->tick - SB_MIN(crowd->newest_tick, frame->tick);
        crowd->totals.room_particles += frame->total;
        crowd->totals.peak_particles = SB_MAX(crowd->totals.peak_particles, frame->total);
        crowd->totals.newest_frames++;
        uint64_t fresh = frame->tick - SB_MIN(crowd->newest_tick, frame->tick);
        for (uint64_t i = 0; i < SB_CLAMP(fresh, 1, SB_CROWD_TICKS); i++) {
            crowd->seen_ns[(frame->tick - i) % SB_CROWD_TICKS] = now_ns;
        }
        crowd->newest_tick = frame->tick;
        crowd->newest_divisor = frame->divisor;
        crowd->newest_ns = now_ns;
    }
}

/* How long the bot has lacked a tick that another had. */
static void time_lag(sb_bot *bot, uint64_t now_ns) {
    sb_crowd *crowd = bot->crowd;
    if (bot->has_frame && bot->tick < crowd->newest_tick) {
        uint64_t lacking = SB_MIN(crowd->newest_tick - bot->tick, (uint64_t)SB_CROWD_TICKS);
        uint64_t seen_ns = crowd->seen_ns[(crowd->newest_tick - lacking + 1) % SB_CROWD_TICKS];
        sb_durations_add(&crowd->totals.behind, (double)(now_ns - seen_ns) / 1e6);
    }
}

/* With `is_batch`, the message stands for every frame since the last. */
static void count_frames(sb_bot *bot, const sb_frame *header, bool is_batch, size_t bytes) {
    sb_load_totals *totals = &bot->crowd->totals;
    uint64_t passed = bot->has_frame && header->tick > bot->tick
                          ? (header->tick - bot->tick - 1) / header->divisor
                          : 0;
    uint64_t frames = 1 + (is_batch ? passed : 0);
    totals->skipped += is_batch ? 0 : passed;
    totals->frames += frames;
    totals->bytes += SB_LENGTH_BYTES + bytes;
    totals->particles += frames * header->count;
    bot->crowd->decoded += bot->verifies ? frames : 0;
    bot->frame_ns = sb_clock_now_ns();
    note_newest(bot->crowd, header, bot->frame_ns);
    time_lag(bot, bot->frame_ns);
    bot->has_frame = true;
    bot->tick = header->tick;
    time_inputs(bot);
}

static void set_aside(sb_bot *bot, int64_t tick, sb_bytes body) {
    size_t start = sb_framing_begin(bot->backlog);
    sb_buffer_append(bot->backlog, body.data, body.size);
    sb_framing_end(bot->backlog, start);
    bot->tick = (uint64_t)tick;
    if (bot->crowd->plan->acks) {
        sb_connection_send(bot->connection, &(sb_message){SB_MSG_ACK, .ack = {tick}});
    }
}

static void follow(sb_bot *bot, const sb_message *message, sb_bytes body) {
    sb_followed followed =
        sb_connection_follow(bot->connection, bot->follower, message, body, NULL);
    while (sb_follower_due_ns(bot->follower) != UINT64_MAX) {
        followed = sb_connection_step(bot->connection, bot->follower, NULL);
    }
    if (followed == SB_FOLLOWED_FRAME) {
        bool is_batch = message->type == SB_MSG_INPUTS && !message->inputs.key_bytes;
        count_frames(bot, sb_follower_header(bot->follower), is_batch, body.size);
    }
    bot->crowd->damaged += followed == SB_FOLLOWED_GAP;
}

void sb_bot_ask_stats(sb_bot *bot) {
    if (bot->joined && !bot->stats_asked_ns &&
        sb_connection_send(bot->connection, &(sb_message){SB_MSG_GET_STATS})) {
        bot->stats_asked_ns = sb_clock_now_ns();
    }
}

/* An answer dates from its question: it can wait long behind frames, and then arrive in a bunch. */
static void take_stats(sb_bot *bot, const sb_stats *stats) {
    sb_load_totals *totals = &bot->crowd->totals;
    uint64_t asked_ns = bot->stats_asked_ns;
    if (!asked_ns) {
        return;
    }
    if (bot->stats_ns && stats->tick >= bot->stats_tick) {
        size_t fresh = SB_MIN((size_t)(stats->tick - bot->stats_tick), stats->tick_ms.count);
        for (size_t i = stats->tick_ms.count - fresh; i < stats->tick_ms.count; i++) {
            sb_durations_add(&totals->tick, ((const double *)stats->tick_ms.items)[i]);
        }
        totals->dropped += (uint64_t)SB_MAX(stats->dropped - bot->stats_dropped, 0);
        totals->cpu_seconds += stats->cpu_seconds - bot->stats_cpu_seconds;
        totals->cpu_span_seconds += (double)(asked_ns - bot->stats_ns) / 1e9;
    }
    totals->resident_bytes = SB_MAX(totals->resident_bytes, stats->resident_bytes);
    bot->stats_tick = stats->tick;
    bot->stats_dropped = stats->dropped;
    bot->stats_cpu_seconds = stats->cpu_seconds;
    bot->stats_ns = asked_ns;
    bot->stats_asked_ns = 0;
}

static void take_welcome(sb_bot *bot, const sb_welcome *welcome) {
    sb_crowd *crowd = bot->crowd;
    crowd->joined += !bot->joined;
    bot->joined = true;
    sb_welcome_check_encoding(welcome, crowd->plan->encoding, &crowd->refusal);
    bot->stats_ns = bot->stats_asked_ns = 0;
    if (bot->inputs) {
        bot->inputs->shown = bot->inputs->applied = bot->inputs->sent;
    }
    /* A room that came back from a save counts from an earlier tick. */
    if (bot->has_frame && (uint64_t)welcome->tick < bot->tick) {
        crowd->newest_tick = SB_MIN(crowd->newest_tick, (uint64_t)welcome->tick);
    }
}

static void on_message(void *user, const sb_message *message, sb_bytes body) {
    sb_bot *bot = user;
    if (bot->role == SB_BOT_STALLER) {
        sb_connection_hold(bot->connection,
                           message->type == SB_MSG_FRAME || message->type == SB_MSG_INPUTS);
        return;
    }
    if (!bot->backlog) {
        follow(bot, message, body);
    } else if (message->type == SB_MSG_FRAME) {
        set_aside(bot, message->frame.tick, body);
    } else if (message->type == SB_MSG_INPUTS) {
        sb_connection_follow(bot->connection, bot->follower, message, body, NULL);
        bot->tick = (uint64_t)message->inputs.tick;
    }
    if (message->type == SB_MSG_APPLIED) {
        take_applied(bot, &message->applied);
    } else if (message->type == SB_MSG_STATS) {
        take_stats(bot, &message->stats);
    } else if (message->type == SB_MSG_WELCOME) {
        take_welcome(bot, &message->welcome);
    } else if (message->type == SB_MSG_ERROR && bot->role == SB_BOT_PLAYER) {
        sb_fail(&bot->crowd->refusal, "a player was refused: %s (%s)", message->error.message,
                message->error.code);
    }
}

static void on_open(void *user) {
    sb_bot *bot = user;
    bot->crowd->totals.reconnections += bot->joined;
}

static void give_up(sb_bot *bot, const char *reason) {
    if (bot->role != SB_BOT_STALLER) {
        sb_fail(&bot->crowd->loss, "%s", reason);
        bot->crowd->joined -= bot->joined;
        bot->crowd->lost++;
    }
    sb_connection_close(bot->connection);
    bot->connection = NULL;
    bot->joined = false;
}

static void on_outage(void *user, const sb_outage *outage) {
    sb_bot *bot = user;
    sb_fail(&bot->crowd->loss, "%s", outage->reason);
    if (outage->final || (!bot->joined && outage->code == SB_CODE_FULL)) {
        give_up(bot, outage->reason);
    }
}

static void connect_bot(sb_bot *bot) {
    const sb_crowd *crowd = bot->crowd;
    char name[32];
    snprintf(name, sizeof name, "load-%zu", bot->index);
    sb_hello hello = {.name = name,
                      .token = crowd->token,
                      .encoding = crowd->plan->encoding,
                      .max_particles = crowd->plan->max_particles,
                      .acks = crowd->plan->acks && bot->role != SB_BOT_STALLER};
    bot->connection = sb_connection_open(
        crowd->loop, &(sb_connection_options){crowd->address, hello, .reconnect = true,
                                              .persist = bot->index > 0, .quiet = true, .user = bot,
                                              .on_open = on_open, .on_message = on_message,
                                              .on_outage = on_outage});
    if (!bot->connection) {
        give_up(bot, "out of memory");
    }
}

void sb_bot_start(sb_bot *bot, bool verifies) {
    bool sends = bot->role == SB_BOT_PROBE || bot->role == SB_BOT_PLAYER;
    bot->verifies = verifies;
    bot->follower = sb_follower_new((sb_follower_options){
        bot->crowd->plan->acks, .headers_only = !verifies, .executor = bot->crowd->executor});
    bot->inputs = sends ? sb_alloc(1, sizeof *bot->inputs) : NULL;
    bot->due_ns = sb_clock_now_ns() + bot->index * 37 % 100 * STALL_NS / 100;
    if (!bot->follower || (sends && !bot->inputs)) {
        give_up(bot, "out of memory");
    } else {
        connect_bot(bot);
    }
}

void sb_bot_stop(sb_bot *bot, bool leaves) {
    (leaves ? sb_connection_leave : sb_connection_close)(bot->connection);
    sb_follower_free(bot->follower);
    sb_free(bot->inputs);
    *bot = (sb_bot){0};
}

/* Each player sweeps a curve of its own, and holds the button for a fifth of the time. */
static sb_message scripted_input(const sb_bot *bot, const sb_scene_info *scene_info, int64_t seq) {
    if (bot->role == SB_BOT_PROBE) {
        return (sb_message){SB_MSG_ADD, .add.seq = seq};
    }
    double phase = (double)bot->index * 2.4, angle = (double)seq * 0.05;
    sb_pointer pointer = {scene_info->width * (0.5 + 0.4 * sin(angle + phase)),
                          scene_info->height * (0.4 + 0.25 * sin(1.7 * angle + 3 * phase)), NAN,
                          (seq + (int64_t)bot->index * 7) % 30 < 6};
    return (sb_message){SB_MSG_POINTER, .pointer = {pointer, seq}};
}

static void send_input(sb_bot *bot, uint64_t now_ns) {
    const sb_welcome *welcome = sb_connection_welcome(bot->connection);
    sb_bot_inputs *inputs = bot->inputs;
    if (!welcome || (bot->role == SB_BOT_PROBE && welcome->role == SB_ROLE_VIEW)) {
        return;
    }
    /* With no place to time another, it repeats the last: a relay may have dropped them all. */
    bool has_place = inputs->sent - inputs->shown < SB_BOT_INPUTS;
    sb_message input = scripted_input(bot, &welcome->scene_info, inputs->sent + has_place);
    if (sb_connection_send(bot->connection, &input) && has_place) {
        inputs->ring[++inputs->sent % SB_BOT_INPUTS].sent_ns = now_ns;
    }
}

void sb_bot_act(sb_bot *bot, uint64_t now_ns) {
    if (now_ns < bot->due_ns) {
        return;
    }
    if (bot->role == SB_BOT_STALLER) {
        bot->due_ns = now_ns + STALL_NS;
        sb_connection_close(bot->connection);
        connect_bot(bot);
    } else if (bot->inputs && bot->connection) {
        bot->due_ns = SB_MAX(bot->due_ns, now_ns - INPUT_NS) + INPUT_NS;
        send_input(bot, now_ns);
    }
}

void sb_bot_settle(sb_bot *bot) {
    sb_crowd *crowd = bot->crowd;
    const sb_welcome *welcome = bot->connection ? sb_connection_welcome(bot->connection) : NULL;
    if (!welcome || bot->role == SB_BOT_STALLER) {
        return;
    }
    time_lag(bot, sb_clock_now_ns());
    uint64_t reached = bot->has_frame ? bot->tick : (uint64_t)welcome->tick;
    uint64_t behind = crowd->newest_tick - SB_MIN(reached, crowd->newest_tick);
    if ((double)behind > IN_FLIGHT_SECONDS * welcome->scene_info.rate + 1) {
        crowd->totals.skipped += SB_MIN(behind, crowd->totals.ticks);
    }
}
