/* Coordinates are in heights of the canvas, from its top left. Colours are vectors of 0 to 255. */
#include "scene/landscape.h"

#include "base/vec.h"
#include "sim/trig.h"

#define SHORE 0.66
#define SUN_X 0.8
#define SUN_Y 0.4

static const sb_vec dusk[] = {
    {24, 22, 78}, {86, 44, 124}, {214, 78, 118}, {255, 150, 84}, {255, 214, 130}};

/* Farthest first. */
static const struct {
    double height, roughness, phase;
    sb_vec color;
} ridges[] = {{0.17, 0.09, 0.42, {150, 72, 128}},
              {0.10, 0.075, 0.17, {92, 46, 108}},
              {0.035, 0.05, 0.31, {38, 26, 70}}};

static double clamp_unit(double value) {
    return SB_CLAMP(value, 0, 1);
}

static double skyline(double x, double phase) {
    double sum = 0, frequency = 0.55, amplitude = 1;
    for (int octave = 0; octave < 5; octave++) {
        sum += amplitude * (0.64 - fabs(sb_sine(x * frequency + phase * (octave + 1))));
        frequency *= 2.13;
        amplitude *= 0.46;
    }
    return sum;
}

static sb_vec sky(double x, double y) {
    size_t last = SB_COUNT(dusk) - 1;
    double place = clamp_unit(y / (0.88 * SHORE)) * last;
    size_t stop = SB_MIN((size_t)place, last - 1);
    sb_vec color = sb_vec_lerp(dusk[stop], dusk[stop + 1], place - stop);
    double from_sun = sb_vec_length((sb_vec){x - SUN_X, y - SUN_Y, 0});
    color = sb_vec_lerp(color, (sb_vec){255, 196, 110}, sb_decay(from_sun * 6));
    return sb_vec_lerp(color, (sb_vec){255, 246, 208}, clamp_unit((0.105 - from_sun) * 200));
}

static sb_vec above_water(double x, double y) {
    sb_vec color = sky(x, y);
    for (size_t i = 0; i < SB_COUNT(ridges); i++) {
        double crest = SHORE - ridges[i].height - ridges[i].roughness * skyline(x, ridges[i].phase);
        sb_vec misty = sb_vec_lerp(ridges[i].color, dusk[2], clamp_unit((y - crest) * 1.6));
        color = sb_vec_lerp(color, misty, clamp_unit((y - crest) * 300));
    }
    return color;
}

static sb_vec water(double x, double y) {
    double nearness = y - SHORE;
    double ripple = sb_sine(60 * sqrt(nearness) + 0.3 * sb_sine(x * 2.3));
    sb_vec mirrored = above_water(x + 0.09 * nearness * ripple, SHORE - 1.25 * nearness);
    double murk = (0.3 + 0.9 * nearness + 0.05 * ripple) * (1 - 0.8 * mirrored.y / 255);
    return sb_vec_lerp(mirrored, (sb_vec){28, 24, 84}, murk);
}

void sb_landscape_paint(sb_image *canvas) {
    sb_color *pixel = canvas->pixels;
    for (int row = 0; row < canvas->height; row++) {
        for (int column = 0; column < canvas->width; column++) {
            double x = (column + 0.5) / canvas->height, y = (row + 0.5) / canvas->height;
            sb_vec color = y < SHORE ? above_water(x, y) : water(x, y);
            *pixel++ = (sb_color){(uint8_t)color.x, (uint8_t)color.y, (uint8_t)color.z, 255};
        }
    }
}
