/* Generators of position. Each adds to it, so a shape and a `position` combine. */
#include "sim/parts/define.h"

typedef struct {
    sb_fuzzy_vec at;
} position_keys;

static void generate_position(const position_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random_column_box(&draws, &keys->at, births->block->position);
}

SB_GENERATOR(position, 0, "A point, or with ranges anywhere in a box.", (0),
             {SB_FIELD(position_keys, at, FUZZY_VECTOR), "From the parent, pointer or origin.",
              SB_FIELD_REQUIRED, SB_ANY_PLACE, .place = SB_PLACE_OFFSET});

typedef struct {
    sb_fuzzy radius, angle;
    sb_plane plane;
    double stretch;
    bool even;
} ring_keys;

static void generate_ring(const ring_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers radius, turns;
    sb_random_column(&draws, keys->radius, radius);
    sb_random_column(&draws, sb_fuzzy_turns(keys->angle), turns);
    for (size_t i = 0; keys->even && i < draws.count; i++) {
        double share = (births->rank[i] + 0.5) / births->size[i];
        turns[i] = (keys->angle.low + share * (keys->angle.high - keys->angle.low)) / 360;
    }
    sb_add_polar(births->block->position, keys->plane, draws.count, radius, turns, keys->stretch);
}

SB_GENERATOR(ring, 0, "On a ring, an arc or an ellipse.", (.angle = {0, 360}, .stretch = 1),
             {SB_FIELD(ring_keys, radius, FUZZY), "Along the plane's first axis.",
              SB_FIELD_REQUIRED, .max = 1e9},
             {SB_FIELD(ring_keys, angle, FUZZY), "Degrees from the first axis toward the second.",
              SB_ANY_PLACE, .usual = {-180, 360}},
             {SB_FIELD(ring_keys, plane, CHOICE), "Its two axes.", .choices = SB_PLANE_NAMES},
             {SB_FIELD(ring_keys, stretch, NUMBER), "Scales the second axis.", .max = 1e6,
              .usual = {0, 3}},
             {SB_FIELD(ring_keys, even, BOOL), "Space a shot's particles evenly over the angles."});

typedef struct {
    sb_fuzzy radius;
    bool hollow;
} sphere_keys;

static void generate_sphere(const sphere_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers radius;
    sb_random_column(&draws, keys->radius, radius);
    if (!keys->hollow) {
        sb_fill_evenly(&draws, radius, births->program->dimensions);
    }
    sb_add_any_direction(&draws, radius, births->block->position);
}

SB_GENERATOR(sphere, 0, "Evenly within a sphere, or a disc in 2D.", (0),
             {SB_FIELD(sphere_keys, radius, FUZZY), "Its radius.", SB_FIELD_REQUIRED, .max = 1e9},
             {SB_FIELD(sphere_keys, hollow, BOOL), "Only on its surface."});

typedef struct {
    sb_fuzzy_vec to, from;
    bool even;
} line_keys;

static void generate_line(const line_keys *keys, const sb_births *births) {
    const sb_fuzzy from[] = {keys->from.x, keys->from.y, keys->from.z},
                   to[] = {keys->to.x, keys->to.y, keys->to.z};
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers along, start, end;
    sb_random_column(&draws, (sb_fuzzy){0, 1}, along);
    for (size_t i = 0; keys->even && i < draws.count; i++) {
        along[i] = births->size[i] > 1 ? births->rank[i] / (births->size[i] - 1.0) : 0.5;
    }
    for (int axis = 0; axis < 3 && births->block->position[axis]; axis++) {
        sb_random_column(&draws, from[axis], start);
        sb_random_column(&draws, to[axis], end);
        SB_EACH_64(i, draws.count) {
            wide_f64 a = wide_f64_load(start + i), b = wide_f64_load(end + i);
            wide_f64_add_to(births->block->position[axis] + i,
                            a + (b - a) * wide_f64_load(along + i));
        }
    }
}

SB_GENERATOR(line, 0, "Along a line.", (0),
             {SB_FIELD(line_keys, to, FUZZY_VECTOR), "One end.", SB_FIELD_REQUIRED, SB_ANY_PLACE,
              .place = SB_PLACE_OFFSET},
             {SB_FIELD(line_keys, from, FUZZY_VECTOR), "The other.", SB_ANY_PLACE,
              .place = SB_PLACE_OFFSET},
             {SB_FIELD(line_keys, even, BOOL),
              "Space a shot's particles evenly, from end to end."});

typedef struct {
    sb_fuzzy radius, period, phase;
    sb_plane plane;
    double stretch;
} circling_keys;

static void generate_circling(const circling_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers radius, turns, period, moment;
    sb_random_column(&draws, keys->radius, radius);
    sb_random_column(&draws, sb_fuzzy_turns(keys->phase), turns);
    sb_random_column(&draws, keys->period, period);
    /* In continuous time a particle may have been born at any moment of the tick. */
    double now = births->time;
    sb_random_column(&draws, (sb_fuzzy){births->program->continuous ? now - 1 : now, now}, moment);
    SB_EACH_64(i, draws.count) {
        wide_f64_add_to(turns + i, wide_f64_load(moment + i) / wide_f64_load(period + i));
    }
    sb_add_polar(births->block->position, keys->plane, draws.count, radius, turns, keys->stretch);
}

SB_GENERATOR(
    circling, 0, "A source that goes round a circle as time passes.",
    (.period = {6, 6}, .stretch = 1),
    {SB_FIELD(circling_keys, radius, FUZZY), "Of the circle.", SB_FIELD_REQUIRED, .max = 1e9},
    {SB_FIELD(circling_keys, period, FUZZY), "The time for one turn.", SB_FIELD_POSITIVE,
     .unit = SB_UNIT_TIME},
    {SB_FIELD(circling_keys, phase, FUZZY), "Degrees at time 0.", SB_ANY_PLACE, .usual = {0, 360}},
    {SB_FIELD(circling_keys, plane, CHOICE), "The circle's two axes.", .choices = SB_PLANE_NAMES},
    {SB_FIELD(circling_keys, stretch, NUMBER),
     "Scales the second axis; below 0 it turns the other way.", SB_ANY_PLACE, .usual = {-3, 3}});
