#include "sim/view.h"

size_t sb_view_find(const sb_view *view, size_t index) {
    size_t low = 0, high = view->block_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (view->blocks[middle]->first <= index) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Returns NULL for a column that the block lacks. */
static const float *narrow(float *to, const double *from, size_t count) {
    for (size_t i = 0; from && i < count; i++) {
        to[i] = (float)from[i];
    }
    return from ? to : NULL;
}

static bool any_follows(const sb_view *view, sb_kind_set kinds, sb_follows what) {
    for (; kinds; kinds &= kinds - 1) {
        if (view->styles[__builtin_ctzll(kinds)].follows == what) {
            return true;
        }
    }
    return false;
}

void sb_view_shade(const sb_view *view, const sb_block *block, const sb_shade_output *out) {
    float radius[SB_BLOCK_CAPACITY], position[3][SB_BLOCK_CAPACITY], velocity[3][SB_BLOCK_CAPACITY];
    sb_shade_input in = {
        .count = block->count,
        .tag = block->tag,
        .life = block->life,
        .span = block->span,
        .color = block->color,
        .end_color = block->end_color,
        .radius = narrow(radius, block->radius, block->count),
        .end_radius = block->end_radius,
    };
    bool by_position = any_follows(view, block->kinds, SB_FOLLOWS_POSITION);
    bool by_velocity = any_follows(view, block->kinds, SB_FOLLOWS_VELOCITY);
    for (int axis = 0; axis < 3; axis++) {
        in.position[axis] =
            narrow(position[axis], by_position ? block->position[axis] : NULL, in.count);
        in.velocity[axis] =
            narrow(velocity[axis], by_velocity ? block->velocity[axis] : NULL, in.count);
    }
    sb_style_shade(view->styles, &in, out);
}
