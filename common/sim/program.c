#include "sim/program.h"

#include <string.h>

#include "base/text.h"
#include "sim/trig.h"

typedef struct {
    sb_program *program;
    sb_scene_info *scene_info;
    sb_arena *arena;
    const void **culprit;
    sb_error *error;
    sb_kind_set ageing; /* Kinds with a part that goes by their age, and so asks for `span`. */
} compiler;

int sb_program_kind(const sb_program *program, const char *name) {
    for (size_t kind = 0; kind < program->kinds.count; kind++) {
        if (strcmp(sb_program_rules(program, kind)->name, name) == 0) {
            return (int)kind;
        }
    }
    return -1;
}

double sb_program_foresight(const sb_program *program, size_t kind) {
    for (size_t step = 0; step < program->step_count; step++) {
        const sb_updater *updater = &program->steps[step];
        if (updater->type->integrates && updater->kinds >> kind & 1) {
            return sb_integrator_foresight(updater->parameters);
        }
    }
    return 0;
}

static bool supply_default_kind(compiler *c) {
    sb_kind_rules *rules = sb_arena_alloc(c->arena, 1, sizeof *rules);
    if (!rules) {
        return sb_fail_memory(c->error);
    }
    sb_schema_reset(&sb_kind_schema, rules);
    rules->name = "particle";
    c->program->kinds = (sb_list){rules, 1};
    return true;
}

static bool allocate(compiler *c) {
    sb_program *p = c->program;
    const sb_tool *tools = p->tools.items;
    size_t sources = p->emitters.count, steps = p->updaters.count;
    for (size_t kind = 0; kind < p->kinds.count; kind++) {
        const sb_kind_rules *rules = sb_program_rules(p, kind);
        sources += rules->on_death.count + rules->trail.count + rules->on_collide.count;
        steps += rules->updaters.count;
    }
    for (size_t t = 0; t < p->tools.count; t++) {
        sources += tools[t].on_move.count + tools[t].on_press.count + tools[t].on_hold.count;
    }
    p->styles = sb_arena_alloc(c->arena, p->kinds.count, sizeof *p->styles);
    p->motions = sb_arena_alloc(c->arena, p->kinds.count, sizeof *p->motions);
    p->flights = sb_arena_alloc(c->arena, p->kinds.count, sizeof *p->flights);
    p->steps = sb_arena_alloc(c->arena, steps, sizeof *p->steps);
    p->sources = sb_arena_alloc(c->arena, sources, sizeof *p->sources);
    p->tool_sources = sb_arena_alloc(c->arena, p->tools.count, sizeof *p->tool_sources);
    return (p->styles && p->motions && p->flights && p->steps && p->sources && p->tool_sources) ||
           sb_fail_memory(c->error);
}

/* ---- Kinds ---- */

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

/* Checks the key `RAMP_at` against the ramp's `stops`. Where the one stop of a ramp is has no
 * effect, and neither has even spacing, so those are not `placed`. */
static bool place_stops(const char *ramp, size_t stops, sb_list given, float at[SB_RAMP_STOPS],
                        bool *placed, sb_error *error) {
    const double *places = given.items;
    if (given.count && given.count != stops) {
        return sb_fail(error, "\"%s_at\" needs a number for each item of \"%s\": %zu, not %zu",
                       ramp, ramp, stops, given.count);
    }
    for (size_t stop = 0; stops > 1 && stop < given.count; stop++) {
        if (stop > 0 && places[stop] < places[stop - 1]) {
            return sb_fail(error, "\"%s_at\" must be in rising order, but %g follows %g", ramp,
                           places[stop], places[stop - 1]);
        }
        at[stop] = (float)places[stop];
        *placed |= at[stop] != (float)stop / (float)(stops - 1);
    }
    return true;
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

static bool compile_kind(sb_program *program, size_t kind, const sb_look *look, sb_error *error) {
    const sb_kind_rules *rules = sb_program_rules(program, kind);
    sb_style *style = &program->styles[kind];
    *style = (sb_style){
        .radius = (float)rules->radius,
        .blend = (uint8_t)rules->blend,
        .essential = rules->essential,
        .twinkle_period = rules->twinkle > 0 ? (int32_t)sb_fmax(2, rint(rules->twinkle)) : 0,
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
    if (style->tint_count || style->scale_count || style->twinkle_period) {
        program->columns |= SB_HAS(SPAN);
    }
    return place_stops("tint", rules->tint.count, rules->tint_at, style->tint_at,
                       &style->tint_placed, error) &&
           place_stops("scale", rules->scale.count, rules->scale_at, style->scale_at,
                       &style->scale_placed, error) &&
           set_follows(style, rules, program, error) &&
           (!rules->material || find_material(rules->material, look, &style->material, error));
}

static bool compile_kinds(compiler *c) {
    sb_program *p = c->program;
    for (size_t kind = 0; kind < p->kinds.count; kind++) {
        *c->culprit = sb_program_rules(p, kind);
        if (!compile_kind(p, kind, &c->scene_info->look, c->error)) {
            return false;
        }
    }
    return true;
}

/* Under dv/dt = g - k v, a tick that starts at velocity v covers v x share + g x fall, where
 * share = (1 - exp(-k)) / k and fall = (1 - share) / k. Those mean velocities obey
 * next = (mean + g') x exp(-k) exactly, for the g' that has g / k as its limit. */
static void fit_to_drag(sb_motion *motion, sb_flight *flight, double k) {
    /* For a small k the quotients would lose their digits. */
    double fall = k < 0.01 ? 0.5 - k * (1.0 / 6 - k * (1.0 / 24 - k / 120))
                           : (1 - (1 - motion->damping) / k) / k;
    flight->share = 1 - k * fall;
    flight->lead = sb_vec_scale(flight->gravity, fall);
    /* g' grows as 1 / damping, and frames' models must be able to hold it. */
    motion->damping = SB_MAX(motion->damping, 1e-3);
    double gain = (k < 0.01 ? flight->share : (1 - motion->damping) / k) / motion->damping;
    for (int axis = 0; axis < 3; axis++) {
        motion->gravity[axis] *= gain;
    }
}

/* Once the updaters are compiled. */
static void compile_flight(sb_program *program, size_t kind) {
    sb_motion *motion = &program->motions[kind];
    sb_flight *flight = &program->flights[kind];
    *flight = (sb_flight){.share = 1,
                          .gravity = {motion->gravity[0], motion->gravity[1], motion->gravity[2]}};
    if (program->continuous && program->integrated >> kind & 1) {
        double foresight = sb_program_foresight(program, kind);
        flight->lead = sb_vec_scale(flight->gravity, 0.5 - foresight);
    } else if (program->continuous) {
        fit_to_drag(motion, flight, sb_program_rules(program, kind)->drag);
        program->leapfrog |= (sb_kind_set)1 << kind;
    }
}

/* ---- Emitters ---- */

enum { BY_COUNT = 1, BY_RATE = 2, BY_CLOCK = BY_COUNT | BY_RATE };

/* A key that would do nothing where the emitter stands is a mistake, not something to ignore. */
static bool check_emitter(const sb_emitter *emitter, int driver, const char *list,
                          sb_error *error) {
    bool timed =
        emitter->start > 0 || emitter->stop > 0 || emitter->repeat > 0 || emitter->every.high > 0;
    bool inherits =
        emitter->inherit_color || emitter->inherit.low != 0 || emitter->inherit.high != 0;
    if (emitter->count.high > 0 && !(driver & BY_COUNT)) {
        return sb_fail(error, "an emitter under \"%s\" flows: give it a \"rate\", not a \"count\"",
                       list);
    }
    if (emitter->rate.high > 0 && !(driver & BY_RATE)) {
        return sb_fail(
            error, "an emitter under \"%s\" fires once: give it a \"count\", not a \"rate\"", list);
    }
    if (timed && driver != BY_CLOCK) {
        return sb_fail(error,
                       "\"start\", \"stop\", \"every\" and \"repeat\" work only under "
                       "\"emitters\", not \"%s\"",
                       list);
    }
    if (inherits && driver == BY_CLOCK) {
        return sb_fail(error, "an emitter under \"emitters\" has no parent to inherit from");
    }
    if (emitter->stop > 0 && emitter->stop < emitter->start) {
        return sb_fail(error, "this emitter's \"stop\" comes before its \"start\"");
    }
    if (emitter->repeat > 0 && emitter->repeat <= emitter->start) {
        return sb_fail(error, "this emitter never runs: its \"repeat\" comes before its \"start\"");
    }
    return true;
}

static bool add_sources(compiler *c, sb_list emitters, int driver, const char *list) {
    sb_program *p = c->program;
    for (size_t e = 0; e < emitters.count; e++) {
        const sb_emitter *emitter = (const sb_emitter *)emitters.items + e;
        const sb_generator *generators = emitter->generators.items;
        *c->culprit = emitter;
        if (!check_emitter(emitter, driver, list, c->error)) {
            return false;
        }
        for (size_t g = 0; g < emitter->generators.count; g++) {
            p->columns |= generators[g].type->columns;
            c->ageing |=
                generators[g].type->columns & SB_HAS(SPAN) ? (sb_kind_set)1 << emitter->kind : 0;
        }
        p->sources[p->source_count++] = emitter;
    }
    return true;
}

/* What lies on a floor still meets it on every tick, at the speed that gravity has given it since.
 */
static double impact_speed_of(const sb_program *p, const sb_kind_rules *rules) {
    if (rules->impact_speed > 0 || rules->dies_on_collide) {
        return rules->impact_speed;
    }
    double ticks = p->continuous ? p->rate / 20 : 3; /* In a twentieth of a second. */
    return SB_MAX(sb_vec_length(rules->gravity) * SB_MAX(ticks, 2), 0.75 / ticks);
}

static bool add_all_sources(compiler *c) {
    sb_program *p = c->program;
    bool valid = add_sources(c, p->emitters, BY_CLOCK, "emitters");
    for (size_t kind = 0; valid && kind < p->kinds.count; kind++) {
        const sb_kind_rules *rules = sb_program_rules(p, kind);
        p->deaths[kind] = (sb_span){p->source_count, rules->on_death.count};
        p->trails[kind] = (sb_span){p->source_count + rules->on_death.count, rules->trail.count};
        p->bursting |= (sb_kind_set)(rules->on_death.count > 0) << kind;
        p->trailing |= (sb_kind_set)(rules->trail.count > 0) << kind;
        p->collisions[kind] =
            (sb_span){p->trails[kind].first + rules->trail.count, rules->on_collide.count};
        bool colliding = rules->on_collide.count || rules->dies_on_collide;
        p->colliding |= (sb_kind_set)colliding << kind;
        p->impact_speeds[kind] = colliding ? impact_speed_of(p, rules) : INFINITY;
        valid = add_sources(c, rules->on_death, BY_COUNT, "on_death") &&
                add_sources(c, rules->trail, BY_RATE, "trail") &&
                add_sources(c, rules->on_collide, BY_COUNT, "on_collide");
    }
    for (size_t t = 0; valid && t < p->tools.count; t++) {
        const sb_tool *tool = (const sb_tool *)p->tools.items + t;
        p->tool_sources[t] = p->source_count;
        valid = add_sources(c, tool->on_move, BY_COUNT, "on_move") &&
                add_sources(c, tool->on_press, BY_COUNT, "on_press") &&
                add_sources(c, tool->on_hold, BY_RATE, "on_hold");
    }
    return valid;
}

/* ---- Updaters ---- */

/* Updaters of different kinds share the extra columns. */
static bool assign_extras(compiler *c, sb_updater *step) {
    sb_program *p = c->program;
    for (const sb_updater *other = p->steps; other < step; other++) {
        if (other->kinds & step->kinds) {
            step->first_extra = SB_MAX(step->first_extra, other->first_extra + other->type->extras);
        }
    }
    if (step->first_extra + step->type->extras > SB_EXTRAS_MAX) {
        return sb_fail(
            c->error,
            "too many updaters that remember something act on one kind; \"%s\" is one too many",
            step->type->schema->name);
    }
    p->columns |= (((sb_column_set)1 << step->type->extras) - 1)
                  << (SB_COLUMN_EXTRA0 + step->first_extra);
    return true;
}

static bool add_steps(compiler *c, sb_list updaters, sb_kind_set kinds, bool within_kind) {
    sb_program *p = c->program;
    for (size_t u = 0; u < updaters.count; u++) {
        const sb_updater *updater = (const sb_updater *)updaters.items + u;
        *c->culprit = updater;
        if (within_kind && updater->kinds) {
            return sb_fail(c->error, "an updater within a kind takes no \"kinds\"; move it to the "
                                     "top-level \"updaters\"");
        }
        sb_updater *step = &p->steps[p->step_count++];
        *step = *updater;
        step->kinds = updater->kinds ? updater->kinds : kinds;
        if (!assign_extras(c, step) ||
            (step->type->check && !step->type->check(step, p, c->error))) {
            return false;
        }
        p->columns |= step->type->columns;
        c->ageing |= step->type->columns & SB_HAS(SPAN) ? step->kinds : 0;
        p->integrated |= step->type->integrates ? step->kinds : 0;
        for (sb_kind_set rest = step->kinds; rest; rest &= rest - 1) {
            p->motions[__builtin_ctzll(rest)].exact = false;
            p->styles[__builtin_ctzll(rest)].essential |= step->type->essential;
        }
    }
    return true;
}

static bool add_all_steps(compiler *c) {
    sb_program *p = c->program;
    sb_kind_set all = 0;
    for (size_t kind = 0; kind < p->kinds.count; kind++) {
        all |= (sb_kind_set)1 << kind;
        if (!add_steps(c, sb_program_rules(p, kind)->updaters, (sb_kind_set)1 << kind, true)) {
            return false;
        }
    }
    return add_steps(c, p->updaters, all, false);
}

/* ---- The whole ---- */

/* An immortal's life stands still, unless something goes by it. Then it runs, for whole periods of
 * any twinkle. Each refill restarts the delta streams, so they are months apart. */
static int32_t life_cycle(const compiler *c, size_t kind) {
    int32_t period =
        SB_MAX(c->program->styles[kind].twinkle_period, (int32_t)(c->ageing >> kind & 1));
    return period ? period * SB_MAX((1 << 29) / period, 1) : 1;
}

/* What frames must carry for the sprites of the scene's kinds. */
static unsigned sprites_need(const sb_program *p, const sb_look *look) {
    unsigned shows = 0;
    for (size_t kind = 0; look->materials.count && kind < p->kinds.count; kind++) {
        const sb_material *material =
            (const sb_material *)look->materials.items + p->styles[kind].material;
        const int64_t *frames = material->frames.items;
        shows |= material->frames.count == 2 && frames[0] * frames[1] > 1 ? SB_SHOWS_PROGRESS : 0;
        shows |= material->align == SB_ALIGN_VELOCITY ? SB_SHOWS_VELOCITY : 0;
    }
    return shows;
}

static void decide_columns(sb_program *p, const sb_look *look) {
    const sb_material *materials = look->materials.items;
    unsigned for_sprites = sprites_need(p, look);
    p->columns |= for_sprites & SB_SHOWS_PROGRESS ? SB_HAS(SPAN) : 0;
    p->columns |= SB_BASIC_COLUMNS;
    p->columns |= p->dimensions == 3 ? SB_HAS(Z) | SB_HAS(DZ) : 0;
    for (sb_column column = SB_COLUMN_COUNT; column--;) {
        p->columns |= p->columns >> column & 1 ? sb_column_table[column].needs : 0;
    }
    p->shows =
        (p->dimensions == 3 ? SB_SHOWS_Z : 0) | (p->columns & SB_HAS(RADIUS) ? SB_SHOWS_SIZE : 0);
    p->shows |= p->columns & SB_HAS(ANGLE) ? SB_SHOWS_ANGLE : 0;
    p->shows |= for_sprites;
    for (const sb_style *style = p->styles; style < p->styles + p->kinds.count; style++) {
        bool spark = !look->materials.count || materials[style->material].finish == SB_FINISH_SPARK;
        p->shows |= style->scale_count || style->radius != SB_DEFAULT_RADIUS ? SB_SHOWS_SIZE : 0;
        p->shows |= !spark || style->blend != SB_BLEND_ADDITIVE ? SB_SHOWS_BLEND : 0;
        p->shows |= style->material ? SB_SHOWS_MATERIAL : 0;
    }
}

/* Finds the kinds that only fly, for the two shorter ways of stepping them. */
static void find_shortcuts(sb_program *p) {
    sb_kind_set busy = p->bursting | p->trailing | p->immortal;
    bool sees_all = false;
    for (size_t step = 0; step < p->step_count; step++) {
        busy |= p->steps[step].kinds;
        sees_all |= p->steps[step].type->before || p->steps[step].type->after;
    }
    p->fusable = p->columns == SB_BASIC_COLUMNS && p->edges == SB_EDGES_REMOVE ? ~busy : 0;
    for (size_t kind = 0; kind < p->kinds.count; kind++) {
        busy |= (sb_kind_set) !(p->motions[kind].damping >= 0 && p->motions[kind].damping <= 1)
                << kind;
    }
    p->deferrable = sees_all ? 0 : ~busy;
}

/* Version 2 only adds to version 1, so a scene that uses none of it serves the clients of both. */
static int64_t delta_version_of(const sb_program *p) {
    bool second = p->shows & (SB_SHOWS_ANGLE | SB_SHOWS_PROGRESS | SB_SHOWS_VELOCITY);
    for (size_t kind = 0; kind < p->kinds.count; kind++) {
        second |= p->styles[kind].tint_placed || p->styles[kind].scale_placed;
    }
    for (size_t step = 0; step < p->step_count; step++) {
        second |= p->steps[step].type->draw_fixed != NULL;
    }
    return second ? 2 : 1;
}

static bool label_scene_info(compiler *c) {
    const sb_program *p = c->program;
    const sb_tool *tools = p->tools.items;
    const char **kinds = sb_arena_alloc(c->arena, p->kinds.count, sizeof *kinds);
    sb_tool_label *labels = sb_arena_alloc(c->arena, p->tools.count, sizeof *labels);
    if (!kinds || !labels) {
        return sb_fail_memory(c->error);
    }
    for (size_t kind = 0; kind < p->kinds.count; kind++) {
        kinds[kind] = sb_program_rules(p, kind)->name;
    }
    for (size_t t = 0; t < p->tools.count; t++) {
        labels[t] = (sb_tool_label){tools[t].name, tools[t].help};
    }
    c->scene_info->kinds = (sb_list){kinds, p->kinds.count};
    c->scene_info->tools = (sb_list){labels, p->tools.count};
    return true;
}

static bool emits_picture(const sb_emitter *emitter) {
    const sb_generator *generators = emitter->generators.items;
    for (size_t i = 0; i < emitter->generators.count; i++) {
        if (strcmp(generators[i].type->schema->name, "picture") == 0) {
            return true;
        }
    }
    return false;
}

static bool any_emitter(const sb_program *p, bool (*holds)(const sb_emitter *)) {
    for (size_t i = 0; i < p->source_count; i++) {
        if (holds(p->sources[i])) {
            return true;
        }
    }
    return false;
}

/* The `features` of a `welcome`. As part of the scene info they follow reloads, and reach relays
 * and recordings. A new one is a row here and one in proto/README.md. */
static bool list_features(compiler *c) {
    const struct {
        const char *name;
        bool offered;
    } features[] = {
        {"tools", c->scene_info->tools.count > 0},
        {"settings", c->scene_info->settings.count > 0},
        {"events", any_emitter(c->program, sb_emitter_has_event) || c->scene_info->shells.count},
        {"fire", c->scene_info->shells.count > 0},
        {"picture", any_emitter(c->program, emits_picture)},
    };
    const char **names = sb_arena_alloc(c->arena, SB_COUNT(features), sizeof *names);
    size_t count = 0;
    for (size_t i = 0; names && i < SB_COUNT(features); i++) {
        if (features[i].offered) {
            names[count++] = features[i].name;
        }
    }
    c->scene_info->features = (sb_list){names, count};
    return names || sb_fail_memory(c->error);
}

bool sb_program_compile(sb_program *program, sb_scene_info *scene_info, sb_arena *arena,
                        const void **culprit, sb_error *error) {
    compiler c = {program, scene_info, arena, culprit, error};
    *culprit = NULL;
    program->extent[0] = scene_info->width;
    program->extent[1] = scene_info->height;
    program->extent[2] = scene_info->depth;
    program->dimensions = scene_info->depth > 0 ? 3 : 2;
    program->rate = scene_info->rate;
    if ((!program->kinds.count && !supply_default_kind(&c)) || !allocate(&c) ||
        !compile_kinds(&c) || !add_all_sources(&c) || !add_all_steps(&c)) {
        return false;
    }
    *culprit = NULL;
    for (size_t kind = 0; kind < program->kinds.count; kind++) {
        compile_flight(program, kind);
        program->life_cycles[kind] = program->immortal >> kind & 1 ? life_cycle(&c, kind) : 0;
    }
    decide_columns(program, &scene_info->look);
    find_shortcuts(program);
    scene_info->delta_version = delta_version_of(program);
    return label_scene_info(&c) && list_features(&c);
}
