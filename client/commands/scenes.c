/* `skyburst scenes`: lists the built-in scenes, or prints one. */
#include "assets/scene_loader.h"
#include "cli/print.h"
#include "commands/subcommand.h"
#include "local/run.h"
#include "platform/log.h"
#include "reference/markdown.h"

#define PROGRAM "skyburst scenes"

static const sb_usage usage = {
    PROGRAM,
    "[NAME]",
    "Lists the built-in scenes, or prints one as a scene file to start from. A copy runs the same "
    "under any file name.",
    (const sb_option[]){{"reference", SB_OPTION_FLAG, 0, NULL,
                         "Print the reference of every key of a scene file instead."},
                        {0}},
    0,
    1,
    "Example:\n  skyburst scenes fire > mine.yaml\n"};

static int show(const char *name, bool whole) {
    sb_error error;
    sb_scene *scene = sb_scene_builtin(name, NULL, &error);
    if (!scene) {
        return sb_run_complain(PROGRAM, &error);
    }
    const char *description = sb_scene_describe(scene)->description;
    if (whole) {
        fputs(sb_scene_yaml(scene), stdout);
    } else {
        printf("%-11s %s\n", name, description ? description : "");
    }
    sb_scene_release(scene);
    return SB_EXIT_DONE;
}

static int print_reference(void) {
    sb_buffer page = {0};
    sb_reference_write(&page);
    return sb_print_result(PROGRAM, &page);
}

static int scenes(int argc, char **argv) {
    sb_texts operands = {0};
    bool reference = false;
    int status;
    if (!sb_options_parse(&usage, argc, argv, &reference, &operands, &status)) {
        return status;
    }
    if (reference) {
        return operands.count ? sb_complain(PROGRAM, SB_EXIT_USAGE, "--reference takes no NAME")
                              : print_reference();
    }
    if (operands.count) {
        return show(operands.items[0], true);
    }
    status = SB_EXIT_DONE;
    for (size_t i = 0; i < sb_builtin_count() && status == SB_EXIT_DONE; i++) {
        status = show(sb_builtin_at(i)->name, false);
    }
    return status;
}

const sb_subcommand sb_subcommand_scenes = {"scenes", "List the built-in scenes, or print one.",
                                            scenes};
