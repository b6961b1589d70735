// A frame as the engine writes it into one buffer: see client/wasm/module.h.

import { decode } from "@msgpack/msgpack";
import { rowWidth, type Frame } from "../draw/model";
import { readFrame, type FrameHeader, type LineReader } from "../wire/decoder";
import { readEvents, type FrameEvent } from "../wire/events";

interface PackedHeader extends FrameHeader {
  axes: number;
  columns: Partial<Record<"size" | "angle" | "progress" | "blend" | "material", number>>;
}

function headerOf(buffer: ArrayBuffer, size: number): PackedHeader {
  const start = new DataView(buffer).getUint32(size - 4, true);
  return decode(new Uint8Array(buffer, start, size - 4 - start)) as PackedHeader;
}

export function unpackEvents(buffer: ArrayBuffer, size: number): FrameEvent[] {
  const { events = [], tick } = headerOf(buffer, size);
  return readEvents(events, tick);
}

/** The frame's particles stay in the buffer. A player without a `z` stands at `middleZ`. */
export function unpackFrame(
  buffer: ArrayBuffer,
  size: number,
  lines: LineReader,
  middleZ: number,
): Frame {
  const header = headerOf(buffer, size);
  const { count, axes, columns } = header;
  const floats = (at?: number) =>
    at === undefined ? undefined : new Float32Array(buffer, at, count);
  const bytes = (at?: number) => (at === undefined ? undefined : new Uint8Array(buffer, at, count));
  const particles = {
    count,
    axes,
    rows: new Float32Array(buffer, 0, count * rowWidth(axes)),
    size: floats(columns.size),
    angle: floats(columns.angle),
    progress: floats(columns.progress),
    blend: bytes(columns.blend),
    material: bytes(columns.material),
  };
  return readFrame(header, particles, lines.read(header), middleZ);
}
