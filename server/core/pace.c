#include "core/pace.h"

#include "base/clock.h"

enum {
    LAST_RUNG = 2 * SB_TIERS,
    LEAST_WINDOW_BYTES = 32 * SB_KIB,
    WHOLE_AT_START = 20000, /* A room up to this size is sent whole from the start... */
    MOST_AT_START = 8192,   /* ...and a larger one begins with at most this many particles. */
};

#define WINDOW_NS (100 * SB_MILLISECOND)
#define GUESSED_ROUND_TRIP_NS (100 * SB_MILLISECOND)
#define ROUND_TRIP_MEMORY_NS (10 * SB_SECOND)
#define MOST_BACKLOG_NS (100 * SB_MILLISECOND)

#define MOST_KEY_NS (150 * SB_MILLISECOND) /* For the next rung's key frame to cross the link. */
#define MOST_LOAD 0.8                      /* The part of the link that its frames may take. */

#define SETTLE_NS (250 * SB_MILLISECOND)
#define PROBE_NS (2 * SB_SECOND)
#define MOST_PATIENCE_NS (16 * SB_SECOND)

void sb_pace_start(sb_pace *pace, const size_t counts[SB_TIERS], uint64_t now_ns) {
    unsigned tier = 0;
    while (counts[0] > WHOLE_AT_START && counts[tier] > MOST_AT_START && tier < SB_TIERS - 1) {
        tier++;
    }
    *pace = (sb_pace){.rung = 2 * tier, .changed_ns = now_ns};
}

void sb_pace_forget_flight(sb_pace *pace) {
    pace->count = 0;
    pace->flight_bytes = 0;
    pace->key_in_flight = false;
}

static uint64_t window_ns(const sb_pace *pace) {
    return (pace->round_trip_ns ? pace->round_trip_ns : GUESSED_ROUND_TRIP_NS) + WINDOW_NS;
}

bool sb_pace_is_open(const sb_pace *pace, uint64_t now_ns) {
    /* A viewer that draws between ticks needs two frames before it has shown one. */
    if (pace->count < 2 || (pace->owes_key && pace->count < SB_PACE_WINDOW)) {
        return true;
    }
    size_t carried = SB_MAX(pace->acked_bytes[0], pace->acked_bytes[1]);
    return pace->count < SB_PACE_WINDOW &&
           now_ns < pace->flight[pace->oldest].sent_ns + window_ns(pace) &&
           pace->flight_bytes < 2 * carried + LEAST_WINDOW_BYTES;
}

void sb_pace_sent(sb_pace *pace, uint64_t tick, sb_pace_frame kind, size_t bytes, uint64_t now_ns) {
    unsigned slot = (pace->oldest + pace->count++) % SB_PACE_WINDOW;
    pace->flight[slot].tick = tick;
    pace->flight[slot].sent_ns = now_ns;
    /* A key frame comes once, so it says nothing of the stream's rate. */
    pace->flight[slot].bytes = kind == SB_PACE_KEY ? 0 : bytes;
    pace->flight_bytes += pace->flight[slot].bytes;
    pace->owes_key = false;
    if (kind != SB_PACE_DELTA && !pace->key_in_flight) {
        pace->key_bytes = bytes;
        pace->key_in_flight = true;
        pace->key_tick = tick;
        pace->key_sent_ns = now_ns;
    }
}

/* Keeps the least of the last ten to twenty seconds, so that a changed route is noticed. */
static void note_round_trip(sb_pace *pace, uint64_t sample_ns, uint64_t now_ns) {
    pace->usual_delay_ns =
        pace->round_trip_ns ? (7 * pace->usual_delay_ns + sample_ns) / 8 : sample_ns;
    if (!pace->round_trip_ns || now_ns > pace->round_trip_since_ns + ROUND_TRIP_MEMORY_NS) {
        pace->round_trip_ns = pace->round_trip_ns ? pace->next_round_trip_ns : sample_ns;
        pace->next_round_trip_ns = sample_ns;
        pace->round_trip_since_ns = now_ns;
    }
    pace->round_trip_ns = SB_MIN(pace->round_trip_ns, sample_ns);
    pace->next_round_trip_ns = SB_MIN(pace->next_round_trip_ns, sample_ns);
}

static void note_carried(sb_pace *pace, size_t bytes, uint64_t now_ns) {
    if (now_ns >= pace->acked_since_ns + window_ns(pace)) {
        pace->acked_bytes[1] = pace->acked_bytes[0];
        pace->acked_bytes[0] = 0;
        pace->acked_since_ns = now_ns;
    }
    pace->acked_bytes[0] += bytes;
    pace->flight_bytes -= bytes;
}

void sb_pace_acked(sb_pace *pace, uint64_t tick, uint64_t now_ns) {
    while (pace->count && pace->flight[pace->oldest].tick <= tick) {
        note_round_trip(pace, now_ns - pace->flight[pace->oldest].sent_ns + 1, now_ns);
        note_carried(pace, pace->flight[pace->oldest].bytes, now_ns);
        pace->oldest = (pace->oldest + 1) % SB_PACE_WINDOW;
        pace->count--;
    }
    if (pace->key_in_flight && pace->key_tick <= tick) {
        pace->key_in_flight = false;
        pace->key_timed = true;
        pace->key_delay_ns = now_ns - pace->key_sent_ns;
    }
}

static void move_to(sb_pace *pace, unsigned rung, uint64_t now_ns) {
    pace->rung = rung;
    pace->changed_ns = now_ns;
    pace->key_timed = pace->key_in_flight = false;
}

/* Goes to the next tier at full rate: its key frame is small enough to clear the queue. */
static void step_down(sb_pace *pace, uint64_t now_ns) {
    bool again = pace->patience_ns && now_ns < pace->failed_ns + pace->patience_ns + 2 * PROBE_NS;
    if (!again) {
        pace->patience_ns = SB_SECOND;
    } else if (pace->rung <= pace->failed_rung) {
        pace->patience_ns = SB_MIN(2 * pace->patience_ns, MOST_PATIENCE_NS);
    }
    pace->failed_rung = pace->rung;
    pace->failed_ns = now_ns;
    move_to(pace, (pace->rung | 1) + 1, now_ns);
    pace->owes_key = true;
}

static bool may_try(const sb_pace *pace, unsigned rung, uint64_t now_ns) {
    return rung > pace->failed_rung || now_ns >= pace->failed_ns + pace->patience_ns;
}

/* Whether the link seems to have room for frames `growth` times as large. What the last key frame
 * took beyond an ordinary frame is its time on the link. */
static bool has_room(const sb_pace *pace, double growth) {
    double key_ns = (double)pace->key_delay_ns - (double)pace->usual_delay_ns;
    double carried = (double)SB_MAX(pace->acked_bytes[0], pace->acked_bytes[1]);
    double load = carried / (double)pace->key_bytes * key_ns / (double)window_ns(pace);
    return growth * key_ns <= (double)MOST_KEY_NS && growth * load <= MOST_LOAD;
}

/* Returns whether to probe instead. Half the frames are far more than half the bytes, so a finer
 * tier is judged as if at its full rate. */
static bool step_up(sb_pace *pace, uint64_t now_ns) {
    bool finer = pace->rung % 2 == 0 && pace->rung != LAST_RUNG;
    if (has_room(pace, finer ? 4 : 2)) {
        bool leap = finer && has_room(pace, 6) && may_try(pace, pace->rung - 2, now_ns);
        move_to(pace, pace->rung - 1 - leap, now_ns);
        pace->acked_bytes[0] = SB_MAX(pace->acked_bytes[0], pace->acked_bytes[1]) * (finer ? 4 : 2);
        return false;
    }
    if (now_ns < pace->changed_ns + PROBE_NS) {
        return false;
    }
    move_to(pace, pace->rung, now_ns);
    return true;
}

bool sb_pace_steer(sb_pace *pace, unsigned finest_tier, uint64_t backlog_ns, uint64_t now_ns) {
    /* Until this rung's key frame has arrived, a queue may be that frame's or the last rung's. */
    uint64_t most_backlog_ns = pace->key_timed ? MOST_BACKLOG_NS : 4 * MOST_BACKLOG_NS;
    if (pace->rung < 2 * finest_tier) {
        move_to(pace, 2 * finest_tier, now_ns);
    } else if (backlog_ns > most_backlog_ns && pace->rung < LAST_RUNG) {
        step_down(pace, now_ns);
    } else if (pace->rung > 2 * finest_tier && !backlog_ns && pace->key_timed &&
               now_ns >= pace->changed_ns + SETTLE_NS && may_try(pace, pace->rung - 1, now_ns)) {
        return step_up(pace, now_ns);
    }
    return false;
}

sb_stream sb_pace_stream(const sb_pace *pace, sb_encoding encoding) {
    if (pace->rung == LAST_RUNG) {
        return (sb_stream){encoding, SB_TIERS - 1, 4};
    }
    return (sb_stream){encoding, pace->rung / 2, 1 + pace->rung % 2};
}
