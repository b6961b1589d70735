// The canvas renderer's emission: added light, its trails, halos and tone mapping, as proto/shading.md
// has them. For small particles these loops are far quicker than a path for each.

import { BloomLevel, levelSizes, shareOf } from "./bloom";
import { fromSrgb, toSrgb } from "./lights";
import { clamp } from "./model";

/** In pixels. Its axis runs from (x, y) along a unit vector, for `length`. */
export interface Primitive {
  x: number;
  y: number;
  alongX: number;
  alongY: number;
  length: number;
  reach: number;
  strength: number;
  soft: boolean;
}

const TAIL_FADE = 0.75;
const TRAIL_SHARE = 0.3;
const SPILL = 0.03;
/** Fainter light rounds to black. */
const DIMMEST = 1e-4;
const BLACK = 0xff000000;
const STEPS = 4095;
const HALO_HALVINGS = 3;
/** A pixel of the halos covers so many of the picture's, each way. */
export const HALO_SCALE = 1 << HALO_HALVINGS;

const LINEAR = Float32Array.from({ length: 256 }, (_, byte) => fromSrgb(byte));
const BYTES = Uint8Array.from({ length: STEPS + 1 }, (_, step) => toSrgb(step / STEPS));

/** The sRGB byte that so much light shows as, on black. */
export const toneMap = (e: number) =>
  BYTES[(STEPS + 0.5 - STEPS / (1 + e * (1 + e * (0.5 + e / 6)))) | 0];

function toneMapPixel(red: number, green: number, blue: number): number {
  const sum = red + green + blue;
  const spill = (SPILL * sum * sum) / (sum + 4);
  return (
    BLACK | toneMap(red + spill) | (toneMap(green + spill) << 8) | (toneMap(blue + spill) << 16)
  );
}

export class LightLayer {
  readonly image: ImageData;
  private readonly halos: ImageData;
  private readonly bloom: BloomLevel;
  /** The bloom's first level stands for the larger ones too. */
  private readonly firstShare: number;
  private readonly words: Uint32Array;
  private readonly emission: Float32Array;
  private readonly trail: Float32Array;
  /** Whether each pixel has anything to work out. Most have not. */
  private readonly lit: Uint8Array;

  constructor(width: number, height: number) {
    this.image = new ImageData(width, height);
    this.words = new Uint32Array(this.image.data.buffer).fill(BLACK);
    this.emission = new Float32Array(3 * width * height);
    this.trail = new Float32Array(3 * width * height);
    this.lit = new Uint8Array(width * height);
    this.halos = new ImageData(Math.ceil(width / HALO_SCALE), Math.ceil(height / HALO_SCALE));
    this.bloom = new BloomLevel(this.halos.width, this.halos.height);
    this.firstShare = levelSizes(width, height)
      .slice(0, HALO_HALVINGS)
      .reduce((sum, [, rows]) => sum + shareOf({ height: rows }), 0);
  }

  /** `color` is four bytes, red lowest. */
  add({ x, y, alongX, alongY, length, reach, strength, soft }: Primitive, color: number): void {
    const { emission, lit } = this;
    const { width, height } = this.image;
    const red = LINEAR[color & 255] * strength;
    const green = LINEAR[(color >> 8) & 255] * strength;
    const blue = LINEAR[(color >> 16) & 255] * strength;
    const [perArea, fade] = [1 / (reach * reach), TAIL_FADE / (length + reach)];
    const top = clamp(y + Math.min(alongY * length, 0) - reach + 0.5, 0, height) | 0;
    const bottom = clamp(y + Math.max(alongY * length, 0) + reach + 0.5, 0, height) | 0;
    for (let row = top; row < bottom; row++) {
      const dy = row + 0.5 - y;
      // The part of the axis that is within reach of this row.
      const from = alongX * (alongY ? clamp((dy - reach) / alongY, 0, length) : 0);
      const to = alongX * (alongY ? clamp((dy + reach) / alongY, 0, length) : length);
      const left = clamp(x + Math.min(from, to) - reach + 0.5, 0, width) | 0;
      const right = clamp(x + Math.max(from, to) + reach + 0.5, 0, width) | 0;
      for (let column = left; column < right; column++) {
        const dx = column + 0.5 - x;
        const u = dx * alongX + dy * alongY;
        const behind = u < 0 ? 0 : u < length ? u : length;
        const squared = dx * dx + dy * dy - behind * (2 * u - behind);
        const fall = 1 - squared * perArea;
        if (fall <= 0) continue;
        const amount = soft
          ? fall * fall * fall * (1 - fade * behind)
          : Math.min(reach - Math.sqrt(Math.abs(squared)), 1);
        const pixel = row * width + column;
        emission[3 * pixel] += red * amount;
        emission[3 * pixel + 1] += green * amount;
        emission[3 * pixel + 2] += blue * amount;
        lit[pixel] = 1;
      }
    }
  }

  /** Moves what was added into `image` and any trails, of which `fade` is left. */
  finish(trails: boolean, fade: number): void {
    const { emission, trail, lit, words } = this;
    const exchange = (at: number) => {
      const light = emission[at];
      emission[at] = 0;
      if (!trails) return light;
      const old = trail[at] * fade;
      const left = light * TRAIL_SHARE;
      trail[at] = old > left + DIMMEST ? old : left;
      return old > light ? old : light;
    };
    const { width, height } = this.image;
    const cells = this.bloom.light.fill(0);
    for (let row = 0, pixel = 0; row < height; row++) {
      const firstCell = (row >> HALO_HALVINGS) * this.bloom.width;
      for (let column = 0; column < width; column++, pixel++) {
        if (!lit[pixel]) continue;
        const red = exchange(3 * pixel);
        const green = exchange(3 * pixel + 1);
        const blue = exchange(3 * pixel + 2);
        const cell = 3 * (firstCell + (column >> HALO_HALVINGS));
        cells[cell] += red;
        cells[cell + 1] += green;
        cells[cell + 2] += blue;
        words[pixel] = toneMapPixel(red, green, blue);
        lit[pixel] = red + green + blue > DIMMEST ? 1 : 0;
      }
    }
  }

  /** The halos of what was last finished, on black. They last until the next call. */
  spread(glow: number): ImageData {
    const { light } = this.bloom;
    const words = new Uint32Array(this.halos.data.buffer);
    const gain = glow / HALO_SCALE ** 2;
    this.bloom.spread(this.firstShare);
    for (let i = 0; i < words.length; i++) {
      words[i] = toneMapPixel(
        light[3 * i] * gain,
        light[3 * i + 1] * gain,
        light[3 * i + 2] * gain,
      );
    }
    return this.halos;
  }
}
