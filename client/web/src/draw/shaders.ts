// The WebGL renderer's programs, which follow proto/shading.md. Light is linear and premultiplied
// until the last one, so a single blend function serves both modes: added light is a colour whose
// alpha is zero. Every texture has the picture's top row first.

import { SOFT, SPARK, SPHERE } from "./model";

export const MAX_MATERIALS = 64;
export const MAX_LIGHTS = 8;
/** Added to a material's finish. */
export const FLASHES = 4;
export const HIDDEN = 8;

/** The particle program's inputs have locations in this order: a row's parts, then the columns. */
export const ROW_PARTS = ["position", "velocity", "color"];
export const COLUMNS = ["size", "blend", "material", "essential", "angle", "progress"] as const;

const PRELUDE = `#version 300 es
precision highp float;
vec3 toLinear(vec3 c) {
  return mix(c / 12.92, pow((c + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));
}
vec3 toSrgb(vec3 c) {
  return mix(c * 12.92, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}
`;

const declarations = [
  ...ROW_PARTS.map((name) => `vec4 ${name}`),
  ...COLUMNS.map((name) => `float ${name}`),
]
  .map((input, at) => `layout(location = ${at}) in ${input};`)
  .join("\n");

/** Each is the same at all four corners. They are not `flat`, which Apple's GPUs do badly. */
const varyings = (way: string) => `
${way} vec4 axis;    // The head in pixels, and the unit vector toward the tail.
${way} vec2 extent;  // The streak's length and the reach, in pixels.
${way} vec4 paint;   // Linear colour and strength.
${way} vec4 flags;   // Soft, a dot, a sphere, covering.
${way} vec4 phong;   // Diffuse, specular, shininess, reflectivity.
${way} vec3 place;   // From the eye, along the camera's axes.
#ifdef SPRITES
${way} vec4 frame;   // Its column and row in the sheet, the layer, and its side; 0 for no sprite.
${way} float level;  // How many halvings of it are seen.
#endif
`;

/** Only scenes with sprites pay for them. */
export const withSprites = (shader: string) => shader.replace("\n", "\n#define SPRITES\n");

export const PARTICLE_VERTEX = `${PRELUDE}${declarations}${varyings("out")}
const float PI = 3.14159265, PIXEL_RADIUS = 0.5642, SMOOTH_REACH = 1.25, SMALLEST_DISC = 0.8;
const float DOT_REACH = 0.75, SPARK_REACH = 1.6, SPARK_POWER = 1.6, LONGEST_STREAK = 1.0 / 6.0;

uniform mat3 axes;
uniform vec3 eye;
uniform vec2 picture, centre;
uniform float is3d, focal, near, ahead, shutter, thinning, exposure;
uniform vec4 materials[${MAX_MATERIALS + 1}];
uniform int finishes[${MAX_MATERIALS + 1}];
#ifdef SPRITES
// The layer, the columns, the rows and a frame's side, which is negative to align it with velocity.
uniform vec4 sheets[${MAX_MATERIALS + 1}];
#endif
uniform float inSrgb, largeSize, flashGain, sparkGain;

// Pixels for each unit; 0 for what is behind the near plane.
float scaleAt(vec3 at) {
  return is3d == 0.0 ? focal : at.z >= near ? focal / at.z : 0.0;
}

void main() {
  int index = int(min(material, ${MAX_MATERIALS}.0)), traits = finishes[index];
  int finish = traits % ${FLASHES};
  bool adds = blend > 1.5 ? finish == ${SPARK} : blend > 0.5;
#ifdef SPRITES
  vec4 sheet = sheets[index];
  if (sheet.w != 0.0) finish = ${SOFT};
#endif
  bool spark = finish == ${SPARK}, soft = spark || finish == ${SOFT};

  vec3 motion = velocity.xyz * axes;
  place = (position.xyz - eye) * axes + motion * ahead;
  vec3 before = place - motion * shutter;
  float scale = scaleAt(place), scaleBefore = scaleAt(before);
  vec2 head = place.xy * scale, back = before.xy * scaleBefore - head;
  float streak = length(back);
  bool streaks = spark && scaleBefore > 0.0 && streak > 0.01 && streak < 1e9;
  vec2 along = streaks ? back / streak : vec2(1, 0);
  streak = streaks ? min(streak, picture.y * LONGEST_STREAK) : 0.0;
  head += centre;

  float thinned = essential > 0.0 ? 1.0 : thinning;
  float radius = size * scale * (adds || soft ? 1.0 : thinned);
  float strength = color.a * (adds ? exposure : 1.0) * (adds || soft ? thinned * thinned : 1.0);
  if (finish != ${SPHERE}) strength *= size >= largeSize || traits >= ${FLASHES} ? flashGain : sparkGain;
  if (traits >= ${HIDDEN}) strength = 0.0;
  float area = PI * radius * max(sqrt(radius * PIXEL_RADIUS), radius), reach = radius + 0.5;
  bool isDot = !soft && radius < SMALLEST_DISC;
  if (soft) {
    reach = max(spark ? radius * SPARK_REACH : radius, SMOOTH_REACH);
    strength *= spark ? area * 4.0 * SPARK_POWER / PI : radius * radius;
    strength /= reach * reach * sqrt(1.0 + streak / reach);
  } else if (isDot) {
    reach = DOT_REACH;
    strength *= area;
  }

  float bound = reach;
#ifdef SPRITES
  if (sheet.w != 0.0) {
    vec2 way = motion.xy - is3d * (head - centre) * motion.z / focal;
    float speed = length(way), turn = radians(angle), count = sheet.y * sheet.z;
    if (sheet.w < 0.0 && speed > 1e-6 && speed < 1e9) along = vec2(-way.y, way.x) / speed;
    along = along * cos(turn) + vec2(-along.y, along.x) * sin(turn);
    bound += 0.5;
    int number = int(clamp(progress * count, 0.0, count - 1.0)), columns = int(sheet.y);
    frame = vec4(number % columns, number / columns, sheet.x, abs(sheet.w));
    level = max(log2(frame.w / (2.0 * reach)), 0.0);
    level = min(level + min(level / 2.0, 0.5), log2(frame.w));
  } else {
    frame = vec4(0);
    level = 0.0;
  }
#endif
  vec2 corner = head + along * ((gl_VertexID & 1) == 0 ? -bound : streak + bound) +
                vec2(-along.y, along.x) * (gl_VertexID < 2 ? -bound : bound);
  bool shown = strength > 0.0 && radius > 0.0 && radius < 1e6;
  gl_Position = shown ? vec4(corner / picture * 2.0 - 1.0, 0, 1) : vec4(2, 2, 2, 1);
  axis = vec4(head, along);
  extent = vec2(streak, reach);
  paint = vec4(inSrgb > 0.0 ? color.rgb : toLinear(color.rgb), strength);
  flags = vec4(soft, isDot, finish == ${SPHERE}, !adds);
  phong = materials[index];
}`;

export const PARTICLE_FRAGMENT = `${PRELUDE}${varyings("in")}
const float TAIL_FADE = 0.75;

uniform vec3 lightPlaces[${MAX_LIGHTS}], lightColors[${MAX_LIGHTS}], upward, sky, horizon;
uniform int lightCount;
uniform float ambient;
layout(location = 0) out vec4 emission;
layout(location = 1) out vec4 surface;

vec3 shade(vec2 across) {
  float facing = sqrt(max(1.0 - dot(across, across), 0.0));
  float grazing = (1.0 - facing) * (1.0 - facing);
  vec3 normal = vec3(across, -facing), mirrored = 2.0 * facing * normal + vec3(0, 0, 1);
  vec3 diffuse = vec3(0), gleam = vec3(0);
  for (int i = 0; i < lightCount; i++) {
    vec3 way = normalize(lightPlaces[i] - place);
    float lit = max(dot(normal, way), 0.0);
    float spot = clamp(1.0 - (1.0 - dot(mirrored, way)) * phong.z / 8.0, 0.0, 1.0);
    diffuse += lightColors[i] * lit;
    gleam += lightColors[i] * pow(spot, 8.0) * sign(lit);
  }
  float up = dot(mirrored, upward);
  vec3 matt = diffuse * phong.x + ambient * (1.0 - 0.4 * across.y + grazing);
  vec3 sheen = (mix(horizon, sky, clamp(up, 0.0, 1.0)) + 0.06) *
               (clamp(0.7 + 6.0 * up, 0.35, 1.0) + grazing / 2.0);
  return paint.rgb * mix(matt, sheen, phong.w) + gleam * phong.y;
}

#ifdef SPRITES
uniform highp sampler2DArray sprites;
uniform float inSrgb;

// \`at\` is from -1 to 1. It keeps half a texel from the frame's edge, and so clear of the next frame.
vec4 sampleFrame(vec2 at, float halvings) {
  float side = round(frame.w), margin = exp2(halvings) / 2.0;
  vec2 texel = round(frame.xy) * side + clamp((at + 1.0) * side / 2.0, margin, side - margin);
  return textureLod(sprites, vec3(texel / vec2(textureSize(sprites, 0)), frame.z), halvings);
}

// A straight colour, and the share of the pixel that it takes.
vec4 sampleSprite(vec2 offset, float reach) {
  vec2 at = vec2(dot(offset, axis.zw), offset.y * axis.z - offset.x * axis.w);
  vec2 inside = clamp(reach + 0.5 - abs(at), 0.0, 1.0);
  float whole = floor(level);
  vec4 texel = sampleFrame(at / reach, whole);
  if (level > whole + 1e-3) texel = mix(texel, sampleFrame(at / reach, whole + 1.0), level - whole);
  vec3 straight = texel.rgb / max(texel.a, 1e-6);
  return vec4(inSrgb > 0.0 ? straight : toLinear(straight), texel.a * inside.x * inside.y);
}
#endif

void main() {
  bvec4 is = greaterThan(flags, vec4(0.5));
  float streak = extent.x, reach = extent.y;
  vec2 offset = gl_FragCoord.xy - axis.xy;
  float behind = clamp(dot(offset, axis.zw), 0.0, streak);
  vec2 apart = offset - axis.zw * behind;
  float amount = paint.a;
  vec3 light = paint.rgb;
#ifdef SPRITES
  if (frame.w > 0.5) {
    vec4 texel = sampleSprite(offset, reach);
    light *= texel.rgb;
    amount *= texel.a;
  } else
#endif
  if (is.x) {
    float fall = max(1.0 - dot(apart, apart) / (reach * reach), 0.0);
    amount *= fall * fall * fall * (1.0 - TAIL_FADE * behind / (streak + reach));
  } else if (is.y) {
    vec2 weights = clamp(1.5 - 2.0 * abs(offset), 0.0, 1.0);
    amount *= weights.x * weights.y;
  } else {
    amount *= clamp(reach - length(apart), 0.0, 1.0);
  }
  if (is.z) light = shade(is.y ? vec2(0) : offset / reach);
  float covered = is.w ? min(amount, 1.0) : 0.0;
  emission = vec4(is.w ? vec3(0) : light * amount, covered);
  surface = vec4(light * covered, covered);
}`;

/** One triangle over the whole target. */
export const PASS_VERTEX = `${PRELUDE}
void main() {
  gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 0, 1);
}`;

const pass = (body: string) => `${PRELUDE}
const float BRIGHTEST = 1e4;
out vec4 result;
vec3 lightAt(sampler2D layer, vec2 pixel) {
  return min(texture(layer, pixel / vec2(textureSize(layer, 0))).rgb, BRIGHTEST);
}
${body}`;

/** The brighter of now and the faded past, so that what stands still does not pile up light. */
export const TRAIL = pass(`
const float TRAIL_SHARE = 0.3, DIMMEST = 1e-5;
uniform sampler2D emission, trail;
uniform float fade;
void main() {
  vec3 left = lightAt(emission, gl_FragCoord.xy) * TRAIL_SHARE;
  vec3 old = lightAt(trail, gl_FragCoord.xy) * fade;
  result = vec4(mix(left, old, greaterThan(old, left + DIMMEST)), 0);
}`);

export const COPY = pass(`
uniform sampler2D source;
void main() {
  result = vec4(lightAt(source, gl_FragCoord.xy), 0);
}`);

/** Halves a picture. These four smooth samples weigh its pixels 1 3 3 1 each way. */
export const SHRINK = pass(`
uniform sampler2D source;
void main() {
  vec2 at = 2.0 * gl_FragCoord.xy, d = vec2(0.75), e = vec2(0.75, -0.75);
  result = vec4(lightAt(source, at + d) + lightAt(source, at - d) +
                lightAt(source, at + e) + lightAt(source, at - e), 0) / 4.0;
}`);

/** Doubles a picture. Blending adds it to `keep` of the larger one. */
export const ENLARGE = pass(`
uniform sampler2D source;
uniform float share, keep;
void main() {
  result = vec4(lightAt(source, gl_FragCoord.xy / 2.0) * share, 1.0 - keep);
}`);

export const COMPOSE = pass(`
const float SPILL = 0.03;
uniform sampler2D backdrop, surface, emission, halos, air;
uniform float height, hasSurface, glow, inSrgb, airCell, transparent;

// A picture on black is also a premultiplied one, as opaque as it is bright or covered.
vec4 withAlpha(vec3 c, float covered) {
  return vec4(c, transparent > 0.0 ? max(max(c.r, c.g), max(c.b, covered)) : 1.0);
}

void main() {
  vec2 pixel = vec2(gl_FragCoord.x, height - gl_FragCoord.y);
  vec3 base = texelFetch(backdrop, ivec2(pixel), 0).rgb;
  if (inSrgb == 0.0) base = toLinear(base);
  vec4 front = hasSurface > 0.0 ? texelFetch(surface, ivec2(pixel), 0) : vec4(0);
  base = base * (1.0 - front.a) + front.rgb;
  vec3 e = lightAt(emission, pixel);
  if (inSrgb > 0.0) {
    result = withAlpha(base + e, front.a);
    return;
  }
  if (glow > 0.0) e += lightAt(halos, pixel / 2.0) * glow;
  if (airCell > 0.0) e += lightAt(air, pixel / airCell);
  float sum = e.r + e.g + e.b;
  e += SPILL * sum * sum / (sum + 4.0);
  vec3 light = 1.0 - (1.0 - base) / (1.0 + e * (1.0 + e * (0.5 + e / 6.0)));
  float dither = fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
  result = withAlpha(toSrgb(clamp(light, 0.0, 1.0)) + (dither - 0.5) * 0.98 / 255.0, front.a);
}`);
