#include "watch/lobby.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static int index_of(const sb_lobby *lobby, const char *name) {
    for (int i = 0; i < lobby->count; i++) {
        if (strcmp(lobby->rows[i].term, name) == 0) {
            return i;
        }
    }
    return -1;
}

static void keep(sb_lobby_entry *entries, size_t *count, const char *name, const char *about) {
    if (*count < SB_LOBBY_MAX / 2 && sb_room_name_check(name, NULL)) {
        sb_lobby_entry *entry = &entries[(*count)++];
        snprintf(entry->name, sizeof entry->name, "%s", name);
        sb_text_printable(entry->about, sizeof entry->about, sb_text_bytes(about ? about : ""));
    }
}

static void add_rows(sb_lobby *lobby, const sb_lobby_entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (index_of(lobby, entries[i].name) < 0) {
            lobby->rows[lobby->count++] = (sb_panel_row){entries[i].name, entries[i].about};
        }
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const sb_panel_row *)a)->term, ((const sb_panel_row *)b)->term);
}

void sb_lobby_learn(sb_lobby *lobby, const sb_message *message) {
    bool are_rooms = message->type == SB_MSG_ROOMS;
    *(are_rooms ? &lobby->room_count : &lobby->scene_count) = 0;
    for (size_t i = 0; i < message->list.count; i++) {
        if (are_rooms) {
            const sb_room_label *room = (const sb_room_label *)message->list.items + i;
            char about[sizeof lobby->rooms->about];
            snprintf(about, sizeof about, "%" PRId64 " watching %s, %" PRId64 " particles",
                     room->viewers, room->scene, room->particles);
            keep(lobby->rooms, &lobby->room_count, room->name, about);
        } else {
            const sb_scene_label *scene = (const sb_scene_label *)message->list.items + i;
            keep(lobby->scenes, &lobby->scene_count, scene->name, scene->description);
        }
    }
    lobby->count = 0;
    add_rows(lobby, lobby->rooms, lobby->room_count);
    add_rows(lobby, lobby->scenes, lobby->scene_count);
    qsort(lobby->rows, lobby->count, sizeof *lobby->rows, by_name);
}

const char *sb_lobby_neighbour(const sb_lobby *lobby, const char *name, int step) {
    if (!lobby->count) {
        return name;
    }
    int index = (SB_MAX(index_of(lobby, name), 0) + step) % lobby->count;
    return lobby->rows[index < 0 ? index + lobby->count : index].term;
}

void sb_lobby_open(sb_lobby *lobby, const char *room) {
    lobby->open = true;
    if (room != lobby->chosen) {
        snprintf(lobby->chosen, sizeof lobby->chosen, "%s", room);
    }
}

bool sb_lobby_key(sb_lobby *lobby, int key) {
    int step = (key == SB_KEY_DOWN || key == 'j') - (key == SB_KEY_UP || key == 'k');
    if (step) {
        sb_lobby_open(lobby, sb_lobby_neighbour(lobby, lobby->chosen, step));
        return false;
    }
    lobby->open = false;
    return key == SB_KEY_ENTER || key == ' ';
}

void sb_lobby_show(const sb_lobby *lobby, sb_cells *cells) {
    if (lobby->open) {
        sb_panel_list(cells, "Rooms: arrows choose, Enter joins", lobby->rows, lobby->count,
                      index_of(lobby, lobby->chosen));
    }
}
