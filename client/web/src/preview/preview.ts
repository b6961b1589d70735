// The editor's text, run on the page's engine where nobody else sees it. The worker has one request
// at a time, and of the texts that come meanwhile only the last follows it.

import type { Frame, SceneInfo } from "../draw/model";
import { findObstacle } from "../engine/input_stream";
import { unpackFrame, unpackEvents } from "../engine/packed_frame";
import { readSceneInfo } from "../net/scene_info";
import { served } from "../site/address";
import { LineReader } from "../wire/decoder";
import type { FrameEvent } from "../wire/events";
import type { Advance, Fault, FromWorker, Input, Load } from "./messages";

/** As the server's default. */
const MOST_BYTES = 1024 * 1024;
/** A device that falls further behind runs slowly. */
const MOST_BEHIND_SECONDS = 0.25;
/** What the engine gives for a sprite's picture. */
const ROOM_SPRITE = "?";

export interface PreviewHost {
  /** The scene's info or its fault has changed, or what the sky should show has. */
  changed(): void;
  room(): { sceneInfo?: SceneInfo; showTime?: number };
}

export class Preview {
  /** Why there can be none. */
  obstacle = findObstacle();
  /** That of the last text that the engine took, while the sky should show it. */
  sceneInfo?: SceneInfo;
  fault?: Fault;
  kinds: string[] = [];

  private readonly lines = new LineReader();
  private worker?: Worker;
  private values = new Map<string, number>();
  private wanted = { text: "", expressions: [] as string[], runs: false };
  private sent = "";
  private sentToRun = false;
  private files?: Uint8Array;
  private pending?: Load | Advance;
  private hasWorld = false;
  private lastInfo = "";
  private inputs: Input[] = [];
  private frame?: Frame & { events: FrameEvent[] };
  private tickedMs = 0;

  constructor(private readonly host: PreviewHost) {}

  /** The text is checked and its expressions are worked out, even where it `runs` in no sky. */
  show(text: string, expressions: string[], runs: boolean): void {
    this.wanted = { text, expressions, runs };
    if (!runs) this.stop();
    if (!text) this.fault = undefined;
    this.load();
  }

  /** The room's `engine_scene`. */
  useFiles(files: Uint8Array): void {
    this.files = files;
    this.load();
  }

  restart(): void {
    this.hasWorld = this.sentToRun = false;
    this.sent = "";
    this.load();
  }

  valueOf(expression: string): number | undefined {
    return this.values.get(expression);
  }

  play(input: Input): void {
    this.inputs.push(input);
  }

  /** Once for each refresh of the display. Gives the newest frame, if it has not yet. */
  takeFrame(nowMs: number): (Frame & { events: FrameEvent[] }) | undefined {
    const { sceneInfo, frame } = this;
    if (sceneInfo && !this.pending) {
      this.tickedMs = Math.max(
        this.tickedMs,
        nowMs - 1000 * Math.max(MOST_BEHIND_SECONDS, 1 / sceneInfo.rate) - 1,
      );
      const ticks = Math.floor(((nowMs - this.tickedMs) / 1000) * sceneInfo.rate);
      this.tickedMs += (ticks * 1000) / sceneInfo.rate;
      if (ticks > 0) this.post({ type: "advance", ticks, inputs: this.inputs.splice(0) });
    }
    this.frame = undefined;
    return frame;
  }

  private stop(): void {
    this.sceneInfo = this.frame = undefined;
    this.hasWorld = this.sentToRun = false;
    this.inputs = [];
  }

  private load(): void {
    const { text, expressions, runs } = this.wanted;
    const request = JSON.stringify(this.wanted);
    if (this.pending || this.obstacle || !text || (request === this.sent && !this.files)) return;
    [this.sent, this.sentToRun] = [request, runs];
    if (text.length > MOST_BYTES) {
      this.fault = { message: "it is too long for a preview, which takes 1 MiB", line: 0 };
      return;
    }
    const showTime = runs ? this.host.room().showTime : undefined;
    const afresh = this.hasWorld ? undefined : { showTime };
    this.post({ type: "load", text, expressions, afresh, files: this.files });
    this.files = undefined;
  }

  private post(message: Load | Advance): void {
    if (!this.worker) {
      this.worker = new Worker(served("preview.js"));
      this.worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.receive(data);
      this.worker.onerror = () => this.receive({ type: "failed", why: "the worker did not start" });
    }
    this.worker.postMessage((this.pending = message));
  }

  private receive(message: FromWorker): void {
    const request = this.pending;
    this.pending = undefined;
    if (message.type === "frame" && this.sceneInfo) {
      const frame = unpackFrame(message.buffer, message.size, this.lines, this.sceneInfo.depth / 2);
      this.frame = { ...frame, events: unpackEvents(message.buffer, message.size) };
    } else if (message.type === "loaded" && request?.type === "load") {
      this.values = new Map(request.expressions.map((text, i) => [text, message.values[i]]));
      this.kinds = message.sceneInfo.kinds;
      this.fault = undefined;
      if (this.sentToRun && this.wanted.runs) this.adopt(message.sceneInfo, !!request.afresh);
    } else if (message.type === "refused") {
      this.fault = message.fault;
    } else if (message.type === "failed") {
      console.warn(`There is no preview: ${message.why}.`);
      this.obstacle = "the engine failed";
      this.worker?.terminate();
      this.stop();
    }
    if (message.type !== "frame") this.host.changed();
    this.load();
  }

  /** The same object stays where nothing of it changed, so that the picture goes on unbroken. */
  private adopt(given: Partial<SceneInfo>, afresh: boolean): void {
    const room = this.host.room().sceneInfo;
    const written = JSON.stringify(given);
    this.hasWorld = true;
    if (afresh) this.tickedMs = performance.now();
    else if (written === this.lastInfo) return;
    this.lastInfo = written;
    const { look, ...rest } = readSceneInfo({ ...given, sprites: [] });
    const materials = look.materials.map((material) => {
      const held = room?.look.materials.find(({ name }) => name === material.name);
      return material.sprite === ROOM_SPRITE
        ? { ...material, sprite: held?.sprite ?? "" }
        : material;
    });
    this.sceneInfo = { ...rest, look: { ...look, materials }, sprites: room?.sprites ?? [] };
    this.frame = undefined;
  }
}
