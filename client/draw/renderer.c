/* The steps of proto/shading.md, in three rounds that each share their work out:
 *
 *   0. a survey of the light -> the flash guard, the sky's tint, smoke and the water's image
 *   1. runs of particles   -> primitives, binned by tile
 *   2. each tile           -> surface and emission -> trails          then bloom, by rows
 *   3. each tile           -> backdrop, tone mapping, sRGB, foreground
 *
 * A tile takes its primitives in their order whichever thread paints it, and the tiles do not
 * depend on the number of threads, so neither does the picture. */
#include "draw/renderer.h"

#include "base/memory.h"
#include "draw/air.h"
#include "draw/bloom.h"
#include "draw/compose.h"
#include "draw/flash_guard.h"
#include "draw/particle_primitives.h"
#include "draw/scenery.h"
#include "draw/water.h"

enum { LEAD_IN_MAX = 120 };

#define LONGEST_SHUTTER 3.0 /* Ticks. */

struct sb_renderer {
    sb_executor *executor;
    float linear[256], srgb[256]; /* A channel from 0 to 1, by its byte. */

    int width, height;
    size_t tile_count;
    sb_tile *tiles; /* The picture's, then one for each worker to paint scenery on. */
    sb_bloom bloom;
    sb_particle_primitives particles;
    sb_primitive_list backdrop, foreground;
    sb_survey survey;
    sb_flash_guard guard;
    sb_air air;
    sb_water_image water;
    sb_noise noise;

    bool has_trails; /* The tiles hold trails, from this time and place. */
    double seconds;
    sb_vec eye;
};

sb_renderer *sb_renderer_new(sb_executor *executor) {
    sb_renderer *renderer = sb_alloc(1, sizeof *renderer);
    if (!renderer) {
        return NULL;
    }
    renderer->executor = executor;
    sb_noise_make(&renderer->noise);
    for (int byte = 0; byte < 256; byte++) {
        renderer->linear[byte] = sb_rgb_from_color((sb_color){.r = byte})[0];
        renderer->srgb[byte] = byte / 255.0f;
    }
    return renderer;
}

void sb_renderer_free(sb_renderer *renderer) {
    if (renderer) {
        sb_free(renderer->tiles);
        sb_bloom_free(&renderer->bloom);
        sb_particle_primitives_free(&renderer->particles);
        sb_primitive_list_free(&renderer->backdrop);
        sb_primitive_list_free(&renderer->foreground);
        sb_survey_free(&renderer->survey);
        sb_air_free(&renderer->air);
        sb_water_image_free(&renderer->water);
        sb_free(renderer);
    }
}

void sb_renderer_forget(sb_renderer *renderer) {
    renderer->air.has_light = false;
    renderer->has_trails = false;
}

unsigned sb_renderer_lead_in(const sb_scene_info *scene_info) {
    return (unsigned)fmin(ceil(5 * scene_info->look.trails * scene_info->rate), LEAD_IN_MAX);
}

/* Makes it an empty tile at that place in the picture. */
static void place_tile(const sb_renderer *renderer, sb_tile *tile, size_t index) {
    size_t across = sb_tiles_across(renderer->width);
    tile->index = index;
    tile->left = (int)(index % across) * SB_TILE_WIDTH;
    tile->top = (int)(index / across) * SB_TILE_HEIGHT;
    tile->width = SB_MIN(renderer->width - tile->left, SB_TILE_WIDTH);
    tile->height = SB_MIN(renderer->height - tile->top, SB_TILE_HEIGHT);
    tile->has_emission = tile->has_trail = tile->has_surface = false;
}

static bool fit(sb_renderer *renderer, int width, int height, sb_error *error) {
    if (SB_MIN(width, height) < 1 || SB_MAX(width, height) > SB_PICTURE_SIDE_MAX) {
        return sb_fail(error, "cannot draw %dx%d pixels: each side takes 1 to %d", width, height,
                       SB_PICTURE_SIDE_MAX);
    }
    if (renderer->width == width && renderer->height == height) {
        return true;
    }
    sb_free(renderer->tiles);
    renderer->width = 0;
    renderer->has_trails = false;
    renderer->tile_count = sb_tile_count(width, height);
    size_t count = renderer->tile_count + sb_executor_workers(renderer->executor);
    renderer->tiles = sb_alloc_aligned(count, sizeof(sb_tile));
    if (!renderer->tiles || !sb_bloom_resize(&renderer->bloom, width, height)) {
        sb_fail_memory(error);
        return false;
    }
    renderer->width = width;
    renderer->height = height;
    for (size_t i = 0; i < renderer->tile_count; i++) {
        place_tile(renderer, &renderer->tiles[i], i);
    }
    return true;
}

/* The scene time since the last picture. Drops trails that no longer belong: those from the future,
 * or of a still scene from another place, which would never fade. */
static double advance(sb_renderer *renderer, const sb_drawing *drawing,
                      const sb_projection *projection) {
    double now = sb_drawing_seconds(drawing), elapsed = now - renderer->seconds;
    bool moved = sb_vec_length(sb_vec_sub(projection->eye, renderer->eye)) > 0;
    if (elapsed * drawing->scene_info->rate <= -1 || (elapsed == 0 && moved)) {
        renderer->has_trails = false;
    }
    renderer->seconds = now;
    renderer->eye = projection->eye;
    return renderer->has_trails ? fmax(elapsed, 0) : 0;
}

typedef struct {
    sb_renderer *renderer;
    sb_lighting lighting;
    bool trails;
    float fade;
    bool in_srgb;
} particle_round;

static void paint_particles(void *context, size_t index, unsigned worker) {
    (void)worker;
    const particle_round *round = context;
    const sb_renderer *renderer = round->renderer;
    sb_tile *tile = &renderer->tiles[index];
    tile->has_emission = tile->has_surface = false;
    for (size_t i = 0; i < renderer->particles.count; i++) {
        const sb_primitive_list *list = &renderer->particles.lists[i];
        SB_PICK(sb_tile_paint)
        (tile, list, round->in_srgb ? renderer->srgb : renderer->linear, &round->lighting);
    }
    SB_PICK(sb_compose_trails)(tile, round->trails, round->fade);
}

/* Gives the factors that keep the particles from flashing. */
static bool follow_light(sb_renderer *renderer, const sb_drawing *drawing,
                         const sb_projection *projection, sb_gains *gains) {
    if (!sb_survey_take(&renderer->survey, drawing, projection, renderer->linear)) {
        return false;
    }
    *gains = drawing->scene_info->look.allow_flashing
                 ? (sb_gains){1, 1}
                 : sb_flash_guard_step(&renderer->guard, &renderer->survey, renderer->seconds);
    return !renderer->survey.has_colors ||
           sb_air_follow(&renderer->air, &renderer->survey, *gains, drawing);
}

bool sb_renderer_accumulate(sb_renderer *renderer, const sb_drawing *drawing, sb_error *error) {
    if (!fit(renderer, drawing->width, drawing->height, error)) {
        return false;
    }
    const sb_scene_info *scene_info = drawing->scene_info;
    sb_projection projection = sb_drawing_projection(drawing);
    double elapsed = advance(renderer, drawing, &projection), trails = scene_info->look.trails;
    /* Streaks span the time between pictures, so that they join up into trails. */
    float shutter = (float)SB_CLAMP(elapsed * scene_info->rate, 1, LONGEST_SHUTTER);
    sb_gains gains;
    if (!follow_light(renderer, drawing, &projection, &gains) ||
        !sb_particle_primitives_make(&renderer->particles, drawing, &projection, shutter, gains,
                                     renderer->executor)) {
        return sb_fail_memory(error);
    }
    particle_round round = {
        renderer, sb_lighting_of(scene_info, &projection, renderer->seconds), trails > 0,
        renderer->has_trails && trails > 0 ? (float)exp2(-elapsed / trails) : 0};
    round.in_srgb = scene_info->look.blending == SB_BLENDING_SRGB;
    sb_execute(renderer->executor, renderer->tile_count, paint_particles, &round);
    renderer->has_trails = trails > 0;
    return true;
}

static bool list_scenery(sb_renderer *renderer, const sb_drawing *drawing,
                         const sb_projection *projection) {
    const sb_look *look = &drawing->scene_info->look;
    sb_primitive_list *backdrop = &renderer->backdrop, *foreground = &renderer->foreground;
    sb_primitive_list_reset(backdrop, drawing->width, drawing->height);
    sb_primitive_list_reset(foreground, drawing->width, drawing->height);
    sb_scenery_shapes(backdrop, drawing, projection, look->backdrop);
    sb_scenery_shapes(foreground, drawing, projection, look->foreground);
    if (drawing->frame) {
        sb_scenery_lines(backdrop, drawing->frame, projection);
    }
    if (drawing->frame && !drawing->no_cursors) {
        sb_scenery_cursors(foreground, drawing, projection);
    }
    sb_primitive_list_bin(backdrop, 1);
    sb_primitive_list_bin(foreground, 1);
    return !backdrop->failed && !foreground->failed;
}

/* In 2D the gradient spans the scene, so that the horizon keeps its place among the shapes. */
static sb_sky sky_of(const sb_scene_info *scene_info, const sb_projection *projection) {
    sb_color top = scene_info->look.sky, bottom = scene_info->look.horizon;
    double span = projection->flat ? scene_info->height * projection->focal : projection->height;
    return (sb_sky){(sb_rgb){top.r, top.g, top.b} / 255,
                    (sb_rgb){bottom.r, bottom.g, bottom.b} / 255,
                    (float)(projection->height - span) / 2, (float)(projection->height + span) / 2};
}

typedef struct {
    const sb_renderer *renderer;
    sb_sky sky;
    const sb_bloom_level *halos;
    sb_image *image;
    bool in_srgb;
} picture_round;

static void compose_tile(void *context, size_t index, unsigned worker) {
    const picture_round *round = context;
    const sb_renderer *renderer = round->renderer;
    sb_tile *scenery = &renderer->tiles[renderer->tile_count + worker];
    place_tile(renderer, scenery, index);
    SB_PICK(sb_compose_sky)(scenery, &round->sky);
    SB_PICK(sb_tile_paint)(scenery, &renderer->backdrop, renderer->srgb, NULL);
    if (round->in_srgb) {
        SB_PICK(sb_compose_flatten)(scenery, &renderer->tiles[index]);
    }
    SB_PICK(sb_compose_picture)(scenery, &renderer->tiles[index], round->halos, round->image);
    scenery->has_surface = false;
    SB_PICK(sb_tile_paint)(scenery, &renderer->foreground, renderer->srgb, NULL);
    if (scenery->has_surface) {
        SB_PICK(sb_compose_foreground)(scenery, round->image);
    }
    sb_water_image_paint(&renderer->water, scenery, round->image);
}

bool sb_renderer_draw(sb_renderer *renderer, const sb_drawing *drawing, sb_image *image,
                      sb_error *error) {
    if (!sb_renderer_accumulate(renderer, drawing, error) ||
        !sb_image_resize(image, drawing->width, drawing->height, error)) {
        return false;
    }
    sb_projection projection = sb_drawing_projection(drawing);
    const sb_survey *survey = &renderer->survey;
    const sb_light_grid *air = survey->has_colors ? &renderer->air.seen : NULL;
    if (!list_scenery(renderer, drawing, &projection) ||
        (air && !sb_air_draw(&renderer->air, survey, &renderer->noise, drawing)) ||
        !sb_water_image_make(&renderer->water, survey, &renderer->air, &renderer->noise, drawing)) {
        return sb_fail_memory(error);
    }
    picture_round round = {renderer, sky_of(drawing->scene_info, &projection), NULL, image};
    round.in_srgb = drawing->scene_info->look.blending == SB_BLENDING_SRGB;
    float glow = (float)drawing->scene_info->look.glow;
    if ((glow > 0 || (air && !round.in_srgb)) && renderer->bloom.level_count) {
        sb_bloom_spread(&renderer->bloom, renderer->tiles, glow, air, renderer->executor);
        round.halos = &renderer->bloom.levels[0];
    }
    sb_execute(renderer->executor, renderer->tile_count, compose_tile, &round);
    return true;
}
