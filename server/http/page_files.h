/* The page's files, which are compiled in, as they are served: under the base path, compressed,
 * and with a tag for caches. A worker prepares them when they are first asked for. Network thread
 * only. */
#pragma once

#include "context/server.h"

typedef struct {
    const char *name, *type;
    sb_bytes plain;
    sb_buffer gzipped;
    char tag[17]; /* Follows from the contents. */
} sb_page_file;

/* Zeroed but for its base path, it is ready for use. It must last until the server is done. */
typedef struct {
    const char *base_path; /* Borrowed; "" or /PREFIX. */
    sb_background_task task;
    bool is_being_made;
    sb_page_file *files;
    sb_buffer index, schema;
} sb_page_files;

/* False while they are being prepared, and where memory ran out. Otherwise sets `found`, to NULL if
 * there is no such file. */
bool sb_page_files_find(sb_page_files *page, sb_server *server, const char *name,
                        const sb_page_file **found);
void sb_page_files_free(sb_page_files *page);
