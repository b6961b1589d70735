// The bloom of proto/shading.md: which levels there are and what each counts for, and the canvas
// renderer's own working of the small ones.

const SMALLEST_ROWS = 8;
const TIGHTEST_ROWS = 360;
const TIGHTEST_SHARE = 0.15;

/** The width and height of each level, largest first. */
export function levelSizes(width: number, height: number): [number, number][] {
  if (height <= SMALLEST_ROWS) return [];
  const half: [number, number] = [Math.ceil(width / 2), Math.ceil(height / 2)];
  return [half, ...levelSizes(...half)];
}

/** Wider levels count for less, or a bright show would fog the whole sky. */
export const shareOf = ({ height }: { height: number }) =>
  height > TIGHTEST_ROWS ? 0 : TIGHTEST_SHARE * Math.sqrt(height / TIGHTEST_ROWS);

export class BloomLevel {
  /** Red, green and blue for each pixel. */
  readonly light: Float32Array;
  private readonly next?: BloomLevel;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    this.light = new Float32Array(3 * width * height);
    const half = levelSizes(width, height).at(0);
    this.next = half && new BloomLevel(...half);
  }

  /** Replaces the light by `share` of it, and the halos of the smaller levels. */
  spread(share = shareOf(this)): void {
    const { next, light } = this;
    next?.light.fill(0);
    for (const x of [-0.75, 0.75]) {
      for (const y of [-0.75, 0.75]) next?.addSamples(this, 2, x, y, 1 / 4);
    }
    for (let at = 0; at < light.length; at++) light[at] *= share;
    if (!next) return;
    next.spread();
    this.addSamples(next, 1 / 2, 0, 0, 1);
  }

  /** Adds a bilinear sample to each pixel, from its own place times `scale`, moved by (dx, dy). */
  private addSamples(from: BloomLevel, scale: number, dx: number, dy: number, weight: number) {
    const [lastX, lastY, source] = [from.width - 1, from.height - 1, from.light];
    for (let row = 0, at = 0; row < this.height; row++) {
      const y = Math.min(Math.max((row + 0.5) * scale + dy - 0.5, 0), lastY);
      const below = y < lastY ? 3 * from.width : 0;
      const down = y - (y | 0);
      for (let column = 0; column < this.width; column++) {
        const x = Math.min(Math.max((column + 0.5) * scale + dx - 0.5, 0), lastX);
        const beside = x < lastX ? 3 : 0;
        const across = x - (x | 0);
        for (let i = 3 * ((y | 0) * from.width + (x | 0)), end = i + 3; i < end; i++) {
          const upper = source[i] + (source[i + beside] - source[i]) * across;
          const lower =
            source[i + below] + (source[i + below + beside] - source[i + below]) * across;
          this.light[at++] += (upper + (lower - upper) * down) * weight;
        }
      }
    }
  }
}
