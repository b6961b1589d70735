/* A sweep as SVG: three panels over one axis of load, with a hollow mark for a trial that missed.
 */
#include "load/report.h"

enum { WIDTH = 720, LEFT = 64, RIGHT = 690, TOP = 84, PANEL = 120, PITCH = 172, PANELS = 3 };

typedef struct {
    const char *name, *color;
    size_t offset;
} series;

#define SERIES(name, color, member)                                                                \
    { name, color, offsetof(sb_load_result, member) }

static const struct {
    const char *title;
    series lines[2];
} panels[PANELS] = {
    {"Rate (Hz)", {SERIES("asked", "#64748b", target_hz), SERIES("held", "#34d399", rate_hz)}},
    {"Tick time (ms)",
     {SERIES("p50", "#38bdf8", tick_ms.p50), SERIES("p99", "#fbbf24", tick_ms.p99)}},
    {"Input to frame (ms)",
     {SERIES("p50", "#38bdf8", latency_ms.p50), SERIES("p99", "#fbbf24", latency_ms.p99)}},
};

/* From 0 to `steps` round steps. */
typedef struct {
    double step;
    int steps;
} scale;

typedef struct {
    sb_buffer *out;
    const sb_load_result *results;
    size_t count;
    sb_load_axis axis;
    scale across, up;
    int bottom;
} chart;

static double value_of(const sb_load_result *result, const series *line) {
    return *(const double *)((const char *)result + line->offset);
}

static scale scale_for(double most, int most_steps) {
    most = most > 0 ? most : 1;
    double power = pow(10, floor(log10(most / most_steps))), rough = most / most_steps / power;
    double step = power * (rough <= 1 ? 1 : rough <= 2 ? 2 : rough <= 5 ? 5 : 10);
    return (scale){step, (int)ceil(most / step)};
}

static double x_of(const chart *self, double load) {
    return LEFT + (RIGHT - LEFT) * load / (self->across.step * self->across.steps);
}

static double y_of(const chart *self, double value) {
    return self->bottom - PANEL * value / (self->up.step * self->up.steps);
}

static void write_label(sb_buffer *out, double x, double y, const char *anchor, double value) {
    double unit = value >= 1e6 ? 1e6 : value >= 1e4 ? 1e3 : 1;
    sb_buffer_printf(out, "<text x='%.1f' y='%.1f' text-anchor='%s'>%g%s</text>\n", x, y, anchor,
                     value / unit,
                     unit == 1e6   ? "M"
                     : unit == 1e3 ? "k"
                                   : "");
}

static void write_grid(const chart *self) {
    for (int i = 0; i <= self->up.steps; i++) {
        double y = y_of(self, i * self->up.step);
        sb_buffer_printf(self->out, "<path d='M%d %.1fH%d' stroke='#263149'/>\n", LEFT, y, RIGHT);
        write_label(self->out, LEFT - 10, y + 4, "end", i * self->up.step);
    }
    for (int i = 0; i <= self->across.steps; i++) {
        double load = i * self->across.step;
        write_label(self->out, x_of(self, load), self->bottom + 18, "middle", load);
    }
}

/* Paints the line, or else its marks. Results are in order of load. */
static void write_points(const chart *self, const series *line, bool marks) {
    for (const sb_load_result *at = self->results; at < self->results + self->count; at++) {
        double x = x_of(self, sb_load_size(at, self->axis)), y = y_of(self, value_of(at, line));
        if (!isnan(y) && marks) {
            sb_buffer_printf(self->out, "<circle cx='%.1f' cy='%.1f' r='3.5'%s/>", x, y,
                             at->miss.message[0] ? " fill='#0b1020'" : "");
        } else if (!isnan(y)) {
            sb_buffer_printf(self->out, "%.1f,%.1f ", x, y);
        }
    }
}

static void write_series(const chart *self, const series *line, int legend_x) {
    sb_buffer_printf(self->out, "<text x='%d' y='%d' text-anchor='end' fill='%s'>%s</text>\n",
                     legend_x, self->bottom - PANEL - 12, line->color, line->name);
    sb_buffer_printf(self->out, "<g stroke='%s' fill='%s' stroke-width='2'>", line->color,
                     line->color);
    sb_buffer_text(self->out, "<polyline fill='none' points='");
    write_points(self, line, false);
    sb_buffer_text(self->out, "'/>");
    write_points(self, line, true);
    sb_buffer_text(self->out, "</g>\n");
}

static void write_panel(chart *self, int index) {
    const series *lines = panels[index].lines;
    double most = 0;
    for (size_t i = 0; i < self->count; i++) {
        most = fmax(most, value_of(&self->results[i], &lines[0]));
        most = fmax(most, value_of(&self->results[i], &lines[1]));
    }
    self->up = scale_for(most, 4);
    self->bottom = TOP + index * PITCH + PANEL;
    sb_buffer_printf(self->out, "<text x='%d' y='%d' fill='#e2e8f0'>%s</text>\n", LEFT,
                     self->bottom - PANEL - 12, panels[index].title);
    write_grid(self);
    write_series(self, &lines[0], RIGHT - 40);
    write_series(self, &lines[1], RIGHT);
}

/* The scene's name comes from the server. */
static void write_escaped(sb_buffer *out, const char *text) {
    for (; *text; text++) {
        sb_buffer_printf(out, strchr("<>&", *text) ? "&#%d;" : "%c", *text);
    }
}

void sb_report_chart(sb_buffer *out, const sb_load_result *results, size_t count,
                     sb_load_axis axis) {
    const char *load = axis == SB_VARY_VIEWERS ? "viewers" : "particles";
    int height = TOP + PANELS * PITCH + 4;
    sb_buffer_printf(out,
                     "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 "
                     "%d %d' font-family='sans-serif' font-size='12' fill='#94a3b8'>\n"
                     "<rect width='%d' height='%d' rx='8' fill='#0b1020'/>\n"
                     "<text x='%d' y='36' font-size='17' fill='#f8fafc'>",
                     WIDTH, height, WIDTH, height, WIDTH, height, LEFT);
    write_escaped(out, results->scene);
    sb_buffer_printf(out,
                     ", by %s</text>\n<text x='%d' y='%d' text-anchor='middle'>%s (a hollow mark "
                     "missed a limit)</text>\n",
                     load, (LEFT + RIGHT) / 2, height - 14, load);
    chart self = {out, results, count, axis, scale_for(sb_load_size(&results[count - 1], axis), 8)};
    for (int index = 0; index < PANELS; index++) {
        write_panel(&self, index);
    }
    sb_buffer_text(out, "</svg>\n");
}
