#include "core/packet.h"

#include "base/memory.h"

sb_packet *sb_packet_new(void) {
    sb_packet *packet = sb_alloc(1, sizeof *packet);
    return packet ? sb_packet_retain(packet) : NULL;
}

static sb_packet *whole_or_null(sb_packet *packet) {
    if (packet && packet->body.failed) {
        sb_packet_release(packet);
        return NULL;
    }
    return packet;
}

sb_packet *sb_packet_copy(sb_bytes body) {
    sb_packet *packet = sb_packet_new();
    if (packet) {
        sb_buffer_append(&packet->body, body.data, body.size);
    }
    return whole_or_null(packet);
}

sb_packet *sb_packet_of(const sb_message *message) {
    sb_packet *packet = sb_packet_new();
    if (packet) {
        sb_message_write(message, &packet->body);
    }
    return whole_or_null(packet);
}

sb_packet *sb_packet_retain(sb_packet *packet) {
    packet->references++;
    return packet;
}

void sb_packet_release(sb_packet *packet) {
    if (packet && --packet->references == 0) {
        sb_buffer_free(&packet->body);
        sb_free(packet);
    }
}
