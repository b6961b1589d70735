/* Generators of velocity. Each adds to it, except `climb` and `launch`, which aim a rocket. */
#include "sim/parts/classic_keys.h"
#include "sim/parts/define.h"

#define SPEED SB_FIELD_REQUIRED, .unit = SB_UNIT_PER_TIME, SB_ANY_PLACE

static void generate_velocity(const velocity_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random_column_box(&draws, &keys->value, births->block->velocity);
}

SB_GENERATOR(velocity, 0, "A velocity, or with ranges any in a box.", (0),
             {SB_FIELD(velocity_keys, value, FUZZY_VECTOR), "Its components.", SPEED,
              .example = "[0, -100]"});

typedef struct {
    sb_fuzzy speed, angle;
} heading_keys;

static void generate_heading(const heading_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers speed, turns;
    sb_random_column(&draws, keys->speed, speed);
    sb_random_column(&draws, sb_fuzzy_turns(keys->angle), turns);
    sb_add_polar(births->block->velocity, SB_PLANE_XY, draws.count, speed, turns, 1);
}

SB_GENERATOR(heading, 0, "A speed at an angle in the plane of the screen.", (.angle = {0, 360}),
             {SB_FIELD(heading_keys, speed, FUZZY), "How fast.", SPEED},
             {SB_FIELD(heading_keys, angle, FUZZY), "Degrees: 0 is right, 90 down, -90 up.",
              SB_ANY_PLACE, .usual = {-180, 360}});

typedef struct {
    sb_fuzzy speed;
    bool solid;
} radial_keys;

static void generate_radial(const radial_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers speed;
    sb_random_column(&draws, keys->speed, speed);
    if (keys->solid) {
        sb_fill_evenly(&draws, speed, births->program->dimensions);
    }
    sb_add_any_direction(&draws, speed, births->block->velocity);
}

SB_GENERATOR(radial, 0, "Any direction: on a sphere, or a circle in 2D.", (0),
             {SB_FIELD(radial_keys, speed, FUZZY), "How fast.", SPEED},
             {SB_FIELD(radial_keys, solid, BOOL),
              "Fill the sphere, with `speed` as the greatest."});

typedef struct {
    sb_fuzzy speed;
    sb_vec direction;
    sb_fuzzy angle;
} cone_keys;

/* Draws the cosine and sine of each angle to the axis, so that directions cover the cone evenly. */
static void draw_cone_angles(sb_random_columns *draws, sb_fuzzy angle, bool deep, double *along,
                             double *across) {
    sb_random_column(draws, sb_fuzzy_turns(angle), along);
    sb_random_column(draws, (sb_fuzzy){0, 1}, across);
    SB_EACH_64(i, draws->count) {
        wide_f64 widest = wide_f64_load(along + i), share = wide_f64_load(across + i);
        wide_f64 turns = widest * (2 * share - 1);
        wide_f64 cosine = deep ? 1 - share * (1 - wide_cosine(widest)) : wide_cosine(turns);
        wide_f64_store(along + i, cosine);
        wide_f64_store(across + i,
                       deep ? wide_f64_sqrt(wide_f64_abs(1 - cosine * cosine)) : wide_sine(turns));
    }
}

static void generate_cone(const cone_keys *keys, const sb_births *births) {
    double *const *velocity = births->block->velocity;
    bool deep = velocity[2] != NULL;
    sb_vec axis = sb_vec_unit(keys->direction);
    sb_vec side =
        sb_vec_unit(sb_vec_cross(fabs(axis.z) < 0.9 ? (sb_vec){0, 0, 1} : (sb_vec){1, 0, 0}, axis));
    sb_vec other = sb_vec_cross(axis, side);
    const double basis[3][3] = {
        {axis.x, side.x, other.x}, {axis.y, side.y, other.y}, {axis.z, side.z, other.z}};
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers speed, along, across, round;
    sb_random_column(&draws, keys->speed, speed);
    draw_cone_angles(&draws, keys->angle, deep, along, across);
    sb_random_column(&draws, (sb_fuzzy){0, deep}, round);
    SB_EACH_64(i, draws.count) {
        wide_f64 turns = wide_f64_load(round + i), out = wide_f64_load(across + i);
        wide_f64 u = deep ? out * wide_cosine(turns) : out, v = out * wide_sine(turns);
        for (int a = 0; a < 3 && velocity[a]; a++) {
            wide_f64 part =
                wide_f64_load(along + i) * basis[a][0] + u * basis[a][1] + v * basis[a][2];
            wide_f64_add_to(velocity[a] + i, part * wide_f64_load(speed + i));
        }
    }
}

SB_GENERATOR(cone, 0, "Within an angle of a direction.",
             (.direction = {0, -1, 0}, .angle = {15, 15}),
             {SB_FIELD(cone_keys, speed, FUZZY), "How fast.", SPEED},
             {SB_FIELD(cone_keys, direction, VECTOR), "The cone's axis, of any length.",
              SB_ANY_PLACE, .usual = {-1, 1}},
             {SB_FIELD(cone_keys, angle, FUZZY), "The most degrees from the axis.", .max = 180});

typedef struct {
    sb_fuzzy speed, tilt;
} halo_keys;

static void generate_halo(const halo_keys *keys, const sb_births *births) {
    double *const *velocity = births->block->velocity;
    sb_random_columns draws = sb_random_columns_for_births(births),
                      request = {births->request, draws.count, sb_random_fork(draws.random, 1)};
    sb_numbers speed, phase, tilt, roll;
    sb_random_column(&draws, keys->speed, speed);
    sb_random_column(&request, (sb_fuzzy){0, 1}, phase);
    sb_random_column(&request, sb_fuzzy_turns(keys->tilt), tilt);
    sb_random_column(&request, (sb_fuzzy){0, 1}, roll);
    SB_EACH_64(i, draws.count) {
        wide_f64 share = wide_f64_from_i32(half_i32_load(births->rank + i)) /
                         wide_f64_from_i32(half_i32_load(births->size + i));
        wide_f64 turns = share + wide_f64_load(phase + i), lean = wide_f64_load(tilt + i),
                 spin = wide_f64_load(roll + i);
        wide_f64 u = wide_cosine(turns) * wide_f64_load(speed + i),
                 v = wide_sine(turns) * wide_f64_load(speed + i);
        wide_f64 flat = v * wide_cosine(lean), cosine = wide_cosine(spin), sine = wide_sine(spin);
        wide_f64_add_to(velocity[0] + i, u * cosine - flat * sine);
        wide_f64_add_to(velocity[1] + i, u * sine + flat * cosine);
        if (velocity[2]) {
            wide_f64_add_to(velocity[2] + i, v * wide_sine(lean));
        }
    }
}

SB_GENERATOR(halo, 0, "A shot's particles fly out evenly round one ring, turned at random.", (0),
             {SB_FIELD(halo_keys, speed, FUZZY), "How fast.", SPEED},
             {SB_FIELD(halo_keys, tilt, FUZZY), "Degrees that the ring leans away from the screen.",
              .max = 90});

typedef struct {
    sb_fuzzy speed;
    bool flat;
} starburst_keys;

/* A Fibonacci lattice: equal steps in height, and the golden angle round. */
static void generate_starburst(const starburst_keys *keys, const sb_births *births) {
    double *const *velocity = births->block->velocity;
    sb_random_columns draws = sb_random_columns_for_births(births),
                      request = {births->request, draws.count, sb_random_fork(draws.random, 1)};
    sb_numbers speed, turns;
    sb_random_column(&draws, keys->speed, speed);
    sb_random_column(&request, (sb_fuzzy){0, 1}, turns);
    SB_EACH_64(i, draws.count) {
        wide_f64 rank = wide_f64_from_i32(half_i32_load(births->rank + i)),
                 whole = wide_f64_load(speed + i);
        wide_f64 height = 1 - (2 * rank + 1) / wide_f64_from_i32(half_i32_load(births->size + i));
        wide_f64_add_to(velocity[1] + i, height * whole);
        wide_f64_store(speed + i, wide_f64_sqrt(1 - height * height) * whole);
        wide_f64_add_to(turns + i, rank * 0.3819660112501051);
    }
    double *const level[] = {velocity[0], NULL, keys->flat ? NULL : velocity[2]};
    sb_add_polar(level, SB_PLANE_XZ, draws.count, speed, turns, 1);
}

SB_GENERATOR(starburst, 0,
             "A shot's particles fly out evenly over a sphere, like a shell's stars. A 2D scene "
             "shows it from the side.",
             (0), {SB_FIELD(starburst_keys, speed, FUZZY), "How fast.", SPEED},
             {SB_FIELD(starburst_keys, flat, BOOL), "Leave out depth in 3D too."});

/* Rockets need something to climb against. */
static double gravity_of(const sb_births *births, double gravity) {
    double tick = births->program->continuous ? 60 / births->program->rate : 1;
    return sb_fmax(gravity, 1e-4 * tick * tick);
}

typedef struct {
    sb_fuzzy height;
} climb_keys;

static void generate_climb(const climb_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers height;
    sb_random_column(&draws, keys->height, height);
    double gravity = gravity_of(births, births->program->flights[births->kind].gravity.y);
    for (size_t i = 0; i < draws.count; i++) {
        double speed = sqrt(2 * gravity * height[i]);
        births->block->velocity[1][i] = -speed;
        births->block->life[i] = (int32_t)(speed / gravity);
    }
}

SB_GENERATOR(climb, 0,
             "Sets the upward speed to reach a height under the kind's gravity, and the lifetime "
             "to end at the peak.",
             (0),
             {SB_FIELD(climb_keys, height, FUZZY), "How far up.", SB_FIELD_REQUIRED, .max = 1e9,
              .usual = {0, 800}});

typedef struct {
    double ground;
    sb_fuzzy drift;
} launch_keys;

enum { LONGEST_FLIGHT = 2000 };

/* Over row n's moves a particle goes velocity x reach[n] + gravity x fall[n], and its last move
 * still rises if it has to climb at least least[n]. Rows are worked out as they are needed. Each
 * row after the first is `stride` more moves, so that the table spans the same time at any high
 * tick rate. */
typedef struct {
    double gravity, damping;
    int stride, count;
    double reach[LONGEST_FLIGHT + 1], fall[LONGEST_FLIGHT + 1], least[LONGEST_FLIGHT + 1];
    double kept, gained; /* The last row's last move is velocity x kept + gravity x gained. */
} flights;

/* The row with the most moves in which a rocket climbs `height` without starting to fall. */
static int plan_flight(flights *table, double height) {
    for (int n = table->count; n < LONGEST_FLIGHT && table->least[n] <= height;
         table->count = ++n) {
        table->reach[n + 1] = table->reach[n];
        table->fall[n + 1] = table->fall[n];
        for (int move = 0; move < table->stride; move++) {
            table->kept *= table->damping;
            table->gained = (table->gained + 1) * table->damping;
            table->reach[n + 1] += table->kept;
            table->fall[n + 1] += table->gained;
        }
        table->least[n + 1] = table->gravity * (table->gained * table->reach[n + 1] / table->kept -
                                                table->fall[n + 1]);
    }
    int low = 1, high = table->count + 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(table->least[middle] <= height ? &low : &high) = middle;
    }
    return low;
}

static void generate_launch(const launch_keys *keys, const sb_births *births) {
    const sb_program *program = births->program;
    const sb_motion *motion = &program->motions[births->kind];
    const sb_flight *flight = &program->flights[births->kind];
    const double lead[] = {flight->lead.x, flight->lead.y, flight->lead.z};
    sb_block *block = births->block;
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers drift;
    sb_random_column(&draws, keys->drift, drift);
    flights table = {gravity_of(births, motion->gravity[1]),
                     motion->damping,
                     program->continuous ? (int)ceil(program->rate / 60) : 1,
                     1,
                     .reach[1] = 1,
                     .kept = 1};
    double ground = keys->ground != 0 ? keys->ground : program->extent[1] - 1;
    for (size_t i = 0; i < draws.count; i++) {
        double x = block->position[0][i] + drift[i];
        double start[] = {SB_CLAMP(x, 0, program->extent[0] - 1), ground,
                          block->position[2] ? block->position[2][i] : 0};
        int row = plan_flight(&table, ground - block->position[1][i]);
        block->life[i] = (row - 1) * table.stride;
        for (int axis = 0; axis < 3 && block->position[axis]; axis++) {
            block->velocity[axis][i] =
                (block->position[axis][i] - start[axis] - motion->gravity[axis] * table.fall[row]) /
                table.reach[row];
            block->position[axis][i] = start[axis];
            /* That is the first step, which births work out from the velocity of the instant. */
            if (program->leapfrog >> births->kind & 1) {
                block->velocity[axis][i] = (block->velocity[axis][i] - lead[axis]) / flight->share;
            }
        }
    }
}

SB_GENERATOR(launch, 0,
             "Makes the position so far a target: the particle starts on the ground, and its "
             "lifetime ends as it arrives.",
             (0),
             {SB_FIELD(launch_keys, ground, NUMBER),
              "The y that it starts at; 0 means the bottom row.", SB_ANY_PLACE, .usual = {0, 800}},
             {SB_FIELD(launch_keys, drift, FUZZY), "How far to the side of the target it starts.",
              SB_ANY_PLACE, .usual = {-200, 200}});
