// The image that a look's water mirrors: "Water" in proto/shading.md. It goes on the foreground's
// canvas, so it is the same with either renderer.

import type { Air } from "./air";
import type { Camera } from "./camera";
import { LightGrid } from "./light_grid";
import { clamp } from "./model";
import { NOISE_SIDE, noiseAt } from "./noise";
import type { Survey } from "./survey";

const LEAST_SMEAR = 14;
const SWAY = 26;
const WAVE_LENGTH = 4.5;
const GAIN = 3.5;
/** Deeper water, as on a phone, has taller rows. */
const MOST_ROWS = 300;

const encode = (light: number) => clamp(1.05 * Math.sqrt(light) - 0.05, 0, 1);

export class WaterImage {
  /** Changes whenever the image does. */
  version = 0;

  private readonly line = new LightGrid();
  private place?: [x: number, y: number, width: number, height: number];

  constructor(private readonly layer: CanvasRenderingContext2D) {}

  make(survey: Survey, air: Air, camera: Camera, height: number, seconds: number): void {
    const { unit, cell, fine } = survey;
    const { columns } = fine;
    const { water } = camera.sceneInfo.look;
    const { ripple } = water;
    const level = camera.projectFlat([0, water.level, 0]).y;
    const top = clamp(level + 0.5, 0, height) | 0;
    this.version++;
    this.place = undefined;
    if (!(water.level > 0) || top === height) return;
    const rows = Math.min(height - top, MOST_ROWS);
    const sky = level - (camera.centre[1] - 240 * unit);
    const squeeze = Math.max(sky / Math.max(height - level, 1), 1);
    const smear = Math.max(squeeze, LEAST_SMEAR * unit * ripple * Math.sqrt(squeeze), cell);
    const time = seconds % 64;
    const image = new ImageData(columns, rows);
    const { data } = image;
    const light = new Float64Array(3);
    for (let row = 0, at = 0; row < rows; row++) {
      const depth = Math.max(top + ((row + 0.5) * (height - top)) / rows - level, 0);
      const near = Math.sqrt(1 + depth / unit / 12);
      this.mirrorRow(survey, air, (level - depth * squeeze) / cell, smear / cell / 2);
      const step = cell / (unit * WAVE_LENGTH * near);
      const start = NOISE_SIDE - (((step * columns) / 2) % NOISE_SIDE);
      const strength = (GAIN * water.reflectivity * Math.min(depth / (3 * unit), 1)) / near;
      for (let x = 0; x < columns; x++, at += 4) {
        const u = start + (x + 0.5) * step;
        const sway = noiseAt(u + 2 * time, 512 + 100 * near - 5 * time);
        const facing = Math.max(1 + 2 * ripple * noiseAt(u + 64 - time, 130 * near + 3 * time), 0);
        const factor = (strength * facing * facing) / (1 + ripple);
        this.line.between(x + (sway * ripple * SWAY * unit) / cell, factor, light);
        const peak = Math.max(light[0], light[1], light[2]);
        const alpha = encode(peak / (1 + peak));
        if (!alpha) continue;
        for (let c = 0; c < 3; c++) data[at + c] = (255 * encode(light[c] / (1 + peak))) / alpha;
        data[at + 3] = 255 * alpha;
      }
    }
    const { canvas } = this.layer;
    if (canvas.width !== columns || canvas.height !== rows) {
      Object.assign(canvas, { width: columns, height: rows });
    }
    this.layer.putImageData(image, 0, 0);
    this.place = [0, top, columns * cell, height - top];
  }

  paint(context: CanvasRenderingContext2D): void {
    if (this.place) context.drawImage(this.layer.canvas, ...this.place);
  }

  /** The mean of the sky's rows within `half` cells of `y`. */
  private mirrorRow({ fine }: Survey, { seen, gains }: Air, y: number, half: number): void {
    this.line.reset(fine.columns, 1);
    const sum = this.line.cells;
    const bottom = clamp(y + half + 1, 0, fine.rows) | 0;
    for (let row = clamp(y - half, 0, fine.rows) | 0; row < bottom; row++) {
      const share = (Math.min(row + 1, y + half) - Math.max(row, y - half)) / (2 * half);
      for (let i = 0, at = row * sum.length; i < sum.length; i++, at++) {
        sum[i] += (fine.cells[at] * gains.sparks + seen.cells[at]) * share;
      }
    }
  }
}
