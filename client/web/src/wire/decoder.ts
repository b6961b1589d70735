// Follows a stream of delta frames, as proto/delta.md specifies. It trusts nothing in them.

import type { Color, Frame, Line, Particles, Player, ShowStatus, Vec } from "../draw/model";
import { type EventMessage, type FrameEvent, readEvents } from "./events";
import { ParticleList } from "./list";
import { readModel } from "./model";
import { check, Reader } from "./reader";
import { Records } from "./records";
import { Shader } from "./shade";

export const DELTA_VERSION = 2;
const MOST_PARTICLES = 2 ** 26;
const MOST_LINES = 2 ** 20;
const LINE_BYTES = 28;

/** What a frame says besides its particles. */
export interface FrameHeader {
  tick: number;
  count: number;
  total: number;
  key: boolean;
  tier?: number;
  divisor?: number;
  viewers?: number;
  players?: (Omit<Player, "z"> & { z?: number })[];
  events?: EventMessage[];
  show?: ShowStatus;
  lines?: Uint8Array;
  kept_lines?: number;
}

export interface FrameMessage extends FrameHeader {
  type: "frame";
  data: Uint8Array;
}

const between = (value: number, low: number, high: number) =>
  Number.isInteger(value) && value >= low && value <= high;

function readLines(bytes: Uint8Array): Line[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const point = (at: number) => [0, 4, 8].map((axis) => view.getFloat32(at + axis, true)) as Vec;
  return Array.from({ length: bytes.length / LINE_BYTES }, (_, index) => {
    const at = index * LINE_BYTES;
    const color = [...bytes.subarray(at + 24, at + LINE_BYTES)] as Color;
    return { from: point(at), to: point(at + 12), color };
  });
}

/** Gives the same array for as long as the lines are the same, so that they are drawn once. */
export class LineReader {
  private bytes = new Uint8Array(0);
  private lines: Line[] = [];

  /** Throws DamagedFrame. */
  read({ lines, kept_lines: kept = 0, key }: FrameHeader): Line[] {
    const added = lines ?? new Uint8Array(0);
    const [start, size] = [kept * LINE_BYTES, kept * LINE_BYTES + added.length];
    check(added.length % LINE_BYTES === 0, "the lines end early");
    check(between(kept, 0, key ? 0 : this.lines.length), "it keeps lines that there were not");
    check(!kept || size <= MOST_LINES * LINE_BYTES, "it has too many lines");
    let same = size === this.bytes.length ? 0 : NaN;
    while (same < added.length && added[same] === this.bytes[start + same]) same++;
    if (same === added.length) return this.lines;
    const bytes = new Uint8Array(size);
    bytes.set(this.bytes.subarray(0, start));
    bytes.set(added, start);
    this.bytes = bytes;
    return (this.lines = this.lines.slice(0, kept).concat(readLines(added)));
  }
}

/** A player without a `z` stands at `middleZ`. */
export function readFrame(
  header: FrameHeader,
  particles: Particles,
  lines: Line[],
  middleZ: number,
): Frame {
  return {
    tick: header.tick,
    total: header.total,
    tier: header.tier ?? 0,
    divisor: header.divisor ?? 1,
    viewers: header.viewers ?? 0,
    players: (header.players ?? []).map((player) => ({ ...player, z: player.z ?? middleZ })),
    lines,
    particles,
    show: header.show,
  };
}

interface Stream {
  list: ParticleList;
  records: Records;
  message: FrameMessage;
  lines: Line[];
  tier: number;
  divisor: number;
}

export class Decoder {
  private readonly reader = new Reader();
  private readonly shader = new Shader();
  private readonly lines = new LineReader();
  private stream?: Stream;

  /** Returns the frame's events. Throws DamagedFrame, after which only a key frame is accepted. */
  read(message: FrameMessage): FrameEvent[] {
    const { reader, stream: before } = this;
    const { tick, count, key, data } = message;
    const [tier, divisor] = [message.tier ?? 0, message.divisor ?? 1];
    this.stream = undefined;
    check(data instanceof Uint8Array, "the frame has no data");
    check(between(count, 0, MOST_PARTICLES), "the count is out of range");
    check(between(tier, 0, 6) && between(divisor, 1, 255), "the tier or divisor is out of range");
    const events = readEvents(message.events ?? [], tick);
    reader.start(data);
    reader.verify();

    let list, records;
    if (key) {
      list = new ParticleList(readModel(reader));
      records = new Records(reader, list);
    } else {
      check(!!before, "a key frame must come first");
      const sameStream = tier === before.tier && divisor === before.divisor;
      check(sameStream && tick === before.message.tick + divisor, "a frame is missing");
      ({ list, records } = before);
      records.readRemovals();
      list.advance(divisor);
    }
    records.readRest(count);
    this.stream = { list, records, message, lines: this.lines.read(message), tier, divisor };
    return events;
  }

  /**
   * The last frame read, valid until the next. Colours are derived here, so a frame that is never
   * drawn costs less.
   */
  frame(middleZ = 0): Frame | undefined {
    if (!this.stream) return undefined;
    const { list, message, lines, tier } = this.stream;
    return readFrame(message, this.shader.shade(list, tier > 0), lines, middleZ);
  }
}
