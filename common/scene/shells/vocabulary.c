#include "scene/shells/vocabulary.h"

#include "base/text.h"

/* ---- The keys ---- */

enum { LONGEST_SECONDS = 60 };

static const sb_schema sparks_schema = {
    "sparks", "Small particles that a star sheds, or that a star or a shell ends in.",
    sizeof(sb_sparks),
    &(const sb_sparks){
        .life = {0.5, 0.5}, .size = {1, 1}, .color = {{255, 255, 255, 255}, {255, 255, 255, 255}}},
    (const sb_field[]){
        {SB_FIELD(sb_sparks, kind, KIND), "How they move and fade.", SB_FIELD_REQUIRED},
        {SB_FIELD(sb_sparks, rate, NUMBER), "In a `trail`: how many a second.", .max = 10000},
        {SB_FIELD(sb_sparks, count, NUMBER), "In an `end`, a `burst` or `smoke`: how many.",
         .max = 10000},
        {SB_FIELD(sb_sparks, life, FUZZY), "Seconds that each is lit.", .max = LONGEST_SECONDS},
        {SB_FIELD(sb_sparks, delay, FUZZY), "Seconds that each first flies in the dark.", .max = 5},
        {SB_FIELD(sb_sparks, speed, FUZZY), "Units a second, in any direction.", .max = 10000},
        {SB_FIELD(sb_sparks, inherit, FUZZY), "The share of the star's velocity that they keep.",
         .max = 1},
        {SB_FIELD(sb_sparks, size, FUZZY), "A factor for the kind's radius.", SB_FIELD_POSITIVE,
         .max = 100},
        {SB_FIELD(sb_sparks, color, FUZZY_COLOR), "Their colour."},
        {SB_FIELD(sb_sparks, star_color, NUMBER), "How far that is mixed with the star's.",
         .max = 1},
        {0}}};

#define SPARKS SB_FIELD_LIST, .limit = 8, .schema = &sparks_schema

static const sb_schema stars_schema = {
    "stars", "A group of like stars, as in a 4\" shell. The calibre scales it.", sizeof(sb_stars),
    &(const sb_stars){.count = 100,
                      .reach = {1, 1},
                      .life = {2, 2},
                      .size = {1, 1},
                      .turn = {0, 360},
                      .split_reach = 0.4},
    (const sb_field[]){
        {SB_FIELD(sb_stars, shape, CHOICE),
         "Where they fly. A cone rises from the ground, and a curtain falls from a line.",
         .choices =
             (const char *const[]){"sphere", "ring", "outline", "cone", "curtain", "points", NULL}},
        {SB_FIELD(sb_stars, kind, KIND), "How they move and fade.", SB_FIELD_REQUIRED},
        {SB_FIELD(sb_stars, count, NUMBER), "How many; with a `duration`, how many a second.",
         .max = 10000},
        {SB_FIELD(sb_stars, fixed_count, BOOL), "The calibre and `density` leave `count` alone."},
        {SB_FIELD(sb_stars, reach, FUZZY),
         "How far they get, as a share of the burst's radius; in a cone, of its height.",
         .max = 10},
        {SB_FIELD(sb_stars, scatter, NUMBER), "How far each strays from the shape, likewise.",
         .max = 10},
        {SB_FIELD(sb_stars, lift, NUMBER), "How far all are thrown upward, likewise.", .min = -10,
         .max = 10},
        {SB_FIELD(sb_stars, life, FUZZY),
         "Seconds that each burns; in a cone, a share of the time to the top.", .min = 0.01,
         .max = LONGEST_SECONDS},
        {SB_FIELD(sb_stars, size, FUZZY), "A factor for the kind's radius.", SB_FIELD_POSITIVE,
         .max = 100},
        {SB_FIELD(sb_stars, contrast, BOOL), "They take another colour than the first stars."},
        {SB_FIELD(sb_stars, delay, FUZZY), "Seconds that each first flies in the dark.", .max = 5},
        {SB_FIELD(sb_stars, sweep, NUMBER),
         "Seconds that lighting up then takes to cross the burst.", .max = 5},
        {SB_FIELD(sb_stars, duration, NUMBER),
         "Seconds that they keep coming, unless the words give a time.", .max = LONGEST_SECONDS},
        {SB_FIELD(sb_stars, angle, NUMBER), "Degrees from a cone's middle to its side.", .max = 90},
        {SB_FIELD(sb_stars, outline, VECTOR),
         "The corners of an outline, from -1 to 1 with y down. Stars are spaced evenly along it.",
         SB_FIELD_LIST, .min = -10, .max = 10, .limit = 128},
        {SB_FIELD(sb_stars, tilt, FUZZY), "Degrees that a ring or an outline leans back.",
         .min = -90, .max = 90},
        {SB_FIELD(sb_stars, turn, FUZZY), "Degrees that it is then turned on the screen.",
         .min = -360, .max = 360},
        {SB_FIELD(sb_stars, split, INTEGER), "Each ends by splitting into this many like it.",
         .max = 16},
        {SB_FIELD(sb_stars, split_reach, NUMBER), "How far those get, as `reach`.", .max = 10},
        {SB_FIELD(sb_stars, trail, RECORD), "What each sheds.", SPARKS},
        {SB_FIELD(sb_stars, end, RECORD), "What each ends in.", SPARKS},
        {0}}};

#define STARS SB_FIELD_LIST, .limit = 8, .schema = &stars_schema

/* clang-format off */
#define NAMES                                                                                      \
    {SB_FIELD(sb_word, name, TEXT), "The word.", .limit = SB_WORD_BYTES},                          \
    {SB_FIELD(sb_word, aliases, TEXT), "Other words for it.", SB_FIELD_LIST, .limit = 16},         \
    {SB_FIELD(sb_word, help, TEXT), "One line for pickers and `skyburst shells`.", .limit = 256}
#define CHANCE                                                                                     \
    {SB_FIELD(sb_word, chance, NUMBER), "Its weight when one is drawn by chance.", .max = 1000}
#define LAUNCH_EVENT                                                                               \
    {SB_FIELD(sb_word, launch_event, TEXT), "An event to give at the launch, such as `whistle`.",  \
     .limit = SB_EVENT_NAME_MAX}
/* clang-format on */

static const sb_schema type_schema = {
    "shell type", "A word such as Peony or Mine. The first is the default.", sizeof(sb_word),
    &(const sb_word){.height = 1},
    (const sb_field[]){
        NAMES,
        CHANCE,
        {SB_FIELD(sb_word, stars, RECORD), "What it bursts into.", STARS},
        {SB_FIELD(sb_word, burst, RECORD), "The flash at its middle.", SPARKS},
        {SB_FIELD(sb_word, trail, RECORD), "What it sheds as it rises.", SPARKS},
        {SB_FIELD(sb_word, smoke, RECORD), "What it leaves, in place of `shells.smoke`.", SPARKS},
        {SB_FIELD(sb_word, color, TEXT), "Its colour word; by default one is drawn by chance.",
         .limit = SB_WORD_BYTES},
        {SB_FIELD(sb_word, ground, BOOL), "It is lit where it stands, with no flight."},
        {SB_FIELD(sb_word, height, NUMBER), "A factor for the height that its calibre gives.",
         SB_FIELD_POSITIVE, .max = 10},
        LAUNCH_EVENT,
        {SB_FIELD(sb_word, burst_event, TEXT), "An event to give beside `burst`, such as `salute`.",
         .limit = SB_EVENT_NAME_MAX},
        {0}}};

static const sb_schema lettering_schema = {
    "lettering", "How a shell of text or of a picture looks.", sizeof(sb_word), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_word, stars, RECORD),
         "What it bursts into. With `shape: points` there is a star for each point, and a `size` "
         "of 1 makes neighbours touch.",
         STARS},
        {SB_FIELD(sb_word, burst, RECORD), "The flash at its middle.", SPARKS},
        {SB_FIELD(sb_word, color, TEXT), "Its colour word; by default one is drawn by chance.",
         .limit = SB_WORD_BYTES},
        {0}}};

static const sb_schema color_schema = {
    "shell colour", "A word such as Red or Gold.", sizeof(sb_word), NULL,
    (const sb_field[]){NAMES,
                       CHANCE,
                       {SB_FIELD(sb_word, colors, COLOR), "Each star takes one of these.",
                        SB_FIELD_LIST | SB_FIELD_REQUIRED, .limit = 16},
                       {SB_FIELD(sb_word, trail, RECORD),
                        "What its stars shed. A trail of their own takes its colour, and its kind "
                        "if that moves alike.",
                        SPARKS},
                       {0}}};

static const sb_schema finish_schema = {
    "shell finish", "A word such as Strobe: how stars burn or end.", sizeof(sb_word), NULL,
    (const sb_field[]){
        NAMES,
        CHANCE,
        {SB_FIELD(sb_word, trail, RECORD), "What each star sheds.", SPARKS},
        {SB_FIELD(sb_word, end, RECORD), "What each star ends in.", SPARKS},
        {SB_FIELD(sb_word, most_stars, NUMBER),
         "A sphere's `count` is cut to this; 0 means no limit.", .max = 10000},
        {SB_FIELD(sb_word, scatter, NUMBER), "Added to a sphere's `scatter`.", .max = 10},
        {SB_FIELD(sb_word, extra_life, NUMBER),
         "A sphere's stars burn up to this many seconds longer.", .max = LONGEST_SECONDS},
        {SB_FIELD(sb_word, strobe, FUZZY),
         "Each star is lit for a third of a period of this many seconds; 0 means always.",
         .max = 10},
        {SB_FIELD(sb_word, strobe_kind, KIND), "The kind of each of those flashes."},
        {SB_FIELD(sb_word, strobe_floor, NUMBER), "The opacity of the star between them.",
         .max = 1},
        LAUNCH_EVENT,
        {SB_FIELD(sb_word, end_event, TEXT),
         "An event to give as the stars begin to end, such as `crackle`.",
         .limit = SB_EVENT_NAME_MAX},
        {0}}};

static const sb_schema addition_schema = {
    "shell addition", "A word that follows `with`, such as Pistil.", sizeof(sb_word), NULL,
    (const sb_field[]){
        NAMES,
        CHANCE,
        {SB_FIELD(sb_word, stars, RECORD), "More stars: a cone at the launch, others at the burst.",
         STARS},
        {SB_FIELD(sb_word, trail, RECORD),
         "What the shell sheds as it rises, or the stars of a ground effect.", SPARKS},
        {SB_FIELD(sb_word, color, TEXT), "Its colour word; by default one is drawn by chance.",
         .limit = SB_WORD_BYTES},
        LAUNCH_EVENT,
        {0}}};

static const sb_schema pattern_schema = {
    "cake pattern", "A word such as Fan: the angles of a cake's shots.", sizeof(sb_word),
    &(const sb_word){.together = 1},
    (const sb_field[]){NAMES,
                       {SB_FIELD(sb_word, angles, NUMBER),
                        "Degrees to the right of straight up, taken in turn.",
                        SB_FIELD_LIST | SB_FIELD_REQUIRED, .min = -80, .max = 80, .limit = 64},
                       {SB_FIELD(sb_word, together, INTEGER), "How many shots leave at once.",
                        .min = 1, .max = 64},
                       {0}}};

#define WORDS(key, part, table, help)                                                              \
    {                                                                                              \
        SB_FIELD_AS(key, sb_vocabulary, words[part], RECORD), help,                                \
            SB_FIELD_LIST | SB_FIELD_NAMED, .limit = 64, .schema = &(table)                        \
    }

const sb_schema sb_vocabulary_schema = {
    "shells",
    "What the words of a [shell](shell-reference.md) mean. Times here are always seconds.",
    sizeof(sb_vocabulary), &(const sb_vocabulary){.density = 1},
    (const sb_field[]){
        {SB_FIELD(sb_vocabulary, ground, NUMBER),
         "The y from which shells rise; by default the scene's bottom.", SB_FIELD_POSITIVE,
         .max = 1e6},
        {SB_FIELD(sb_vocabulary, scale, NUMBER),
         "A factor for the sizes of bursts and stars; by default the height over 600.",
         SB_FIELD_POSITIVE, .max = 1e4},
        {SB_FIELD(sb_vocabulary, density, NUMBER), "A factor for the number of particles.",
         .usual = {0, 4}, .max = 1000},
        {SB_FIELD(sb_vocabulary, kind, KIND), "The kind of a rising shell."},
        {SB_FIELD(sb_vocabulary, trail, RECORD), "What every rising shell sheds.", SPARKS},
        {SB_FIELD(sb_vocabulary, smoke, RECORD),
         "What every burst leaves. It spreads with the calibre, and `density` leaves it alone.",
         SPARKS},
        {SB_FIELD(sb_vocabulary, lettering, RECORD), "The type of a shell of text or of a picture.",
         .schema = &lettering_schema},
        WORDS("types", SB_WORD_TYPE, type_schema, "Types by name."),
        WORDS("colors", SB_WORD_COLOR, color_schema, "Colours by name."),
        WORDS("finishes", SB_WORD_FINISH, finish_schema, "Finishes by name."),
        WORDS("additions", SB_WORD_ADDITION, addition_schema, "Additions by name."),
        WORDS("patterns", SB_WORD_PATTERN, pattern_schema, "Patterns of cakes by name."),
        {0}}};

/* ---- Looking words up ---- */

/* FNV-1a. */
sb_word_id sb_word_id_of(const char *name) {
    uint32_t hash = 2166136261U;
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        if (*at != ' ' && *at != '-' && *at != '_') {
            hash = (hash ^ (*at >= 'A' && *at <= 'Z' ? *at + ('a' - 'A') : *at)) * 16777619U;
        }
    }
    return hash ? hash : 1;
}

const sb_word *sb_vocabulary_find(const sb_vocabulary *vocabulary, sb_word_part part,
                                  sb_word_id id) {
    SB_EACH_ITEM(sb_word, word, vocabulary->words[part]) {
        if (word->id == id) {
            return word;
        }
    }
    return NULL;
}

/* A name comes before another word's alias, so that a scene can give an alias a meaning. */
const sb_word *sb_vocabulary_find_spelling(const sb_vocabulary *vocabulary, sb_word_part part,
                                           sb_word_id id) {
    const sb_word *found = sb_vocabulary_find(vocabulary, part, id);
    SB_EACH_ITEM(sb_word, word, vocabulary->words[part]) {
        for (size_t i = 0; !found && i < word->aliases.count; i++) {
            found =
                sb_word_id_of(((const char *const *)word->aliases.items)[i]) == id ? word : NULL;
        }
    }
    return found;
}

const sb_word *sb_vocabulary_draw(const sb_vocabulary *vocabulary, sb_word_part part, double unit) {
    double left = 0;
    SB_EACH_ITEM(sb_word, word, vocabulary->words[part]) {
        left += word->chance;
    }
    left *= unit;
    SB_EACH_ITEM(sb_word, word, vocabulary->words[part]) {
        left -= word->chance;
        if (left < 0) {
            return word;
        }
    }
    return NULL;
}

/* ---- Compiling ---- */

static bool check_spelling(const char *name, sb_error *error) {
    bool plain = strlen(name) <= SB_WORD_BYTES && (name[0] < '0' || name[0] > '9') &&
                 !strpbrk(name, "\"&+/,;()") && name[strspn(name, " -_")];
    return plain || sb_fail(error,
                            "\"%.64s\" cannot be a shell word: it must start with a letter, and "
                            "have at most %d letters, digits, spaces and hyphens",
                            name, SB_WORD_BYTES);
}

static bool check_sparks(sb_list list, bool flows, const void **culprit, sb_error *error) {
    SB_EACH_ITEM(sb_sparks, sparks, list) {
        if (flows ? sparks->count > 0 : sparks->rate > 0) {
            *culprit = sparks;
            return sb_fail(error, flows ? "the sparks of a trail take a \"rate\", not a \"count\""
                                        : "these sparks take a \"count\", not a \"rate\"");
        }
    }
    return true;
}

static bool check_stars(sb_list list, const void **culprit, sb_error *error) {
    SB_EACH_ITEM(sb_stars, stars, list) {
        if ((stars->shape == SB_STARS_OUTLINE) != (stars->outline.count > 0)) {
            *culprit = stars;
            return sb_fail(error, "\"shape: outline\" and the key \"outline\" go together");
        }
        if (!check_sparks(stars->trail, true, culprit, error) ||
            !check_sparks(stars->end, false, culprit, error)) {
            return false;
        }
    }
    return true;
}

static bool find_color(const sb_vocabulary *vocabulary, sb_word *word, sb_error *error) {
    const sb_word *color =
        sb_vocabulary_find_spelling(vocabulary, SB_WORD_COLOR, sb_word_id_of(word->color));
    sb_guess guess = {.word = word->color};
    SB_EACH_ITEM(sb_word, known, vocabulary->words[SB_WORD_COLOR]) {
        sb_guess_offer(&guess, known->name);
    }
    word->color_id = color ? color->id : 0;
    return color || sb_fail(error, "no colour \"%s\" under shells.colors%s", word->color,
                            sb_guess_hint(&guess));
}

static bool check_look(const sb_vocabulary *vocabulary, sb_word *word, const void **culprit,
                       sb_error *error) {
    return (!word->color || find_color(vocabulary, word, error)) &&
           check_stars(word->stars, culprit, error) &&
           check_sparks(word->trail, true, culprit, error) &&
           check_sparks(word->end, false, culprit, error) &&
           check_sparks(word->smoke, false, culprit, error) &&
           check_sparks(word->burst, false, culprit, error);
}

static bool check_word(const sb_vocabulary *vocabulary, sb_word_part part, sb_word *word,
                       const void **culprit, sb_error *error) {
    *culprit = word;
    const sb_word *first = sb_vocabulary_find(vocabulary, part, word->id);
    if (first != word) {
        return sb_fail(error, "\"%s\" is the same word as \"%s\"", word->name, first->name);
    }
    if ((part == SB_WORD_COLOR && !word->colors.count) ||
        (part == SB_WORD_PATTERN && !word->angles.count)) {
        return sb_fail(error, "\"%s\" has an empty list", word->name);
    }
    if (word->strobe.high > 0 && word->strobe.low < 0.01) {
        return sb_fail(error, "a strobe's period is at least 0.01 seconds");
    }
    for (size_t i = 0; i < word->aliases.count; i++) {
        if (!check_spelling(((const char *const *)word->aliases.items)[i], error)) {
            return false;
        }
    }
    return check_spelling(word->name, error) && check_look(vocabulary, word, culprit, error);
}

static sb_word *word_at(const sb_vocabulary *vocabulary, sb_word_part part, size_t index) {
    return (sb_word *)vocabulary->words[part].items + index;
}

static sb_word_label label_of(const sb_word *word, sb_word_part part) {
    static const char *const parts[] = {"shell", "color", "finish", "addition", "pattern"};
    return (sb_word_label){word->name, word->ground ? "ground" : parts[part], word->help,
                           word->colors};
}

bool sb_vocabulary_compile(sb_vocabulary *vocabulary, sb_program *program,
                           sb_scene_info *scene_info, sb_arena *arena, const void **culprit,
                           sb_error *error) {
    vocabulary->program = program;
    vocabulary->ground = vocabulary->ground > 0 ? vocabulary->ground : scene_info->height;
    vocabulary->ground = sb_fmin(vocabulary->ground, scene_info->height * (1 - 1e-9));
    vocabulary->scale = vocabulary->scale > 0 ? vocabulary->scale : scene_info->height / 600;
    size_t count = 0;
    for (sb_word_part part = 0; part < SB_WORD_PARTS; part++) {
        for (size_t i = 0; i < vocabulary->words[part].count; i++, count++) {
            word_at(vocabulary, part, i)->id = sb_word_id_of(word_at(vocabulary, part, i)->name);
        }
    }
    if (!count) {
        return true;
    }
    *culprit = NULL;
    if (!program->continuous || !vocabulary->words[SB_WORD_TYPE].count) {
        return sb_fail(error, program->continuous
                                  ? "\"shells\" has no types; add \"include: shells\" for the usual"
                                  : "shells need a scene with \"time: seconds\"");
    }
    sb_word_label *labels = sb_arena_alloc(arena, count, sizeof *labels);
    if (!labels) {
        return sb_fail_memory(error);
    }
    scene_info->shells = (sb_list){labels, count};
    for (sb_word_part part = 0; part < SB_WORD_PARTS; part++) {
        for (size_t i = 0; i < vocabulary->words[part].count; i++) {
            if (!check_word(vocabulary, part, word_at(vocabulary, part, i), culprit, error)) {
                return false;
            }
            *labels++ = label_of(word_at(vocabulary, part, i), part);
        }
    }
    program->columns |= SB_HAS(RADIUS) | SB_HAS(SPAN);
    *culprit = NULL;
    vocabulary->lettering.height = 1;
    return check_sparks(vocabulary->trail, true, culprit, error) &&
           check_sparks(vocabulary->smoke, false, culprit, error) &&
           check_look(vocabulary, &vocabulary->lettering, culprit, error);
}
