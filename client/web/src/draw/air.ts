// The light that the air sends back: "Sky light and smoke" in proto/shading.md. client/draw/air.c
// says what the constants mean.

import { UNDIMMED, type Gains } from "./flash_guard";
import { LightGrid } from "./light_grid";
import { fromSrgb } from "./lights";
import { clamp, within, type Look } from "./model";
import { NOISE_SIDE, noiseAt } from "./noise";
import { COARSE, type Puff, type Survey } from "./survey";

const BRIGHTENING = 0.04;
const DARKENING = 0.15;
const SKY_EASING = 0.12;
const REDUCED_EASING = 1;
const HALF_SKY = 0.035;
const LIGHT_REACH = 60;
const SMOKE_GAIN = 4;
const BRIGHTEST_SMOKE = 0.3;
const MOONLIGHT = [0.07, 0.08, 0.1];
const MOST_COVER = 0.1;
const PUFF_GRAIN = 13;
const PUFF_CHURN = 0.06;
const MOST_LAYERS = 8;
const SCENE_AREA = 1080 * 600;
/** A mean light below this tints nothing by a step. */
const DIMMEST = 1e-4;

export class Air {
  /** The result, in the survey's fine cells. */
  readonly seen = new LightGrid();
  gains = UNDIMMED;
  /** Whether `seen` would change even if the sky stayed empty. */
  isLit = false;

  private seconds?: number;
  private readonly eased = new LightGrid();
  private readonly blurred = new LightGrid();
  private readonly line = new LightGrid();
  private readonly mean = [0, 0, 0];
  private density = 0;

  forget(): void {
    this.seconds = undefined;
    this.isLit = false;
  }

  draw(survey: Survey, gains: Gains, look: Look, seconds: number, reducedMotion: boolean): void {
    this.gains = gains;
    this.follow(survey, seconds, reducedMotion);
    const peak = Math.max(...this.mean);
    this.isLit = peak > DIMMEST || survey.puffs.length > 0;
    const most = reducedMotion ? 0 : (255 * look.sky_light) / (peak + HALF_SKY);
    this.seen.reset(survey.fine.columns, survey.fine.rows);
    const thinning = this.addPuffs(survey);
    this.lightSmoke(survey, look.ambient);
    this.shade(
      this.mean.map((light) => fromSrgb(light * most)),
      thinning,
    );
  }

  private follow(survey: Survey, seconds: number, reducedMotion: boolean): void {
    const { coarseSparks: sparks, coarseFlashes: flashes } = survey;
    const { eased, gains, mean } = this;
    let elapsed = Math.abs(seconds - (this.seconds ?? Infinity));
    if (eased.columns !== sparks.columns || eased.rows !== sparks.rows) {
      eased.reset(sparks.columns, sparks.rows);
      elapsed = Infinity;
    }
    this.seconds = seconds;
    const shareAfter = (half: number) => 1 - 2 ** (-elapsed / half);
    const up = shareAfter(reducedMotion ? REDUCED_EASING : BRIGHTENING);
    const down = shareAfter(reducedMotion ? REDUCED_EASING : DARKENING);
    const area = ((COARSE * survey.cell) / survey.unit) ** 2 / SCENE_AREA;
    for (let channel = 0; channel < 3; channel++) {
      let sum = 0;
      for (let at = channel; at < eased.cells.length; at += 4) {
        const light = sparks.cells[at] * gains.sparks + flashes.cells[at] * gains.flashes;
        const change = within(light, 0, 1e4) - eased.cells[at];
        sum += eased.cells[at] += change * (change > 0 ? up : down);
      }
      mean[channel] += (sum * area - mean[channel]) * shareAfter(SKY_EASING);
    }
  }

  /** Gives the factor that keeps the smoke from covering the sky. */
  private addPuffs({ puffs, cell, unit }: Survey): number {
    const side = cell / unit;
    let left = MOST_LAYERS * this.seen.columns * this.seen.rows;
    this.density = 0;
    for (const puff of puffs) if (left > 0) left -= this.addPuff(puff, PUFF_CHURN * side);
    return 1 / Math.max((this.density * side * side) / SCENE_AREA / MOST_COVER, 1);
  }

  /** Adds its density to the spare numbers, and gives the cells that it took. */
  private addPuff({ x, y, radius, amount }: Puff, churn: number): number {
    const { cells, columns, rows } = this.seen;
    const reach = Math.max(radius, 1);
    const strength = amount * Math.min(radius * radius, 1);
    const u = 4 * NOISE_SIDE + (((x + 2 * y) * churn) % NOISE_SIDE);
    const v = 4 * NOISE_SIDE + (((y - x) * churn) % NOISE_SIDE);
    const bottom = clamp(y + reach + 0.5, 0, rows) | 0;
    let [count, total] = [0, 0];
    for (let row = clamp(y - reach + 0.5, 0, rows) | 0; row < bottom; row++) {
      const dy = (row + 0.5 - y) / reach;
      const leftOver = Math.max(1 - dy * dy, 0);
      const half = Math.sqrt(leftOver) * reach;
      const left = clamp(x - half + 0.5, 0, columns) | 0;
      const right = clamp(x + half + 0.5, 0, columns) | 0;
      for (let column = left; column < right; column++) {
        const dx = (column + 0.5 - x) / reach;
        const fall = leftOver - dx * dx;
        const body = 0.5 * fall + noiseAt(u + dx * PUFF_GRAIN, v + dy * PUFF_GRAIN);
        if (body <= 0) continue;
        const density = strength * fall * body * body;
        cells[4 * (row * columns + column) + 3] += density;
        total += density;
      }
      count += right - left;
    }
    this.density += total;
    return count;
  }

  /** Leaves in `blurred` how dense smoke looks. */
  private lightSmoke({ cell, unit }: Survey, ambient: number): void {
    const { eased, blurred } = this;
    blurred.reset(eased.columns, eased.rows);
    const { cells } = blurred;
    cells.set(eased.cells);
    blurred.blur(Math.exp((-COARSE * cell) / (LIGHT_REACH * unit)));
    for (let at = 0; at < cells.length; at += 4) {
      const peak = SMOKE_GAIN * Math.max(cells[at], cells[at + 1], cells[at + 2]);
      const gain = SMOKE_GAIN / (1 + peak / BRIGHTEST_SMOKE);
      for (let c = 0; c < 3; c++) cells[at + c] = cells[at + c] * gain + MOONLIGHT[c] * ambient;
    }
  }

  private shade([red, green, blue]: number[], thinning: number): void {
    const { seen, blurred, line } = this;
    const { cells } = seen;
    const light = new Float64Array(3);
    line.reset(blurred.columns, 1);
    const stride = line.cells.length;
    for (let row = 0, at = 0; row < seen.rows; row++) {
      const y = clamp((row + 0.5) / COARSE - 0.5, 0, blurred.rows - 1);
      const upper = (y | 0) * stride;
      const lower = y < blurred.rows - 1 ? upper + stride : upper;
      for (let i = 0; i < stride; i++) {
        const above = blurred.cells[upper + i];
        line.cells[i] = above + (blurred.cells[lower + i] - above) * (y - (y | 0));
      }
      for (let x = 0; x < seen.columns; x++, at += 4) {
        const density = cells[at + 3] * thinning;
        if (density > 0) line.between((x + 0.5) / COARSE - 0.5, density / (1 + density), light);
        else light[0] = light[1] = light[2] = 0;
        cells[at] = red + light[0];
        cells[at + 1] = green + light[1];
        cells[at + 2] = blue + light[2];
      }
    }
  }
}
