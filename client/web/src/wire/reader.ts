// Bounds-checked reading of a delta frame's numbers and columns: see proto/delta.md.

export const MOST_VALUES = 4096;
const DEEPEST = 4;

export class DamagedFrame extends Error {}

export function check(holds: boolean, fault: string): asserts holds {
  if (!holds) throw new DamagedFrame(fault);
}

const unzigzag = (u: number) => (u >>> 1) ^ -(u & 1);

export class Reader {
  private at = 0;
  private bytes: Uint8Array = new Uint8Array(0);
  private view: DataView = new DataView(this.bytes.buffer);
  /** Two columns for each depth, for those that are made of others. */
  private readonly scratch = Array.from({ length: 2 * DEEPEST }, () => new Int32Array(MOST_VALUES));

  start(bytes: Uint8Array): void {
    this.at = 0;
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done(): boolean {
    return this.at === this.bytes.length;
  }

  /** The next byte, which stays unread. */
  peek(): number | undefined {
    return this.bytes.at(this.at);
  }

  u8(): number {
    return this.bytes[this.take(1)];
  }

  f32(): number {
    return this.view.getFloat32(this.take(4), true);
  }

  varint(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.u8();
      value += (byte & 127) * 2 ** shift;
      if (byte < 128 && value < 2 ** 32) return value;
    }
    throw new DamagedFrame("a number is longer than 32 bits");
  }

  /** A varint from 1 to `most`. */
  count(most = MOST_VALUES): number {
    const count = this.varint();
    check(count >= 1 && count <= most, "a count is out of range");
    return count;
  }

  /** Reads the check and compares it with all that follows. */
  verify(): void {
    const { bytes, view } = this;
    const expected = view.getInt32(this.take(4), true);
    let [sum, at, weight] = [bytes.length - this.at, this.at, 1];
    for (; at + 4 <= bytes.length; at += 4, weight += 2) {
      sum = (sum + Math.imul(view.getInt32(at, true), weight)) | 0;
    }
    const last = bytes.subarray(at).reduce((word, byte, i) => word | (byte << (8 * i)), 0);
    check(((sum + Math.imul(last, weight)) | 0) === expected, "the check does not match");
  }

  /** Fills the first `n` of `out`. */
  column(out: Int32Array, n: number, depth = 0): void {
    check(depth < DEEPEST, "columns nest too deep");
    const code = this.u8();
    if (code <= 32) return this.fields(out, n, code, this.signed());
    if (code >= 64 && code < 128) return this.rice(out, n, code & 31, code >= 96);
    if (code === 128) return this.runs(out, n, depth);
    if (code === 129) return this.differences(out, n, depth);
    if (code === 130) return this.palette(out, n, depth);
    check(code === 131, `a column has the unknown code ${code}`);
    this.planes(out, n, depth);
  }

  /** Fills the first `n` of `out` with rising indexes below `limit`. */
  indexes(out: Int32Array, n: number, limit: number): void {
    let index = this.varint() - 1;
    this.column(out, n);
    for (let i = 0; i < n; i++) out[i] = index += 1 + (out[i] >>> 0);
    check(index < limit, "an index is past the last particle");
  }

  private take(size: number): number {
    check(size <= this.bytes.length - this.at, "the frame ends early");
    this.at += size;
    return this.at - size;
  }

  private signed(): number {
    return unzigzag(this.varint());
  }

  private fields(out: Int32Array, n: number, width: number, base: number): void {
    if (!width) return void out.fill(base, 0, n);
    const { bytes, view } = this;
    const start = this.take((n * width + 7) >> 3);
    const mask = -1 >>> (32 - width);
    // One load holds a field of up to 25 bits at any shift, as long as four bytes remain.
    const roomy = Math.floor(((bytes.length - start - 4) * 8) / width);
    const quick = width > 25 ? 0 : Math.min(Math.max(roomy, 0), n);
    for (let i = 0, bit = 0; i < quick; i++, bit += width) {
      out[i] = base + ((view.getInt32(start + (bit >> 3), true) >>> (bit & 7)) & mask);
    }
    for (let i = quick, bit = quick * width; i < n; i++, bit += width) {
      let at = start + (bit >> 3);
      let field = bytes[at] >> (bit & 7);
      for (let got = 8 - (bit & 7); got < width; got += 8) field |= bytes[++at] << got;
      out[i] = base + (field & mask);
    }
  }

  private rice(out: Int32Array, n: number, width: number, centred: boolean): void {
    const base = this.signed();
    this.fields(out, n, width, 0);
    const { bytes } = this;
    let [i, at, zeros] = [0, this.at, 0];
    while (i < n) {
      check(at < bytes.length, "the frame ends early");
      let [byte, left] = [bytes[at++], 8];
      for (; byte && i < n; i++) {
        const lowest = 31 - Math.clz32(byte & -byte);
        const u = ((zeros + lowest) << width) + out[i];
        out[i] = base + (centred ? unzigzag(u) : u);
        byte >>= lowest + 1;
        left -= lowest + 1;
        zeros = 0;
      }
      zeros += left;
    }
    this.at = at;
  }

  private inner(which: number, n: number, depth: number): Int32Array {
    const values = this.scratch[2 * depth + which];
    this.column(values, n, depth + 1);
    return values;
  }

  private runs(out: Int32Array, n: number, depth: number): void {
    const runs = this.count(n);
    const [lengths, values] = [this.inner(0, runs, depth), this.inner(1, runs, depth)];
    let at = 0;
    for (let run = 0; run < runs; run++) {
      check(lengths[run] >= 1 && lengths[run] <= n - at, "a run has a wrong length");
      for (const end = at + lengths[run]; at < end; at++) out[at] = values[run];
    }
    check(at === n, "the runs fall short of their column");
  }

  private differences(out: Int32Array, n: number, depth: number): void {
    let sum = this.signed();
    this.column(out, n, depth + 1);
    for (let i = 0; i < n; i++) out[i] = sum = (sum + out[i]) | 0;
  }

  private palette(out: Int32Array, n: number, depth: number): void {
    const size = this.count(n);
    const values = this.inner(0, size, depth);
    this.column(out, n, depth + 1);
    for (let i = 0; i < n; i++) {
      check(out[i] >>> 0 < size, "an index is outside its palette");
      out[i] = values[out[i]];
    }
  }

  private planes(out: Int32Array, n: number, depth: number): void {
    const links = this.u8();
    out.fill(0, 0, n);
    for (let byte = 0; byte < 4; byte++) {
      const linked = byte > 0 && (links >> byte) & 1;
      const plane = linked ? this.scratch[2 * depth] : this.inner(0, n, depth);
      for (let i = 0; i < n; i++) out[i] |= (plane[i] & 255) << (8 * byte);
    }
  }
}
