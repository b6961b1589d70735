#include "sim/physics/contacts.h"

enum { SIDES = 6, NARROWEST_STRIP = 512, FIRST_QUOTA = 4 };

typedef struct {
    sb_contacts *contacts;
    const sb_bodies *bodies;
    const sb_contact_rules *rules;
} search;

/* In the bodies' order: a ball is one cache line, but its columns are many. */
static size_t load_balls(void *context, size_t begin, size_t end) {
    const search *job = context;
    const sb_contacts *contacts = job->contacts;
    for (size_t index = begin; index < end; index++) {
        size_t slot = contacts->grid.slots[index],
               soon = sb_grid_slot_ahead(&contacts->grid, index);
        __builtin_prefetch(&contacts->balls[soon], 1);
        __builtin_prefetch(&contacts->inverse_mass[soon], 1);
        __builtin_prefetch(&contacts->id[soon], 1);
        double inverse_mass = 1 / job->bodies->mass[index];
        contacts->balls[slot] = (sb_ball){
            sb_columns_get(job->bodies->velocity, index),
            SB_MAX(inverse_mass, job->rules->least_give),
            sb_columns_get(job->bodies->position, index),
            job->bodies->radius[index],
        };
        contacts->inverse_mass[slot] = inverse_mass;
        contacts->id[slot] = job->bodies->id[index];
    }
    return 0;
}

static void load_sides(sb_contacts *contacts) {
    for (size_t side = 0; side < contacts->strip_count * SIDES; side++) {
        size_t slot = contacts->grid.count + side;
        contacts->balls[slot] = (sb_ball){0};
        contacts->inverse_mass[slot] = 0;
        contacts->id[slot] = UINT64_MAX - side % SIDES;
    }
}

/* Near contacts fill a strip's room from the front, and far ones from the back. */
static void keep(sb_strip *strip, bool near, sb_contact contact) {
    if (strip->near + strip->near_count == strip->far) {
        strip->full = true;
    } else if (near) {
        strip->near[strip->near_count++] = contact;
    } else {
        strip->far_count++;
        *--strip->far = contact;
    }
}

static sb_contact between(const sb_contacts *contacts, uint32_t a, uint32_t b) {
    const sb_ball *first = &contacts->balls[a], *second = &contacts->balls[b];
    sb_vec apart = sb_vec_sub(second->position, first->position);
    double distance = sb_vec_length(apart);
    sb_vec normal = distance > 1e-100 ? sb_vec_scale(apart, 1 / distance)
                                      : sb_bodies_parting(contacts->id[a], contacts->id[b],
                                                          contacts->grid.dimensions);
    return (sb_contact){a, b, normal, first->radius + second->radius,
                        1 / (first->give + second->give)};
}

static void touch_sides(const search *job, sb_strip *strip, uint32_t slot, uint32_t first_side) {
    static const sb_vec outward[SIDES] = {{-1}, {1}, {0, -1}, {0, 1}, {0, 0, -1}, {0, 0, 1}};
    const sb_grid *grid = &job->contacts->grid;
    const sb_ball *ball = &job->contacts->balls[slot];
    for (int axis = 0; axis < grid->dimensions; axis++) {
        double at = grid->position[axis][slot], width = job->rules->box[axis];
        int upper = at > width / 2, side = 2 * axis + upper;
        if (SB_MIN(at, width - at) <= ball->radius + job->rules->margin) {
            keep(strip, true,
                 (sb_contact){slot, first_side + side, outward[side], ball->radius - upper * width,
                              1 / ball->give});
        }
    }
}

static void search_strip(void *context, size_t index, unsigned worker) {
    (void)worker;
    const search *job = context;
    const sb_contacts *contacts = job->contacts;
    sb_grid_search *find_pairs = SB_PICK(sb_grid_pairs);
    size_t begin = index * contacts->strip_balls;
    size_t end = SB_MIN(begin + contacts->strip_balls, contacts->grid.count);
    sb_strip strip = {contacts->store + begin * contacts->quota,
                      contacts->store + end * contacts->quota};
    for (uint32_t slot = (uint32_t)begin; slot < end && !strip.full; slot++) {
        if (job->rules->box) {
            touch_sides(job, &strip, slot, (uint32_t)(contacts->grid.count + index * SIDES));
        }
        sb_neighbours found;
        find_pairs(&contacts->grid, slot, &found);
        strip.overflowed += found.overflowed;
        for (size_t i = 0; i < found.count; i++) {
            bool near = found.slots[i] - begin < 2 * contacts->strip_balls;
            keep(&strip, near, between(contacts, slot, found.slots[i]));
        }
    }
    contacts->strips[index] = strip;
}

static bool any_strip_is_full(const sb_contacts *contacts) {
    for (size_t i = 0; i < contacts->strip_count; i++) {
        if (contacts->strips[i].full) {
            return true;
        }
    }
    return false;
}

/* Searches again with more room until all fits, so results never depend on the quota. */
static bool search_strips(search *job, sb_executor *executor) {
    sb_contacts *contacts = job->contacts;
    for (size_t quota = SB_MAX(contacts->quota, FIRST_QUOTA);; quota *= 2) {
        sb_slab_part store = SB_SLAB_PART(contacts->store, contacts->grid.count * quota);
        if (!sb_slab_cut(&contacts->contact_slab, &store, 1)) {
            contacts->quota = 0;
            return false;
        }
        contacts->quota = quota;
        sb_execute(contacts->strip_count > 1 ? executor : NULL, contacts->strip_count, search_strip,
                   job);
        if (!any_strip_is_full(contacts)) {
            return true;
        }
    }
}

static bool make_strips(sb_contacts *contacts) {
    size_t count = contacts->grid.count, spread = sb_grid_spread(&contacts->grid);
    size_t most_strips = count / NARROWEST_STRIP + 1, slots = count + most_strips * SIDES;
    contacts->slot_count = slots;
    contacts->strip_balls = SB_MAX(spread, NARROWEST_STRIP);
    contacts->strip_count = (count + contacts->strip_balls - 1) / contacts->strip_balls;
    const sb_slab_part parts[] = {
        SB_SLAB_PART(contacts->balls, slots),
        SB_SLAB_PART(contacts->inverse_mass, slots),
        SB_SLAB_PART(contacts->id, slots),
        SB_SLAB_PART(contacts->strips, most_strips),
    };
    return sb_slab_cut(&contacts->ball_slab, parts, SB_COUNT(parts));
}

bool sb_contacts_find(sb_contacts *contacts, const sb_bodies *bodies, const sb_contact_rules *rules,
                      sb_executor *executor, uint64_t *overflowed) {
    sb_spheres spheres = sb_bodies_points(bodies, rules->margin);
    spheres.radius = bodies->radius;
    if (!sb_grid_build(&contacts->grid, &spheres, executor) || !make_strips(contacts)) {
        return false;
    }
    search job = {contacts, bodies, rules};
    sb_execute_ranges(executor, bodies->count, load_balls, &job);
    load_sides(contacts);
    if (!search_strips(&job, executor)) {
        return false;
    }
    for (size_t i = 0; i < contacts->strip_count; i++) {
        *overflowed += contacts->strips[i].overflowed;
    }
    return true;
}

void sb_contacts_free(sb_contacts *contacts) {
    sb_grid_free(&contacts->grid);
    sb_slab_free(&contacts->ball_slab);
    sb_slab_free(&contacts->contact_slab);
    *contacts = (sb_contacts){0};
}

typedef struct {
    const sb_strip *first;
    sb_contact_task *task;
    void *context;
} sweep;

static void sweep_strip(void *context, size_t index, unsigned worker) {
    (void)worker;
    const sweep *job = context;
    const sb_strip *strip = job->first + 2 * index;
    job->task(job->context, strip->near, strip->near_count);
}

void sb_contacts_sweep(const sb_contacts *contacts, sb_executor *executor, sb_contact_task *task,
                       void *context) {
    for (size_t parity = 0; parity < 2; parity++) {
        sweep job = {contacts->strips + parity, task, context};
        size_t strips = (contacts->strip_count + 1 - parity) / 2;
        sb_execute(strips > 1 ? executor : NULL, strips, sweep_strip, &job);
    }
    for (size_t i = 0; i < contacts->strip_count; i++) {
        task(context, contacts->strips[i].far, contacts->strips[i].far_count);
    }
}
