#include "sim/physics/updaters.h"

#include "base/text.h"

/* Lines that may move go whole in every frame, at 28 bytes each. */
enum { MOST_LINES = 8192 };

static const char *tool_name(const sb_program *program, size_t index) {
    return ((const sb_tool *)program->tools.items)[index].name;
}

bool sb_pointer_uses(const sb_program *program, const sb_pointer_state *pointer, const char *tool) {
    return !tool || ((size_t)pointer->tool < program->tools.count &&
                     strcmp(tool_name(program, (size_t)pointer->tool), tool) == 0);
}

bool sb_tool_check(const sb_program *program, const char *tool, sb_error *error) {
    if (!tool) {
        return true;
    }
    sb_guess guess = {.word = tool};
    for (size_t i = 0; i < program->tools.count; i++) {
        if (strcmp(tool_name(program, i), tool) == 0) {
            return true;
        }
        sb_guess_offer(&guess, tool_name(program, i));
    }
    return sb_fail(error, "there is no tool \"%s\" under \"tools\"%s", tool, sb_guess_hint(&guess));
}

void sb_lines_add(const sb_system_view *all, sb_vec from, sb_vec to, sb_color color) {
    sb_line line = {{(float)from.x, (float)from.y, (float)from.z},
                    {(float)to.x, (float)to.y, (float)to.z},
                    color};
    bool in_range = sb_vec_dot(from, from) + sb_vec_dot(to, to) < 1e20;
    if (in_range && all->lines->size < (all->fixed_lines + MOST_LINES) * sizeof line) {
        sb_buffer_append(all->lines, &line, sizeof line);
    }
}
