#include "core/player.h"

#include <inttypes.h>

/* However small the room, a player's share is this much. */
enum { LEAST_SHARE = 1000 };

static bool spend(sb_allowance *allowance, size_t amount, int64_t per_second, uint64_t now_ns) {
    double earned = (double)(now_ns - allowance->at_ns) / SB_SECOND * (double)per_second;
    allowance->spent = SB_MAX(allowance->spent - earned, 0);
    allowance->at_ns = now_ns;
    bool allowed = allowance->spent + (double)amount <= (double)per_second;
    allowance->spent += allowed ? (double)amount : 0;
    return allowed;
}

bool sb_player_count_message(sb_peer *peer) {
    int64_t rate = peer->server->config.limits.messages_per_second;
    if (!spend(&peer->player.messages, 1, rate, peer->server->now_ns)) {
        sb_peer_fail(peer, SB_CODE_TOO_FAST,
                     "more than %" PRId64 " messages a second (--max-message-rate)", rate);
    }
    return !peer->closing;
}

/* Moves the ring on to `slot`, and returns how many of the player's particles may be alive. */
static size_t count_alive(sb_share *share, uint64_t slot) {
    for (size_t i = 0; i < SB_SHARE_SLOTS && share->slot + i < slot; i++) {
        share->expiring[(share->slot + i) % SB_SHARE_SLOTS] = 0;
    }
    share->slot = slot;
    size_t alive = 0;
    for (size_t i = 0; i < SB_SHARE_SLOTS; i++) {
        alive += share->expiring[i];
    }
    return alive;
}

/* Particles do not know who added them, so each is counted until its lifetime would end. Some go
 * sooner, which is why the share counts only in a room that is at least that full. */
static void limit_to_share(sb_peer *peer, sb_add_message *add) {
    const sb_limits *limits = &peer->server->config.limits;
    sb_room *room = peer->room;
    double slot_seconds = limits->lifetime_seconds / (SB_SHARE_SLOTS - 2);
    double now_seconds = (double)peer->server->now_ns / SB_SECOND;
    sb_share *own = sb_gate_share(peer->origin);
    own = own ? own : &peer->player.share;
    own->last_added_ns = peer->server->now_ns;
    size_t alive = count_alive(own, (uint64_t)(now_seconds / slot_seconds));
    size_t share =
        SB_MAX(room->max_particles * (size_t)limits->player_share_percent / 100, LEAST_SHARE);
    bool has_share = room->max_particles && share < room->max_particles;
    size_t held = SB_MIN(alive, room->particles + room->queued);
    size_t count = has_share ? SB_MIN(add->particles.count, share - SB_MIN(held, share))
                             : add->particles.count;
    room->metrics.dropped += add->particles.count - count;
    add->particles.count = count;

    int64_t most_ticks = (int64_t)(limits->lifetime_seconds * room->stage->rate);
    sb_addition *additions = (sb_addition *)add->particles.items;
    for (size_t i = 0; i < count; i++) {
        additions[i].lifetime = SB_MIN(additions[i].lifetime, most_ticks);
        double end = now_seconds + (double)SB_MAX(additions[i].lifetime, 0) / room->stage->rate;
        own->expiring[(uint64_t)(end / slot_seconds) % SB_SHARE_SLOTS]++;
    }
}

static bool limit_additions(sb_peer *peer, sb_add_message *add) {
    int64_t rate = peer->server->config.limits.particles_per_second;
    if (peer->role == SB_ROLE_ADMIN) {
        sb_addition *additions = (sb_addition *)add->particles.items;
        for (size_t i = 0; i < add->particles.count; i++) {
            additions[i].lifetime = SB_MIN(additions[i].lifetime, INT32_MAX);
        }
    } else if (spend(&peer->player.particles, add->particles.count, rate, peer->server->now_ns)) {
        limit_to_share(peer, add);
    } else {
        sb_peer_fail(peer, SB_CODE_TOO_FAST,
                     "more than %" PRId64 " added particles a second (--max-add-rate)", rate);
    }
    return !peer->closing;
}

/* One press may be worth thousands of particles. */
static void limit_presses(sb_peer *peer, sb_pointer *pointer) {
    bool was_down = peer->player.link.next && peer->player.shown.down;
    if (pointer->down && !was_down && peer->role != SB_ROLE_ADMIN) {
        pointer->down = spend(&peer->player.presses, 1,
                              peer->server->config.limits.presses_per_second, peer->server->now_ns);
    }
}

static void show_pointer(sb_peer *peer, const sb_pointer *pointer) {
    sb_playing *player = &peer->player;
    player->shown.x = pointer->x;
    player->shown.y = pointer->y;
    player->shown.z = isnan(pointer->z) ? peer->room->stage->depth / 2 : pointer->z;
    player->shown.down = pointer->down;
    sb_ring_remove(&player->link);
    sb_ring_insert(peer->room->players.next, &player->link);
}

void sb_player_input(sb_peer *peer, sb_message *message) {
    if (message->type == SB_MSG_POINTER) {
        limit_presses(peer, &message->pointer.input);
        show_pointer(peer, &message->pointer.input);
    } else if (!limit_additions(peer, &message->add)) {
        return;
    }
    peer->room->source->input(peer->room, peer, message);
}

void sb_player_applied(sb_peer *peer, int64_t seq, uint64_t tick) {
    peer->player.applied = (sb_applied){seq, (int64_t)tick};
    sb_peer_pump(peer);
}
