#include "load/load_target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/blocking_client.h"
#include "platform/log.h"

static bool complain(const char *what, const char *why) {
    sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "%s: %s", what, why);
    return false;
}

/* The server beside this program is the one that matches it; failing that, the one on the path. */
static void become_server(const char **argv) {
    char path[PATH_MAX + sizeof "skyburstd"] = "";
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    if (slash) {
        memcpy(slash + 1, "skyburstd", sizeof "skyburstd");
        execv(path, (char **)argv);
    }
    execvp(argv[0], (char **)argv);
    fprintf(stderr, "skyburstd: %s\n", strerror(errno));
    _exit(SB_EXIT_FAILED);
}

/* In a process group of its own, so that Ctrl-C leaves it up until the figures are in. */
static pid_t spawn(const char **argv, const char *admin_token, int output, int log) {
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent) {
            _exit(SB_EXIT_FAILED);
        }
        setpgid(0, 0);
        dup2(output, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        unsetenv("SKYBURST_ADMIN_TOKEN_FILE");
        setenv("SKYBURST_ADMIN_TOKEN", admin_token, true);
        become_server(argv);
    }
    return child;
}

static bool await_listening(sb_load_target *target, FILE *output) {
    static const char mark[] = "listening tcp ";
    char line[512] = "it said nothing";
    while (fgets(line, sizeof line, output)) {
        line[strcspn(line, "\n")] = 0;
        if (strncmp(line, mark, strlen(mark)) == 0) {
            return sb_address_parse(&target->address, line + strlen(mark), NULL);
        }
    }
    rewind(target->server_log);
    while (fgets(line, sizeof line, target->server_log)) {
        line[strcspn(line, "\n")] = 0;
    }
    return complain("cannot start a server", line);
}

static bool run_server(sb_load_target *target, const char **argv) {
    int ends[2];
    sb_error error;
    if (!sb_secret_make(target->admin_token, &error)) {
        return complain("cannot start a server", error.message);
    }
    target->server_log = tmpfile();
    if (!target->server_log || pipe2(ends, O_CLOEXEC) != 0) {
        return complain("cannot start a server", strerror(errno));
    }
    pid_t child = spawn(argv, target->admin_token, ends[1], fileno(target->server_log));
    FILE *output = child > 0 ? fdopen(ends[0], "r") : NULL;
    target->server = SB_MAX(child, 0);
    bool started = output || complain("cannot start a server", strerror(errno));
    close(ends[1]);
    started = started && await_listening(target, output);
    (void)(output ? fclose(output) : close(ends[0]));
    return started;
}

static bool start_server(sb_load_target *target, const sb_load_plan *plan) {
    sb_buffer room = {0};
    sb_buffer_printf(&room, "main=%s", plan->scene);
    if (plan->particles >= 0) {
        sb_buffer_printf(&room, ",particles=%" PRId64, plan->particles);
    }
    for (size_t i = 0; i < plan->settings.count; i++) {
        sb_buffer_printf(&room, ",%s", plan->settings.items[i]);
    }
    char threads[32], connections[48];
    snprintf(threads, sizeof threads, "--threads=%" PRId64, plan->threads);
    snprintf(connections, sizeof connections, "--max-connections=%" PRId64,
             plan->viewers + plan->players + 4 * plan->stallers + 16);
    const char *argv[] = {"skyburstd",
                          "--listen=127.0.0.1:0",
                          "--http=off",
                          "--guests=play",
                          connections,
                          "--room",
                          sb_buffer_string(&room),
                          plan->threads ? threads : NULL,
                          NULL};
    bool started = run_server(target, argv);
    sb_buffer_free(&room);
    return started;
}

static void on_message(sb_blocking_client *client, const sb_message *message) {
    const sb_message *request = client->user;
    if (message->type == SB_MSG_WELCOME && message->welcome.role != SB_ROLE_ADMIN) {
        complain("cannot make a room", "--particles, --scene and --find-max need the admin token "
                                       "in SKYBURST_TOKEN");
        sb_blocking_client_end(client, SB_EXIT_FAILED);
    } else if (message->type == SB_MSG_WELCOME) {
        sb_connection_send(client->connection, request);
    } else if (message->type == SB_MSG_REPLY) {
        bool ok = message->reply.ok ||
                  complain(request->admin.room,
                           message->reply.message ? message->reply.message : "the server refused");
        sb_blocking_client_end(client, ok ? SB_EXIT_DONE : SB_EXIT_FAILED);
    }
}

static bool ask(const sb_load_target *target, const char *from_room, sb_message *request) {
    char host[SB_ADDRESS_TEXT], address[sizeof host + sizeof target->address.room];
    snprintf(address, sizeof address, "%s/%s", sb_address_text(&target->address, host), from_room);
    request->admin.room = target->address.room;
    return sb_blocking_client_run(&(sb_blocking_client){
               SB_LOAD_PROGRAM, address, .hello.paused = true,
               .hello.token = target->server ? target->admin_token : NULL, .on_message = on_message,
               .user = request, .leaves = true}) == SB_EXIT_DONE;
}

/* It is temporary, so the server closes it even if the tester is killed. */
static bool make_room(sb_load_target *target, const sb_load_plan *plan) {
    if (strcmp(target->address.room, "main") == 0) {
        snprintf(target->address.room, sizeof target->address.room, "load-%06" PRIx64,
                 (uv_hrtime() ^ (uint64_t)getpid()) & 0xffffff);
    }
    char particles[48];
    snprintf(particles, sizeof particles, "particles=%" PRId64, plan->particles);
    sb_texts texts = plan->settings;
    if (plan->particles >= 0 && texts.count < SB_TEXTS_MAX) {
        texts.items[texts.count++] = particles;
    }
    sb_message create = sb_message_new(SB_MSG_CREATE);
    const char *slash = strrchr(plan->scene, '/');
    create.admin.scene = plan->source.size ? NULL : plan->scene;
    create.admin.file = !plan->source.size ? NULL : slash ? slash + 1 : plan->scene;
    create.admin.source = plan->source;
    create.admin.assets = plan->assets;
    create.admin.temporary = true;
    sb_error error;
    target->made_room = sb_request_add_settings(&create, &texts, &error)
                            ? ask(target, "main", &create)
                            : complain("cannot make a room", error.message);
    sb_message_free(&create);
    return target->made_room;
}

static bool start_show(const sb_load_target *target) {
    sb_message start = sb_message_new(SB_MSG_START);
    return ask(target, target->address.room, &start);
}

bool sb_load_target_open(sb_load_target *target, const sb_load_plan *plan) {
    *target = (sb_load_target){.token = plan->address ? sb_connection_token() : NULL};
    bool opened = plan->address ? sb_address_parse(&target->address, plan->address, NULL) &&
                                      (!plan->scene || make_room(target, plan))
                                : start_server(target, plan);
    return opened && (!plan->starts_show || start_show(target));
}

void sb_load_target_close(sb_load_target *target) {
    if (target->made_room) {
        sb_message request = sb_message_new(SB_MSG_CLOSE);
        ask(target, target->address.room, &request);
    }
    if (target->server) {
        kill(target->server, SIGTERM);
        waitpid(target->server, NULL, 0);
    }
    if (target->server_log) {
        fclose(target->server_log);
    }
}
