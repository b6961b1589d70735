/* Where a frame's light and smoke are in the picture, roughly: "The survey" in proto/shading.md.
 * One thread at a time. */
#pragma once

#include "draw/drawing.h"
#include "draw/light_grid.h"

/* The flash guard divides any picture into so many zones. */
enum { SB_ZONE_COLUMNS = 16, SB_ZONE_ROWS = 12, SB_ZONES = SB_ZONE_COLUMNS * SB_ZONE_ROWS };

enum { SB_COARSE = 8 }; /* A coarse cell's side, in fine ones. */

/* In fine cells. */
typedef struct {
    float x, y, radius, amount;
} sb_puff;

/* Zero it to start. Light is the mean over a zone or a cell. */
typedef struct {
    /* Brightness. Flashes are the particles that are large or whose material `flashes`, strobes
     * the small ones among those, and sparks all the others. */
    float flashes[SB_ZONES], strobes[SB_ZONES], sparks[SB_ZONES];
    float variance[SB_ZONES]; /* Of `sparks`, where only a sample was read. */

    /* The rest is only for a look with smoke, water or a tinted sky. */
    bool has_colors;
    int cell;           /* A fine cell's side in pixels; a level of the bloom. */
    float unit;         /* Pixels for each 600th of the scene's height. */
    sb_light_grid fine; /* From sparks. */
    sb_light_grid coarse_sparks, coarse_flashes;
    sb_puff *puffs; /* Newest first. */
    size_t puff_count, puff_capacity;
} sb_survey;

/* A particle with at least this radius is large. */
static inline float sb_large_size(const sb_scene_info *scene_info) {
    return (float)scene_info->height / 60;
}

/* `linear` gives the light of each byte of a colour. False when memory runs out. */
bool sb_survey_take(sb_survey *survey, const sb_drawing *drawing, const sb_projection *projection,
                    const float linear[256]);
void sb_survey_free(sb_survey *survey);
