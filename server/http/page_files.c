#include "http/page_files.h"

#include <inttypes.h>
#include <xxhash.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "reference/json_schema.h"

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

static const struct {
    const char *name;
    sb_bytes bytes;
} embedded[] = {
#if SKYBURST_WEB
#define EMBED(name, bytes) {name, {(const uint8_t *)(bytes), sizeof(bytes) - 1}},
#include "page.inc"
#endif
    {"schema.json"}, /* Written when the others are compressed. */
    {0},
};

static const char *type_of(const char *name) {
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},   {".svg", "image/svg+xml"},
        {".wasm", "application/wasm"},         {".json", "application/json"},
    };
    for (size_t i = 0; i < SB_COUNT(types); i++) {
        if (sb_text_has_suffix(name, types[i].suffix)) {
            return types[i].type;
        }
    }
    return "application/octet-stream";
}

/* The page's attributes name its files from the root, and its script takes the prefix from its own
 * address. */
static void add_base_path(const char *html, const char *base_path, sb_buffer *out) {
    for (const char *found; (found = strstr(html, "=\"/")); html = found + 2) {
        sb_buffer_printf(out, "%.*s%s", (int)(found + 2 - html), html, base_path);
    }
    sb_buffer_text(out, html);
}

static bool compress_file(sb_page_file *file) {
    z_stream stream = {.next_in = file->plain.data, .avail_in = (uInt)file->plain.size};
    if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        return false;
    }
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    uint8_t *place = stream.next_out = sb_alloc(stream.avail_out, 1);
    bool done = place && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    sb_buffer_append(&file->gzipped, place, done ? stream.total_out : 0);
    deflateEnd(&stream);
    sb_free(place);
    return done && !file->gzipped.failed;
}

static void make(sb_background_task *task, sb_executor *executor) {
    (void)executor;
    sb_page_files *page = SB_CONTAINER(task, sb_page_files, task);
    bool done = (page->files = sb_alloc(SB_COUNT(embedded), sizeof *page->files));
    for (size_t i = 0; done && embedded[i].name; i++) {
        sb_page_file *file = &page->files[i];
        *file = (sb_page_file){embedded[i].name, type_of(embedded[i].name), embedded[i].bytes};
        if (!strcmp(file->name, "index.html")) {
            add_base_path((const char *)file->plain.data, page->base_path, &page->index);
            file->plain = sb_buffer_bytes(&page->index);
        } else if (!strcmp(file->name, "schema.json")) {
            sb_json_schema_write(&page->schema);
            file->plain = sb_buffer_bytes(&page->schema);
        }
        snprintf(file->tag, sizeof file->tag, "%016" PRIx64,
                 XXH3_64bits(file->plain.data, file->plain.size));
        done = !page->index.failed && !page->schema.failed && compress_file(file);
    }
    if (!done) {
        sb_page_files_free(page);
    }
}

static void finish(sb_background_task *task) {
    SB_CONTAINER(task, sb_page_files, task)->is_being_made = false;
}

bool sb_page_files_find(sb_page_files *page, sb_server *server, const char *name,
                        const sb_page_file **found) {
    size_t index = 0;
    while (embedded[index].name && strcmp(embedded[index].name, name) != 0) {
        index++;
    }
    *found = NULL;
    if (!embedded[index].name) {
        return true;
    }
    if (!page->is_being_made && !page->files && !server->stopping) {
        page->is_being_made = true;
        page->task =
            (sb_background_task){make, finish, .blocks = true, .job.deadline_ns = server->now_ns};
        sb_server_submit(server, &page->task);
    }
    if (page->is_being_made || !page->files) {
        return false;
    }
    *found = &page->files[index];
    return true;
}

void sb_page_files_free(sb_page_files *page) {
    for (sb_page_file *file = page->files; file && file->name; file++) {
        sb_buffer_free(&file->gzipped);
    }
    sb_buffer_free(&page->index);
    sb_buffer_free(&page->schema);
    sb_free(page->files);
    page->files = NULL;
}
