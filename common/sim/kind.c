#include "sim/kind.h"

#include "base/text.h"
#include "sim/trig.h"

static bool find_material(const char *name, const sb_look *look, uint8_t *index, sb_error *error) {
    const sb_material *materials = look->materials.items;
    sb_guess guess = {.word = name};
    for (size_t m = 0; m < look->materials.count; m++) {
        if (strcmp(materials[m].name, name) == 0) {
            *index = (uint8_t)m;
            return true;
        }
        sb_guess_offer(&guess, materials[m].name);
    }
    return sb_fail(error, "no material \"%s\" under look.materials%s", name, sb_guess_hint(&guess));
}

/* A ramp of one stop becomes two equal ones. */
static void set_ramps(sb_style *style, const sb_kind_rules *rules) {
    style->tint_count = (uint8_t)(rules->tint.count + (rules->tint.count == 1));
    for (size_t stop = 0; stop < style->tint_count; stop++) {
        style->tint[stop] = ((const sb_color *)rules->tint.items)[stop % rules->tint.count];
    }
    style->scale_count = (uint8_t)(rules->scale.count + (rules->scale.count == 1));
    for (size_t stop = 0; stop < style->scale_count; stop++) {
        style->scale[stop] = (float)((const double *)rules->scale.items)[stop % rules->scale.count];
    }
}

static bool set_follows(sb_style *style, const sb_kind_rules *rules, const sb_program *program,
                        sb_error *error) {
    double unit = rules->color_by == SB_FOLLOWS_VELOCITY && program->continuous ? program->rate : 1;
    const double low[] = {rules->color_low.x, rules->color_low.y, rules->color_low.z};
    const double high[] = {rules->color_high.x, rules->color_high.y, rules->color_high.z};
    style->follows = (uint8_t)rules->color_by;
    for (int axis = 0; axis < 3; axis++) {
        style->low[axis] = (float)(low[axis] / unit);
        style->high[axis] = (float)(high[axis] / unit);
        if (fabsf(style->high[axis] - style->low[axis]) >= 1e-6F) {
            continue;
        }
        if (axis < program->dimensions && style->follows) {
            return sb_fail(error, "\"color_low\" and \"color_high\" must differ in %c",
                           "xyz"[axis]);
        }
        style->low[axis] = 0;
        style->high[axis] = 1;
    }
    return true;
}

/* A twinkle follows the life, so that must run, for whole periods. Each refill restarts the delta
 * streams, so they are months apart. */
static int32_t life_cycle(const sb_style *style) {
    int32_t period = style->twinkle_period;
    return period ? period * SB_MAX((1 << 29) / period, 1) : 1;
}

bool sb_kind_compile(sb_program *program, size_t kind, const sb_look *look, sb_error *error) {
    const sb_kind_rules *rules = sb_program_rules(program, kind);
    sb_style *style = &program->styles[kind];
    *style = (sb_style){
        .radius = (float)rules->radius,
        .blend = (uint8_t)rules->blend,
        .essential = rules->essential,
        .twinkle_period = rules->twinkle > 0 ? (int32_t)fmax(2, rint(rules->twinkle)) : 0,
        .twinkle_floor = (float)rules->twinkle_floor,
    };
    set_ramps(style, rules);
    program->motions[kind] = (sb_motion){
        .gravity = {rules->gravity.x, rules->gravity.y,
                    program->dimensions == 3 ? rules->gravity.z : 0},
        .damping = sb_decay(rules->drag),
        .exact = true,
    };
    program->immortal |= (sb_kind_set)rules->immortal << kind;
    program->life_cycles[kind] = rules->immortal ? life_cycle(style) : 0;
    if (style->tint_count || style->scale_count || style->twinkle_period) {
        program->columns |= SB_HAS(SPAN);
    }
    return set_follows(style, rules, program, error) &&
           (!rules->material || find_material(rules->material, look, &style->material, error));
}
