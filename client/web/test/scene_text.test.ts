// Changes of a scene's text, against what the YAML library makes of the result.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse, parseDocument, type Alias, type Node } from "yaml";
import { shifted, withEnds } from "../src/blocks/numbers";
import { History } from "../src/editor/history";
import { SceneText } from "../src/scene_text/scene_text";
import type { Path, Value } from "../src/scene_text/value";
import { folder } from "./support/server";

type Plain = string | Plain[] | { [key: string]: Plain };
type Holder = Record<string | number, Plain>;

const BUILT_IN = join(folder("SKYBURST_SOURCE"), "common/scene/builtin");

const AWKWARD = `# About it.
version: 1   # always
description: >-
  Two lines
  of it.
kinds:
  gold: &spark {color: &warm "#fa0", gravity: [0, 80], drag: 1.5}
  # Like gold.
  silver: {<<: *spark, color: silver}
  same: *spark
  ember:
    <<: *spark
    tint: &fade
    - white  # at birth
    - *warm
    trail: &trail
      rate: 5
      generators: {radial: 1..2, lifetime: 1}
  ash: {tint: *fade, trail: *trail, mass: }
  none:
emitters:
- rate: $particles / 3 # a third
  generators: [position: [1, 2], &life {lifetime: 3 +- 0.5}, hue]
-
  count: 1
  generators:
    # First.
    - *life
    - 'picture'
updaters: [
  wiggle: 1, # a little
  {drag: 2},
]
tools: {}`;

/** The library's own reading, with no values shared. */
const meaning = (text: string) =>
  JSON.parse(
    JSON.stringify(parse(text, { schema: "failsafe", merge: true, maxAliasCount: -1 })),
    (_, value: Plain | null) => value ?? "",
  ) as Plain;

const asValue = (plain: Plain): Value =>
  typeof plain === "string"
    ? plain
    : Array.isArray(plain)
      ? plain.map(asValue)
      : new Map(Object.entries(plain).map(([key, inner]) => [key, asValue(inner)]));

function pathsIn(plain: Plain, path: Path = []): Path[] {
  if (typeof plain === "string") return [];
  return Object.entries(plain).flatMap(([key, inner]) => {
    const here = [...path, Array.isArray(plain) ? Number(key) : key];
    return [here, ...pathsIn(inner, here)];
  });
}

const at = (plain: Plain, path: Path) => path.reduce((it, step) => (it as Holder)[step], plain);
const comments = (text: string): string[] => text.match(/(?<!\S)# .*/g) ?? [];

const NEW_VALUES: Plain[] = [
  "7",
  'a: "b", #c\n\u2028',
  ["1", "-2..3"],
  { rate: "1", generators: [{ radial: "2" }, { cone: { speed: "3", angle: "4" } }] },
];

/** Each changes the text, and does the same to `holder`, which holds the value at `path`. */
const CHANGES: Record<
  string,
  (text: SceneText, path: Path, holder: Holder, given: Plain) => SceneText
> = {
  set(text, path, holder, given) {
    holder[path.at(-1)!] = given;
    return text.set(path, asValue(given));
  },
  insert(text, path, holder, given) {
    const isList = Array.isArray(holder);
    if (isList) holder.splice(Number(path.at(-1)), 0, given);
    else holder.added = given;
    return text.insert(
      path.slice(0, -1),
      path.at(-1)!,
      asValue(given),
      isList ? undefined : "added",
    );
  },
  remove(text, path, holder) {
    if (Array.isArray(holder)) holder.splice(Number(path.at(-1)), 1);
    else delete holder[path.at(-1)!];
    return text.remove(path);
  },
  copy(text, path, holder) {
    const [step, isList] = [path.at(-1)!, Array.isArray(holder)];
    if (Array.isArray(holder)) holder.splice(Number(step), 0, holder[step]);
    else holder.copied = holder[step];
    return text.copy(path, isList ? undefined : "copied");
  },
  move(text, path, holder) {
    if (Array.isArray(holder))
      holder.unshift(...(holder.splice(Number(path.at(-1)), 1) as Plain[]));
    return text.move(path, Array.isArray(holder) ? 0 : Object.keys(holder)[0]);
  },
  wrap(text, path, holder, given) {
    const step = path.at(-1)!;
    holder[step] = typeof given === "string" ? { first: holder[step] } : [holder[step]];
    return text.wrap(path, typeof given === "string" ? "first" : undefined);
  },
};

/** Whether the value is anchored or within one that is, so that a change shows elsewhere too. */
function isShared(text: string, path: Path): boolean {
  const document = parseDocument(text);
  return path.some((_, end) => (document.getIn(path.slice(0, end + 1), true) as Node)?.anchor);
}

function check(text: string, path: Path, name: string, given: Plain): void {
  const expected = meaning(text);
  const isOfNoKey = typeof path.at(-1) === "number" || !at(expected, path);
  const isMerged = text.includes(`<<: *${(parseDocument(text).getIn(path, true) as Node)?.anchor}`);
  if ((name === "wrap" && isOfNoKey) || (name === "set" && isMerged)) return;
  const parent = path.slice(0, -1);
  const what = `${name} at ${path.join("/")}`;
  let changed: string;
  try {
    changed = CHANGES[name](new SceneText(text), path, at(expected, parent) as Holder, given).text;
  } catch (problem) {
    const [, anchor] = /^&(\S+) must come before/.exec((problem as Error).message) ?? [];
    return assert.ok(name === "move" && anchor, `${what}: ${(problem as Error).message}`);
  }
  const document = parseDocument(text);
  const merge = document.getIn([...parent, "<<"], true) as Alias | undefined;
  if (name === "remove" && merge && document.hasIn(path)) {
    const source = meaning(`${text}\nsource: *${merge.source}\n`);
    const inherited = at(source, ["source", path.at(-1)!]) as Plain | undefined;
    if (inherited !== undefined) (at(expected, parent) as Holder)[path.at(-1)!] = inherited;
  }
  const within = isShared(text, parent)
    ? parent
    : name === "set" && isShared(text, path)
      ? path
      : [];
  assert.deepEqual(at(meaning(changed), within), at(expected, within), what);
  const replacesLines = ["set", "remove"].includes(name);
  const lost = comments(text).filter((comment) => !changed.includes(comment));
  assert.ok(replacesLines || !lost.length, `${what} lost ${lost.join()}`);
}

test("every change means what it should, wherever it is made in an awkward text", () => {
  pathsIn(meaning(AWKWARD)).forEach((path, index) => {
    for (const name of Object.keys(CHANGES)) check(AWKWARD, path, name, NEW_VALUES[index % 4]);
  });
});

test("every built-in scene goes there and back unchanged", () => {
  let seed = 1;
  const names = readdirSync(BUILT_IN);
  assert.ok(names.length > 20);
  for (const name of names) {
    const scene = new SceneText(readFileSync(join(BUILT_IN, name), "utf8"));
    const plain = meaning(scene.text);
    assert.deepEqual(scene.value, asValue(plain), name);
    const paths = pathsIn(plain);
    for (const change of Object.keys(CHANGES)) {
      seed = (seed * 48271) % 2147483647;
      check(scene.text, paths[seed % paths.length], change, NEW_VALUES[seed % 4]);
    }
    for (const key of ["emitters", "kinds", "updaters"]) {
      const [first] = pathsIn(at(plain, [key]) ?? "", [key]);
      if (!first) continue;
      const [copy, copyName] = key === "kinds" ? ["twin", "twin"] : [1];
      assert.equal(scene.copy(first, copyName).remove([key, copy]).text, scene.text, name);
    }
    assert.equal(scene.set(["version"], "2").set(["version"], "1").text, scene.text, name);
  }
});

test("a change touches only its own characters", () => {
  const scene = new SceneText(AWKWARD);
  const cases: [SceneText, string, string][] = [
    [scene.set(["kinds", "gold", "gravity"], ["0", "90"]), "[0, 80]", "[0, 90]"],
    [scene.set(["KINDS", "gold", "color"], "red"), '&warm "#fa0"', "&warm red"],
    [scene.set(["kinds", "silver", "drag"], "2"), "color: silver}", "color: silver, drag: 2}"],
    [scene.set(["kinds", "same", "drag"], "2"), "same: *spark", "same: {<<: *spark, drag: 2}"],
    [scene.rename(["kinds", "silver"], "grey"), "  silver: {", "  grey: {"],
    [scene.insert(["emitters", 0], "generators", "2", "stop"), "third\n", "third\n  stop: 2\n"],
    [scene.remove(["kinds", "silver"]), "  silver: {<<: *spark, color: silver}\n", ""],
    [
      scene.move(["emitters", 1, "generators", 0], 1),
      "    # First.\n    - *life\n    - 'picture'",
      "    - 'picture'\n    # First.\n    - *life",
    ],
    [scene.remove(["kinds", "silver", "color"]), "*spark, color: silver}", "*spark}"],
    [
      scene.move(["updaters", 0], 1),
      "  wiggle: 1, # a little\n  {drag: 2},",
      "  {drag: 2},\n  wiggle: 1, # a little",
    ],
    [
      scene.listEntries(["kinds", "ember", "trail", "generators"]),
      "{radial: 1..2, lifetime: 1}",
      "[radial: 1..2, lifetime: 1]",
    ],
  ];
  for (const [changed, from, to] of cases) assert.equal(changed.text, AWKWARD.replace(from, to));
});

test("an anchor that is removed goes to its first use", () => {
  const text = "a: &one [1, 2]\nb: *one\nc: *one\n";
  assert.equal(new SceneText(text).remove(["a"]).text, "b: &one [1, 2]\nc: *one\n");
});

test("a change that would part an alias from its value is refused", () => {
  const shared = new SceneText("a: &one {x: 1}\nb: {<<: *one}\n");
  assert.throws(() => shared.move(["a"], "b"), /&one must come before/);
  const twice = new SceneText("a: &r 1\nb: &r 9\nc: *r\n");
  assert.throws(() => twice.remove(["b"]), /Two values are marked &r/);
  assert.equal(twice.set(["b"], "8").text, "a: &r 1\nb: &r 8\nc: *r\n");
});

test("a list's comments outlast its last item, and go with their items in brackets", () => {
  const noted = new SceneText("a: # note\n  # - old\n  - 4\nb: 1\n");
  assert.equal(noted.remove(["a", 0]).text, "a: [] # note\n  # - old\nb: 1\n");
  const brackets = new SceneText("a: [\n  1, # one\n  2 # two\n]\n");
  assert.equal(brackets.move(["a", 1], 0).text, "a: [\n  2, # two\n  1 # one\n]\n");
});

test("text that is no scene, or stands for a vast one, is refused with its reason", () => {
  const lines = [..."abcdefgh"].map((name, i) => {
    return `${name}: &${name} [${Array(10)
      .fill(i ? `*${"abcdefgh"[i - 1]}` : "1")
      .join()}]`;
  });
  assert.throws(() => new SceneText(lines.join("\n")), /aliases repeat too much/);
  assert.throws(() => new SceneText("a: [1\nb: 2"), /line 2/);
  assert.throws(() => new SceneText("- 1"), /a map/);
});

test("a number keeps its form as it is changed or moved", () => {
  assert.equal(withEnds("3 +- 0.5", [2.5, 4.5]), "3.5 +- 1");
  assert.equal(withEnds("1..2", [0.1 + 0.2, 2]), "0.3..2");
  assert.equal(shifted("400 +- 12", -30), "370 +- 12");
  assert.equal(shifted("0..$width", 5), "5..$width + 5");
  assert.equal(shifted("$width / 2 + 30", -30), "$width / 2");
  assert.equal(shifted("$height - 10", -5), "$height - 15");
});

test("a gesture is one step, and undoing it keeps what others changed since", () => {
  const history = new History();
  history.record("a: 1\nb: 1\n", "a: 2\nb: 1\n", "a");
  history.record("a: 2\nb: 1\n", "a: 3\nb: 1\n", "a");
  assert.equal(history.undo("a: 3\nb: 9\n"), "a: 1\nb: 9\n");
  assert.ok(!history.canUndo);
  assert.equal(history.redo("a: 1\nb: 9\n"), "a: 3\nb: 9\n");
});
