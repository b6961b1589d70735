#include "scene/reader.h"

#include "base/text.h"
#include "sim/parts/table.h"

#define LARGEST 1e300 /* Sums of a few of these stay finite. */

enum { MAX_NAMES = 128 };

const sb_schema sb_generator_schema = {
    "generator", "Fills in some attributes of new particles.", sizeof(sb_generator), NULL,
    (const sb_field[]){{SB_FIELD(sb_generator, shared, BOOL),
                        "Draw its random numbers once for a whole shot, not for each particle."},
                       {0}}};

const sb_schema sb_updater_schema = {
    "updater", "Acts on live particles each tick.", sizeof(sb_updater), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_updater, kinds, KINDS), "The kinds that it acts on; by default all."}, {0}}};

const sb_schema sb_item_schema = {
    "item", "", 0, NULL,
    (const sb_field[]){
        {"when", SB_FIELD_TEXT, 0, "It is kept only if this holds, as in `$weather == hail`."},
        {0}}};

static bool is_part(const sb_field *field) {
    return field->type == SB_FIELD_GENERATOR || field->type == SB_FIELD_UPDATER;
}

static double in_ticks(const sb_reader *reader, sb_unit unit, double number) {
    double ticks = reader->ticks_per_unit;
    if (unit != SB_UNIT_TIME) {
        return SB_CLAMP(number, -LARGEST, LARGEST) /
               (unit == SB_UNIT_PER_TIME ? ticks : ticks * ticks);
    }
    /* 0.1 s at 30 Hz is 3 ticks, not a hair more. */
    number = SB_CLAMP(number * ticks, -LARGEST, LARGEST);
    return fabs(number - round(number)) < 1e-12 * fabs(number) ? round(number) : number;
}

/* Every type that has a unit is an integer or a run of doubles. */
static void convert_value(const sb_reader *reader, const sb_field *field, void *value) {
    if (field->unit == SB_UNIT_NONE) {
        return;
    }
    if (field->type == SB_FIELD_INTEGER) {
        int64_t *integer = value;
        *integer = llround(in_ticks(reader, field->unit, (double)*integer));
        return;
    }
    for (size_t at = 0; at < sb_value_size(field); at += sizeof(double)) {
        double *number = (double *)((char *)value + at);
        *number = in_ticks(reader, field->unit, *number);
    }
}

/* Defaults are in the file's units too. The items of lists are converted as they are read. */
static void convert_record(const sb_reader *reader, const sb_schema *schema, char *record) {
    for (const sb_field *field = schema->fields; field->name; field++) {
        if (field->flags & SB_FIELD_LIST) {
            continue;
        }
        if (field->type == SB_FIELD_RECORD) {
            convert_record(reader, field->schema, record + field->offset);
        } else {
            convert_value(reader, field, record + field->offset);
        }
    }
}

static bool read_field(sb_reader *reader, const sb_field *field, const sb_yaml_node *node,
                       void *record);

static bool read_entry(sb_reader *reader, const sb_yaml_node *value, const sb_target *targets,
                       size_t count) {
    const char *keys[MAX_NAMES];
    sb_list known = {keys, 0};
    for (const sb_target *target = targets; target < targets + count; target++) {
        for (const sb_field *field = target->schema->fields; field->name; field++) {
            if (sb_name_equals(field->name, value->key->text)) {
                return !target->record || read_field(reader, field, value, target->record);
            }
            if (known.count < MAX_NAMES) {
                keys[known.count++] = field->name;
            }
        }
    }
    if (strchr(value->key->text, ':')) {
        return sb_yaml_node_fail(value->key, reader->literals.error,
                                 "a key's colon needs a space after it");
    }
    sb_literal_choose(value->key, value->key->text, "key", known, reader->literals.error);
    return false;
}

static bool check_required(const sb_reader *reader, const sb_schema *schema,
                           const sb_yaml_node *map, const sb_field *given) {
    for (const sb_field *field = schema->fields; field->name; field++) {
        if ((field->flags & SB_FIELD_REQUIRED) && field != given &&
            !sb_yaml_node_find(map, field->name)) {
            return sb_yaml_node_fail(map, reader->literals.error, "this %s needs the key \"%s\"",
                                     schema->name, field->name);
        }
    }
    return true;
}

static bool read_map(sb_reader *reader, const sb_yaml_node *map, const sb_target *targets,
                     size_t count) {
    if (map->type != SB_YAML_MAP && map->type != SB_YAML_EMPTY) {
        return sb_yaml_node_fail(map, reader->literals.error,
                                 "this %s must be a map of \"key: value\" entries, not %s",
                                 targets->schema->name, sb_yaml_node_describe(map));
    }
    SB_EACH_CHILD(value, map) {
        if (!read_entry(reader, value, targets, count)) {
            return false;
        }
    }
    return !targets->record || check_required(reader, targets->schema, map, NULL);
}

bool sb_reader_read(sb_reader *reader, const sb_yaml_node *map, const sb_target *targets,
                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (targets[i].record) {
            sb_schema_reset(targets[i].schema, targets[i].record);
        }
    }
    bool ok = read_map(reader, map, targets, count);
    for (size_t i = 0; ok && i < count; i++) {
        if (targets[i].record) {
            convert_record(reader, targets[i].schema, targets[i].record);
        }
    }
    return ok;
}

/* ---- Generators and updaters ---- */

static int choose_class(const sb_reader *reader, const sb_field *field, const char *what,
                        const sb_yaml_node *name) {
    const char *names[MAX_NAMES];
    size_t count = 0;
    for (; count < MAX_NAMES && sb_part_schema_at(field->type, count); count++) {
        names[count] = sb_part_schema_at(field->type, count)->name;
    }
    return sb_literal_choose(name, name->text, what, (sb_list){names, count},
                             reader->literals.error);
}

static bool read_parameters(sb_reader *reader, const sb_yaml_node *value,
                            const sb_target targets[3]) {
    const sb_schema *schema = targets->schema;
    if (value->type == SB_YAML_MAP || value->type == SB_YAML_EMPTY) {
        return sb_reader_read(reader, value, targets, 3);
    }
    if (!schema->fields->name) {
        return sb_yaml_node_fail(value, reader->literals.error, "\"%s\" takes no value",
                                 schema->name);
    }
    /* In "mass: 0" the fault is in "mass"; the file does not name the first key. */
    sb_field *first = sb_arena_alloc(reader->scratch, 1, sizeof *first);
    if (!first) {
        return sb_fail_memory(reader->literals.error);
    }
    *first = *schema->fields;
    first->name = schema->name;
    sb_schema_reset(schema, targets->record);
    bool ok = read_field(reader, first, value, targets->record) &&
              check_required(reader, schema, value, schema->fields);
    convert_record(reader, schema, targets->record);
    return ok;
}

/* `name` is the part's, and `value` its parameters or the first of them. */
static bool read_part(sb_reader *reader, const sb_field *field, const sb_yaml_node *name,
                      const sb_yaml_node *value, void *out) {
    bool generates = field->type == SB_FIELD_GENERATOR;
    const sb_schema *common = generates ? &sb_generator_schema : &sb_updater_schema;
    int index = choose_class(reader, field, common->name, name);
    if (index < 0) {
        return false;
    }
    const sb_schema *schema = sb_part_schema_at(field->type, (size_t)index);
    void *parameters = sb_arena_alloc(reader->literals.arena, 1, SB_MAX(schema->size, 1));
    if (!parameters) {
        return sb_fail_memory(reader->literals.error);
    }
    if (!read_parameters(reader, value,
                         (sb_target[]){{schema, parameters}, {common, out}, {&sb_item_schema}})) {
        return false;
    }
    if (generates) {
        ((sb_generator *)out)->type = sb_generator_class_at((size_t)index);
        ((sb_generator *)out)->parameters = parameters;
    } else {
        ((sb_updater *)out)->type = sb_updater_class_at((size_t)index);
        ((sb_updater *)out)->parameters = parameters;
    }
    return true;
}

/* An item is `NAME`, `{NAME: ...}`, or the entry `NAME: ...` of a map that stands for the list. */
static const sb_yaml_node *part_value(const sb_yaml_node *item) {
    return !item->key && item->type == SB_YAML_MAP && item->count ? item->first : item;
}

static bool read_part_item(sb_reader *reader, const sb_field *field, const sb_yaml_node *item,
                           void *out) {
    const sb_yaml_node *value = part_value(item);
    if (value != item && value->next) {
        return sb_yaml_node_fail(
            value->next->key, reader->literals.error,
            "\"%.64s\" stands beside \"%.64s\"; indent it further to make it a key "
            "of that, or start a new item with \"-\"",
            value->next->key->text, value->key->text);
    }
    if (value->key) {
        return read_part(reader, field, value->key, value, out);
    }
    if (item->type != SB_YAML_TEXT) {
        return sb_yaml_node_fail(item, reader->literals.error,
                                 "write each of \"%s\" as \"- name: value\"", field->name);
    }
    return read_part(reader, field, item,
                     &(sb_yaml_node){.line = item->line, .column = item->column}, out);
}

/* ---- Lists ---- */

bool sb_reader_wants(const sb_reader *reader, const sb_yaml_node *item, bool *wanted) {
    const sb_yaml_node *when = sb_yaml_node_find(item, "when");
    *wanted = true;
    return !when || reader->skipping ||
           sb_expression_condition(&reader->literals.scope, when->text, wanted,
                                   reader->literals.error) ||
           sb_fail_locate(reader->literals.error, when->line, when->column);
}

/* The name is the key above the item, and the first field of its schema. */
static bool read_named(sb_reader *reader, const sb_field *field, const sb_yaml_node *item,
                       void *out) {
    const sb_yaml_node *inner = sb_yaml_node_find(item, "name");
    if (inner) {
        return sb_yaml_node_fail(inner->key, reader->literals.error,
                                 "this %s is already named \"%.64s\"", field->schema->name,
                                 item->key->text);
    }
    return read_field(reader, field->schema->fields, item->key, out);
}

static bool read_item(sb_reader *reader, const sb_field *field, const sb_yaml_node *item,
                      void *out) {
    if (is_part(field)) {
        return read_part_item(reader, field, item, out);
    }
    if (field->type == SB_FIELD_RECORD) {
        return sb_reader_read(reader, item, (sb_target[]){{field->schema, out}, {&sb_item_schema}},
                              2) &&
               (!(field->flags & SB_FIELD_NAMED) || read_named(reader, field, item, out));
    }
    bool ok = reader->skipping || sb_literal_read(&reader->literals, field, item, out);
    convert_value(reader, field, out);
    return ok;
}

static bool remember(sb_reader *reader, const sb_field *field, const void *item,
                     const sb_yaml_node *node) {
    sb_item_place *made = sb_arena_alloc(reader->scratch, 1, sizeof *made);
    if (!made) {
        return sb_fail_memory(reader->literals.error);
    }
    *made = (sb_item_place){field, item, *node, reader->origins};
    if (node->key) {
        made->node.line = node->key->line;
        made->node.column = node->key->column;
    }
    reader->origins = made;
    return true;
}

static bool add_item(sb_reader *reader, const sb_field *field, const sb_yaml_node *item,
                     sb_list *list) {
    char *slot = (char *)list->items + list->count * sb_value_size(field);
    bool wanted, skipping = reader->skipping;
    if (!sb_reader_wants(reader, is_part(field) ? part_value(item) : item, &wanted)) {
        return false;
    }
    memset(slot, 0, sb_value_size(field));
    reader->skipping |= !wanted;
    bool ok = read_item(reader, field, item, slot);
    reader->skipping = skipping;
    list->count += wanted;
    return ok && (!wanted || skipping || remember(reader, field, slot, item));
}

static bool read_list(sb_reader *reader, const sb_field *field, const sb_yaml_node *node,
                      sb_list *list) {
    sb_error *error = reader->literals.error;
    bool named = field->flags & SB_FIELD_NAMED;
    if (named && node->type != SB_YAML_MAP && node->type != SB_YAML_EMPTY) {
        return sb_yaml_node_fail(node, error, "\"%s\" is a map from each name to its keys, not %s",
                                 field->name, sb_yaml_node_describe(node));
    }
    /* One item needs no list round it. */
    bool lone =
        node->type == SB_YAML_TEXT || (node->type == SB_YAML_MAP && !named && !is_part(field));
    sb_yaml_node only = *node;
    only.key = only.next = NULL;
    size_t count = lone ? 1 : node->count;
    if (field->limit && count > field->limit) {
        return sb_yaml_node_fail(node, error, "\"%s\" holds at most %zu items, not %zu",
                                 field->name, field->limit, count);
    }
    *list = (sb_list){sb_arena_alloc(reader->literals.arena, count + 1, sb_value_size(field)), 0};
    if (!list->items) {
        return sb_fail_memory(error);
    }
    for (const sb_yaml_node *item = lone ? &only : node->first; item; item = item->next) {
        if (!add_item(reader, field, item, list)) {
            return false;
        }
    }
    return true;
}

static bool read_field(sb_reader *reader, const sb_field *field, const sb_yaml_node *node,
                       void *record) {
    void *member = (char *)record + field->offset;
    if (field->flags & SB_FIELD_LIST) {
        return read_list(reader, field, node, member);
    }
    if (field->type == SB_FIELD_RECORD) {
        return read_map(reader, node, &(sb_target){field->schema, member}, 1);
    }
    return reader->skipping || sb_literal_read(&reader->literals, field, node, member);
}
