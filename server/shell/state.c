#include "shell/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "core/engine.h"

#define AFTER_CHANGE_NS (250 * SB_MILLISECOND)

typedef struct {
    sb_extension extension;
    sb_server *server;
    const char *folder;
    DIR *listing; /* Holds the lock. */
    uint64_t interval_ns;
    sb_ring slots;
} keeper;

/* One file. It outlives its room while a save is under way, so a new room of the same name cannot
 * race that save. */
typedef struct {
    sb_ring link;
    keeper *keeper;
    sb_room *room;
    uint64_t due_ns;
    bool saving, failing;
    bool is_last;     /* The save under way, or the one before, began after the clocks stopped. */
    bool untouchable; /* The file is a damaged save that could not be moved. */
    char path[];
} slot;

static slot *find_slot(keeper *self, const char *name) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s.save", self->folder, name);
    SB_EACH(slot, each, &self->slots, link) {
        if (strcmp(each->path, path) == 0) {
            return each;
        }
    }
    slot *made = sb_alloc(1, sizeof *made + (size_t)length + 1);
    if (made) {
        made->keeper = self;
        made->due_ns = SB_NEVER;
        memcpy(made->path, path, strlen(path));
        sb_ring_insert(&self->slots, &made->link);
    }
    return made;
}

static void free_slot(slot *file) {
    sb_ring_remove(&file->link);
    sb_free(file);
}

static void remove_if_unused(slot *file) {
    if (!file->room && !file->saving && !file->untouchable) {
        unlink(file->path);
        free_slot(file);
    }
}

static void on_room_changed(sb_extension *extension, sb_room *room) {
    keeper *self = (keeper *)extension;
    slot *file = sb_engine_runs(room) ? find_slot(self, room->name) : NULL;
    if (file) {
        file->room = room;
        file->is_last = false;
        file->due_ns = SB_MIN(file->due_ns, self->server->now_ns + AFTER_CHANGE_NS);
    }
}

static void on_room_closed(sb_extension *extension, sb_room *room) {
    SB_EACH(slot, file, &((keeper *)extension)->slots, link) {
        if (file->room == room) {
            file->room = NULL;
            remove_if_unused(file);
        }
    }
}

static bool write_save(void *context, sb_bytes save, sb_error *error) {
    return sb_file_write(((const slot *)context)->path, save, error);
}

static void on_saved(void *context, sb_room *room, sb_buffer *save, const sb_error *error) {
    (void)save;
    slot *file = context;
    if (error && !room->closed && (!file->failing || file->is_last)) {
        sb_log(SB_LOG_ERROR, "room %s is not saved, and its last save stays: %s", room->name,
               error->message);
    } else if (!error && file->failing) {
        sb_log(SB_LOG_INFO, "room %s is saved again", room->name);
    }
    file->failing = error != NULL;
    file->saving = false;
    remove_if_unused(file);
}

static void begin_save(slot *file) {
    if (file->room && !file->saving && !file->untouchable) {
        file->due_ns = file->keeper->server->now_ns + file->keeper->interval_ns;
        file->is_last = file->keeper->server->stopping;
        file->saving = sb_engine_save(file->room, (sb_saver){write_save, on_saved, file});
    }
}

/* One room at a time, since a save needs memory for a copy of its world. */
static uint64_t on_poll(sb_extension *extension) {
    keeper *self = (keeper *)extension;
    slot *next = NULL;
    SB_EACH(slot, file, &self->slots, link) {
        if (file->saving) {
            return SB_NEVER;
        }
        if (file->room && !file->untouchable && !file->is_last &&
            (!next || file->due_ns < next->due_ns)) {
            next = file;
        }
    }
    if (next && (self->server->stopping || self->server->now_ns >= next->due_ns)) {
        begin_save(next);
    }
    return next ? next->due_ns : SB_NEVER;
}

static bool on_stop(sb_extension *extension) {
    SB_EACH(slot, file, &((keeper *)extension)->slots, link) {
        if (file->saving || (file->room && !file->untouchable && !file->is_last)) {
            return false;
        }
    }
    /* A restore that is still under way refers to its slot. */
    return !((keeper *)extension)->server->errand_count;
}

static void on_free(sb_extension *extension) {
    keeper *self = (keeper *)extension;
    SB_EACH(slot, file, &self->slots, link) {
        free_slot(file);
    }
    closedir(self->listing);
    sb_free(self);
}

static void set_aside(slot *file, const sb_error *why) {
    char aside[PATH_MAX + 32];
    unsigned number = 0;
    do {
        snprintf(aside, sizeof aside, "%s.damaged-%u", file->path, ++number);
    } while (access(aside, F_OK) == 0);
    if (rename(file->path, aside) == 0) {
        sb_log(SB_LOG_ERROR, "cannot restore %s: %s; it is kept as %s", file->path, why->message,
               aside);
        free_slot(file);
        return;
    }
    file->untouchable = true;
    sb_log(SB_LOG_ERROR,
           "cannot restore %s: %s; it cannot be moved (%s), so this room is not saved", file->path,
           why->message, strerror(errno));
}

static void on_restored(void *context, sb_room *room, const sb_error *error) {
    if (error && !room->closed) {
        set_aside(context, error);
    }
}

static bool restore(keeper *self, const char *name, sb_error *error) {
    slot *file = find_slot(self, name);
    if (!file) {
        return sb_fail_memory(error);
    }
    sb_buffer save = {0};
    bool begun =
        sb_file_read(file->path, SIZE_MAX, &save, error) &&
        sb_engine_restore(self->server, name, &save, (sb_completion){on_restored, file}, error);
    sb_buffer_free(&save);
    return begun || sb_fail_within(error, "cannot restore the room %s", name);
}

static bool restore_all(keeper *self, sb_error *error) {
    for (const struct dirent *entry; (entry = readdir(self->listing));) {
        char name[sizeof entry->d_name];
        snprintf(name, sizeof name, "%s", entry->d_name);
        char *ending = strrchr(name, '.');
        if (ending && strncmp(name, ".skyburst-", 10) == 0 && strcmp(ending, ".part") == 0) {
            unlinkat(dirfd(self->listing), name, 0); /* A save that was cut off. */
        } else if (ending && strcmp(ending, ".save") == 0) {
            *ending = 0;
            if (sb_room_name_check(name, NULL) && !restore(self, name, error)) {
                return false;
            }
        }
    }
    return true;
}

static void make_folders(const char *folder) {
    char path[PATH_MAX];
    for (size_t i = 1; folder[0] && folder[i - 1] && i < sizeof path; i++) {
        if (folder[i] == '/' || !folder[i]) {
            snprintf(path, sizeof path, "%.*s", (int)i, folder);
            mkdir(path, 0777);
        }
    }
}

static DIR *open_folder(const char *folder, sb_error *error) {
    make_folders(folder);
    DIR *listing = access(folder, W_OK) == 0 ? opendir(folder) : NULL;
    if (!listing) {
        sb_fail(error, "cannot keep state in %s: %s", folder, strerror(errno));
    } else if (flock(dirfd(listing), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        sb_fail(error, "another server keeps its state in %s", folder);
        closedir(listing);
        return NULL;
    }
    return listing;
}

bool sb_state_start(sb_server *server, const char *folder, double interval_seconds,
                    sb_error *error) {
    keeper *self = sb_alloc(1, sizeof *self);
    if (!self) {
        return sb_fail_memory(error);
    }
    *self = (keeper){.extension = {.room_changed = on_room_changed,
                                   .room_closed = on_room_closed,
                                   .poll = on_poll,
                                   .stop = on_stop,
                                   .free = on_free},
                     .server = server,
                     .folder = folder,
                     .listing = open_folder(folder, error),
                     .interval_ns = (uint64_t)(interval_seconds * SB_SECOND)};
    if (!self->listing) {
        sb_free(self);
        return false;
    }
    sb_ring_init(&self->slots);
    sb_server_extend(server, &self->extension);
    return restore_all(self, error);
}
