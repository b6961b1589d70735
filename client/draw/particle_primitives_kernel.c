/* The "Particles" section of proto/shading.md, for several particles at a time: its divisions and
 * square roots would otherwise cost as much as painting a small spark. Every lane works out every
 * finish, and keeps its own. */
#include "base/wide.h"
#include "draw/particle_primitives.h"

#define PI ((float)SB_PI)
#define PIXEL_RADIUS 0.5642f      /* Of a disc with one pixel's area. */
#define SMOOTH_REACH 1.25f        /* Anything soft and narrower would shimmer as it moves. */
#define SMALLEST_DISC 0.8f        /* The radius below which a disc or a sphere is a dot. */
#define SPARK_REACH 1.6f          /* A spark's light spreads this far past its radius, */
#define SPARK_POWER 1.6f          /* and is this much more than a disc's. */
#define LONGEST_STREAK (1.0f / 6) /* Of the picture's height. */
#define LARGEST_RADIUS 1e6f

enum { GROUP = 128 };

/* Some particles of the painting order, with every column present and a whole number of vectors. */
typedef struct {
    float position[3][GROUP], velocity[3][GROUP], size[GROUP], thinning[GROUP];
    sb_color color[GROUP];
    int32_t flashes[GROUP];
    struct {
        uint8_t finish, adds, is_sphere, material;
    } style[GROUP];
} particle_group;

typedef struct {
    float x[GROUP], y[GROUP], along_x[GROUP], along_y[GROUP];
    float length[GROUP], reach[GROUP], strength[GROUP], depth[GROUP];
    int32_t profile[GROUP], low[GROUP], high[GROUP]; /* Corners as x + (y << 16); `high` 0 hides. */
} primitive_group;

/* For any column of 4-byte values. */
static void gather(const sb_particle_pass *pass, const void *column, size_t first, size_t count,
                   float absent, void *into) {
    if (!column) {
        for (size_t i = 0; i < count; i += SB_LANES32) {
            wide_f32_store((float *)into + i, wide_f32_all(absent));
        }
    } else if (!pass->order) {
        memcpy(into, (const char *)column + 4 * first, 4 * count);
    } else {
        for (size_t i = 0; i < count; i++) {
            size_t from = (uint32_t)pass->order[first + i];
            memcpy((char *)into + 4 * i, (const char *)column + 4 * from, 4);
        }
    }
}

static void gather_group(const sb_particle_pass *pass, size_t first, size_t count,
                         particle_group *group) {
    const sb_frame *frame = pass->frame;
    for (int axis = 0; axis < 3; axis++) {
        gather(pass, frame->position[axis], first, count, 0, group->position[axis]);
        gather(pass, frame->velocity[axis], first, count, 0, group->velocity[axis]);
    }
    gather(pass, frame->size, first, count, SB_DEFAULT_RADIUS, group->size);
    gather(pass, frame->color, first, count, 0, group->color);
    for (size_t i = 0; i < count; i++) {
        size_t from = pass->order ? (uint32_t)pass->order[first + i] : first + i;
        uint8_t material = frame->material ? frame->material[from] : 0;
        group->style[i].finish = pass->finishes[material];
        group->style[i].adds = sb_particle_adds(pass, from);
        group->style[i].is_sphere = pass->finishes[material] == SB_FINISH_SPHERE;
        group->style[i].material = material;
        group->flashes[i] = pass->flashes[material];
        group->size[i] = pass->hidden[material] ? 0 : group->size[i];
        group->thinning[i] = frame->essential && frame->essential[from] ? 1 : pass->thinning;
    }
    /* A sprite has a soft particle's reach and strength. */
    for (size_t i = 0; pass->sheets && i < count; i++) {
        if (pass->sheets->by_material[group->style[i].material]) {
            group->style[i].finish = SB_FINISH_SOFT;
            group->style[i].is_sphere = false;
            group->size[i] = group->size[i] > 0 ? group->size[i] : 0;
        }
    }
}

typedef struct {
    wide_f32 x, y, z;
} wide_vec;

static inline wide_vec to_camera_axes(const sb_particle_pass *pass, const float columns[3][GROUP],
                                      size_t i, const float origin[3]) {
    wide_f32 in[3], out[3];
    for (int axis = 0; axis < 3; axis++) {
        in[axis] = wide_f32_load(columns[axis] + i) - origin[axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        const float *way = pass->axes[axis];
        out[axis] = pass->flat ? in[axis] : in[0] * way[0] + in[1] * way[1] + in[2] * way[2];
    }
    return (wide_vec){out[0], out[1], out[2]};
}

static inline wide_vec moved(wide_vec place, wide_vec velocity, float ticks) {
    return (wide_vec){place.x + velocity.x * ticks, place.y + velocity.y * ticks,
                      place.z + velocity.z * ticks};
}

/* Pixels for each unit; 0 for what is behind the near plane. */
static inline wide_f32 scale_at(const sb_particle_pass *pass, wide_vec place) {
    return pass->flat
               ? wide_f32_all(pass->focal)
               : wide_f32_select(place.z >= pass->near, pass->focal / place.z, wide_f32_all(0));
}

static inline wide_i32 first_pixel_after(wide_f32 at, int side) {
    return __builtin_convertvector(wide_f32_clamp(at + 0.5f, 0, (float)side), wide_i32);
}

static inline void project_lanes(const sb_particle_pass *pass, const particle_group *in, size_t i,
                                 int width, int height, primitive_group *out) {
    const wide_f32 zero = wide_f32_all(0), one = wide_f32_all(1);
    wide_i32 style = wide_i32_load(in->style + i), finish = style & 0xff;
    wide_i32 adds = (style & 0xff00) != 0, spark = finish == SB_FINISH_SPARK;
    wide_i32 soft = spark | (finish == SB_FINISH_SOFT);

    wide_vec velocity = to_camera_axes(pass, in->velocity, i, (const float[3]){0});
    wide_vec place = moved(to_camera_axes(pass, in->position, i, pass->eye), velocity, pass->ahead);
    wide_vec before = moved(place, velocity, -pass->shutter);
    wide_f32 scale = scale_at(pass, place), scale_before = scale_at(pass, before);
    wide_f32 x = place.x * scale, y = place.y * scale;
    wide_f32 back_x = before.x * scale_before - x, back_y = before.y * scale_before - y;
    wide_f32 length = wide_f32_sqrt(back_x * back_x + back_y * back_y);
    wide_i32 streaks = spark & (scale_before > 0) & (length > 0.01f) & (length < 1e9f);
    wide_f32 along_x = wide_f32_select(streaks, back_x / length, one);
    wide_f32 along_y = wide_f32_select(streaks, back_y / length, zero);
    length = wide_f32_select(streaks, wide_f32_clamp(length, 0, height * LONGEST_STREAK), zero);
    x += width / 2.0f;
    y += height / 2.0f;

    /* It stands for those that its tier left out: light grows brighter, and solids larger. */
    wide_f32 thinning = wide_f32_load(in->thinning + i);
    wide_f32 radius =
        wide_f32_load(in->size + i) * scale * wide_f32_select(adds | soft, one, thinning);
    wide_i32 alpha = (wide_i32)(wide_u32_load(in->color + i) >> 24);
    wide_f32 strength = __builtin_convertvector(alpha, wide_f32) / 255 *
                        wide_f32_select(adds, wide_f32_all(pass->exposure), one) *
                        wide_f32_select(adds | soft, thinning * thinning, one);
    wide_i32 flashes =
        (wide_f32_load(in->size + i) >= pass->large_size) | (wide_i32_load(in->flashes + i) != 0);
    wide_f32 gain = wide_f32_select(flashes, wide_f32_all(pass->gains.flashes),
                                    wide_f32_all(pass->gains.sparks));
    strength *= wide_f32_select(finish == SB_FINISH_SPHERE, one, gain);

    /* An area under a pixel is flattered, or a terminal would lose lone sparks. */
    wide_f32 area = PI * radius * wide_f32_max(wide_f32_sqrt(radius * PIXEL_RADIUS), radius);
    wide_f32 reach = wide_f32_max(wide_f32_select(spark, radius * SPARK_REACH, radius),
                                  wide_f32_all(SMOOTH_REACH));
    /* A true time exposure would dim a streak by its whole length; the eye expects less. */
    wide_f32 peak = wide_f32_select(spark, area * (4 * SPARK_POWER / PI), radius * radius) /
                    (reach * reach * wide_f32_sqrt(1 + length / reach));
    wide_i32 dot = ~soft & (radius < SMALLEST_DISC);
    strength *= wide_f32_select(soft, peak, wide_f32_select(dot, area, one));
    reach = wide_f32_select(soft, reach,
                            wide_f32_select(dot, wide_f32_all(SB_DOT_REACH), radius + 0.5f));

    wide_f32 tail_x = x + along_x * length, tail_y = y + along_y * length;
    wide_i32 left = first_pixel_after(wide_f32_min(x, tail_x) - reach, width);
    wide_i32 right = first_pixel_after(wide_f32_max(x, tail_x) + reach, width);
    wide_i32 top = first_pixel_after(wide_f32_min(y, tail_y) - reach, height);
    wide_i32 bottom = first_pixel_after(wide_f32_max(y, tail_y) + reach, height);
    wide_i32 shown = (strength > 0) & (radius > 0) & (radius < LARGEST_RADIUS) & (left < right) &
                     (top < bottom) & (wide_f32_abs(place.z) < 1e18f);

    wide_f32_store(out->x + i, x);
    wide_f32_store(out->y + i, y);
    wide_f32_store(out->along_x + i, along_x);
    wide_f32_store(out->along_y + i, along_y);
    wide_f32_store(out->length + i, length);
    wide_f32_store(out->reach + i, reach);
    wide_f32_store(out->strength + i, strength);
    wide_f32_store(out->depth + i, place.z);
    wide_i32_store(out->profile + i,
                   wide_i32_select(soft, wide_i32_all(SB_PROFILE_SOFT),
                                   wide_i32_select(dot, wide_i32_all(SB_PROFILE_DOT),
                                                   wide_i32_all(SB_PROFILE_CRISP))));
    wide_i32_store(out->low + i, left | top << 16);
    wide_i32_store(out->high + i, (right | bottom << 16) & shown);
}

void SB_KERNEL(sb_particle_primitives_project)(const sb_particle_pass *shared, size_t first,
                                               size_t count, sb_primitive_list *list) {
    const sb_particle_pass pass = *shared; /* A copy, which no store can be thought to change. */
    particle_group in = {0};
    primitive_group out;
    sb_primitive *next = list->items + list->count;
    for (size_t done = 0; done < count; done += GROUP) {
        size_t size = SB_MIN(count - done, (size_t)GROUP);
        gather_group(&pass, first + done, size, &in);
        for (size_t i = 0; i < size; i += SB_LANES32) {
            project_lanes(&pass, &in, i, list->width, list->height, &out);
        }
        for (size_t i = 0; i < size; i++) {
            *next = (sb_primitive){{out.x[i], out.y[i]},
                                   {out.along_x[i], out.along_y[i]},
                                   out.length[i],
                                   out.reach[i],
                                   out.strength[i],
                                   {out.depth[i]},
                                   in.color[i],
                                   (uint8_t)out.profile[i],
                                   in.style[i].adds,
                                   in.style[i].is_sphere,
                                   in.style[i].material,
                                   {(int16_t)out.low[i], (int16_t)(out.low[i] >> 16),
                                    (int16_t)out.high[i], (int16_t)(out.high[i] >> 16)}};
            if (pass.sheets && pass.sheets->by_material[next->material]) {
                size_t at = first + done + i;
                list->count = (size_t)(next - list->items);
                sb_particle_add_sprite(shared, pass.order ? (uint32_t)pass.order[at] : at, *next,
                                       list);
                next = list->items + list->count;
            } else {
                next += out.high[i] != 0;
            }
        }
    }
    list->count = (size_t)(next - list->items);
}
