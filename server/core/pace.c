#include "core/pace.h"

#include "base/clock.h"

enum {
    LAST_RUNG = 2 * SB_TIERS,
    WHOLE_AT_START = 20000, /* A room up to this size is sent whole from the start... */
    MOST_AT_START = 8192,   /* ...and a larger one begins with at most this many particles. */
};

#define WINDOW_NS (100 * SB_MILLISECOND)
#define GUESSED_ROUND_TRIP_NS (100 * SB_MILLISECOND)
#define ROUND_TRIP_MEMORY_NS (10 * SB_SECOND)
#define MOST_BACKLOG_NS (120 * SB_MILLISECOND)

/* A link that takes longer than this over a key frame cannot carry the deltas that follow it. */
#define MOST_KEY_NS (150 * SB_MILLISECOND)

/* A viewer acks when it draws, which is up to a frame after it could have. */
#define ACK_JITTER_NS (25 * SB_MILLISECOND)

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
    pace->key_in_flight = false;
}

bool sb_pace_is_open(const sb_pace *pace, uint64_t now_ns) {
    /* A viewer that draws between ticks needs two frames before it has shown one. */
    if (pace->count < 2) {
        return true;
    }
    uint64_t round_trip_ns = pace->round_trip_ns ? pace->round_trip_ns : GUESSED_ROUND_TRIP_NS;
    return pace->count < SB_PACE_WINDOW &&
           now_ns < pace->flight[pace->oldest].sent_ns + round_trip_ns + WINDOW_NS;
}

void sb_pace_sent(sb_pace *pace, uint64_t tick, bool key, uint64_t now_ns) {
    unsigned slot = (pace->oldest + pace->count++) % SB_PACE_WINDOW;
    pace->flight[slot].tick = tick;
    pace->flight[slot].sent_ns = now_ns;
    if (key && !pace->key_in_flight) {
        pace->key_in_flight = true;
        pace->key_tick = tick;
        pace->key_sent_ns = now_ns;
    }
}

/* Keeps the least of the last ten to twenty seconds, so that a changed route is noticed. */
static void note_round_trip(sb_pace *pace, uint64_t sample_ns, uint64_t now_ns) {
    if (!pace->round_trip_ns || now_ns > pace->round_trip_since_ns + ROUND_TRIP_MEMORY_NS) {
        pace->round_trip_ns = pace->round_trip_ns ? pace->next_round_trip_ns : sample_ns;
        pace->next_round_trip_ns = sample_ns;
        pace->round_trip_since_ns = now_ns;
    }
    pace->round_trip_ns = SB_MIN(pace->round_trip_ns, sample_ns);
    pace->next_round_trip_ns = SB_MIN(pace->next_round_trip_ns, sample_ns);
}

void sb_pace_acked(sb_pace *pace, uint64_t tick, uint64_t now_ns) {
    while (pace->count && pace->flight[pace->oldest].tick <= tick) {
        note_round_trip(pace, now_ns - pace->flight[pace->oldest].sent_ns + 1, now_ns);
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
}

static bool may_try(const sb_pace *pace, unsigned rung, uint64_t now_ns) {
    return rung > pace->failed_rung || now_ns >= pace->failed_ns + pace->patience_ns;
}

/* Returns whether to probe instead. */
static bool step_up(sb_pace *pace, uint64_t now_ns) {
    uint64_t waited_ns = pace->round_trip_ns + ACK_JITTER_NS;
    uint64_t key_ns = pace->key_delay_ns > waited_ns ? pace->key_delay_ns - waited_ns : 0;
    bool finer = pace->rung % 2 == 0 && pace->rung != LAST_RUNG;
    uint64_t next_key_ns = finer ? 4 * key_ns : key_ns;
    if (next_key_ns <= MOST_KEY_NS) {
        bool leap =
            finer && next_key_ns <= MOST_KEY_NS / 2 && may_try(pace, pace->rung - 2, now_ns);
        move_to(pace, pace->rung - 1 - leap, now_ns);
        return false;
    }
    if (now_ns < pace->changed_ns + PROBE_NS) {
        return false;
    }
    move_to(pace, pace->rung, now_ns);
    return true;
}

bool sb_pace_steer(sb_pace *pace, unsigned finest_tier, uint64_t backlog_ns, uint64_t now_ns) {
    if (pace->rung < 2 * finest_tier) {
        move_to(pace, 2 * finest_tier, now_ns);
    } else if (backlog_ns > MOST_BACKLOG_NS && pace->rung < LAST_RUNG) {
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
