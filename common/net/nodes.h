/* The addresses at which one server or cluster may be reached. Pure. */
#pragma once

#include "net/address.h"

enum { SB_MOST_NODES = 256 }; /* A `welcome` that names more is not believed beyond these. */

/* Starts as {home}. */
typedef struct {
    sb_address home;     /* The address that the user gave. */
    sb_buffer addresses; /* Of sb_address; empty while `home` is all that is known. */
} sb_nodes;

/* Takes in a `welcome`: `speaker` sent it, and `others` are its `nodes`. */
void sb_nodes_learn(sb_nodes *nodes, const sb_address *speaker, sb_list others);

size_t sb_nodes_size(const sb_nodes *nodes); /* At least 1. */

/* Turn 0 is the node that spoke last. The others and `home` follow, each once, and the turns then
 * go round again. The result's room means nothing. */
const sb_address *sb_nodes_at(const sb_nodes *nodes, size_t turn);

void sb_nodes_free(sb_nodes *nodes);
