// Dims particles while a large part of the picture would flash more than three times a second:
// "The flash guard" in proto/shading.md. client/draw/flash_guard.c gives the constants' reasons.

import { clamp, within } from "./model";
import { ZONE_COLUMNS, ZONE_ROWS, ZONES, type Survey } from "./survey";

/** Factors on the strength of the survey's flashes and sparks. */
export interface Gains {
  flashes: number;
  sparks: number;
}

export const UNDIMMED: Gains = { flashes: 1, sparks: 1 };

const LEAST_CHANGE = 0.07;
const CHANGES = 6;
const FIELD_COLUMNS = 5;
const FIELD_ROWS = 4;
const FIELD_ZONES = FIELD_COLUMNS * FIELD_ROWS;
const LEAST_ZONES = 4;
const MOST_STROBES = 0.06;
const STEP = 0.4;
const STEPS = 10;
const QUICK_SECONDS = 0.7;
const HOLD_SECONDS = 1;
const RETURN_RATE = 1.5;
const FADE_RATE = 6;
const LEAST_DEPTH = 3;
const DEPTH_HALF_LIFE = 0.3;

function shown(given: number): number {
  const light = within(given, 0, 1e4);
  return 1 - 1 / (1 + light * (1 + light / 2));
}

/** The largest sum over any field. */
function fullestField(zones: Float32Array): number {
  let most = 0;
  for (let top = 0; top + FIELD_ROWS <= ZONE_ROWS; top++) {
    for (let left = 0; left + FIELD_COLUMNS <= ZONE_COLUMNS; left++) {
      let sum = 0;
      for (let row = top; row < top + FIELD_ROWS; row++) {
        for (let x = left; x < left + FIELD_COLUMNS; x++) sum += zones[row * ZONE_COLUMNS + x];
      }
      if (sum > most) most = sum;
    }
  }
  return most;
}

/** Follows how each zone would have looked at each gain. */
class Dimmer {
  /** The peak while it rises, and the valley while it falls. */
  private readonly extremes = new Float32Array(STEPS * ZONES);
  private readonly rises = new Uint8Array(STEPS * ZONES);
  /** When each of its last changes stops counting; newest first. */
  private readonly until = new Float64Array(STEPS * ZONES * CHANGES);
  private readonly flashing = new Float32Array(ZONES);
  private readonly deep = new Float32Array(ZONES);
  /** Of the light lately, undimmed. */
  private readonly peak = new Float32Array(ZONES);
  private readonly valley = new Float32Array(ZONES);
  private steps = 0;
  private holdUntil = 0;

  gain(light: Float32Array, variance: Float32Array | undefined, now: number, elapsed: number) {
    this.followDepth(light, elapsed);
    const isUnsafe: boolean[] = [];
    const isUrgent: boolean[] = [];
    for (let step = 0, gain = 1; step < STEPS; step++, gain *= STEP) {
      let count = 0;
      for (let i = 0; i < ZONES; i++) {
        const doubt = variance ? 2 * Math.sqrt(variance[i]) : 0;
        const low = shown((light[i] - doubt) * gain);
        const high = shown((light[i] + doubt) * gain);
        count += this.flashing[i] = +this.follow(step * ZONES + i, low, high, now);
        this.deep[i] = this.peak[i] > LEAST_DEPTH * this.valley[i] ? this.flashing[i] : 0;
      }
      isUnsafe.push(count >= LEAST_ZONES && fullestField(this.flashing) >= LEAST_ZONES);
      isUrgent.push(isUnsafe[step] && fullestField(this.deep) >= LEAST_ZONES);
    }
    let needed = Math.ceil(this.steps);
    while (needed < STEPS && isUnsafe[needed]) needed++;
    while (needed > 0 && !isUnsafe[needed - 1]) needed--;
    if (needed >= this.steps) {
      let atOnce = Math.floor(this.steps);
      while (atOnce < needed && isUrgent[atOnce]) atOnce++;
      this.steps = clamp(this.steps + elapsed * FADE_RATE, atOnce, needed);
      this.holdUntil = now + HOLD_SECONDS;
    } else if (now > this.holdUntil) {
      this.steps = Math.max(this.steps - elapsed * RETURN_RATE, needed);
    }
    return STEP ** this.steps;
  }

  private followDepth(light: Float32Array, elapsed: number): void {
    const kept = 2 ** (-elapsed / DEPTH_HALF_LIFE);
    for (let i = 0; i < ZONES; i++) {
      const now = within(light[i], 0, 1e4);
      this.peak[i] = now + Math.max(this.peak[i] - now, 0) * kept;
      this.valley[i] = now - Math.max(now - this.valley[i], 0) * kept;
    }
  }

  /** The zone's brightness is between `low` and `high`. Gives whether it flashes. */
  private follow(zone: number, low: number, high: number, now: number): boolean {
    const { extremes, rises, until } = this;
    const extreme = extremes[zone];
    const first = zone * CHANGES;
    if (rises[zone] ? high < extreme - LEAST_CHANGE : low > extreme + LEAST_CHANGE) {
      rises[zone] ^= 1;
      until.copyWithin(first + 1, first, first + CHANGES - 1);
      until[first] = now + 1;
    }
    extremes[zone] = rises[zone] ? Math.max(extreme, low) : Math.min(extreme, high);
    return until[first + CHANGES - 1] > now || until[first + CHANGES - 2] > now + 1 - QUICK_SECONDS;
  }
}

export class FlashGuard {
  private readonly flashes = new Dimmer();
  private readonly sparks = new Dimmer();
  /** The brightest field of them lately. */
  private strobes = 0;
  /** The scene's time, and its own, which never runs backward. */
  private seconds = 0;
  private clock = 0;
  private gains = UNDIMMED;

  step(survey: Survey, seconds: number): Gains {
    const elapsed = Math.min(Math.abs(seconds - this.seconds), 60);
    if (!elapsed) return this.gains;
    this.seconds = seconds;
    this.clock += elapsed;
    const strobes = clamp(fullestField(survey.strobes) / FIELD_ZONES, 0, 1e4);
    this.strobes = Math.max(strobes, this.strobes * 2 ** -elapsed);
    const flashes = this.flashes.gain(survey.flashes, undefined, this.clock, elapsed);
    this.gains = {
      flashes: Math.min(flashes, MOST_STROBES / Math.max(this.strobes, MOST_STROBES)),
      sparks: this.sparks.gain(survey.sparks, survey.variance, this.clock, elapsed),
    };
    return this.gains;
  }
}
