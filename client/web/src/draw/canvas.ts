// The renderer where WebGL2 is missing or slow. It follows proto/shading.md on a 2D canvas, with the
// short cuts that are listed there.

import { paintSprite } from "./canvas_sprites";
import type { LightGrid } from "./light_grid";
import { HALO_SCALE, LightLayer, toneMap, type Primitive } from "./light_layer";
import { fromSrgb } from "./lights";
import {
  colorOffset,
  radians,
  rowWidth,
  css,
  DEFAULT_RADIUS,
  FINISHES,
  SOFT,
  SPARK,
  SPHERE,
  type Color,
  type Vec,
} from "./model";
import type { Renderer, Drawing } from "./renderer";
import { isPainted, largeSize } from "./survey";

type Context = CanvasRenderingContext2D;

const PIXEL_RADIUS = 0.5642;
const SMOOTH_REACH = 1.25;
const SMALLEST_DISC = 0.8;
const SPARK_REACH = 1.6;
const SPARK_POWER = 1.6;
const LONGEST_STREAK = 1 / 6;
/** Beyond this reach in pixels, the canvas's own gradients are quicker than the light layer. */
const LAYER_REACH = 12;
/** Screening sums as tone mapping does, but in sRGB; this makes up for that in the middle tones. */
const SCREENED_GAIN = 2;
/** Screening on a night sky would count this much light twice. */
const SKY_LIGHT = 0.003;
const GRADIENT_STOPS = [0, 0.3, 0.55, 0.8, 1];

export function newContext(canvas = document.createElement("canvas")): Context {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

const unpack = (c: number): Color => [c & 255, (c >> 8) & 255, (c >> 16) & 255, 255];

/** Gives a primitive, whose axis is set, its reach and the last factors of its strength. */
function shape(it: Primitive, finish: number, radius: number): void {
  const area = Math.PI * radius * Math.max(Math.sqrt(radius * PIXEL_RADIUS), radius);
  if (it.soft) {
    it.reach = Math.max(finish === SPARK ? radius * SPARK_REACH : radius, SMOOTH_REACH);
    it.strength *= finish === SPARK ? (area * 4 * SPARK_POWER) / Math.PI : radius * radius;
    it.strength /= it.reach * it.reach * Math.sqrt(1 + it.length / it.reach);
  } else if (radius < SMALLEST_DISC) {
    it.reach = PIXEL_RADIUS + 0.5;
    it.strength *= area;
  } else {
    it.reach = radius + 0.5;
  }
}

/** Linear light that adds is screened on, and sRGB values that add are summed. */
type Blend = "source-over" | "screen" | "lighter";

const opacityOf = (amount: number, blend: Blend) =>
  blend === "screen" ? toneMap(amount) / 255 : Math.min(amount, 1);

/** How much of a sprite's red, green and blue to paint, and how much of what is behind to hide. */
function spriteAmounts(strength: number, color: Color, blend: Blend): Color {
  const amount = (byte: number) =>
    blend === "screen"
      ? 1 - Math.exp(-SCREENED_GAIN * strength * fromSrgb(byte))
      : (Math.min(strength, 1) * byte) / 255;
  const [r, g, b] = color;
  return [amount(r), amount(g), amount(b), blend === "source-over" ? Math.min(strength, 1) : 0];
}

function paintRound(context: Context, it: Primitive, color: Color, blend: Blend, lit: boolean) {
  const { x, y, strength } = it;
  const radius = it.soft ? it.reach : it.reach - 0.5;
  const opacity = (amount: number) => opacityOf(amount, blend);
  if (it.soft) {
    const fade = context.createRadialGradient(x, y, 0, x, y, radius);
    for (const at of GRADIENT_STOPS) {
      fade.addColorStop(at, css(color, opacity(strength * (1 - at * at) ** 3)));
    }
    context.fillStyle = fade;
  } else if (lit) {
    const [r, g, b, a] = color;
    const [litX, litY] = [x - radius * 0.35, y - radius * 0.4];
    const shade = context.createRadialGradient(litX, litY, 0, litX, litY, radius * 1.55);
    const white: Color = [(r + 510) / 3, (g + 510) / 3, (b + 510) / 3, a];
    shade.addColorStop(0, css(white, opacity(strength)));
    shade.addColorStop(0.25, css(color, opacity(strength)));
    shade.addColorStop(1, css([r / 5, g / 5, b / 5, a], opacity(strength)));
    context.fillStyle = shade;
  } else {
    context.fillStyle = css(color, opacity(strength));
  }
  context.globalCompositeOperation = blend;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

/** Makes a picture on black as opaque as it is bright. */
function removeBlack(context: Context): void {
  const image = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
  const { data } = image;
  for (let at = 0; at < data.length; at += 4) {
    const alpha = (data[at + 3] = Math.max(data[at], data[at + 1], data[at + 2]));
    for (let c = 0; alpha && c < 3; c++) data[at + c] *= 255 / alpha;
  }
  context.putImageData(image, 0, 0);
}

export class CanvasRenderer implements Renderer {
  readonly name = "Canvas";
  readonly mostPixels = 1_000_000;

  private readonly context: Context;
  private readonly layer = newContext();
  private readonly halo = newContext();
  private readonly air = newContext();
  private light = new LightLayer(1, 1);

  constructor(
    canvas: HTMLCanvasElement,
    private readonly transparent: boolean,
  ) {
    this.context = newContext(canvas);
  }

  draw(drawing: Drawing): void {
    const { context, layer, halo } = this;
    const { width, height } = context.canvas;
    const { image } = this.light;
    if (image.width !== width || image.height !== height) this.resize(width, height);
    context.globalCompositeOperation = "source-over";
    context.drawImage(drawing.backdrop, 0, 0);
    if (drawing.air && drawing.camera.sceneInfo.look.blending !== "srgb") {
      const { light, cell } = drawing.air;
      if (drawing.particlesChanged) this.toneMapAir(light);
      context.globalCompositeOperation = "screen";
      context.drawImage(this.air.canvas, 0, 0, light.columns * cell, light.rows * cell);
    }
    this.drawParticles(drawing);
    this.light.finish(drawing.camera.sceneInfo.look.trails > 0, drawing.fade);

    layer.putImageData(this.light.image, 0, 0);
    context.globalCompositeOperation = "screen";
    context.drawImage(layer.canvas, 0, 0);
    if (drawing.glow) {
      halo.putImageData(this.light.spread(drawing.glow), 0, 0);
      const { canvas } = halo;
      context.drawImage(canvas, 0, 0, canvas.width * HALO_SCALE, canvas.height * HALO_SCALE);
    }
    if (this.transparent) removeBlack(context);
  }

  private resize(width: number, height: number): void {
    this.light = new LightLayer(width, height);
    Object.assign(this.layer.canvas, { width, height });
    this.halo.canvas.width = Math.ceil(width / HALO_SCALE);
    this.halo.canvas.height = Math.ceil(height / HALO_SCALE);
  }

  private toneMapAir({ columns: width, rows: height, cells }: LightGrid): void {
    const { canvas } = this.air;
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const image = new ImageData(width, height);
    const dark = toneMap(SKY_LIGHT);
    for (let at = 0; at < cells.length; at++) {
      image.data[at] = (at & 3) === 3 ? 255 : toneMap(cells[at] + SKY_LIGHT) - dark;
    }
    this.air.putImageData(image, 0, 0);
  }

  private drawParticles(drawing: Drawing): void {
    const { camera, particles, ahead, shutter, thinning, sheets, gains } = drawing;
    const { count, axes, rows, size, blend, material, essential, angle, progress } = particles;
    const words = new Uint32Array(rows.buffer);
    const { exposure, materials, blending } = camera.sceneInfo.look;
    const adding = blending === "srgb" ? "lighter" : "screen";
    const finishes = materials.map(({ finish }) => FINISHES.indexOf(finish));
    const hidden = materials.map((it) => !isPainted(it, drawing.reducedMotion));
    const flashes = materials.map((it) => it.flashes);
    const large = largeSize(camera.sceneInfo);
    const longest = this.context.canvas.height * LONGEST_STREAK;
    const point: Vec = [0, 0, 0];
    const project = (row: number, ticks: number) => {
      for (let axis = 0; axis < axes; axis++) {
        point[axis] = rows[row + axis] + rows[row + axes + axis] * ticks;
      }
      return camera.project(point);
    };
    for (let i = 0; i < count; i++) {
      const row = i * rowWidth(axes);
      const color = words[row + colorOffset(axes)];
      const index = material ? material[i] : 0;
      if (hidden[index]) continue;
      const sheet = sheets[index];
      const adds = blend ? blend[i] === 1 : (finishes[index] ?? SPARK) === SPARK;
      const finish = sheet ? SOFT : (finishes[index] ?? SPARK);
      const soft = finish === SPARK || finish === SOFT;
      const thinned = essential?.[i] ? 1 : thinning;
      const { x, y, scale } = project(row, ahead);
      const units = size ? size[i] : DEFAULT_RADIUS;
      const gain = units >= large || flashes[index] ? gains.flashes : gains.sparks;
      const radius = units * scale * (adds || soft ? 1 : thinned);
      if (!(radius > 0 && radius < 1e6 && Number.isFinite(x + y))) continue;
      const strength =
        ((color >>> 24) / 255) *
        (finish === SPHERE ? 1 : gain) *
        (adds ? exposure : 1) *
        (adds || soft ? thinned * thinned : 1);
      const it = { x, y, alongX: 1, alongY: 0, length: 0, reach: 0, strength, soft };
      const mode = adds ? adding : "source-over";
      if (sheet) {
        shape(it, finish, radius);
        let turn = radians(angle?.[i] ?? 0);
        if (materials[index].align === "velocity") {
          const next = project(row, ahead + 1);
          if (next.x !== x || next.y !== y) turn += Math.atan2(next.x - x, y - next.y);
        }
        const amounts = spriteAmounts(it.strength, unpack(color), mode);
        const place = { x, y, reach: it.reach, turn, progress: progress?.[i] ?? 0 };
        paintSprite(this.context, sheet, place, amounts, mode === "screen");
        continue;
      }
      const inLayer =
        mode === "screen" && radius * (finish === SPARK ? SPARK_REACH : 1) <= LAYER_REACH;
      if (inLayer && finish === SPARK) {
        const before = project(row, ahead - shutter);
        const length = Math.sqrt((before.x - x) ** 2 + (before.y - y) ** 2);
        if (before.scale && length > 0.01 && length < 1e9) {
          it.alongX = (before.x - x) / length;
          it.alongY = (before.y - y) / length;
          it.length = Math.min(length, longest);
        }
      }
      shape(it, finish, radius);
      if (inLayer) this.light.add(it, color);
      else paintRound(this.context, it, unpack(color), mode, finish === SPHERE);
    }
  }
}
