/* The rooms that a viewer can go to: those that are open, and one for each built-in scene, by
 * name. It also holds the state of their menu. Pure; it starts zeroed. */
#pragma once

#include "terminal/keys.h"
#include "terminal/panel.h"
#include "wire/message.h"

enum { SB_LOBBY_MAX = 512 };

typedef struct {
    char name[SB_ROOM_NAME_BYTES + 1], about[96];
} sb_lobby_entry;

typedef struct {
    sb_lobby_entry rooms[SB_LOBBY_MAX / 2], scenes[SB_LOBBY_MAX / 2];
    size_t room_count, scene_count;
    sb_panel_row rows[SB_LOBBY_MAX];
    int count;

    bool open;
    char chosen[SB_ROOM_NAME_BYTES + 1];
} sb_lobby;

/* Takes in a `rooms` or a `scenes` message. */
void sb_lobby_learn(sb_lobby *lobby, const sb_message *message);

/* The name that many places after `name`, round the end; `name` itself when none is known. */
const char *sb_lobby_neighbour(const sb_lobby *lobby, const char *name, int step);

void sb_lobby_open(sb_lobby *lobby, const char *room);

/* A key for the open menu. True when it picks `chosen`. */
bool sb_lobby_key(sb_lobby *lobby, int key);

void sb_lobby_show(const sb_lobby *lobby, sb_cells *cells);
