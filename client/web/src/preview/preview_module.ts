// The engine's exports that run a draft: see client/wasm/preview.c.

import { decode } from "@msgpack/msgpack";
import { EngineModule } from "../engine/module";
import type { Advance, FromWorker, Input, Load } from "./messages";

/** A scene that is too heavy for the device runs slowly, and still answers an edit. */
const SLICE_MS = 30;

interface Exports {
  preview_set_files(): void;
  preview_load(afresh: number): number;
  preview_evaluate(): number;
  preview_seek(seconds: number): void;
  preview_point(x: number, y: number, z: number, down: number): void;
  preview_fire(x: number, y: number): void;
  preview_tick(): void;
  write_preview_info(): number;
  write_preview_frame(): number;
}

type Loaded = Extract<FromWorker, { type: "loaded" }>;

export class PreviewModule extends EngineModule<Exports> {
  load({ text, afresh, files, expressions }: Load): FromWorker {
    const { exports } = this;
    if (files) {
      this.input(files.length).set(files);
      exports.preview_set_files();
    }
    this.give(text);
    if (!exports.preview_load(afresh ? 1 : 0)) {
      return { type: "refused", fault: { message: this.lastError, line: exports.error_line() } };
    }
    if (afresh?.showTime) exports.preview_seek(afresh.showTime);
    const values = expressions.map((expression) => {
      this.give(expression);
      return exports.preview_evaluate();
    });
    const sceneInfo = decode(this.output(exports.write_preview_info()).slice());
    return { type: "loaded", sceneInfo: sceneInfo as Loaded["sceneInfo"], values };
  }

  /** Runs at least one tick. A load must have succeeded. */
  advance({ ticks, inputs }: Advance): FromWorker {
    const deadlineMs = performance.now() + SLICE_MS;
    for (const input of inputs) this.apply(input);
    do this.exports.preview_tick();
    while (--ticks > 0 && performance.now() < deadlineMs);
    const packed = this.output(this.exports.write_preview_frame());
    // Whole words, since drawing reads the buffer as those.
    const bytes = new Uint8Array(4 * Math.ceil(packed.length / 4));
    bytes.set(packed);
    return { type: "frame", buffer: bytes.buffer, size: packed.length };
  }

  private apply(input: Input): void {
    const [x, y, z] = input.at;
    this.give("tool" in input ? input.tool : input.shell);
    if ("tool" in input) this.exports.preview_point(x, y, z, +input.down);
    else this.exports.preview_fire(x, y);
  }

  private give(text: string): void {
    const bytes = new TextEncoder().encode(text);
    this.input(bytes.length).set(bytes);
  }
}
