#include "assets/scene_loader.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "assets/cue_sheet_yaml.h"
#include "assets/designer.h"
#include "assets/designer_keys.h"
#include "assets/native_scene.h"
#include "assets/plist.h"
#include "assets/shell_points.h"
#include "assets/sprite_data.h"
#include "assets/text_encoding.h"
#include "base/text.h"
#include "platform/file.h"
#include "platform/shared_object.h"

#define ONLY_FROM_A_COMMAND_LINE                                                                   \
    "a scene in C is native code, so it loads only as a FILE.so on the command line of skyburstd " \
    "--room, simulate, render or play"

/* One load. */
typedef struct {
    const char *name;
    sb_scene_options options;
    bool import_only, flip;
} request;

static sb_scene_options with_defaults(const sb_scene_options *given) {
    sb_scene_options options = given ? *given : (sb_scene_options){0};
    options.max_bytes = options.max_bytes ? options.max_bytes : SB_SCENE_MAX_BYTES;
    options.max_depth = options.max_depth ? options.max_depth : SB_SCENE_MAX_DEPTH;
    return options;
}

/* Assets */

/* A setting stands for the whole of a name, and one with choices can give only the scene's own. */
static bool is_untrusted(const char *name, sb_list settings, const sb_scene_options *options) {
    const sb_setting_label *labels = settings.items;
    size_t end = options->setting_count;
    for (size_t i = end - options->untrusted_settings; i < end; i++) {
        for (size_t n = 0; n < settings.count; n++) {
            if (sb_name_equals(labels[n].name, options->settings[i].key) &&
                !labels[n].choices.count && strcmp(labels[n].value, name) == 0) {
                return true;
            }
        }
    }
    return options->untrusted;
}

static const char *path_beside_scene(const request *asked, const char *name, sb_buffer *path) {
    const char *slash = strrchr(asked->name, '/');
    int folder = slash && name[0] != '/' ? (int)(slash - asked->name) + 1 : 0;
    sb_buffer_printf(path, "%.*s%s", folder, asked->name, name);
    return sb_buffer_string(path);
}

static bool read_beside_scene(const request *asked, const char *name, sb_asset_store *store,
                              sb_error *error) {
    sb_buffer path = {0};
    const char *whole = path_beside_scene(asked, name, &path);
    bool done = (!path.failed || sb_fail_memory(error)) &&
                ((asked->options.skip_missing && access(whole, R_OK) != 0) ||
                 sb_picture_files_read(whole, name, &asked->options.pictures, store, error));
    sb_buffer_free(&path);
    return done;
}

static bool load_pictures(void *context, const char *name, sb_list settings, sb_asset_store *store,
                          sb_error *error) {
    const request *asked = context;
    sb_list held = sb_assets_named(asked->options.assets, name);
    if (held.count) {
        return sb_picture_files_decode(held, &asked->options.pictures, store, error);
    }
    if (is_untrusted(name, settings, &asked->options)) {
        return asked->options.skip_missing ||
               sb_fail(error,
                       "no picture \"%.256s\" was uploaded, and a scene or setting sent over the "
                       "network may not name a file on the server",
                       name);
    }
    return read_beside_scene(asked, name, store, error);
}

/* Sprites */

static bool load_sprite(void *context, sb_sprite_request *sprite, sb_asset_store *store,
                        sb_error *error) {
    request asked = *(const request *)context;
    uint64_t *limit = &asked.options.pictures.max_pixels;
    *limit = *limit ? SB_MIN(*limit, SB_SPRITE_PIXELS_MAX) : SB_SPRITE_PIXELS_MAX;
    if (sprite->base64) {
        return sb_sprite_from_base64(sprite, *limit, error);
    }
    if (!sb_assets_named(sb_asset_store_list(store), sprite->name).count &&
        !load_pictures(&asked, sprite->name, sprite->settings, store, error)) {
        return false;
    }
    sb_list found = sb_assets_named(sb_asset_store_list(store), sprite->name);
    const sb_asset *file = found.items;
    if (found.count > 1 || (file && !file->picture.pixels)) {
        return sb_fail(error, "a sprite is one picture, which \"%.256s\" is not", sprite->name);
    }
    return !file || sb_sprite_from_image(&file->picture, sprite, error);
}

/* A Particle Designer file's texture. `import` prints a scene that may be saved anywhere, so that
 * one holds the picture itself where it has room. */
static bool find_texture(void *context, const char *name, sb_buffer *base64) {
    const request *asked = context;
    const sb_picture_reading *reading = &asked->options.pictures;
    if (sb_assets_named(asked->options.assets, name).count || asked->options.untrusted) {
        return sb_assets_named(asked->options.assets, name).count;
    }
    sb_buffer path = {0}, file = {0};
    struct stat about;
    const char *whole = path_beside_scene(asked, name, &path);
    bool found = stat(whole, &about) == 0 && S_ISREG(about.st_mode);
    if (!found && reading->before_reading) {
        reading->before_reading(reading->context, whole);
    }
    if (found && asked->import_only && sb_file_read(whole, SB_SCENE_MAX_BYTES / 2, &file, NULL)) {
        sb_sprite_to_base64(sb_buffer_bytes(&file), base64);
    }
    sb_buffer_free(&file);
    sb_buffer_free(&path);
    return found;
}

/* Cues' points */

/* Adds the picture to the store, and leaves `points` empty if it is missing. */
static bool make_picture_points(request *asked, const sb_points_request *wanted,
                                sb_asset_store *store, sb_buffer *points, sb_error *error) {
    if (!sb_assets_named(sb_asset_store_list(store), wanted->picture).count &&
        !load_pictures(asked, wanted->picture, wanted->settings, store, error)) {
        return false;
    }
    sb_list found = sb_assets_named(sb_asset_store_list(store), wanted->picture);
    const sb_asset *file = found.items;
    if (found.count > 1 || (file && !file->picture.pixels)) {
        return sb_fail(error, "a cue takes one picture, which \"%.256s\" is not", wanted->picture);
    }
    return !file || sb_shell_points_of_picture(&file->picture, points, error) ||
           (file->name[0] && sb_fail_within(error, "%.256s", file->name));
}

/* A text keeps the points that it has, whatever fonts are here. A picture's are made again, since
 * its file may be another by now. */
static bool load_points(void *context, const sb_points_request *wanted, sb_asset_store *store,
                        sb_error *error) {
    request *asked = context;
    const sb_asset *held = sb_assets_named(asked->options.assets, wanted->name).items;
    if (wanted->text && held) {
        return sb_asset_store_add(store, *held, error);
    }
    sb_buffer points = {0};
    bool done = wanted->text ? asked->options.skip_missing ||
                                   sb_shell_points_of_text(wanted->text, &points, error)
                             : make_picture_points(asked, wanted, store, &points, error);
    if (done && points.size) {
        char hash[SB_ASSET_HASH_DIGITS + 1];
        sb_bytes data = sb_buffer_bytes(&points);
        done = sb_asset_store_add(store, (sb_asset){wanted->name, sb_asset_hash(hash, data), data},
                                  error);
    }
    sb_buffer_free(&points);
    return done;
}

/* Includes, cue sheets and songs */

static size_t size_limit(const request *asked, sb_file_type type) {
    return type == SB_FILE_MUSIC  ? SB_MUSIC_MAX_BYTES
           : type == SB_FILE_CUES ? SB_MAX(SB_CUE_SHEET_MAX_BYTES, asked->options.max_bytes)
                                  : asked->options.max_bytes;
}

static bool decode_file(sb_file_request *file, sb_bytes data, sb_buffer *yaml, sb_error *error) {
    if (file->type != SB_FILE_CUES) {
        return file->type == SB_FILE_MUSIC || sb_text_file_decode(data, yaml, error);
    }
    sb_buffer text = {0};
    bool done =
        sb_text_file_decode(data, &text, error) &&
        sb_cue_sheet_convert(sb_buffer_bytes(&text), yaml, &file->warnings, file->arena, error);
    sb_buffer_free(&text);
    return done;
}

static bool add_file(const request *asked, sb_file_request *file, sb_asset asset,
                     sb_asset_store *store, sb_error *error) {
    size_t limit = size_limit(asked, file->type);
    if (!asset.data.size || asset.data.size > limit) {
        return asset.data.size ? sb_fail(error, "%.256s is longer than the limit of %zu bytes",
                                         file->name, limit)
                               : sb_fail(error, "%.256s is empty", file->name);
    }
    sb_buffer yaml = {0};
    bool done = decode_file(file, asset.data, &yaml, error) ||
                (error && !error->line && sb_fail_within(error, "%.256s", file->name));
    asset.yaml = sb_buffer_bytes(&yaml);
    asset.yaml_owner = NULL;
    done = done && sb_asset_store_add(store, asset, error);
    sb_buffer_free(&yaml);
    return done;
}

static const char *builtin_hint(sb_guess *guess) {
    for (size_t i = 0; i < sb_builtin_count(); i++) {
        sb_guess_offer(guess, sb_builtin_at(i)->name);
    }
    return sb_guess_hint(guess);
}

/* Offers the names in the folder of `path` for the last part of it. */
static bool fail_missing(const sb_file_request *file, const char *path, sb_error *error) {
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    sb_guess guess = {.word = slash ? slash + 1 : path};
    for (int i = 0; i < count; i++) {
        sb_guess_offer(&guess, entries[i]->d_name);
    }
    bool is_scene = file->type == SB_FILE_SCENE;
    sb_fail(error, "no file%s is named \"%.256s\"%s", is_scene ? " or built-in scene" : "",
            file->name, is_scene ? builtin_hint(&guess) : sb_guess_hint(&guess));
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    return false;
}

static bool read_file(const request *asked, sb_file_request *file, const char *path,
                      sb_asset_store *store, sb_error *error) {
    const sb_picture_reading *reading = &asked->options.pictures;
    struct stat about;
    bool is_missing = stat(path, &about) != 0 && errno == ENOENT;
    if (is_missing && asked->options.skip_missing && file->type != SB_FILE_SCENE) {
        return true;
    }
    if (reading->before_reading) {
        reading->before_reading(reading->context, path);
    }
    if (is_missing) {
        return file->type == SB_FILE_MUSIC || fail_missing(file, path, error);
    }
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) { /* A pipe would never end. */
        return sb_fail(error, "%.256s is not a regular file", file->name);
    }
    sb_buffer data = {0};
    char hash[SB_ASSET_HASH_DIGITS + 1];
    bool done = sb_file_read(path, size_limit(asked, file->type), &data, error);
    sb_bytes bytes = sb_buffer_bytes(&data);
    done = done && add_file(asked, file, (sb_asset){file->name, sb_asset_hash(hash, bytes), bytes},
                            store, error);
    sb_buffer_free(&data);
    return done;
}

static bool load_file(void *context, sb_file_request *file, sb_asset_store *store,
                      sb_error *error) {
    const request *asked = context;
    sb_list held = sb_assets_named(asked->options.assets, file->name);
    if (held.count) {
        return add_file(asked, file, *(const sb_asset *)held.items, store, error);
    }
    /* An include is read before the settings, and none can name one. */
    if (is_untrusted(file->name, file->settings, &asked->options)) {
        return file->type == SB_FILE_MUSIC ||
               sb_fail(error,
                       "no file \"%.256s\" was uploaded, and a scene or setting sent over the "
                       "network may not name a file on the server%s",
                       file->name,
                       file->type == SB_FILE_SCENE ? builtin_hint(&(sb_guess){.word = file->name})
                                                   : "");
    }
    sb_buffer path = {0};
    const char *whole = path_beside_scene(asked, file->name, &path);
    bool done = path.failed ? sb_fail_memory(error) : read_file(asked, file, whole, store, error);
    sb_buffer_free(&path);
    return done;
}

/* Texts */

static sb_scene *compile(request *asked, sb_bytes yaml, sb_list warnings, sb_error *error) {
    const sb_scene_options *given = &asked->options;
    sb_scene_source source = {
        asked->name, yaml, {given->settings, given->setting_count}, given->assets};
    sb_compile_options options = {
        given->drop_unknown, given->max_depth, warnings,    load_pictures, asked,
        load_file,           load_points,      load_sprite, given->code};
    return sb_scene_compile(&source, &options, error);
}

static sb_scene *import_designer(request *asked, sb_bytes text, sb_error *error) {
    sb_buffer yaml = {0};
    sb_arena arena = {0};
    sb_list warnings = {0};
    sb_scene *scene = NULL;
    sb_designer_options options = {asked->options.max_depth, asked->flip, find_texture, asked};
    if (sb_designer_convert(text, options, &yaml, &warnings, &arena, error)) {
        asked->options.max_depth = SB_SCENE_MAX_DEPTH;
        scene = compile(asked, sb_buffer_bytes(&yaml), warnings, error);
        if (!scene) { /* A place in the converted text would mean nothing to the user. */
            sb_fail_locate(error, 0, 0);
        }
    }
    sb_buffer_free(&yaml);
    sb_arena_free(&arena);
    return scene;
}

/* A sheet on its own is a show over the bay, in the bay's words. */
static sb_scene *import_sheet(request *asked, sb_bytes text, sb_error *error) {
    sb_cue_sheet sheet = {0};
    sb_buffer yaml = {0};
    sb_scene *scene = NULL;
    sb_scene *bay =
        sb_cue_sheet_read(&sheet, text, error) ? sb_scene_builtin("bay", NULL, error) : NULL;
    bool written = bay && sb_cue_sheet_write_scene(&sheet, bay, &yaml, error);
    if (written && yaml.size > asked->options.max_bytes) {
        sb_fail(error,
                "as a scene this sheet has %zu bytes, and the limit is %zu; name it in a scene's "
                "\"cues\", where it may be longer",
                yaml.size, asked->options.max_bytes);
    } else if (written) {
        asked->options.max_depth = SB_SCENE_MAX_DEPTH;
        scene = compile(asked, sb_buffer_bytes(&yaml), sb_cue_sheet_warnings(&sheet), error);
        if (!scene && error) {
            sb_cue_sheet_locate(&sheet, error);
        }
    }
    sb_scene_release(bay);
    sb_buffer_free(&yaml);
    sb_cue_sheet_free(&sheet);
    return scene;
}

static sb_scene *read_text(request *asked, sb_bytes text, sb_error *error) {
    if (sb_designer_keys_recognise(text)) {
        return import_designer(asked, text, error);
    }
    if (sb_cue_sheet_recognise(asked->name, text)) {
        return import_sheet(asked, text, error);
    }
    if (asked->import_only) {
        sb_fail_at(error, 1, 1,
                   "this is not XML, so it is no .pex or .plist file; nor is it a cue sheet, "
                   "which has headings such as time,shell or is Audacity's labels");
        return NULL;
    }
    return compile(asked, text, (sb_list){0}, error);
}

static sb_scene *load(request *asked, sb_bytes raw, sb_error *error) {
    sb_buffer text = {0};
    sb_scene *scene = NULL;
    if (sb_shared_object_is_elf(raw)) {
        sb_fail(error, ONLY_FROM_A_COMMAND_LINE);
    } else if (raw.size > asked->options.max_bytes) {
        sb_fail(error, "a scene file is at most %zu bytes long, and this has %zu",
                asked->options.max_bytes, raw.size);
    } else if (sb_plist_is_binary(raw)) {
        scene = import_designer(asked, raw, error);
    } else if (sb_text_file_decode(raw, &text, error)) {
        scene = read_text(asked, sb_buffer_bytes(&text), error);
    }
    sb_buffer_free(&text);
    if (!scene && error && error->line) {
        sb_fail_within(error, "%s:%d:%d", asked->name, error->line, error->column);
    } else if (!scene) {
        sb_fail_within(error, "%s", asked->name);
    }
    return scene;
}

sb_scene *sb_scene_parse(const char *name, sb_bytes text, const sb_scene_options *options,
                         sb_error *error) {
    return load(&(request){name, with_defaults(options)}, text, error);
}

sb_scene *sb_scene_import(const char *name, sb_bytes text, bool flip, sb_error *error) {
    return load(&(request){name, with_defaults(NULL), .import_only = true, .flip = flip}, text,
                error);
}

/* Names */

bool sb_scene_is_file(const char *word) {
    return !sb_builtin_find(word) && (strpbrk(word, "./") || access(word, F_OK) == 0);
}

static sb_scene *fail_unknown(const char *name, const char *what, sb_error *error) {
    sb_guess guess = {.word = name};
    const char *hint = builtin_hint(&guess);
    sb_fail(error, "no %s is named \"%.256s\"%s", what, name,
            hint[0] ? hint : "; `skyburst scenes` lists them");
    return NULL;
}

sb_scene *sb_scene_builtin(const char *name, const sb_scene_options *options, sb_error *error) {
    const sb_builtin *builtin = sb_builtin_find(name);
    if (!builtin) {
        return fail_unknown(name, "built-in scene", error);
    }
    sb_scene_options full = with_defaults(options);
    full.max_bytes = SB_SCENE_MAX_BYTES; /* The limits are for other people's files. */
    full.max_depth = SB_SCENE_MAX_DEPTH;
    return sb_scene_parse(name, sb_text_bytes(builtin->yaml), &full, error);
}

static sb_scene *open_native(const char *path, sb_scene_options options, sb_error *error) {
    if (!options.runs_code) {
        sb_fail(error, "%s: " ONLY_FROM_A_COMMAND_LINE, path);
        return NULL;
    }
    options.code = sb_native_scene_load(path, error);
    options.max_bytes = SB_SCENE_MAX_BYTES;
    options.max_depth = SB_SCENE_MAX_DEPTH;
    sb_scene *scene = options.code
                          ? sb_scene_parse(path, sb_text_bytes(options.code->yaml), &options, error)
                          : NULL;
    sb_native_code_release(options.code);
    return scene;
}

sb_scene *sb_scene_open(const char *builtin_or_path, const sb_scene_options *options,
                        sb_error *error) {
    sb_scene_options full = with_defaults(options);
    if (full.untrusted || sb_builtin_find(builtin_or_path)) {
        return sb_scene_builtin(builtin_or_path, &full, error);
    }
    if (!sb_scene_is_file(builtin_or_path)) {
        return fail_unknown(builtin_or_path, "file or built-in scene", error);
    }
    if (sb_native_scene_is_named(builtin_or_path)) {
        return open_native(builtin_or_path, full, error);
    }
    sb_buffer file = {0};
    sb_scene *scene = NULL;
    if (sb_file_read(builtin_or_path, full.max_bytes, &file, error)) {
        scene = sb_scene_parse(builtin_or_path, sb_buffer_bytes(&file), &full, error);
    }
    sb_buffer_free(&file);
    return scene;
}
