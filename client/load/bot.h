/* One scripted client of a load test, and the totals that all of them keep together. The loop's
 * thread alone may call. */
#pragma once

#include "load/plan.h"
#include "net/connection.h"

/* Begun anew when the measurement starts. */
typedef struct {
    uint64_t frames, skipped, bytes, particles, reconnections;
    uint64_t ticks, room_particles; /* The second is summed over `newest_frames`. */
    uint64_t newest_frames, peak_particles, dropped;
    sb_durations latency, behind, tick;
    double cpu_seconds, cpu_span_seconds;
    int64_t resident_bytes;
} sb_load_totals;

enum { SB_CROWD_TICKS = 1024 };

typedef struct {
    uv_loop_t *loop;
    const sb_load_plan *plan;
    sb_address address;
    const char *token;
    sb_executor *executor; /* For decoding large frames. */

    sb_load_totals totals;
    uint64_t newest_tick, newest_ns;  /* The latest tick that anyone has seen, and when first. */
    uint64_t seen_ns[SB_CROWD_TICKS]; /* That time for the ticks up to it, by tick. */
    unsigned newest_divisor;
    uint64_t decoded, damaged;
    size_t joined, lost; /* Of viewers and players: ever welcomed, and gone for good. */
    sb_error loss;       /* The last reason for that, or for an outage. */
    sb_error refusal;    /* Of a player's input, or of the encoding. */
} sb_crowd;

typedef enum {
    SB_BOT_VIEWER,
    SB_BOT_PROBE,   /* A viewer that times empty `add` messages. */
    SB_BOT_PLAYER,  /* Moves and presses a pointer, and times that. */
    SB_BOT_STALLER, /* Joins, stops reading, leaves and comes back; it is in no figure. */
} sb_bot_role;

enum { SB_BOT_INPUTS = 256 };

typedef struct {
    struct {
        uint64_t sent_ns, tick;
    } ring[SB_BOT_INPUTS];
    int64_t shown, applied, sent; /* The last `seq` of each. */
} sb_bot_inputs;

/* Zero it and set the first three. Bot 0 also asks for the server's figures. */
typedef struct {
    sb_crowd *crowd;
    size_t index;
    sb_bot_role role;

    sb_connection *connection;
    sb_follower *follower; /* It decodes only in those that verify. */
    sb_bot_inputs *inputs;
    bool verifies, joined, has_frame;
    uint64_t tick, frame_ns, due_ns;

    /* While set, frames go there with their lengths, and inputs wait in the follower. */
    sb_buffer *backlog;
    int64_t stats_tick, stats_dropped;
    double stats_cpu_seconds;
    uint64_t stats_ns, stats_asked_ns; /* Of the last question answered, and the one still open. */
} sb_bot;

void sb_bot_start(sb_bot *bot, bool verifies);

/* Accepts one that never started. With `leaves`, it ends by sb_connection_leave. */
void sb_bot_stop(sb_bot *bot, bool leaves);

/* Does what the script says is due; call it every few milliseconds. */
void sb_bot_act(sb_bot *bot, uint64_t now_ns);

/* Asks for the server's figures, unless it awaits them already. */
void sb_bot_ask_stats(sb_bot *bot);

/* Counts as skipped the frames of a bot that has fallen far behind, or silent. */
void sb_bot_settle(sb_bot *bot);
