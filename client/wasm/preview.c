/* The exports that run an editor's draft in a world of its own. An edit reaches that world as it
 * will reach the room, by a reload. */
#include "engine/fire_request.h"
#include "inputs/record.h"
#include "module.h"
#include "scene/expression.h"
#include "wire/decoder.h"
#include "wire/fields.h"

enum { MAX_PARTICLES = 100000, PLAYER = 1, SEED = 1 };

static struct {
    sb_scene *room; /* The room's scene, for its decoded files; or NULL. */
    sb_world *world;
    sb_decoder *columns;
    sb_event_log events;
    uint64_t shown_tick;
} preview;

static const char *input_text(void) {
    return (const char *)sb_module_input().data;
}

/* The input is a reply's `engine_scene`, or empty. */
EXPORT void preview_set_files(void) {
    sb_bytes given = sb_module_input();
    sb_scene_release(preview.room);
    preview.room = given.size ? sb_input_scene_read(given, NULL, NULL) : NULL;
    sb_module_drop_input();
}

/* The page has the room's pictures, and puts them in where it finds this hash. */
static bool stand_in_for_sprite(void *context, sb_sprite_request *request, sb_asset_store *store,
                                sb_error *error) {
    (void)context, (void)store, (void)error;
    request->picture.hash = "?";
    request->width = request->height = INT32_MAX;
    return true;
}

static bool begin(sb_scene *scene) {
    sb_world *world =
        sb_world_new(scene, (sb_world_options){SEED, MAX_PARTICLES}, sb_module_error());
    if (world) {
        sb_world_free(preview.world);
        preview.world = world;
        preview.events = (sb_event_log){0};
        preview.shown_tick = 0;
    }
    return world;
}

/* The input is a scene's text. After a failure the world goes on as it was. */
EXPORT bool preview_load(bool afresh) {
    sb_scene_source source = {"scene", sb_module_input(), .skip_missing = true};
    if (preview.room) {
        source.assets = sb_scene_source_of(preview.room)->assets;
    }
    sb_scene *scene = sb_scene_compile(
        &source, &(sb_compile_options){.load_sprite = stand_in_for_sprite}, sb_module_error());
    if (!scene) {
        return false;
    }
    sb_command reload = {SB_COMMAND_RELOAD, .reload = scene};
    bool done = afresh || !preview.world ? begin(scene)
                                         : sb_command_apply(reload, preview.world, NULL) == SB_OK ||
                                               sb_fail_memory(sb_module_error());
    sb_scene_release(scene);
    return done;
}

/* Those below need a world. */

static const sb_scene_info *scene_info(void) {
    return sb_scene_describe(sb_world_scene(preview.world));
}

/* The input is a number as the scene may write it. Returns the middle of its range, or NAN. */
EXPORT double preview_evaluate(void) {
    const sb_scene_info *info = scene_info();
    sb_scope scope = {{{"width", .number = info->width},
                       {"height", .number = info->height},
                       {"depth", .number = info->depth},
                       {"rate", .number = info->rate}},
                      4};
    SB_EACH_ITEM(sb_setting_label, setting, info->settings) {
        scope.variables[scope.count++] =
            (sb_variable){setting->name, setting->type == SB_SETTING_TEXT ? setting->value : NULL,
                          strtod(setting->value, NULL)};
    }
    double low, high;
    return sb_expression_range(&scope, input_text(), &low, &high, NULL) ? (low + high) / 2 : NAN;
}

EXPORT void preview_seek(double seconds) {
    sb_command_apply((sb_command){SB_COMMAND_SEEK, .seek = {seconds}}, preview.world, NULL);
}

/* The input is a tool's name. A tick must follow this and the next before a frame or a load. */
EXPORT void preview_point(double x, double y, double z, bool down) {
    sb_command point = {SB_COMMAND_POINTER, .pointer = {PLAYER, {x, y, z, down, input_text()}}};
    sb_command_apply(point, preview.world, NULL);
}

/* The input is a shell's words. */
EXPORT void preview_fire(double x, double y) {
    sb_fire_request request = {.shell = input_text(), .x = x, .y = y};
    sb_command fire = {SB_COMMAND_FIRE};
    if (sb_fire_request_shot(&request, sb_world_scene(preview.world), &fire.fire, NULL)) {
        sb_command_apply(fire, preview.world, NULL);
    }
}

EXPORT void preview_tick(void) {
    sb_world_tick(preview.world, NULL);
    const sb_view *view = sb_world_deferred_view(preview.world);
    sb_event_log_add(&preview.events, view->tick, view);
}

/* The scene's keys of a `welcome`. */
EXPORT const uint8_t *write_preview_info(void) {
    sb_fields_pack(&sb_scene_info_schema, scene_info(), sb_module_begin_output());
    return sb_module_finish_output();
}

EXPORT const uint8_t *write_preview_frame(void) {
    preview.columns = preview.columns ? preview.columns : sb_decoder_new();
    const sb_frame *captured =
        preview.columns ? sb_decoder_capture(preview.columns, sb_world_view(preview.world)) : NULL;
    if (!captured) {
        return NULL;
    }
    sb_frame frame = *captured;
    sb_event_log_pick(&preview.events, preview.shown_tick, frame.tick, &frame.audience.events);
    preview.shown_tick = frame.tick;
    return sb_module_write_frame(&frame);
}
