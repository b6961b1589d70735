/* Loads a shared object from its bytes. The copy is private, so a compiler may write over the file
 * meanwhile, and each load has static variables of its own. Any thread may call. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    void *handle; /* For dlsym. */
    int file;
} sb_shared_object;

bool sb_shared_object_is_elf(sb_bytes bytes);

/* Whether all that its headers name is there. The system's loader would crash on one cut short. */
bool sb_shared_object_is_whole(sb_bytes bytes);

/* It runs the object's constructors. */
bool sb_shared_object_open(sb_shared_object *object, sb_bytes bytes, sb_error *error);
void sb_shared_object_close(sb_shared_object *object);
