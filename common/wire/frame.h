/* A frame as drawing code sees it, whatever encoding or world it came from. Every pointer is
 * borrowed from whoever filled the struct. */
#pragma once

#include "sim/show_status.h"
#include "wire/events.h"

enum { SB_NAME_BYTES = 64, SB_FRAME_PLAYERS = 32 };

/* With the last, a client gets no frames but makes them itself: see inputs/record.h. */
typedef enum { SB_ENCODING_PLAIN, SB_ENCODING_DELTA, SB_ENCODING_INPUTS } sb_encoding;
enum { SB_FRAME_ENCODINGS = SB_ENCODING_INPUTS };

typedef struct {
    uint64_t id;
    char name[SB_NAME_BYTES + 1]; /* Printable. */
    double x, y, z;
    bool down;
    sb_color color; /* Zeroed where the room gave none. */
    uint64_t fired; /* The tick of their last press or shell, or 0. */
} sb_player;

enum { SB_PLAYER_COLORS = 8 };

static inline sb_color sb_player_color(uint64_t index) {
    static const sb_color colors[SB_PLAYER_COLORS] = {
        {255, 209, 102, 255}, {94, 214, 255, 255}, {255, 122, 162, 255}, {128, 237, 153, 255},
        {190, 160, 255, 255}, {255, 159, 90, 255}, {100, 240, 220, 255}, {230, 240, 120, 255},
    };
    return colors[index % SB_PLAYER_COLORS];
}

/* That of their cursor and name. */
static inline sb_color sb_player_shown_color(const sb_player *player) {
    return player->color.a ? player->color : sb_player_color(player->id);
}

/* What a room says in each frame besides its particles. */
typedef struct {
    size_t viewers;
    size_t player_count;
    sb_player players[SB_FRAME_PLAYERS]; /* Newest first. */
    sb_frame_events events;              /* Since the stream's last frame. */
    sb_show_status show;
} sb_audience;

typedef struct {
    uint64_t tick;
    size_t count, total;
    bool key;         /* It stands alone; every plain frame does. */
    unsigned tier;    /* It holds about one in 4^tier of the kinds that are not essential. */
    unsigned divisor; /* Ticks from one frame of its stream to the next. */
    sb_audience audience;

    /* `count` values each, oldest first. Those marked ? are NULL when the scene lacks them. */
    const float *position[3]; /* z? Values may be anything, NaN included. */
    const float *velocity[3]; /* Units a tick; ? in a plain frame. */
    const sb_color *color;
    const float *size;        /* ? SB_DEFAULT_RADIUS */
    const uint8_t *blend;     /* ? Additive for sparks, alpha for the other finishes. */
    const uint8_t *material;  /* ? 0. May be out of range: draw that as the default material. */
    const uint8_t *essential; /* ? 0. Nonzero where the tier did not thin, so do not brighten. */
    const float *angle;       /* ? 0. Degrees, clockwise on the screen, from -180 to 180. */
    const float *progress;    /* ? 0. Its age over its whole life, from 0 to 1. */

    size_t line_count;
    const sb_line *lines;
    size_t fixed_line_count; /* The first so many are as in the last frame of its stream. */
} sb_frame;
