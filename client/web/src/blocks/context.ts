// What every control of the blocks may use.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { SceneText } from "../scene_text/scene_text";
import type { Additions } from "./additions";
import type { Folding } from "./folding";
import type { Measures } from "./numbers";

export interface Outcome {
  /** Changes with the same one, made in one go, are one step to undo. */
  gesture?: string;
  /** The id of the card or key that has the keyboard afterwards. */
  focus?: string;
}

export interface Editing {
  measures: Measures;
  additions: Additions;
  folding: Folding;
  /** The id of the innermost item that the scene's fault is in. */
  faultId?: string;
  /** Those of a map such as "kinds", with what the scene includes. */
  names: (source: string) => string[];
  edit: (change: () => SceneText, outcome?: Outcome) => void;
  redraw: () => void;
}

export const EditingContext = createContext<Editing | undefined>(undefined);
export const useEditing = () => useContext(EditingContext)!;
