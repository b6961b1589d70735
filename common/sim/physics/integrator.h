/* The four ways to take a step of one tick. */
#pragma once

#include "sim/program.h"

typedef enum {
    SB_SYMPLECTIC, /* Velocity first, then position. */
    SB_EULER,      /* Both from the old state. */
    SB_CORRECTED,  /* An Euler step, plus `fraction` of what a step back from there misses by. */
    SB_IMPLICIT,   /* Both from the new state, solved for. */
} sb_integrator_rule;

/* The parameters of an updater that integrates begin with one of these. */
typedef struct {
    sb_integrator_rule integrator;
    double fraction;
} sb_integrator;

extern const char *const sb_integrator_names[];

/* The rows for its two keys. */
#define SB_INTEGRATOR_FIELD                                                                        \
    SB_FIELD(sb_integrator, integrator, CHOICE), "How each step is taken.",                        \
        .choices = sb_integrator_names
#define SB_FRACTION_FIELD                                                                          \
    SB_FIELD(sb_integrator, fraction, NUMBER), "The share of its error that `corrected` undoes.",  \
        .max = 2

/* The share of a constant acceleration that a step adds to the position as well. */
double sb_integrator_foresight(const sb_integrator *method);

/* The same for whatever moves these kinds in a compiled program. */
double sb_program_foresight(const sb_program *program, sb_kind_set kinds);
