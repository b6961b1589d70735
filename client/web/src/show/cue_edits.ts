// Changes of the cues and the song in a scene's text. Pure. Errors are for the user to read.

import { isAlias, isMap, isNode, isScalar, isSeq, visit, YAMLMap, YAMLSeq } from "yaml";
import type { Document, Node } from "yaml";
import { entry, parseScene, printScene } from "../scene_text/document";
import type { Cue } from "../net/messages";
import { formatTime } from "./time_text";

/** Keys as a scene file has them. An empty value removes its key. */
export type CueKeys = Partial<
  Record<"at" | "shell" | "text" | "picture" | "color" | "x" | "y", string>
>;

function formatPlace(middle?: number, spread?: number): string {
  const rounded = (value: number) => String(Number(value.toFixed(3)));
  if (middle === undefined) return "";
  return spread ? `${rounded(middle - spread)}..${rounded(middle + spread)}` : rounded(middle);
}

export const keysOf = (cue: Cue): Required<CueKeys> => ({
  at: formatTime(cue.at, 3),
  shell: cue.shell ?? "",
  text: cue.text ?? "",
  picture: cue.picture ?? "",
  color: cue.color ?? "",
  x: formatPlace(cue.x, cue.x_spread),
  y: formatPlace(cue.y, cue.y_spread),
});

function setKeys(scene: Document, cue: YAMLMap, keys: Record<string, string>): YAMLMap {
  for (const [key, given] of Object.entries(keys)) {
    // A blank after a text such as "$5" keeps it from being taken for a setting of that name.
    const value = scene.createNode(key === "text" ? given.replace(/^\$\S*$/, "$& ") : given);
    if (given.includes(":")) value.type = "QUOTE_DOUBLE";
    const pair = entry(cue, key);
    if (pair && given) pair.value = value;
    else if (pair) cue.items.splice(cue.items.indexOf(pair), 1);
    else if (given) cue.add(scene.createPair(key, value));
  }
  return cue;
}

const newCue = (scene: Document, keys: CueKeys) =>
  setKeys(scene, Object.assign(new YAMLMap(), { flow: true }), keys);

/** Before a node goes: whatever of it is used elsewhere moves to the first place that uses it. */
function release(scene: Document, gone: unknown): void {
  if (!isNode(gone)) return;
  const anchored = new Set<Node | undefined>();
  visit(gone, { Node: (_, node) => void (node.anchor && anchored.add(node)) });
  if (!anchored.size) return;
  visit(scene, {
    Alias(_, alias) {
      const source = alias.resolve(scene);
      if (source && anchored.delete(source)) return source.clone() as Node;
    },
  });
}

/** The scene and its key `show`. A room with no show gets one that waits to be started. */
function openShow(text: string, hasShow: boolean): [Document, unknown] {
  const scene = parseScene(text);
  if (scene.errors.length || !isMap(scene.contents)) throw new Error(scene.errors[0]?.message);
  if (!entry(scene.contents, "show")) {
    scene.set("show", scene.createNode(hasShow ? {} : { starts: "manual" }));
  }
  return [scene, entry(scene.contents, "show")?.value];
}

/** The text with that song, and with that `length` if one is given. */
export function withSong(text: string, hasShow: boolean, name: string, length?: number): string {
  const [scene, show] = openShow(text, hasShow);
  if (!isMap(show)) throw new Error("Write out this scene's show as a map of keys first.");
  const cues = entry(show, "cues");
  setKeys(scene, show, { music: name });
  if (length) setKeys(scene, show, { length: formatTime(length) });
  // Below a long list nobody would find them.
  if (cues && !show.flow) show.items.push(...show.items.splice(show.items.indexOf(cues), 1));
  return printScene(scene);
}

/** The scene's list of cues, open for changes. A sheet's cues are written out in its place. */
export class CueEdits {
  private readonly scene: Document;
  private readonly list: YAMLSeq;
  /** The name of the cue sheet that the scene named. */
  readonly sheet?: string;

  /** `cues` are the room's, and undefined where it has no show. */
  constructor(text: string, cues?: Cue[]) {
    const [scene, show] = openShow(text, !!cues);
    this.scene = scene;
    const pair = entry(show, "cues");
    if (!isMap(show) || (!pair && cues?.length)) {
      throw new Error("This show's cues are in an included file. Edit them there.");
    }
    this.list = isSeq(pair?.value) ? pair.value : new YAMLSeq();
    if (!this.list.items.length) this.list.flow = false;
    if (this.list === pair?.value) return;
    this.sheet = (isScalar(pair?.value) && String(pair.value.value)) || undefined;
    for (const cue of cues ?? []) this.list.items[cue.index] = newCue(scene, keysOf(cue));
    show.set(pair?.key ?? "cues", this.list);
  }

  get text(): string {
    return printScene(this.scene);
  }

  /** Returns its index. */
  add(keys: CueKeys, before = this.list.items.length): number {
    this.list.items.splice(before, 0, newCue(this.scene, keys));
    return before;
  }

  change(index: number, keys: CueKeys): void {
    const item = this.list.items[index];
    const cue = isAlias(item) ? item.resolve(this.scene) : item;
    if (!isMap(cue)) throw new Error("That cue is not in the scene's list.");
    release(this.scene, item);
    const copy = cue.clone() as YAMLMap;
    visit(copy, { Node: (_, node) => void (node.anchor = undefined) });
    this.list.items[index] = setKeys(this.scene, copy, keys);
  }

  /** A comment above it is about the cues that follow, so it stays. */
  remove(index: number): void {
    release(this.scene, this.list.items[index]);
    const [gone] = this.list.items.splice(index, 1);
    const next = this.list.items[index];
    if (!isNode(gone) || !isNode(next) || !gone.commentBefore || next.commentBefore) return;
    Object.assign(next, { commentBefore: gone.commentBefore, spaceBefore: gone.spaceBefore });
  }
}
