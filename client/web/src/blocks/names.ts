// The names of kinds, tools, materials and settings, and the keys that use them.

import type { SceneText } from "../scene_text/scene_text";
import { plainName, sameName, valueAt, type Path, type Value } from "../scene_text/value";
import type { Field } from "./schema";
import { idOf, keysWithin, rootOf, type Item } from "./tree";

export const KINDS = "kinds";
const SETTINGS = "settings";

/** The path of the map whose names a key takes, if it does. */
export const sourceOfNames = ({ type, names }: Field) =>
  type === "kind" || type === "kinds" ? KINDS : names;

export function namesIn(scene: SceneText, source: string): string[] {
  const map = valueAt(scene.value, source.split("/"));
  return map instanceof Map ? [...map.keys()] : [];
}

/** `wanted`, or that with the first number that makes it unlike the others. */
export function freeName(wanted: string, taken: string[]): string {
  const isTaken = (name: string) => taken.some((other) => sameName(other, name));
  const stem = plainName(wanted).replace(/\d+$/, "");
  let name = wanted;
  for (let number = 2; isTaken(name); number++) name = `${stem}${number}`;
  return name;
}

function* textsWithin(value: Value, path: Path): Generator<[Path, string]> {
  if (typeof value === "string") yield [path, value];
  else for (const [step, inner] of value.entries()) yield* textsWithin(inner, [...path, step]);
}

/** Also wherever the file uses it. */
export function rename(item: Item, name: string): SceneText {
  const { list, name: old = "" } = item;
  if (list.items.some((other) => other.index !== item.index && sameName(other.name ?? "", name))) {
    throw new Error(`There is a ${list.record.definition.name} named "${name}" already.`);
  }
  let text = list.block.scene.rename(item.path, name);
  const source = idOf(list.path);
  if (source === SETTINGS) {
    const swap = (use: string) => (sameName(use.slice(1), old) ? `$${name}` : use);
    for (const [path, written] of textsWithin(text.value, [])) {
      if (written.includes("$")) text = text.set(path, written.replace(/\$\w+(?:-\w+)*/g, swap));
    }
    return text;
  }
  for (const key of keysWithin(rootOf(list.block.schema, text))) {
    if (sourceOfNames(key.field) !== source) continue;
    for (const [path, used] of textsWithin(key.value!, key.path)) {
      if (sameName(used, old)) text = text.set(path, name);
    }
  }
  return text;
}
