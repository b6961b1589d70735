/* A recipe's bytes: origin, temporary and remote (a byte each), scene, declared, source, picture, a
 * count (u32), then each key and value. Each of those fields is a u32 length and that many bytes; a
 * text's last is NUL. */
#include "core/recipe.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

enum { MOST_SETTINGS = 256 };

typedef struct {
    sb_recipe recipe; /* Points into `bytes` and `settings`. */
    unsigned references;
    sb_buffer bytes;
    sb_setting *settings;
} recipe_copy;

static void put_bytes(sb_buffer *out, sb_bytes bytes) {
    sb_buffer_u32(out, (uint32_t)bytes.size);
    sb_buffer_append(out, bytes.data, bytes.size);
}

static void put_text(sb_buffer *out, const char *text) {
    text = text ? text : "";
    put_bytes(out, (sb_bytes){(const uint8_t *)text, strlen(text) + 1});
}

static sb_bytes take_bytes(sb_cursor *cursor) {
    size_t size = sb_cursor_u32(cursor);
    const uint8_t *data = size ? sb_cursor_take(cursor, size) : NULL;
    return (sb_bytes){data, data ? size : 0};
}

static const char *take_text(sb_cursor *cursor) {
    sb_bytes bytes = take_bytes(cursor);
    cursor->failed |= !bytes.size || bytes.data[bytes.size - 1];
    return cursor->failed ? "" : (const char *)bytes.data;
}

static bool unpack(recipe_copy *copy, sb_error *error) {
    sb_recipe *recipe = &copy->recipe;
    sb_cursor cursor = {sb_buffer_bytes(&copy->bytes)};
    unsigned origin = sb_cursor_u8(&cursor);
    recipe->origin = (sb_recipe_origin)SB_MIN(origin, SB_FROM_UPLOAD);
    recipe->temporary = sb_cursor_u8(&cursor);
    recipe->remote = sb_cursor_u8(&cursor);
    recipe->scene = take_text(&cursor);
    recipe->declared = take_text(&cursor);
    recipe->source = take_bytes(&cursor);
    recipe->picture = take_bytes(&cursor);
    size_t count = sb_cursor_u32(&cursor);
    if (count > MOST_SETTINGS) {
        return sb_fail(error, "a room has at most %d settings", MOST_SETTINGS);
    }
    copy->settings = sb_alloc(count, sizeof *copy->settings);
    if (!copy->settings) {
        return sb_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        copy->settings[i].key = take_text(&cursor);
        copy->settings[i].value = take_text(&cursor);
    }
    recipe->settings = (sb_list){copy->settings, count};
    return (!cursor.failed && origin <= SB_FROM_UPLOAD) ||
           sb_fail(error, "the room's description is damaged");
}

/* Takes over `bytes`. */
static sb_recipe *adopt(sb_buffer *bytes, sb_error *error) {
    recipe_copy *copy = bytes->failed ? NULL : sb_alloc(1, sizeof *copy);
    if (!copy) {
        sb_buffer_free(bytes);
        sb_fail_memory(error);
        return NULL;
    }
    *copy = (recipe_copy){.references = 1, .bytes = *bytes};
    if (!unpack(copy, error)) {
        sb_recipe_release(&copy->recipe);
        return NULL;
    }
    return &copy->recipe;
}

sb_recipe *sb_recipe_read(sb_bytes bytes, sb_error *error) {
    sb_buffer copy = {0};
    sb_buffer_append(&copy, bytes.data, bytes.size);
    return adopt(&copy, error);
}

sb_recipe *sb_recipe_copy(const sb_recipe *recipe, sb_error *error) {
    sb_buffer out = {0};
    sb_buffer_u8(&out, (uint8_t)recipe->origin);
    sb_buffer_u8(&out, recipe->temporary);
    sb_buffer_u8(&out, recipe->remote);
    put_text(&out, recipe->scene);
    put_text(&out, recipe->declared);
    put_bytes(&out, recipe->source);
    put_bytes(&out, recipe->picture);
    sb_buffer_u32(&out, (uint32_t)recipe->settings.count);
    const sb_setting *settings = recipe->settings.items;
    for (size_t i = 0; i < recipe->settings.count; i++) {
        put_text(&out, settings[i].key);
        put_text(&out, settings[i].value);
    }
    return adopt(&out, error);
}

sb_bytes sb_recipe_bytes(const sb_recipe *copy) {
    return sb_buffer_bytes(&((const recipe_copy *)copy)->bytes);
}

sb_recipe *sb_recipe_retain(sb_recipe *copy) {
    ((recipe_copy *)copy)->references++;
    return copy;
}

void sb_recipe_release(sb_recipe *copy) {
    recipe_copy *whole = (recipe_copy *)copy;
    if (whole && --whole->references == 0) {
        sb_buffer_free(&whole->bytes);
        sb_free(whole->settings);
        sb_free(whole);
    }
}

/* Cuts `text` at the first `separator` and returns the rest, or NULL. */
static char *cut(char *text, char separator) {
    char *found = strchr(text, separator);
    if (found) {
        *found++ = 0;
    }
    return found;
}

static sb_recipe *parse_words(char *words, char name[], size_t capacity, sb_error *error) {
    char *rest = cut(words, ','), *scene = cut(words, '=');
    if (!scene || !scene[0]) {
        sb_fail(error, "expected NAME=SCENE[,KEY=VALUE]...");
        return NULL;
    }
    snprintf(name, capacity, "%s", words);
    sb_setting settings[MOST_SETTINGS + 1];
    size_t count = 0;
    for (char *key = rest; key && count < SB_COUNT(settings); key = rest) {
        rest = cut(key, ',');
        settings[count] = (sb_setting){key, cut(key, '=')};
        if (!settings[count++].value) {
            sb_fail(error, "expected KEY=VALUE, not \"%s\"", key);
            return NULL;
        }
    }
    sb_recipe_origin origin = sb_builtin_find(scene) ? SB_FROM_BUILTIN : SB_FROM_FILE;
    return sb_recipe_copy(&(sb_recipe){origin, scene, scene, .settings = {settings, count}}, error);
}

sb_recipe *sb_recipe_parse(const char *text, char name[], size_t capacity, sb_error *error) {
    char *words = sb_strdup(text);
    if (!words) {
        sb_fail_memory(error);
        return NULL;
    }
    sb_recipe *recipe = parse_words(words, name, capacity, error);
    sb_free(words);
    return recipe;
}

const char *sb_recipe_setting(sb_list settings, const char *key) {
    const sb_setting *items = settings.items;
    for (size_t i = settings.count; i-- > 0;) {
        if (strcmp(items[i].key, key) == 0) {
            return items[i].value;
        }
    }
    return NULL;
}

bool sb_recipe_is_room_key(const char *key) {
    return strcmp(key, "seed") == 0 || strcmp(key, "max-particles") == 0;
}

bool sb_recipe_world_options(const sb_recipe *recipe, const sb_limits *limits,
                             sb_world_options *options, sb_error *error) {
    const char *seed = sb_recipe_setting(recipe->settings, "seed");
    const char *most = sb_recipe_setting(recipe->settings, "max-particles");
    uint64_t max_particles = options->max_particles;
    if (seed && !sb_text_unsigned(seed, &options->seed)) {
        return sb_fail(error, "seed takes a whole number from 0 to 2^64 - 1, not \"%s\"", seed);
    }
    if (most &&
        (!sb_text_unsigned(most, &max_particles) || max_particles > (uint64_t)limits->particles)) {
        return sb_fail(error,
                       "max-particles takes a whole number from 0 to %" PRId64
                       " (--max-particles), not \"%s\"",
                       limits->particles, most);
    }
    options->max_particles = (size_t)max_particles;
    return true;
}

/* With the settings from `first` on. */
static sb_scene *load_with(const sb_recipe *recipe, const char *yaml, size_t first,
                           bool drop_unknown, const sb_limits *limits, sb_error *error) {
    sb_setting settings[MOST_SETTINGS];
    sb_scene_options options = {.settings = settings,
                                .untrusted = recipe->remote,
                                .drop_unknown = drop_unknown,
                                .picture = recipe->picture,
                                .max_bytes = (size_t)limits->scene_bytes,
                                .max_depth = (size_t)limits->scene_depth,
                                .max_pixels = (uint64_t)limits->picture_megapixels * 1000000};
    const sb_setting *given = recipe->settings.items;
    for (size_t i = first; i < recipe->settings.count; i++) {
        if (!sb_recipe_is_room_key(given[i].key)) {
            settings[options.setting_count++] = given[i];
        }
    }
    if (yaml || recipe->origin == SB_FROM_UPLOAD) {
        sb_bytes text = yaml ? sb_text_bytes(yaml) : recipe->source;
        return sb_scene_parse(recipe->scene, text, &options, error);
    }
    if (recipe->origin == SB_FROM_BUILTIN) {
        return sb_scene_builtin(recipe->scene, &options, error);
    }
    if (!recipe->remote) {
        return sb_scene_open(recipe->scene, &options, error);
    }
    sb_buffer text = {0};
    bool found = sb_file_read(recipe->scene, options.max_bytes, &text, error);
    sb_scene *scene =
        found ? sb_scene_parse(recipe->scene, sb_buffer_bytes(&text), &options, error) : NULL;
    sb_buffer_free(&text);
    return scene;
}

static const sb_setting_label *find_label(const sb_stage *stage, const char *key) {
    const sb_setting_label *labels = stage->settings.items;
    for (size_t i = 0; i < stage->settings.count; i++) {
        if (strcmp(labels[i].name, key) == 0) {
            return &labels[i];
        }
    }
    return NULL;
}

static bool has_setting(const sb_stage *stage, const char *key) {
    return find_label(stage, key) || sb_recipe_is_room_key(key) || strcmp(key, "rate") == 0;
}

bool sb_recipe_may_name_file(const sb_stage *stage, sb_setting setting) {
    const sb_setting_label *label = find_label(stage, setting.key);
    if (!label) {
        return !has_setting(stage, setting.key);
    }
    return label->type == SB_SETTING_TEXT && !label->choices.count &&
           strcmp(label->value, setting.value) != 0;
}

sb_scene *sb_recipe_load(const sb_recipe *recipe, const char *yaml, size_t stale,
                         const sb_limits *limits, sb_error *error) {
    sb_scene *scene = load_with(recipe, yaml, 0, stale > 0, limits, error);
    const sb_setting *given = recipe->settings.items;
    for (size_t i = stale; scene && stale && i < recipe->settings.count; i++) {
        if (!has_setting(sb_scene_stage(scene), given[i].key)) {
            /* Has the reader say what is wrong with the new setting. */
            sb_scene *strict = load_with(recipe, yaml, stale, false, limits, error);
            sb_scene_release(strict ? strict : scene);
            return strict ? scene : NULL;
        }
    }
    return scene;
}
