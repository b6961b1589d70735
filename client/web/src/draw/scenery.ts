// The sky and the scene's shapes, painted on a 2D canvas for either renderer, as the "Scenery"
// section of proto/shading.md sets down.

import { along, dot, type Camera, type Pixel } from "./camera";
import { newContext } from "./canvas";
import { clamp, css, type Color, type Line, type Shape, type Vec } from "./model";

type Context = CanvasRenderingContext2D;

/** Of a frame's lines, in scene units. */
const LINE_WIDTH = 1.5;
/** Browsers draw a line of one pixel or less by a rougher rule. */
const THINNEST_LINE = 1.01;
/** In a scene this many pixels tall, a star is a pixel. */
const STAR_ROWS = 600;
const STAR_SPREAD_MAX = 3;
/** A glow is worked out at so many points each way, and stretched. */
const GLOW_SAMPLES = 96;

const opaque = ([r, g, b]: Color): Color => [r, g, b, 255];

const tinted = ([r, g, b, a]: Color, red: number, green = red, blue = red): Color =>
  [r * red, g * green, b * blue, a].map((byte) => Math.min(Math.round(byte), 255)) as Color;

/** Waves with no common period, which together read as a flame. */
function flickering(color: Color, flicker: number, t: number): Color {
  const wave =
    0.5 * Math.sin(7.3 * t) + 0.3 * Math.sin(13.1 * t + 1) + 0.2 * Math.sin(29.7 * t + 2);
  return tinted(color, 1 + 0.35 * flicker * wave);
}

/** How an alpha counts in a glow or a star, which are light: about as it would in linear light. */
const brightnessOf = (color: Color) => (color[3] / 255) ** 0.6;

/** From 0 up to 1, the same for the same key. */
function hashUnit(key: number): number {
  key = (Math.imul(key ^ (key >>> 16), 0x7feb352d) + 0x9e3779b9) | 0;
  key = Math.imul(key ^ (key >>> 15), 0x846ca68b);
  return ((key ^ (key >>> 16)) >>> 0) / 2 ** 32;
}

/** One shape being painted. */
interface ShapePass {
  context: Context;
  shape: Shape;
  /** With its flicker. */
  color: Color;
  seconds: number;
  camera: Camera;
  flat: boolean;
  project: (point: Vec) => Pixel;
  segment: (a: Vec, b: Vec) => [Pixel, Pixel] | undefined;
}

/** Carries the sides that lie on the scene's edge out to the canvas's, so no screen has bars. */
function extend(pixels: Pixel[], { sceneRect }: Camera, canvas: HTMLCanvasElement): Pixel[] {
  const push = (at: number, low: number, span: number, end: number) => {
    if (at <= low + 0.01) return Math.min(at, -1);
    return at >= low + span - 0.01 ? Math.max(at, end + 1) : at;
  };
  const pushed = pixels.map(({ x, y, scale }) => ({
    x: push(x, sceneRect.x, sceneRect.width, canvas.width),
    y: push(y, sceneRect.y, sceneRect.height, canvas.height),
    scale,
  }));
  // A corner moves along an axis only as far as the side that it shares with its neighbour does.
  const toward = (i: number, j: number) => {
    const [here, there, out, far] = [pixels[i], pixels[j], pushed[i], pushed[j]];
    const shared = (axis: "x" | "y") => (out[axis] - here[axis]) * (far[axis] - there[axis]) > 0;
    return { ...here, x: shared("x") ? out.x : here.x, y: shared("y") ? out.y : here.y };
  };
  const { length } = pixels;
  return pushed.flatMap((pixel, i) => [
    toward(i, (i + length - 1) % length),
    pixel,
    toward(i, (i + 1) % length),
  ]);
}

function fill(
  { context, shape, color, seconds, camera, flat, segment }: ShapePass,
  corners: Vec[],
  extendsToEdge = true,
): void {
  const sides = corners.flatMap((a, i) => segment(a, corners[(i + 1) % corners.length]) ?? []);
  const pixels = flat ? sides.filter((_, i) => i % 2 === 0) : sides;
  if (pixels.length < 3) return;
  context.fillStyle = css(color);
  if (shape.bottom_color.some(Boolean)) {
    const heights = pixels.map((pixel) => pixel.y);
    const gradient = context.createLinearGradient(0, Math.min(...heights), 0, Math.max(...heights));
    gradient.addColorStop(0, css(color));
    gradient.addColorStop(1, css(flickering(shape.bottom_color, shape.flicker, seconds)));
    context.fillStyle = gradient;
  }
  context.beginPath();
  for (const { x, y } of flat && extendsToEdge ? extend(pixels, camera, context.canvas) : pixels)
    context.lineTo(x, y);
  context.fill();
}

function strokeSegment(context: Context, ends: [Pixel, Pixel] | undefined, width: number): void {
  if (!ends) return;
  const [a, b] = ends;
  // A line under a pixel wide is a pixel wide and fainter.
  const pixels = (2 * width) / (1 / a.scale + 1 / b.scale);
  context.lineWidth = Math.max(pixels, THINNEST_LINE);
  context.globalAlpha = Math.sqrt(Math.min(pixels, 1));
  context.lineCap = "round";
  context.beginPath();
  context.moveTo(a.x, a.y);
  context.lineTo(b.x, b.y);
  context.stroke();
}

function stroke({ context, shape, color, segment }: ShapePass, segments: Vec[][]): void {
  context.strokeStyle = css(color);
  for (const [a, b] of segments) strokeSegment(context, segment(a, b), shape.width);
}

/** The point that is the given share of the way from `from` to `to` along each axis. */
const within = ({ from, to }: Shape, ...shares: Vec) =>
  shares.map((share, axis) => from[axis] + (to[axis] - from[axis]) * share) as Vec;

const sequence = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index));

const corner = (shape: Shape, bits: number) => within(shape, bits & 1, (bits >> 1) & 1, bits >> 2);

/** A point of a shape's rectangle, which lies level in 3D if it has no height. */
const onFace = ({ shape, flat }: ShapePass, u: number, v: number) =>
  within(shape, u, v, !flat && shape.from[1] === shape.to[1] ? v : 0);

const cross = (a: Vec, b: Vec): Vec => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** A glow's two radii and its middle, as (x depth, y depth, depth) with x and y in pixels. */
function projectGlow({ shape, camera, flat, project }: ShapePass): Vec[] {
  const middle = within(shape, 0.5, 0.5, 0.5);
  const [x, y, z] = along(shape.to, middle, -1);
  if (flat) {
    const at = project(middle);
    // prettier-ignore
    return [[x * at.scale, 0, 0], [0, y * at.scale, 0], [at.x, at.y, 1]];
  }
  // An upright glow turns to face the camera, like the halo that it stands for.
  // prettier-ignore
  const radii: Vec[] = y ? [[x, 0, 0], [0, y, 0]] : [camera.toAxes([x, 0, 0]), camera.toAxes([0, 0, z])];
  const { focal, centre } = camera;
  return [...radii, camera.fromEye(middle)].map(([right, down, depth]) => [
    right * focal + depth * centre[0],
    down * focal + depth * centre[1],
    depth,
  ]);
}

/** The start and length, in x and then y, of its square; the canvas's if a corner is behind the eye. */
function boundGlow([u, v, middle]: Vec[], { width, height }: HTMLCanvasElement): number[][] {
  const corners = [-1, 1].flatMap((i) => [-1, 1].map((j) => along(along(middle, u, i), v, j)));
  return [width, height].map((side, axis) => {
    const seen = corners.every(([, , depth]) => depth > 0);
    const ends = seen ? corners.map((it) => clamp(it[axis] / it[2], 0, side)) : [0, side];
    return [Math.min(...ends), Math.max(...ends) - Math.min(...ends)];
  });
}

let glowSamples: { image: ImageData; context: Context } | undefined;

/** A canvas's own gradients cannot be put in perspective. */
function glow(pass: ShapePass): void {
  const { context, color } = pass;
  const axes = projectGlow(pass);
  const [[left, width], [top, height]] = boundGlow(axes, context.canvas);
  const sign = Math.sign(dot(cross(axes[0], axes[1]), axes[2]));
  if (!width || !height || !sign) return;
  const [toU, toV, toW] = axes.map((_, i) => cross(axes[(i + 1) % 3], axes[(i + 2) % 3]));
  const [stepX, stepY] = [width / (GLOW_SAMPLES - 1), height / (GLOW_SAMPLES - 1)];
  glowSamples ??= {
    image: new ImageData(GLOW_SAMPLES, GLOW_SAMPLES),
    context: newContext(
      Object.assign(document.createElement("canvas"), {
        width: GLOW_SAMPLES,
        height: GLOW_SAMPLES,
      }),
    ),
  };
  const { data } = glowSamples.image;
  new Uint32Array(data.buffer).fill(color[0] | (color[1] << 8) | (color[2] << 16));
  const [pixel, peak]: [Vec, number] = [[0, 0, 1], 255 * brightnessOf(color)];
  for (let i = 0; i < GLOW_SAMPLES ** 2; i++) {
    pixel[0] = left + stepX * (i % GLOW_SAMPLES);
    pixel[1] = top + stepY * Math.floor(i / GLOW_SAMPLES);
    const w = dot(toW, pixel);
    const out = (dot(toU, pixel) ** 2 + dot(toV, pixel) ** 2) / (w * w);
    if (w * sign > 0 && out < 1) data[4 * i + 3] = (peak * (1 - out) ** 2) / (1 + 2.5 * out);
  }
  glowSamples.context.putImageData(glowSamples.image, 0, 0);
  context.globalCompositeOperation = "screen";
  const { canvas } = glowSamples.context;
  context.drawImage(canvas, left - stepX / 2, top - stepY / 2, width + stepX, height + stepY);
}

/** Stars that reach the scene's sides or top go on to the canvas's. */
function stars({ context, shape, seconds, camera, flat, project }: ShapePass): void {
  const { sceneRect, sceneInfo } = camera;
  const size = sceneRect.height / STAR_ROWS;
  const beyond = (reaches: boolean, margin: number, span: number) =>
    flat && reaches && span > 0
      ? clamp((margin * sceneInfo.width) / sceneRect.width / span, 0, STAR_SPREAD_MAX)
      : 0;
  const [width, height] = [shape.to[0] - shape.from[0], shape.to[1] - shape.from[1]];
  const wider = beyond(shape.from[0] <= 0 && shape.to[0] >= sceneInfo.width, sceneRect.x, width);
  const higher = beyond(shape.from[1] <= 0, sceneRect.y, height);
  const count = Math.round(shape.count * (1 + 2 * wider) * (1 + higher));
  for (let star = 0; star < count; star++) {
    const [u, v, w, rank, warmth] = sequence(5, (draw) => hashUnit(5 * star + draw));
    const { x, y, scale } = project(
      within(shape, u * (1 + 2 * wider) - wider, v * (1 + higher) - higher, w),
    );
    if (!scale) continue;
    const color = flickering(shape.color, shape.flicker, seconds * 0.4 + star);
    const tint = (warmth - 0.5) / 4;
    const strength = brightnessOf(color) * (0.25 + 0.75 * rank ** 3) * Math.sqrt(Math.min(size, 1));
    context.fillStyle = css(opaque(tinted(color, 1 + tint, 1, 1 - tint)), strength);
    if (size < 1.25) {
      context.fillRect(Math.floor(x), Math.floor(y), 1, 1);
    } else {
      context.beginPath();
      context.arc(x, y, 0.75 * size, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

const PAINTERS = new Map<string, (pass: ShapePass, shape: Shape) => void>(
  Object.entries({
    glow,
    stars,
    polygon: (pass: ShapePass, shape: Shape) => fill(pass, shape.points),
    rect(pass: ShapePass) {
      const corners = [0, 1, 3, 2].map((bits) => onFace(pass, bits & 1, bits >> 1));
      fill(pass, corners);
    },
    ellipse(pass: ShapePass) {
      const angles = sequence(96, (step) => (step * Math.PI) / 48);
      const rim = angles.map((a) => onFace(pass, (1 + Math.cos(a)) / 2, (1 + Math.sin(a)) / 2));
      fill(pass, rim, false);
    },
    line(pass: ShapePass, { points }: Shape) {
      const segments = points.slice(1).map((point, index) => [points[index], point]);
      stroke(pass, segments);
    },
    box(pass: ShapePass, shape: Shape) {
      const edgesFrom = (bits: number) =>
        (pass.flat ? [1, 2] : [1, 2, 4])
          .filter((axis) => !(bits & axis))
          .map((axis) => [corner(shape, bits), corner(shape, bits | axis)]);
      stroke(pass, sequence(pass.flat ? 4 : 8, edgesFrom).flat());
    },
    grid(pass: ShapePass, shape: Shape) {
      const pair = (t: number) => [
        [within(shape, t, 0, 0), within(shape, t, 0, 1)],
        [within(shape, 0, 0, t), within(shape, 1, 0, t)],
      ];
      stroke(pass, sequence(shape.count + 1, (step) => pair(step / shape.count)).flat());
    },
  }),
);

export function paintShapes(
  context: Context,
  camera: Camera,
  shapes: Shape[],
  seconds: number,
): void {
  for (const shape of shapes) {
    const flat = shape.flat || !camera.is3d;
    const project = (point: Vec) => (flat ? camera.projectFlat(point) : camera.project(point));
    const segment: ShapePass["segment"] = (a, b) =>
      flat ? [project(a), project(b)] : camera.projectSegment(a, b);
    const color = flickering(shape.color, shape.flicker, seconds);
    const pass = { context, shape, color, seconds, camera, flat, project, segment };
    context.save();
    PAINTERS.get(shape.shape)?.(pass, shape);
    context.restore();
  }
}

export function paintLines(context: Context, camera: Camera, lines: Line[]): void {
  context.save();
  for (const { from, to, color } of lines) {
    context.strokeStyle = css(color);
    strokeSegment(context, camera.projectSegment(from, to), LINE_WIDTH);
  }
  context.restore();
}

export function paintSky(context: Context, camera: Camera): void {
  const { sky, horizon } = camera.sceneInfo.look;
  const { y, height } = camera.is3d ? { y: 0, height: context.canvas.height } : camera.sceneRect;
  const gradient = context.createLinearGradient(0, y, 0, y + height);
  gradient.addColorStop(0, css(opaque(sky)));
  gradient.addColorStop(1, css(opaque(horizon)));
  context.fillStyle = gradient;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
}
