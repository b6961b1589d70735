/* Jansson's functions take NULL for a value that could not be made, and fail in turn. */
#include "reference/json_schema.h"

#include <stdio.h>

#include "platform/json.h"
#include "reference/default_text.h"
#include "scene/reader.h"
#include "scene/scene.h"
#include "sim/parts/table.h"
#include "sim/program.h"

/* A key whose whole range is no wider than this gets a slider over all of it. */
#define WIDEST_SLIDER 720

enum { NAME_BYTES = 64 };

typedef struct {
    json_t *definitions;
    bool failed;
} writer;

static void set(writer *w, json_t *object, const char *key, json_t *value) {
    w->failed |= json_object_set_new(object, key, value) != 0;
}

static void append(writer *w, json_t *array, json_t *value) {
    w->failed |= json_array_append_new(array, value) != 0;
}

static json_t *refer_to(const char *name) {
    return json_pack("{s:s+}", "$ref", "#/definitions/", name);
}

static const char *definition_name(const sb_schema *schema, char name[NAME_BYTES]) {
    snprintf(name, NAME_BYTES, "%s", schema->name);
    for (char *space; (space = strchr(name, ' '));) {
        *space = '_';
    }
    return name;
}

static json_t *list_choices(writer *w, const sb_field *field) {
    json_t *choices = json_array();
    for (const char *const *choice = field->choices; *choice; choice++) {
        append(w, choices, json_string(*choice));
    }
    return choices;
}

static bool is_bounded(const sb_field *field) {
    return field->min != 0 || field->max != 0;
}

static void set_range(writer *w, json_t *object, const sb_field *field) {
    if ((field->flags & SB_FIELD_POSITIVE) && field->min <= 0) {
        set(w, object, "exclusiveMinimum", json_integer(0));
    } else if (is_bounded(field)) {
        set(w, object, "minimum", sb_json_number(field->min));
    }
    if (is_bounded(field) && isfinite(field->max)) {
        set(w, object, "maximum", sb_json_number(field->max));
    }
}

/* ---- What the page's blocks need ---- */

static const struct {
    const char *name;
    bool fuzzy, numeric;
} types[] = {
    [SB_FIELD_BOOL] = {"bool"},
    [SB_FIELD_INTEGER] = {"integer", .numeric = true},
    [SB_FIELD_NUMBER] = {"number", .numeric = true},
    [SB_FIELD_TEXT] = {"text"},
    [SB_FIELD_CHOICE] = {"choice"},
    [SB_FIELD_COLOR] = {"color"},
    [SB_FIELD_VECTOR] = {"vector", .numeric = true},
    [SB_FIELD_RECORD] = {"record"},
    [SB_FIELD_FUZZY] = {"number", .fuzzy = true, .numeric = true},
    [SB_FIELD_FUZZY_VECTOR] = {"vector", .fuzzy = true, .numeric = true},
    [SB_FIELD_FUZZY_COLOR] = {"color", .fuzzy = true},
    [SB_FIELD_KIND] = {"kind"},
    [SB_FIELD_KINDS] = {"kinds"},
    [SB_FIELD_GENERATOR] = {"generator"},
    [SB_FIELD_UPDATER] = {"updater"},
};

static json_t *usual_range(const sb_field *field) {
    static const double reach[] = {[SB_UNIT_NONE] = 400,
                                   [SB_UNIT_TIME] = 10,
                                   [SB_UNIT_PER_TIME] = 500,
                                   [SB_UNIT_PER_TIME_SQUARED] = 1000};
    double low = field->usual[0], high = field->usual[1];
    if (low == high && is_bounded(field) && field->max - field->min <= WIDEST_SLIDER) {
        low = field->min, high = field->max;
    } else if (low == high) {
        /* A speed or a time below 0 is allowed, but seldom wanted; a force or a velocity is. */
        bool has_sign =
            field->unit == SB_UNIT_PER_TIME_SQUARED || !strcmp(types[field->type].name, "vector");
        high = reach[field->unit];
        low = sb_fmax(has_sign ? -high : 0, field->min);
    }
    return json_pack("[o,o]", sb_json_number(low), sb_json_number(high));
}

/* A list is a ramp where it has a neighbour NAME_at, which places its stops. */
static const char *find_stops(const sb_schema *schema, const sb_field *field) {
    size_t length = strlen(field->name);
    for (const sb_field *other = schema->fields; other->name; other++) {
        if (!strncmp(other->name, field->name, length) && !strcmp(other->name + length, "_at")) {
            return other->name;
        }
    }
    return NULL;
}

static json_t *describe_block(writer *w, const sb_schema *schema, const sb_field *field) {
    static const char *const units[] = {NULL, "time", "per_time", "per_time_squared"};
    static const char *const places[] = {NULL, "point", "offset"};
    char name[NAME_BYTES];
    json_t *block =
        json_pack("{s:s, s:s*, s:s*, s:s*, s:s*, s:s*, s:s*}", "type", types[field->type].name,
                  "record", field->schema ? definition_name(field->schema, name) : NULL, "unit",
                  units[field->unit], "place", places[field->place], "example", field->example,
                  "names", field->names, "stops", find_stops(schema, field));
    const struct {
        const char *key;
        bool holds;
    } marks[] = {{"fuzzy", types[field->type].fuzzy},
                 {"required", field->flags & SB_FIELD_REQUIRED},
                 {"list", field->flags & SB_FIELD_LIST},
                 {"named", field->flags & SB_FIELD_NAMED},
                 {"short", field->flags & SB_FIELD_SHORT}};
    for (size_t i = 0; i < SB_COUNT(marks); i++) {
        if (marks[i].holds) {
            set(w, block, marks[i].key, json_true());
        }
    }
    if (field->limit) {
        set(w, block, "limit", json_integer((json_int_t)field->limit));
    }
    if (field->choices) {
        set(w, block, "choices", list_choices(w, field));
    }
    if (types[field->type].numeric) {
        set_range(w, block, field);
        set(w, block, "usual", usual_range(field));
    }
    return block;
}

/* ---- The forms that a value may take ---- */

/* As a string it is a range or an expression, which has a digit or a setting in it. */
static json_t *number_form(writer *w, const sb_field *field) {
    json_t *form =
        json_pack("{s:[s,s], s:s}", "type", field->type == SB_FIELD_INTEGER ? "integer" : "number",
                  "string", "pattern", "[0-9$]");
    set_range(w, form, field);
    return form;
}

static json_t *text_form(void) {
    return json_pack("{s:[s,s,s,s]}", "type", "string", "number", "boolean", "null");
}

static json_t *or_setting(json_t *form, const char *words) {
    return json_pack("{s:[o,{s:s, s:s++}]}", "anyOf", form, "type", "string", "pattern", "^(",
                     words, "\\$.+)$");
}

static json_t *record_form(writer *w, const sb_field *field);

/* Of one value, or of one item of a list. */
static json_t *item_form(writer *w, const sb_field *field) {
    switch (field->type) {
    case SB_FIELD_BOOL:
        return or_setting(json_pack("{s:[b,b,i,i]}", "enum", 1, 0, 1, 0), "yes|no|on|off|");
    case SB_FIELD_INTEGER:
    case SB_FIELD_NUMBER:
    case SB_FIELD_FUZZY:
        return number_form(w, field);
    case SB_FIELD_CHOICE:
        return or_setting(json_pack("{s:o}", "enum", list_choices(w, field)), "");
    case SB_FIELD_COLOR:
    case SB_FIELD_FUZZY_COLOR:
        return json_pack("{s:[s,s], s:i, s:i, s:o}", "type", "string", "array", "minItems", 3,
                         "maxItems", 4, "items", number_form(w, &(sb_field){.max = 255}));
    case SB_FIELD_VECTOR:
    case SB_FIELD_FUZZY_VECTOR:
        return json_pack("{s:s, s:i, s:i, s:o}", "type", "array", "minItems", 2, "maxItems", 3,
                         "items", number_form(w, field));
    case SB_FIELD_KINDS:
        return json_pack("{s:[s,s], s:o}", "type", "string", "array", "items", text_form());
    case SB_FIELD_RECORD:
        return record_form(w, field);
    case SB_FIELD_GENERATOR:
    case SB_FIELD_UPDATER:
        return refer_to(types[field->type].name);
    default:
        return text_form();
    }
}

static json_t *either(json_t *one, json_t *other) {
    return json_pack("{s:[o,o]}", "anyOf", one, other);
}

static json_t *form_of(writer *w, const sb_field *field) {
    json_t *item = item_form(w, field);
    if (!(field->flags & SB_FIELD_LIST)) {
        return json_pack("{s:[o]}", "allOf", item); /* Keys beside a $ref would be ignored. */
    }
    bool named = field->flags & SB_FIELD_NAMED;
    item = field->flags & SB_FIELD_SHORT ? either(item, text_form()) : item;
    json_t *list = json_pack("{s:[s,s], s:o}", "type", named ? "object" : "array", "null",
                             named ? "additionalProperties" : "items", item);
    if (field->limit) {
        set(w, list, named ? "maxProperties" : "maxItems", json_integer((json_int_t)field->limit));
    }
    if (named || !strcmp(types[field->type].name, "vector")) {
        return list;
    }
    /* One item needs no list round it. */
    item = item_form(w, field);
    return either(list, field->flags & SB_FIELD_OR_FILE ? either(item, text_form()) : item);
}

/* ---- Records and parts ---- */

static json_t *read_default(writer *w, const sb_schema *schema, const sb_field *field) {
    sb_buffer text = {0};
    sb_default_text_write(schema, field, &text);
    const char *written = sb_buffer_string(&text);
    json_t *value = json_loads(written, JSON_DECODE_ANY, NULL);
    if (!value && written[0] && written[0] != '[') {
        value = json_string(written);
    }
    w->failed |= text.failed;
    sb_buffer_free(&text);
    return value;
}

static void add_keys(writer *w, json_t *record, const sb_schema *schema, const sb_field *first) {
    for (const sb_field *field = first; field->name; field++) {
        json_t *form = form_of(w, field), *usual = read_default(w, schema, field);
        set(w, form, "description", json_string(field->help));
        if (usual) {
            set(w, form, "default", usual);
        }
        set(w, form, "x-block", describe_block(w, schema, field));
        set(w, json_object_get(record, "properties"), field->name, form);
        if (field->flags & SB_FIELD_REQUIRED) {
            append(w, json_object_get(record, "required"), json_string(field->name));
        }
    }
}

static json_t *new_record(const sb_schema *schema) {
    return json_pack("{s:s, s:s, s:[s,s], s:{s:{s:s}}, s:[], s:b}", "title", schema->name,
                     "description", schema->help, "type", "object", "null", "properties", "<<",
                     "description", "A map that gives the keys which this one lacks.", "required",
                     "additionalProperties", 0);
}

static json_t *record_form(writer *w, const sb_field *field) {
    const sb_schema *schema = field->schema;
    bool named = field->flags & SB_FIELD_NAMED;
    char name[NAME_BYTES];
    if (!json_object_get(w->definitions, definition_name(schema, name))) {
        json_t *record = new_record(schema);
        set(w, w->definitions, name, json_incref(record));
        add_keys(w, record, schema,
                 schema->fields + (named && !strcmp(schema->fields->name, "name")));
        if ((field->flags & SB_FIELD_LIST) && !(field->flags & SB_FIELD_SHORT)) {
            add_keys(w, record, &sb_item_schema, sb_item_schema.fields);
        }
        if (named) { /* An included item of that name may have them. */
            json_object_del(record, "required");
        }
        json_decref(record);
    }
    return refer_to(name);
}

/* An item is a part's name alone, or a map from it to its keys or to the first of them. */
static void define_parts(writer *w, sb_field_type type, const sb_schema *common) {
    json_t *names = json_array(), *parts = json_object();
    for (size_t i = 0; sb_part_schema_at(type, i); i++) {
        const sb_schema *schema = sb_part_schema_at(type, i);
        json_t *record = new_record(schema);
        add_keys(w, record, schema, schema->fields);
        set(w, record, "x-own-keys",
            json_integer((json_int_t)json_object_size(json_object_get(record, "properties")) - 1));
        add_keys(w, record, common, common->fields);
        add_keys(w, record, &sb_item_schema, sb_item_schema.fields);
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "%s.%s", common->name, schema->name);
        if (!json_array_size(json_object_get(record, "required"))) {
            append(w, names, json_string(schema->name));
        }
        set(w, w->definitions, name, record);
        json_t *part = either(refer_to(name), form_of(w, schema->fields));
        set(w, part, "description", json_string(schema->help));
        set(w, parts, schema->name, part);
    }
    set(w, w->definitions, common->name,
        either(json_pack("{s:s, s:o, s:b}", "type", "object", "properties", parts,
                         "additionalProperties", 0),
               json_pack("{s:o}", "enum", names)));
}

void sb_json_schema_write(sb_buffer *out) {
    writer w = {json_object()};
    json_t *root = json_pack("{s:s}", "$schema", "http://json-schema.org/draft-07/schema#");
    w.failed |= json_object_update_new(root, new_record(&sb_scene_file_schema)) != 0;
    set(&w, root, "type", json_string("object"));
    add_keys(&w, root, &sb_scene_file_schema, sb_scene_file_schema.fields);
    add_keys(&w, root, &sb_program_schema, sb_program_schema.fields);
    set(&w, json_object_get(json_object_get(root, "properties"), "version"), "maximum",
        json_integer(SB_SCENE_VERSION));
    define_parts(&w, SB_FIELD_GENERATOR, &sb_generator_schema);
    define_parts(&w, SB_FIELD_UPDATER, &sb_updater_schema);
    set(&w, root, "definitions", w.definitions);
    sb_json_write(out, root, 7);
    sb_buffer_text(out, "\n");
    out->failed |= w.failed;
}
