// The particles that a delta stream keeps, as columns, and the rule that moves them on. Storing to a
// Float32Array rounds as the specification asks, so `fround` appears only between operations.

import type { Model } from "./model";

const { fround } = Math;

type Column = Int32Array | Float32Array;

export class ParticleList {
  count = 0;
  capacity = 0;

  // Those that the model lacks stay empty.
  kind = new Int32Array(0);
  life = new Int32Array(0);
  span = new Int32Array(0);
  mark = new Int32Array(0);
  color = new Int32Array(0);
  endColor = new Int32Array(0);
  radius = new Float32Array(0);
  endRadius = new Float32Array(0);
  position: Float32Array[] = [];
  velocity: Float32Array[] = [];
  acceleration: Float32Array[] = [];

  /** The kind of every particle, until one of another kind arrives; then NaN. */
  soleKind?: number;

  /** Where each survivor of a tick stood before it. */
  private sources = new Int32Array(0);
  private readonly gravity: Float32Array[];
  private readonly damping: Float32Array;

  constructor(readonly model: Model) {
    const { kinds } = model;
    this.gravity = [0, 1, 2].map((axis) => Float32Array.from(kinds, (k) => k.gravity[axis]));
    this.damping = Float32Array.from(kinds, (kind) => kind.damping);
  }

  /** Makes room for `count` particles. */
  reserve(count: number): void {
    if (count <= this.capacity) return;
    const { has, axes } = this.model;
    this.capacity = Math.ceil(count * 1.5);
    const grown = <T extends Column>(old: T, wanted = true): T => {
      const column = new (old.constructor as new (length: number) => T)(wanted ? this.capacity : 0);
      column.set(old);
      return column;
    };
    const eachAxis = (old: Float32Array[]) =>
      Array.from({ length: axes }, (_, axis) => grown(old.at(axis) ?? new Float32Array(0)));
    this.kind = grown(this.kind);
    this.life = grown(this.life);
    this.span = grown(this.span, has.span);
    this.mark = grown(this.mark, has.corrections);
    this.color = grown(this.color);
    this.endColor = grown(this.endColor, has.endColor);
    this.radius = grown(this.radius, has.radius);
    this.endRadius = grown(this.endRadius, has.endRadius);
    this.position = eachAxis(this.position);
    this.velocity = eachAxis(this.velocity);
    this.acceleration = has.corrections ? eachAxis(this.acceleration) : [];
    this.sources = new Int32Array(this.capacity);
  }

  /** Ages every particle by `ticks`, drops those whose life is over, and steps the rest. */
  advance(ticks: number): void {
    const { sources } = this;
    const count = (this.count = age(this.life, sources, this.count, ticks));
    for (const column of [this.kind, this.span, this.mark, this.color, this.endColor]) {
      const uniform = column === this.kind && !Number.isNaN(this.soleKind);
      if (column.length && !uniform) gatherIntegers(column, sources, count);
    }
    for (const column of [this.radius, this.endRadius, ...this.acceleration]) {
      if (column.length) gatherFloats(column, sources, count);
    }
    this.position.forEach((position, axis) => {
      const velocity = this.velocity[axis];
      if (this.coasts(axis)) {
        gatherAndCoast(position, velocity, sources, count);
      } else {
        gatherFloats(position, sources, count);
        gatherFloats(velocity, sources, count);
        this.step(axis, 0, count);
      }
      for (let tick = 1; tick < ticks; tick++) this.step(axis, 0, count);
    });
  }

  step(axis: number, start: number, end: number): void {
    const { kind, damping } = this;
    const [p, v, gravity] = [this.position[axis], this.velocity[axis], this.gravity[axis]];
    const a = this.acceleration.at(axis);
    for (let i = start; i < end; i++) {
      p[i] += v[i];
      v[i] = fround(v[i] + (a ? a[i] : gravity[kind[i]])) * damping[kind[i]];
    }
  }

  /** Whether no particle's velocity changes along the axis. */
  private coasts(axis: number): boolean {
    const { kinds, has } = this.model;
    const present = Number.isNaN(this.soleKind) ? kinds : kinds.slice(this.soleKind).slice(0, 1);
    return !has.corrections && present.every((k) => k.gravity[axis] === 0 && k.damping === 1);
  }
}

// Each loop below sees one type of array only, which is what lets the engine compile it well.

function age(life: Int32Array, sources: Int32Array, count: number, ticks: number): number {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    const left = (life[i] - ticks) | 0;
    life[kept] = left;
    sources[kept] = i;
    kept += ~left >>> 31;
  }
  return kept;
}

function gatherIntegers(column: Int32Array, sources: Int32Array, count: number): void {
  for (let i = 0; i < count; i++) column[i] = column[sources[i]];
}

function gatherFloats(column: Float32Array, sources: Int32Array, count: number): void {
  for (let i = 0; i < count; i++) column[i] = column[sources[i]];
}

function gatherAndCoast(p: Float32Array, v: Float32Array, sources: Int32Array, count: number) {
  for (let i = 0; i < count; i++) {
    const source = sources[i];
    const speed = v[source];
    p[i] = p[source] + speed;
    v[i] = speed;
  }
}
