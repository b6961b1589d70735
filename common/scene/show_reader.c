#include "scene/show_reader.h"

#include <stdio.h>

enum { SHELL_CACHE = 256 };

/* The schemas check keys and give the reference. Values are read one by one, since times, words and
 * files have readers of their own. */
enum { AT, SHELL, TEXT, PICTURE, X, Y, COLOR };
enum { STARTS, REPEAT, LENGTH, MUSIC, CUES };

static const sb_schema cue_schema = {
    "cue", "One firing in a [show](show.md).", sizeof(sb_fuzzy), NULL,
    (const sb_field[]){
        [AT] = {"at", SB_FIELD_TEXT, .help = "When it bursts: `83.5`, `1:23.5` or `0:01:23.5`.",
                SB_FIELD_REQUIRED},
        [SHELL] = {"shell", SB_FIELD_TEXT,
                   .help = "A shell's words or a kind's name; by default one by chance."},
        [TEXT] = {"text", SB_FIELD_TEXT, .help = "Words that it bursts into."},
        [PICTURE] = {"picture", SB_FIELD_TEXT, .help = "A picture file that it bursts into."},
        [X] = {"x", SB_FIELD_FUZZY, .help = "Where it bursts; by default the middle."},
        [Y] = {"y", SB_FIELD_FUZZY, .help = "Likewise; by default the height of its calibre."},
        [COLOR] = {"color", SB_FIELD_TEXT,
                   .help = "Colour words or a colour, in place of the shell's own."},
        {0}}};

const sb_schema sb_show_schema = {
    "show", "Shells that burst at set times; see [Put on a show](show.md).", sizeof(sb_list), NULL,
    (const sb_field[]){[STARTS] = {"starts", SB_FIELD_TEXT,
                                   .help = "`now` (the default), `manual`, or a date and time."},
                       [REPEAT] = {"repeat", SB_FIELD_BOOL, .help = "Start again after `length`."},
                       [LENGTH] = {"length", SB_FIELD_TEXT,
                                   .help = "A time; by default until the last cue has burnt out."},
                       [MUSIC] = {"music", SB_FIELD_TEXT, .help = "A song's file."},
                       [CUES] = {"cues", SB_FIELD_RECORD,
                                 .help = "In any order; or the name of a cue sheet.",
                                 SB_FIELD_LIST | SB_FIELD_OR_FILE, .example = "{at: 5}",
                                 .limit = SB_CUES_MAX, .schema = &cue_schema},
                       {0}}};

static const sb_schema condition_schema = {"cue", "", 0, NULL,
                                           (const sb_field[]){{"when", SB_FIELD_TEXT}, {0}}};

/* Shows repeat a few descriptions many times, so cues share the shells that they parse to. */
typedef struct {
    const char *words, *color;
    const sb_shell *shell;
} parsed_shell;

typedef struct {
    sb_show *show;
    sb_reader *reader;
    sb_source_files *files;
    sb_error *error;
    bool is_sheet;
    parsed_shell cache[SHELL_CACHE];
} show_reader;

/* ---- Values ---- */

static const sb_yaml_node *find(const sb_yaml_node *map, const sb_field *field) {
    const sb_yaml_node *node = sb_yaml_node_find(map, field->name);
    return node && node->type != SB_YAML_EMPTY ? node : NULL;
}

static bool fail_at(const show_reader *self, const sb_yaml_node *node) {
    return sb_fail_locate(self->error, node->line, node->column);
}

/* `*text` is borrowed from the tree or a setting, and NULL where it is absent or empty. */
static bool read_text(const show_reader *self, const sb_yaml_node *map, const sb_field *field,
                      const char **text) {
    const sb_yaml_node *node = find(map, field);
    *text = node ? sb_expression_text(&self->reader->literals.scope, node->text) : "";
    *text = **text ? *text : NULL;
    return !node || node->type == SB_YAML_TEXT ||
           sb_yaml_node_fail(node, self->error, "\"%s\" takes a text, not %s", field->name,
                             sb_yaml_node_describe(node));
}

static bool keep_text(const show_reader *self, const char **text) {
    return !*text || (*text = sb_arena_text(self->reader->literals.arena, sb_text_bytes(*text))) ||
           sb_fail_memory(self->error);
}

/* With a setting in it, it is arithmetic in seconds. */
static bool read_time(const show_reader *self, const sb_yaml_node *map, const sb_field *field,
                      double *seconds) {
    const sb_yaml_node *node = find(map, field);
    const char *text;
    if (!read_text(self, map, field, &text)) {
        return false;
    }
    if (text && strchr(text, '$')) {
        sb_field number = {field->name, SB_FIELD_NUMBER, .max = SB_TIME_MAX_SECONDS};
        return sb_literal_read(&self->reader->literals, &number, node, seconds);
    }
    if (!node) {
        return sb_yaml_node_fail(map, self->error, "this cue needs a time as \"%s\"", field->name);
    }
    return sb_time_parse(text ? text : "", seconds, self->error) || fail_at(self, node);
}

static bool read_place(const show_reader *self, const sb_yaml_node *map, int row, sb_fuzzy *place) {
    sb_field field = cue_schema.fields[row];
    const sb_yaml_node *node = find(map, &field);
    field.max = self->show->vocabulary->program->extent[row - X];
    *place = (sb_fuzzy){NAN, NAN};
    return !node || sb_literal_read(&self->reader->literals, &field, node, place);
}

/* ---- Cues ---- */

static bool parse_shell(const show_reader *self, const sb_yaml_node *node, const char *words,
                        sb_shell *shell) {
    const sb_vocabulary *vocabulary = self->show->vocabulary;
    sb_error warning = {0};
    if (self->is_sheet ? !sb_shell_parse_leniently(vocabulary, words, shell, &warning, self->error)
                       : !sb_shell_parse(vocabulary, words, shell, self->error)) {
        return fail_at(self, node);
    }
    return !warning.message[0] || sb_source_files_warn(self->files, node, "%s", warning.message);
}

/* A list of channels is spelt out as a text, which `hex` has room for. */
static bool read_color(const show_reader *self, const sb_yaml_node *map, char hex[static 10],
                       const char **color) {
    const sb_yaml_node *node = find(map, &cue_schema.fields[COLOR]);
    sb_color channels;
    if (!node || node->type != SB_YAML_LIST) {
        return read_text(self, map, &cue_schema.fields[COLOR], color);
    }
    if (!sb_literal_read(&self->reader->literals, &(sb_field){"color", SB_FIELD_COLOR}, node,
                         &channels)) {
        return false;
    }
    snprintf(hex, 10, "#%02x%02x%02x%02x", channels.r, channels.g, channels.b, channels.a);
    *color = hex;
    return true;
}

static size_t hash_text(size_t hash, const char *text) {
    for (; text && *text; text++) {
        hash = hash * 31 + (uint8_t)*text;
    }
    return hash;
}

static bool read_shell(show_reader *self, const sb_yaml_node *map, sb_cue *cue) {
    const sb_yaml_node *node = find(map, &cue_schema.fields[SHELL]);
    const char *words, *color;
    char hex[10];
    if (!read_text(self, map, &cue_schema.fields[SHELL], &words) ||
        !read_color(self, map, hex, &color)) {
        return false;
    }
    parsed_shell *known = &self->cache[hash_text(hash_text(0, words), color) % SHELL_CACHE];
    if (words && known->words && !strcmp(known->words, words) &&
        !strcmp(known->color ? known->color : "", color ? color : "")) {
        cue->shell = known->shell;
        cue->words = known->words;
        cue->color = known->color;
        return true;
    }
    sb_shell *shell = sb_arena_alloc(self->reader->literals.arena, 1, sizeof *shell);
    if (!shell || !keep_text(self, &words) || !keep_text(self, &color)) {
        return sb_fail_memory(self->error);
    }
    if (!parse_shell(self, node ? node : map, words, shell)) {
        return false;
    }
    shell->by_chance &= !cue->text && !cue->picture;
    *known = (parsed_shell){words, color, shell};
    cue->shell = shell;
    cue->words = words;
    cue->color = color;
    return sb_shell_recolor(self->show->vocabulary, shell, color, self->error) ||
           fail_at(self, find(map, &cue_schema.fields[COLOR]));
}

static bool read_cue(show_reader *self, const sb_yaml_node *map, uint32_t index, sb_cue *cue) {
    const sb_field *fields = cue_schema.fields;
    *cue = (sb_cue){.index = index, .line = map->line, .column = map->column};
    if (!read_time(self, map, &fields[AT], &cue->at) ||
        !read_text(self, map, &fields[TEXT], &cue->text) ||
        !read_text(self, map, &fields[PICTURE], &cue->picture) || !read_shell(self, map, cue) ||
        !read_place(self, map, X, &cue->x) || !read_place(self, map, Y, &cue->y)) {
        return false;
    }
    if (cue->text && cue->picture) {
        return sb_yaml_node_fail(map, self->error,
                                 "a cue has a \"text\" or a \"picture\", not both");
    }
    if ((cue->text || cue->picture) && cue->shell->is_kind) {
        return sb_yaml_node_fail(
            map, self->error,
            "a kind cannot burst into a text or a picture; give \"shell\" words, or leave it out");
    }
    if (cue->picture && !(cue->picture = sb_source_files_resolve(self->files, map, cue->picture))) {
        return false;
    }
    return keep_text(self, &cue->text) && keep_text(self, &cue->picture);
}

static bool read_cues(show_reader *self, const sb_yaml_node *list) {
    sb_show *show = self->show;
    size_t count = list->type == SB_YAML_LIST ? list->count : 1;
    if (count > SB_CUES_MAX) {
        return sb_yaml_node_fail(list, self->error, "a show has at most %d cues, not %zu",
                                 SB_CUES_MAX, count);
    }
    show->cues = sb_arena_alloc(self->reader->literals.arena, count + 1, sizeof *show->cues);
    const sb_yaml_node *item = list->type == SB_YAML_LIST ? list->first : list;
    for (uint32_t index = 0; show->cues && index < count; index++, item = item->next) {
        bool wanted;
        if (!sb_reader_read(self->reader, item, (sb_target[]){{&cue_schema}, {&condition_schema}},
                            2) ||
            !sb_reader_wants(self->reader, item, &wanted) ||
            (wanted && !read_cue(self, item, index, &show->cues[show->cue_count++]))) {
            return false;
        }
    }
    return show->cues || sb_fail_memory(self->error);
}

/* ---- The show's own keys ---- */

/* `*name` is NULL where the key is absent, and `*asset` zeroed then or if the file is missing. */
static bool load(const show_reader *self, const sb_yaml_node *map, int row, const char **name,
                 sb_asset *asset) {
    const sb_field *field = &sb_show_schema.fields[row];
    *asset = (sb_asset){0};
    return read_text(self, map, field, name) &&
           (!*name ||
            ((*name = sb_source_files_resolve(self->files, find(map, field), *name)) &&
             sb_source_files_load(self->files, row == MUSIC ? SB_FILE_MUSIC : SB_FILE_CUES,
                                  find(map, field), *name, asset)));
}

static bool read_cues_or_sheet(show_reader *self, const sb_yaml_node *map) {
    const sb_yaml_node *node = find(map, &sb_show_schema.fields[CUES]);
    const char *name;
    sb_asset sheet;
    self->is_sheet = node && node->type == SB_YAML_TEXT;
    if (!self->is_sheet) {
        return read_cues(self, node ? node : &(sb_yaml_node){SB_YAML_LIST});
    }
    if (!load(self, map, CUES, &name, &sheet)) {
        return false;
    }
    const sb_yaml_node *list =
        sheet.name ? sb_source_files_parse(self->files, node, name, sheet.yaml) : NULL;
    return (list || !sheet.name) && read_cues(self, list ? list : &(sb_yaml_node){SB_YAML_LIST});
}

/* The ending is checked because the file will be sent to others. */
static bool read_music(const show_reader *self, const sb_yaml_node *map) {
    static const char *const endings[] = {".mp3",  ".m4a",  ".aac", ".ogg", ".oga",
                                          ".opus", ".flac", ".wav", ".webm"};
    const sb_yaml_node *node = find(map, &sb_show_schema.fields[MUSIC]);
    const char **name = &self->show->music;
    sb_asset song;
    if (!read_text(self, map, &sb_show_schema.fields[MUSIC], name)) {
        return false;
    }
    bool is_song = !*name;
    for (size_t i = 0; !is_song && i < SB_COUNT(endings); i++) {
        is_song = sb_text_has_suffix(*name, endings[i]);
    }
    if (!is_song) {
        return sb_yaml_node_fail(
            node, self->error, "\"%.256s\" is no MP3, M4A, AAC, Ogg, Opus, FLAC, WAV or WebM file",
            *name);
    }
    return load(self, map, MUSIC, name, &song) && keep_text(self, name) &&
           (!*name || song.name ||
            sb_source_files_warn(self->files, node,
                                 "the song \"%.256s\" is missing, so the show has no music",
                                 *name));
}

static bool read_start(const show_reader *self, const sb_yaml_node *map) {
    const sb_yaml_node *node = find(map, &sb_show_schema.fields[STARTS]);
    sb_show_start *starts = &self->show->starts;
    const char *text;
    if (!read_text(self, map, &sb_show_schema.fields[STARTS], &text) || !text) {
        return !node || node->type == SB_YAML_TEXT;
    }
    if (!strpbrk(text, "0123456789")) {
        static const char *const words[] = {"now", "manual",
                                            "a date such as 2026-12-31T23:58:00+01:00"};
        int index =
            sb_literal_choose(node, text, "start", (sb_list){words, SB_COUNT(words)}, self->error);
        starts->type = index == SB_STARTS_MANUAL ? SB_STARTS_MANUAL : SB_STARTS_NOW;
        return index >= 0;
    }
    starts->type = SB_STARTS_AT_DATE;
    return (sb_date_parse(text, &starts->date, self->error) || fail_at(self, node)) &&
           (starts->date.has_zone ||
            sb_source_files_warn(
                self->files, node,
                "\"%.64s\" has no offset such as +01:00, so it is in the server's time zone",
                text));
}

bool sb_show_read(sb_show *show, const sb_yaml_node *node, sb_reader *reader,
                  sb_source_files *files) {
    const sb_field *fields = sb_show_schema.fields;
    const sb_yaml_node *repeat = find(node, &fields[REPEAT]);
    show->length = NAN;
    show->line = node->line;
    show->column = node->column;
    show_reader self = {show, reader, files, reader->literals.error};
    return sb_reader_read(reader, node, &(sb_target){&sb_show_schema}, 1) &&
           read_start(&self, node) &&
           (!repeat ||
            sb_literal_read(&reader->literals, &fields[REPEAT], repeat, &show->repeat)) &&
           (!find(node, &fields[LENGTH]) ||
            read_time(&self, node, &fields[LENGTH], &show->length)) &&
           read_music(&self, node) && read_cues_or_sheet(&self, node);
}
