#include "scene/sheet.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

static sb_bytes trim(sb_bytes text) {
    while (text.size && isspace(text.data[0])) {
        text = (sb_bytes){text.data + 1, text.size - 1};
    }
    while (text.size && isspace(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

static bool is_binary(sb_bytes text) {
    return text.size >= 8 && memcmp(text.data, "bplist0", 7) == 0;
}

bool sb_sheet_recognise(sb_bytes text) {
    sb_bytes start = trim(text);
    return is_binary(text) || (start.size > 1 && start.data[0] == '<' && start.data[1] != '<');
}

#if SKYBURST_XML
#include <expat.h>

enum { MAX_KEYS = 256, MAX_KEY_BYTES = 128 };

typedef struct {
    XML_Parser parser;
    sb_sheet *sheet;
    sb_node *last;
    size_t depth, max_depth;
    int skipped_lines;
    sb_buffer text;          /* Of the innermost element. */
    char key[MAX_KEY_BYTES]; /* A plist's, until its value comes. */
    bool stopped, finished;
    sb_arena *arena;
    sb_error *error;
} reader;

static sb_node here(const reader *r) {
    return (sb_node){.line = (int)XML_GetCurrentLineNumber(r->parser) + r->skipped_lines,
                     .column = (int)XML_GetCurrentColumnNumber(r->parser) + 1};
}

static void stop(reader *r) {
    r->stopped = true;
    XML_StopParser(r->parser, XML_FALSE);
}

/* Places the error that is set, and ends the parse. */
static void refuse(reader *r) {
    sb_fail_locate(r->error, here(r).line, here(r).column);
    stop(r);
}

static bool add(reader *r, const char *key, sb_bytes value) {
    sb_node *root = &r->sheet->root;
    const sb_node *twin = sb_node_find(root, key);
    if (twin) {
        return sb_fail(r->error, "the key \"%s\" is repeated; it is also on line %d", key,
                       twin->line);
    }
    if (root->count == MAX_KEYS) {
        return sb_fail(r->error, "a file holds at most %d keys", MAX_KEYS);
    }
    sb_node *pair = sb_arena_alloc(r->arena, 2, sizeof *pair);
    if (!pair) {
        return sb_fail_memory(r->error);
    }
    pair[0] = pair[1] = here(r);
    pair[0].key = &pair[1];
    pair[0].text = sb_arena_text(r->arena, trim(value));
    pair[1].text = sb_arena_text(r->arena, sb_text_bytes(key));
    if (!pair[0].text || !pair[1].text) {
        return sb_fail_memory(r->error);
    }
    *(r->last ? &r->last->next : &root->first) = pair;
    r->last = pair;
    root->count++;
    return true;
}

static bool add_attributes(reader *r, const char *name, const char **attributes) {
    for (; *attributes; attributes += 2) {
        char key[MAX_KEY_BYTES];
        snprintf(key, sizeof key, "%s%s", name,
                 sb_name_equals(attributes[0], "value") ? "" : attributes[0]);
        if (!add(r, key, sb_text_bytes(attributes[1]))) {
            return false;
        }
    }
    return true;
}

static bool open_element(reader *r, const char *name, const char **attributes) {
    sb_buffer_clear(&r->text);
    if (++r->depth > r->max_depth) {
        return sb_fail(r->error, "nested deeper than the limit of %zu", r->max_depth);
    }
    if (r->depth == 1) {
        r->sheet->root = here(r);
        r->sheet->root.type = SB_NODE_MAP;
        r->sheet->is_plist = sb_name_equals(name, "plist");
        return r->sheet->is_plist || sb_name_equals(name, "particleEmitterConfig") ||
               sb_fail(r->error,
                       "<%.64s> is not Particle Designer's: a .pex starts with "
                       "<particleEmitterConfig> and a .plist with <plist>",
                       name);
    }
    return r->sheet->is_plist || add_attributes(r, name, attributes);
}

static bool close_plist_entry(reader *r, const char *name, sb_bytes text) {
    bool is_key = sb_name_equals(name, "key");
    if (is_key == (r->key[0] != 0)) {
        return is_key ? sb_fail(r->error, "the key \"%s\" has no value", r->key)
                      : sb_fail(r->error, "this <%.64s> has no <key> before it", name);
    }
    if (is_key) {
        sb_text_printable(r->key, sizeof r->key, text);
        return true;
    }
    if (sb_name_equals(name, "true") || sb_name_equals(name, "false")) {
        text = sb_text_bytes(sb_name_equals(name, "true") ? "1" : "0");
    }
    bool ok = add(r, r->key, text);
    r->key[0] = 0;
    return ok;
}

static bool close_element(reader *r, const char *name) {
    enum { DICT_DEPTH = 2 };
    if (r->text.failed) {
        return sb_fail_memory(r->error);
    }
    sb_bytes text = trim(sb_buffer_bytes(&r->text));
    r->depth--;
    r->text.size = 0;
    if (!r->sheet->is_plist) {
        return !r->depth || !text.size || add(r, name, text);
    }
    if (r->depth < DICT_DEPTH && r->key[0]) {
        return sb_fail(r->error, "the key \"%s\" has no value", r->key);
    }
    return r->depth != DICT_DEPTH || close_plist_entry(r, name, text);
}

static void on_start(void *user, const char *name, const char **attributes) {
    reader *r = user;
    if (!r->stopped && !open_element(r, name, attributes)) {
        refuse(r);
    }
}

/* Some tools leave junk after the root, so reading ends with it. */
static void on_end(void *user, const char *name) {
    reader *r = user;
    if (!r->stopped && !close_element(r, name)) {
        refuse(r);
    } else if (!r->stopped && !r->depth) {
        r->finished = true;
        stop(r);
    }
}

static void on_text(void *user, const char *text, int size) {
    sb_buffer_append(&((reader *)user)->text, text, (size_t)size);
}

static void on_doctype(void *user, const char *name, const char *system_id, const char *public_id,
                       int has_definitions) {
    (void)name, (void)system_id, (void)public_id;
    if (has_definitions) {
        sb_fail(((reader *)user)->error, "a DOCTYPE may not define entities or anything else");
        refuse(user);
    }
}

static bool read_xml(reader *r, sb_bytes text) {
    for (; text.size && isspace(text.data[0]); text = (sb_bytes){text.data + 1, text.size - 1}) {
        r->skipped_lines += text.data[0] == '\n';
    }
    /* The declaration may still name the UTF-16 that the text was decoded from. */
    r->parser = XML_ParserCreate(sb_text_is_utf8(text) ? "UTF-8" : NULL);
    if (!r->parser) {
        return sb_fail_memory(r->error);
    }
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, on_start, on_end);
    XML_SetCharacterDataHandler(r->parser, on_text);
    XML_SetStartDoctypeDeclHandler(r->parser, on_doctype);
    XML_Parse(r->parser, (const char *)text.data, (int)SB_MIN(text.size, INT32_MAX), XML_TRUE);
    if (!r->stopped) {
        enum XML_Error code = XML_GetErrorCode(r->parser);
        sb_fail_at(r->error, here(r).line, here(r).column, "bad XML: %s",
                   code == XML_ERROR_NO_ELEMENTS ? "the file is cut short" : XML_ErrorString(code));
    }
    XML_ParserFree(r->parser);
    sb_buffer_free(&r->text);
    return r->finished;
}
#endif

bool sb_sheet_read(sb_sheet *sheet, sb_bytes text, size_t max_depth, sb_arena *arena,
                   sb_error *error) {
    *sheet = (sb_sheet){0};
    if (is_binary(text)) {
        return sb_fail_at(error, 1, 1,
                          "this property list is binary; convert it with `plutil -convert xml1`");
    }
#if SKYBURST_XML
    return read_xml(
        &(reader){.sheet = sheet, .max_depth = max_depth, .arena = arena, .error = error}, text);
#else
    (void)max_depth, (void)arena;
    return sb_fail(error, "this build cannot read Particle Designer files; install libexpat1-dev "
                          "and build with -DSKYBURST_XML=ON");
#endif
}
