#include "specs/spec_builder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "assets/scene_loader.h"
#include "base/text.h"
#include "platform/clock.h"
#include "scene/defaults.h"

/* Past this, SB_KEPT_SCENES or SB_KEPT_ASSETS, the oldest go. The newest always stays. */
#define KEPT_BYTES (64 * SB_MIB)

void sb_spec_builder_begin(sb_spec_builder *draft, const sb_current_room *room,
                           sb_decision *decision) {
    *draft = (sb_spec_builder){.spec = room->spec ? *room->spec : (sb_room_spec){0},
                               .code = room->code,
                               .room = room,
                               .decision = decision};
    sb_list settings = draft->spec.settings;
    draft->spec.settings = (sb_list){draft->settings, 0};
    sb_spec_builder_set_all(draft, settings);
}

void sb_spec_builder_free(sb_spec_builder *draft) {
    sb_arena_free(&draft->arena);
}

void sb_spec_builder_log(sb_spec_builder *draft, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    sb_buffer_append(&draft->decision->log, line, strlen(line) + 1);
}

/* Settings */

void sb_spec_builder_set(sb_spec_builder *draft, sb_setting setting) {
    size_t count = 0;
    for (size_t i = 0; i < draft->spec.settings.count; i++) {
        if (!sb_name_equals(draft->settings[i].key, setting.key)) {
            draft->settings[count++] = draft->settings[i];
        }
    }
    draft->overflowed |= setting.value && count == SB_ROOM_SPEC_SETTINGS;
    if (setting.value && count < SB_ROOM_SPEC_SETTINGS) {
        draft->settings[count++] = setting;
    }
    draft->spec.settings.count = count;
}

void sb_spec_builder_set_all(sb_spec_builder *draft, sb_list settings) {
    for (size_t i = 0; i < settings.count; i++) {
        sb_spec_builder_set(draft, ((const sb_setting *)settings.items)[i]);
    }
}

void sb_spec_builder_unset_scene_settings(sb_spec_builder *draft) {
    for (size_t i = draft->spec.settings.count; i-- > 0;) {
        if (!sb_room_spec_is_room_key(draft->settings[i].key)) {
            sb_spec_builder_set(draft, (sb_setting){draft->settings[i].key});
        }
    }
}

bool sb_spec_builder_scene_has(const sb_scene *scene, const char *key) {
    sb_list settings = sb_scene_describe(scene)->settings;
    for (size_t i = 0; i < settings.count; i++) {
        if (sb_name_equals(((const sb_setting_label *)settings.items)[i].name, key)) {
            return true;
        }
    }
    return sb_room_spec_is_room_key(key) || sb_name_equals(key, "rate");
}

/* Those that the scene lacks, or that say what its text says. */
static bool unset_idle_settings(sb_spec_builder *draft, const sb_scene *scene) {
    const sb_yaml_node *root = sb_defaults_parse(draft->spec.source, &draft->arena);
    for (size_t i = draft->spec.settings.count; root && i-- > 0;) {
        sb_setting setting = draft->settings[i];
        const char *written = sb_defaults_find(root, setting.key);
        if (!sb_spec_builder_scene_has(scene, setting.key)) {
            sb_spec_builder_log(draft, "%s=%s is dropped, since the scene has no such setting",
                                setting.key, setting.value);
        } else if (!written || strcmp(written, setting.value) != 0) {
            continue;
        }
        sb_spec_builder_set(draft, (sb_setting){setting.key});
    }
    return root;
}

/* Assets */

static sb_asset *allocate_assets(sb_spec_builder *draft, size_t count) {
    sb_asset *assets = sb_arena_alloc(&draft->arena, count + 1, sizeof *assets);
    draft->lacks_memory |= !assets;
    return assets;
}

static bool is_in_group(const sb_asset *asset, sb_asset_group group) {
    return group == SB_THE_REPLACING_PICTURE ? strcmp(asset->name, SB_EVERY_PICTURE) == 0
                                             : asset->is_uploaded == (group == SB_UPLOADED_ASSETS);
}

void sb_spec_builder_drop_assets(sb_spec_builder *draft, sb_asset_group group) {
    const sb_asset *before = draft->spec.assets.items;
    sb_asset *after = allocate_assets(draft, draft->spec.assets.count);
    size_t count = 0;
    for (size_t i = 0; after && i < draft->spec.assets.count; i++) {
        if (!is_in_group(&before[i], group)) {
            after[count++] = before[i];
        }
    }
    draft->spec.assets = (sb_list){after, count};
}

bool sb_spec_builder_has_uploads(const sb_spec_builder *draft) {
    bool found = false;
    for (size_t i = 0; i < draft->spec.assets.count; i++) {
        found |= ((const sb_asset *)draft->spec.assets.items)[i].is_uploaded;
    }
    return found;
}

void sb_spec_builder_merge_assets(sb_spec_builder *draft, sb_list first, sb_list second) {
    sb_asset *merged = allocate_assets(draft, first.count + second.count);
    size_t count = 0;
    for (size_t i = 0; merged && i < first.count + second.count; i++) {
        const sb_asset *asset = i < first.count
                                    ? (const sb_asset *)first.items + i
                                    : (const sb_asset *)second.items + (i - first.count);
        if (i < first.count || !sb_assets_named(first, asset->name).count) {
            merged[count++] = *asset;
        }
    }
    draft->spec.assets = (sb_list){merged, count};
}

/* Gives an asset of a request its hash and its file. `files` has those that are here already. */
static bool complete_upload(sb_spec_builder *draft, sb_asset *asset, sb_buffer *files,
                            sb_error *error) {
    if (asset->data.data) {
        char hash[SB_ASSET_HASH_DIGITS + 1];
        sb_asset_hash(hash, asset->data);
        if (asset->hash && strcmp(asset->hash, hash) != 0) {
            return sb_fail(error, "the SHA-256 of the asset \"%.256s\" is %s, not its \"hash\"",
                           asset->name, hash);
        }
        if (!(asset->hash = sb_arena_text(&draft->arena, sb_text_bytes(hash)))) {
            return sb_fail_memory(error);
        }
        sb_assets_collect(files, (sb_list){asset, 1});
    }
    const sb_asset *file = asset->hash ? sb_assets_find(sb_assets_in(files), asset->hash) : NULL;
    if (!file) {
        return files->failed ? sb_fail_memory(error)
                             : sb_fail(error,
                                       "the asset \"%.256s\" has no \"data\", and no \"hash\" of a "
                                       "file that the room holds",
                                       asset->name);
    }
    const char *name = asset->name;
    *asset = *file;
    asset->name = name;
    asset->is_uploaded = true;
    return true;
}

bool sb_spec_builder_upload(sb_spec_builder *draft, sb_list assets, sb_error *error) {
    sb_asset *uploads = allocate_assets(draft, assets.count);
    sb_buffer files = {0};
    if (assets.count && draft->room->spec) {
        sb_room_spec_list_files(draft->room->spec, &files);
    }
    bool done = uploads || sb_fail_memory(error);
    for (size_t i = 0; done && i < assets.count; i++) {
        uploads[i] = ((const sb_asset *)assets.items)[i];
        const char *name = uploads[i].name;
        done = i && strcmp(uploads[i - 1].name, name) != 0 &&
                       sb_assets_named((sb_list){uploads, i}, name).count
                   ? sb_fail(error, "the assets named \"%.256s\" must stand together", name)
                   : complete_upload(draft, &uploads[i], &files, error);
    }
    sb_buffer_free(&files);
    if (done) {
        sb_spec_builder_merge_assets(draft, (sb_list){uploads, assets.count}, draft->spec.assets);
    }
    return done;
}

/* Loading */

/* Those of `settings` that are the flag's come first; the rest came over the network. */
static sb_scene_options choose_options(sb_spec_builder *draft, sb_list settings, sb_list declared,
                                       sb_setting sorted[SB_ROOM_SPEC_SETTINGS]) {
    const sb_limits *limits = draft->room->limits;
    sb_scene_options options = {.settings = sorted,
                                .max_bytes = (size_t)limits->scene_bytes,
                                .max_depth = (size_t)limits->scene_depth,
                                .pictures = {(uint64_t)limits->picture_megapixels * 1000000,
                                             sb_file_stamps_note, &draft->decision->files}};
    for (int remote = 0; remote <= 1; remote++) {
        for (size_t i = 0; i < settings.count; i++) {
            sb_setting setting = ((const sb_setting *)settings.items)[i];
            const char *flagged = sb_room_spec_setting(declared, setting.key);
            bool is_local = flagged && strcmp(flagged, setting.value) == 0;
            if (!sb_room_spec_is_room_key(setting.key) && is_local != remote) {
                sorted[options.setting_count++] = setting;
                options.untrusted_settings += remote;
            }
        }
    }
    return options;
}

sb_scene *sb_spec_builder_load_declared(sb_spec_builder *draft, const sb_declaration *declared,
                                        bool is_strict, sb_error *error) {
    sb_setting sorted[SB_ROOM_SPEC_SETTINGS];
    sb_scene_options options =
        choose_options(draft, declared->settings, declared->settings, sorted);
    options.setting_count -= options.untrusted_settings; /* Keys that the flag gives again. */
    options.untrusted_settings = 0;
    options.drop_unknown = !is_strict;
    options.runs_code = draft->runs_code;
    options.assets = draft->spec.assets; /* Its texts keep their points. */
    if (!sb_assets_filter(&options.assets, SB_ONLY_POINTS, &draft->arena)) {
        sb_fail_memory(error);
        return NULL;
    }
    if (!sb_builtin_find(declared->scene)) {
        sb_file_stamps_add(&draft->decision->files, declared->scene);
    }
    return sb_scene_open(declared->scene, &options, error);
}

static sb_scene *load(sb_spec_builder *draft, sb_error *error) {
    const sb_room_spec *spec = &draft->spec;
    sb_setting sorted[SB_ROOM_SPEC_SETTINGS];
    sb_scene_options options =
        choose_options(draft, spec->settings, spec->declared.settings, sorted);
    options.untrusted = spec->origin == SB_FROM_UPLOAD;
    options.drop_unknown = !draft->is_strict;
    options.assets = spec->assets;
    options.skip_missing = draft->skip_missing;
    options.code = spec->origin == SB_FROM_FILE ? draft->code : NULL;
    if (!draft->is_new_text) {
        options.max_bytes = options.max_depth = SIZE_MAX;
    }
    return spec->source.data ? sb_scene_parse(spec->scene, spec->source, &options, error)
                             : sb_scene_builtin(spec->scene, &options, error);
}

/* A shortage of memory says nothing against the settings. */
static bool is_refused(sb_spec_builder *draft, sb_error *error) {
    sb_scene *scene = load(draft, error);
    bool refused = !scene && error->cause != SB_ERROR_MEMORY;
    sb_scene_release(scene);
    return refused;
}

static bool is_from_admin(const sb_room_spec *spec, sb_setting setting) {
    const char *flagged = sb_room_spec_setting(spec->declared.settings, setting.key);
    return !sb_room_spec_is_room_key(setting.key) && !(flagged && !strcmp(flagged, setting.value));
}

bool sb_spec_builder_unset_refused_settings(sb_spec_builder *draft) {
    sb_setting doubted[SB_ROOM_SPEC_SETTINGS];
    size_t count = 0;
    for (size_t i = 0; i < draft->spec.settings.count; i++) {
        if (is_from_admin(&draft->spec, draft->settings[i])) {
            doubted[count++] = draft->settings[i];
        }
    }
    sb_error error;
    if (!count || !is_refused(draft, &error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const char *key = doubted[i].key;
        sb_spec_builder_set(
            draft, (sb_setting){key, sb_room_spec_setting(draft->spec.declared.settings, key)});
    }
    for (size_t i = 0; i < count; i++) {
        const char *key = doubted[i].key, *before = sb_room_spec_setting(draft->spec.settings, key);
        sb_spec_builder_set(draft, doubted[i]);
        if (is_refused(draft, &error)) {
            sb_spec_builder_log(draft, "%s=%s is dropped, since the newer scene refuses it: %s",
                                key, doubted[i].value, error.message);
            sb_spec_builder_set(draft, (sb_setting){key, before});
        }
    }
    return true;
}

/* Keeping aside */

static bool same_bytes(sb_bytes a, sb_bytes b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/* With a comment for each setting that the text cannot hold. */
static const char *write_whole(const sb_room_spec *spec, sb_arena *arena) {
    sb_buffer text = {0};
    sb_defaults_write(spec->source, spec->settings, &text);
    const sb_yaml_node *root =
        text.failed ? NULL : sb_defaults_parse(sb_buffer_bytes(&text), arena);
    for (size_t i = 0; root && i < spec->settings.count; i++) {
        sb_setting setting = ((const sb_setting *)spec->settings.items)[i];
        const char *written = sb_defaults_find(root, setting.key);
        char key[80], value[4100];
        sb_text_printable(key, sizeof key, sb_text_bytes(setting.key));
        sb_text_printable(value, sizeof value, sb_text_bytes(setting.value));
        if (!written || strcmp(written, setting.value) != 0) {
            sb_buffer_printf(&text, "%s# The room also had %s=%s\n",
                             text.data[text.size - 1] == '\n' ? "" : "\n", key, value);
        }
    }
    const char *whole = root && !text.failed ? sb_arena_text(arena, sb_buffer_bytes(&text)) : NULL;
    sb_buffer_free(&text);
    return whole;
}

static const char *printable(sb_arena *arena, const char *text) {
    char *copy = sb_arena_alloc(arena, strlen(text) + 1, 1);
    if (copy) {
        sb_text_printable(copy, strlen(text) + 1, sb_text_bytes(text));
    }
    return copy;
}

/* Whether `other` has every file of `assets`. */
static bool are_among(sb_list assets, sb_list other) {
    for (size_t i = 0; i < assets.count; i++) {
        const sb_asset *asset = (const sb_asset *)assets.items + i;
        if (!sb_asset_is_points(asset) && !sb_assets_find(other, asset->hash)) {
            return false;
        }
    }
    return true;
}

/* How many of the oldest must go. A file counts once, and not at all while the room shows it. */
static size_t count_excess(sb_spec_builder *draft, const sb_kept_scene *kept, size_t count) {
    sb_buffer files = {0};
    sb_assets_collect(&files, draft->spec.assets);
    size_t first = count, bytes = 0, assets = 0;
    for (; first; first--) {
        bytes += strlen(kept[first - 1].yaml) + sb_assets_collect(&files, kept[first - 1].assets);
        assets += kept[first - 1].assets.count;
        if (first < count &&
            (count - first == SB_KEPT_SCENES || bytes > KEPT_BYTES || assets > SB_KEPT_ASSETS)) {
            break;
        }
    }
    draft->lacks_memory |= files.failed;
    sb_buffer_free(&files);
    return first;
}

static bool add_kept(sb_spec_builder *draft, sb_kept_scene scene) {
    sb_list before = draft->spec.kept;
    sb_kept_scene *kept = sb_arena_alloc(&draft->arena, before.count + 1, sizeof *kept);
    if (!kept) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < before.count; i++) {
        sb_kept_scene other = ((const sb_kept_scene *)before.items)[i];
        scene.number = other.number + 1;
        if (strcmp(other.yaml, scene.yaml) != 0 || !are_among(other.assets, scene.assets)) {
            kept[count++] = other;
        }
    }
    kept[count++] = scene;
    size_t first = count_excess(draft, kept, count);
    for (size_t i = 0; i < first; i++) {
        sb_spec_builder_log(draft, "kept scene %" PRId64 " is dropped, as the oldest",
                            kept[i].number);
    }
    draft->spec.kept = (sb_list){kept + first, count - first};
    sb_spec_builder_log(draft,
                        "%s displaces %s, which `skyburst room kept ADDR %" PRId64 "` prints",
                        scene.displaced_by, scene.scene, scene.number);
    return true;
}

/* A kept scene holds files alone, since pixels are larger and no limit counts them. */
static sb_list without_pixels(sb_spec_builder *draft, sb_list assets) {
    draft->lacks_memory |= !sb_assets_filter(&assets, SB_ONLY_FILES, &draft->arena);
    sb_asset *files = (sb_asset *)assets.items;
    for (size_t i = 0; i < assets.count; i++) {
        files[i].picture = (sb_image){0};
        files[i].yaml = (sb_bytes){0};
        files[i].picture_owner = files[i].yaml_owner = NULL;
    }
    return assets;
}

/* False when memory runs out. */
static bool keep_aside(sb_spec_builder *draft) {
    const sb_room_spec *old = draft->room->spec;
    bool loses_assets = !are_among(old->assets, draft->spec.assets);
    if (old->origin == SB_FROM_BUILTIN && !old->settings.count && !loses_assets) {
        if (!same_bytes(old->source, draft->spec.source)) {
            sb_spec_builder_log(draft, "%s displaces the built-in %s", draft->displacer,
                                old->scene);
        }
        return true;
    }
    const char *slash = strrchr(old->scene, '/');
    sb_kept_scene scene = {.number = 1,
                           .time = sb_clock_wall_ms() / 1000,
                           .scene = printable(&draft->arena, slash ? slash + 1 : old->scene),
                           .displaced_by = printable(&draft->arena, draft->displacer),
                           .yaml = write_whole(old, &draft->arena),
                           .assets = without_pixels(draft, old->assets)};
    const char *next = write_whole(&draft->spec, &draft->arena);
    return scene.scene && scene.displaced_by && scene.yaml && next &&
           ((strcmp(scene.yaml, next) == 0 && !loses_assets) || add_kept(draft, scene));
}

/* Finishing */

int64_t sb_spec_builder_hash_assets(sb_list assets) {
    int64_t hash = 1;
    for (size_t i = 0; i < assets.count; i++) {
        const sb_asset *asset = (const sb_asset *)assets.items + i;
        if (!sb_asset_is_points(asset)) {
            hash = sb_room_spec_hash(hash, sb_text_bytes(asset->hash));
        }
    }
    return hash;
}

static int64_t find_revision(const sb_room_spec *spec, const sb_scene *scene) {
    int64_t hash = sb_spec_builder_hash_assets(spec->assets) ^ (sb_scene_code(scene) != NULL);
    for (size_t i = 0; i < spec->settings.count; i++) { /* In any order. */
        sb_setting setting = ((const sb_setting *)spec->settings.items)[i];
        hash ^= sb_room_spec_hash(sb_room_spec_hash(0, sb_text_bytes(setting.key)),
                                  sb_text_bytes(setting.value));
    }
    return sb_room_spec_hash(hash, spec->source);
}

bool sb_spec_builder_finish(sb_spec_builder *draft, sb_error *error) {
    sb_decision *decision = draft->decision;
    if (draft->overflowed) {
        return sb_fail(error, "a room has at most %d settings", SB_ROOM_SPEC_SETTINGS);
    }
    if (draft->lacks_memory) {
        return sb_fail_memory(error);
    }
    decision->scene = load(draft, error);
    if (!decision->scene) {
        return false;
    }
    draft->spec.source = sb_text_bytes(sb_scene_yaml(decision->scene));
    /* An admin's picture outlasts a text that shows none. */
    sb_spec_builder_merge_assets(draft, sb_scene_source_of(decision->scene)->assets,
                                 sb_assets_named(draft->spec.assets, SB_EVERY_PICTURE));
    if (!unset_idle_settings(draft, decision->scene) ||
        (draft->displacer && draft->room->spec && !keep_aside(draft))) {
        return sb_fail_memory(error);
    }
    sb_defaults_write(draft->spec.source, draft->spec.settings, &decision->text);
    sb_buffer_string(&decision->text);
    decision->revision = find_revision(&draft->spec, decision->scene);
    if (draft->lacks_memory || decision->text.failed || decision->files.paths.failed) {
        return sb_fail_memory(error);
    }
    decision->spec = sb_room_spec_copy(&draft->spec, error);
    return decision->spec;
}
