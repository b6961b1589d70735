#include "sim/parts/picture.h"

#include "sim/parts/picture_sampler.h"
#include "sim/program.h"

typedef struct {
    const char *image;
    double fill, each;
    size_t count;
    sb_picture_sampler *samplers; /* By picture. */
    uint64_t digest;              /* Of their pixels. */
} picture;

/* Which picture's turn it is, and the life that ends with that turn. */
static uint64_t find_turn(const picture *self, const sb_births *births, int32_t *life) {
    const double sliver = 1e-6; /* A sum of ticks may fall a hair short of a turn's start. */
    double each = births->program->continuous ? self->each : floor(self->each + 0.5);
    each = SB_CLAMP(each, 1, SB_FOREVER);
    double turn = floor((SB_MAX(births->clock, 0) + sliver) / each);
    double rest = ceil((turn + 1) * each - births->clock - sliver);
    /* Other particles move in the tick of their birth. */
    *life = (int32_t)SB_CLAMP(rest, 1, SB_FOREVER) - births->settling;
    return (uint64_t)turn;
}

static void sample_picture(const void *parameters, const sb_births *births) {
    const picture *self = parameters;
    int32_t life = 0;
    uint64_t turn = self->each > 0 ? find_turn(self, births, &life) : 0;
    const sb_picture_sampler *sampler = &self->samplers[turn % self->count];
    const double *extent = births->program->extent;
    double aspect = (double)sampler->image->width / sampler->image->height;
    double width = self->fill * SB_MIN(extent[0], extent[1] * aspect), height = width / aspect;
    double middle = births->has_parent ? 0 : 0.5;
    sb_block *block = births->block;
    sb_picture_sampler_walk walk = {0};
    for (size_t i = 0; i < block->count; i++) {
        if (!sampler->area) {
            block->life[i] = -1;
            block->color[i] = (sb_color){0};
            continue;
        }
        uint32_t count = SB_MAX(births->size[i], 1);
        sb_tile tile = sb_picture_sampler_tile(sampler, &walk, births->rank[i] % count, count);
        block->position[0][i] += extent[0] * middle + (tile.x - 0.5) * width;
        block->position[1][i] += extent[1] * middle + (tile.y - 0.5) * height;
        block->color[i] = tile.color;
        block->life[i] = self->each > 0 ? life : block->life[i];
    }
}

static uint64_t digest_picture(const void *parameters, const sb_program *program) {
    uint64_t sizes[2];
    memcpy(sizes, program->extent, sizeof sizes);
    return sb_random_mix(((const picture *)parameters)->digest ^ sizes[0]) ^ sizes[1];
}

const sb_generator_class sb_generator_picture = {
    &(const sb_schema){
        "picture",
        "Lays a shot out as a picture, in its colours and leaving out its transparent parts. It is "
        "centred on the parent or pointer, or else on the scene.",
        sizeof(picture), &(const picture){.fill = 0.8},
        (const sb_field[]){
            {SB_FIELD(picture, image, TEXT),
             "A PNG, JPEG or WebP file, or a folder of them. Without one, a painted landscape."},
            {SB_FIELD(picture, fill, NUMBER), "The share of the scene's width or height it spans.",
             SB_FIELD_POSITIVE, .max = 10, .usual = {0.1, 2}},
            {SB_FIELD(picture, each, NUMBER),
             "How long each picture has its turn; its particles go when that ends. 0 means always "
             "the first.",
             .unit = SB_UNIT_TIME, .max = 1e9, .usual = {0, 30}},
            {0}}},
    .generate = sample_picture, .digest = digest_picture};

const char *sb_picture_generator_name(const void *parameters) {
    const picture *self = parameters;
    return self->image ? self->image : "";
}

bool sb_picture_generator_prepare(void *parameters, sb_list assets, sb_arena *arena) {
    picture *self = parameters;
    sb_image *images = sb_arena_alloc(arena, assets.count, sizeof *images);
    self->samplers = images ? sb_arena_alloc(arena, assets.count, sizeof *self->samplers) : NULL;
    self->count = assets.count;
    for (size_t n = 0; self->samplers && n < assets.count; n++) {
        sb_image *image = &images[n];
        *image = ((const sb_asset *)assets.items)[n].picture;
        if (!sb_picture_sampler_make(&self->samplers[n], image, arena)) {
            return false;
        }
        self->digest = sb_random_mix(self->digest + (uint64_t)image->width);
        for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
            uint32_t pixel;
            memcpy(&pixel, &image->pixels[i], sizeof pixel);
            self->digest = sb_random_mix(self->digest + pixel + 1);
        }
    }
    return self->samplers;
}
