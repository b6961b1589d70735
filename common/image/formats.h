/* The still-picture formats behind image.h, a file each. Private to this folder. */
#pragma once

#include <stdio.h>

#include "image/image.h"
#include "image/shrinker.h"

/* Each decoder starts the shrinker, feeds it every pixel and sets its orientation. */
bool sb_png_decode(sb_bytes file, sb_shrinker *shrinker, sb_error *error);
bool sb_jpeg_decode(sb_bytes file, sb_shrinker *shrinker, sb_error *error);

/* The orientation, 1 to 8, in a JPEG file or in "Exif\0\0" and a TIFF block; 1 when absent. */
int sb_exif_orientation(sb_bytes data);

/* A failed write shows in the stream's error flag. */
bool sb_png_encode(const sb_image *image, FILE *out, sb_error *error);
bool sb_bmp_encode(const sb_image *image, FILE *out, sb_error *error);
