#include "reference/markdown.h"

#include "reference/default_text.h"
#include "scene/reader.h"
#include "scene/scene.h"
#include "sim/parts/table.h"
#include "sim/program.h"

enum { MAX_RECORDS = 64 };

/* The records that keys have led to, each of which gets one section. */
typedef struct {
    sb_buffer *out;
    const sb_schema *records[MAX_RECORDS];
    bool named[MAX_RECORDS];
    size_t record_count, written;
} page;

static void queue_record(page *p, const sb_field *field) {
    for (size_t i = 0; i < p->record_count; i++) {
        if (p->records[i] == field->schema) {
            return;
        }
    }
    if (p->record_count < MAX_RECORDS) {
        p->named[p->record_count] = field->flags & SB_FIELD_NAMED;
        p->records[p->record_count++] = field->schema;
    }
}

static void put_link(page *p, const char *heading) {
    sb_buffer_printf(p->out, "[%s](#", heading);
    for (const char *c = heading; *c; c++) {
        sb_buffer_printf(p->out, "%c", *c == ' ' ? '-' : *c);
    }
    sb_buffer_text(p->out, ")");
}

static void put_type(page *p, const sb_field *field) {
    static const char *const types[] = {
        [SB_FIELD_BOOL] = "true or false",
        [SB_FIELD_INTEGER] = "integer",
        [SB_FIELD_NUMBER] = "number",
        [SB_FIELD_TEXT] = "text",
        [SB_FIELD_COLOR] = "colour",
        [SB_FIELD_VECTOR] = "vector",
        [SB_FIELD_FUZZY] = "fuzzy number",
        [SB_FIELD_FUZZY_VECTOR] = "fuzzy vector",
        [SB_FIELD_FUZZY_COLOR] = "fuzzy colour",
        [SB_FIELD_KIND] = "a kind's name",
        [SB_FIELD_KINDS] = "kinds' names",
        [SB_FIELD_GENERATOR] = "[generator](#generators)",
        [SB_FIELD_UPDATER] = "[updater](#updaters)",
    };
    if (field->type == SB_FIELD_RECORD) {
        put_link(p, field->schema->name);
        queue_record(p, field);
    } else if (field->type == SB_FIELD_CHOICE) {
        for (const char *const *choice = field->choices; *choice; choice++) {
            sb_buffer_printf(p->out, "%s`%s`", choice == field->choices ? "" : ", ", *choice);
        }
    } else {
        sb_buffer_text(p->out, types[field->type]);
    }
}

static void put_form(page *p, const sb_field *field) {
    static const char *const units[] = {"", " (time)", " (per time)", " (per time squared)"};
    char range[96];
    if (field->flags & SB_FIELD_LIST) {
        sb_buffer_text(p->out, field->flags & SB_FIELD_NAMED ? "map" : "list");
        sb_buffer_printf(p->out, field->limit ? " (up to %zu) of " : " of ", field->limit);
    }
    put_type(p, field);
    sb_buffer_text(p->out, units[field->unit]);
    if (field->min != 0 || field->max != 0 || (field->flags & SB_FIELD_POSITIVE)) {
        sb_buffer_printf(p->out, ", %s", sb_field_range(field, range, sizeof range));
    }
}

static void put_rows(page *p, const sb_schema *schema, const sb_field *first) {
    for (const sb_field *field = first; field->name; field++) {
        sb_buffer_printf(p->out, "| `%s` | ", field->name);
        put_form(p, field);
        sb_buffer_text(p->out, " | ");
        if (field->flags & SB_FIELD_REQUIRED) {
            sb_buffer_text(p->out, "required");
        }
        sb_default_text_write(schema, field, p->out);
        sb_buffer_printf(p->out, " | %s |\n", field->help);
    }
}

static void put_table(page *p, const sb_schema *schema, const sb_field *first) {
    if (first->name) {
        sb_buffer_text(p->out, "\n| key | takes | default | meaning |\n|---|---|---|---|\n");
        put_rows(p, schema, first);
    }
}

/* The first field of a named record is its key in the map. */
static void put_queued(page *p) {
    for (; p->written < p->record_count; p->written++) {
        const sb_schema *schema = p->records[p->written];
        bool keyed = p->named[p->written] && strcmp(schema->fields->name, "name") == 0;
        sb_buffer_printf(p->out, "\n### %s\n\n%s\n", schema->name, schema->help);
        put_table(p, schema, schema->fields + keyed);
    }
}

static void put_parts(page *p, sb_field_type type, const char *title, const sb_schema *common) {
    sb_buffer_printf(
        p->out,
        "\n## %s\n\nWrite `- NAME: {KEY: VALUE, ...}`, or `- NAME: VALUE` to give only "
        "the first key. Every %s also takes:\n",
        title, common->name);
    put_table(p, common, common->fields);
    for (size_t i = 0; sb_part_schema_at(type, i); i++) {
        const sb_schema *schema = sb_part_schema_at(type, i);
        sb_buffer_printf(p->out, "\n### %s\n\n%s\n", schema->name, schema->help);
        put_table(p, schema, schema->fields);
        put_queued(p);
    }
}

void sb_reference_write(sb_buffer *out) {
    page p = {.out = out};
    sb_buffer_text(out, "# Scene reference\n\n"
                        "Every key of a scene file. [Scene files](scene-files.md) explains how "
                        "values are written, and the\n[tutorial](tutorial.md) builds a scene step "
                        "by step. `skyburst scenes --reference` prints this page.\n\n"
                        "\"Time\" is seconds, or ticks in a file with `time: ticks`. Any item of a "
                        "list or a map may have a `when`.\n\n## The top level\n");
    put_table(&p, &sb_scene_file_schema, sb_scene_file_schema.fields);
    put_rows(&p, &sb_program_schema, sb_program_schema.fields);
    put_queued(&p);
    put_parts(&p, SB_FIELD_GENERATOR, "Generators", &sb_generator_schema);
    put_parts(&p, SB_FIELD_UPDATER, "Updaters", &sb_updater_schema);
}
