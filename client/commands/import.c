/* `skyburst import`: prints a cue sheet or a Particle Designer file as a scene file. */
#include "assets/scene_loader.h"
#include "assets/text_encoding.h"
#include "commands/subcommand.h"
#include "local/run.h"
#include "platform/file.h"

#define PROGRAM "skyburst import"

typedef struct {
    const char *encoding;
    bool flip;
} request;

static const sb_option options[] = {
    {"encoding", SB_OPTION_TEXT, offsetof(request, encoding), "NAME",
     "The file's encoding where it is not Unicode, such as WINDOWS-1252 for Excel's plain CSV."},
    {"flip", SB_OPTION_FLAG, offsetof(request, flip), NULL,
     "Turn a Particle Designer effect upside down, since tools disagree about which way y points."},
    {0},
};

static const sb_usage usage = {
    PROGRAM,
    "FILE [--encoding NAME] [--flip]",
    "Prints a cue sheet (CSV, TSV or Audacity's labels) or a Particle Designer file (.pex or "
    ".plist) as a scene file, and warns on standard error of whatever it cannot carry over. Such a "
    "file also works as it is wherever a scene does.",
    options,
    1,
    1,
    "Examples:\n"
    "  skyburst import cues.csv > show.yaml\n"
    "  skyburst import comet.plist > comet.yaml\n"};

static sb_scene *read_scene(const char *path, const request *wanted, sb_error *error) {
    sb_buffer file = {0}, recoded = {0};
    bool read = sb_file_read(path, SB_SCENE_MAX_BYTES, &file, error);
    if (read && wanted->encoding &&
        !sb_text_file_recode(wanted->encoding, sb_buffer_bytes(&file), &recoded, error)) {
        read = sb_fail_within(error, "%s", path);
    }
    sb_bytes text = sb_buffer_bytes(wanted->encoding ? &recoded : &file);
    sb_scene *scene = read ? sb_scene_import(path, text, wanted->flip, error) : NULL;
    sb_buffer_free(&recoded);
    sb_buffer_free(&file);
    return scene;
}

static int import(int argc, char **argv) {
    request wanted = {0};
    sb_texts operands = {0};
    int status;
    if (!sb_options_parse(&usage, argc, argv, &wanted, &operands, &status)) {
        return status;
    }
    sb_error error;
    sb_scene *scene = read_scene(operands.items[0], &wanted, &error);
    if (!scene) {
        return sb_run_complain(PROGRAM, &error);
    }
    sb_run_warn(PROGRAM, operands.items[0], scene);
    fputs(sb_scene_yaml(scene), stdout);
    sb_scene_release(scene);
    return SB_EXIT_DONE;
}

const sb_subcommand sb_subcommand_import = {
    "import", "Print a cue sheet or a Particle Designer file as a scene file.", import};
