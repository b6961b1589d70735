/* Updaters that change velocity. A fuzzy number is drawn once for each particle's whole life. */
#include "sim/parts/define.h"
#include "sim/physics/bodies.h"

#define ACCELERATION .unit = SB_UNIT_PER_TIME_SQUARED, .min = -1e12, .max = 1e12

typedef struct {
    sb_fuzzy_vec by;
} accelerate_keys;

static void step_accelerate(const accelerate_keys *keys, const sb_context *context,
                            sb_block *block) {
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    sb_random_column_box(&draws, &keys->by, block->velocity);
}

SB_UPDATER(accelerate, (.pushes = true, .constant = true),
           "A steady acceleration, like a kind's `gravity` but fuzzy.", (0),
           {SB_FIELD(accelerate_keys, by, FUZZY_VECTOR), "Its components.", SB_FIELD_REQUIRED,
            ACCELERATION, .example = "[0, 100]"});

/* Closes the share 1 - exp(-rate) of the gap between each velocity and the air's. */
static void resist(sb_fuzzy rate, const sb_fuzzy_vec *air, const sb_context *context,
                   sb_block *block) {
    const sb_fuzzy flow[] = {air->x, air->y, air->z};
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    sb_numbers kept, target;
    sb_random_column(&draws, (sb_fuzzy){sb_decay(rate.high), sb_decay(rate.low)}, kept);
    for (int axis = 0; axis < 3 && block->velocity[axis]; axis++) {
        double *velocity = block->velocity[axis];
        sb_random_column(&draws, flow[axis], target);
        SB_EACH_64(i, block->count) {
            wide_f64 goal = wide_f64_load(target + i);
            wide_f64_store(velocity + i,
                           goal + (wide_f64_load(velocity + i) - goal) * wide_f64_load(kept + i));
        }
    }
}

typedef struct {
    sb_fuzzy rate;
} drag_keys;

static void step_drag(const drag_keys *keys, const sb_context *context, sb_block *block) {
    resist(keys->rate, &(sb_fuzzy_vec){0}, context, block);
}

SB_UPDATER(drag, (.pushes = true), "Slows particles, like a kind's `drag` but fuzzy.", (0),
           {SB_FIELD(drag_keys, rate, FUZZY), "Speed falls as exp(-rate x time).",
            SB_FIELD_REQUIRED, .unit = SB_UNIT_PER_TIME, .max = 1000, .usual = {0, 10}});

typedef struct {
    sb_fuzzy_vec velocity;
    sb_fuzzy grip;
} wind_keys;

static void step_wind(const wind_keys *keys, const sb_context *context, sb_block *block) {
    resist(keys->grip, &keys->velocity, context, block);
}

SB_UPDATER(wind, (.pushes = true), "Drags particles toward the air's velocity.", (.grip = {1, 1}),
           {SB_FIELD(wind_keys, velocity, FUZZY_VECTOR), "The air's.", SB_FIELD_REQUIRED,
            .unit = SB_UNIT_PER_TIME, SB_ANY_PLACE, .example = "[100, 0]"},
           {SB_FIELD(wind_keys, grip, FUZZY), "The difference falls as exp(-grip x time).",
            .unit = SB_UNIT_PER_TIME, .max = 1000, .usual = {0, 10}});

/* A number for each particle. Most are the same for all, and then one short row stands for the
 * column, which leaves the cache to the block. */
typedef struct {
    size_t mask;
    sb_numbers values;
} strengths;

static void draw_strengths(strengths *out, sb_random_columns *draws, sb_fuzzy range) {
    size_t count = draws->count;
    out->mask = range.low == range.high ? 0 : SIZE_MAX;
    draws->count = out->mask ? count : SB_LANES32;
    sb_random_column(draws, range, out->values);
    draws->count = count;
}

static inline const double *strengths_at(const strengths *column, size_t i) {
    return column->values + (i & column->mask);
}

/* A force is slow enough to hide the wait for the next block's positions and lives, which culling
 * would otherwise stand still for. */
static inline void prefetch_places(const sb_block *ahead, size_t i, bool deep) {
    sb_prefetch(ahead->position[0] + i);
    sb_prefetch(ahead->position[1] + i);
    sb_prefetch(deep ? (const void *)(ahead->position[2] + i) : ahead->tag + i);
    sb_prefetch(ahead->life + i);
}

typedef struct {
    sb_list at;
    sb_fuzzy strength;
    double softening;
} attractors_keys;

SB_INLINE void attract(const attractors_keys *keys, sb_block *block, const sb_block *ahead,
                       const strengths *strength, bool deep) {
    const sb_vec *points = keys->at.items;
    const sb_block b = *block, next = *ahead;
    /* The tiny floor keeps a particle that sits exactly on an unsoftened attractor finite. */
    double soft = sb_fmax(keys->softening * keys->softening, 1e-12);
    SB_EACH_64(i, b.count) {
        prefetch_places(&next, i, deep);
        wide_f64 x = wide_f64_load(b.position[0] + i), y = wide_f64_load(b.position[1] + i);
        wide_f64 z = deep ? wide_f64_load(b.position[2] + i) : (wide_f64){0};
        wide_f64 ax = {0}, ay = {0}, az = {0}, own = wide_f64_load(strengths_at(strength, i));
        for (size_t p = 0, count = keys->at.count; p < count; p++) {
            wide_f64 ox = points[p].x - x, oy = points[p].y - y, oz = points[p].z - z;
            wide_f64 pull =
                own / ((ox * ox + oy * oy) + (deep ? oz * oz + soft : wide_f64_all(soft)));
            ax += ox * pull;
            ay += oy * pull;
            az += oz * pull;
        }
        wide_f64_add_to(b.velocity[0] + i, ax);
        wide_f64_add_to(b.velocity[1] + i, ay);
        if (deep) {
            wide_f64_add_to(b.velocity[2] + i, az);
        }
    }
}

static void step_attractors(const attractors_keys *keys, const sb_context *context,
                            sb_block *block) {
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    strengths strength;
    draw_strengths(&strength, &draws, keys->strength);
    if (block->position[2]) {
        attract(keys, block, context->ahead, &strength, true);
    } else {
        attract(keys, block, context->ahead, &strength, false);
    }
    /* One that stands on a point that repels is pushed as if it were a little way off. */
    double off = sb_fmax(keys->softening / 10, 1);
    double scale = -off / (off * off + keys->softening * keys->softening);
    for (size_t p = 0; keys->strength.low < 0 && p < keys->at.count; p++) {
        for (size_t i = 0; i < block->count; i++) {
            sb_block_push_off(block, i, ((const sb_vec *)keys->at.items)[p],
                              scale * *strengths_at(&strength, i));
        }
    }
}

SB_UPDATER(attractors, (.pushes = true),
           "Fixed points, each accelerating by strength x offset / (distance^2 + softening^2).",
           (.strength = {10000, 10000}, .softening = 10),
           {SB_FIELD(attractors_keys, at, VECTOR), "The points.", SB_FIELD_REQUIRED | SB_FIELD_LIST,
            SB_ANY_PLACE, .limit = 32, .place = SB_PLACE_POINT},
           {SB_FIELD(attractors_keys, strength, FUZZY), "Below 0 they repel.", ACCELERATION,
            .usual = {-100000, 100000}},
           {SB_FIELD(attractors_keys, softening, NUMBER),
            "The distance within which the pull fades.", .max = 1e9, .usual = {0, 100}});

typedef struct {
    sb_vec at;
    sb_fuzzy radial, tangential;
    sb_plane plane;
} swirl_keys;

static void step_swirl(const swirl_keys *keys, const sb_context *context, sb_block *block) {
    const double centre[] = {keys->at.x, keys->at.y, keys->at.z};
    sb_plane plane = block->position[2] ? keys->plane : SB_PLANE_XY;
    int a = sb_plane_axis(plane, 0), b = sb_plane_axis(plane, 1);
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    strengths radial, tangential;
    draw_strengths(&radial, &draws, keys->radial);
    draw_strengths(&tangential, &draws, keys->tangential);
    const sb_block next = *context->ahead;
    const double *first = block->position[a], *second = block->position[b];
    double *along_first = block->velocity[a], *along_second = block->velocity[b];
    SB_EACH_64(i, block->count) {
        prefetch_places(&next, i, next.position[2]);
        wide_f64 u = wide_f64_load(first + i) - centre[a],
                 v = wide_f64_load(second + i) - centre[b];
        wide_f64 scale = 1 / wide_f64_max(wide_f64_sqrt(u * u + v * v), wide_f64_all(1e-9));
        wide_f64 out = wide_f64_load(strengths_at(&radial, i)) * scale,
                 round = wide_f64_load(strengths_at(&tangential, i)) * scale;
        wide_f64_add_to(along_first + i, u * out - v * round);
        wide_f64_add_to(along_second + i, v * out + u * round);
    }
}

SB_UPDATER(swirl, (.pushes = true),
           "Accelerates away from a point and round it, equally at any distance.", (0),
           {SB_FIELD(swirl_keys, at, VECTOR), "The point.", SB_FIELD_REQUIRED, SB_ANY_PLACE,
            .place = SB_PLACE_POINT},
           {SB_FIELD(swirl_keys, radial, FUZZY), "Outward.", ACCELERATION},
           {SB_FIELD(swirl_keys, tangential, FUZZY),
            "From the plane's first axis toward its second: clockwise on the screen.",
            ACCELERATION},
           {SB_FIELD(swirl_keys, plane, CHOICE), "Its two axes, in 3D.",
            .choices = SB_PLANE_NAMES});

typedef struct {
    sb_fuzzy strength;
    double scale, speed;
} turbulence_keys;

/* A smooth wave from -1/16 to 1/16 with period 1: two parabolas, far cheaper than a sine. */
static inline wide_f32 ripple(wide_f32 turns) {
    wide_f32 t = turns - wide_f32_nearest(turns);
    return t * (0.5F - wide_f32_abs(t));
}

/* Where the three waves of one axis stand. Whole turns are dropped while they are doubles, so that
 * a room's age costs no precision. */
typedef struct {
    float broad, bend, fine;
} wave_phases;

static float part_of_turn(double turns) {
    return (float)(turns - floor(turns));
}

/* A wave is a long chain of steps that each wait for the last. So every stage is taken for all axes
 * of two vectors before the next, which gives the CPU six chains to overlap. */
enum { AT_ONCE = 2 };
#define EACH_WAVE(n, axis)                                                                         \
    _Pragma("GCC unroll 2") for (size_t n = 0; (n) < AT_ONCE; (n)++)                               \
        SB_EACH_AXIS(axis, axes) /* NOLINT */

/* Each component depends only on the other coordinates, so the field has no divergence and stirs
 * particles without bunching them. The odd factors keep it from visibly repeating. The field is in
 * floats, which halves the work: nobody can tell an eddy that is a millionth out. */
SB_INLINE void stir(const sb_block *block, const sb_block *ahead, double frequency,
                    const wave_phases *phases, const strengths *strength, int axes) {
    const sb_block b = *block, next = *ahead;
    for (size_t i = 0; i < b.count; i += AT_ONCE * SB_LANES32) {
        wide_f32 place[AT_ONCE][3], bend[AT_ONCE][3], fine[AT_ONCE][3], broad[AT_ONCE][3];
        EACH_WAVE(n, axis) {
            sb_prefetch(next.position[axis] + i + n * SB_LANES32);
            place[n][axis] =
                wide_f32_load_f64(b.position[axis] + i + n * SB_LANES32) * (float)frequency;
        }
        EACH_WAVE(n, axis) {
            wide_f32 v = place[n][(axis + axes - 1) % axes];
            bend[n][axis] = 0.3F * 16 * ripple(0.61F * v + phases[axis].bend);
        }
        EACH_WAVE(n, axis) {
            wide_f32 u = place[n][(axis + 1) % axes], v = place[n][(axis + axes - 1) % axes];
            fine[n][axis] = 0.35F * 16 * ripple(1.37F * v + 0.93F * u + phases[axis].fine);
        }
        EACH_WAVE(n, axis) {
            wide_f32 u = place[n][(axis + 1) % axes];
            broad[n][axis] = 0.65F * 16 * ripple(u + phases[axis].broad + bend[n][axis]);
        }
        EACH_WAVE(n, axis) {
            wide_f32 own = wide_f32_load_f64(strengths_at(strength, i + n * SB_LANES32));
            wide_f32_add_to_f64(b.velocity[axis] + i + n * SB_LANES32,
                                (broad[n][axis] + fine[n][axis]) * own);
        }
    }
}

static void step_turbulence(const turbulence_keys *keys, const sb_context *context,
                            sb_block *block) {
    sb_salts salts;
    sb_random_columns draws = sb_random_columns_for_life(context, block, salts);
    strengths strength;
    draw_strengths(&strength, &draws, keys->strength);
    wave_phases phases[3];
    for (int axis = 0; axis < 3; axis++) {
        double phase = keys->speed * context->time * (1 + 0.17 * axis) +
                       sb_random_unit(context->random, (uint32_t)axis);
        phases[axis] = (wave_phases){part_of_turn(phase), part_of_turn(-0.7 * phase),
                                     part_of_turn(-1.9 * phase)};
    }
    if (block->position[2]) {
        stir(block, context->ahead, 1 / keys->scale, phases, &strength, 3);
    } else {
        stir(block, context->ahead, 1 / keys->scale, phases, &strength, 2);
    }
}

SB_UPDATER(turbulence, (.pushes = true), "A smooth, changing field of eddies.",
           (.scale = 100, .speed = 0.5),
           {SB_FIELD(turbulence_keys, strength, FUZZY), "The greatest acceleration on each axis.",
            SB_FIELD_REQUIRED, ACCELERATION, .usual = {0, 500}},
           {SB_FIELD(turbulence_keys, scale, NUMBER), "The size of an eddy.", .min = 1e-3,
            .max = 1e9, .usual = {10, 500}},
           {SB_FIELD(turbulence_keys, speed, NUMBER),
            "How many times the field changes over in a unit of time.", .unit = SB_UNIT_PER_TIME,
            .max = 1000, .usual = {0, 5}});
