// Runs an input stream in the worker: each tick when it is due, and a frame whenever the page can
// take one. It owns no clock or timer.

import { type FrameEvent, readEvents } from "../wire/events";
import type { FromWorker, ToWorker } from "./messages";
import { BrokenStream, type StreamModule } from "./stream_module";

/** Frames on their way to the page. One that is busy drawing then finds a recent one waiting. */
const MOST_IN_FLIGHT = 4;
const MOST_EVENTS = 256;
/** While it catches up, it gives a frame and reads its messages this often. */
const SLICE_MS = 30;
/**
 * The device is too slow once the time that ticks took beyond this share of their own adds up to
 * the limit. One tick counts only for so much, since a seek or a sleeping device can take any time.
 */
const LOAD = { share: 0.7, limitMs: 500, longestMs: 100 };

export interface PlaybackHost {
  nowMs(): number;
  post(message: FromWorker, transfer?: Transferable[]): void;
}

export class Playback {
  private welcome = 0;
  private tickMs = 0;
  private hasWorld = false;
  /** From a `welcome` until the next message, which tells whether the world goes on. */
  private held = false;
  private owesFrame = false;
  private inFlight = 0;
  private readonly spares: ArrayBuffer[] = [];
  private tick = 0;
  private particles = 0;
  private events: FrameEvent[] = [];
  private ticks = 0;
  private busyMs = 0;
  private excessMs = 0;

  constructor(
    private readonly module: StreamModule,
    private readonly host: PlaybackHost,
  ) {}

  /** When to call `advance` next, unless a message comes first. */
  get dueMs(): number {
    return this.hasWorld && !this.held ? this.module.dueMs : Infinity;
  }

  /** Call `advance` afterwards. */
  receive(message: ToWorker): void {
    switch (message.type) {
      case "arrived":
        this.inFlight--;
        if (message.spare) this.spares.push(message.spare);
        return;
      case "welcome":
        this.welcome = message.number;
        this.tickMs = 1000 / message.rate;
        this.held = true;
        if (!message.inputs) this.stop();
        return;
      case "inputs":
        if (!this.hasWorld && !message.key_bytes) return;
        return this.guard(() => {
          this.module.take(message, this.host.nowMs());
          this.owesFrame ||= this.held;
          this.held = false;
          this.hasWorld = true;
          if (message.key_bytes) this.noteHeader();
        });
    }
  }

  advance(): void {
    this.guard(() => {
      const beganMs = this.host.nowMs();
      let nowMs = beganMs;
      while (this.dueMs <= nowMs && nowMs < beganMs + SLICE_MS) {
        this.module.step();
        this.noteHeader();
        this.ticks++;
        nowMs = this.charge(nowMs, LOAD.share * this.tickMs);
      }
      if (this.owesFrame && !this.held && this.inFlight < MOST_IN_FLIGHT) {
        this.postFrame();
        this.charge(nowMs, 0);
      }
      if (this.excessMs < LOAD.limitMs) return;
      this.excessMs = 0;
      this.host.post({ type: "slow", particles: this.particles });
    });
  }

  private charge(sinceMs: number, allowedMs: number): number {
    const nowMs = this.host.nowMs();
    const tookMs = Math.min(nowMs - sinceMs, LOAD.longestMs + allowedMs);
    this.busyMs += nowMs - sinceMs;
    this.excessMs = Math.max(this.excessMs + tookMs - allowedMs, 0);
    return nowMs;
  }

  private noteHeader(): void {
    const { tick, total, events = [] } = this.module.header();
    this.tick = tick;
    this.particles = total;
    this.events = [...this.events, ...readEvents(events, tick)].slice(-MOST_EVENTS);
    this.owesFrame = true;
  }

  private postFrame(): void {
    const packed = this.module.packFrame();
    const size = packed.length;
    let buffer = this.spares.pop();
    // Whole words, since drawing reads the buffer as those.
    if (!buffer || buffer.byteLength < size) buffer = new ArrayBuffer(4 * Math.ceil(size / 3));
    new Uint8Array(buffer).set(packed);
    const { welcome, tick, events, ticks, busyMs } = this;
    this.host.post({ type: "frame", welcome, tick, buffer, size, events, ticks, busyMs }, [buffer]);
    this.inFlight++;
    this.owesFrame = false;
    this.events = [];
    this.ticks = this.busyMs = 0;
  }

  private stop(): void {
    this.module.stop();
    this.hasWorld = this.owesFrame = false;
    this.events = [];
    this.excessMs = 0;
  }

  private guard(act: () => void): void {
    try {
      act();
    } catch (problem) {
      if (!(problem instanceof BrokenStream)) throw problem;
      this.stop();
      this.host.post({ type: "needs_key", mismatch: problem.mismatch, why: problem.message });
    }
  }
}
