#include "assets/native_scene.h"

#include <dlfcn.h>
#include <math.h>

#include "assets/picture_files.h"
#include "base/memory.h"
#include "base/text.h"
#include "platform/file.h"
#include "platform/shared_object.h"

#define FAR 1e6

enum { SHAPES_MAX = 256, DESCRIPTION_BYTES = 256 };

/* The rules of sb_kind, in its order. */
static const char classic_kinds[] =
    "time: ticks\n"
    "edges: remove\n"
    "kinds:\n"
    "  streamer: {}\n"
    "  ballistic: {gravity: [0, 1]}\n"
    "  firework:\n"
    "    gravity: [0, 1]\n"
    "    essential: true\n"
    "    on_death:\n"
    "      count: 50\n"
    "      event: burst\n"
    "      generators: [velocity: [-3..3, -3..3], lifetime: 2..10, hue: {shared: true}]\n";

typedef struct {
    sb_native_code code; /* First: it is freed as the whole. */
    sb_shared_object object;
    sb_buffer yaml;
} loaded;

/* ---- Its text ---- */

typedef struct {
    sb_native_scenery scenery;
    sb_buffer *out;
    size_t count;
    size_t misplaced; /* The first shape with a corner out of range, from 1. */
} scenery_writer;

static void write_shape(sb_native_scenery *scenery, const char *shape, const double at[4],
                        sb_color color) {
    scenery_writer *writer = SB_CONTAINER(scenery, scenery_writer, scenery);
    bool is_line = !strcmp(shape, "line");
    if (++writer->count > SHAPES_MAX) {
        return;
    }
    for (int i = 0; i < 4 && !writer->misplaced; i++) {
        writer->misplaced = fabs(at[i]) <= FAR ? 0 : writer->count;
    }
    sb_buffer_printf(
        writer->out,
        "    - {shape: %s, %s[%.9g, %.9g], %s[%.9g, %.9g]%s, color: [%d, %d, %d, %d]}\n", shape,
        is_line ? "points: [" : "from: ", at[0], at[1], is_line ? "" : "to: ", at[2], at[3],
        is_line ? "]" : "", color.r, color.g, color.b, color.a);
}

static void rect(sb_native_scenery *scenery, double x0, double y0, double x1, double y1,
                 sb_color color) {
    write_shape(scenery, "rect", (double[]){x0, y0, x1, y1}, color);
}

static void ellipse(sb_native_scenery *scenery, double x0, double y0, double x1, double y1,
                    sb_color color) {
    write_shape(scenery, "ellipse", (double[]){x0, y0, x1, y1}, color);
}

static void line(sb_native_scenery *scenery, double x0, double y0, double x1, double y1,
                 sb_color color) {
    write_shape(scenery, "line", (double[]){x0, y0, x1, y1}, color);
}

static bool write_scenery(const sb_native_scene *scene, sb_buffer *out, sb_error *error) {
    scenery_writer writer = {{rect, ellipse, line}, out};
    sb_buffer_text(out, "look:\n  backdrop:\n");
    scene->draw(&writer.scenery);
    if (writer.misplaced) {
        return sb_fail(
            error, "shape %zu of its \"draw\" has a corner that is not a number from %.0f to %.0f",
            writer.misplaced, -FAR, FAR);
    }
    return writer.count <= SHAPES_MAX ||
           sb_fail(error, "its \"draw\" makes %zu shapes, and the limit is %d", writer.count,
                   SHAPES_MAX);
}

/* It is printable, and so needs no escapes. */
static void write_quoted(const char *text, sb_buffer *out) {
    sb_buffer_text(out, "'");
    for (; *text; text++) {
        sb_buffer_printf(out, *text == '\'' ? "'%c" : "%c", *text);
    }
    sb_buffer_text(out, "'\n");
}

static bool write_number(const char *key, double value, double most, sb_buffer *out,
                         sb_error *error) {
    if (value != 0) {
        sb_buffer_printf(out, "%s: %.9g\n", key, value);
    }
    return value == 0 || (value >= 1 && value <= most) ||
           sb_fail(error, "its \"%s\" must be from 1 to %.0f, not %g", key, most, value);
}

/* The file's hash is in it, so that a new build is an edit even where only the code has changed. */
static bool write_text(const sb_native_scene *scene, sb_bytes file, sb_buffer *out,
                       sb_error *error) {
    char hash[SB_ASSET_HASH_DIGITS + 1], description[DESCRIPTION_BYTES + 1];
    sb_buffer_printf(
        out,
        "# A scene in C, whose code is not in this text: applying the text leaves the code out.\n"
        "# SHA-256 %s\nversion: 1\n",
        sb_asset_hash(hash, file));
    if (scene->description) {
        sb_text_printable(description, sizeof description, sb_text_bytes(scene->description));
        sb_buffer_text(out, "description: ");
        write_quoted(description, out);
    }
    if (!write_number("width", scene->width, FAR, out, error) ||
        !write_number("height", scene->height, FAR, out, error) ||
        !write_number("rate", scene->rate, 1000, out, error)) {
        return false;
    }
    sb_buffer_text(out, classic_kinds);
    if (scene->on_move || scene->on_press || scene->on_hold) {
        sb_buffer_text(out, "tools:\n  play: {}\n");
    }
    return !scene->draw || write_scenery(scene, out, error);
}

/* ---- Loading ---- */

static void unload(sb_native_code *code) {
    loaded *self = (loaded *)code;
    sb_shared_object_close(&self->object);
    sb_buffer_free(&self->yaml);
    sb_free(self);
}

/* Of another version's definition only the first member can be read. */
static bool check_definition(const sb_native_scene *scene, sb_error *error) {
    if (!scene) {
        return sb_fail(error, "it does not define \"const sb_native_scene skyburst_scene\"");
    }
    if (scene->version != SB_NATIVE_VERSION) {
        return sb_fail(error,
                       "it has version %u, and this release loads version %d; build it with this "
                       "release's skyburst.h and \".version = SB_NATIVE_VERSION\"",
                       scene->version, SB_NATIVE_VERSION);
    }
    return scene->tick || sb_fail(error, "its skyburst_scene has no \"tick\"");
}

static sb_native_code *load(sb_bytes file, sb_error *error) {
    loaded *self = sb_alloc(1, sizeof *self);
    if (!self) {
        sb_fail_memory(error);
        return NULL;
    }
    if (!sb_shared_object_open(&self->object, file, error)) {
        sb_free(self);
        return NULL;
    }
    const sb_native_scene *scene = dlsym(self->object.handle, "skyburst_scene");
    bool done = check_definition(scene, error) && write_text(scene, file, &self->yaml, error);
    self->code = (sb_native_code){1, scene, sb_buffer_string(&self->yaml), unload};
    if (done && (!self->yaml.failed || sb_fail_memory(error))) {
        return &self->code;
    }
    unload(&self->code);
    return NULL;
}

bool sb_native_scene_is_named(const char *path) {
    return sb_text_has_suffix(path, ".so");
}

sb_native_code *sb_native_scene_load(const char *path, sb_error *error) {
    sb_buffer file = {0};
    sb_native_code *code = NULL;
    if (sb_file_read(path, SB_NATIVE_MAX_BYTES, &file, error) &&
        !(code = load(sb_buffer_bytes(&file), error))) {
        sb_fail_within(error, "%s", path);
    }
    sb_buffer_free(&file);
    return code;
}
