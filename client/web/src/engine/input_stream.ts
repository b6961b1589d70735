// The page's end of an input stream (proto/inputs.md): passes it to the engine's worker, holds the
// newest frame, and tells the server when deltas would be better.

import { options, served } from "../site/address";
import type { Frame, SceneInfo } from "../draw/model";
import { LineReader } from "../wire/decoder";
import type { FrameEvent } from "../wire/events";
import type { FromWorker, InputsMessage, ToWorker, ViewMessage, WorkerFrame } from "./messages";
import { unpackFrame } from "./packed_frame";

/** From the build; empty in one without the module. */
declare const ENGINE_ID: string;

/** Beyond this a key takes longer to come than a guest will wait. */
const MOST_PARTICLES = 150_000;
/** A device that was too slow for so many particles is given this share of them. */
const AFTER_SLOWNESS = 0.7;
/** Deltas fill in for a module that takes longer to load. */
const LOADING_MS = 3000;
/** A party's Wi-Fi may drop the download. The wait before another try doubles. */
const FIRST_RETRY_MS = 10_000;

/** A module whose one function uses SIMD. */
// prettier-ignore
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0,
  10, 8, 1, 6, 0, 65, 0, 253, 15, 11];

/** Why this page cannot run the engine, if it cannot. */
export function findObstacle(): string | undefined {
  if (!ENGINE_ID) return "the server has no engine for pages";
  const runs = "WebAssembly" in window && WebAssembly.validate(new Uint8Array(SIMD_PROBE));
  return runs ? undefined : "no WebAssembly SIMD";
}

interface Welcome {
  encoding?: string;
  sceneInfo: SceneInfo;
}

export interface InputStreamHost {
  view(change: ViewMessage): void;
  /** A frame is ready, after so many ticks that took so long. */
  ran(tick: number, events: FrameEvent[], ticks: number, busyMs: number): void;
}

export class InputStream {
  /** Why this page does not offer to run the engine. */
  private obstacle = options().encoding === "delta" ? "as the address asks" : findObstacle();
  private readonly lines = new LineReader();
  private worker?: Worker;
  private loadingTimer = 0;
  private isLoaded = false;
  private isLate = false;
  private retryMs = FIRST_RETRY_MS;
  /** What the device was found to manage in this scene. */
  private slowLimit = Infinity;
  private slowTimer = 0;
  /** The device may only have been busy, so it is tried again, ever more rarely. */
  private patienceMs = 60_000;
  private welcome?: Welcome;
  private welcomes = 0;
  /** The viewport reads `shown` until it is given another. */
  private shown?: WorkerFrame;
  private newest?: WorkerFrame;
  private readonly spares: ArrayBuffer[] = [];

  constructor(private readonly host: InputStreamHost) {}

  get inUse(): boolean {
    return this.welcome?.encoding === "inputs";
  }

  /** For `hello`. */
  get engine(): string | undefined {
    return this.obstacle ? undefined : ENGINE_ID;
  }

  /** For the figures, where the page knows. */
  get whyUnused(): string | undefined {
    const slow = this.slowLimit < Infinity ? "this device was too slow" : undefined;
    return this.obstacle ?? (this.isLate ? "the engine has not loaded" : slow);
  }

  /** The most that it will run, where so many can be drawn. */
  mostParticles(drawable: number): number {
    return Math.min(drawable, MOST_PARTICLES, this.slowLimit);
  }

  /** Takes every `welcome`. */
  enter(welcome: Welcome): void {
    if (welcome.sceneInfo.scene !== this.welcome?.sceneInfo.scene) this.slowLimit = Infinity;
    this.welcome = welcome;
    this.dropNewest();
    if (this.inUse && !this.worker && !this.obstacle && !this.isLate) this.startWorker();
    if (this.inUse && this.isLate) this.host.view({ inputs: false });
    const { rate } = welcome.sceneInfo;
    this.post({ type: "welcome", number: ++this.welcomes, inputs: this.inUse, rate });
  }

  read(message: InputsMessage): void {
    this.post(message);
  }

  /** The newest frame, if it has not been taken yet. It lasts until another is. */
  takeFrame(middleZ: number): Frame | undefined {
    if (!this.newest) return undefined;
    if (this.shown) this.spares.push(this.shown.buffer);
    [this.shown, this.newest] = [this.newest, undefined];
    return unpackFrame(this.shown.buffer, this.shown.size, this.lines, middleZ);
  }

  private dropNewest(): void {
    if (this.newest) this.spares.push(this.newest.buffer);
    this.newest = undefined;
  }

  private post(message: ToWorker, transfer?: Transferable[]): void {
    this.worker?.postMessage(message, { transfer });
  }

  private startWorker(): void {
    this.worker = new Worker(served("engine.js"));
    this.worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.receive(data);
    this.worker.onerror = () => this.fail("the worker did not start");
    this.loadingTimer = window.setTimeout(() => this.setLate(true), LOADING_MS);
  }

  private setLate(isLate: boolean): void {
    clearTimeout(this.loadingTimer);
    if (isLate !== this.isLate) this.host.view({ inputs: !isLate });
    this.isLate = isLate;
  }

  private receive(message: FromWorker): void {
    if (!this.worker) return;
    switch (message.type) {
      case "frame":
        return this.keep(message);
      case "loaded":
        this.isLoaded = true;
        return message.id === ENGINE_ID ? this.setLate(false) : this.giveUp("it is another build");
      case "needs_key":
        console.warn(`Asking for a key: ${message.why}.`);
        return this.host.view({ key: true, mismatch: message.mismatch });
      case "slow":
        return this.noteSlowness(message.particles);
      case "failed":
        return this.fail(message.why);
    }
  }

  /** The server then sends deltas for as long as the room is near the limit. */
  private noteSlowness(particles: number): void {
    if (this.slowLimit === Infinity) this.patienceMs *= 2;
    this.slowLimit = Math.max(Math.floor(AFTER_SLOWNESS * particles), 1);
    clearTimeout(this.slowTimer);
    this.slowTimer = window.setTimeout(() => (this.slowLimit = Infinity), this.patienceMs);
  }

  private keep(frame: WorkerFrame): void {
    this.dropNewest();
    this.newest = frame;
    if (frame.welcome !== this.welcomes) this.dropNewest();
    else this.host.ran(frame.tick, frame.events, frame.ticks, frame.busyMs);
    const spare = this.spares.pop();
    this.post({ type: "arrived", spare }, spare && [spare]);
  }

  private fail(why: string): void {
    if (this.isLoaded) return this.giveUp(why);
    console.warn(`The engine did not load: ${why}.`);
    this.worker?.terminate();
    this.worker = undefined;
    this.setLate(true);
    this.loadingTimer = window.setTimeout(() => this.startWorker(), this.retryMs);
    this.retryMs *= 2;
  }

  private giveUp(why: string): void {
    console.warn(`Taking deltas, since the engine cannot run: ${why}.`);
    clearTimeout(this.loadingTimer);
    this.worker?.terminate();
    this.worker = undefined;
    this.obstacle = "the engine failed";
    this.host.view({ inputs: false });
  }
}
