// The mixing rule of proto/sound.md: which events are heard, and how. It is common/sound/voice.c.

import { within, type SceneInfo } from "../draw/model";
import type { FrameEvent } from "../wire/events";

const USUAL_RADIUS = 0.195;
const VARIATIONS = 3;
const VOICES_TOGETHER = 3;
const TOGETHER_SECONDS = 0.04;
const MOST_DELAY_SECONDS = 0.025;
const LOAD_SECONDS = 0.4;
const FULL_LOAD = 0.5;

/** `growth` and `deepening` are the powers of the calibre in the gain and in the slowing. */
interface Rule {
  gain: number;
  growth: number;
  deepening: number;
}

const RULES = new Map<string, Rule>([
  ["launch", { gain: 0.3, growth: 0.4, deepening: 0.25 }],
  ["burst", { gain: 0.68, growth: 0.6, deepening: 0.6 }],
  ["salute", { gain: 0.8, growth: 0.3, deepening: 0.3 }],
  ["crackle", { gain: 0.5, growth: 0.4, deepening: 0.1 }],
  ["whistle", { gain: 0.16, growth: 0.2, deepening: 0.1 }],
]);

/** One playing of a clip, `delay` seconds after its event's tick. */
export interface Voice {
  sound: string;
  variation: number;
  tick: number;
  delay: number;
  speed: number;
  gain: number;
  pan: number;
}

export type SceneExtent = Pick<SceneInfo, "width" | "height" | "rate">;

function chanceOf(tick: number, across: number): number {
  const bits = Math.imul(Math.imul(tick, 1024) + Math.floor(511 * (across + 1)), 0x9e3779b1);
  return Math.imul(bits ^ (bits >>> 15), 0x735a2d97) >>> 16;
}

/** The sound, and the calibre that it was made for. */
function soundOf(name: string, calibre: number): [string, number] {
  if (name === "burst" && calibre < 0.7) return ["small_burst", 0.45];
  if (name === "burst" && calibre > 1.4) return ["large_burst", 1.8];
  return [name, 1];
}

function voiceOf(event: FrameEvent, { width, height }: SceneExtent, rule: Rule): Voice {
  const calibre = within(event.size / height / USUAL_RADIUS, 0.25, 2.5);
  const [sound, madeFor] = soundOf(event.name, calibre);
  const nearest = Math.max(width, height) / 2;
  const aside = event.x - width / 2;
  const distance = within(Math.hypot(aside, height - event.y, nearest + event.z) / nearest, 1, 100);
  const across = within((2 * aside) / width, -1, 1);
  const chance = chanceOf(event.tick, across);
  return {
    sound,
    variation: (chance >> 8) % VARIATIONS,
    tick: event.tick,
    delay: MOST_DELAY_SECONDS * Math.min(distance - 1, 1),
    speed: (madeFor / calibre) ** rule.deepening * (0.95 + (chance & 255) / 2550),
    gain: (rule.gain * calibre ** rule.growth) / Math.sqrt(distance),
    pan: 0.7 * across,
  };
}

/** What has been heard lately. */
export class VoiceHistory {
  private tick = 0;
  private load = 0;
  private readonly freeAt = new Map<string, number[]>();

  voicesOf(events: FrameEvent[], scene: SceneExtent): Voice[] {
    const sorted = [...events].sort((a, b) => a.tick - b.tick || b.size - a.size);
    return sorted.flatMap((event) => {
      if (event.tick < this.tick) {
        this.tick = this.load = 0;
        this.freeAt.clear();
      }
      const rule = RULES.get(event.name);
      if (!rule || !this.takeTurn(event, scene.rate)) return [];
      return this.giveWay(voiceOf(event, scene, rule), scene.rate);
    });
  }

  private takeTurn({ name, tick }: FrameEvent, rate: number): boolean {
    const [first, ...rest] = this.freeAt.get(name) ?? Array<number>(VOICES_TOGETHER).fill(0);
    if (tick < first) return false;
    this.freeAt.set(name, [...rest, tick + Math.ceil(TOGETHER_SECONDS * rate)]);
    return true;
  }

  private giveWay(voice: Voice, rate: number): Voice {
    const load = this.load * Math.exp(-(voice.tick - this.tick) / rate / LOAD_SECONDS);
    this.tick = voice.tick;
    this.load = load + voice.gain ** 2;
    return { ...voice, gain: voice.gain / Math.sqrt(1 + load / FULL_LOAD) };
  }
}
