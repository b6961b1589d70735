// The part of a key frame that describes the scene: what particles have, and how each kind behaves.

import { check, type Reader } from "./reader";

export interface Kind {
  gravity: number[];
  damping: number;
  positionStep: number;
  velocityStep: number;
  reach: number;
  radius: number;
  blend: number;
  material: number;
  essential: number;
  /** r, g, b and a for each stop. */
  tints: number[];
  scales: number[];
  follows?: { what: "velocity" | "position"; low: number[]; high: number[] };
  twinklePeriod: number;
  twinkleFloor: number;
}

export interface Model {
  axes: number;
  shows: Record<"z" | "size" | "blend" | "material", boolean>;
  has: Record<"span" | "endColor" | "radius" | "endRadius" | "corrections", boolean>;
  kinds: Kind[];
  /** Whether any particle's colour changes after its birth. */
  recolors: boolean;
}

const several = <T>(length: number, read: () => T) => Array.from({ length }, read);

function readFlags<K extends string>(reader: Reader, ...names: K[]): Record<K, boolean> {
  const bits = reader.u8();
  check(bits >> names.length === 0, "the model has an unknown flag");
  const flags = names.map((name, bit) => [name, !!((bits >> bit) & 1)]);
  return Object.fromEntries(flags) as Record<K, boolean>;
}

function readRamp(reader: Reader, width: number, read: () => number): number[] {
  const stops = reader.u8();
  check(stops !== 1 && stops <= 16, "a ramp has a wrong number of stops");
  return several(stops * width, read);
}

function readFollows(reader: Reader): Kind["follows"] {
  const code = reader.u8();
  check(code <= 2, "a kind follows something unknown");
  if (!code) return undefined;
  const [low, high] = several(2, () => several(3, () => reader.f32()));
  return { what: code === 1 ? "velocity" : "position", low, high };
}

function readKind(reader: Reader): Kind {
  const kind: Kind = {
    gravity: several(3, () => reader.f32()),
    damping: reader.f32(),
    positionStep: reader.f32(),
    velocityStep: reader.f32(),
    reach: reader.f32(),
    radius: reader.f32(),
    blend: reader.u8(),
    material: reader.u8(),
    essential: reader.u8(),
    tints: readRamp(reader, 4, () => reader.u8()),
    scales: readRamp(reader, 1, () => reader.f32()),
    follows: readFollows(reader),
    twinklePeriod: reader.varint(),
    twinkleFloor: 1,
  };
  check(kind.twinklePeriod < 2 ** 31, "a twinkle period is too long");
  if (kind.twinklePeriod) kind.twinkleFloor = reader.f32();
  return kind;
}

export function readModel(reader: Reader): Model {
  const shows = readFlags(reader, "z", "size", "blend", "material");
  const has = readFlags(reader, "span", "endColor", "radius", "endRadius", "corrections");
  const count = reader.u8();
  check(count <= 64, "the model has too many kinds");
  const kinds = several(count, () => readKind(reader));
  const recolors =
    has.endColor || kinds.some((k) => k.tints.length || k.follows || k.twinklePeriod);
  return { axes: shows.z ? 3 : 2, shows, has, kinds, recolors };
}
