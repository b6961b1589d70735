/* The image that a look's water mirrors: "Water" in proto/shading.md. One thread makes it, and then
 * any number may paint it. */
#pragma once

#include "draw/air.h"
#include "draw/tile.h"
#include "image/image.h"

/* Zero it to start. */
typedef struct {
    int top, cell;
    /* A row for each of the picture's from `top`, and a column for each `cell` pixels: sRGB values
     * from 0 to 255, with the share of what is behind that shows through in the spare lane. */
    sb_light_grid colors;
    sb_light_grid line;
} sb_water_image;

/* False when memory runs out. */
bool sb_water_image_make(sb_water_image *water, const sb_survey *survey, const sb_air *air,
                         const sb_noise *noise, const sb_drawing *drawing);
void sb_water_image_free(sb_water_image *water);

/* Lays it over the tile's part of the image. */
void sb_water_image_paint(const sb_water_image *water, const sb_tile *tile, sb_image *image);
