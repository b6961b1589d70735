/* The docs' promise: a scene that counts in seconds gives the same motion at any tick rate, to
 * within a tick, also when the rate changes as it runs. Every key that has time in it has a case.
 */
#include <stdio.h>

#include "sim/parts/table.h"
#include "sim/program.h"
#include "support/test_scene.h"
#include "support/unit.h"
#include "support/world_commands.h"

enum { FINE_RATE = 960, SAMPLE_RATE = 30, SAMPLES = 60, STEPS = SAMPLES * FINE_RATE / SAMPLE_RATE };

typedef struct {
    const char *keys; /* "schema.key schema.key"; each is spelled "key: " in the YAML. */
    const char *yaml;
    double slack; /* In scene units, for what is random, or is integrated only to first order. */
} example;

#define ONE(generators) "\nemitters: [{count: 1, generators: [" generators "]}]"
#define AT_REST ONE("position: [300, 200]")
#define THROWN ONE("position: [300, 200], velocity: [150, -100]")
#define FALLING "kinds: {ball: {gravity: [0, 700], radius: 2}}\n"
#define PAIR                                                                                       \
    "\nemitters:\n- {count: 1, generators: [position: [380, 300], velocity: [40, 15]]}\n"          \
    "- {count: 1, generators: [position: [420, 300], velocity: [-10, -40]]}"

static const example examples[] = {
    {"maze.speed", "emitters: [{count: 1, generators: [position: [9, 9]]}]\n"
                   "updaters: [maze: {columns: 40, rows: 1, guides: particle, speed: 3}]\n"},
    {"kind.gravity", "kinds: {a: {gravity: [90, 500]}}" THROWN},
    {"kind.drag", "kinds: {a: {drag: 6, gravity: [0, 100]}}" THROWN},
    {"kind.twinkle", "kinds: {a: {twinkle: 0.4}}" ONE("lifetime: 3.1")},
    {"emitter.start emitter.every emitter.stop",
     "emitters: [{count: 1, start: 0.21, every: 0.113, stop: 0.9}]"},
    {"emitter.every", "emitters: [{count: 1, every: 0.011}]"},
    {"emitter.repeat", "emitters: [{count: 1, start: 0.1, repeat: 0.113}]"},
    {"emitter.repeat emitter.rate",
     "emitters: [{rate: 700, start: 0.01, stop: 0.05, repeat: 0.113}]"},
    {"emitter.rate lifetime.value",
     FALLING "emitters: [{rate: 310, generators: [lifetime: {value: 0.71}, velocity: [50, -200]]}]",
     7},
    {"emitter.rate", "kinds: {a: {trail: [{kind: b, rate: 47}]}, b: {}}" THROWN, 4},
    {"emitter.inherit",
     "kinds: {a: {gravity: [0, 300], on_death: [{kind: b, count: 1, inherit: 0.5}]}, b: {}}" ONE(
         "lifetime: 0.5"),
     10},
    {"kind.impact_speed",
     "kinds: {a: {gravity: [0, 700], impact_speed: 130, updaters: [floor: {y: 300, bounce: 0.45}], "
     "on_collide: [{kind: b, count: 1}]}, b: {}}" AT_REST,
     0.2},
    {"emitter.rate", "tools: {t: {on_hold: [{rate: 47}]}}"},
    {"tool.cooldown", "tools: {t: {cooldown: 0.25, on_press: [{count: 1}]}}"},
    {"circling.period",
     "emitters: [{count: 50, every: 0.25, generators: [circling: {radius: 100, period: 1.7}]}]", 8},
    {"velocity.value", ONE("velocity: {value: [100, 30]}")},
    {"heading.speed", ONE("heading: {speed: 100, angle: 30}")},
    {"radial.speed", ONE("radial: {speed: 100}")},
    {"cone.speed", ONE("cone: {speed: 100}")},
    {"halo.speed", ONE("halo: {speed: 100}")},
    {"starburst.speed", ONE("starburst: {speed: 100}")},
    {"spin.value", ONE("spin: {value: 170}")},
    {"climb.height", FALLING ONE("position: [0, 500], climb: {height: 300}")},
    {"launch.ground", FALLING ONE("position: [400, 100], launch: {ground: 400, drift: 50}"), 2},
    {"orbital.strength", ONE("position: [100, 0], orbital: {at: [0, 0], strength: 4e6}")},
    {"picture.each", "emitters: [{count: 4, every: 0.226, generators: [picture: {each: 0.113}]}]"},
    {"accelerate.by", "updaters: [accelerate: {by: [90, 500]}]" THROWN},
    {"drag.rate", "updaters: [drag: {rate: 6}]" THROWN, 0.2},
    {"wind.velocity wind.grip", "updaters: [wind: {velocity: [-80, 20], grip: 3}]" THROWN, 0.3},
    {"attractors.strength",
     "updaters: [attractors: {at: [[400, 300]], strength: 30000, softening: 50}]" THROWN, 0.3},
    {"swirl.radial swirl.tangential",
     "updaters: [swirl: {at: [400, 300], radial: -90, tangential: 40}]" THROWN, 0.3},
    {"turbulence.strength turbulence.speed",
     "updaters: [turbulence: {strength: 200, speed: 0.7, scale: 400}]" AT_REST, 1},
    {"floor.bounce", FALLING "updaters: [floor: {y: 300, bounce: 0.45}]" AT_REST, 0.2},
    {"floor.bounce", "updaters: [accelerate: [0, 700], floor: {y: 300, bounce: 0.45}]" AT_REST,
     0.2},
    {"floor.friction", FALLING "updaters: [floor: {y: 200, bounce: 0, friction: 0.05}]" THROWN, 1},
    {"floor.friction", FALLING "updaters: [floor: {y: 230, bounce: 0.5, friction: 0.2}]" THROWN, 1},
    {"wiggle.distance", "updaters: [wiggle: {distance: 50}]\nemitters: [{count: 600}]", 7},
    {"orbit.speed",
     "updaters: [orbit: {radius: 100, end_radius: 20, speed: 170}]" ONE("lifetime: 3"), 0.3},
    {"scatter.after scatter.flight scatter.speed",
     "updaters: [scatter: {after: 0.31, flight: 0.47, speed: 100}]" AT_REST, 0.1},
    {"air.drag", "updaters: [air: {drag: 0.004}]" THROWN, 1},
    {"jet.lift jet.draw",
     "updaters: [jet: {at: [320, 300], lift: 200, draw: 100, size: 2}]" AT_REST, 0.3},
    {"gravitate.strength", "updaters: [gravitate: {at: [400, 400], strength: 6e6}]" THROWN, 0.3},
    {"pull.strength", "updaters: [pull: {strength: 9000}]" THROWN, 2},
    {"box.restitution", FALLING "updaters: [box: {restitution: 0.4}]" THROWN, 0.3},
    {"wall.restitution",
     FALLING "updaters: [walls: [{from: [0, 300], normal: [0, -1], restitution: 0.4}]]" THROWN,
     0.3},
    {"collide.restitution", FALLING "updaters: [collide: {restitution: 0.4, box: true}]" THROWN, 1},
    {"collide.rest_speed",
     FALLING "updaters: [collide: {restitution: 0.5, rest_speed: 400, box: true}]" THROWN, 1},
    {"springs.stiffness springs.damping",
     "updaters: [springs: {stiffness: 9, damping: 1, length: 80, wiring: chain}]" PAIR, 0.5},
    {"flock.separation flock.alignment flock.cohesion",
     "updaters: [flock: {reach: 200, separation: 60, alignment: 0.7, cohesion: 150, speed: "
     "0..500}]" PAIR,
     1},
    {"flock.speed flock.turn", "updaters: [flock: {speed: 90..95, margin: 380, turn: 300}]" AT_REST,
     3},
    {"flock.wander",
     "updaters: [flock: {reach: 0.001, wander: 600, speed: 0..1e4}]\n"
     "emitters: [{count: 300, generators: [sphere: 3]}]",
     20},
    {"attract.strength attract.repulsion attract.damping",
     "updaters: [attract: {strength: 1e5, reach: 300, soften: 30, core: 150, repulsion: 200, "
     "damping: 2}]" PAIR,
     1},
};

enum { COUNT, MEAN_X, MEAN_Y, SPREAD, OPACITY, ANGLE, FIGURES };

typedef struct {
    double of[FIGURES];
} figures;

static double first_opacity(const sb_view *view) {
    sb_color colors[SB_BLOCK_CAPACITY];
    sb_view_shade(view, view->blocks[0], &(sb_shade_output){colors});
    return colors[0].a;
}

static figures measure(const sb_world *world) {
    const sb_view *view = sb_world_view(world);
    double count = (double)view->count, x = 0, y = 0, squares = 0;
    for (size_t b = 0; b < view->block_count; b++) {
        double *const *position = view->blocks[b]->position;
        for (size_t i = 0; i < view->blocks[b]->count; i++) {
            x += position[0][i] / count;
            y += position[1][i] / count;
            squares += (position[0][i] * position[0][i] + position[1][i] * position[1][i]) / count;
        }
    }
    bool twinkles = view->count && view->styles[0].twinkle_period;
    double angle = view->count && view->blocks[0]->angle
                       ? sb_block_value(view->blocks[0], SB_COLUMN_ANGLE, 0)
                       : 0;
    return (figures){{count, x, y, sqrt(fmax(squares - x * x - y * y, 0)),
                      twinkles ? first_opacity(view) : 0, angle}};
}

static sb_scene *at_rate(const char *yaml, int rate) {
    return trial_scene("%s\nrate: %d", yaml, rate);
}

/* A player clicks on every tick, and holds the button down in between. */
static void click(sb_world *world) {
    trial_point(world, 1, &(sb_pointer){400, 300, NAN, false});
    trial_point(world, 1, &(sb_pointer){400, 300, NAN, true});
}

static void run_finely(const char *yaml, figures fine[STEPS + 1]) {
    sb_world *world = trial_world(at_rate(yaml, FINE_RATE));
    fine[0] = measure(world);
    for (int step = 0; step < STEPS; step++) {
        click(world);
        trial_ticks(world, 1);
        fine[step + 1] = measure(world);
    }
    sb_world_free(world);
}

/* Returns the first figure that the fine run does not show within `reach` of its steps, or -1. */
static int find_stray(const figures *fine, int step, int reach, figures seen, double slack) {
    for (int figure = 0; figure < FIGURES; figure++) {
        double low = INFINITY, high = -INFINITY;
        for (int near = SB_MAX(step - reach, 0); near <= step + reach; near++) {
            low = fmin(low, fine[near].of[figure]);
            high = fmax(high, fine[near].of[figure]);
        }
        /* Lifetimes in a flow are rounded by chance. */
        double margin = 1e-5 + (figure == COUNT ? floor(seen.of[COUNT] / 40) : slack);
        if (!(seen.of[figure] >= low - margin && seen.of[figure] <= high + margin)) {
            return figure;
        }
    }
    return -1;
}

/* The room runs at each of three rates in turn, and is held to a tick of the lowest. */
static bool keeps_promise(const char *yaml, double slack, const int rates[3], const figures *fine,
                          char report[128]) {
    int rate = rates[0], stray = -1;
    int reach = FINE_RATE / SB_MIN(rates[0], SB_MIN(rates[1], rates[2])) + 1;
    sb_world *world = trial_world(at_rate(yaml, rate));
    for (int sample = 1; stray < 0 && sample < SAMPLES - 1; sample++) {
        int wanted = rates[(sample > 11) + (sample > 31)], step = sample * FINE_RATE / SAMPLE_RATE;
        if (wanted != rate) {
            sb_scene *scene = at_rate(yaml, rate = wanted);
            assert_true(trial_reload(world, scene));
            sb_scene_release(scene);
        }
        for (int tick = 0; tick < rate / SAMPLE_RATE; tick++) {
            click(world);
            trial_ticks(world, 1);
        }
        figures seen = measure(world);
        stray = find_stray(fine, step, reach, seen, slack);
        if (stray >= 0) {
            snprintf(report, 128, "at %d, %d, %d Hz, figure %d is %g, not %g, at sample %d",
                     rates[0], rates[1], rates[2], stray, seen.of[stray], fine[step].of[stray],
                     sample);
        }
    }
    sb_world_free(world);
    return stray < 0;
}

/* The YAML with one key's first number doubled. */
static void double_key(const char *yaml, const char *key, char out[512]) {
    char spelled[64];
    snprintf(spelled, sizeof spelled, "%.*s: ", (int)strcspn(key, " "), key);
    const char *at = strstr(yaml, spelled);
    assert_that(at, "%s lacks \"%s\"", yaml, spelled);
    at += strlen(spelled);
    at += *at == '[';
    char *rest;
    double value = strtod(at, &rest);
    bool range = rest[-1] == '.';
    rest = range ? rest + strcspn(rest, ",}") : rest;
    snprintf(out, 512, "%.*s%g%s", (int)(at - yaml), yaml, 2 * value, rest);
}

static int count_breaches(const example *it, const figures *fine) {
    static const int runs[][3] = {
        {30, 30, 30}, {60, 60, 60}, {240, 240, 240}, {30, 240, 60}, {240, 30, 60}};
    char report[128], doubled[512];
    int breaches = 0;
    for (size_t run = 0; run < SB_COUNT(runs); run++) {
        if (!keeps_promise(it->yaml, it->slack, runs[run], fine, report)) {
            print_error("%s: %s\n", it->keys, report);
            breaches++;
        }
    }
    for (const char *key = it->keys; (key = strchr(key, '.'));) {
        double_key(it->yaml, ++key, doubled);
        if (keeps_promise(doubled, it->slack, runs[0], fine, report)) {
            print_error("%s: the case would not notice %s\n", it->keys, doubled);
            breaches++;
        }
    }
    return breaches;
}

TEST(every_case_moves_alike_at_any_rate_and_through_changes_of_rate) {
    static figures fine[STEPS + 1];
    int breaches = 0;
    for (const example *it = examples; it < examples + SB_COUNT(examples); it++) {
        run_finely(it->yaml, fine);
        breaches += count_breaches(it, fine);
    }
    assert_int_equal(breaches, 0);
}

static bool has_case(const char *schema, const char *key) {
    char name[128], keys[256];
    snprintf(name, sizeof name, " %s.%s ", schema, key);
    bool found = false;
    for (size_t i = 0; i < SB_COUNT(examples); i++) {
        snprintf(keys, sizeof keys, " %s ", examples[i].keys);
        found |= strstr(keys, name) != NULL;
    }
    return found;
}

/* Returns how many keys have a unit. */
static int check_schema(const sb_schema *schema) {
    int timed = 0;
    for (const sb_field *field = schema->fields; field->name; field++) {
        timed += field->unit != SB_UNIT_NONE;
        assert_that(field->unit == SB_UNIT_NONE || has_case(schema->name, field->name),
                    "%s.%s has a unit of time and no case", schema->name, field->name);
        timed += field->type == SB_FIELD_RECORD ? check_schema(field->schema) : 0;
    }
    return timed;
}

TEST(every_key_with_a_unit_of_time_has_a_case) {
    static const sb_field_type parts[] = {SB_FIELD_GENERATOR, SB_FIELD_UPDATER};
    assert_true(check_schema(&sb_program_schema) > 0);
    for (size_t part = 0; part < SB_COUNT(parts); part++) {
        int timed = 0;
        for (size_t i = 0; sb_part_schema_at(parts[part], i); i++) {
            timed += check_schema(sb_part_schema_at(parts[part], i));
        }
        assert_true(timed > 0);
    }
}

/* ---- Against the laws themselves ---- */

static const int rates[] = {30, 60, 240};

#define EACH_RATE(rate)                                                                            \
    for (const int *rate = rates; (rate) < rates + SB_COUNT(rates); (rate)++) /* NOLINT */

static sb_vec place_after(const char *yaml, int rate, int seconds) {
    sb_world *world = trial_world(at_rate(yaml, rate));
    trial_ticks(world, rate * seconds);
    sb_vec at = trial_particle(world, 0).at;
    sb_world_free(world);
    return at;
}

TEST(a_throw_follows_the_exact_parabola_and_drag_the_exact_exponential) {
    EACH_RATE(rate) {
        assert_near(place_after(FALLING THROWN, *rate, 2).y, 200 - 100 * 2 + 700 * 2 * 2 / 2.0,
                    1e-8);
        sb_vec at = place_after("kinds: {a: {drag: 6, gravity: [0, 600]}}" THROWN, *rate, 1);
        assert_near(at.x, 300 + 150 * (1 - exp(-6)) / 6, 1e-6);
        assert_near(at.y, 200 + 100 + (-100 - 100) * (1 - exp(-6)) / 6, 1e-6);
    }
}

/* The greatest height above y = 400 between two times, of a ball dropped from y = 200. */
static double peak(double bounce, int rate, double from, double to) {
    sb_world *world = trial_world(trial_scene("rate: %d\nkinds: {ball: {gravity: [0, 1000]}}\n"
                                              "updaters: [floor: {y: 400, bounce: %g}]" AT_REST,
                                              rate, bounce));
    double highest = 0;
    trial_ticks(world, (int)(from * rate));
    for (int tick = 0; tick < (to - from) * rate; tick++) {
        trial_ticks(world, 1);
        highest = fmax(highest, fabs(400 - trial_particle(world, 0).at.y));
    }
    assert_true(highest > 0 || trial_particle(world, 0).velocity.y == 0);
    sb_world_free(world);
    return highest;
}

TEST(a_bounce_returns_its_square_of_the_height_and_the_ball_ends_at_rest) {
    EACH_RATE(rate) {
        /* The top may fall between two ticks, which hides at most g / 8 of a tick squared. */
        double hidden = 1000.0 / 8 / *rate / *rate;
        assert_near(peak(1, *rate, 60, 62), 200, hidden);
        assert_near(peak(0.8, *rate, 0.7, 1.6), 200 * 0.8 * 0.8, hidden);
        assert_near(peak(0.8, *rate, 6, 8), 0, 0);
    }
}

TEST(friction_takes_its_share_in_each_thirtieth_of_a_second) {
    EACH_RATE(rate) {
        sb_vec at =
            place_after(FALLING "updaters: [floor: {y: 500, bounce: 0, friction: 0.05}]" ONE(
                            "position: [0, 500], velocity: [300, 0]"),
                        *rate, 12);
        assert_near(at.x, 300 / (-30 * log(0.95)), 0.01);
    }
}

TEST(particles_inherit_the_speed_of_a_pointer_that_reports_less_often_than_the_ticks) {
    EACH_RATE(rate) {
        for (int down = 0; down < 2; down++) {
            sb_world *world = trial_world(at_rate(
                "tools: {t: {on_move: {count: 1, inherit: 1}, on_hold: {rate: 240, inherit: 1}}}",
                *rate));
            size_t early = 0;
            for (int report = 0; report < 10; report++) {
                trial_point(world, 1, &(sb_pointer){10.0 * report, 5, NAN, down});
                size_t count = trial_ticks(world, *rate / 30);
                early = report == 1 ? count : early;
            }
            assert_true(sb_world_view(world)->count > early);
            for (size_t i = early; i < sb_world_view(world)->count; i++) {
                assert_near(trial_particle(world, i).velocity.x * *rate, 10 * 30, 1e-9);
            }
            sb_world_free(world);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_moves_alike_at_any_rate_and_through_changes_of_rate),
        cmocka_unit_test(every_key_with_a_unit_of_time_has_a_case),
        cmocka_unit_test(a_throw_follows_the_exact_parabola_and_drag_the_exact_exponential),
        cmocka_unit_test(a_bounce_returns_its_square_of_the_height_and_the_ball_ends_at_rest),
        cmocka_unit_test(friction_takes_its_share_in_each_thirtieth_of_a_second),
        cmocka_unit_test(
            particles_inherit_the_speed_of_a_pointer_that_reports_less_often_than_the_ticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
