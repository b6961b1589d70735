/* Dims particles while a large part of the picture would flash more than three times a second:
 * "The flash guard" in proto/shading.md. It works in the viewer, on what is about to be drawn,
 * because players who each keep to their share can still flash together. One thread at a time. */
#pragma once

#include "draw/survey.h"

/* Factors on the strength of the survey's flashes and sparks. */
typedef struct {
    float flashes, sparks;
} sb_gains;

enum { SB_GUARD_STEPS = 10, SB_GUARD_CHANGES = 6 };

/* How one zone would have looked at one gain. */
typedef struct {
    float extreme; /* The peak while it rises, and the valley while it falls. */
    bool rises;
    double
        until[SB_GUARD_CHANGES]; /* When each of its last changes stops counting; newest first. */
} sb_zone_history;

typedef struct {
    sb_zone_history zones[SB_GUARD_STEPS][SB_ZONES];
    float peak[SB_ZONES], valley[SB_ZONES]; /* Of the light lately, undimmed. */
    double steps, hold_until;               /* How far it has dimmed. */
} sb_dimmer;

/* Zero it to start. */
typedef struct {
    sb_dimmer flashes, sparks;
    float strobes;         /* The brightest field of them lately. */
    double seconds, clock; /* The scene's time, and its own, which never runs backward. */
    sb_gains gains;        /* The last. */
} sb_flash_guard;

sb_gains sb_flash_guard_step(sb_flash_guard *guard, const sb_survey *survey, double seconds);
