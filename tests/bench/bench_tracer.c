/* The ray tracer on random spheres, with two lights and reflections. Each time is a whole picture:
 * the backdrop, building the hierarchy, tracing and shading. */
#include <stdlib.h>

#include "base/pool.h"
#include "base/simd.h"
#include "support/measure.h"
#include "support/spheres.h"
#include "trace/tracer.h"

enum { PICTURES = 4 };

typedef struct {
    spheres *scene;
    sb_trace_quality quality;
    bool scalar;
    sb_executor *executor;
    sb_tracer *tracer;
} picture;

static void draw(void *context) {
    picture *self = context;
    sb_simd_allow(!self->scalar);
    if (!sb_tracer_draw(self->tracer, &self->scene->drawing, &self->quality, self->executor,
                        NULL)) {
        abort();
    }
}

static picture picture_new(size_t count, int width, int height) {
    picture self = {spheres_new(count, width, height), SB_TRACE_DEFAULTS,
                    .tracer = sb_tracer_new()};
    spheres_scatter(self.scene, count, 1);
    return self;
}

/* Frees the pictures. */
static void time_pictures(picture pictures[PICTURES], double milliseconds[PICTURES]) {
    measure_subject subjects[PICTURES];
    for (size_t i = 0; i < PICTURES; i++) {
        subjects[i] = (measure_subject){draw, &pictures[i]};
    }
    measure_interleaved(subjects, PICTURES, 1);
    for (size_t i = 0; i < PICTURES; i++) {
        milliseconds[i] = subjects[i].median_ns / 1e6;
        sb_tracer_free(pictures[i].tracer);
        spheres_free(pictures[i].scene);
    }
}

/* The picture is small because brute force is slow. That favours brute force: the hierarchy takes
 * as long to build for fewer rays, and they are less alike. */
static void against_brute_force(void) {
    picture pictures[PICTURES];
    for (size_t i = 0; i < PICTURES; i++) {
        pictures[i] = picture_new(10000, 64, 48);
        pictures[i].quality.brute_force = i & 1;
        pictures[i].scalar = i & 2;
    }
    double ms[PICTURES];
    time_pictures(pictures, ms);
    measure_heading("Ray tracer: 10,000 spheres, 64 x 48, 3 x 3 samples, one thread");
    measure_report("hierarchy", ms[0], "ms");
    measure_report("brute force, one ray at a time", ms[3], "ms");
    measure_at_least("faster than that", ms[3] / ms[0], 100, "x");
    measure_report("faster with neither vectorised", ms[3] / ms[2], "x");
    measure_report("faster with both vectorised", ms[1] / ms[0], "x");
}

static void with_more_spheres(void) {
    sb_pool *pool = sb_pool_new(sb_pool_default_threads(), NULL);
    picture pictures[PICTURES] = {picture_new(1000, 640, 480), picture_new(10000, 640, 480),
                                  picture_new(100000, 640, 480), picture_new(10000, 640, 480)};
    pictures[3].executor = pool ? sb_pool_executor(pool) : NULL;
    double ms[PICTURES];
    time_pictures(pictures, ms);
    measure_heading("Ray tracer: 640 x 480, 3 x 3 samples, one thread");
    measure_report("10,000 spheres", ms[1], "ms");
    measure_at_most("10,000 spheres against 1,000", ms[1] / ms[0], 2, "x");
    measure_at_most("100,000 spheres against 10,000", ms[2] / ms[1], 2, "x");
    measure_report("faster on all cores", ms[1] / ms[3], "x");
    sb_pool_free(pool);
}

int main(void) {
    against_brute_force();
    with_more_spheres();
    return 0;
}
