/* The keys of kinds, emitters and tools in a scene file. */
#include "sim/program.h"

#define MOST 1e9

size_t sb_value_size(const sb_field *field) {
    static const size_t sizes[] = {
        [SB_FIELD_FUZZY] = sizeof(sb_fuzzy),
        [SB_FIELD_FUZZY_VECTOR] = sizeof(sb_fuzzy_vec),
        [SB_FIELD_FUZZY_COLOR] = sizeof(sb_fuzzy_color),
        [SB_FIELD_KIND] = sizeof(int),
        [SB_FIELD_KINDS] = sizeof(sb_kind_set),
        [SB_FIELD_GENERATOR] = sizeof(sb_generator),
        [SB_FIELD_UPDATER] = sizeof(sb_updater),
    };
    return sizes[field->type] ? sizes[field->type] : sb_field_size(field);
}

const sb_schema sb_emitter_schema = {
    "emitter", "Makes particles of one kind, in shots.", sizeof(sb_emitter),
    &(const sb_emitter){.chance = 1},
    (const sb_field[]){
        {SB_FIELD(sb_emitter, kind, KIND), "What it makes; by default the first kind."},
        {SB_FIELD(sb_emitter, count, FUZZY),
         "Particles in one shot: at `start` and after each `every`, or for each death, move or "
         "press.",
         .max = INFINITY, .usual = {0, 1000}, .example = "100"},
        {SB_FIELD(sb_emitter, rate, FUZZY),
         "A steady flow: from `start` until `stop`, along a trail, or while the pointer is down.",
         .unit = SB_UNIT_PER_TIME, .max = INFINITY, .usual = {0, 2000}, .example = "200"},
        {SB_FIELD(sb_emitter, chance, NUMBER), "The chance that a shot happens.", .max = 1},
        {SB_FIELD(sb_emitter, start, NUMBER), "When it begins. A count at 0 is there at tick 0.",
         .unit = SB_UNIT_TIME, .max = MOST, .usual = {0, 30}},
        {SB_FIELD(sb_emitter, stop, NUMBER), "When it ends; 0 means never.", .unit = SB_UNIT_TIME,
         .max = MOST, .usual = {0, 30}},
        {SB_FIELD(sb_emitter, every, FUZZY),
         "The time between counts, at least a millisecond, or a tick with `time: ticks`; 0 means "
         "only once.",
         .unit = SB_UNIT_TIME, .max = MOST, .usual = {0, 5}, .example = "1"},
        {SB_FIELD(sb_emitter, repeat, NUMBER),
         "Its clock goes back to 0 after this long; 0 means never.", .unit = SB_UNIT_TIME,
         .max = MOST, .usual = {0, 30}},
        {SB_FIELD(sb_emitter, limit, INTEGER),
         "It fills the room only up to this many particles; 0 means no limit.", .max = INFINITY,
         .usual = {0, 20000}},
        {SB_FIELD(sb_emitter, inherit, FUZZY),
         "The share of the parent's or pointer's velocity passed on.", .min = -100, .max = 100,
         .usual = {-1, 1}},
        {SB_FIELD(sb_emitter, inherit_color, BOOL), "Start from the parent's colour."},
        {SB_FIELD(sb_emitter, event, TEXT),
         "The name of the event that each shot gives, such as `launch` or `burst`.",
         .limit = SB_EVENT_NAME_MAX},
        {SB_FIELD(sb_emitter, generators, GENERATOR), "What fills in each particle, in order.",
         SB_FIELD_LIST, .limit = 32},
        {0}}};

#define EMITTERS SB_FIELD_LIST, .schema = &sb_emitter_schema
#define SHOT "{count: 50, generators: [radial: 40..120, lifetime: 1]}"
#define FLOW "{rate: 60, generators: [radial: 0..20, lifetime: 0.5]}"

const sb_schema sb_kind_schema = {
    "kind", "How one sort of particle moves, looks and ends.", sizeof(sb_kind_rules),
    &(const sb_kind_rules){.color = {255, 255, 255, 255},
                           .radius = SB_DEFAULT_RADIUS,
                           .mass = 1,
                           .blend = SB_BLEND_ADDITIVE,
                           .color_high = {1, 1, 1},
                           .twinkle_floor = 0.1},
    (const sb_field[]){
        {SB_FIELD(sb_kind_rules, name, TEXT), "What emitters and `add` call it.", .limit = 64},
        {SB_FIELD(sb_kind_rules, color, COLOR), "Its colour, unless a generator gives one."},
        {SB_FIELD(sb_kind_rules, radius, NUMBER), "Its radius, likewise.", SB_FIELD_POSITIVE,
         .max = 1e6, .usual = {0.2, 20}},
        {SB_FIELD(sb_kind_rules, mass, NUMBER), "Its mass, likewise.", SB_FIELD_POSITIVE,
         .max = 1e15, .usual = {0.1, 20}},
        {SB_FIELD(sb_kind_rules, gravity, VECTOR), "A constant acceleration.",
         .unit = SB_UNIT_PER_TIME_SQUARED, .min = -MOST, .max = MOST, .usual = {-500, 500},
         .example = "[0, 100]"},
        {SB_FIELD(sb_kind_rules, drag, NUMBER), "Its speed falls as exp(-drag x time).",
         .unit = SB_UNIT_PER_TIME, .max = 1000, .usual = {0, 10}, .example = "1"},
        {SB_FIELD(sb_kind_rules, immortal, BOOL),
         "One that is given no lifetime stays for good, not just for 2^31 ticks."},
        {SB_FIELD(sb_kind_rules, essential, BOOL), "Viewers on a thin link still get every one."},
        {SB_FIELD(sb_kind_rules, blend, CHOICE), "Whether it covers what is behind or adds light.",
         .choices = (const char *const[]){"alpha", "additive", NULL}},
        {SB_FIELD(sb_kind_rules, material, TEXT), "One of the look's materials.", .limit = 64,
         .names = "look/materials"},
        {SB_FIELD(sb_kind_rules, tint, COLOR), "Colours that multiply its own over its life.",
         SB_FIELD_LIST, .limit = SB_RAMP_STOPS, .example = "white"},
        {SB_FIELD(sb_kind_rules, tint_at, NUMBER),
         "When each comes, from 0 at birth to 1 at death; by default evenly spaced.", SB_FIELD_LIST,
         .max = 1, .limit = SB_RAMP_STOPS},
        {SB_FIELD(sb_kind_rules, scale, NUMBER), "Factors for its radius over its life.",
         SB_FIELD_LIST, .max = 1000, .limit = SB_RAMP_STOPS, .usual = {0, 4}, .example = "1"},
        {SB_FIELD(sb_kind_rules, scale_at, NUMBER), "When each comes, as for `tint_at`.",
         SB_FIELD_LIST, .max = 1, .limit = SB_RAMP_STOPS},
        {SB_FIELD(sb_kind_rules, color_by, CHOICE),
         "Red, green and blue follow the x, y and z of this.",
         .choices = (const char *const[]){"nothing", "velocity", "position", NULL}},
        {SB_FIELD(sb_kind_rules, color_low, VECTOR), "Where those channels are 0.", .min = -MOST,
         .max = MOST},
        {SB_FIELD(sb_kind_rules, color_high, VECTOR), "Where they are 255.", .min = -MOST,
         .max = MOST},
        {SB_FIELD(sb_kind_rules, twinkle, NUMBER), "It blinks with this period, rounded to ticks.",
         .unit = SB_UNIT_TIME, .max = 1e6, .usual = {0, 2}},
        {SB_FIELD(sb_kind_rules, twinkle_floor, NUMBER), "Its opacity between blinks.", .max = 1},
        {SB_FIELD(sb_kind_rules, updaters, UPDATER), "Updaters for this kind alone.", SB_FIELD_LIST,
         .limit = 16},
        {SB_FIELD(sb_kind_rules, on_death, RECORD),
         "Emitters that fire where its lifetime runs out.", EMITTERS, .limit = 16, .example = SHOT},
        {SB_FIELD(sb_kind_rules, trail, RECORD), "Emitters that flow along its path.", EMITTERS,
         .limit = 8, .example = FLOW},
        {SB_FIELD(sb_kind_rules, on_collide, RECORD),
         "Emitters that fire where it hits a `floor`, `walls` or a `box`.", EMITTERS, .limit = 8,
         .example = SHOT},
        {SB_FIELD(sb_kind_rules, dies_on_collide, BOOL),
         "Such a hit removes it. Its `on_death` does not fire."},
        {SB_FIELD(sb_kind_rules, impact_speed, NUMBER),
         "A hit must be faster than this, across the surface. 0 leaves out just what rests or "
         "slides there.",
         .unit = SB_UNIT_PER_TIME, .max = 1e9},
        {0}}};

static const sb_schema tool_schema = {
    "tool", "What a player's pointer makes. Particles start at the pointer.", sizeof(sb_tool), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_tool, name, TEXT), "What `pointer` calls it.", .limit = 64},
        {SB_FIELD(sb_tool, help, TEXT), "One line for viewers.", .limit = 256},
        {SB_FIELD(sb_tool, cooldown, NUMBER), "Presses sooner than this after the last do nothing.",
         .unit = SB_UNIT_TIME, .max = 1e6, .usual = {0, 3}},
        {SB_FIELD(sb_tool, shell, TEXT),
         "A [shell](shell-reference.md) that each press fires at the pointer; `\"\"` for one by "
         "chance.",
         .limit = 256},
        {SB_FIELD(sb_tool, on_move, RECORD), "Emitters for each move with the button up.", EMITTERS,
         .limit = 8, .example = SHOT},
        {SB_FIELD(sb_tool, on_press, RECORD), "Emitters for each press.", EMITTERS, .limit = 16,
         .example = SHOT},
        {SB_FIELD(sb_tool, on_hold, RECORD), "Emitters that flow while the button is down.",
         EMITTERS, .limit = 8, .example = FLOW},
        {0}}};

const sb_schema sb_program_schema = {
    "program", "What happens in a scene.", sizeof(sb_program), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_program, edges, CHOICE),
         "Whether particles off the scene are refused and removed.",
         .choices = (const char *const[]){"open", "remove", NULL}},
        {SB_FIELD(sb_program, kinds, RECORD),
         "Kinds by name; the first is the default. Without any there is one, `particle`.",
         SB_FIELD_LIST | SB_FIELD_NAMED, .limit = SB_KINDS_MAX, .schema = &sb_kind_schema,
         .example = "{color: orange}"},
        {SB_FIELD(sb_program, emitters, RECORD), "Emitters that run by the clock.", EMITTERS,
         .limit = 512,
         .example =
             "{rate: 200, generators: [position: [$width / 2, $height / 2], radial: 40..120, "
             "lifetime: 2]}"},
        {SB_FIELD(sb_program, updaters, UPDATER), "Updaters, which run in order after each move.",
         SB_FIELD_LIST, .limit = 32},
        {SB_FIELD(sb_program, tools, RECORD), "Tools by name; the first is the default.",
         SB_FIELD_LIST | SB_FIELD_NAMED, .limit = 32, .schema = &tool_schema,
         .example = "{on_press: [" SHOT "]}"},
        {0}}};
