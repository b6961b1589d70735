#include "sim/physics/integrator.h"

#include "sim/physics/updaters.h"

const char *const sb_integrator_names[] = {"symplectic", "euler", "corrected", "implicit", NULL};

double sb_integrator_foresight(const sb_integrator *method) {
    if (method->integrator == SB_CORRECTED) {
        return method->fraction;
    }
    return method->integrator == SB_EULER ? 0 : 1;
}

double sb_program_foresight(const sb_program *program, sb_kind_set kinds) {
    for (size_t i = 0; i < program->step_count; i++) {
        const sb_updater *step = &program->steps[i];
        bool ours = step->type == &sb_integrate_updater || step->type == &sb_springs_updater;
        if (ours && step->kinds & kinds) {
            return sb_integrator_foresight(step->parameters);
        }
    }
    return 0;
}

/* Under gravity alone the four rules differ only in their foresight. */
static void integrate(const sb_context *context, sb_block *block, uint64_t *doomed) {
    (void)doomed;
    double foresight = sb_integrator_foresight(context->parameters);
    for (size_t i = 0; i < block->count; i++) {
        unsigned kind = sb_tag_kind(block->tag[i]);
        sb_vec gravity = sb_program_rules(context->program, kind)->gravity;
        sb_vec velocity = sb_columns_get(block->velocity, i);
        double damping = context->program->motions[kind].damping;
        sb_columns_add(block->position, i, sb_vec_step(velocity, gravity, foresight));
        sb_columns_set(block->velocity, i, sb_vec_scale(sb_vec_add(velocity, gravity), damping));
    }
}

const sb_updater_class sb_integrate_updater = {
    &(const sb_schema){"integrate",
                       "Moves its kinds under their gravity and drag by the chosen rule.",
                       sizeof(sb_integrator), &(const sb_integrator){.fraction = 1},
                       (const sb_field[]){{SB_INTEGRATOR_FIELD}, {SB_FRACTION_FIELD}, {0}}},
    .integrates = true,
    .step = integrate,
};
