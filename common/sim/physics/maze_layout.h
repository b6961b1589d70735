/* Which walls a maze has, and the shortest way from each cell to its exit. Pure; any thread.
 *
 * Cells are kept with a ring of others round them, which stand for all that is outside:
 *
 *      . . . . . .
 *      . +-+-+-+ .      The exit is the gap in the right wall of the last cell.
 *      . |   | | .
 *      . + +-+ + .
 *      . |       .
 *      . +-+-+-+ .
 *      . . . . . .
 */
#pragma once

#include "base/core.h"
#include "sim/random.h"

enum {
    SB_MAZE_SIDE_MAX = 200,
    SB_MAZE_CELLS_MAX = (SB_MAZE_SIDE_MAX + 2) * (SB_MAZE_SIDE_MAX + 2),
};

/* A side's axis is side / 2, and the odd ones are at the higher coordinate. */
typedef enum { SB_SIDE_LEFT, SB_SIDE_RIGHT, SB_SIDE_TOP, SB_SIDE_BOTTOM } sb_side;

typedef struct {
    int size[2];                      /* Columns and rows, without the ring. */
    uint8_t walls[SB_MAZE_CELLS_MAX]; /* Bit n: side n has one. */
    uint8_t ways[SB_MAZE_CELLS_MAX];  /* The sb_side by which the shortest way leaves. */

    /* Working memory, here so that making a maze cannot fail. */
    uint32_t inner_walls[2 * SB_MAZE_SIDE_MAX * SB_MAZE_SIDE_MAX];
    uint16_t links[SB_MAZE_CELLS_MAX];
} sb_maze_layout;

/* `column` and `row` are -1 or the size for the ring. */
static inline int sb_maze_cell(const sb_maze_layout *maze, int column, int row) {
    return (row + 1) * (maze->size[0] + 2) + column + 1;
}

/* A perfect maze, less the share `loops` of the inner walls that it would have. */
void sb_maze_layout_make(sb_maze_layout *maze, int columns, int rows, double loops,
                         sb_random random);
