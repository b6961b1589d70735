#include "net/nodes.h"

static size_t count_addresses(const sb_nodes *nodes) {
    return nodes->addresses.size / sizeof(sb_address);
}

static bool is_same_node(const sb_address *a, const sb_address *b) {
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

static void enter(sb_nodes *nodes, const sb_address *node) {
    for (size_t i = 0; i < count_addresses(nodes); i++) {
        if (is_same_node(sb_nodes_at(nodes, i), node)) {
            return;
        }
    }
    sb_buffer_append(&nodes->addresses, node, sizeof *node);
}

void sb_nodes_learn(sb_nodes *nodes, const sb_address *speaker, sb_list others) {
    sb_buffer_clear(&nodes->addresses);
    if (!others.count && is_same_node(speaker, &nodes->home)) {
        return;
    }
    enter(nodes, speaker);
    for (size_t i = 0; i < SB_MIN(others.count, SB_MOST_NODES); i++) {
        sb_address node;
        if (sb_address_parse_host(&node, ((const char *const *)others.items)[i], NULL)) {
            enter(nodes, &node);
        }
    }
    enter(nodes, &nodes->home);
}

size_t sb_nodes_size(const sb_nodes *nodes) {
    return SB_MAX(count_addresses(nodes), 1);
}

const sb_address *sb_nodes_at(const sb_nodes *nodes, size_t turn) {
    size_t count = count_addresses(nodes);
    return count ? (const sb_address *)nodes->addresses.data + turn % count : &nodes->home;
}

void sb_nodes_free(sb_nodes *nodes) {
    sb_buffer_free(&nodes->addresses);
}
