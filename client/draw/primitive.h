/* What particles and scenery become before they are painted: small records in pixel coordinates,
 * and lists of them that say which ones touch each tile of the picture. A list owns its memory; one
 * thread fills and bins it, and then any number may read it. */
#pragma once

#include "base/buffer.h"

/* A tile's layers fit in a core's own cache, and a 1080p picture has enough of them to share out.
 */
enum { SB_TILE_WIDTH = 128, SB_TILE_HEIGHT = 64 };

#define SB_FARTHEST_PIXEL 1e7f /* What reaches further is left out; its square is still finite. */
#define SB_DOT_REACH 0.75f

typedef struct {
    float x, y;
} sb_point;

/* Pixels from (left, top) up to but not including (right, bottom). */
typedef struct {
    int16_t left, top, right, bottom;
} sb_area;

/* How much of each pixel a primitive takes. proto/shading.md has the formulas. */
typedef enum {
    SB_PROFILE_SOFT,  /* Falls from its axis to nothing at `reach`, and fades toward its tail. */
    SB_PROFILE_CRISP, /* Solid, with an edge that takes the last pixel before `reach`. */
    SB_PROFILE_RING,  /* The same, round a circle instead of an axis. */
    SB_PROFILE_DOT,   /* A square half a pixel wide: crisp, yet smooth in motion. */
    SB_PROFILE_POLYGON,
    SB_PROFILE_GLOW,
    SB_PROFILE_SPRITE, /* A square, `reach` from `head` to each side, whose rows run `along`. */
} sb_profile;

typedef struct {
    sb_point head, along; /* Its axis runs from `head` along this unit vector, for `length`. */
    float length, reach;
    float strength; /* Opacity, or the factor on added light. */
    union {
        float depth;       /* Of a sphere, along the line of sight. */
        float ring_radius; /* Of a ring. */
        uint32_t detail; /* Where its sb_polygon, sb_glow or sb_sprite_frame starts in `details`. */
    };
    sb_color color; /* Its alpha is not read. */
    uint8_t profile;
    bool adds, is_sphere;
    uint8_t material;
    sb_area area; /* Bounds it, within the picture. */
} sb_primitive;

/* Filled where its outline winds round a point. It shades from the primitive's colour and strength
 * at the level `top` to its own at `bottom`. */
typedef struct {
    float top, bottom, bottom_strength;
    sb_color bottom_color;
    uint32_t count;
    sb_point corners[];
} sb_polygon;

/* A glow's plane in perspective: pixel (x, y) meets it at (u . p, v . p) / (w . p) for
 * p = (x, y, 1), in radii from its middle. */
typedef struct {
    float u[3], v[3], w[3];
} sb_glow;

/* One frame of a sprite, at the two sizes between which it is seen. */
typedef struct {
    const sb_color *texels[2]; /* Borrowed: see sb_sprite_sheet. */
    int side;                  /* Of the first; the second has half that. */
    float mix;                 /* The share of the second. */
    bool in_light;             /* Its colours are to be made linear. */
} sb_sprite_frame;

/* Zero it to start. */
typedef struct {
    int width, height;
    sb_primitive *items; /* In painting order. */
    size_t count, capacity;
    sb_buffer details;
    bool failed; /* Memory ran out. */

    /* Tile t, counted along the rows, has the items binned[starts[t]] up to binned[starts[t + 1]].
     */
    uint32_t *starts, *binned;
    size_t start_capacity, binned_capacity;
} sb_primitive_list;

static inline int sb_tiles_across(int width) {
    return (width + SB_TILE_WIDTH - 1) / SB_TILE_WIDTH;
}

static inline size_t sb_tile_count(int width, int height) {
    return (size_t)sb_tiles_across(width) * ((height + SB_TILE_HEIGHT - 1) / SB_TILE_HEIGHT);
}

/* Limits `value` to low..high; NaN gives `low`. */
static inline float sb_limit(float value, float low, float high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

/* Empties it, for a picture of that size. */
void sb_primitive_list_reset(sb_primitive_list *list, int width, int height);
void sb_primitive_list_free(sb_primitive_list *list);

/* Adds a primitive that lies between two corners, which may be anything, and sets its area. */
void sb_primitive_list_add(sb_primitive_list *list, sb_primitive primitive, sb_point low,
                           sb_point high);

/* Fills the bins, or sets `failed`. So that no frame can hold up its viewer, the large primitives
 * of a layer may cover the picture about 256 times over; the rest shrink to dots, or are left out
 * if they are polygons or glows. `share` is this list's part of its layer. */
void sb_primitive_list_bin(sb_primitive_list *list, double share);

static inline const void *sb_primitive_detail(const sb_primitive_list *list,
                                              const sb_primitive *primitive) {
    return list->details.data + primitive->detail;
}
