/* What the size of the labyrinth costs a tick, with the same sparks at the same speeds. */
#include <stdio.h>

#include "support/loopback_stream.h"
#include "support/measure.h"
#include "support/physics_world.h"

typedef struct {
    sb_world *world;
    feed line;
} room;

static void tick(void *context) {
    sb_world_tick(((room *)context)->world, NULL);
}

static void tick_and_encode(void *context) {
    room *running = context;
    tick(running);
    feed_encode(&running->line, sb_world_view(running->world));
}

static void compare(int particles, const char *what, void (*run)(void *)) {
    room rooms[2];
    measure_subject subjects[2];
    char text[96];
    for (int i = 0; i < 2; i++) {
        int side = i ? 200 : 20;
        snprintf(text, sizeof text, "particles=%d columns=%d rows=%d", particles, side, side);
        rooms[i] = (room){lab_start("labyrinth", text),
                          feed_new((sb_stream){SB_ENCODING_DELTA, .divisor = 1})};
        subjects[i] = (measure_subject){run, &rooms[i]};
        lab_run(rooms[i].world, 240); /* The scene's own stream has set out. */
    }
    measure_interleaved(subjects, 2, 15);
    snprintf(text, sizeof text, "%d sparks, %s: 200 x 200 over 20 x 20", particles, what);
    measure_at_most(text, subjects[1].median_ns / subjects[0].median_ns, 2, "x");
    measure_report("  the larger, one thread", subjects[1].median_ns / 1e6, "ms");
    for (int i = 0; i < 2; i++) {
        feed_free(&rooms[i].line);
        sb_world_free(rooms[i].world);
    }
}

int main(void) {
    measure_heading("The labyrinth");
    for (int particles = 1500; particles <= 150000; particles *= 10) {
        compare(particles, "a tick", tick);
        compare(particles, "with a delta", tick_and_encode);
    }
}
