/* The mixing rule of proto/sound.md: which events are heard, and how. The page's sound/voice.ts
 * follows the same rule, and a test compares what the two make. Pure. */
#pragma once

#include "sim/scene_info.h"
#include "sound/bank.h"
#include "wire/events.h"

enum { SB_SOUNDING_EVENTS = 5, SB_VOICES_TOGETHER = 3 };

/* One playing of a clip. */
typedef struct {
    sb_sound sound;
    unsigned variation;
    uint64_t tick; /* Its event's. */
    double delay;  /* Seconds after that. */
    double speed, gain;
    double pan; /* From -1, the left, to 1. */
} sb_voice;

/* What has been heard lately. Zero it to start. */
typedef struct {
    uint64_t tick;
    double load;
    uint64_t free_at[SB_SOUNDING_EVENTS][SB_VOICES_TOGETHER]; /* Ticks, the earliest first. */
} sb_voice_history;

/* Returns how many voices the events give. Their numbers may be anything. */
size_t sb_voices_of(const sb_frame_events *events, const sb_scene_info *scene_info,
                    sb_voice_history *history, sb_voice voices[SB_FRAME_EVENTS]);
