/* The fast renderer: a drawing in, a picture out, as proto/shading.md sets down. It
 * keeps the trails of earlier pictures, and its scratch memory. One thread at a time. */
#pragma once

#include "base/executor.h"
#include "draw/drawing.h"
#include "image/image.h"

typedef struct sb_renderer sb_renderer;

/* Borrows the executor, which may be NULL. Pictures are the same bits with any. */
sb_renderer *sb_renderer_new(sb_executor *executor);
void sb_renderer_free(sb_renderer *renderer); /* Accepts NULL. */

/* Resizes `image` and fills it. Trails fade by the scene time since the last call, and are
 * dropped when time runs backward or the size changes. */
bool sb_renderer_draw(sb_renderer *renderer, const sb_drawing *drawing, sb_image *image,
                      sb_error *error);

/* Adds a frame to the trails without making a picture, which is much quicker. */
bool sb_renderer_accumulate(sb_renderer *renderer, const sb_drawing *drawing, sb_error *error);

/* Drops the trails, for a change of scene. */
void sb_renderer_forget(sb_renderer *renderer);

/* How many ticks before a still picture should be accumulated for its trails to be whole. */
unsigned sb_renderer_lead_in(const sb_scene_info *scene_info);
