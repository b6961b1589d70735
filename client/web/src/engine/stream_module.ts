// The engine's exports that follow an input stream: see client/wasm/stream.c.

import { decode } from "@msgpack/msgpack";
import { unzlibSync } from "fflate";
import type { FrameHeader } from "../wire/decoder";
import type { InputsMessage } from "./messages";
import { EngineModule } from "./module";

/** `sb_input_result`'s. */
const MISMATCH = 1;

interface Exports {
  open_reader(): number;
  start(): number;
  add(prompt: number, nowMs: number): number;
  due_ms(): number;
  step(): number;
  stop(): void;
  write_header(): number;
  write_frame(): number;
}

/** The stream cannot go on without a key. Any other error leaves the module of no use. */
export class BrokenStream extends Error {
  constructor(
    message: string,
    readonly mismatch = false,
  ) {
    super(message);
  }
}

export class StreamModule extends EngineModule<Exports> {
  constructor(instance: WebAssembly.Instance) {
    super(instance);
    this.pointer(this.exports.open_reader());
  }

  /** When the next tick should be shown; Infinity if none waits. */
  get dueMs(): number {
    return this.exports.due_ms();
  }

  /** Starts from a key, or queues ticks. Like `step`, it throws BrokenStream. */
  take({ data = new Uint8Array(), key_bytes, prompt }: InputsMessage, nowMs: number): void {
    const size = key_bytes || data.length;
    if (key_bytes) this.stop();
    const input = this.input(size);
    if (!key_bytes) {
      input.set(data);
      return this.check(this.exports.add(+!!prompt, nowMs));
    }
    try {
      unzlibSync(data, { out: input });
    } catch {
      throw new BrokenStream("the key does not decompress");
    }
    this.check(this.exports.start());
  }

  /** Runs the next tick, which must be waiting. */
  step(): void {
    this.check(this.exports.step());
  }

  /** Forgets the world. */
  stop(): void {
    this.exports.stop();
  }

  header(): FrameHeader {
    return decode(this.output(this.exports.write_header())) as FrameHeader;
  }

  /** For `unpackFrame`. It lasts until the next call. */
  packFrame(): Uint8Array {
    return this.output(this.exports.write_frame());
  }

  private check(result: number): void {
    if (result) throw new BrokenStream(this.lastError, result === MISMATCH);
  }
}
