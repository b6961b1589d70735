#include "load/scene_files.h"

#include "assets/native_scene.h"
#include "assets/scene_loader.h"
#include "local/run.h"
#include "platform/log.h"
#include "scene/show.h"

int sb_scene_files_read(sb_scene_files *files, sb_load_plan *plan, sb_output_guard *guard) {
    bool is_file = plan->scene && sb_scene_is_file(plan->scene);
    /* Any other word is left to the server, which may know scenes that this program does not. */
    if (!is_file && !(plan->scene && sb_builtin_find(plan->scene) && plan->settings.count)) {
        return SB_EXIT_DONE;
    }
    if (is_file) {
        sb_output_guard_note_input(guard, plan->scene);
    }
    if (is_file && !plan->address && sb_native_scene_is_named(plan->scene)) {
        return SB_EXIT_DONE; /* The server runs it. */
    }
    sb_run_choice choice = {
        .settings = plan->settings, .before_reading = sb_output_guard_note_input, .context = guard};
    int status = sb_run_load(SB_LOAD_PROGRAM, plan->scene, &choice, &files->scene);
    const sb_show *show = files->scene ? sb_scene_show(files->scene) : NULL;
    plan->starts_show = show && show->starts.type != SB_STARTS_NOW;
    if (status != SB_EXIT_DONE || !plan->address) {
        return status;
    }
    const sb_scene_source *source = sb_scene_source_of(files->scene);
    plan->source = is_file ? source->yaml : (sb_bytes){0};
    plan->assets = source->assets;
    return sb_assets_omit_repeats(&plan->assets, (sb_list){0}, &files->arena)
               ? SB_EXIT_DONE
               : sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "out of memory");
}

void sb_scene_files_free(sb_scene_files *files) {
    sb_scene_release(files->scene);
    sb_arena_free(&files->arena);
}
