/* Tables that describe a struct's fields. One table drives the scene reader, the MessagePack
 * codec, the reference and the block editor, so a new key is one member and one row. Tables are
 * constant. */
#pragma once

#include "base/core.h"
#include "base/vec.h"

/* Items live in the arena of whatever read them. */
typedef struct {
    const void *items;
    size_t count;
} sb_list;

/* An integer that a message leaves out, and a truth that it may. */
#define SB_ABSENT INT64_MIN
typedef enum { SB_UNSAID, SB_NO, SB_YES } sb_maybe;

typedef enum {
    SB_FIELD_BOOL,    /* bool */
    SB_FIELD_INTEGER, /* int64_t */
    SB_FIELD_NUMBER,  /* double, finite */
    SB_FIELD_TEXT,    /* const char *, UTF-8; NULL when absent */
    SB_FIELD_BINARY,  /* sb_bytes; messages only */
    SB_FIELD_CHOICE,  /* an enum: the index of a name in `choices` */
    SB_FIELD_COLOR,   /* sb_color: [r, g, b] or [r, g, b, a] */
    SB_FIELD_VECTOR,  /* sb_vec: [x, y] or [x, y, z] */
    SB_FIELD_RECORD,  /* a struct described by `schema` */
    /* Scene files only; the types are in sim/part.h. */
    SB_FIELD_FUZZY,        /* sb_fuzzy */
    SB_FIELD_FUZZY_VECTOR, /* sb_fuzzy_vec */
    SB_FIELD_FUZZY_COLOR,  /* sb_fuzzy_color */
    SB_FIELD_KIND,         /* int: the index of a kind, given by name */
    SB_FIELD_KINDS,        /* sb_kind_set: one name or a list */
    SB_FIELD_GENERATOR,    /* sb_generator */
    SB_FIELD_UPDATER,      /* sb_updater */
} sb_field_type;

enum {
    SB_FIELD_REQUIRED = 1,
    SB_FIELD_LIST = 2,      /* The member is an sb_list of the type. */
    SB_FIELD_POSITIVE = 4,  /* Zero is refused too. */
    SB_FIELD_NAMED = 8,     /* A list of records, written in a file as a map from `name` to each. */
    SB_FIELD_OPTIONAL = 16, /* A message leaves it out while it is empty, or all zeros. */
    SB_FIELD_SHORT = 32,    /* In a file, an item may be just the value of its first key. */
    SB_FIELD_OR_FILE = 64,  /* In a file, the list may be the name of a file that holds it. */
};

/* How a number in a scene file becomes one in ticks. */
typedef enum {
    SB_UNIT_NONE,
    SB_UNIT_TIME,             /* A duration. */
    SB_UNIT_PER_TIME,         /* A speed, or a rate. */
    SB_UNIT_PER_TIME_SQUARED, /* An acceleration. */
} sb_unit;

/* What a vector, or a number that is a y, stands for in the sky. */
typedef enum {
    SB_PLACE_NONE,
    SB_PLACE_POINT,
    SB_PLACE_OFFSET, /* From a particle's parent or pointer, and without one from the origin. */
} sb_place;

typedef struct {
    const char *name; /* A row with none ends the table. */
    sb_field_type type;
    size_t offset;
    const char *help;
    unsigned flags;
    sb_unit unit;
    double min, max;            /* A number's range; both 0 means any. */
    size_t limit;               /* A list's most items or a text's most bytes; 0 means any. */
    const char *const *choices; /* Ends with NULL. */
    const struct sb_schema *schema;

    /* For editors; all optional. Values are in seconds, for a scene some hundreds of units wide. */
    float usual[2];      /* A slider's ends, where those that follow from the unit would not do. */
    sb_place place;      /* It gets a handle on the sky. */
    const char *example; /* YAML: what a new value, or a new item of the list, starts as. */
    const char *names;   /* A text is one of the names in this map, such as "look/materials". */
} sb_field;

typedef struct sb_schema {
    const char *name;
    const char *help;
    size_t size;
    const void *defaults; /* What absent keys leave, in a file's units; NULL means zeros. */
    const sb_field *fields;
} sb_schema;

/* Starts a row: {SB_FIELD(sb_camera, yaw, NUMBER), "Degrees about the vertical."} */
#define SB_FIELD(record, member, kind) SB_FIELD_AS(#member, record, member, kind)
#define SB_FIELD_AS(key, record, member, kind)                                                     \
    .name = (key), .type = SB_FIELD_##kind, .offset = offsetof(record, member)

/* Fills `record` with the schema's defaults. A record within it whose bytes there are all zero
 * gets its own schema's defaults. */
void sb_schema_reset(const sb_schema *schema, void *record);

/* The size of one value of a type that messages can hold, or 0 for a scene-only type. */
size_t sb_field_size(const sb_field *field);

/* Whether a number is within the field's range. */
bool sb_field_allows(const sb_field *field, double number);

/* The range in words, such as "above 0" or "from 1 to 240". */
const char *sb_field_range(const sb_field *field, char *out, size_t capacity);
