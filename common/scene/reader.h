/* Fills structs from a scene file's tree, as their schemas say, and turns the file's units into
 * ticks. It knows no key by name except `when`, so a new row in a schema is a new key in files.
 * One thread at a time. */
#pragma once

#include "scene/literal.h"

/* Where an item of a list that was read stands in the file. */
typedef struct sb_item_place {
    const sb_field *field; /* The list's. */
    const void *item;
    sb_yaml_node node; /* Placed at its name, if it has one. */
    const struct sb_item_place *next;
} sb_item_place;

typedef struct {
    sb_literal_context literals;  /* Its arena takes lists and parameters too. */
    double ticks_per_unit;        /* The rate, if the file counts in seconds; otherwise 1. */
    sb_arena *scratch;            /* For what is needed only while reading. */
    const sb_item_place *origins; /* Newest first. */
    bool skipping;                /* Within an item whose `when` is false: only keys are checked. */
} sb_reader;

/* A struct that takes some of a map's keys. With no record, they are allowed and left unread. */
typedef struct {
    const sb_schema *schema;
    void *record;
} sb_target;

/* Resets the targets and fills them from `map`, every key of which must belong to one of them. */
bool sb_reader_read(sb_reader *reader, const sb_yaml_node *map, const sb_target *targets,
                    size_t count);

/* Whether an item of a list or a map is to be kept: it has no `when`, or that holds. */
bool sb_reader_wants(const sb_reader *reader, const sb_yaml_node *item, bool *wanted);

/* The keys that every generator takes, every updater, and every item of a list or a map. */
extern const sb_schema sb_generator_schema, sb_updater_schema, sb_item_schema;
