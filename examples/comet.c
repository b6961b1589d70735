/* A scene in C: a comet that circles a moon, and fireworks where people press.
 *
 *   cc -shared -fPIC comet.c -o comet.so -lm
 *   skyburstd --room main=./comet.so */
#include <math.h>
#include <skyburst.h>

static void tick(sb_native_room *room) {
    double angle = (double)room->tick / 40;
    for (int i = 0; i < 12; i++) {
        room->add(room,
                  (sb_particle){.x = 400 + 260 * cos(angle),
                                .y = 240 + 130 * sin(angle),
                                .dx = room->random(room, -0.6, 0.6),
                                .dy = room->random(room, -0.6, 0.6),
                                .color = {80, (uint8_t)room->random(room, 140, 230), 255, 160},
                                .lifetime = (int32_t)room->random(room, 10, 90),
                                .kind = SB_STREAMER});
    }
}

/* A firework gains 1 in dy each tick, so it rises n (n + 1) / 2 in its n ticks. */
static void press(sb_native_room *room, sb_native_pointer pointer) {
    double ground = room->height - 1;
    int32_t ticks = (int32_t)sqrt(2 * fmax(ground - pointer.y, 0));
    room->add(room, (sb_particle){.x = pointer.x,
                                  .y = ground,
                                  .dy = -ticks,
                                  .lifetime = ticks,
                                  .color = {255, 220, 140, 255},
                                  .kind = SB_FIREWORK});
}

static void draw(sb_native_scenery *scenery) {
    scenery->rect(scenery, 0, 0, 800, 600, (sb_color){8, 10, 32, 255});
    scenery->ellipse(scenery, 350, 190, 450, 290, (sb_color){226, 222, 200, 255});
    scenery->ellipse(scenery, -300, 520, 1100, 900, (sb_color){14, 34, 38, 255});
}

const sb_native_scene skyburst_scene = {
    .version = SB_NATIVE_VERSION,
    .description = "A comet. Press for a firework.",
    .tick = tick,
    .on_press = press,
    .draw = draw,
};
