// The names of kinds, tools, materials and settings, and the keys that use them.

import type { SceneText } from "../scene_text/scene_text";
import { plainName, sameName, valueAt, type Path, type Value } from "../scene_text/value";
import type { Field } from "./schema";
import { idOf, keysWithin, rootOf, type Item, type Key } from "./tree";

export const KINDS = "kinds";
const SETTINGS = "settings";

/** As an expression reads one: `$a-b` is one name, and `$a-1` a difference. */
const SETTING_USES = /\$[a-z](?:\w|-(?=[a-z]))*/gi;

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

/** For one more item of a list, if its items have names. */
export function newNameIn(list: Key, wanted = list.record.definition.name): string | undefined {
  const taken = list.items.map(({ name = "" }) => name);
  return list.field.named ? freeName(wanted, taken) : undefined;
}

function* textsWithin(value: Value, path: Path): Generator<[Path, string]> {
  if (typeof value === "string") yield [path, value];
  else for (const [step, inner] of value.entries()) yield* textsWithin(inner, [...path, step]);
}

function renameSetting(scene: SceneText, old: string, name: string): SceneText {
  if (`$${name}`.match(SETTING_USES)?.[0] !== `$${name}`) {
    throw new Error("A setting's name is a letter, and then letters, digits and underscores.");
  }
  const swap = (use: string) => {
    if (sameName(use.slice(1), old)) return `$${name}`;
    if (sameName(use.slice(1), name)) throw new Error(`${use} means something else already.`);
    return use;
  };
  return [...textsWithin(scene.value, [])].reduce(
    (text, [path, written]) => text.set(path, written.replace(SETTING_USES, swap)),
    scene,
  );
}

/** Also wherever the file uses it. */
export function rename(item: Item, name: string): SceneText {
  const { list, name: old = "" } = item;
  if (list.items.some((other) => other.index !== item.index && sameName(other.name ?? "", name))) {
    throw new Error(`There is a ${list.record.definition.name} named "${name}" already.`);
  }
  let text = list.block.scene.rename(item.path, name);
  const source = idOf(list.path);
  if (source === SETTINGS) return renameSetting(text, old, name);
  for (const key of keysWithin(rootOf(list.block.schema, text))) {
    if (sourceOfNames(key.field) !== source) continue;
    for (const [path, used] of textsWithin(key.value!, key.path)) {
      if (sameName(used, old)) text = text.set(path, name);
    }
  }
  return text;
}
