/* `skyburst rooms`: lists a server's rooms, as a table or as JSON. */
#include <float.h>
#include <inttypes.h>

#include "base/text.h"
#include "cli/blocking_client.h"
#include "cli/print.h"
#include "commands/subcommand.h"
#include "platform/json.h"
#include "platform/options.h"

enum { CELL_BYTES = 80 };

static const sb_usage usage = {
    "skyburst rooms", "[ADDR] [--json]",
    "Lists the rooms of a server, or of the whole cluster that it belongs to.",
    (const sb_option[]){{"json", SB_OPTION_FLAG, .help = "Print a JSON array of rooms."}, {0}},
    .max_operands = 1};

static void write_json(sb_buffer *out, const sb_room_label *rooms, size_t count) {
    json_t *list = json_array();
    for (const sb_room_label *room = rooms; count--; room++) {
        json_t *entry =
            json_pack("{ss ss so sI sI sb ss*}", "name", room->name, "scene", room->scene, "rate",
                      sb_json_number(room->rate), "viewers", (json_int_t)room->viewers, "particles",
                      (json_int_t)room->particles, "paused", room->paused, "node", room->node);
        out->failed |= json_array_append_new(list, entry) != 0;
    }
    sb_json_write(out, list, DBL_DECIMAL_DIG);
    sb_buffer_text(out, "\n");
}

static const char *cell(char out[CELL_BYTES], const char *text) {
    sb_text_printable(out, CELL_BYTES, sb_text_bytes(text ? text : ""));
    return out;
}

static void write_table(sb_buffer *out, const sb_room_label *rooms, size_t count) {
    char name[CELL_BYTES], scene[CELL_BYTES], node[CELL_BYTES];
    size_t name_width = strlen("ROOM"), scene_width = strlen("SCENE");
    for (size_t i = 0; i < count; i++) {
        name_width = SB_MAX(name_width, strlen(cell(name, rooms[i].name)));
        scene_width = SB_MAX(scene_width, strlen(cell(scene, rooms[i].scene)));
    }
    sb_buffer_printf(out, "%-*s  %-*s  RATE  VIEWERS  PARTICLES%s\n", (int)name_width, "ROOM",
                     (int)scene_width, "SCENE", count && rooms[0].node ? "  NODE" : "");
    for (const sb_room_label *room = rooms; count--; room++) {
        sb_buffer_printf(out, "%-*s  %-*s  %4g  %7" PRId64 "  %9" PRId64 "%s%s%s\n",
                         (int)name_width, cell(name, room->name), (int)scene_width,
                         cell(scene, room->scene), room->rate, room->viewers, room->particles,
                         room->node ? "  " : "", cell(node, room->node),
                         room->paused ? "  (paused)" : "");
    }
}

static void on_message(sb_blocking_client *client, const sb_message *message) {
    if (message->type != SB_MSG_ROOMS) {
        return;
    }
    const bool *json = client->user;
    sb_buffer out = {0};
    (*json ? write_json : write_table)(&out, message->list.items, message->list.count);
    sb_blocking_client_end(client, sb_print_result(usage.program, &out));
}

static int run(int argc, char **argv) {
    bool json = false;
    sb_texts operands = {0};
    int status;
    if (!sb_options_parse(&usage, argc, argv, &json, &operands, &status)) {
        return status;
    }
    sb_message query = {SB_MSG_LIST_ROOMS, .query = {sb_connection_token()}};
    return sb_blocking_client_run(&(sb_blocking_client){usage.program, operands.items[0],
                                                        .query = &query, .on_message = on_message,
                                                        .user = &json});
}

const sb_subcommand sb_subcommand_rooms = {"rooms", "List a server's rooms.", run};
