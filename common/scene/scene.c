/* Later keys depend on earlier ones, wherever they stand in the file, so it is read in this order:
 * the includes, the version, the settings, the size and clock, the look, the kinds' names, the
 * program, the show. */
#include "scene/scene.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "base/text.h"
#include "scene/include.h"
#include "scene/landscape.h"
#include "scene/lint.h"
#include "scene/settings.h"
#include "scene/shells/shell.h"
#include "scene/show_reader.h"
#include "sim/parts/picture.h"
#include "sim/program.h"

#define FAR 1e6

enum { NAME_BYTES = 64, LANDSCAPE_WIDTH = 400, LANDSCAPE_HEIGHT = 300 };

struct sb_scene {
    atomic_size_t references;
    sb_arena arena; /* With `assets`, it owns all that the rest points to. */
    sb_asset_store assets;
    sb_scene_source source;
    sb_scene_info scene_info;
    sb_program program;
    sb_vocabulary vocabulary;
    sb_show show; /* Its vocabulary is NULL where there is none. */
    sb_list warnings;
    sb_native_code *code; /* A reference, or NULL. */
};

/* One call of sb_scene_compile. */
typedef struct {
    sb_scene *scene;
    const sb_scene_source *source;
    sb_compile_options options;
    sb_reader reader;
    sb_error *error;
    sb_source_files files;
} compiler;

typedef enum { TIME_SECONDS, TIME_TICKS } time_unit;

typedef struct {
    int64_t version;
    const char *name, *description;
    double width, height, depth, rate;
    time_unit time;
    sb_list settings;
    sb_look look;
    sb_vocabulary shells;
    sb_show show;
    sb_list include;
} top_level;

enum { VERSION_ROW, RATE_ROW = 6, TIME_ROW };

const sb_schema sb_scene_file_schema = {
    "scene", "A scene file's top level.", sizeof(top_level),
    &(const top_level){.width = 800, .height = 600, .rate = 60},
    (const sb_field[]){
        {SB_FIELD(top_level, version, INTEGER), "The format's version: 1.", SB_FIELD_REQUIRED},
        {SB_FIELD(top_level, name, TEXT), "What viewers call it; by default the file's name.",
         .limit = 64},
        {SB_FIELD(top_level, description, TEXT), "One line about it.", .limit = 256},
        {SB_FIELD(top_level, width, NUMBER), "In scene units.", .min = 1, .max = FAR,
         .usual = {100, 2000}},
        {SB_FIELD(top_level, height, NUMBER), "In scene units.", .min = 1, .max = FAR,
         .usual = {100, 2000}},
        {SB_FIELD(top_level, depth, NUMBER), "In scene units; above 0, the scene is 3D.",
         .max = FAR, .usual = {0, 2000}},
        [RATE_ROW] = {SB_FIELD(top_level, rate, NUMBER), "Ticks a second.", .min = 1, .max = 1000,
                      .usual = {10, 240}},
        [TIME_ROW] = {SB_FIELD(top_level, time, CHOICE),
                      "The unit of the file's times, rates, speeds and accelerations.",
                      .choices = (const char *const[]){"seconds", "ticks", NULL}},
        {SB_FIELD(top_level, settings, RECORD), "Settings by name.",
         SB_FIELD_LIST | SB_FIELD_NAMED | SB_FIELD_SHORT, .limit = 64, .schema = &sb_setting_schema,
         .example = "1"},
        {SB_FIELD(top_level, look, RECORD), "How viewers draw it.", .schema = &sb_look_schema},
        {SB_FIELD(top_level, shells, RECORD), "The words of its shells.",
         .schema = &sb_vocabulary_schema},
        {SB_FIELD(top_level, show, RECORD), "Its programme of shells.", .schema = &sb_show_schema},
        {SB_FIELD(top_level, include, TEXT),
         "Built-in scenes or files to build on; see [scene files](scene-files.md#include).",
         SB_FIELD_LIST, .example = "shells"},
        {0}}};

static bool read_row(const sb_reader *reader, const sb_yaml_node *root, size_t row,
                     top_level *top) {
    const sb_field *field = &sb_scene_file_schema.fields[row];
    const sb_yaml_node *node = sb_yaml_node_find(root, field->name);
    return !node || sb_literal_read(&reader->literals, field, node, (char *)top + field->offset);
}

/* A newer file would have keys that this release does not know, so the version goes first. */
static bool check_outline(sb_reader *reader, const sb_yaml_node *root, top_level *top) {
    const sb_yaml_node *version = sb_yaml_node_find(root, "version");
    if (!read_row(reader, root, VERSION_ROW, top)) {
        return false;
    }
    if (version && top->version != SB_SCENE_VERSION) {
        return sb_yaml_node_fail(version, reader->literals.error,
                                 "this release reads version %d, not %.32s", SB_SCENE_VERSION,
                                 version->text);
    }
    return sb_reader_read(reader, root,
                          (sb_target[]){{&sb_scene_file_schema}, {&sb_program_schema}}, 2) &&
           (version || sb_yaml_node_fail(root, reader->literals.error,
                                         "the version is missing; start with \"version: %d\"",
                                         SB_SCENE_VERSION));
}

static const char *copy_text(sb_scene *scene, const char *text) {
    return sb_arena_text(&scene->arena, sb_text_bytes(text));
}

/* The scene remembers those that it has, so that its source compiles again as it is. */
static bool keep_overrides(compiler *self, sb_list labels) {
    sb_list given = self->source->settings;
    sb_setting *kept = sb_arena_alloc(&self->scene->arena, given.count + 1, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; kept && i < given.count; i++) {
        sb_setting setting = ((const sb_setting *)given.items)[i];
        bool may_drop = self->options.drop_unknown;
        if (sb_settings_check_override(labels, setting.key, may_drop ? NULL : self->error)) {
            setting = (sb_setting){copy_text(self->scene, setting.key),
                                   copy_text(self->scene, setting.value)};
            kept[count++] = setting;
            kept = setting.key && setting.value ? kept : NULL;
        } else if (!may_drop) {
            return false;
        }
    }
    self->scene->source.settings = (sb_list){kept, count};
    return kept || sb_fail_memory(self->error);
}

static bool read_top_level(compiler *self, const sb_yaml_node *root, top_level *top) {
    sb_reader *reader = &self->reader;
    sb_list overrides = self->source->settings;
    sb_schema_reset(&sb_scene_file_schema, top);
    if (!check_outline(reader, root, top) ||
        !sb_settings_read(reader, sb_yaml_node_find(root, "settings"), overrides, &top->settings) ||
        !keep_overrides(self, top->settings)) {
        return false;
    }
    self->files.settings = top->settings;
    for (size_t row = VERSION_ROW + 1; row <= TIME_ROW; row++) {
        const sb_field *field = &sb_scene_file_schema.fields[row];
        if (!read_row(reader, root, row, top) ||
            (row == RATE_ROW &&
             !sb_settings_override(overrides, field, &top->rate, reader->literals.error))) {
            return false;
        }
        if (field->type == SB_FIELD_NUMBER) {
            sb_scope *scope = &reader->literals.scope;
            scope->variables[scope->count++] =
                (sb_variable){field->name, .number = *(double *)((char *)top + field->offset)};
        }
    }
    reader->ticks_per_unit = top->time == TIME_SECONDS ? top->rate : 1;
    return true;
}

static bool read_look(sb_reader *reader, const sb_yaml_node *node, sb_scene_info *scene_info) {
    sb_look *look = &scene_info->look;
    if (node && !sb_reader_read(reader, node, &(sb_target){&sb_look_schema, look}, 1)) {
        return false;
    }
    if (look->blending == SB_BLENDING_SRGB) {
        look->glow = look->trails = 0;
    }
    if (!sb_yaml_node_find(node, "horizon")) {
        look->horizon = look->sky;
    }
    if (!sb_yaml_node_find(sb_yaml_node_find(node, "camera"), "target")) {
        look->camera.target =
            (sb_vec){scene_info->width / 2, scene_info->height / 2, scene_info->depth / 2};
    }
    return true;
}

/* Kinds name each other, so their names are gathered before any is read. */
static bool gather_kinds(sb_reader *reader, const sb_yaml_node *map,
                         const char *names[SB_KINDS_MAX]) {
    size_t count = 0;
    const sb_yaml_node *kind = map && map->type == SB_YAML_MAP ? map->first : NULL;
    if (kind && map->count > SB_KINDS_MAX) {
        return sb_yaml_node_fail(map, reader->literals.error, "a scene has at most %d kinds",
                                 SB_KINDS_MAX);
    }
    names[0] = "particle";
    for (bool wanted; kind; kind = kind->next) {
        if (!sb_reader_wants(reader, kind, &wanted)) {
            return false;
        }
        if (wanted) {
            names[count++] = kind->key->text;
        }
    }
    reader->literals.kinds = (sb_list){names, SB_MAX(count, 1)};
    return true;
}

/* The compiler compares names exactly. */
static void respell_materials(sb_scene *scene) {
    const sb_material *materials = scene->scene_info.look.materials.items;
    sb_kind_rules *kinds = (sb_kind_rules *)scene->program.kinds.items;
    for (size_t kind = 0; kind < scene->program.kinds.count; kind++) {
        for (size_t i = 0; kinds[kind].material && i < scene->scene_info.look.materials.count;
             i++) {
            if (sb_name_equals(kinds[kind].material, materials[i].name)) {
                kinds[kind].material = materials[i].name;
            }
        }
    }
}

static bool read_scene(compiler *self, const sb_yaml_node *root) {
    sb_reader *reader = &self->reader;
    sb_scene *scene = self->scene;
    top_level top;
    const char *kinds[SB_KINDS_MAX];
    if (!read_top_level(self, root, &top)) {
        return false;
    }
    scene->scene_info = (sb_scene_info){.scene = top.name,
                                        .description = top.description,
                                        .width = top.width,
                                        .height = top.height,
                                        .depth = top.depth,
                                        .rate = top.rate,
                                        .look = top.look,
                                        .settings = top.settings};
    if (!read_look(reader, sb_yaml_node_find(root, "look"), &scene->scene_info)) {
        return false;
    }
    reader->literals.flat = top.depth == 0;
    sb_target targets[] = {{&sb_program_schema, &scene->program}, {&sb_scene_file_schema}};
    const sb_yaml_node *shells = sb_yaml_node_find(root, "shells");
    bool ok = gather_kinds(reader, sb_yaml_node_find(root, "kinds"), kinds) &&
              sb_reader_read(reader, root, targets, SB_COUNT(targets)) &&
              sb_reader_read(reader, shells ? shells : &(sb_yaml_node){0},
                             &(sb_target){&sb_vocabulary_schema, &scene->vocabulary}, 1);
    reader->literals.kinds = (sb_list){0};
    scene->program.native = scene->code ? scene->code->definition : NULL;
    scene->program.continuous = top.time == TIME_SECONDS;
    return ok;
}

/* Pictures */

/* A generator that has no asset shows the landscape. */
static bool prepare_landscape(void *parameters, sb_arena *arena) {
    sb_color *pixels =
        sb_arena_alloc(arena, (size_t)LANDSCAPE_WIDTH * LANDSCAPE_HEIGHT, sizeof *pixels);
    sb_asset landscape = {.picture = {LANDSCAPE_WIDTH, LANDSCAPE_HEIGHT, pixels}};
    if (pixels) {
        sb_landscape_paint(&landscape.picture);
    }
    return pixels && sb_picture_generator_prepare(parameters, (sb_list){&landscape, 1}, arena);
}

static bool take_assets(compiler *self, const char *name) {
    sb_asset_store *store = &self->scene->assets;
    if (self->options.load) {
        return self->options.load(self->options.context, name, self->scene->scene_info.settings,
                                  store, self->error);
    }
    sb_list given = sb_assets_named(self->source->assets, name);
    bool decoded = given.count || self->source->skip_missing;
    for (size_t i = 0; i < given.count; i++) {
        decoded &= ((const sb_asset *)given.items)[i].picture.pixels != NULL;
    }
    return decoded ? sb_asset_store_add_all(store, given, self->error)
                   : sb_fail(self->error, "the picture \"%.256s\" is missing", name);
}

static bool give_pictures(compiler *self, const sb_yaml_node *node, void *parameters) {
    sb_scene *scene = self->scene;
    bool is_replaced = sb_assets_named(self->source->assets, SB_EVERY_PICTURE).count;
    const char *name = is_replaced ? SB_EVERY_PICTURE
                                   : sb_source_files_resolve(&self->files, node,
                                                             sb_picture_generator_name(parameters));
    if (!name) {
        return false;
    }
    bool is_taken = sb_assets_named(sb_asset_store_list(&scene->assets), name).count;
    if ((is_replaced || name[0]) && !is_taken && !take_assets(self, name)) {
        return false;
    }
    sb_list assets = sb_assets_named(sb_asset_store_list(&scene->assets), name);
    scene->source.skip_missing |= name[0] && !assets.count;
    return (assets.count ? sb_picture_generator_prepare(parameters, assets, &scene->arena)
                         : prepare_landscape(parameters, &scene->arena)) ||
           sb_fail_memory(self->error);
}

static bool prepare_picture_generators(compiler *self) {
    size_t count = 0;
    for (const sb_item_place *at = self->reader.origins; at; at = at->next) {
        const sb_generator *generator = at->item;
        if (at->field->type != SB_FIELD_GENERATOR || generator->type != &sb_generator_picture) {
            continue;
        }
        if (++count > SB_PICTURE_GENERATORS_MAX) {
            return sb_yaml_node_fail(&at->node, self->error,
                                     "a scene has at most %d picture generators",
                                     SB_PICTURE_GENERATORS_MAX);
        }
        if (!give_pictures(self, &at->node, (void *)generator->parameters)) {
            return sb_fail_locate(self->error, at->node.line, at->node.column);
        }
    }
    return true;
}

/* The show */

static bool give_points(compiler *self) {
    sb_scene *scene = self->scene;
    sb_cue_points finder = {self->options.load_points,  self->options.context,
                            self->source->assets,       self->source->skip_missing,
                            scene->scene_info.settings, &scene->assets};
    for (sb_cue *cue = scene->show.cues; cue < scene->show.cues + scene->show.cue_count; cue++) {
        if (!cue->text && !cue->picture) {
            continue;
        }
        if (!sb_cue_points_find(&finder, cue->text, cue->picture, &cue->points, self->error)) {
            return sb_fail_locate(self->error, cue->line, cue->column);
        }
        scene->source.skip_missing |= !cue->points.count;
    }
    return true;
}

static bool add_feature(compiler *self, const char *name) {
    sb_list *features = &self->scene->scene_info.features;
    const char **names = sb_arena_alloc(&self->scene->arena, features->count + 1, sizeof *names);
    if (!names) {
        return sb_fail_memory(self->error);
    }
    memcpy(names, features->items, features->count * sizeof *names);
    names[features->count] = name;
    *features = (sb_list){names, features->count + 1};
    return true;
}

/* Each viewer that runs the engine is sent what is decoded of every asset, and can run no code. */
static bool offer_inputs(compiler *self) {
    size_t bytes = 0;
    sb_list assets = sb_asset_store_list(&self->scene->assets);
    SB_EACH_ITEM(sb_asset, asset, assets) {
        bytes += sb_image_bytes(&asset->picture).size + asset->yaml.size +
                 (sb_asset_is_points(asset) ? asset->data.size : 0);
    }
    return bytes > SB_INPUTS_ASSET_BYTES || self->scene->code || add_feature(self, "inputs");
}

static bool read_show(compiler *self, const sb_yaml_node *node) {
    sb_scene *scene = self->scene;
    if (!node || node->type == SB_YAML_EMPTY) {
        return true;
    }
    scene->show.vocabulary = &scene->vocabulary;
    return sb_show_read(&scene->show, node, &self->reader, &self->files) && give_points(self) &&
           sb_show_compile(&scene->show, sb_asset_store_list(&scene->assets),
                           &scene->scene_info.show, self->error) &&
           add_feature(self, "show");
}

/* The whole */

static bool check_tools(const sb_scene *scene, const void **culprit, sb_error *error) {
    SB_EACH_ITEM(sb_tool, tool, scene->program.tools) {
        *culprit = tool;
        if (tool->shell &&
            !sb_shell_parse(&scene->vocabulary, tool->shell, &(sb_shell){0}, error)) {
            return false;
        }
    }
    return true;
}

static bool compile_program(const sb_reader *reader, const sb_yaml_node *root, sb_scene *scene) {
    const void *culprit = NULL;
    respell_materials(scene);
    if (sb_vocabulary_compile(&scene->vocabulary, &scene->program, &scene->scene_info,
                              reader->literals.arena, &culprit, reader->literals.error) &&
        sb_program_compile(&scene->program, &scene->scene_info, reader->literals.arena, &culprit,
                           reader->literals.error) &&
        check_tools(scene, &culprit, reader->literals.error)) {
        return true;
    }
    const sb_item_place *at = reader->origins;
    while (at && at->item != culprit) {
        at = at->next;
    }
    return sb_fail_locate(reader->literals.error, at ? at->node.line : root->line,
                          at ? at->node.column : root->column);
}

/* "shows/finale.yaml" gives "finale". */
static const char *name_from_path(const char *path, sb_arena *arena) {
    char name[NAME_BYTES + 1];
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *dot = strrchr(base, '.');
    size_t length = dot && dot > base ? (size_t)(dot - base) : strlen(base);
    sb_text_printable(name, sizeof name, (sb_bytes){(const uint8_t *)base, length});
    return sb_arena_text(arena, sb_text_bytes(name[0] ? name : "scene"));
}

static bool keep_texts(compiler *self) {
    sb_scene *scene = self->scene;
    sb_list given = self->options.warnings;
    size_t count = given.count + SB_MIN(self->files.warning_count, SB_WARNINGS_MAX);
    const char **warnings = sb_arena_alloc(&scene->arena, count + 1, sizeof *warnings);
    for (size_t i = 0; warnings && i < count; i++) {
        warnings[i] = copy_text(scene, i < given.count ? ((const char *const *)given.items)[i]
                                                       : self->files.warnings[i - given.count]);
        warnings = warnings[i] ? warnings : NULL;
    }
    scene->warnings = (sb_list){warnings, count};
    if (!scene->scene_info.scene || !scene->scene_info.scene[0]) {
        scene->scene_info.scene = name_from_path(self->source->name, &scene->arena);
    }
    sb_bytes yaml = self->source->yaml;
    scene->source.name = copy_text(scene, self->source->name);
    scene->source.yaml = (sb_bytes){(uint8_t *)sb_arena_text(&scene->arena, yaml), yaml.size};
    scene->source.assets = sb_asset_store_list(&scene->assets);
    return (warnings && scene->scene_info.scene && scene->source.name && scene->source.yaml.data) ||
           sb_fail_memory(self->error);
}

sb_scene *sb_scene_compile(const sb_scene_source *source, const sb_compile_options *options,
                           sb_error *error) {
    sb_scene *scene = sb_alloc(1, sizeof *scene);
    if (!scene) {
        sb_fail_memory(error);
        return NULL;
    }
    atomic_init(&scene->references, 1);
    if (options && options->code && sb_text_equals(source->yaml, options->code->yaml)) {
        scene->code = sb_native_code_retain(options->code);
    }
    sb_arena scratch = {0};
    compiler self = {
        scene,
        source,
        options ? *options : (sb_compile_options){0},
        {{.arena = &scene->arena, .error = error}, .ticks_per_unit = 1, .scratch = &scratch},
        error};
    size_t max_depth = self.options.max_depth ? self.options.max_depth : SB_SCENE_MAX_DEPTH;
    self.files = (sb_source_files){
        self.options.load_file,  self.options.context,   source->assets,    source->settings,
        .store = &scene->assets, .max_depth = max_depth, .arena = &scratch, .error = error};
    const sb_yaml_node *root = sb_yaml_parse(source->yaml, max_depth, &scratch, error);
    const sb_schema *const schemas[] = {&sb_scene_file_schema, &sb_program_schema, NULL};
    root = root ? sb_include_expand(&self.files, root, source->name, schemas) : NULL;
    bool done = root && read_scene(&self, root) && sb_lint(&self.reader) &&
                prepare_picture_generators(&self) &&
                sb_sprites_prepare(&scene->scene_info, &self.reader, &self.files,
                                   self.options.load_sprite) &&
                compile_program(&self.reader, root, scene) &&
                read_show(&self, sb_yaml_node_find(root, "show")) && offer_inputs(&self) &&
                keep_texts(&self);
    if (!done) {
        sb_source_files_locate(&self.files);
        sb_scene_release(scene);
    }
    sb_arena_free(&scratch);
    return done ? scene : NULL;
}

sb_scene *sb_scene_retain(sb_scene *scene) {
    atomic_fetch_add_explicit(&scene->references, 1, memory_order_relaxed);
    return scene;
}

void sb_scene_release(sb_scene *scene) {
    if (scene && atomic_fetch_sub_explicit(&scene->references, 1, memory_order_acq_rel) == 1) {
        sb_native_code_release(scene->code);
        sb_asset_store_free(&scene->assets);
        sb_arena_free(&scene->arena);
        sb_free(scene);
    }
}

const sb_scene_info *sb_scene_describe(const sb_scene *scene) {
    return &scene->scene_info;
}

const struct sb_program *sb_scene_program(const sb_scene *scene) {
    return &scene->program;
}

const struct sb_vocabulary *sb_scene_vocabulary(const sb_scene *scene) {
    return &scene->vocabulary;
}

const struct sb_show *sb_scene_show(const sb_scene *scene) {
    return scene->show.vocabulary ? &scene->show : NULL;
}

const char *sb_scene_yaml(const sb_scene *scene) {
    return (const char *)scene->source.yaml.data;
}

sb_list sb_scene_warnings(const sb_scene *scene) {
    return scene->warnings;
}

const sb_scene_source *sb_scene_source_of(const sb_scene *scene) {
    return &scene->source;
}

sb_native_code *sb_scene_code(const sb_scene *scene) {
    return scene->code;
}

const sb_asset *sb_scene_song(const sb_scene *scene) {
    const char *hash = sb_scene_describe(scene)->show.music_hash;
    return hash ? sb_assets_find(scene->source.assets, hash) : NULL;
}
