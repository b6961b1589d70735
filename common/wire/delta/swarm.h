/* A list of particles as a viewer knows them: flat columns of 32-bit values.
 *
 * Decoders keep one, and so do encoders that must know what their decoders see. Every column has
 * at least 8 values of room past `capacity`, so kernels may run whole vectors. A zeroed swarm is
 * empty. Threads may share one as long as they write to different parts. */
#pragma once

#include "base/simd.h"
#include "sim/view.h"

typedef enum {
    SB_FIELD_POSITION,
    SB_FIELD_VELOCITY = SB_FIELD_POSITION + 3,
    SB_FIELD_ACCELERATION = SB_FIELD_VELOCITY + 3,
    SB_FIELD_MARK = SB_FIELD_ACCELERATION + 3,
    SB_FIELD_KIND,
    SB_FIELD_LIFE,
    SB_FIELD_SPAN, /* This and the rest are only for drawing. */
    SB_FIELD_COLOR,
    SB_FIELD_END_COLOR,
    SB_FIELD_RADIUS,
    SB_FIELD_END_RADIUS,
    SB_FIELD_COUNT
} sb_swarm_field;

typedef uint32_t sb_field_set; /* Bit n stands for field n. */

enum {
    SB_FIELDS_ALL = (1 << SB_FIELD_COUNT) - 1,
    SB_FIELDS_MOTION = (1 << SB_FIELD_SPAN) - 1,
    SB_FIELDS_LOOKS = SB_FIELDS_ALL & ~SB_FIELDS_MOTION,
    SB_FIELDS_VELOCITY = 7 << SB_FIELD_VELOCITY,
    SB_FIELDS_LEARNT = 15 << SB_FIELD_ACCELERATION, /* From corrections; no view has them. */
};

typedef struct {
    union {
        void *fields[SB_FIELD_COUNT]; /* NULL where absent. */
        struct {
            float *position[3], *velocity[3], *acceleration[3];
            int32_t *mark; /* `life` at the last correction. */
            uint32_t *kind;
            int32_t *life, *span;
            sb_color *color, *end_color;
            float *radius, *end_radius;
        };
    };
    size_t count, capacity;
    sb_field_set present;
    void *memory; /* Owned; NULL in a slice. */
} sb_swarm;

/* Makes room for `capacity` particles with exactly these fields. Other fields than before empty
 * it. On failure nothing changes. */
bool sb_swarm_reserve(sb_swarm *swarm, sb_field_set fields, size_t capacity);
void sb_swarm_free(sb_swarm *swarm); /* Leaves it empty and usable. */

/* Borrows `count` particles from `first` on, with only those of `fields` that it has. */
sb_swarm sb_swarm_slice(const sb_swarm *swarm, sb_field_set fields, size_t first, size_t count);

/* Copies the fields that both have, for all of `from`'s particles. */
void sb_swarm_copy(const sb_swarm *to, const sb_swarm *from);

void sb_swarm_shade(const sb_swarm *swarm, const sb_style *styles, const sb_shade_output *out);

/* Fills `to`'s fields, but for the learnt ones, with `to->count` particles of a view, from index
 * `first` on. With `members`, a bitmap over the view, it skips those whose bit is clear. */
SB_DECLARE_KERNEL(void, sb_swarm_gather,
                  (const sb_swarm *to, const sb_view *view, const uint64_t *members, size_t first));
