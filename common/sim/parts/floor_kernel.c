/* The `floor` updater. With `time: ticks` it mirrors what is below it after each move; in seconds
 * it bounces at the time of impact, as flight.h describes. */
#include "sim/hits.h"
#include "sim/parts/define.h"
#include "sim/physics/boundary.h"
#include "sim/physics/constant_acceleration.h"

typedef struct {
    double y;
    sb_fuzzy bounce, friction;
} floor_keys;

static void mirror(const floor_keys *keys, const sb_context *context, sb_block *block) {
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    sb_numbers bounce, friction;
    sb_random_column(&draws, keys->bounce, bounce);
    bool rubs = keys->friction.high > 0;
    if (rubs) {
        sb_random_column(&draws, keys->friction, friction);
    }
    const sb_block b = *block;
    double level = keys->y;
    SB_EACH_64(i, b.count) {
        wide_f64 y = wide_f64_load(b.position[1] + i), dy = wide_f64_load(b.velocity[1] + i),
                 kept = wide_f64_load(bounce + i);
        wide_i64 below = y > level;
        wide_f64_store(b.position[1] + i, wide_f64_select(below, level - (y - level) * kept, y));
        wide_f64_store(b.velocity[1] + i, wide_f64_select(below & (dy > 0), -dy * kept, dy));
        for (int axis = 0; rubs && axis < 3 && b.velocity[axis]; axis += 2) {
            wide_f64 slide = wide_f64_load(b.velocity[axis] + i);
            wide_f64_store(
                b.velocity[axis] + i,
                wide_f64_select(below, slide * (1 - wide_f64_load(friction + i)), slide));
        }
    }
}

static void rub(const sb_rebound *rebound, double friction, double rate, sb_block *block,
                size_t i) {
    sb_friction rubbing = sb_rub(rebound, friction, rate);
    for (int axis = 0; axis < 3 && block->velocity[axis]; axis += 2) {
        double slide = block->velocity[axis][i];
        block->position[axis][i] -= slide * rubbing.lost;
        /* It would otherwise dwindle into denormals, which are slow. */
        block->velocity[axis][i] = fabs(slide) > 1e-30 ? slide * rubbing.kept : 0;
    }
}

/* Sets the bit of each particle on or below the floor, and says whether there is any. */
static bool find_touching(const sb_block *block, double level, uint64_t *touching) {
    const double *y = block->position[1];
    for (size_t i = 0, count = block->count; i < count; i += 8) {
        unsigned bits = 0;
        for (size_t lane = 0; lane < 8; lane += SB_LANES64) {
            bits |= wide_i64_bits(wide_f64_load(y + i + lane) >= level) << lane;
        }
        ((uint8_t *)touching)[i / 8] = (uint8_t)bits;
    }
    if (block->count % 64) {
        touching[block->count / 64] &= ((uint64_t)1 << block->count % 64) - 1;
    }
    return sb_bitmap_count(touching, SB_BLOCK_WORDS);
}

static void rebound(const floor_keys *keys, const sb_context *context, sb_block *block,
                    const uint64_t *touching) {
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    sb_numbers bounce, friction;
    sb_random_column(&draws, keys->bounce, bounce);
    bool rubs = keys->friction.high > 0;
    sb_constant_acceleration pushes;
    sb_constant_acceleration_find(context, block, &pushes);
    if (rubs) {
        sb_random_column(&draws, keys->friction, friction);
    }
    double *y = block->position[1], *dy = block->velocity[1], level = keys->y;
    SB_EACH_BIT(i, touching) {
        double push = sb_constant_acceleration_at(&pushes, i).y;
        const sb_flight *flight = &context->program->flights[sb_tag_kind(block->tag[i])];
        double gravity = flight->gravity.y + push, lead = flight->lead.y - push / 2;
        double rising = (lead - dy[i]) / flight->share;
        if (y[i] == level && (gravity <= 0 ? rising >= 0 : rising > 0)) {
            continue;
        }
        sb_rebound after = sb_bounce(level - y[i], rising, -gravity, bounce[i]);
        y[i] = level - after.height;
        dy[i] = after.resting ? 0 - push : lead - after.speed * flight->share;
        if (rubs) {
            rub(&after, friction[i], context->program->rate, block, i);
        }
    }
}

/* Each is taken back along its step to where that crossed the floor. */
static void note_hits(double level, const sb_context *context, const sb_block *block) {
    uint64_t touching[SB_BLOCK_WORDS] = {0};
    find_touching(block, level, touching);
    SB_EACH_BIT(i, touching) {
        sb_vec at = sb_columns_get(block->position, i), step = sb_columns_get(block->velocity, i);
        if (step.y > 0 && (at.y > level || context->program->continuous)) {
            at = sb_vec_sub(at, sb_vec_scale(step, SB_MIN((at.y - level) / step.y, 1)));
            sb_hits_note(context, block, i, (sb_vec){at.x, level - SB_HIT_CLEARANCE, at.z}, step.y);
        }
    }
}

static void step_floor(const floor_keys *keys, const sb_context *context, sb_block *block) {
    uint64_t touching[SB_BLOCK_WORDS] = {0};
    if (context->hits) {
        note_hits(keys->y, context, block);
    }
    if (!context->program->continuous) {
        mirror(keys, context, block);
    } else if (find_touching(block, keys->y, touching)) {
        rebound(keys, context, block, touching);
    }
}

SB_KERNEL_ONCE(static void list_floor(const sb_updater *updater, const sb_program *program,
                                      sb_buffer *out) {
    (void)program;
    const floor_keys *keys = updater->parameters;
    sb_boundary plane = {.point.y = keys->y, .normal.y = -1, .kinds = updater->kinds};
    plane.restitution = (keys->bounce.low + keys->bounce.high) / 2;
    sb_buffer_append(out, &plane, sizeof plane);
})

SB_UPDATER(floor, (.boundaries = list_floor), "A level floor that particles bounce on.",
           (.bounce = {0.5, 0.5}),
           {SB_FIELD(floor_keys, y, NUMBER), "Where it is.", SB_FIELD_REQUIRED, SB_ANY_PLACE,
            .place = SB_PLACE_POINT},
           {SB_FIELD(floor_keys, bounce, FUZZY),
            "The share of the downward speed that a bounce keeps.", .max = 1},
           {SB_FIELD(floor_keys, friction, FUZZY),
            "The share of the sideways speed that a bounce takes, and in seconds each thirtieth of "
            "a second of sliding.",
            .max = 1});
