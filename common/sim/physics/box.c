/* The `box` updater: keeps particles within the scene, however far one step takes them. */
#include "sim/physics/updaters.h"

typedef enum { EDGE_MIRROR, EDGE_STOP, EDGE_WRAP } edge_rule;

typedef struct {
    double restitution;
    edge_rule edge;
    bool solid;
} box_parameters;

static double power(double base, double exponent) {
    double result = 1;
    for (uint64_t rest = (uint64_t)fmin(exponent, 0x1p62); rest; rest /= 2) {
        result *= rest % 2 ? base : 1;
        base *= base;
    }
    return result;
}

/* The particle is past the wall at `near`; the opposite one is at `far`. */
static void return_inside(const box_parameters *p, double near, double far, double *position,
                          double *velocity) {
    if (p->edge == EDGE_STOP) {
        *velocity *= (*velocity > 0) == (*position > near) ? -p->restitution : 1;
        *position = near;
        return;
    }
    double width = fabs(far - near), beyond = fabs(*position - near);
    double rest = fmod(beyond, width);
    rest = rest > 0 ? rest : width;
    double walls = 1 + round((beyond - rest) / width);
    bool from_far = p->edge == EDGE_WRAP || fmod(walls, 2) == 0;
    *position = from_far ? far + copysign(rest, near - far) : near + copysign(rest, far - near);
    if (p->edge == EDGE_MIRROR) {
        *velocity *= (from_far ? 1 : -1) * power(p->restitution, walls);
    }
}

static void confine(const sb_context *context, sb_block *block, uint64_t *doomed) {
    (void)doomed;
    const box_parameters *p = context->parameters;
    for (int axis = 0; axis < context->program->dimensions; axis++) {
        double *position = block->position[axis], *velocity = block->velocity[axis];
        double width = context->program->extent[axis];
        for (size_t i = 0; i < block->count; i++) {
            double low = p->solid ? sb_block_radius(block, context->program, i) : 0;
            double high = width - low;
            if ((position[i] >= low && position[i] <= high) || !isfinite(position[i])) {
                continue;
            }
            if (low >= high) {
                position[i] = width / 2;
                velocity[i] = 0;
            } else if (position[i] < low) {
                return_inside(p, low, high, &position[i], &velocity[i]);
            } else {
                return_inside(p, high, low, &position[i], &velocity[i]);
            }
        }
    }
}

static const sb_schema schema = {
    "box", "Keeps particles within the scene's edges.", sizeof(box_parameters),
    &(const box_parameters){.restitution = 1},
    (const sb_field[]){
        {SB_FIELD(box_parameters, restitution, NUMBER),
         "The share of its speed across a wall that a particle keeps.", .max = 1},
        {SB_FIELD(box_parameters, edge, CHOICE),
         "One that is past a wall is mirrored in, put back on it, or comes in at the other side.",
         .choices = (const char *const[]){"mirror", "stop", "wrap", NULL}},
        {SB_FIELD(box_parameters, solid, BOOL), "Its surface counts, instead of its centre."},
        {0}}};

const sb_updater_class sb_box_updater = {&schema, .step = confine};
