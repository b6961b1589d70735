/* The `maze` updater. As with `walls`, each particle remembers where it last stood, and its whole
 * path since then is followed. Here that goes from cell to cell and looks only at the side that it
 * is about to cross, so a tick's cost does not grow with the number of walls.
 *
 * Places are in cells from the maze's corner, unless they are called positions. */
#include <stdlib.h>

#include "sim/hits.h"
#include "sim/physics/maze_layout.h"
#include "sim/physics/updaters.h"

/* In one tick. The particle then waits where it has got to. */
enum { MOST_SIDES = 4 * SB_MAZE_SIDE_MAX };

/* A particle ends a tick this share of the maze's farthest coordinate within its cell, so that
 * rounding, even to a frame's floats, cannot put it in the next. */
#define CLEARANCE 1e-6

#define INSET 0.01     /* How far within the maze a guided particle is born, at least. */
#define LANE_WIDTH 0.5 /* The lanes of guided particles take up this much of a cell's width. */

typedef struct {
    int64_t columns, rows;
    double loops;
    sb_vec from, to;
    double restitution;
    sb_color color;
    sb_kind_set guides;
    sb_fuzzy speed;
} maze_parameters;

/* The layout follows from the keys and the updater's stream, so none of it is saved. */
typedef struct {
    sb_maze_layout layout;
    double corner[2], cell[2], per_cell[2];
    double clearance[2]; /* In cells. */
} maze_state;

/* A particle on its way through a tick. */
typedef struct {
    double at[2];
    int cell[2];
} walker;

static bool fills_scene(const maze_parameters *p) {
    return p->to.x == 0 && p->to.y == 0;
}

static walker locate(const maze_state *maze, double x, double y) {
    walker found = {
        {(x - maze->corner[0]) * maze->per_cell[0], (y - maze->corner[1]) * maze->per_cell[1]}};
    for (int axis = 0; axis < 2; axis++) {
        found.cell[axis] =
            (int)sb_fmin(sb_fmax(found.at[axis] + 1, 0), maze->layout.size[axis] + 1) - 1;
    }
    return found;
}

static bool is_inside(const maze_state *maze, const walker *w) {
    const int *size = maze->layout.size;
    return w->cell[0] >= 0 && w->cell[0] < size[0] && w->cell[1] >= 0 && w->cell[1] < size[1];
}

static int cell_of(const maze_state *maze, const walker *w) {
    return sb_maze_cell(&maze->layout, w->cell[0], w->cell[1]);
}

/* The ring's cells reach outward without end. */
static double position_of(const maze_state *maze, const walker *w, int axis) {
    int cell = w->cell[axis];
    double low = cell < 0 ? -INFINITY : cell + maze->clearance[axis];
    double high = cell == maze->layout.size[axis] ? INFINITY : cell + 1 - maze->clearance[axis];
    return maze->corner[axis] + SB_CLAMP(w->at[axis], low, high) * maze->cell[axis];
}

static void put(const maze_state *maze, const walker *w, sb_block *block, size_t i) {
    block->position[0][i] = position_of(maze, w, 0);
    block->position[1][i] = position_of(maze, w, 1);
}

/* The share of `step` at which it leaves its cell, which may be over 1, and by which side. */
static double next_side(const maze_state *maze, const walker *w, const double step[2],
                        sb_side *side) {
    double shares[2];
    for (int axis = 0; axis < 2; axis++) {
        int line = w->cell[axis] + (step[axis] > 0);
        bool meets = step[axis] != 0 && line >= 0 && line <= maze->layout.size[axis];
        shares[axis] = meets ? sb_fmax((line - w->at[axis]) / step[axis], 0) : INFINITY;
    }
    int axis = shares[1] < shares[0];
    *side = (sb_side)(2 * axis + (step[axis] > 0));
    return shares[axis];
}

static void advance(walker *w, double step[2], double share) {
    for (int axis = 0; axis < 2; axis++) {
        w->at[axis] += step[axis] * share;
        step[axis] *= 1 - share;
    }
}

static void cross(walker *w, sb_side side) {
    w->cell[side / 2] += side % 2 ? 1 : -1;
}

/* ---- Bouncing ---- */

static double along(sb_vec vector, int axis) {
    return axis ? vector.y : vector.x;
}

/* Turns the velocity at a wall, and returns what is left of the step across it, in scene units. */
static double rebound(const sb_context *context, sb_block *block, size_t i, sb_side side,
                      double step) {
    const maze_parameters *p = context->parameters;
    int axis = (int)side / 2;
    double *velocity = &block->velocity[axis][i], open = side % 2 ? -1 : 1;
    if (!context->program->continuous) {
        *velocity *= *velocity * open < 0 ? -p->restitution : 1;
        return -p->restitution * step;
    }
    const sb_flight *flight = &context->program->flights[sb_tag_kind(block->tag[i])];
    double lead = along(flight->lead, axis), speed = (*velocity - lead) / flight->share;
    sb_rebound after =
        sb_bounce(step * open, speed * open, along(flight->gravity, axis) * open, p->restitution);
    *velocity = after.resting ? 0 : after.speed * open * flight->share + lead;
    return after.height * open;
}

static void bounce(const sb_context *context, sb_block *block, size_t i, walker w,
                   const walker *end) {
    const maze_state *maze = context->state;
    double step[2] = {end->at[0] - w.at[0], end->at[1] - w.at[1]};
    for (int sides = 0; sides < MOST_SIDES; sides++) {
        sb_side side;
        double share = next_side(maze, &w, step, &side);
        int axis = (int)side / 2;
        advance(&w, step, sb_fmin(share, 1));
        if (share > 1) {
            break;
        }
        if (!(maze->layout.walls[cell_of(maze, &w)] >> side & 1)) {
            cross(&w, side);
            continue;
        }
        if (context->hits) {
            sb_vec at = {position_of(maze, &w, 0), position_of(maze, &w, 1),
                         sb_columns_get(block->position, i).z};
            sb_hits_note(context, block, i, at, fabs(block->velocity[axis][i]));
        }
        step[axis] =
            rebound(context, block, i, side, step[axis] * maze->cell[axis]) * maze->per_cell[axis];
    }
    put(maze, &w, block, i);
}

/* The usual case: one side at most is crossed, and nothing pulls. In a fine maze a branch on
 * whether it is would be guessed wrong all the time, so this has none. */
static void bounce_once(const maze_state *maze, double restitution, sb_block *block, size_t i,
                        const walker *start, walker end) {
    unsigned walls = maze->layout.walls[cell_of(maze, start)];
    const double factors[] = {1, -restitution};
    for (int axis = 0; axis < 2; axis++) {
        int moved = end.cell[axis] - start->cell[axis], line = start->cell[axis] + (moved > 0);
        int blocked = (int)(walls >> (2 * axis + (moved > 0))) & moved & 1;
        double *velocity = &block->velocity[axis][i];
        *velocity *= factors[blocked & (*velocity * moved > 0)];
        end.at[axis] = line + (end.at[axis] - line) * factors[blocked];
        end.cell[axis] -= blocked * moved;
    }
    put(maze, &end, block, i);
}

/* ---- Following the shortest way ---- */

/* Each keeps to a lane of its own. Where the way turns, it goes on to that lane's corner first. */
static void guide(const sb_context *context, sb_block *block, size_t i, walker w) {
    const maze_parameters *p = context->parameters;
    const maze_state *maze = context->state;
    uint32_t salt = sb_tag_salt(block->tag[i], context->kind_salts);
    double speed = sb_random_between(context->random, salt, p->speed.low, p->speed.high);
    double left = speed, direction = 0;
    int axis = 0;
    for (int legs = 0; legs < MOST_SIDES && left > 0 && is_inside(maze, &w); legs++) {
        sb_side side = maze->layout.ways[cell_of(maze, &w)];
        int across = 1 - (int)side / 2;
        double lane =
            w.cell[across] + 0.5 +
            LANE_WIDTH * (sb_random_unit(context->random, salt + 1 + (uint32_t)across) - 0.5);
        bool is_in_lane = fabs(lane - w.at[across]) < 1e-7;
        axis = is_in_lane ? 1 - across : across;
        double way = (is_in_lane ? w.cell[axis] + (int)(side % 2) : lane) - w.at[axis];
        direction = (is_in_lane ? side % 2 : way > 0) ? 1 : -1;
        w.at[axis] += direction * sb_fmin(fabs(way), left);
        left -= fabs(way);
        if (is_in_lane && left >= 0) {
            cross(&w, side);
        }
    }
    put(maze, &w, block, i);
    block->velocity[axis][i] = direction * speed * maze->cell[axis];
    block->velocity[1 - axis][i] = 0;
}

/* ---- The updater ---- */

static void remember(const sb_context *context, sb_block *block) {
    for (int axis = 0; axis < 2; axis++) {
        memcpy(block->extra[context->updater->first_extra + axis], block->position[axis],
               block->count * sizeof(double));
    }
}

static bool is_guided(const sb_context *context, const sb_block *block, size_t i) {
    return ((const maze_parameters *)context->parameters)->guides >> sb_tag_kind(block->tag[i]) & 1;
}

/* The kinds whose bounce is more than a mirror image. */
static sb_kind_set find_pulled(const sb_program *program) {
    sb_kind_set pulled = program->colliding;
    for (size_t kind = 0; program->continuous && kind < program->kinds.count; kind++) {
        sb_vec gravity = program->flights[kind].gravity;
        pulled |= (sb_kind_set)(gravity.x != 0 || gravity.y != 0) << kind;
    }
    return pulled;
}

static void step(const sb_context *context, sb_block *block) {
    const maze_parameters *p = context->parameters;
    const maze_state *maze = context->state;
    double *const *last = block->extra + context->updater->first_extra;
    sb_kind_set pulled = find_pulled(context->program);
    for (size_t i = 0; i < block->count; i++) {
        walker start = locate(maze, last[0][i], last[1][i]);
        walker end = locate(maze, block->position[0][i], block->position[1][i]);
        int sides = abs(end.cell[0] - start.cell[0]) + abs(end.cell[1] - start.cell[1]);
        if (is_guided(context, block, i) && is_inside(maze, &start)) {
            guide(context, block, i, start);
        } else if (sides > !(pulled >> sb_tag_kind(block->tag[i]) & 1) || !is_inside(maze, &end)) {
            bounce(context, block, i, start, &end);
        } else {
            bounce_once(maze, p->restitution, block, i, &start, end);
        }
    }
    remember(context, block);
}

static void measure(const sb_context *context, double corner[2], double cell[2]) {
    const maze_parameters *p = context->parameters;
    const double *extent = context->program->extent;
    const double far[] = {fills_scene(p) ? extent[0] : p->to.x,
                          fills_scene(p) ? extent[1] : p->to.y};
    const int64_t size[] = {p->columns, p->rows};
    for (int axis = 0; axis < 2; axis++) {
        corner[axis] = along(p->from, axis);
        cell[axis] = (far[axis] - corner[axis]) / (double)size[axis];
    }
}

/* A guided particle that is born beside the maze starts from the nearest cell. Births come before
 * the layout at tick 0, so this goes by the keys alone. */
static void birth(const sb_context *context, sb_block *block) {
    const maze_parameters *p = context->parameters;
    double corner[2], cell[2];
    measure(context, corner, cell);
    for (int axis = 0; axis < 2; axis++) {
        double low = corner[axis] + INSET * cell[axis];
        double high = corner[axis] + ((double)(axis ? p->rows : p->columns) - INSET) * cell[axis];
        for (size_t i = 0; i < block->count; i++) {
            double *position = &block->position[axis][i];
            *position = is_guided(context, block, i) ? SB_CLAMP(*position, low, high) : *position;
        }
    }
    remember(context, block);
}

/* One line for each run of walls along a grid line. */
static void draw_runs(const maze_state *maze, int axis, sb_color color, sb_buffer *lines) {
    const sb_maze_layout *layout = &maze->layout;
    int other = 1 - axis;
    for (int across = 0; across <= layout->size[axis]; across++) {
        for (int at = 0, begin = 0; at <= layout->size[other]; at++) {
            int cell = axis ? sb_maze_cell(layout, at, across) : sb_maze_cell(layout, across, at);
            if (at < layout->size[other] && layout->walls[cell] >> 2 * axis & 1) {
                continue;
            }
            sb_line line = {.color = color};
            line.from[axis] = line.to[axis] =
                (float)(maze->corner[axis] + across * maze->cell[axis]);
            line.from[other] = (float)(maze->corner[other] + begin * maze->cell[other]);
            line.to[other] = (float)(maze->corner[other] + at * maze->cell[other]);
            sb_buffer_append(lines, &line, at > begin ? sizeof line : 0);
            begin = at + 1;
        }
    }
}

/* A system settles before its first tick, and an edit gives it a zeroed state. */
static void make_and_draw(const sb_context *context, sb_buffer *lines) {
    const maze_parameters *p = context->parameters;
    maze_state *maze = context->state;
    if (!maze->layout.size[0]) {
        sb_maze_layout_make(&maze->layout, (int)p->columns, (int)p->rows, p->loops,
                            sb_random_fork(context->random, 0));
        measure(context, maze->corner, maze->cell);
    }
    for (int axis = 0; axis < 2; axis++) {
        maze->per_cell[axis] = 1 / maze->cell[axis];
        double farthest = fabs(maze->corner[axis]) * maze->per_cell[axis] + maze->layout.size[axis];
        maze->clearance[axis] = sb_fmin(CLEARANCE * farthest, INSET);
        if (p->color.a) {
            draw_runs(maze, axis, p->color, lines);
        }
    }
}

static bool check(const sb_updater *updater, const sb_program *program, sb_error *error) {
    const maze_parameters *p = updater->parameters;
    double corner[2], cell[2];
    measure(&(sb_context){program, updater, p}, corner, cell);
    for (const sb_updater *other = program->steps; other < updater; other++) {
        if (other->type == updater->type) {
            return sb_fail(error, "a scene has at most one maze");
        }
    }
    if (p->guides & ~updater->kinds) {
        return sb_fail(error, "a kind that the maze \"guides\" must be among its \"kinds\"");
    }
    return (cell[0] >= 1e-3 && cell[1] >= 1e-3) ||
           sb_fail(error, "the maze's \"to\" must be to the right of its \"from\" and below it");
}

#define SIDE SB_FIELD_POSITIVE, .max = SB_MAZE_SIDE_MAX
#define CORNER .min = -1e6, .max = 1e6, .place = SB_PLACE_POINT

const sb_updater_class sb_updater_maze = {
    &(const sb_schema){
        "maze",
        "A maze made from the room's seed, whose walls stop particles' centres at any speed. Its "
        "exit is on the right of its last cell. In 3D it runs through the whole depth.",
        sizeof(maze_parameters),
        &(const maze_parameters){20, 15, .restitution = 1, .color = {170, 185, 210, 255},
                                 .speed = {8, 12}},
        (const sb_field[]){
            {SB_FIELD(maze_parameters, columns, INTEGER), "Cells across.", SIDE},
            {SB_FIELD(maze_parameters, rows, INTEGER), "Cells down.", SIDE},
            {SB_FIELD(maze_parameters, loops, NUMBER),
             "At 0 there is one way between any two cells. Above it, that share of the inner walls "
             "goes.",
             .max = 1},
            {SB_FIELD(maze_parameters, from, VECTOR), "Its top left corner.", CORNER},
            {SB_FIELD(maze_parameters, to, VECTOR), "The opposite corner; by default the scene's.",
             CORNER, .example = "[$width, $height]"},
            {SB_FIELD(maze_parameters, restitution, NUMBER),
             "The share of its speed across a wall that a particle keeps.", .max = 1},
            {SB_FIELD(maze_parameters, color, COLOR), "How it is drawn; with alpha 0 it is not."},
            {SB_FIELD(maze_parameters, guides, KINDS),
             "The kinds that do not bounce, but take the shortest way to the exit; by default "
             "none."},
            {SB_FIELD(maze_parameters, speed, FUZZY), "How fast those go, in cells.",
             .unit = SB_UNIT_PER_TIME, .max = 1e4, .usual = {0, 100}},
            {0}}},
    .extras = 2,
    .check = check,
    .birth = birth,
    .step = step,
    .draw_fixed = make_and_draw,
    .state_size = sizeof(maze_state),
};
