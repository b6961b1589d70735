/* What a node and Redis say to each other: the heartbeat of sync.lua, and saves. The network thread
 * alone may call. Nodes never talk to each other. Redis holds these hashes:
 *
 *   skyburst:nodes    Each node's addresses, and when it counts as gone.
 *   skyburst:rooms    Each room's owner, epoch, end of lease and figures for `rooms`.
 *   skyburst:saves    Each room's latest save, written over a second connection.
 *   skyburst:damaged  Saves that could not be read.
 *   skyburst:meta     When this run of Redis was first seen, and the last epoch.
 *
 * Each grant has a new epoch, from Redis's clock, and a save under any other is refused. */
#pragma once

#include "cluster/redis.h"

typedef struct {
    const char *id;            /* New for each run of a node. */
    const char *address, *url; /* `url` may be NULL. */
    bool leaving;              /* It takes no more rooms. */
    int64_t token_serial;      /* Of the last play token that it has heard of. */
} sb_cluster_node;

/* An sb_play_token. Zeroed, there is none. */
typedef struct {
    const char *token, *replaces;
    int64_t serial;
} sb_shared_token;

typedef enum {
    SB_INTENT_KEEP,
    SB_INTENT_PASS,    /* Another node is to go on from the save. */
    SB_INTENT_CLOSE,   /* The room and its save go. */
    SB_INTENT_DAMAGED, /* The room goes, and its save is set aside. */
} sb_intent;

typedef struct {
    sb_room_label label; /* A rate of 0 means that only the name is known. */
    int64_t epoch;
    sb_intent intent;
} sb_held_room;

/* Enters a room unless it is there. */
typedef struct {
    const char *name;
    bool here; /* For this node, which alone has its scene; otherwise for the least loaded. */
} sb_lease_request;

typedef struct {
    sb_cluster_node node;
    int64_t lease_us;
    sb_list held;   /* sb_held_room */
    sb_list wishes; /* sb_lease_request */
    sb_shared_token play_token;
} sb_heartbeat;

typedef struct {
    sb_room_label label;
    const char *owner; /* A node's id, or "". */
    int64_t epoch;
    bool saved;
    bool move; /* It was just made for this node, and another is less loaded. */
} sb_listing;

/* A zeroed one is empty. */
typedef struct {
    bool binding;  /* See sb_renewal. */
    sb_list nodes; /* sb_cluster_node */
    sb_list rooms; /* sb_listing */
    sb_shared_token play_token;
    sb_arena arena;
} sb_directory;

/* The answer goes to sb_directory_read. */
void sb_directory_beat(sb_redis *redis, const sb_heartbeat *heartbeat, sb_redis_done *done,
                       void *context);

/* On success the caller frees the arena. */
bool sb_directory_read(sb_directory *directory, sb_bytes answer, sb_error *error);

const sb_listing *sb_directory_room(const sb_directory *directory, const char *name);
const sb_cluster_node *sb_directory_node(const sb_directory *directory, const char *id);

/* Takes over `save`. `serial` grows with each save of one epoch. */
void sb_directory_store(sb_redis *redis, const char *room, int64_t epoch, uint64_t serial,
                        sb_buffer *save, sb_redis_done *done, void *context);
void sb_directory_fetch(sb_redis *redis, const char *room, sb_redis_done *done, void *context);
