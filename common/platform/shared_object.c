#include "platform/shared_object.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATH_BYTES = 48 };

/* An object's own functions come first, or its `step` would be the C library's. The sanitizers,
 * which must come first themselves, forbid that. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define BINDING RTLD_NOW
#else
#define BINDING (RTLD_NOW | RTLD_DEEPBIND)
#endif

bool sb_shared_object_is_elf(sb_bytes bytes) {
    return bytes.size >= SELFMAG && !memcmp(bytes.data, ELFMAG, SELFMAG);
}

static bool holds(sb_bytes bytes, uint64_t offset, uint64_t size) {
    return offset <= bytes.size && size <= bytes.size - offset;
}

static bool take(sb_bytes bytes, uint64_t table, size_t index, void *entry, size_t size) {
    bool is_there = holds(bytes, table, (index + 1) * size);
    if (is_there) {
        memcpy(entry, bytes.data + table + index * size, size);
    }
    return is_there;
}

/* The table of sections ends the file. A linker that sets the size first leaves zeros there. */
bool sb_shared_object_is_whole(sb_bytes bytes) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    ElfW(Shdr) section;
    if (!take(bytes, 0, 0, &header, sizeof header)) {
        return false;
    }
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!take(bytes, header.e_phoff, i, &segment, sizeof segment) ||
            !holds(bytes, segment.p_offset, segment.p_filesz)) {
            return false;
        }
    }
    for (size_t i = 1; i < header.e_shnum; i++) {
        if (!take(bytes, header.e_shoff, i, &section, sizeof section) || !section.sh_type) {
            return false;
        }
    }
    return true;
}

/* With the process's number, where a debugger can read it too. */
static const char *path_of(int file, char path[PATH_BYTES]) {
    char process[16] = "self";
    ssize_t length = readlink("/proc/self", process, sizeof process - 1);
    snprintf(path, PATH_BYTES, "/proc/%.*s/fd/%d", length > 0 ? (int)length : 4, process, file);
    return path;
}

bool sb_shared_object_open(sb_shared_object *object, sb_bytes bytes, sb_error *error) {
    if (!sb_shared_object_is_elf(bytes) || !sb_shared_object_is_whole(bytes)) {
        return sb_fail(
            error, "it is no shared object, or is not yet whole; build it with cc -shared -fPIC");
    }
    char path[PATH_BYTES];
    *object = (sb_shared_object){.file = memfd_create("scene", MFD_CLOEXEC)};
    if (object->file < 0 || write(object->file, bytes.data, bytes.size) != (ssize_t)bytes.size) {
        sb_fail(error, "cannot copy it: %s", strerror(errno));
    } else if (!(object->handle = dlopen(path_of(object->file, path), BINDING))) {
        const char *why = dlerror();
        size_t length = strlen(path);
        sb_fail(error, "it does not load: %s",
                strncmp(why, path, length) ? why : why + length + strlen(": "));
    }
    if (!object->handle && object->file >= 0) {
        close(object->file);
    }
    return object->handle;
}

/* The loader knows an object by its path. So one that cannot be unloaded, as some of C++ cannot,
 * keeps its descriptor, or the next load with that number would be given the old code. */
void sb_shared_object_close(sb_shared_object *object) {
    char path[PATH_BYTES];
    dlclose(object->handle);
    if (!dlopen(path_of(object->file, path), RTLD_NOW | RTLD_NOLOAD)) {
        close(object->file);
    }
}
