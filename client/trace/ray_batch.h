/* Shades rays, a batch at a time: nearest hits, shadow rays for one light after another, then again
 * with the rays that were reflected. Dropping the finished rays between steps keeps the packets
 * full. The lighting is that of proto/shading.md. A batch belongs to one thread. */
#pragma once

#include "trace/trace_scene.h"

/* Where a ray's light goes. */
typedef struct {
    sb_rgb *pixel;
    const sb_rgb *behind; /* What it sees if it hits nothing; NULL for the sky. */
    float weight;
} sb_ray_target;

/* Start with the first three members set and the rest zeroed. */
typedef struct {
    const sb_trace_scene *scene;
    int64_t depth; /* Reflections that a ray may take. */
    sb_shading shading;
    sb_rays rays;
    sb_ray_target targets[SB_RAYS_MAX];
} sb_ray_batch;

/* Adds a ray from the camera, and traces the batch if that fills it. */
void sb_ray_batch_add(sb_ray_batch *batch, sb_camera_ray ray, sb_ray_target target);

/* Adds each ray's light, times its weight, to its pixel, and leaves the batch empty. */
void sb_ray_batch_trace(sb_ray_batch *batch);
