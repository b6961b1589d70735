#include "cli/blocking_client.h"

#include "platform/log.h"

enum { MOST_GAPS = 3 }; /* In a row. */

void sb_blocking_client_end(sb_blocking_client *client, int status) {
    (client->leaves ? sb_connection_leave : sb_connection_close)(client->connection);
    client->connection = NULL;
    client->status = status;
    uv_timer_stop(&client->timer);
}

static void on_timeout(uv_timer_t *timer) {
    sb_blocking_client *client = SB_CONTAINER(timer, sb_blocking_client, timer);
    char address[SB_ADDRESS_TEXT];
    sb_address_text(sb_connection_address(client->connection), address);
    sb_blocking_client_end(client, sb_complain(client->program, SB_EXIT_FAILED,
                                               "%s: the server sent no frame for %g s", address,
                                               client->timeout_s));
}

/* The time that the command took over the last message is not the server's. */
static void await_frame(sb_blocking_client *client) {
    if (client->connection && client->timeout_s > 0) {
        uv_update_time(client->timer.loop);
        uv_timer_start(&client->timer, on_timeout, (uint64_t)(client->timeout_s * 1000), 0);
    }
}

static void on_open(void *user) {
    sb_blocking_client *client = user;
    if (client->query && !sb_connection_send(client->connection, client->query)) {
        sb_blocking_client_end(client,
                               sb_complain(client->program, SB_EXIT_FAILED, "out of memory"));
    }
}

static void take_followed(sb_blocking_client *client, sb_followed followed, const sb_error *error) {
    sb_follower *follower = client->follower;
    if (followed == SB_FOLLOWED_FRAME && !sb_follower_frame(follower)) {
        sb_blocking_client_end(client,
                               sb_complain(client->program, SB_EXIT_FAILED, "out of memory"));
    } else if (followed == SB_FOLLOWED_FRAME) {
        client->on_frame(client, sb_follower_frame(follower));
        await_frame(client);
    } else if (followed == SB_FOLLOWED_GAP && sb_follower_gaps(follower) == 1) {
        sb_complain(client->program, 0, "warning: %s; asking for a key frame", error->message);
    } else if (followed == SB_FOLLOWED_GAP && sb_follower_gaps(follower) == MOST_GAPS) {
        sb_blocking_client_end(client,
                               sb_complain(client->program, SB_EXIT_FAILED, "%s", error->message));
    }
}

static void follow(sb_blocking_client *client, const sb_message *message, sb_bytes body) {
    sb_follower *follower = client->follower;
    sb_error error;
    take_followed(client, sb_connection_follow(client->connection, follower, message, body, &error),
                  &error);
    while (client->connection && sb_follower_due_ns(follower) != UINT64_MAX) {
        take_followed(client, sb_connection_step(client->connection, follower, &error), &error);
    }
}

static void on_message(void *user, const sb_message *message, sb_bytes body) {
    sb_blocking_client *client = user;
    sb_error error;
    if (message->type == SB_MSG_WELCOME &&
        !sb_welcome_check_encoding(&message->welcome, client->hello.encoding, &error)) {
        sb_blocking_client_end(client,
                               sb_complain(client->program, SB_EXIT_FAILED, "%s", error.message));
    } else if (message->type == SB_MSG_ERROR) {
        sb_blocking_client_end(client, sb_complain(client->program, SB_EXIT_FAILED, "%s (%s)",
                                                   message->error.message, message->error.code));
    } else if (client->on_message) {
        client->on_message(client, message);
    }
    if (client->connection && client->follower) {
        follow(client, message, body);
    }
    if (message->type == SB_MSG_WELCOME) {
        await_frame(client);
    }
}

static void on_outage(void *user, const sb_outage *outage) {
    sb_blocking_client *client = user;
    bool lacks_token = outage->code == SB_CODE_UNAUTHORIZED && !sb_connection_token();
    sb_blocking_client_end(client,
                           sb_complain(client->program, SB_EXIT_FAILED, "%s%s", outage->reason,
                                       lacks_token ? "; set SKYBURST_TOKEN" : ""));
}

int sb_blocking_client_run(sb_blocking_client *client) {
    sb_connection_options options = {.hello = client->hello,
                                     .no_hello = client->query != NULL,
                                     .user = client,
                                     .on_open = on_open,
                                     .on_message = on_message,
                                     .on_outage = on_outage};
    options.hello.token = client->hello.token ? client->hello.token : sb_connection_token();
    sb_error error;
    if (!sb_address_parse(&options.address, client->address, &error)) {
        return sb_complain(client->program, SB_EXIT_USAGE, "%s", error.message);
    }
    uv_loop_t loop;
    int failure = uv_loop_init(&loop);
    if (failure) {
        return sb_complain(client->program, SB_EXIT_FAILED, "%s", uv_strerror(failure));
    }
    uv_timer_init(&loop, &client->timer);
    client->follower = client->on_frame ? sb_follower_new((sb_follower_options){0}) : NULL;
    if (client->follower || !client->on_frame) {
        client->connection = sb_connection_open(&loop, &options);
    }
    if (!client->connection) {
        client->status = sb_complain(client->program, SB_EXIT_FAILED, "out of memory");
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&client->timer, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    sb_follower_free(client->follower);
    return client->status;
}

bool sb_request_add_settings(sb_message *request, const sb_texts *texts, sb_error *error) {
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
