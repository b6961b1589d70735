#include "sim/physics/web.h"

static void find_accelerations(const sb_web *web, const sb_knot *knots, sb_vec *accelerations) {
    for (size_t i = 0; i < web->knot_count; i++) {
        accelerations[i] = knots[i].gravity;
    }
    for (size_t i = 0; i < web->link_count; i++) {
        sb_link link = web->links[i];
        const sb_knot *a = &knots[link.a], *b = &knots[link.b];
        sb_vec apart = sb_vec_sub(b->position, a->position);
        double length = sb_vec_length(apart);
        sb_vec along = sb_web_direction(web, link, apart, length);
        double parting = sb_vec_dot(sb_vec_sub(b->velocity, a->velocity), along);
        double pull = web->law.stiffness * (length - web->law.length) + web->law.damping * parting;
        if (isfinite(a->mass)) {
            accelerations[link.a] = sb_vec_step(accelerations[link.a], along, pull / a->mass);
        }
        if (isfinite(b->mass)) {
            accelerations[link.b] = sb_vec_step(accelerations[link.b], along, -pull / b->mass);
        }
    }
}

/* Stepping back from (x + v, v + a) returns to (x - a, v + a - a'), where a' is the acceleration
 * there; so the start exceeds what was returned to by (a, a' - a). */
static void correct(sb_web *web, const sb_vec *first, sb_vec *second, double fraction) {
    find_accelerations(web, web->knots, second);
    for (size_t i = 0; i < web->knot_count; i++) {
        sb_knot *knot = &web->knots[i];
        knot->position = sb_vec_step(knot->position, first[i], fraction);
        knot->velocity = sb_vec_step(knot->velocity, sb_vec_sub(second[i], first[i]), fraction);
    }
}

bool sb_web_step(sb_web *web, const sb_integrator *method) {
    if (method->integrator == SB_IMPLICIT) {
        return sb_web_step_implicitly(web);
    }
    sb_vec *first, *second;
    const sb_slab_part parts[] = {SB_SLAB_PART(first, web->knot_count),
                                  SB_SLAB_PART(second, web->knot_count)};
    if (!sb_slab_cut(&web->slab, parts, SB_COUNT(parts))) {
        return false;
    }
    find_accelerations(web, web->knots, first);
    for (size_t i = 0; i < web->knot_count; i++) {
        sb_knot *knot = &web->knots[i];
        sb_vec next = sb_vec_add(knot->velocity, first[i]);
        knot->position =
            sb_vec_add(knot->position, method->integrator == SB_SYMPLECTIC ? next : knot->velocity);
        knot->velocity = next;
    }
    if (method->integrator == SB_CORRECTED) {
        correct(web, first, second, method->fraction);
    }
    return true;
}
