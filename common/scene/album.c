#include "scene/album.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "scene/landscape.h"

/* The longest side that is kept, in pixels. A folder's pictures are all held at once. */
enum { SINGLE_SIDE = 1024, FOLDER_SIDE = 512 };

#define FILE_BYTES_MAX (512 * SB_MIB)
#define DEFAULT_PIXELS_MAX 200000000

typedef struct {
    sb_album *album;
    sb_arena *arena;
    uint64_t max_pixels;
    int longest_side;
} loader;

static bool make_room(loader *self, size_t count, sb_error *error) {
    *self->album = (sb_album){sb_arena_alloc(self->arena, count, sizeof(sb_image))};
    self->longest_side = count > 1 ? FOLDER_SIDE : SINGLE_SIDE;
    return self->album->pictures || sb_fail_memory(error);
}

static sb_image *add_blank(loader *self, int width, int height, sb_error *error) {
    sb_color *pixels = sb_arena_alloc(self->arena, (size_t)width * height, sizeof *pixels);
    if (!pixels) {
        sb_fail_memory(error);
        return NULL;
    }
    sb_image *picture = &self->album->pictures[self->album->count++];
    *picture = (sb_image){width, height, pixels};
    return picture;
}

static bool add_encoded(loader *self, sb_bytes file, sb_error *error) {
    sb_image decoded = {0}, *kept = NULL;
    if (sb_image_decode(file, self->longest_side, self->max_pixels, &decoded, error)) {
        kept = add_blank(self, decoded.width, decoded.height, error);
    }
    if (kept) {
        memcpy(kept->pixels, decoded.pixels, sizeof(sb_color) * kept->width * kept->height);
    }
    sb_image_free(&decoded);
    return kept;
}

static bool add_file(loader *self, const char *path, sb_error *error) {
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) { /* A pipe would never end. */
        return sb_fail(error, "%s is not a regular file", path);
    }
    sb_buffer file = {0};
    bool done =
        sb_file_read(path, FILE_BYTES_MAX, &file, error) &&
        (add_encoded(self, sb_buffer_bytes(&file), error) || sb_fail_within(error, "%s", path));
    sb_buffer_free(&file);
    return done;
}

static int is_picture(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' &&
           (sb_text_has_suffix(name, ".png") || sb_text_has_suffix(name, ".jpg") ||
            sb_text_has_suffix(name, ".jpeg"));
}

static bool add_entries(loader *self, const char *folder, struct dirent **entries, int count,
                        sb_error *error) {
    if (count < 1 || count > SB_ALBUM_PICTURES_MAX) {
        return sb_fail(error, "%s holds %d .png, .jpg or .jpeg files; a folder needs 1 to %d",
                       folder, count, SB_ALBUM_PICTURES_MAX);
    }
    bool done = make_room(self, count, error);
    for (int i = 0; done && i < count; i++) {
        sb_buffer path = {0};
        sb_buffer_printf(&path, "%s/%s", folder, entries[i]->d_name);
        done = path.failed ? sb_fail_memory(error) : add_file(self, sb_buffer_string(&path), error);
        sb_buffer_free(&path);
    }
    return done;
}

static bool add_folder(loader *self, const char *folder, sb_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_picture, versionsort);
    if (count < 0) {
        return sb_fail(error, "cannot read %s: %s", folder, strerror(errno));
    }
    bool done = add_entries(self, folder, entries, count, error);
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    return done;
}

static bool add_landscape(loader *self, sb_error *error) {
    sb_image *canvas = add_blank(self, 400, 300, error);
    if (canvas) {
        sb_landscape_paint(canvas);
    }
    return canvas;
}

bool sb_album_load(sb_album *album, const char *path, const sb_scene_options *options,
                   sb_arena *arena, sb_error *error) {
    loader self = {album, arena, options->max_pixels ? options->max_pixels : DEFAULT_PIXELS_MAX};
    if (options->picture.size) {
        return make_room(&self, 1, error) && add_encoded(&self, options->picture, error);
    }
    if (!path[0]) {
        return make_room(&self, 1, error) && add_landscape(&self, error);
    }
    if (options->untrusted) {
        return sb_fail(error, "a scene sent over the network may not name a file; "
                              "upload the picture instead");
    }
    struct stat about;
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode)) {
        return add_folder(&self, path, error);
    }
    return make_room(&self, 1, error) && add_file(&self, path, error);
}
