#include "sim/physics/maze_layout.h"

#include <math.h>
#include <string.h>

_Static_assert(SB_MAZE_CELLS_MAX <= UINT16_MAX, "a link holds a cell");

enum { UNREACHED = 4 };

static int neighbour(const sb_maze_layout *maze, int cell, sb_side side) {
    int stride = side / 2 ? maze->size[0] + 2 : 1;
    return side % 2 ? cell + stride : cell - stride;
}

static void set_wall(sb_maze_layout *maze, int cell, sb_side side, bool stands) {
    const int cells[] = {cell, neighbour(maze, cell, side)};
    for (unsigned far = 0; far < 2; far++) {
        unsigned bit = 1U << (side ^ far);
        maze->walls[cells[far]] = (uint8_t)((maze->walls[cells[far]] & ~bit) | (stands ? bit : 0));
    }
}

/* Puts up every wall, and lists the inner ones in a random order, as 4 x cell + side. */
static uint32_t raise_walls(sb_maze_layout *maze, sb_random random) {
    uint32_t *list = maze->inner_walls, count = 0;
    memset(maze->walls, 0, (size_t)sb_maze_cell(maze, maze->size[0], maze->size[1]) + 1);
    for (int row = 0; row < maze->size[1]; row++) {
        for (int column = 0; column < maze->size[0]; column++) {
            int cell = sb_maze_cell(maze, column, row);
            for (sb_side side = SB_SIDE_LEFT; side <= SB_SIDE_BOTTOM; side++) {
                set_wall(maze, cell, side, true);
            }
            if (column) {
                list[count++] = 4 * (uint32_t)cell + SB_SIDE_LEFT;
            }
            if (row) {
                list[count++] = 4 * (uint32_t)cell + SB_SIDE_TOP;
            }
        }
    }
    for (uint32_t left = count; left > 1; left--) {
        uint32_t pick = (uint32_t)((uint64_t)sb_random_bits(random, left) * left >> 32);
        uint32_t last = list[left - 1];
        list[left - 1] = list[pick];
        list[pick] = last;
    }
    return count;
}

/* The disjoint-set forest's find, which halves the path as it goes. */
static uint16_t root_of(uint16_t *parents, int cell) {
    while (parents[cell] != cell) {
        cell = parents[cell] = parents[parents[cell]];
    }
    return (uint16_t)cell;
}

/* Kruskal's algorithm: a wall goes if it parts cells that are not yet joined. Those that stay are
 * left at the front of the list, and their number is returned. */
static uint32_t join_cells(sb_maze_layout *maze, uint32_t count) {
    uint16_t *parents = maze->links;
    for (int cell = 0; cell <= sb_maze_cell(maze, maze->size[0], maze->size[1]); cell++) {
        parents[cell] = (uint16_t)cell;
    }
    uint32_t standing = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t wall = maze->inner_walls[i];
        int cell = (int)(wall / 4);
        uint16_t one = root_of(parents, cell),
                 other = root_of(parents, neighbour(maze, cell, wall % 4));
        if (one == other) {
            maze->inner_walls[standing++] = wall;
        } else {
            parents[SB_MAX(one, other)] = SB_MIN(one, other);
            set_wall(maze, cell, wall % 4, false);
        }
    }
    return standing;
}

/* The list is still shuffled, so its front is all over the maze. */
static void knock_out(sb_maze_layout *maze, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        set_wall(maze, (int)(maze->inner_walls[i] / 4), maze->inner_walls[i] % 4, false);
    }
}

/* Breadth first from the exit's cell, while the outer wall is still whole. */
static void find_ways(sb_maze_layout *maze, int last) {
    uint16_t *queue = maze->links;
    memset(maze->ways, UNREACHED, (size_t)last + 1);
    maze->ways[last] = SB_SIDE_RIGHT;
    queue[0] = (uint16_t)last;
    for (size_t taken = 0, count = 1; taken < count; taken++) {
        int cell = queue[taken];
        for (sb_side side = SB_SIDE_LEFT; side <= SB_SIDE_BOTTOM; side++) {
            int next = neighbour(maze, cell, side);
            if (!(maze->walls[cell] >> side & 1) && maze->ways[next] == UNREACHED) {
                maze->ways[next] = (uint8_t)(side ^ 1);
                queue[count++] = (uint16_t)next;
            }
        }
    }
}

void sb_maze_layout_make(sb_maze_layout *maze, int columns, int rows, double loops,
                         sb_random random) {
    maze->size[0] = columns;
    maze->size[1] = rows;
    uint32_t standing = join_cells(maze, raise_walls(maze, random));
    knock_out(maze, (uint32_t)round(loops * standing));
    int last = sb_maze_cell(maze, columns - 1, rows - 1);
    find_ways(maze, last);
    set_wall(maze, last, SB_SIDE_RIGHT, false);
}
