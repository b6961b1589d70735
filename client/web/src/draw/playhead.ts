// Which moment to draw. Frames arrive unevenly, so the playhead runs on the display's clock about
// half a frame behind them, drifts gently toward that, and jumps only when it is far off.

import { clamp } from "./model";

const DRIFT = 0.08;

export class Playhead {
  private newest = 0;
  private divisor = 1;
  private arrivedMs = -Infinity;
  /** The tick that was due when the newest frame arrived. */
  private due = -Infinity;

  constructor(private readonly rate: number) {}

  arrive(tick: number, divisor: number, nowMs: number): void {
    const running = this.due + this.ticksSince(nowMs);
    const wanted = tick - divisor;
    const far = !(Math.abs(wanted - running) <= 2 * divisor);
    this.due = far ? wanted : running + (wanted - running) * DRIFT;
    this.newest = tick;
    this.divisor = divisor;
    this.arrivedMs = nowMs;
  }

  /** Ticks from the newest frame to the moment to draw. It stops soon after frames do. */
  offset(nowMs: number): number {
    const ahead = this.due + this.ticksSince(nowMs) - this.newest;
    return Number.isFinite(ahead) ? clamp(ahead, -1.5 * this.divisor, this.divisor) : 0;
  }

  private ticksSince(nowMs: number): number {
    return ((nowMs - this.arrivedMs) * this.rate) / 1000;
  }
}
