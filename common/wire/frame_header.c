#include "wire/frame_header.h"

#include "base/text.h"

_Static_assert(sizeof(sb_line) == 28, "lines travel as they lie in memory");

static void put_count(sb_buffer *out, const char *key, uint64_t value) {
    sb_put_text(out, key);
    sb_put_unsigned(out, value);
}

static void put_place(sb_buffer *out, const char *key, double value) {
    sb_put_text(out, key);
    sb_put_number(out, value);
}

static void put_player(sb_buffer *out, const sb_player *player) {
    sb_put_map(out, 5 + (player->z != 0) + (player->color.a != 0) + (player->fired != 0));
    put_count(out, "id", player->id);
    sb_put_text(out, "name");
    sb_put_text(out, player->name);
    put_place(out, "x", player->x);
    put_place(out, "y", player->y);
    if (player->z != 0) {
        put_place(out, "z", player->z);
    }
    sb_put_text(out, "down");
    sb_put_bool(out, player->down);
    if (player->color.a) {
        sb_put_text(out, "color");
        sb_put_color(out, player->color);
    }
    if (player->fired) {
        put_count(out, "fired", player->fired);
    }
}

static void put_show(sb_buffer *out, sb_show_status show) {
    sb_put_text(out, "show");
    sb_put_map(out, 2);
    sb_put_text(out, "state");
    sb_put_text(out, sb_show_state_name(show.state));
    put_place(out, "time", show.time);
}

void sb_frame_header_write(sb_buffer *out, const sb_frame *frame, sb_encoding encoding,
                           size_t more) {
    bool delta = encoding == SB_ENCODING_DELTA;
    size_t kept = delta && !frame->key ? frame->fixed_line_count : 0;
    sb_put_map(out, 6 + more + delta + (frame->tier > 0) + (frame->divisor > 1) + (kept > 0) +
                        (frame->line_count > kept) + (frame->audience.events.count > 0) +
                        (frame->audience.show.state != SB_SHOW_NONE));
    sb_put_text(out, "type");
    sb_put_text(out, "frame");
    put_count(out, "tick", frame->tick);
    put_count(out, "count", frame->count);
    put_count(out, "total", frame->total);
    put_count(out, "viewers", frame->audience.viewers);
    sb_put_text(out, "players");
    sb_put_array(out, frame->audience.player_count);
    for (size_t i = 0; i < frame->audience.player_count; i++) {
        put_player(out, &frame->audience.players[i]);
    }
    if (frame->audience.events.count > 0) {
        sb_put_text(out, "events");
        sb_frame_events_write(out, &frame->audience.events, frame->tick);
    }
    if (frame->audience.show.state != SB_SHOW_NONE) {
        put_show(out, frame->audience.show);
    }
    if (delta) {
        sb_put_text(out, "key");
        sb_put_bool(out, frame->key);
    }
    if (frame->tier > 0) {
        put_count(out, "tier", frame->tier);
    }
    if (frame->divisor > 1) {
        put_count(out, "divisor", frame->divisor);
    }
    if (kept > 0) {
        put_count(out, "kept_lines", kept);
    }
    if (frame->line_count > kept) {
        sb_put_text(out, "lines");
        sb_put_binary(out, (sb_bytes){(const uint8_t *)(frame->lines + kept),
                                      (frame->line_count - kept) * sizeof(sb_line)});
    }
}

static bool read_player(const msgpack_object *map, sb_player *player) {
    sb_bytes name = {0};
    sb_value_text(sb_value_find(map, "name"), &name);
    sb_text_printable(player->name, sizeof player->name, name);
    sb_value_number(sb_value_find(map, "z"), &player->z);
    sb_value_bool(sb_value_find(map, "down"), &player->down);
    sb_value_color(sb_value_find(map, "color"), &player->color);
    sb_value_unsigned(sb_value_find(map, "fired"), &player->fired);
    return sb_value_unsigned(sb_value_find(map, "id"), &player->id) &&
           sb_value_number(sb_value_find(map, "x"), &player->x) &&
           sb_value_number(sb_value_find(map, "y"), &player->y);
}

static bool read_players(const msgpack_object *list, sb_audience *audience) {
    if (!list || list->type != MSGPACK_OBJECT_ARRAY) {
        return !list;
    }
    audience->player_count = SB_MIN(list->via.array.size, SB_FRAME_PLAYERS);
    for (size_t i = 0; i < audience->player_count; i++) {
        if (!read_player(&list->via.array.ptr[i], &audience->players[i])) {
            return false;
        }
    }
    return true;
}

/* A state that this release does not know counts as no show. */
static bool read_show(const msgpack_object *map, sb_show_status *show) {
    sb_bytes name;
    if (!map || !sb_value_text(sb_value_find(map, "state"), &name)) {
        return !map;
    }
    for (sb_show_state state = 0; state < SB_SHOW_STATE_COUNT; state++) {
        show->state = sb_text_equals(name, sb_show_state_name(state)) ? state : show->state;
    }
    return sb_value_number(sb_value_find(map, "time"), &show->time);
}

static bool read_counts(const msgpack_object *root, sb_frame *frame, sb_error *error) {
    uint64_t count = 0, total = 0, viewers = 0, tier = 0, divisor = 1;
    const struct {
        const char *key;
        uint64_t *value, least, most;
        bool needed;
    } counts[] = {
        {"tick", &frame->tick, 0, INT64_MAX, true}, {"count", &count, 0, SB_FRAME_COUNT_MOST, true},
        {"total", &total, 0, UINT32_MAX, true},     {"viewers", &viewers, 0, UINT32_MAX},
        {"tier", &tier, 0, SB_TIERS - 1},           {"divisor", &divisor, 1, SB_DIVISOR_MOST},
    };
    for (size_t i = 0; i < SB_COUNT(counts); i++) {
        const msgpack_object *found = sb_value_find(root, counts[i].key);
        uint64_t *value = counts[i].value;
        if ((found || counts[i].needed) && (!sb_value_unsigned(found, value) ||
                                            *value < counts[i].least || *value > counts[i].most)) {
            return sb_fail(error, "a frame's \"%s\" is missing or out of range", counts[i].key);
        }
    }
    frame->count = count;
    frame->total = total;
    frame->audience.viewers = viewers;
    frame->tier = (unsigned)tier;
    frame->divisor = (unsigned)divisor;
    return true;
}

bool sb_frame_header_read(sb_document *document, sb_bytes message, sb_frame *frame,
                          sb_error *error) {
    if (sb_document_read(document, message, SB_DEPTH_MOST, error) != SB_CODE_NONE) {
        return false;
    }
    const msgpack_object *root = &document->root;
    sb_bytes type;
    if (!sb_value_text(sb_value_find(root, "type"), &type) || !sb_text_equals(type, "frame")) {
        return sb_fail(error, "the message is no frame");
    }
    *frame = (sb_frame){.key = true};
    if (sb_value_find(root, "data") && !sb_value_bool(sb_value_find(root, "key"), &frame->key)) {
        return sb_fail(error, "a delta frame's \"key\" must be true or false");
    }
    if (!read_players(sb_value_find(root, "players"), &frame->audience)) {
        return sb_fail(error, "a frame's \"players\" must be a list of maps with id, x and y");
    }
    if (!read_show(sb_value_find(root, "show"), &frame->audience.show)) {
        return sb_fail(error, "a frame's \"show\" must be a map with state and time");
    }
    return read_counts(root, frame, error) &&
           (sb_frame_events_read(sb_value_find(root, "events"), frame->tick,
                                 &frame->audience.events) ||
            sb_fail(error, "a frame's \"events\" must be a list of maps with name, x and y"));
}

bool sb_frame_header_column(const sb_document *document, const char *name, size_t count,
                            size_t width, sb_bytes *column, sb_error *error) {
    const msgpack_object *found = sb_value_find(&document->root, name);
    *column = (sb_bytes){0};
    if (found && (!sb_value_binary(found, column) || column->size != count * width)) {
        return sb_fail(error, "a frame's \"%s\" must be %zu bytes of binary", name, count * width);
    }
    if (found && !column->data) {
        column->data = (const uint8_t *)"";
    }
    return true;
}
