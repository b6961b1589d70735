#include "local/run.h"

#include "assets/scene_loader.h"
#include "base/text.h"
#include "platform/log.h"

const sb_option sb_set_options[] = {
    {"set", SB_OPTION_TEXTS, offsetof(sb_run_choice, settings), "KEY=VALUE",
     "Override one of the scene's settings, or rate, seed or max-particles. May be repeated."},
    {0}};

const sb_option sb_run_options[] = {
    {"seed", SB_OPTION_UNSIGNED, offsetof(sb_run_choice, seed), "N",
     "Where the random numbers start. Default: 1."},
    {"set", SB_OPTION_GROUP, 0, .group = sb_set_options},
    {"threads", SB_OPTION_INTEGER, offsetof(sb_run_choice, threads), "N",
     "Threads to use, which changes no result. Default: the cores this process may use.", 1, 1024},
    {0}};

typedef struct {
    sb_setting settings[SB_TEXTS_MAX];
    size_t count;
    sb_world_options world;
    sb_arena arena;
} overrides;

typedef enum { TO_READ, TO_RUN, TO_RELOAD } purpose_of_load;

static bool add_override(overrides *all, const char *pair, sb_error *error) {
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair) {
        return sb_fail(error, "--set takes KEY=VALUE, not \"%s\"", pair);
    }
    char *key =
        sb_arena_text(&all->arena, (sb_bytes){(const uint8_t *)pair, (size_t)(equals - pair)});
    if (!key) {
        return sb_fail_memory(error);
    }
    bool is_seed = sb_name_equals(key, "seed");
    if (!is_seed && !sb_name_equals(key, "max-particles")) {
        all->settings[all->count++] = (sb_setting){key, equals + 1};
        return true;
    }
    uint64_t number;
    if (!sb_text_unsigned(equals + 1, &number)) {
        return sb_fail(error, "%s takes a whole number from 0 up, not \"%s\"", key, equals + 1);
    }
    if (is_seed) {
        all->world.seed = number;
    } else {
        all->world.max_particles = number;
    }
    return true;
}

int sb_run_complain(const char *program, const sb_error *error) {
    if (!error->line) {
        return sb_complain(program, SB_EXIT_FAILED, "%s", error->message);
    }
    fprintf(stderr, "%s\n", error->message); /* As compilers do, for editors to jump to. */
    return SB_EXIT_FAILED;
}

int sb_run_refuse_choices(const char *program, const char *path, const sb_run_choice *choice) {
    return choice->settings.count || choice->seed != SB_RUN_DEFAULTS.seed
               ? sb_complain(program, SB_EXIT_USAGE,
                             "%s is a recording; --set and --seed are for scenes", path)
               : SB_EXIT_DONE;
}

void sb_run_warn(const char *program, const char *source, const sb_scene *scene) {
    sb_list warnings = sb_scene_warnings(scene);
    for (size_t i = 0; i < warnings.count; i++) {
        sb_complain(program, SB_EXIT_DONE, "warning: %s: %s", source,
                    ((const char *const *)warnings.items)[i]);
    }
}

static bool read_overrides(const sb_run_choice *choice, overrides *all, sb_error *error) {
    *all = (overrides){.world = {choice->seed, SB_DEFAULT_MAX_PARTICLES}};
    bool ok = true;
    for (size_t i = 0; ok && i < choice->settings.count; i++) {
        ok = add_override(all, choice->settings.items[i], error);
    }
    return ok;
}

static sb_scene *open_scene(const char *source, const sb_run_choice *choice, const overrides *all,
                            purpose_of_load purpose, sb_error *error) {
    sb_scene_options options = {
        all->settings, all->count, .drop_unknown = purpose == TO_RELOAD,
        .pictures = {.before_reading = choice->before_reading, .context = choice->context},
        .runs_code = purpose != TO_READ};
    return sb_scene_open(source, &options, error);
}

static int load(const char *program, const char *source, const sb_run_choice *choice,
                purpose_of_load purpose, sb_scene **scene, sb_world_options *world) {
    overrides all;
    sb_error error;
    bool understood = read_overrides(choice, &all, &error);
    *scene = understood ? open_scene(source, choice, &all, purpose, &error) : NULL;
    *world = all.world;
    sb_arena_free(&all.arena);
    if (!*scene) {
        return understood ? sb_run_complain(program, &error)
                          : sb_complain(program, SB_EXIT_USAGE, "%s", error.message);
    }
    sb_run_warn(program, source, *scene);
    return SB_EXIT_DONE;
}

sb_scene *sb_run_reload(const char *source, const sb_run_choice *choice, sb_error *error) {
    overrides all;
    sb_scene *scene = read_overrides(choice, &all, error)
                          ? open_scene(source, choice, &all, TO_RELOAD, error)
                          : NULL;
    sb_arena_free(&all.arena);
    return scene;
}

int sb_run_load(const char *program, const char *source, const sb_run_choice *choice,
                sb_scene **scene) {
    sb_world_options unused;
    return load(program, source, choice, TO_READ, scene, &unused);
}

int sb_run_start(const char *program, const char *source, const sb_run_choice *choice,
                 sb_local_run *run) {
    sb_scene *scene;
    sb_error error;
    *run = (sb_local_run){0};
    int status = load(program, source, choice, TO_RUN, &scene, &run->options);
    if (status != SB_EXIT_DONE) {
        return status;
    }
    run->world = sb_world_new(scene, run->options, &error);
    sb_scene_release(scene);
    unsigned threads = choice->threads ? (unsigned)choice->threads : sb_pool_default_threads();
    run->pool = run->world && threads > 1 ? sb_pool_new(threads, &error) : NULL;
    if (!run->world || (threads > 1 && !run->pool)) {
        return sb_run_complain(program, &error);
    }
    run->executor = run->pool ? sb_pool_executor(run->pool) : NULL;
    return SB_EXIT_DONE;
}

void sb_run_stop(sb_local_run *run) {
    sb_pool_free(run->pool);
    sb_world_free(run->world);
    *run = (sb_local_run){0};
}
