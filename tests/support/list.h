/* The classic particle system written the plain way, one cell for each particle: the reference
 * that the block store is tested and timed against. It shares no code with the engine. */
#pragma once

#include <stdbool.h>

#include "skyburst.h"

typedef struct list_cell {
    sb_particle particle;
    struct list_cell *previous, *next;
} list_cell;

typedef struct particle_list {
    double width, height;
    list_cell *first, *last;
    size_t count;
    /* Called with a firework as it bursts, to add its streamers. */
    void (*burst)(struct particle_list *list, const sb_particle *firework);
    void *user;
} particle_list;

bool list_add(particle_list *list, sb_particle particle);
void list_move(particle_list *list);
void list_free(particle_list *list);
