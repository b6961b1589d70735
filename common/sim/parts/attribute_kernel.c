/* Generators of what a particle keeps for life: colour, size, mass, angle and lifetime. */
#include "sim/parts/classic_keys.h"
#include "sim/parts/define.h"

static inline wide_f32 wide_unit(const uint32_t *counter, sb_random stream) {
    return __builtin_convertvector((wide_i32)(wide_random(counter, stream) >> 8), wide_f32) *
           0x1p-24F;
}

static inline wide_u32 wide_byte(wide_f32 value) {
    value = wide_f32_min(wide_f32_max(value + 0.5F, wide_f32_all(0)), wide_f32_all(255));
    return (wide_u32) __builtin_convertvector(value, wide_i32);
}

static void draw_colors(const sb_fuzzy_color *range, const sb_births *births, sb_color *to) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random first = sb_random_columns_advance(&draws), second = sb_random_columns_advance(&draws);
    float low[4], step[4];
    for (int channel = 0; channel < 4; channel++) {
        low[channel] = (float)range->low[channel];
        step[channel] = (float)((range->high[channel] - range->low[channel]) / 65535);
    }
    bool linked = range->linked;
    SB_EACH_32(i, draws.count) {
        wide_u32 a = wide_random(draws.counter + i, first),
                 b = wide_random(draws.counter + i, second);
        wide_u32 shares[] = {a >> 16, a & 0xffff, b >> 16, b & 0xffff}, color = {0};
        for (int channel = 0; channel < 4; channel++) {
            wide_f32 share =
                __builtin_convertvector((wide_i32)(linked ? shares[0] : shares[channel]), wide_f32);
            color |= wide_byte(low[channel] + step[channel] * share) << 8 * channel;
        }
        wide_u32_store(to + i, color);
    }
}

typedef struct {
    sb_fuzzy_color value;
} color_keys, end_color_keys;

static void generate_color(const color_keys *keys, const sb_births *births) {
    draw_colors(&keys->value, births, births->block->color);
}

SB_GENERATOR(color, 0, "The colour at birth.", (0),
             {SB_FIELD(color_keys, value, FUZZY_COLOR), "A colour or a range.", SB_FIELD_REQUIRED});

static void generate_end_color(const color_keys *keys, const sb_births *births) {
    draw_colors(&keys->value, births, births->block->end_color);
}

SB_GENERATOR(end_color, SB_HAS(END_COLOR), "The colour that it shades to over its life.", (0),
             {SB_FIELD(color_keys, value, FUZZY_COLOR), "A colour or a range.", SB_FIELD_REQUIRED});

static inline wide_f32 wide_between(wide_f32 unit, sb_fuzzy range, double scale) {
    return (float)(range.low * scale) + unit * (float)((range.high - range.low) * scale);
}

static void generate_hue(const hue_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random hues = sb_random_columns_advance(&draws),
              saturations = sb_random_columns_advance(&draws);
    sb_color *to = births->block->color;
    const sb_fuzzy hue = keys->hue, saturation = keys->saturation;
    SB_EACH_32(i, draws.count) {
        /* A shared hue has one counter for a whole burst, and counters never fall. */
        if (i && i + SB_LANES32 <= draws.count &&
            draws.counter[i - 1] == draws.counter[i + SB_LANES32 - 1]) {
            sb_fill_32(to + i, SB_LANES32, to + i - 1);
            continue;
        }
        wide_f32 turns = wide_between(wide_unit(draws.counter + i, hues), hue, 1.0 / 360);
        wide_f32 depth = wide_between(wide_unit(draws.counter + i, saturations), saturation, 255);
        wide_u32 color = wide_u32_all(0xff000000);
        for (int channel = 0; channel < 3; channel++) {
            /* A channel is full within 60 degrees of its own hue, and gone from 120 on. */
            wide_f32 away = turns - (float)channel / 3;
            wide_f32 loss = 6 * wide_f32_abs(away - wide_f32_floor(away + 0.5F)) - 1;
            loss = wide_f32_min(wide_f32_max(loss, wide_f32_all(0)), wide_f32_all(1));
            color |= wide_byte(255 - depth * loss) << 8 * channel;
        }
        wide_u32_store(to + i, color);
    }
}

SB_GENERATOR(hue, 0, "A bright colour by hue.", (.hue = {0, 360}, .saturation = {0.8, 0.8}),
             {SB_FIELD(hue_keys, hue, FUZZY), "Degrees: 0 is red, 120 green, 240 blue.",
              .min = -720, .max = 720, .usual = {0, 360}},
             {SB_FIELD(hue_keys, saturation, FUZZY), "0 is white, 1 pure.", .max = 1});

typedef struct {
    sb_list colors;
} palette_keys;

static void generate_palette(const palette_keys *keys, const sb_births *births) {
    for (size_t i = 0; keys->colors.count && i < births->block->count; i++) {
        uint64_t pick =
            (uint64_t)sb_random_bits(births->random, births->counter[i]) * keys->colors.count >> 32;
        births->block->color[i] = ((const sb_color *)keys->colors.items)[pick];
    }
}

SB_GENERATOR(palette, 0, "One of a list of colours.", (0),
             {SB_FIELD(palette_keys, colors, COLOR), "Equally likely.",
              SB_FIELD_REQUIRED | SB_FIELD_LIST, .limit = 64});

typedef struct {
    sb_fuzzy value;
} radius_keys, end_radius_keys, mass_keys, angle_keys, spin_keys;

static void generate_radius(const radius_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random_column(&draws, keys->value, births->block->radius);
}

SB_GENERATOR(radius, SB_HAS(RADIUS), "The radius at birth.", (0),
             {SB_FIELD(radius_keys, value, FUZZY), "In scene units.",
              SB_FIELD_REQUIRED | SB_FIELD_POSITIVE, .max = SB_RADIUS_MAX, .usual = {0.2, 20}});

static void generate_end_radius(const radius_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers radius;
    sb_random_column(&draws, keys->value, radius);
    SB_EACH_64(i, draws.count) {
        half_f32_store(births->block->end_radius + i,
                       __builtin_convertvector(wide_f64_load(radius + i), half_f32));
    }
}

SB_GENERATOR(end_radius, SB_HAS(END_RADIUS),
             "The radius that it is drawn growing or shrinking to over its life.", (0),
             {SB_FIELD(radius_keys, value, FUZZY), "In scene units.", SB_FIELD_REQUIRED,
              .max = SB_RADIUS_MAX, .usual = {0, 20}});

static void generate_mass(const mass_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random_column(&draws, keys->value, births->block->mass);
}

SB_GENERATOR(mass, SB_HAS(MASS), "The mass, for collisions and springs.", (0),
             {SB_FIELD(mass_keys, value, FUZZY), "In any unit.",
              SB_FIELD_REQUIRED | SB_FIELD_POSITIVE, .max = 1e15, .usual = {0.1, 20}});

static void generate_angle(const angle_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random_column(&draws, keys->value, births->block->angle);
}

SB_GENERATOR(angle, SB_HAS(ANGLE), "How far it is turned at birth. Without this, 0.", (0),
             {SB_FIELD(angle_keys, value, FUZZY), "Degrees, clockwise on the screen.",
              SB_FIELD_REQUIRED, SB_ANY_PLACE, .usual = {-180, 360}});

static void generate_spin(const spin_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_random_column(&draws, keys->value, births->block->spin);
}

SB_GENERATOR(spin, SB_HAS(SPIN) | SB_HAS(SPAN), "How fast its angle changes.", (0),
             {SB_FIELD(spin_keys, value, FUZZY),
              "Degrees in a unit of time, clockwise on the screen.", SB_FIELD_REQUIRED,
              .unit = SB_UNIT_PER_TIME, SB_ANY_PLACE, .usual = {-720, 720}});

typedef struct {
    sb_fuzzy from, to;
} turn_keys;

static void generate_turn(const turn_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    const sb_block *block = births->block;
    sb_random_column(&draws, keys->from, block->angle);
    sb_random_column(&draws, keys->to, block->spin);
    SB_EACH_64(i, draws.count) {
        wide_f64 turn = wide_f64_load(block->spin + i) - wide_f64_load(block->angle + i);
        wide_f64 life = wide_f64_from_i32(half_i32_load(block->life + i));
        wide_f64_store(block->spin + i, turn / wide_f64_max(life, wide_f64_all(1)));
    }
}

SB_GENERATOR(turn, SB_HAS(ANGLE) | SB_HAS(SPIN) | SB_HAS(SPAN),
             "An angle at birth, and the spin that takes it to another by its death. Put it after "
             "`lifetime`.",
             (0),
             {SB_FIELD(turn_keys, to, FUZZY), "Degrees, clockwise on the screen.",
              SB_FIELD_REQUIRED, SB_ANY_PLACE, .usual = {-720, 720}},
             {SB_FIELD(turn_keys, from, FUZZY), "The same, at birth.", SB_ANY_PLACE,
              .usual = {-180, 360}});

static void generate_lifetime(const lifetime_keys *keys, const sb_births *births) {
    sb_random_columns draws = sb_random_columns_for_births(births);
    sb_numbers ticks;
    sb_fuzzy range = keys->value;
    /* A flow in seconds rounds by chance, so that as many are alive at any tick rate. */
    if (!births->flows || !births->program->continuous) {
        range = (sb_fuzzy){floor(range.low + 0.5), floor(range.high + 0.5)};
    }
    sb_random_column(&draws, (sb_fuzzy){range.low, range.high + 1}, ticks);
    int32_t *life = births->block->life;
    wide_f64 longest = wide_f64_all(SB_CLAMP(ceil(range.high), -1, SB_FOREVER));
    SB_EACH_64(i, draws.count) {
        wide_f64 whole = wide_f64_min(
            wide_f64_max(wide_f64_floor(wide_f64_load(ticks + i)), wide_f64_all(-1)), longest);
        half_i32_store(life + i, __builtin_convertvector(whole, half_i32));
    }
}

SB_GENERATOR(lifetime, 0, "How long it lives. Without this, 2^31 - 1 ticks.", (0),
             {SB_FIELD(lifetime_keys, value, FUZZY),
              "Rounded to ticks, both ends included. One that draws less than 0 is not born.",
              SB_FIELD_REQUIRED, .unit = SB_UNIT_TIME, .min = -1e6, .max = SB_FOREVER});
