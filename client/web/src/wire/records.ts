// The records of a delta frame, each of which changes the list of particles.

import type { ParticleList } from "./list";
import { check, MOST_VALUES, type Reader } from "./reader";

const { fround } = Math;
const REMOVALS = 0;
const RADIUS_UNIT = 1 / 64;

export class Records {
  private readonly indexes = new Int32Array(MOST_VALUES);
  private readonly values = new Int32Array(MOST_VALUES);
  private readonly floats = new Float32Array(this.values.buffer);
  private readonly gains = new Int32Array(MOST_VALUES);
  private readonly errors = [0, 1, 2].map(() => new Int32Array(MOST_VALUES));

  constructor(
    private readonly reader: Reader,
    private readonly list: ParticleList,
  ) {}

  /** Ends the life of each listed particle, so that the next advance drops it. */
  readRemovals(): void {
    const { reader, list, indexes } = this;
    while (reader.peek() === REMOVALS) {
      reader.u8();
      const n = reader.count();
      reader.indexes(indexes, n, list.count);
      for (let i = 0; i < n; i++) list.life[indexes[i]] = -1;
    }
  }

  /** Applies all that remain, which must leave `count` particles. */
  readRest(count: number): void {
    const { reader, list } = this;
    while (!reader.done) {
      const [type, n] = [reader.u8(), reader.count()];
      if (type === 1 || type === 2) {
        check(list.count + n <= count, "the frame holds more particles than it says");
        list.reserve(list.count + n);
        this.readTraits(n);
        if (type === 1) this.readBirths(n);
        else this.readStates(n);
        list.count += n;
      } else {
        check(list.model.has.corrections && (type === 3 || type === 4), "a record is out of place");
        reader.indexes(this.indexes, n, list.count);
        if (type === 3) this.readCorrections(n);
        else this.readResets(n);
      }
    }
    check(list.count === count, "the frame holds another number of particles than it says");
  }

  /** The next column; it lasts until the one after. */
  private next(n: number): Int32Array {
    this.reader.column(this.values, n);
    return this.values.subarray(0, n);
  }

  private nextFloats(n: number): Float32Array {
    this.next(n);
    return this.floats.subarray(0, n);
  }

  private appendScaled(column: Float32Array, n: number, unit: number): void {
    const [values, start] = [this.next(n), this.list.count];
    for (let i = 0; i < n; i++) column[start + i] = fround(values[i]) * unit;
  }

  private appendPlusLife(column: Int32Array, n: number): void {
    const [values, start, life] = [this.next(n), this.list.count, this.list.life];
    for (let i = 0; i < n; i++) column[start + i] = values[i] + life[start + i];
  }

  private readTraits(n: number): void {
    const { list } = this;
    const { has, kinds } = list.model;
    const kind = this.next(n);
    let sole = list.count ? list.soleKind : kind[0];
    for (let i = 0; i < n; i++) {
      check(kind[i] >>> 0 < kinds.length, "a particle is of an unknown kind");
      if (kind[i] !== sole) sole = NaN;
    }
    list.soleKind = sole;
    list.kind.set(kind, list.count);
    list.life.set(this.next(n), list.count);
    if (has.span) this.appendPlusLife(list.span, n);
    list.color.set(this.next(n), list.count);
    if (has.endColor) list.endColor.set(this.next(n), list.count);
    if (has.radius) this.appendScaled(list.radius, n, RADIUS_UNIT);
    if (has.endRadius) this.appendScaled(list.endRadius, n, RADIUS_UNIT);
  }

  private readBirths(n: number): void {
    const { reader, list } = this;
    const [steps, positionUnit, velocityUnit] = [reader.u8(), reader.f32(), reader.f32()];
    check(steps <= 1, "newborns take more than one step");
    for (const column of list.position) this.appendScaled(column, n, positionUnit);
    for (const column of list.velocity) this.appendScaled(column, n, velocityUnit);
    if (list.model.has.corrections) {
      for (let i = 0; i < n; i++) this.forgetCorrections(list.count + i);
    }
    if (steps) list.position.forEach((_, axis) => list.step(axis, list.count, list.count + n));
  }

  private readStates(n: number): void {
    const { list } = this;
    for (const column of [...list.position, ...list.velocity, ...list.acceleration]) {
      column.set(this.nextFloats(n), list.count);
    }
    if (list.model.has.corrections) this.appendPlusLife(list.mark, n);
  }

  private readCorrections(n: number): void {
    const { reader, indexes, gains, errors } = this;
    const { model, kind, life, mark, position, velocity, acceleration } = this.list;
    const lead = reader.u8();
    reader.column(gains, n);
    for (let axis = 0; axis < model.axes; axis++) reader.column(errors[axis], n);
    for (let axis = 0; axis < model.axes; axis++) {
      const [p, v, a] = [position[axis], velocity[axis], acceleration[axis]];
      const [e, d] = [errors[axis], this.next(n)];
      for (let i = 0; i < n; i++) {
        const at = indexes[i];
        const { positionStep, velocityStep, reach } = model.kinds[kind[at]];
        const ticks = Math.min(Math.max((mark[at] - life[at]) | 0, 1), 64);
        const unit = Math.min(velocityStep, fround(reach / ticks));
        const change = fround(fround((d[i] + Math.imul(lead, e[i])) | 0) * unit);
        p[at] += fround(fround(e[i]) * positionStep);
        v[at] += change;
        a[at] += fround(change * fround(fround(gains[i]) / (4 * ticks)));
      }
    }
    for (let i = 0; i < n; i++) mark[indexes[i]] = life[indexes[i]];
  }

  private readResets(n: number): void {
    const { list, indexes } = this;
    for (const column of [...list.position, ...list.velocity]) {
      const values = this.nextFloats(n);
      for (let i = 0; i < n; i++) column[indexes[i]] = values[i];
    }
    for (let i = 0; i < n; i++) this.forgetCorrections(indexes[i]);
  }

  private forgetCorrections(at: number): void {
    const { model, kind, acceleration, mark, life } = this.list;
    const { gravity } = model.kinds[kind[at]];
    for (let axis = 0; axis < model.axes; axis++) acceleration[axis][at] = gravity[axis];
    mark[at] = life[at];
  }
}
