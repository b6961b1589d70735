// The places in the sky that a scene names, each of which gets a handle.

import type { SceneText } from "../scene_text/scene_text";
import type { Value } from "../scene_text/value";
import type { Folding } from "./folding";
import { keysWithin, opensAtFirst, type Block, type Item, type Key } from "./tree";

const MOST_PLACES = 100;
/** What these hold has handles even while its card is closed. */
const ALWAYS = ["emitters", "updaters"];

export interface Place {
  id: string;
  label: string;
  /** x, y and perhaps z as they are written. A level, such as a floor, has only a y. */
  texts: (string | undefined)[];
  set: (texts: (string | undefined)[]) => SceneText;
}

/** An offset is from the origin only in an emitter that runs by the clock. */
export const isInSky = ({ field, path }: Key) =>
  field.place === "point" || (field.place === "offset" && path[0] === "emitters");

function placeOf(holder: Key | Item, label: string): Place[] {
  const { id, value } = holder;
  if (typeof value === "string") {
    return [{ id, label, texts: [undefined, value], set: (texts) => holder.set(texts[1]!) }];
  }
  if (!Array.isArray(value) || !value.every((part) => typeof part === "string")) return [];
  return [{ id, label, texts: value, set: (texts) => holder.set(texts as Value) }];
}

export function placesIn(root: Block, folding: Folding): Place[] {
  const isShown = (item: Item) =>
    ALWAYS.includes(String(item.path[0])) || folding.isOpen(item.id, opensAtFirst(item));
  const places: Place[] = [];
  /** Offsets add up, so only the first generator of an emitter that has one says where it is. */
  const firstOffsets = new Map<unknown, Block>();
  for (const key of keysWithin(root, isShown)) {
    const { block, field, path } = key;
    if (!isInSky(key) || block.key("flat")?.value === "true") continue;
    if (!ALWAYS.includes(String(path[0])) && !folding.isOpen(String(path[0]), path[0] === "kinds"))
      continue;
    if (field.place === "offset" && !firstOffsets.has(path[1])) firstOffsets.set(path[1], block);
    if (field.place === "offset" && firstOffsets.get(path[1]) !== block) continue;
    const label = `${block.definition.name} ${field.name}`;
    if (!field.list) places.push(...placeOf(key, label));
    else places.push(...key.items.flatMap((item) => placeOf(item, `${label} ${item.index + 1}`)));
    if (places.length >= MOST_PLACES) break;
  }
  return places.slice(0, MOST_PLACES);
}
