#include "base/wide.h"
#include "support/all_pairs.h"

size_t SB_KERNEL(all_pairs_count)(const sb_spheres *spheres) {
    const double *xs = spheres->position[0], *ys = spheres->position[1], *zs = spheres->position[2];
    size_t pairs = 0, count = spheres->count;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j += SB_LANES64) {
            wide_f64 x = wide_f64_load(xs + j) - xs[i], y = wide_f64_load(ys + j) - ys[i];
            wide_f64 z = wide_f64_load(zs + j) - zs[i];
            wide_f64 reach = wide_f64_load(spheres->radius + j) + spheres->radius[i];
            unsigned hits = wide_i64_bits(x * x + y * y + z * z < reach * reach);
            if (hits) {
                pairs += (size_t)__builtin_popcount(hits & ((1U << SB_MIN(count - j, 4)) - 1));
            }
        }
    }
    return pairs;
}
