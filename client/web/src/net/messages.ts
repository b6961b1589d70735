// The protocol's messages, as far as the page uses them: see proto/README.md.

import type { Color, SceneInfo } from "../draw/model";
import type { InputsMessage, ViewMessage } from "../engine/messages";
import type { FrameMessage } from "../wire/decoder";

export const VERSION = 1;

export type Role = "view" | "play" | "admin";

export interface RoomLabel {
  name: string;
  scene: string;
  viewers: number;
  particles: number;
  paused?: boolean;
}

export interface SceneLabel {
  name: string;
  description?: string;
}

export interface ShellWord {
  name: string;
  part: "shell" | "ground" | "color" | "finish" | "addition" | "pattern";
  help?: string;
  colors?: number[][];
}

/** A cue as the room has read it. `index` is its place in its file's list. */
export interface Cue {
  at: number;
  index: number;
  shell?: string;
  text?: string;
  picture?: string;
  color?: string;
  x?: number;
  y?: number;
  x_spread?: number;
  y_spread?: number;
}

/** How the room treats this client. */
export interface Status {
  /** As others see it, which is unlike anyone else's. */
  name?: string;
  color?: Color;
  muted?: boolean;
  locked?: boolean;
  names_hidden?: boolean;
  /** To come back with, now that the play token has been replaced. */
  token?: string;
}

export interface Guest {
  id: number;
  name: string;
  role: Role;
  muted?: boolean;
  color?: Color;
  address?: string;
}

export interface Ban {
  id: number;
  name: string;
  address?: string;
}

export interface Welcome extends Status {
  id: number;
  role: Role;
  room: string;
  paused?: boolean;
  encoding?: "delta" | "inputs";
  /** What the room offers. Show a control only where its name is here. */
  features: string[];
  shells?: ShellWord[];
  show?: { length: number; repeat: boolean; music?: string; music_hash?: string };
  /** Where the other nodes of a cluster serve this page. */
  node_urls?: string[];
  /** On the wire, its keys stand beside the others. */
  sceneInfo: SceneInfo;
}

/** Whether the room has a show, or could be given one. */
export const hasShells = (welcome?: Welcome) =>
  !!welcome?.features.some((feature) => ["fire", "show"].includes(feature));

/** A file that a scene needs. Those of a folder share its name; "" replaces every picture. */
export interface Asset {
  name: string;
  /** The SHA-256 of `data`, which only the first asset with that hash has. */
  hash?: string;
  data?: Uint8Array;
}

export interface Reply {
  id?: number;
  ok: boolean;
  message?: string;
  code?: string;
  line?: number;
  column?: number;
  yaml?: string;
  revision?: number;
  /** The room is no longer at the revision that a change was made to. */
  conflict?: boolean;
  assets?: Asset[];
  cues?: Cue[];
  engine_scene?: Uint8Array;
  warnings?: string[];
  players?: Guest[];
  bans?: Ban[];
  /** The guests' link, and its QR code as rows of 0 and 1. */
  url?: string;
  qr?: string[];
}

export interface Refusal {
  code: string;
  message: string;
  fatal: boolean;
}

export type FromServer =
  | FrameMessage
  | InputsMessage
  | ({ type: "welcome" } & Omit<Welcome, "sceneInfo" | "features"> & {
        features?: string[];
      } & Partial<SceneInfo>)
  | ({ type: "reply" } & Reply)
  | ({ type: "status" } & Status)
  | ({ type: "error" } & Refusal)
  | { type: "rooms"; rooms: RoomLabel[] }
  | { type: "scenes"; scenes: SceneLabel[] }
  | { type: "redirect"; address: string; url?: string }
  | { type: "pong"; id: number };

export interface RoomRequest {
  type:
    | "create"
    | "change"
    | "pause"
    | "clear"
    | "close"
    | "source"
    | "picture"
    | "players"
    | "kick"
    | "mute"
    | "unmute"
    | "ban"
    | "unban"
    | "lock"
    | "unlock"
    | "hide_names"
    | "invite"
    | "start"
    | "stop"
    | "seek"
    | "fire";
  room?: string;
  scene?: string;
  source?: string | Uint8Array;
  file?: string;
  settings?: { key: string; value: string }[];
  assets?: Asset[];
  picture?: Uint8Array;
  revision?: number;
  with_assets?: boolean;
  with_cues?: boolean;
  with_engine?: boolean;
  paused?: boolean;
  player?: number;
  address?: boolean;
  hidden?: boolean;
  page?: string;
  new?: boolean;
  at?: number;
  time?: number;
  shell?: string;
  text?: string;
  color?: string;
  x?: number;
  y?: number;
}

export type FromClient =
  | (RoomRequest & { id: number })
  | {
      type: "hello";
      version: number;
      room: string;
      name?: string;
      token?: string;
      client: string;
      encoding: "delta";
      delta_version: number;
      engine?: string;
      engine_particles: number;
      acks: true;
      sprites: true;
      max_particles: number;
      paused: boolean;
      uncounted: boolean;
    }
  | { type: "rooms" | "scenes"; token?: string }
  | { type: "pointer"; x: number; y: number; z?: number; down: boolean; tool?: string }
  | ({ type: "view" } & ViewMessage)
  | { type: "ack"; tick: number }
  | { type: "ping"; id: number };
