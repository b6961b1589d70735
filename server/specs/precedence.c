#include "specs/precedence.h"

#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "platform/clock.h"
#include "scene/defaults.h"
#include "specs/spec_builder.h"

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool sb_precedence_stay(const sb_current_room *room, bool skip_missing, sb_decision *decision,
                        sb_error *error) {
    sb_spec_builder draft;
    sb_spec_builder_begin(&draft, room, decision);
    draft.skip_missing = skip_missing;
    bool done = sb_spec_builder_finish(&draft, error);
    sb_spec_builder_free(&draft);
    return done;
}

/* An admin's request */

bool sb_precedence_request(const sb_current_room *room, const sb_room_spec *request,
                           sb_decision *decision, sb_error *error) {
    sb_spec_builder draft;
    sb_spec_builder_begin(&draft, room, decision);
    sb_room_spec *next = &draft.spec;
    if (request->scene) {
        /* A text is the whole of a scene: the one that an admin reads has the settings in it. */
        sb_spec_builder_unset_scene_settings(&draft);
        next->origin = request->origin;
        next->scene = request->scene;
        next->source = request->source;
        draft.is_new_text = true;
        draft.displacer = "an admin's scene";
    }
    if (request->assets.count && !draft.displacer && sb_spec_builder_has_uploads(&draft)) {
        draft.displacer = "an admin's picture";
    }
    if (request->assets.count || (request->scene && request->origin == SB_FROM_BUILTIN)) {
        sb_spec_builder_drop_assets(&draft, SB_THE_REPLACING_PICTURE); /* It would hide theirs. */
    }
    sb_spec_builder_set_all(&draft, request->settings);
    draft.is_strict = true;
    next->given_ms = sb_clock_wall_ms();
    if (!room->spec || next->term == SB_ROOM_ON_DEMAND) {
        next->term = room->spec ? SB_ROOM_LASTING : request->term;
    }
    bool done = sb_spec_builder_upload(&draft, request->assets, error) &&
                sb_spec_builder_finish(&draft, error);
    if (!done) {
        sb_room_spec_hide_folder(next, error);
    }
    sb_spec_builder_free(&draft);
    return done;
}

/* A flag and its file */

static bool same_file(const char *a, const char *b) {
    char real_a[PATH_MAX], real_b[PATH_MAX];
    return same_text(a, b) || (a && a[0] == '/' && b[0] == '/' && realpath(a, real_a) &&
                               realpath(b, real_b) && strcmp(real_a, real_b) == 0);
}

/* Whether `other` says of each key in `settings` what they do. */
static bool agrees(sb_list settings, sb_list other) {
    for (size_t i = 0; i < settings.count; i++) {
        const char *key = ((const sb_setting *)settings.items)[i].key;
        if (!same_text(sb_room_spec_setting(settings, key), sb_room_spec_setting(other, key))) {
            return false;
        }
    }
    return true;
}

bool sb_precedence_flag_is_new(const sb_room_spec *spec, const sb_room_spec *flag) {
    const sb_declaration *was = &spec->declared, *now = &flag->declared;
    return !same_file(was->scene, now->scene) ||
           (!was->settings_unknown &&
            !(agrees(was->settings, now->settings) && agrees(now->settings, was->settings)));
}

/* An edit of the file may take away a setting that the flag has long given; a slip in a new flag
 * is an error. */
static sb_scene *load_declared(sb_spec_builder *draft, const sb_declaration *now, sb_error *error) {
    const sb_declaration *was = &draft->spec.declared;
    sb_scene *scene = sb_spec_builder_load_declared(draft, now, !was->scene, error);
    for (size_t i = 0; scene && i < now->settings.count && !was->settings_unknown; i++) {
        sb_setting setting = ((const sb_setting *)now->settings.items)[i];
        if (!sb_spec_builder_scene_has(scene, setting.key) &&
            !(sb_room_spec_setting(was->settings, setting.key) &&
              same_file(was->scene, now->scene))) {
            sb_scene_release(scene);
            return sb_spec_builder_load_declared(draft, now, true, error);
        }
    }
    return scene;
}

static bool shows_declared(const sb_room_spec *spec) {
    return spec->origin != SB_FROM_UPLOAD && same_text(spec->scene, spec->declared.scene);
}

static void take_declared(sb_spec_builder *draft, const char *scene, const sb_scene *own) {
    draft->spec.origin = sb_builtin_find(scene) ? SB_FROM_BUILTIN : SB_FROM_FILE;
    draft->spec.scene = scene;
    draft->spec.source = sb_text_bytes(sb_scene_yaml(own));
    draft->code = sb_scene_code(own);
    sb_spec_builder_drop_assets(draft, SB_FILE_ASSETS);
    sb_spec_builder_merge_assets(draft, draft->spec.assets, sb_scene_source_of(own)->assets);
}

/* An edit leaves alone the settings whose defaults it did not change. */
static bool follow_edit(sb_spec_builder *draft, const sb_scene *own) {
    const sb_yaml_node *before = sb_defaults_parse(draft->spec.source, &draft->arena);
    const sb_yaml_node *after = sb_defaults_parse(sb_text_bytes(sb_scene_yaml(own)), &draft->arena);
    for (size_t i = draft->spec.settings.count; before && after && i-- > 0;) {
        sb_setting setting = draft->settings[i];
        const char *edited = sb_defaults_find(after, setting.key);
        if (edited && !same_text(edited, sb_defaults_find(before, setting.key))) {
            sb_spec_builder_log(draft, "%s is now %s, not %s, since the edit of its file is newer",
                                setting.key, edited, setting.value);
            sb_spec_builder_set(draft, (sb_setting){setting.key});
            draft->displacer = "an edit of its file";
        }
    }
    return before && after;
}

static void follow_settings(sb_spec_builder *draft, const sb_declaration *now) {
    const sb_declaration *was = &draft->spec.declared;
    for (size_t i = 0; i < was->settings.count && !was->settings_unknown; i++) {
        sb_setting gone = ((const sb_setting *)was->settings.items)[i];
        if (!sb_room_spec_setting(now->settings, gone.key) &&
            same_text(sb_room_spec_setting(draft->spec.settings, gone.key), gone.value)) {
            sb_spec_builder_log(draft, "%s=%s is dropped, since --room no longer gives it",
                                gone.key, gone.value);
            sb_spec_builder_set(draft, (sb_setting){gone.key});
        }
    }
    for (size_t i = 0; i < now->settings.count; i++) {
        const char *key = ((const sb_setting *)now->settings.items)[i].key;
        const char *value = sb_room_spec_setting(now->settings, key);
        const char *current = sb_room_spec_setting(draft->spec.settings, key);
        if (same_text(value, current) ||
            same_text(value, sb_room_spec_setting(was->settings, key))) {
            continue;
        }
        if (was->settings_unknown && (current || !shows_declared(&draft->spec))) {
            sb_spec_builder_log(draft,
                                "%s stays as it was saved, since a version 1 save does not say "
                                "whether %s=%s of --room is newer",
                                key, key, value);
        } else {
            sb_spec_builder_log(draft, "%s is now %s, since --room is newer than the save", key,
                                value);
            sb_spec_builder_set(draft, (sb_setting){key, value});
            draft->displacer = current && !draft->displacer ? "--room" : draft->displacer;
        }
    }
}

/* A built-in counts by its name: that a release changes its text is nobody's instruction. */
static bool has_new_text(const sb_declaration *was, const sb_declaration *now) {
    return was->text_hash ? was->text_hash != now->text_hash : !same_file(was->scene, now->scene);
}

static bool follow(sb_spec_builder *draft, const sb_declaration *now, const sb_scene *own) {
    sb_room_spec *next = &draft->spec;
    const sb_declaration *was = &next->declared;
    bool is_new = has_new_text(was, now), is_edit = same_file(was->scene, now->scene);
    bool shows_it = next->origin == SB_FROM_BUILTIN
                        ? same_text(next->scene, now->scene)
                        : is_new && sb_text_equals(next->source, sb_scene_yaml(own));
    shows_it |= shows_declared(next) && (is_edit || !is_new);
    if (is_new && !shows_it) {
        draft->displacer = is_edit ? "an edit of its file" : "--room";
        draft->decision->afresh = !is_edit;
        sb_spec_builder_unset_scene_settings(draft);
        next->settings.count = is_edit ? next->settings.count : 0;
        sb_spec_builder_drop_assets(draft, SB_UPLOADED_ASSETS);
        for (size_t i = 0; i < now->settings.count; i++) {
            sb_setting setting = ((const sb_setting *)now->settings.items)[i];
            if (!is_edit || !sb_room_spec_is_room_key(setting.key)) {
                sb_spec_builder_set(draft, setting);
            }
        }
    } else if (is_new && !follow_edit(draft, own)) {
        return false;
    }
    if (shows_it && sb_spec_builder_has_uploads(draft) && was->assets_hash &&
        was->assets_hash != now->assets_hash) {
        sb_spec_builder_drop_assets(draft, SB_UPLOADED_ASSETS);
        draft->displacer = "a change of its picture file";
    }
    follow_settings(draft, now);
    if (is_new || shows_it) {
        take_declared(draft, now->scene, own);
    }
    return true;
}

static bool consider(sb_spec_builder *draft, const sb_room_spec *flag, sb_declaration now,
                     const sb_scene *own) {
    sb_room_spec *next = &draft->spec;
    const char *identity = sb_builtin_find(now.scene) ? now.scene : sb_scene_yaml(own);
    now.text_hash = sb_room_spec_hash(0, sb_text_bytes(identity));
    now.assets_hash = sb_spec_builder_hash_assets(sb_scene_source_of(own)->assets);
    /* No kept text brings code back, so any build does, even one with the same bytes. */
    if (sb_scene_code(own) && !shows_declared(next) &&
        draft->decision->files.changed_ms > next->given_ms) {
        next->declared.text_hash = ~now.text_hash;
    }
    bool flag_is_new = flag && sb_precedence_flag_is_new(next, flag);
    bool is_new = flag_is_new || has_new_text(&next->declared, &now);
    int64_t given_ms = SB_MAX(flag_is_new ? flag->given_ms : 0, draft->decision->files.changed_ms);
    if (draft->room->is_node && is_new && given_ms < next->given_ms) {
        sb_spec_builder_log(draft,
                            "the saved scene goes on, since it is newer than this node's --room");
        return true;
    }
    if (!follow(draft, &now, own)) {
        return false;
    }
    bool has_changed = is_new || next->declared.assets_hash != now.assets_hash;
    next->declared = now;
    /* An older setting, such as one over a new `max`, must not hold back the file. */
    if (has_changed && shows_declared(next) && sb_spec_builder_unset_refused_settings(draft) &&
        !draft->displacer) {
        draft->displacer = flag_is_new ? "--room" : "an edit of its file";
    }
    next->given_ms = is_new ? given_ms : next->given_ms;
    next->term = SB_ROOM_LASTING;
    return true;
}

bool sb_precedence_flag(const sb_current_room *room, const sb_room_spec *flag,
                        sb_decision *decision, sb_error *error) {
    sb_spec_builder draft;
    sb_spec_builder_begin(&draft, room, decision);
    const sb_builtin *builtin = room->spec && draft.spec.origin == SB_FROM_BUILTIN
                                    ? sb_builtin_find(draft.spec.scene)
                                    : NULL;
    draft.spec.source = builtin ? sb_text_bytes(builtin->yaml) : draft.spec.source;
    sb_declaration now = flag ? flag->declared : draft.spec.declared;
    draft.runs_code = flag;
    sb_scene *own = now.scene ? load_declared(&draft, &now, error) : NULL;
    bool done = !now.scene || (own && (consider(&draft, flag, now, own) || sb_fail_memory(error)));
    done = done && sb_spec_builder_finish(&draft, error);
    sb_spec_builder_free(&draft);
    sb_scene_release(own);
    return done;
}

bool sb_precedence_check_flag(const sb_room_spec *flag, const sb_limits *limits, sb_error *error) {
    sb_decision decision = {0};
    bool loads = sb_precedence_flag(&(sb_current_room){.limits = limits}, flag, &decision, error);
    sb_decision_free(&decision);
    return loads;
}
