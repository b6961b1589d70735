// What the editor's preview and its worker say to each other. Each request gets one answer.

import type { SceneInfo, Vec } from "../draw/model";

/** A pointer with a tool, or without one a shell to fire there. */
export type Input = { at: Vec } & ({ tool: string; down: boolean } | { shell: string });

export interface Load {
  type: "load";
  text: string;
  /** In place of a reload, start at tick 0, or at that second of the show. */
  afresh?: { showTime?: number };
  /** The room's `engine_scene`, where that has changed; empty for none. */
  files?: Uint8Array;
  expressions: string[];
}

export interface Advance {
  type: "advance";
  ticks: number;
  inputs: Input[];
}

export interface Fault {
  message: string;
  /** From 1, or 0. */
  line: number;
}

export type FromWorker =
  /** `values` are those of the expressions, and NaN for one that has none. */
  | { type: "loaded"; sceneInfo: Partial<SceneInfo> & { kinds: string[] }; values: number[] }
  | { type: "refused"; fault: Fault }
  | { type: "frame"; buffer: ArrayBuffer; size: number }
  | { type: "failed"; why: string };
