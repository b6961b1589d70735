#include "visit.h"

#include "base/log.h"

void sb_visit_end(sb_visit *visit, int status) {
    sb_connection_close(visit->connection);
    visit->connection = NULL;
    visit->status = status;
    uv_timer_stop(&visit->timer);
}

static void on_impatience(uv_timer_t *timer) {
    sb_visit *visit = SB_CONTAINER(timer, sb_visit, timer);
    char address[SB_ADDRESS_TEXT];
    sb_address_text(sb_connection_address(visit->connection), address);
    sb_visit_end(visit,
                 sb_complain(visit->program, SB_EXIT_FAILED,
                             "%s: the server sent no frame for %g s", address, visit->patience_s));
}

/* The time that the command took over the last message is not the server's. */
static void await_frame(sb_visit *visit) {
    if (visit->connection && visit->patience_s > 0) {
        uv_update_time(visit->timer.loop);
        uv_timer_start(&visit->timer, on_impatience, (uint64_t)(visit->patience_s * 1000), 0);
    }
}

static void on_open(void *user) {
    sb_visit *visit = user;
    if (visit->query && !sb_connection_send(visit->connection, visit->query)) {
        sb_visit_end(visit, sb_complain(visit->program, SB_EXIT_FAILED, "out of memory"));
    }
}

static void on_message(void *user, const sb_message *message, sb_bytes body) {
    sb_visit *visit = user;
    if (message->type == SB_MSG_ERROR) {
        sb_visit_end(visit, sb_complain(visit->program, SB_EXIT_FAILED, "%s (%s)",
                                        message->error.message, message->error.code));
    } else {
        visit->on_message(visit, message, body);
    }
    if (message->type == SB_MSG_WELCOME || message->type == SB_MSG_FRAME) {
        await_frame(visit);
    }
}

static void on_outage(void *user, const sb_outage *outage) {
    sb_visit *visit = user;
    bool lacks_token = outage->code == SB_CODE_UNAUTHORIZED && !sb_connection_token();
    sb_visit_end(visit, sb_complain(visit->program, SB_EXIT_FAILED, "%s%s", outage->reason,
                                    lacks_token ? "; set SKYBURST_TOKEN" : ""));
}

int sb_visit_run(sb_visit *visit) {
    sb_connection_options options = {.hello = visit->hello,
                                     .no_hello = visit->query != NULL,
                                     .user = visit,
                                     .on_open = on_open,
                                     .on_message = on_message,
                                     .on_outage = on_outage};
    options.hello.token = sb_connection_token();
    sb_error error;
    if (!sb_address_parse(&options.address, visit->address, &error)) {
        return sb_complain(visit->program, SB_EXIT_USAGE, "%s", error.message);
    }
    uv_loop_t loop;
    int failure = uv_loop_init(&loop);
    if (failure) {
        return sb_complain(visit->program, SB_EXIT_FAILED, "%s", uv_strerror(failure));
    }
    uv_timer_init(&loop, &visit->timer);
    visit->connection = sb_connection_open(&loop, &options);
    if (!visit->connection) {
        visit->status = sb_complain(visit->program, SB_EXIT_FAILED, "out of memory");
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&visit->timer, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return visit->status;
}

bool sb_visit_settings(sb_message *request, const sb_texts *texts, sb_error *error) {
    sb_arena *arena = &request->arena;
    sb_setting *settings = sb_arena_alloc(arena, texts->count, sizeof *settings);
    for (size_t i = 0; settings && i < texts->count; i++) {
        const char *text = texts->items[i], *equals = strchr(text, '=');
        if (!equals || equals == text) {
            return sb_fail(error, "--set takes KEY=VALUE, not \"%s\"", text);
        }
        sb_bytes key = {(const uint8_t *)text, (size_t)(equals - text)};
        settings[i] = (sb_setting){sb_arena_text(arena, key), equals + 1};
        settings = settings[i].key ? settings : NULL;
    }
    request->admin.settings = (sb_list){settings, texts->count};
    return settings || sb_fail_memory(error);
}
