#include "support/list.h"

#include <stdlib.h>

static bool may_live(const particle_list *list, const sb_particle *p) {
    return p->x >= 0 && p->y >= 0 && p->x < list->width && p->y < list->height && p->lifetime >= 0;
}

bool list_add(particle_list *list, sb_particle particle) {
    list_cell *cell = may_live(list, &particle) ? malloc(sizeof *cell) : NULL;
    if (!cell) {
        return false;
    }
    *cell = (list_cell){particle, list->last, NULL};
    *(list->last ? &list->last->next : &list->first) = cell;
    list->last = cell;
    list->count++;
    return true;
}

static void unlink_cell(particle_list *list, list_cell *cell) {
    *(cell->previous ? &cell->previous->next : &list->first) = cell->next;
    *(cell->next ? &cell->next->previous : &list->last) = cell->previous;
    list->count--;
    free(cell);
}

void list_move(particle_list *list) {
    for (list_cell *cell = list->first, *next; cell; cell = next) {
        sb_particle *p = &cell->particle;
        p->x += p->dx;
        p->y += p->dy;
        if (p->kind != SB_STREAMER) {
            p->dy += 1;
        }
        if (--p->lifetime < 0 && p->kind == SB_FIREWORK) {
            list->burst(list, p);
        }
        next = cell->next;
        if (!may_live(list, p)) {
            unlink_cell(list, cell);
        }
    }
}

void list_free(particle_list *list) {
    for (list_cell *cell = list->first, *next; cell; cell = next) {
        next = cell->next;
        free(cell);
    }
    list->first = list->last = NULL;
    list->count = 0;
}
