// Derives what is drawn from what a delta stream keeps: colours and sizes follow from age and kind.

import { clamp, type Particles } from "../draw/model";
import type { ParticleList } from "./list";

/** The ramp's value at `t`, where each stop has `width` numbers. */
function sample(stops: number[], width: number, offset: number, t: number): number {
  const last = stops.length / width - 1;
  const stop = Math.min((t * last) | 0, last - 1);
  const from = stops[stop * width + offset];
  return from + (stops[(stop + 1) * width + offset] - from) * (t * last - stop);
}

const ageOf = (list: ParticleList, i: number) =>
  list.span.length
    ? clamp(((list.span[i] - list.life(i)) | 0) / Math.max(list.span[i], 1), 0, 1)
    : 0;

export class Shader {
  private size = new Float32Array(0);
  private readonly byKind = {
    blend: new Uint8Array(0),
    material: new Uint8Array(0),
    essential: new Uint8Array(0),
  };

  /** The result lasts until the list next changes. */
  shade(list: ParticleList, thinned: boolean): Particles {
    const { count, rows, capacity } = list;
    const { axes, shows, recolors } = list.model;
    if (this.size.length < capacity) this.size = new Float32Array(capacity);
    if (recolors) this.recolor(list);
    return {
      count,
      axes,
      rows,
      size: shows.size ? this.sizes(list) : undefined,
      blend: shows.blend ? this.lookUp(list, "blend") : undefined,
      material: shows.material ? this.lookUp(list, "material") : undefined,
      essential: thinned ? this.lookUp(list, "essential") : undefined,
    };
  }

  private lookUp(list: ParticleList, trait: keyof Shader["byKind"]): Uint8Array {
    const { count, kind, capacity } = list;
    if (this.byKind[trait].length < capacity) this.byKind[trait] = new Uint8Array(capacity);
    const column = this.byKind[trait];
    const table = Uint8Array.from(list.model.kinds, (each) => each[trait]);
    for (let i = 0; i < count; i++) column[i] = table[kind[i]];
    return column;
  }

  private recolor(list: ParticleList): void {
    const { count, kind, startColor, endColor, rows, width, colorAt, model } = list;
    const channels = new Uint8ClampedArray(rows.buffer);
    for (let i = 0; i < count; i++) {
      const { tints, follows, twinklePeriod, twinkleFloor } = model.kinds[kind[i]];
      const t = ageOf(list, i);
      const start = startColor[i];
      const end = endColor.length ? endColor[i] : start;
      const dimmed = twinklePeriod > 0 && (list.life(i) % twinklePeriod) * 2 < twinklePeriod;
      for (let c = 0; c < 4; c++) {
        let value = (start >> (8 * c)) & 255;
        value += (((end >> (8 * c)) & 255) - value) * t;
        if (tints.length) value *= sample(tints, 4, c, t) / 255;
        if (c === 3) {
          if (dimmed) value *= twinkleFloor;
        } else if (follows) {
          const first = i * width + (follows.what === "velocity" ? model.axes : 0);
          const component = c < model.axes ? rows[first + c] : 0;
          value = (255 * (component - follows.low[c])) / (follows.high[c] - follows.low[c]);
        }
        channels[4 * (i * width + colorAt) + c] = value;
      }
    }
  }

  private sizes(list: ParticleList): Float32Array {
    const { size } = this;
    const { count, kind, radius, endRadius, model } = list;
    for (let i = 0; i < count; i++) {
      const { scales, radius: usual } = model.kinds[kind[i]];
      const t = ageOf(list, i);
      let value = radius.length ? radius[i] : usual;
      if (endRadius.length) value += (endRadius[i] - value) * t;
      size[i] = scales.length ? value * sample(scales, 1, 0, t) : value;
    }
    return size;
  }
}
