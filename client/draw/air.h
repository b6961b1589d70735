/* The light that the air sends back: the sky's tint, and smoke. "Sky light and smoke" in
 * proto/shading.md. One thread at a time. */
#pragma once

#include "draw/flash_guard.h"
#include "draw/noise.h"

/* Zero it to start. */
typedef struct {
    sb_light_grid seen; /* The result, in the survey's fine cells. */
    sb_gains gains;

    bool has_light; /* Clear it when what went before no longer counts. */
    double seconds;
    sb_light_grid eased, blurred, line; /* In coarse cells. */
    sb_rgb mean;                        /* Over the scene, eased more slowly. */
} sb_air;

/* Eases the light toward the survey's. Both give false when memory runs out. */
bool sb_air_follow(sb_air *air, const sb_survey *survey, sb_gains gains, const sb_drawing *drawing);
bool sb_air_draw(sb_air *air, const sb_survey *survey, const sb_noise *noise,
                 const sb_drawing *drawing);
void sb_air_free(sb_air *air);
