/* The `walls` updater. Each particle remembers where it last stood clear of the walls, and its
 * whole path since then is swept against them, so no speed, push or pointer takes it through. */
#include "sim/hits.h"
#include "sim/physics/boundary.h"
#include "sim/physics/constant_acceleration.h"
#include "sim/physics/updaters.h"

enum { MOST_BOUNCES = 16 }; /* In one tick. The particle then waits at the last wall it met. */

#define SKIN 1e-7 /* A path that grazes a wall this closely is sliding along it. */

typedef struct {
    sb_vec from, to, normal;
    double restitution;
    bool stop;
    sb_color color;
} wall;

typedef struct {
    sb_list walls;
} walls_parameters;

typedef struct {
    sb_vec start, step;
    double radius;
    sb_vec velocity;         /* With the steady push that is still to come in this tick. */
    const sb_flight *flight; /* Likewise; NULL with `time: ticks`. */
} path;

typedef struct {
    const wall *wall;
    double time;  /* As a share of the step. */
    double depth; /* How far in the particle started. */
    sb_vec normal;
} hit;

static bool is_plane(const wall *w) {
    return w->normal.x != 0 || w->normal.y != 0 || w->normal.z != 0;
}

static sb_vec flat(sb_vec a) {
    return (sb_vec){a.x, a.y, 0};
}

/* Whether the path reaches a face whose outside is along `normal`. In seconds, so does one that
 * lies on the face and is pressed into it, which keeps a resting particle's velocity at 0. */
static bool meet_face(const path *way, sb_vec point, sb_vec normal, hit *out) {
    double gap = sb_vec_dot(sb_vec_sub(way->start, point), normal) - way->radius;
    double closing = -sb_vec_dot(way->step, normal);
    double time = gap > 0 ? gap / SB_MAX(closing, gap) : 0;
    *out = (hit){out->wall, time, sb_fmax(-gap, 0), normal};
    return gap - closing < -SKIN ||
           (way->flight && gap - closing < SKIN && sb_vec_dot(way->velocity, normal) < -SKIN);
}

static bool meet_end(const path *way, sb_vec end, hit *out) {
    sb_vec offset = flat(sb_vec_sub(way->start, end)), step = flat(way->step);
    double speed = sb_vec_length(step);
    sb_vec heading = sb_vec_unit(step);
    double ahead = -sb_vec_dot(offset, heading);
    sb_vec miss = sb_vec_step(offset, heading, ahead);
    double inside = way->radius * way->radius - sb_vec_dot(miss, miss);
    if (!(ahead > SKIN && inside > 0)) {
        return false;
    }
    double distance = sb_fmax(ahead - sqrt(inside), 0);
    *out =
        (hit){out->wall, distance / speed, 0, sb_vec_unit(sb_vec_step(offset, heading, distance))};
    return distance < speed;
}

static sb_vec segment_normal(sb_vec span) {
    return sb_vec_unit((sb_vec){span.y, -span.x, 0});
}

/* To a ball a segment is a capsule: two faces and two round ends. */
static bool meet_segment(const path *way, const wall *w, hit *out) {
    sb_vec span = flat(sb_vec_sub(w->to, w->from));
    sb_vec normal = segment_normal(span);
    if (sb_vec_dot(sb_vec_sub(way->start, w->from), normal) < 0) {
        normal = sb_vec_scale(normal, -1);
    }
    if (!meet_face(way, w->from, normal, out)) {
        return false;
    }
    sb_vec at = sb_vec_step(way->start, way->step, out->time);
    double along = sb_vec_dot(sb_vec_sub(at, w->from), span) / sb_vec_dot(span, span);
    return (along >= 0 && along <= 1) || meet_end(way, along < 0 ? w->from : w->to, out);
}

static hit first_hit(const path *way, sb_list walls) {
    hit first = {NULL, INFINITY};
    for (const wall *w = walls.items; w < (const wall *)walls.items + walls.count; w++) {
        hit next = {w};
        bool met = is_plane(w) ? meet_face(way, w->from, sb_vec_unit(w->normal), &next)
                               : meet_segment(way, w, &next);
        first = met && next.time < first.time ? next : first;
    }
    return first;
}

static sb_vec rebound(sb_vec motion, const hit *at) {
    double closing = sb_fmin(sb_vec_dot(motion, at->normal), 0);
    return at->wall->stop ? (sb_vec){0}
                          : sb_vec_step(motion, at->normal, -(1 + at->wall->restitution) * closing);
}

/* Turns the rest of the path, which starts at the wall, as gravity and the bounce would have.
 * Returns whether the particle now rests on the wall. */
static bool rebound_on_time(path *way, const hit *at) {
    sb_vec normal = at->normal, instant = sb_flight_instant(way->flight, way->velocity);
    double height = sb_vec_dot(way->step, normal), speed = sb_vec_dot(instant, normal);
    sb_rebound after = sb_bounce(sb_fmin(height - at->depth, 0), speed,
                                 sb_vec_dot(way->flight->gravity, normal), at->wall->restitution);
    double change = after.resting ? -sb_vec_dot(way->velocity, normal)
                                  : way->flight->share * (after.speed - speed);
    way->step = sb_vec_step(way->step, normal, after.height - height);
    way->velocity = sb_vec_step(way->velocity, normal, change);
    return after.resting;
}

/* Leaves the last leg of the path in `way`. False if that is all of it: no wall was met. */
static bool follow(path *way, sb_list walls) {
    bool resting = false;
    for (int bounces = 0; bounces < MOST_BOUNCES; bounces++) {
        hit at = first_hit(way, walls);
        if (!at.wall) {
            return bounces > 0;
        }
        way->start = sb_vec_step(sb_vec_step(way->start, way->step, at.time), at.normal, at.depth);
        way->step = sb_vec_scale(way->step, 1 - at.time);
        if (way->flight && !at.wall->stop) {
            resting = rebound_on_time(way, &at);
        } else {
            way->step = rebound(way->step, &at);
            way->velocity = rebound(way->velocity, &at);
        }
    }
    way->step = (sb_vec){0};
    if (resting) {
        way->velocity.x = way->velocity.y = 0; /* It is wedged in a corner. */
    }
    return true;
}

static void remember(const sb_context *context, sb_block *block) {
    for (int axis = 0; axis < 3; axis++) {
        double *last = block->extra[context->updater->first_extra + axis];
        for (size_t i = 0; i < block->count; i++) {
            last[i] = block->position[axis] ? block->position[axis][i] : 0;
        }
    }
}

static void sweep(const sb_context *context, sb_block *block) {
    const walls_parameters *p = context->parameters;
    const sb_program *program = context->program;
    sb_constant_acceleration pushes;
    sb_constant_acceleration_find(context, block, &pushes);
    for (size_t i = 0; i < block->count; i++) {
        sb_vec last = sb_columns_get(block->extra + context->updater->first_extra, i);
        sb_vec push = sb_constant_acceleration_at(&pushes, i);
        sb_flight flight = sb_flight_with_push(&program->flights[sb_tag_kind(block->tag[i])], push);
        path way = {
            last,
            sb_vec_sub(sb_columns_get(block->position, i), last),
            sb_fmax(sb_block_radius(block, program, i), 100 * SKIN),
            sb_vec_add(sb_columns_get(block->velocity, i), push),
            program->continuous ? &flight : NULL,
        };
        hit first = context->hits ? first_hit(&way, p->walls) : (hit){0};
        if (first.wall) {
            sb_vec at =
                sb_vec_step(sb_vec_step(last, way.step, first.time), first.normal, first.depth);
            sb_hits_note(context, block, i, at, -sb_vec_dot(way.step, first.normal));
        }
        if (follow(&way, p->walls)) {
            sb_columns_set(block->position, i, sb_vec_add(way.start, way.step));
            sb_columns_set(block->velocity, i, sb_vec_sub(way.velocity, push));
        }
    }
    remember(context, block);
}

static void list_boundaries(const sb_updater *updater, const sb_program *program, sb_buffer *out) {
    (void)program;
    sb_list walls = ((const walls_parameters *)updater->parameters)->walls;
    for (const wall *w = walls.items; w < (const wall *)walls.items + walls.count; w++) {
        sb_vec span = is_plane(w) ? (sb_vec){0} : flat(sb_vec_sub(w->to, w->from));
        sb_boundary boundary = {
            .point = w->from,
            .normal = is_plane(w) ? sb_vec_unit(w->normal) : segment_normal(span),
            .span = span,
            .restitution = w->stop ? 0 : w->restitution,
            .solid = true,
            .kinds = updater->kinds,
        };
        sb_buffer_append(out, &boundary, sizeof boundary);
    }
}

/* Draws where a plane cuts one face of the scene: the face's corners come in order round it. */
static void draw_cut(const sb_system_view *all, const wall *w, const sb_vec corners[4]) {
    sb_vec cuts[4];
    int count = 0;
    for (int i = 0; i < 4; i++) {
        sb_vec from = corners[i], to = corners[(i + 1) % 4];
        double a = sb_vec_dot(sb_vec_sub(from, w->from), w->normal);
        double b = sb_vec_dot(sb_vec_sub(to, w->from), w->normal);
        if ((a > 0) != (b > 0)) {
            cuts[count++] = sb_vec_lerp(from, to, a / (a - b));
        }
    }
    if (count >= 2) {
        sb_lines_add(all, cuts[0], cuts[1], w->color);
    }
}

static void draw_plane(const sb_system_view *all, const sb_program *program, const wall *w) {
    for (int face = 0; face < (program->dimensions == 3 ? 6 : 1); face++) {
        sb_vec corners[4];
        for (int i = 0; i < 4; i++) {
            double share[3];
            share[(face + 0) % 3] = i == 1 || i == 2;
            share[(face + 1) % 3] = i >= 2;
            share[(face + 2) % 3] = face >= 3;
            corners[i] = (sb_vec){share[0] * program->extent[0], share[1] * program->extent[1],
                                  share[2] * program->extent[2]};
        }
        draw_cut(all, w, corners);
    }
}

static void draw_segment(const sb_system_view *all, const sb_program *program, const wall *w) {
    sb_vec back = {0, 0, program->extent[2]}, from = flat(w->from), to = flat(w->to);
    const sb_vec corners[] = {from, to, sb_vec_add(to, back), sb_vec_add(from, back), from};
    for (int i = 0; i < (program->dimensions == 3 ? 4 : 1); i++) {
        sb_lines_add(all, corners[i], corners[i + 1], w->color);
    }
}

static void draw(const sb_context *context, const sb_system_view *all, bool settling) {
    (void)settling;
    sb_list walls = ((const walls_parameters *)context->parameters)->walls;
    for (const wall *w = walls.items; w < (const wall *)walls.items + walls.count; w++) {
        if (w->color.a) {
            (is_plane(w) ? draw_plane : draw_segment)(all, context->program, w);
        }
    }
}

static bool check(const sb_updater *updater, const sb_program *program, sb_error *error) {
    (void)program;
    sb_list walls = ((const walls_parameters *)updater->parameters)->walls;
    for (size_t i = 0; i < walls.count; i++) {
        const wall *w = (const wall *)walls.items + i;
        if (!is_plane(w) && w->from.x == w->to.x && w->from.y == w->to.y) {
            return sb_fail(error,
                           "wall %zu has no length: give it a \"to\" that differs from \"from\" in "
                           "x or y, or a \"normal\" to make it a plane",
                           i + 1);
        }
    }
    return true;
}

#define RANGE .min = -1e6, .max = 1e6

static const sb_schema wall_schema = {
    "wall", "A line segment, which in 3D runs through the whole depth, or a plane.", sizeof(wall),
    &(const wall){.restitution = 0.7, .color = {170, 185, 210, 255}},
    (const sb_field[]){
        {SB_FIELD(wall, from, VECTOR), "One end of a segment, or any point of a plane.",
         SB_FIELD_REQUIRED, RANGE, .place = SB_PLACE_POINT},
        {SB_FIELD(wall, to, VECTOR), "The segment's other end.", RANGE, .place = SB_PLACE_POINT},
        {SB_FIELD(wall, normal, VECTOR), "Makes it a plane, and points to its open side.", RANGE,
         .usual = {-1, 1}},
        {SB_FIELD(wall, restitution, NUMBER),
         "The share of its speed across the wall that a particle keeps; at 0 it slides.", .max = 1},
        {SB_FIELD(wall, stop, BOOL), "A particle that touches it loses all its speed."},
        {SB_FIELD(wall, color, COLOR), "How it is drawn; with alpha 0 it is not."},
        {0}}};

static const sb_schema schema = {
    "walls", "Segments and planes that bounce or stop particles of any speed.",
    sizeof(walls_parameters), NULL,
    (const sb_field[]){{SB_FIELD(walls_parameters, walls, RECORD), "The walls.",
                        SB_FIELD_REQUIRED | SB_FIELD_LIST, .limit = 64, .schema = &wall_schema,
                        .example = "{from: [200, 400], to: [600, 450]}"},
                       {0}}};

const sb_updater_class sb_updater_walls = {
    &schema,
    .extras = 3,
    .check = check,
    .birth = remember,
    .step = sweep,
    .after = draw,
    .boundaries = list_boundaries,
};
