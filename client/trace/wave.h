/* Shading. A wave is a batch of rays that goes through each stage together: nearest hits, shadow
 * rays for one lamp after another, then again with the rays that were reflected. Dropping the
 * finished rays between stages keeps the packets full. A wave belongs to one thread.
 *
 *   light = (1 - reflectivity) colour (ambient + sum of lamp x diffuse x n.l)
 *         + sum of lamp x specular x cosine^shininess  +  reflectivity x reflected light
 *
 * The sums are over the lamps that a shadow ray reaches. The cosine is r.v (Phong) or n.h
 * (Blinn-Phong). Where a ray has no reflections left, the reflectivity counts as 0. */
#pragma once

#include "trace/studio.h"
#include "trace/tracer.h"

/* Where a ray's light goes. */
typedef struct {
    sb_rgb *pixel;
    const sb_rgb *behind; /* What it sees if it hits nothing; NULL for the sky. */
    float weight;
} sb_ray_errand;

/* Start with the first two members set and the rest zeroed. */
typedef struct {
    const sb_studio *studio;
    const sb_trace_quality *quality;
    sb_rays rays;
    sb_ray_errand errands[SB_RAYS_MAX];
} sb_wave;

/* Adds a ray from the camera, and traces the wave if that fills it. */
void sb_wave_add(sb_wave *wave, sb_sight sight, sb_ray_errand errand);

/* Adds each ray's light, times its weight, to its pixel, and leaves the wave empty. */
void sb_wave_trace(sb_wave *wave);
