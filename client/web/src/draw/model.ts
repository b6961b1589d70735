// What drawing needs: what `welcome` says of the scene, and a frame whatever its encoding was.

export type Vec = [number, number, number];
/** sRGB bytes with straight alpha. */
export type Color = [number, number, number, number];

export interface Shape {
  shape: string;
  from: Vec;
  to: Vec;
  points: Vec[];
  color: Color;
  bottom_color: Color;
  width: number;
  count: number;
  flicker: number;
  flat: boolean;
}

export const FINISHES = ["spark", "soft", "disc", "sphere"];
export const SPARK = 0;
export const SOFT = 1;
export const SPHERE = 3;

export interface Material {
  name: string;
  finish: string;
  diffuse: number;
  specular: number;
  shininess: number;
  reflectivity: number;
  /** Empty, a drawn sprite's name, or the hash of one of the scene's pictures. */
  sprite: string;
  /** A sheet's columns and rows. */
  frames: number[];
  align: string;
  stretch: boolean;
  /** Above 0 it is smoke. */
  smoke: number;
  flashes: boolean;
}

export interface SpritePicture {
  hash: string;
  /** A PNG. */
  data?: Uint8Array;
}

export interface Light {
  at: Vec;
  color: Color;
  intensity: number;
  revolve: number;
}

export interface Look {
  sky: Color;
  horizon: Color;
  exposure: number;
  glow: number;
  trails: number;
  blending: string;
  ambient: number;
  sky_light: number;
  water: { level: number; reflectivity: number; ripple: number };
  allow_flashing: boolean;
  cursor: string;
  camera: { target: Vec; distance: number; yaw: number; pitch: number; fov: number; spin: number };
  backdrop: Shape[];
  foreground: Shape[];
  materials: Material[];
  lights: Light[];
}

export interface Setting {
  name: string;
  help: string;
  type: string;
  value: string;
  min: number;
  max: number;
  choices: string[];
}

export interface SceneInfo {
  scene: string;
  description: string;
  width: number;
  height: number;
  depth: number;
  rate: number;
  look: Look;
  tools: { name: string; help: string }[];
  settings: Setting[];
  sprites: SpritePicture[];
}

export interface Player {
  id: number;
  name: string;
  x: number;
  y: number;
  z: number;
  down: boolean;
  color?: Color;
  /** The tick of their last press or shell. */
  fired?: number;
}

export interface Line {
  from: Vec;
  to: Vec;
  color: Color;
}

/** Oldest first. The arrays may be longer than `count` needs, and the next frame reuses them. */
export interface Particles {
  count: number;
  axes: number;
  /**
   * A row of 32-bit words for each: its position, its velocity in units a tick, its colour as
   * four bytes, and a word that is the decoder's own.
   */
  rows: Float32Array;
  size?: Float32Array;
  blend?: Uint8Array;
  material?: Uint8Array;
  essential?: Uint8Array;
  /** Degrees, clockwise on the screen, from -180 to 180. */
  angle?: Float32Array;
  /** Age over the whole life, from 0 to 1. */
  progress?: Float32Array;
}

export const colorOffset = (axes: number) => 2 * axes;
export const rowWidth = (axes: number) => 2 * axes + 2;

export interface ShowStatus {
  state: "waiting" | "running" | "stopped" | "ended";
  /** In seconds, and below 0 during a countdown. */
  time: number;
}

export interface Frame {
  tick: number;
  total: number;
  tier: number;
  divisor: number;
  viewers: number;
  players: Player[];
  lines: Line[];
  particles: Particles;
  show?: ShowStatus;
}

export const DEFAULT_RADIUS = 2;
export const DEFAULT_MATERIAL: Material = {
  name: "",
  finish: "spark",
  diffuse: 0.85,
  specular: 0.5,
  shininess: 48,
  reflectivity: 0,
  sprite: "",
  frames: [1, 1],
  align: "screen",
  stretch: false,
  smoke: 0,
  flashes: false,
};

export const clamp = (value: number, low: number, high: number) =>
  Math.min(Math.max(value, low), high);

/** As `clamp`, but NaN becomes `low`. */
export const within = (value: number, low: number, high: number) =>
  value > low ? Math.min(value, high) : low;

export const radians = (degrees: number) => (degrees * Math.PI) / 180;

export const css = ([r, g, b, a]: Color, opacity = 1) =>
  `rgba(${r},${g},${b},${(a / 255) * opacity})`;

/** A repeatable sequence of numbers in [0, 1). */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
