#include "sim/scene_info.h"

#include "base/text.h"

#define FAR 1e6

sb_bytes sb_sprite_data(sb_list sprites, const char *hash) {
    for (size_t i = 0; i < sprites.count; i++) {
        const sb_sprite_picture *picture = (const sb_sprite_picture *)sprites.items + i;
        if (strcmp(picture->hash, hash) == 0) {
            return picture->data;
        }
    }
    return (sb_bytes){0};
}

const sb_drawn_sprite_label sb_drawn_sprite_labels[SB_DRAWN_COUNT] = {
    [SB_DRAWN_FLAME] = {"flame", {8, 8}},
    [SB_DRAWN_SMOKE] = {"smoke", {8, 8}},
    [SB_DRAWN_PUFF] = {"puff", {1, 1}},
};

sb_drawn_sprite sb_drawn_sprite_find(const char *name) {
    sb_drawn_sprite found = 0;
    while (found < SB_DRAWN_COUNT && !sb_name_equals(sb_drawn_sprite_labels[found].name, name)) {
        found++;
    }
    return found;
}

static const sb_schema shape_schema = {
    "shape", "Something drawn behind or in front of the particles.", sizeof(sb_shape),
    &(const sb_shape){.color = {255, 255, 255, 255}, .width = 1, .count = 10},
    (const sb_field[]){
        {SB_FIELD(sb_shape, shape, CHOICE), "What to draw.", SB_FIELD_REQUIRED,
         .choices = (const char *const[]){"rect", "ellipse", "polygon", "line", "box", "grid",
                                          "glow", "stars", NULL}},
        {SB_FIELD(sb_shape, from, VECTOR), "One corner.", .min = -FAR, .max = FAR,
         .place = SB_PLACE_POINT},
        {SB_FIELD(sb_shape, to, VECTOR), "The opposite corner.", .min = -FAR, .max = FAR,
         .place = SB_PLACE_POINT},
        {SB_FIELD(sb_shape, points, VECTOR), "The corners of a polygon or line.", SB_FIELD_LIST,
         .min = -FAR, .max = FAR, .limit = 512, .place = SB_PLACE_POINT},
        {SB_FIELD(sb_shape, color, COLOR), "Its colour."},
        {SB_FIELD(sb_shape, bottom_color, COLOR), "A filled shape shades down to this colour."},
        {SB_FIELD(sb_shape, width, NUMBER), "The width of lines.", SB_FIELD_POSITIVE, .max = 1000,
         .usual = {0.5, 20}},
        {SB_FIELD(sb_shape, count, INTEGER), "Stars, or cells along a grid's side.", .min = 1,
         .max = 2000, .usual = {1, 500}},
        {SB_FIELD(sb_shape, flicker, NUMBER), "How far its brightness wavers.", .max = 1},
        {SB_FIELD(sb_shape, flat, BOOL), "In 3D, fix it to the screen."},
        {0}}};

static const sb_schema camera_schema = {
    "camera", "Where a 3D scene is first seen from.", sizeof(sb_camera),
    &(const sb_camera){.fov = 45},
    (const sb_field[]){
        {SB_FIELD(sb_camera, target, VECTOR), "What it looks at; by default the scene's centre.",
         .min = -FAR, .max = FAR, .place = SB_PLACE_POINT},
        {SB_FIELD(sb_camera, distance, NUMBER), "From the target; by default the scene just fits.",
         .max = 100 * FAR, .usual = {0, 4000}},
        {SB_FIELD(sb_camera, yaw, NUMBER), "Degrees round toward +x.", .min = -360, .max = 360},
        {SB_FIELD(sb_camera, pitch, NUMBER), "Degrees above the target.", .min = -89, .max = 89},
        {SB_FIELD(sb_camera, fov, NUMBER), "The vertical angle of view.", .min = 1, .max = 150},
        {SB_FIELD(sb_camera, spin, NUMBER), "Degrees of yaw a second.", .min = -360, .max = 360,
         .usual = {-60, 60}},
        {0}}};

const sb_schema sb_material_schema = {
    "material", "How particles are drawn and how they take light.", sizeof(sb_material),
    &(const sb_material){.diffuse = 0.85, .specular = 0.5, .shininess = 48},
    (const sb_field[]){
        {SB_FIELD(sb_material, name, TEXT), "What kinds call it.", .limit = 64},
        {SB_FIELD(sb_material, finish, CHOICE), "A bright point, a puff, a flat disc or a solid.",
         .choices = (const char *const[]){"spark", "soft", "disc", "sphere", NULL}},
        {SB_FIELD(sb_material, diffuse, NUMBER), "The share of light it scatters.", .max = 4},
        {SB_FIELD(sb_material, specular, NUMBER), "The strength of highlights.", .max = 4},
        {SB_FIELD(sb_material, shininess, NUMBER), "Their exponent.", .min = 1, .max = 10000,
         .usual = {1, 256}},
        {SB_FIELD(sb_material, reflectivity, NUMBER), "When ray traced; 1 is a mirror.", .max = 1},
        {SB_FIELD(sb_material, sprite, TEXT), "A [picture](files.md#pictures) in place of the "
                                              "finish: a file, base64 data, `flame`, `smoke` or "
                                              "`puff`."},
        {SB_FIELD(sb_material, frames, INTEGER),
         "The columns and rows of a sprite that is a sheet, played over the particle's life.",
         SB_FIELD_LIST | SB_FIELD_OPTIONAL, .min = 1, .max = SB_SHEET_SIDE_MAX, .limit = 2},
        {SB_FIELD(sb_material, align, CHOICE), "What the sprite's top points along at angle 0.",
         SB_FIELD_OPTIONAL, .choices = (const char *const[]){"screen", "velocity", NULL}},
        {SB_FIELD(sb_material, stretch, BOOL), "Make the sprite square, whatever its shape.",
         SB_FIELD_OPTIONAL},
        {SB_FIELD(sb_material, smoke, NUMBER),
         "Above 0 it is smoke, which scatters this much of the other particles' light.",
         SB_FIELD_OPTIONAL, .max = 4},
        {SB_FIELD(sb_material, flashes, BOOL), "Viewers who ask for reduced motion do not see it.",
         SB_FIELD_OPTIONAL},
        {0}}};

static const sb_schema light_schema = {
    "light", "A point light for spheres.", sizeof(sb_light),
    &(const sb_light){.color = {255, 255, 255, 255}, .intensity = 1},
    (const sb_field[]){
        {SB_FIELD(sb_light, at, VECTOR), "Where it starts.", SB_FIELD_REQUIRED, .min = -FAR,
         .max = FAR, .place = SB_PLACE_POINT},
        {SB_FIELD(sb_light, color, COLOR), "Its colour."},
        {SB_FIELD(sb_light, intensity, NUMBER), "Its strength.", .max = 100, .usual = {0, 5}},
        {SB_FIELD(sb_light, revolve, NUMBER), "Degrees a second about the scene's vertical axis.",
         .min = -3600, .max = 3600, .usual = {-180, 180}},
        {0}}};

static const sb_schema water_schema = {
    "water", "A mirror for the particles' light, over the foreground.", sizeof(sb_water),
    &(const sb_water){.reflectivity = 0.5, .ripple = 0.7},
    (const sb_field[]){
        {SB_FIELD(sb_water, level, NUMBER), "The y from which it reaches down; 0 means no water.",
         .max = FAR, .place = SB_PLACE_POINT},
        {SB_FIELD(sb_water, reflectivity, NUMBER), "The share of light that it mirrors.", .max = 1},
        {SB_FIELD(sb_water, ripple, NUMBER), "How far waves break the image up.", .max = 1},
        {0}}};

#define SHAPE "{shape: rect, from: [100, 100], to: [300, 200], color: slategray}"

const sb_schema sb_look_schema = {
    "look", "How viewers draw the scene. It has no effect on the particles.", sizeof(sb_look),
    &(const sb_look){.sky = {0, 0, 0, 255},
                     .horizon = {0, 0, 0, 255},
                     .exposure = 1,
                     .glow = 1,
                     .trails = 0.06,
                     .ambient = 0.12},
    (const sb_field[]){
        {SB_FIELD(sb_look, sky, COLOR), "The background at the top."},
        {SB_FIELD(sb_look, horizon, COLOR), "The background at the bottom; by default `sky`."},
        {SB_FIELD(sb_look, exposure, NUMBER), "Multiplies the particles' light.", .max = 1000,
         .usual = {0, 4}},
        {SB_FIELD(sb_look, glow, NUMBER), "The strength of halos.", .max = 10, .usual = {0, 4}},
        {SB_FIELD(sb_look, trails, NUMBER), "Seconds for an afterimage to halve.", .max = 10,
         .usual = {0, 1}},
        {SB_FIELD(sb_look, blending, CHOICE),
         "With `srgb`, particles blend as in a 2D game engine, with no halos or afterimages.",
         SB_FIELD_OPTIONAL, .choices = (const char *const[]){"linear", "srgb", NULL}},
        {SB_FIELD(sb_look, ambient, NUMBER), "Light that reaches spheres from all round.",
         .max = 1},
        {SB_FIELD(sb_look, sky_light, NUMBER),
         "The most that the sky takes on the particles' mean colour; 0.12 is 30 of 255.",
         SB_FIELD_OPTIONAL, .max = 1},
        {SB_FIELD(sb_look, water, RECORD), "Water that mirrors them.", SB_FIELD_OPTIONAL,
         .schema = &water_schema},
        {SB_FIELD(sb_look, allow_flashing, BOOL),
         "Viewers do not dim particles that [flash](../proto/shading.md#the-flash-guard) fast and "
         "widely.",
         SB_FIELD_OPTIONAL},
        {SB_FIELD(sb_look, cursor, CHOICE), "What is drawn at each player's pointer.",
         .choices = (const char *const[]){"ring", "wand", NULL}},
        {SB_FIELD(sb_look, camera, RECORD), "The camera, in 3D.", .schema = &camera_schema},
        {SB_FIELD(sb_look, backdrop, RECORD), "Shapes behind the particles.", SB_FIELD_LIST,
         .limit = 256, .schema = &shape_schema, .example = SHAPE},
        {SB_FIELD(sb_look, foreground, RECORD), "Shapes in front of them.", SB_FIELD_LIST,
         .limit = 256, .schema = &shape_schema, .example = SHAPE},
        {SB_FIELD(sb_look, materials, RECORD), "Materials by name; kinds default to the first.",
         SB_FIELD_LIST | SB_FIELD_NAMED, .limit = 64, .schema = &sb_material_schema},
        {SB_FIELD(sb_look, lights, RECORD), "Lights.", SB_FIELD_LIST, .limit = 8,
         .schema = &light_schema},
        {0}}};

static const sb_schema tool_schema = {
    "tool", "A tool that `pointer` may name.", sizeof(sb_tool_label), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_tool_label, name, TEXT), "Its name.", SB_FIELD_REQUIRED, .limit = 64},
        {SB_FIELD(sb_tool_label, help, TEXT), "What it does.", .limit = 256},
        {0}}};

static const sb_schema word_schema = {
    "word", "A word that `fire` takes.", sizeof(sb_word_label), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_word_label, name, TEXT), "The word.", SB_FIELD_REQUIRED, .limit = 64},
        {SB_FIELD(sb_word_label, part, TEXT), "What it says.", SB_FIELD_REQUIRED, .limit = 64},
        {SB_FIELD(sb_word_label, help, TEXT), "What it looks like.", .limit = 256},
        {SB_FIELD(sb_word_label, colors, COLOR), "A colour's shades.", SB_FIELD_LIST, .limit = 16},
        {0}}};

static const sb_schema setting_schema = {
    "setting", "A value that a room may override.", sizeof(sb_setting_label), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_setting_label, name, TEXT), "Its name.", SB_FIELD_REQUIRED, .limit = 64},
        {SB_FIELD(sb_setting_label, help, TEXT), "What it does.", .limit = 256},
        {SB_FIELD(sb_setting_label, type, CHOICE), "What it takes.",
         .choices = (const char *const[]){"number", "integer", "text", NULL}},
        {SB_FIELD(sb_setting_label, value, TEXT), "Its current value.", .limit = 4096},
        {SB_FIELD(sb_setting_label, min, NUMBER), "A number's least value."},
        {SB_FIELD(sb_setting_label, max, NUMBER), "A number's greatest value."},
        {SB_FIELD(sb_setting_label, choices, TEXT), "The texts allowed.", SB_FIELD_LIST,
         .limit = 64},
        {0}}};

static const sb_schema show_schema = {
    "show", "What stays the same while a show runs.", sizeof(sb_show_label), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_show_label, length, NUMBER), "In seconds.", .max = FAR},
        {SB_FIELD(sb_show_label, repeat, BOOL), "It starts again after that."},
        {SB_FIELD(sb_show_label, music, TEXT), "The name of its song.", .limit = 4096},
        {SB_FIELD(sb_show_label, music_hash, TEXT), "The SHA-256 of that file.", .limit = 64},
        {0}}};

static const sb_schema sprite_schema = {
    "sprite", "A picture that materials name.", sizeof(sb_sprite_picture), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_sprite_picture, hash, TEXT), "Its SHA-256.", SB_FIELD_REQUIRED, .limit = 64},
        {SB_FIELD(sb_sprite_picture, data, BINARY), "A PNG."},
        {SB_FIELD(sb_sprite_picture, offset, INTEGER), "Where a recording has the data.",
         SB_FIELD_OPTIONAL, .max = 1e18},
        {0}}};

const sb_schema sb_scene_info_schema = {
    "scene info", "What a viewer needs to show a scene.", sizeof(sb_scene_info), NULL,
    (const sb_field[]){
        {SB_FIELD(sb_scene_info, scene, TEXT), "The scene's name.", SB_FIELD_REQUIRED,
         .limit = 256},
        {SB_FIELD(sb_scene_info, description, TEXT), "One line about it.", .limit = 256},
        {SB_FIELD(sb_scene_info, width, NUMBER), "In scene units.", SB_FIELD_REQUIRED, .min = 1,
         .max = FAR},
        {SB_FIELD(sb_scene_info, height, NUMBER), "In scene units.", SB_FIELD_REQUIRED, .min = 1,
         .max = FAR},
        {SB_FIELD(sb_scene_info, depth, NUMBER), "0 in 2D.", .max = FAR},
        {SB_FIELD(sb_scene_info, rate, NUMBER), "Ticks a second.", SB_FIELD_REQUIRED, .min = 1,
         .max = 1000},
        {SB_FIELD(sb_scene_info, look, RECORD), "How to draw it.", .schema = &sb_look_schema},
        {SB_FIELD(sb_scene_info, tools, RECORD), "The tools; the first is the default.",
         SB_FIELD_LIST, .limit = 32, .schema = &tool_schema},
        {SB_FIELD(sb_scene_info, kinds, TEXT),
         "The kinds that `add` takes; the first is the default.", SB_FIELD_LIST, .limit = 64},
        {SB_FIELD(sb_scene_info, settings, RECORD), "The scene's settings.", SB_FIELD_LIST,
         .limit = 64, .schema = &setting_schema},
        {SB_FIELD(sb_scene_info, features, TEXT), "What a room of it offers.", SB_FIELD_LIST,
         .limit = 64},
        {SB_FIELD(sb_scene_info, shells, RECORD), "The words of its shells.", SB_FIELD_LIST,
         .limit = 512, .schema = &word_schema},
        {SB_FIELD(sb_scene_info, sprites, RECORD), "The pictures of its sprites.",
         SB_FIELD_LIST | SB_FIELD_OPTIONAL, .limit = SB_SPRITES_MAX, .schema = &sprite_schema},
        {SB_FIELD(sb_scene_info, delta_version, INTEGER), "The version that its delta frames need.",
         .max = INT32_MAX},
        {SB_FIELD(sb_scene_info, show, RECORD), "Its show.", SB_FIELD_OPTIONAL,
         .schema = &show_schema},
        {0}}};
