#include "load/series.h"

#include <stdlib.h>

#include "load/load_target.h"
#include "load/report.h"
#include "load/search.h"
#include "load/trial.h"
#include "platform/file.h"
#include "platform/log.h"

enum { MOST_PARTICLES = 64000000, MOST_VIEWERS = 1000000 };

typedef struct {
    const sb_load_series *asked;
    sb_load_result results[SB_SERIES_MOST];
    size_t count;
    sb_buffer out;
    int status;
} run;

static void flush(run *self) {
    fputs(sb_buffer_string(&self->out), stdout);
    fflush(stdout);
    if (self->out.failed) {
        self->status = sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "out of memory");
    }
    sb_buffer_clear(&self->out);
}

/* NULL, after saying why, when nothing was measured. */
static sb_load_result *try_plan(run *self, const sb_load_plan *plan) {
    sb_load_result *result = &self->results[self->count];
    sb_load_target target;
    sb_error error;
    bool opened = sb_load_target_open(&target, plan);
    bool measured = opened && sb_trial_run(plan, &target.address, target.token, result, &error);
    if (opened && !measured) {
        sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "%s", error.message);
    }
    if (measured && !result->peak_particles) {
        sb_complain(SB_LOAD_PROGRAM, SB_EXIT_DONE, "warning: the room had no particles");
    }
    sb_load_target_close(&target);
    self->count += measured;
    self->status = measured && !result->interrupted ? self->status : SB_EXIT_FAILED;
    return measured ? result : NULL;
}

static void run_once(run *self) {
    sb_load_result *result = try_plan(self, &self->asked->plan);
    if (!result) {
        return;
    }
    bool held = sb_load_judge(result, &self->asked->plan.limits);
    if (self->asked->json) {
        sb_report_json(&self->out, result);
    } else {
        sb_report_text(&self->out, result);
    }
    flush(self);
    if (result->bottleneck) {
        sb_complain(SB_LOAD_PROGRAM, 0,
                    "the tester was the bottleneck, so the server may hold more; lower --verify, "
                    "or run several testers on other machines");
    }
    if (result->dropped_particles > 0) {
        sb_complain(SB_LOAD_PROGRAM, 0, "the room was at its cap, and dropped %.0f particles",
                    result->dropped_particles);
    }
    if (!held) {
        self->status = sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "%s", result->miss.message);
    }
}

/* One trial of a sweep or search. NULL ends the series. */
static const sb_load_result *try_load(run *self, int64_t load) {
    const sb_load_series *asked = self->asked;
    sb_load_plan plan = asked->plan;
    *(asked->axis == SB_VARY_VIEWERS ? &plan.viewers : &plan.particles) = load;
    sb_load_result *result = try_plan(self, &plan);
    if (!result) {
        return NULL;
    }
    sb_load_limits limits = sb_load_limits_for_search(plan.limits, result->target_hz);
    sb_load_judge(result, &limits);
    if (!asked->json) {
        if (self->count == 1) {
            sb_report_row(&self->out, NULL);
        }
        sb_report_row(&self->out, result);
        flush(self);
    }
    return result->interrupted ? NULL : result;
}

/* Only the limits that the user gave decide a sweep's status. */
static void sweep(run *self) {
    for (size_t i = 0; i < self->asked->sweep_count; i++) {
        const sb_load_result *result = try_load(self, self->asked->sweep[i]);
        if (!result) {
            return;
        }
        sb_load_result again = *result;
        if (!sb_load_judge(&again, &self->asked->plan.limits)) {
            self->status = sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "%s", again.miss.message);
        }
    }
}

static sb_search begin_search(const sb_load_series *asked) {
    const sb_load_plan *plan = &asked->plan;
    return asked->axis == SB_VARY_VIEWERS
               ? (sb_search){SB_MAX(plan->viewers, 1), SB_MIN(asked->most_viewers, MOST_VIEWERS)}
               : (sb_search){SB_MAX(plan->particles, 1), MOST_PARTICLES};
}

/* `missed` is the trial of the least load that missed, or NULL. */
static sb_search_end end_of(const sb_load_series *asked, const sb_search *search,
                            const sb_load_result *missed) {
    if (search->next) {
        return SB_END_EARLY;
    }
    if (missed) {
        return missed->bottleneck ? SB_END_TESTER : SB_END_SERVER;
    }
    return asked->axis == SB_VARY_VIEWERS && search->held >= asked->most_viewers
               ? SB_END_DESCRIPTORS
               : SB_END_RANGE;
}

/* A load that misses gets a second try, since one hiccup would send the search the wrong way. Only
 * the limits judge a load: a room with fewer particles than its setting names is not overloaded. */
static sb_load_answer find_max(run *self) {
    const sb_load_series *asked = self->asked;
    bool by_particles = asked->axis == SB_VARY_PARTICLES;
    sb_load_answer answer = {asked->axis, .shares_cores = !asked->plan.address};
    sb_search search = begin_search(asked);
    const sb_load_result *missed = NULL;
    for (bool retried = false; search.next && self->count < SB_SERIES_MOST;) {
        const sb_load_result *result = try_load(self, search.next);
        if (!result) {
            break;
        }
        bool held = !result->miss.message[0], close = result->rate_hz > 0.9 * result->target_hz;
        *(held ? &answer.best : &missed) = result;
        if (held && by_particles && result->dropped_particles > 0) {
            answer.end = SB_END_CAP;
            return answer;
        }
        if (by_particles) {
            search.most = (int64_t)fmax(fmin((double)search.most, result->most_askable), 1);
        }
        retried = !held && close && !retried;
        if (!retried) {
            sb_search_note(&search, held);
        }
    }
    if (!search.held && !self->status) {
        self->status = sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "no load held the limits");
    }
    answer.end = end_of(asked, &search, search.failed ? missed : NULL);
    return answer;
}

static int by_load(const void *a, const void *b, void *axis) {
    double left = sb_load_size(a, *(sb_load_axis *)axis),
           right = sb_load_size(b, *(sb_load_axis *)axis);
    return (left > right) - (left < right);
}

static void write_chart(run *self) {
    sb_load_axis axis = self->asked->axis;
    qsort_r(self->results, self->count, sizeof *self->results, by_load, &axis);
    sb_report_chart(&self->out, self->results, self->count, axis);
    sb_error error = {"out of memory"};
    if (self->out.failed ||
        !sb_output_guard_check(&self->asked->guard, self->asked->chart, &error) ||
        !sb_file_write(self->asked->chart, sb_buffer_bytes(&self->out), &error)) {
        self->status = sb_complain(SB_LOAD_PROGRAM, SB_EXIT_FAILED, "%s", error.message);
    }
}

static void conclude(run *self, const sb_load_answer *answer) {
    if (self->asked->json) {
        sb_report_series_json(&self->out, self->results, self->count, self->asked->axis,
                              self->asked->find_max ? answer : NULL);
    } else if (self->asked->find_max) {
        sb_report_answer_text(&self->out, answer);
    }
    flush(self);
    if (self->asked->chart) {
        write_chart(self);
    }
}

int sb_series_run(const sb_load_series *series) {
    run self = {series};
    sb_load_answer answer = {0};
    if (series->find_max) {
        answer = find_max(&self);
    } else if (series->sweep_count) {
        sweep(&self);
    } else {
        run_once(&self);
    }
    if (self.count && (series->find_max || series->sweep_count)) {
        conclude(&self, &answer);
    }
    sb_buffer_free(&self.out);
    return self.status;
}
