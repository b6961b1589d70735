// Where a frame's light and smoke are in the picture, roughly: "The survey" in proto/shading.md.

import type { Camera } from "./camera";
import { LightGrid } from "./light_grid";
import { fromSrgb } from "./lights";
import { clamp, colorOffset, DEFAULT_MATERIAL, DEFAULT_RADIUS, rowWidth } from "./model";
import type { Frame, Material, SceneInfo, Vec } from "./model";

export const ZONE_COLUMNS = 16;
export const ZONE_ROWS = 12;
export const ZONES = ZONE_COLUMNS * ZONE_ROWS;
/** A coarse cell's side, in fine ones. */
export const COARSE = 8;

const MOST_READ = 32768;
const MOST_SEARCHED = 262144;
const MOST_WIDE = 1024;
const MOST_PUFFS = 1024;
const MOST_CELLS = 45000;
/** In radii. */
const LONGEST_STREAK = 100;
const RED_WEIGHT = 3;
const POWERS: Record<string, number | undefined> = { spark: 1.6, soft: 0.25, disc: 1, sphere: 0 };
const LINEAR = Float32Array.from({ length: 256 }, (_, byte) => fromSrgb(byte));

/** In fine cells. */
export interface Puff {
  x: number;
  y: number;
  radius: number;
  amount: number;
}

interface MaterialFacts {
  /** Its light against a disc's; 0 for one that the survey leaves out. */
  power: number;
  smoke: number;
  flashes: boolean;
  isSpark: boolean;
  streaks: boolean;
}

interface Size {
  width: number;
  height: number;
}

/** A particle with at least this radius is large. */
export const largeSize = ({ height }: SceneInfo) => Math.fround(height / 60);

/** Whether a material's particles are painted one by one. */
export const isPainted = ({ smoke, flashes }: Material, reducedMotion: boolean) =>
  !(smoke > 0) && !(flashes && reducedMotion);

/** Reads a frame's particles one at a time, and holds the last. Lengths are in pixels. */
class Reader {
  x = 0;
  y = 0;
  radius = 0;
  /** Its alpha, for all the particles that it stands for. */
  opacity = 0;
  /** The sum over its pixels. */
  readonly light = new Float64Array(3);
  brightness = 0;

  private readonly point: Vec = [0, 0, 0];
  private readonly words: Uint32Array;
  private readonly thinned: number;
  private readonly large: number;
  private readonly facts: MaterialFacts[];

  constructor(
    private readonly camera: Camera,
    private readonly picture: Size,
    private readonly frame: Frame,
    reducedMotion: boolean,
  ) {
    this.words = new Uint32Array(frame.particles.rows.buffer);
    this.thinned = 4 ** frame.tier;
    this.large = largeSize(camera.sceneInfo);
    this.facts = [...camera.sceneInfo.look.materials, DEFAULT_MATERIAL].map((it) => ({
      power: isPainted(it, reducedMotion) ? (POWERS[it.sprite ? "soft" : it.finish] ?? 0) : 0,
      smoke: it.smoke,
      flashes: it.flashes,
      isSpark: it.finish === "spark",
      streaks: it.finish === "spark" && !it.sprite,
    }));
  }

  material(i: number) {
    return this.facts[Math.min(this.frame.particles.material?.[i] ?? 0, this.facts.length - 1)];
  }

  isLarge(i: number): boolean {
    return (this.frame.particles.size?.[i] ?? DEFAULT_RADIUS) >= this.large;
  }

  /** Gives false for one that is out of sight. */
  read(i: number): boolean {
    const { axes, rows, size, blend, essential } = this.frame.particles;
    const { point, light, picture } = this;
    const row = i * rowWidth(axes);
    for (let axis = 0; axis < axes; axis++) point[axis] = rows[row + axis];
    const { x, y, scale } = this.camera.project(point);
    const radius = (size ? size[i] : DEFAULT_RADIUS) * scale;
    const across = x > -radius && x < picture.width + radius;
    if (!(radius > 0 && radius < 1e6 && across && y > -radius && y < picture.height + radius)) {
      return false;
    }
    const color = this.words[row + colorOffset(axes)];
    const { power, isSpark, streaks } = this.material(i);
    const adds = blend ? blend[i] === 1 : isSpark;
    this.x = x;
    this.y = y;
    this.radius = radius;
    this.opacity = ((color >>> 24) / 255) * (essential?.[i] ? 1 : this.thinned);
    const exposure = adds ? this.camera.sceneInfo.look.exposure : 1;
    const sum = this.opacity * exposure * power * Math.PI * radius * radius;
    const red = (light[0] = LINEAR[color & 255] * sum);
    const green = (light[1] = LINEAR[(color >> 8) & 255] * sum);
    const blue = (light[2] = LINEAR[(color >> 16) & 255] * sum);
    const redness = Math.max(red - 4 * (green + blue), 0);
    let squared = 0;
    for (let axis = 0; streaks && axis < axes; axis++) squared += rows[row + axes + axis] ** 2;
    const streak = Math.min((Math.sqrt(squared) * scale) / radius || 0, LONGEST_STREAK);
    const luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
    this.brightness = (luminance + RED_WEIGHT * redness) * Math.sqrt(1 + streak);
    return true;
  }
}

export class Survey {
  /**
   * The mean brightness of each zone. Flashes are the particles that are large or whose material
   * `flashes`, strobes the small ones among those, and sparks all the others.
   */
  readonly flashes = new Float32Array(ZONES);
  readonly strobes = new Float32Array(ZONES);
  readonly sparks = new Float32Array(ZONES);
  /** Of `sparks`, where only a sample was read. */
  readonly variance = new Float32Array(ZONES);

  /** The rest is only for a look with smoke, water or a tinted sky. */
  hasColors = false;
  /** A fine cell's side in pixels. */
  cell = 2;
  /** Pixels for each 600th of the scene's height. */
  unit = 1;
  /** From sparks. */
  readonly fine = new LightGrid();
  readonly coarseSparks = new LightGrid();
  readonly coarseFlashes = new LightGrid();
  /** Newest first. */
  puffs: Puff[] = [];

  /** Zones for each pixel. */
  private across = 1;
  private down = 1;

  take(camera: Camera, canvas: Size, frame: Frame | undefined, reducedMotion: boolean): void {
    const { look } = camera.sceneInfo;
    const picture = { width: canvas.width, height: canvas.height };
    for (const zones of [this.flashes, this.strobes, this.sparks, this.variance]) zones.fill(0);
    this.puffs = [];
    this.across = ZONE_COLUMNS / picture.width;
    this.down = ZONE_ROWS / picture.height;
    this.unit = camera.sceneRect.height / 600;
    this.hasColors =
      look.sky_light > 0 || look.water.level > 0 || look.materials.some((it) => it.smoke > 0);
    if (this.hasColors) this.resetColors(picture);
    if (!frame || (look.allow_flashing && !this.hasColors)) return;
    const reader = new Reader(camera, picture, frame, reducedMotion);
    this.readSparks(reader, frame.particles.count);
    this.readFlashesAndSmoke(reader, frame.particles.count);
  }

  private resetColors({ width, height }: Size): void {
    const size = (side: number) => [Math.ceil(width / side), Math.ceil(height / side)] as const;
    this.cell = 2;
    while (size(this.cell)[0] * size(this.cell)[1] > MOST_CELLS) this.cell *= 2;
    this.fine.reset(...size(this.cell));
    this.coarseSparks.reset(...size(this.cell * COARSE));
    this.coarseFlashes.reset(...size(this.cell * COARSE));
  }

  private zoneOf({ x, y }: Reader): number {
    const row = clamp(y * this.down, 0, ZONE_ROWS - 1) | 0;
    return row * ZONE_COLUMNS + (clamp(x * this.across, 0, ZONE_COLUMNS - 1) | 0);
  }

  private readSparks(it: Reader, count: number): void {
    const stride = Math.ceil(count / MOST_READ) | 1;
    const [fine, coarse] = [1 / this.cell, 1 / (this.cell * COARSE)];
    for (let i = 0; i < count; i += stride) {
      if (it.isLarge(i) || it.material(i).flashes || !it.read(i)) continue;
      const brightness = it.brightness * stride * this.across * this.down;
      const zone = this.zoneOf(it);
      this.sparks[zone] += brightness;
      this.variance[zone] += brightness * brightness * (1 - 1 / stride);
      if (!this.hasColors) continue;
      this.fine.add(it.x * fine, it.y * fine, it.light, stride * fine * fine);
      this.coarseSparks.add(it.x * coarse, it.y * coarse, it.light, stride * coarse * coarse);
    }
  }

  private readFlashesAndSmoke(it: Reader, count: number): void {
    const { cell, across, down } = this;
    const coarse = 1 / (cell * COARSE);
    for (let i = count - 1, wide = 0; i >= Math.max(count - MOST_SEARCHED, 0); i--) {
      const { smoke, flashes, power } = it.material(i);
      if (!(smoke > 0 || (power > 0 && (flashes || it.isLarge(i)))) || !it.read(i)) continue;
      const { x, y, radius } = it;
      if (smoke > 0) {
        if (this.puffs.length === MOST_PUFFS) continue;
        this.puffs.push({
          x: x / cell,
          y: y / cell,
          radius: radius / cell,
          amount: it.opacity * smoke,
        });
        continue;
      }
      if (radius * Math.min(across, down) >= 1.2 && ++wide <= MOST_WIDE) {
        this.spreadOverZones(it);
      } else {
        this.shareAmongZones(it);
        if (!it.isLarge(i)) this.strobes[this.zoneOf(it)] += it.brightness * across * down;
      }
      if (this.hasColors) this.coarseFlashes.add(x * coarse, y * coarse, it.light, coarse * coarse);
    }
  }

  /** Among the nearest four, or a flame that crossed from one to the next would look like a flash. */
  private shareAmongZones(it: Reader): void {
    const x = clamp(it.x * this.across - 0.5, 0, ZONE_COLUMNS - 1.001);
    const y = clamp(it.y * this.down - 0.5, 0, ZONE_ROWS - 1.001);
    const zone = (y | 0) * ZONE_COLUMNS + (x | 0);
    const brightness = it.brightness * this.across * this.down;
    const [right, below] = [x % 1, (y % 1) * brightness];
    this.flashes[zone] += (brightness - below) * (1 - right);
    this.flashes[zone + 1] += (brightness - below) * right;
    this.flashes[zone + ZONE_COLUMNS] += below * (1 - right);
    this.flashes[zone + ZONE_COLUMNS + 1] += below * right;
  }

  /** It is taken to be soft. */
  private spreadOverZones({ x, y, radius, brightness }: Reader): void {
    const peak = (brightness * 4) / (Math.PI * radius * radius);
    for (let row = 0; row < ZONE_ROWS; row++) {
      const dy = ((row + 0.5) / this.down - y) / radius;
      for (let column = 0; dy * dy < 1 && column < ZONE_COLUMNS; column++) {
        const dx = ((column + 0.5) / this.across - x) / radius;
        const fall = Math.max(1 - dx * dx - dy * dy, 0);
        this.flashes[row * ZONE_COLUMNS + column] += peak * fall * fall * fall;
      }
    }
  }
}
