#include "terminal/easel.h"

#include <unistd.h>

#include "base/clock.h"

#define SLICE_NS (30 * SB_MILLISECOND)

void sb_easel_free(sb_easel *easel) {
    sb_tracer_free(easel->screenshot);
    sb_tracer_free(easel->tracer);
    sb_pool_free(easel->pool);
    sb_renderer_free(easel->renderer);
    sb_image_free(&easel->fast);
}

void sb_easel_forget(sb_easel *easel) {
    easel->stale = true;
    if (easel->renderer) {
        sb_renderer_forget(easel->renderer);
    }
}

bool sb_easel_draw(sb_easel *easel, const sb_drawing *drawing, sb_error *error) {
    easel->renderer = easel->renderer ? easel->renderer : sb_renderer_new();
    return easel->renderer ? sb_renderer_draw(easel->renderer, drawing, &easel->fast, error)
                           : sb_fail_memory(error);
}

static bool begin(sb_easel *easel, sb_tracer **tracer, const sb_drawing *drawing, sb_error *error) {
    easel->pool = easel->pool ? easel->pool : sb_pool_new(sb_pool_default_threads(), error);
    if (!easel->pool) {
        return false;
    }
    *tracer = *tracer ? *tracer : sb_tracer_new();
    if (*tracer ? sb_tracer_begin(*tracer, drawing, &easel->quality, error)
                : sb_fail_memory(error)) {
        return true;
    }
    sb_tracer_free(*tracer);
    *tracer = NULL;
    return false;
}

const sb_image *sb_easel_trace(sb_easel *easel, const sb_drawing *drawing, sb_error *error) {
    const sb_image *image = easel->tracer ? sb_tracer_image(easel->tracer) : NULL;
    bool fits = image && image->width == drawing->width && image->height == drawing->height;
    bool due = easel->stale || (easel->whole && easel->tracing == SB_TRACING_CONTINUOUS);
    if (!fits || (due && drawing->frame)) {
        if (!begin(easel, &easel->tracer, drawing, error)) {
            return NULL;
        }
        easel->stale = !drawing->frame;
        easel->whole = false;
    }
    easel->whole =
        easel->whole || sb_tracer_advance(easel->tracer, sb_pool_executor(easel->pool), SLICE_NS);
    return sb_tracer_image(easel->tracer);
}

static void save(const sb_image *image, sb_error *report) {
    char stem[48], path[64];
    time_t now = time(NULL);
    strftime(stem, sizeof stem, "skyburst-%Y%m%d-%H%M%S", localtime_r(&now, &(struct tm){0}));
    snprintf(path, sizeof path, "%s.png", stem);
    for (int copy = 2; access(path, F_OK) == 0; copy++) {
        snprintf(path, sizeof path, "%s-%d.png", stem, copy);
    }
    if (sb_image_save(image, path, report)) {
        snprintf(report->message, sizeof report->message, "Saved %s", path);
    }
}

void sb_easel_screenshot(sb_easel *easel, sb_drawing drawing, sb_error *report) {
    sb_picture_size(NULL, drawing.stage, &drawing.width, &drawing.height, NULL);
    if (easel->tracing) {
        if (begin(easel, &easel->screenshot, &drawing, report)) {
            sb_easel_develop(easel, report);
        }
        return;
    }
    sb_easel large = {0};
    if (sb_easel_draw(&large, &drawing, report)) {
        save(&large.fast, report);
    }
    sb_easel_free(&large);
}

bool sb_easel_develop(sb_easel *easel, sb_error *report) {
    if (!easel->screenshot) {
        return false;
    }
    if (!sb_tracer_advance(easel->screenshot, sb_pool_executor(easel->pool), SLICE_NS)) {
        snprintf(report->message, sizeof report->message, "Ray tracing a screenshot: %.0f%%",
                 100 * sb_tracer_progress(easel->screenshot));
        return true;
    }
    save(sb_tracer_image(easel->screenshot), report);
    sb_tracer_free(easel->screenshot);
    easel->screenshot = NULL;
    return true;
}
