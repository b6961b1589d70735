/* The labyrinth, judged only by the lines that viewers are given. */
#include <stdio.h>

#include "engine/command.h"
#include "support/loopback_stream.h"
#include "support/physics_world.h"
#include "support/test_scene.h"
#include "support/unit.h"

enum { SIDE = 200, FAR = SIDE * SIDE };

typedef struct {
    int size[2];
    double corner[2], cell[2];
    bool before[2][SIDE + 1][SIDE + 1]; /* By axis, column and row: a wall at its lower side. */
    int distance[SIDE][SIDE];           /* To the last cell. */
    int inner_walls, outer_walls;
} plan;

static double place(const plan *maze, int axis, double position) {
    return (position - maze->corner[axis]) / maze->cell[axis];
}

/* Bellman and Ford's relaxation, which shares nothing with a search by queue. */
static void find_distances(plan *maze) {
    int columns = maze->size[0], rows = maze->size[1], cells = columns * rows;
    for (int i = 0; i < cells; i++) {
        maze->distance[i % columns][i / columns] = i == cells - 1 ? 0 : FAR;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 2 * cells - 1; i >= 0; i--) {
            int axis = i % 2, x = i / 2 % columns, y = i / 2 / columns;
            if (!(axis ? y : x) || maze->before[axis][x][y]) {
                continue;
            }
            int *here = &maze->distance[x][y], *there = &maze->distance[x - !axis][y - axis];
            changed |= abs(*here - *there) > 1;
            *here = SB_MIN(*here, *there + 1);
            *there = SB_MIN(*there, *here + 1);
        }
    }
}

static plan *read_plan(const sb_world *world, int columns, int rows) {
    plan *maze = calloc(1, sizeof *maze);
    const sb_view *view = sb_world_view(world);
    const double from[] = {24, 24}, to[] = {900, 576};
    for (int axis = 0; axis < 2; axis++) {
        maze->size[axis] = axis ? rows : columns;
        maze->corner[axis] = from[axis];
        maze->cell[axis] = (to[axis] - from[axis]) / maze->size[axis];
    }
    for (const sb_line *line = view->lines; line < view->lines + view->line_count; line++) {
        int axis = line->from[1] == line->to[1], other = !axis;
        int across = (int)lround(place(maze, axis, line->from[axis]));
        int last = (int)lround(place(maze, other, line->to[other]));
        for (int at = (int)lround(place(maze, other, line->from[other])); at < last; at++) {
            maze->before[axis][axis ? at : across][axis ? across : at] = true;
            *(across && across < maze->size[axis] ? &maze->inner_walls : &maze->outer_walls) += 1;
        }
    }
    find_distances(maze);
    return maze;
}

static sb_world *start(int columns, int rows, const char *more) {
    char settings[128];
    snprintf(settings, sizeof settings, "columns=%d rows=%d %s", columns, rows, more);
    return lab_start("labyrinth", settings);
}

static const int sizes[][2] = {{1, 1}, {1, 9}, {2, 2}, {27, 17}, {200, 200}};

/* A connected graph with one edge fewer than it has nodes is a tree. */
TEST(every_cell_is_reached_by_just_one_way) {
    for (size_t i = 0; i < SB_COUNT(sizes); i++) {
        int columns = sizes[i][0], rows = sizes[i][1], cells = columns * rows;
        sb_world *world = start(columns, rows, "particles=0");
        plan *maze = read_plan(world, columns, rows);
        for (int cell = 0; cell < cells; cell++) {
            assert_true(maze->distance[cell % columns][cell / columns] < FAR);
        }
        assert_int_equal(2 * cells - columns - rows - maze->inner_walls, cells - 1);
        assert_int_equal(maze->outer_walls, 2 * (columns + rows) - 1);
        assert_false(maze->before[0][columns][rows - 1]);
        free(maze);
        sb_world_free(world);
    }
}

TEST(loops_knocks_out_its_share_of_the_walls_that_remain) {
    const struct {
        const char *setting;
        int left;
    } cases[] = {{"loops=0", 400}, {"loops=0.25", 300}, {"loops=1", 0}};
    for (size_t i = 0; i < SB_COUNT(cases); i++) {
        sb_world *world = start(21, 21, cases[i].setting);
        plan *maze = read_plan(world, 21, 21);
        assert_int_equal(maze->inner_walls, cases[i].left);
        free(maze);
        sb_world_free(world);
    }
}

static bool have_same_lines(const sb_world *one, const sb_line *lines, size_t count) {
    const sb_view *view = sb_world_view(one);
    return count == view->line_count && !memcmp(lines, view->lines, count * sizeof *lines);
}

TEST(the_seed_decides_the_maze_through_a_save_and_an_edit) {
    sb_world *world = lab_start("labyrinth", "");
    sb_scene *scene = sb_world_scene(world), *edited = lab_load("labyrinth", "particles=9", NULL);
    sb_world *other = sb_world_new(scene, (sb_world_options){77, 9999}, NULL);
    lab_run(other, 5);
    sb_buffer saved = {0};
    sb_world_save(other, &saved);
    sb_world *restored = sb_world_restore(scene, 9999, sb_buffer_bytes(&saved), NULL);
    sb_command_apply((sb_command){SB_COMMAND_RELOAD, .reload = edited}, restored, NULL);
    const sb_view *view = sb_world_view(other);
    assert_true(have_same_lines(restored, view->lines, view->line_count));
    assert_false(have_same_lines(world, view->lines, view->line_count));
    sb_buffer_free(&saved);
    sb_scene_release(edited);
    sb_world_free(restored);
    sb_world_free(other);
    sb_world_free(world);
}

/* Follows the stream's first particle. Ticks are so short that it skips no cell. */
TEST(a_press_sends_a_stream_along_a_shortest_way) {
    const char *const cases[] = {"particles=0 rate=200", "particles=0 rate=200 loops=0.3"};
    for (size_t i = 0; i < 2 * SB_COUNT(cases); i++) {
        sb_world *world = start(12, 9, cases[i / 2]);
        plan *maze = read_plan(world, 12, 9);
        int x = i % 2 ? 0 : 7, y = i % 2 ? 0 : 3, steps = 0, wanted = maze->distance[x][y];
        lab_point(world, 1, i % 2 ? 3 : 24 + 73 * 7.5, i % 2 ? 3 : 24 + 61 * 3.5, true, "stream");
        for (int tick = 0; x < 12; tick++) {
            assert_true(tick < 10000);
            lab_run(world, 1);
            sb_vec at = trial_particle(world, trial_particle(world, 0).kind == 2).at;
            int column = (int)place(maze, 0, at.x), row = (int)place(maze, 1, at.y);
            bool has_moved = column != x || row != y;
            assert_true(!has_moved || column == 12 ||
                        maze->distance[column][row] == maze->distance[x][y] - 1);
            steps += has_moved;
            x = column, y = row;
        }
        assert_int_equal(steps, wanted + 1);
        assert_int_equal(y, 8);
        free(maze);
        sb_world_free(world);
    }
}

#define MAZE(keys) "width: 960\nupdaters: [maze: {from: [24, 24], to: [900, 576], " keys "}]\n"

/* A spark moves less than a cell in a tick, so there are two ways at most to where it is next. */
TEST(no_spark_crosses_a_wall) {
    sb_world *world = start(200, 200, "particles=3000");
    plan *maze = read_plan(world, 200, 200);
    int(*cells)[2] = calloc(3000, sizeof *cells), moves = 0;
    for (int tick = 0; tick < 50; tick++, lab_run(world, 1)) {
        for (size_t i = 0; i < 3000; i++) {
            sb_vec at = trial_particle(world, i).at;
            int x = (int)place(maze, 0, (float)at.x), y = (int)place(maze, 1, (float)at.y);
            int was_x = cells[i][0], was_y = cells[i][1], far_x = SB_MAX(x, was_x),
                far_y = SB_MAX(y, was_y);
            bool by_x = x == was_x || !maze->before[0][far_x][was_y],
                 then_y = y == was_y || !maze->before[1][x][far_y];
            bool by_y = y == was_y || !maze->before[1][was_x][far_y],
                 then_x = x == was_x || !maze->before[0][far_x][y];
            assert_true(!tick || (abs(x - was_x) < 2 && abs(y - was_y) < 2 &&
                                  ((by_x && then_y) || (by_y && then_x))));
            moves += tick && (x != was_x || y != was_y);
            cells[i][0] = x, cells[i][1] = y;
        }
    }
    assert_true(moves > 5000);
    free(cells);
    free(maze);
    sb_world_free(world);
}

TEST(at_any_speed_only_the_exit_lets_a_particle_out) {
    sb_world *world =
        trial_world(trial_scene("emitters: [{count: 500, generators: [position: [25..899, "
                                "25..575], radial: 0..1e6]}]\n" MAZE("columns: 4, rows: 3")));
    int outside = 0;
    trial_ticks(world, 20);
    for (size_t i = 0; i < 500; i++) {
        specimen one = trial_particle(world, i);
        if (one.at.x < 24 || one.at.x > 900 || one.at.y < 24 || one.at.y > 576) {
            double y = one.at.y - (one.at.x - 900) * one.velocity.y / one.velocity.x;
            assert_true(one.velocity.x > 0 && y > 392 - 1 && y < 576 + 1);
            outside++;
        }
    }
    assert_true(outside > 100);
    sb_world_free(world);
}

TEST(a_bounce_in_seconds_returns_the_square_of_its_restitution) {
    sb_world *world = trial_world(
        trial_scene("kinds: {ball: {gravity: [0, 500]}}\nemitters: [{count: 1, generators: "
                    "[position: [99, 176]]}]\n" MAZE("columns: 1, rows: 1, restitution: 0.5")));
    double top = INFINITY;
    trial_ticks(world, 80);
    for (int tick = 0; tick < 600; tick++) {
        trial_ticks(world, 1);
        top = fmin(top, trial_particle(world, 0).at.y);
    }
    assert_near(576 - top, 100, 0.5);
    assert_near(trial_particle(world, 0).at.y, 576, 0.1);
    sb_world_free(world);
}

TEST(only_key_frames_carry_the_walls) {
    sb_world *world = start(200, 200, "particles=10");
    feed line = feed_new((sb_stream){SB_ENCODING_DELTA, .divisor = 1});
    for (int tick = 0; tick < 3; tick++, lab_run(world, 1)) {
        feed_encode(&line, sb_world_view(world));
        const sb_frame *frame = feed_decode(line.decoder, &line.message);
        assert_true(frame->line_count > 10000 &&
                    have_same_lines(world, frame->lines, frame->line_count));
        assert_true(tick ? line.message.size < 1000 : line.message.size > 280000);
    }
    feed_free(&line);
    sb_world_free(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_is_reached_by_just_one_way),
        cmocka_unit_test(loops_knocks_out_its_share_of_the_walls_that_remain),
        cmocka_unit_test(the_seed_decides_the_maze_through_a_save_and_an_edit),
        cmocka_unit_test(a_press_sends_a_stream_along_a_shortest_way),
        cmocka_unit_test(no_spark_crosses_a_wall),
        cmocka_unit_test(at_any_speed_only_the_exit_lets_a_particle_out),
        cmocka_unit_test(a_bounce_in_seconds_returns_the_square_of_its_restitution),
        cmocka_unit_test(only_key_frames_carry_the_walls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
