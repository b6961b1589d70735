// A scene's text, changed by replacing only the characters that a change is about. So comments,
// anchors, expressions, spacing and order stay as they were everywhere else. Each change gives a
// new SceneText, or throws an error for the user to read.
//
// A change to an anchored value shows wherever that is used. A change made through an alias or a
// merge stays where it was made: a map there becomes `{<<: *name, key: value}`, and anything else
// a copy.

import { outlineOf, type Item, type Node, type Outline, type Span } from "./outline";
import { childOf, hasMap, indented, printAfterKey, printFlow, printItem } from "./value";
import { sameName, valueAt, type Path, type Value } from "./value";

/** A map in brackets gets a line for each key when it would grow past this. */
const LINE_WIDTH = 100;

type Splice = Span & { text: string };

const at = (start: number, text: string): Splice => ({ start, end: start, text });

const itemOf = (node: Node, step: string | number): Item | undefined =>
  node.form === "list"
    ? node.items[Number(step)]
    : node.items.find(({ key }) => sameName(key?.name ?? "", String(step)));

const isBlock = (node: Node) => node.items.length > 0 && !node.flow;

function readChanged(text: string): SceneText {
  try {
    return new SceneText(text);
  } catch {
    throw new Error("Blocks cannot change what is written this way. Make the change in the text.");
  }
}

export class SceneText {
  private readonly outline: Outline;

  constructor(readonly text: string) {
    this.outline = outlineOf(text);
  }

  get value(): Value {
    return this.outline.root.value;
  }

  /** The path of the innermost item that holds a line, counted from 1. */
  pathAt(line: number): Path {
    const end = this.text.split("\n", line).join("\n").length;
    const start = this.lineStart(end);
    const path = [];
    for (let node = this.outline.root; ;) {
      const [item, other] = node.items.filter((it) => it.start <= end && it.end >= start);
      if (!item || other) return path;
      path.push(item.key?.name ?? node.items.indexOf(item));
      node = item.node;
    }
  }

  /** Replaces a value that is there. */
  set(path: Path, value: Value): SceneText {
    const old = valueAt(this.value, path);
    if (old !== undefined && printFlow(old) === printFlow(value)) return this;
    if (Array.isArray(old) && Array.isArray(value) && old.length === value.length) {
      return value.reduce<SceneText>((text, item, index) => text.set([...path, index], item), this);
    }
    const [text, parent] = this.reach(path.slice(0, -1));
    const item = itemOf(parent, path[path.length - 1]);
    if (item) return text.replace(parent, item, value);
    return text.insert(path.slice(0, -1), Infinity, value, String(path.at(-1)));
  }

  /** Into a list, or with a key into a map, before the item of that index or key. */
  insert(path: Path, before: number | string, value: Value, key?: string): SceneText {
    const [text, node] = this.reach(path);
    if (!node.items.length) {
      return text.set(path, key === undefined ? [value] : new Map([[key, value]]));
    }
    const next = itemOf(node, before);
    const index = next ? node.items.indexOf(next) : node.items.length;
    if (!node.flow) return text.addLines(node, index, printItem(value, key));
    const written = key === undefined ? printFlow(value) : printFlow(new Map([[key, value]]));
    const item = key === undefined ? written : written.slice(1, -1);
    const unfolded = text.unfold(path, node, hasMap(value) ? Infinity : item.length);
    return unfolded?.insert(path, before, value, key) ?? text.addInBrackets(node, index, item);
  }

  /** Whether comments stand between a list's key and its first item's line. */
  hasHeading(path: Path): boolean {
    const [text, , { opens, node }] = this.reachItem(path);
    const isLines = node.form === "list" && isBlock(node);
    return isLines && text.slice({ start: opens, end: node.start }).includes("#");
  }

  /**
   * A comment above the item stays, since it may be about those that follow too. A key that
   * overrides a merged one gives way to that.
   */
  remove(path: Path): SceneText {
    const [reached, holder] = this.reach(path.slice(0, -1));
    const own = itemOf(holder, path[path.length - 1]);
    const [text, parent, item] = own ? [reached, holder, own] : this.reachItem(path);
    const index = parent.items.indexOf(item);
    const [last, next] = [parent.items[index - 1], parent.items[index + 1]] as (Item | undefined)[];
    if (!last && !next && !item.key && text.hasHeading(path.slice(0, -1))) {
      const opens = parent.anchor?.end ?? text.reachItem(path.slice(0, -1))[2].opens;
      const lines = { start: text.lineStart(item.start) - 1, end: text.lineEnd(item.end) };
      return text.splice(at(opens, " []"), { ...lines, text: "" });
    }
    if (!last && !next) return text.set(path.slice(0, -1), parent.form === "map" ? new Map() : []);
    if (!parent.flow && text.beginsLine(item.start)) {
      const start = text.lineStart(item.start);
      const blank = /\n\n$/.test(text.text.slice(0, start)) && !next ? 1 : 0;
      return text.splice({ start: start - blank, end: text.lineEnd(item.end) + 1, text: "" });
    }
    const gap = next ? { start: item.end, end: next.start } : { start: last!.end, end: item.start };
    if (!text.slice(gap).includes("#")) {
      const span = { start: Math.min(gap.start, item.start), end: Math.max(gap.end, item.end) };
      return text.splice({ ...span, text: "" });
    }
    const comma = /^\s*,/.exec(text.text.slice(item.end))?.[0].length ?? 0;
    return text.splice({ start: item.start, end: item.end + comma, text: "" });
  }

  /** To the place of another item of its list or map, with the comments above and beside it. */
  move(path: Path, to: number | string): SceneText {
    const [text, parent, item] = this.reachItem([...path.slice(0, -1), to])[0].reachItem(path);
    const target = parent.items.indexOf(itemOf(parent, to)!);
    const source = parent.items.indexOf(item);
    const items = parent.items.slice(Math.min(source, target), Math.max(source, target) + 1);
    const hasLines = items.every(({ start }) => text.beginsLine(start));
    const rotate = (slots: Span[]) => {
      const texts = slots.map((slot) => text.slice(slot));
      if (source < target) texts.push(...texts.splice(0, 1));
      else texts.unshift(...texts.splice(-1));
      return slots.map(({ start, end }, i) => ({ start, end, text: texts[i] }));
    };
    if (hasLines && !parent.flow) {
      return text.splice(...rotate(items.map((each) => text.withComments(each))));
    }
    // In brackets the commas stay where they are, between the items and their comments.
    const tails = items.flatMap((each) => text.afterComma(each) ?? []);
    const tailsMove = hasLines && tails.length === items.length;
    return text.splice(...rotate(items), ...(tailsMove ? rotate(tails) : []));
  }

  /** Just after the item, and in a map under `key`. The copy has no anchors of its own. */
  copy(path: Path, key?: string): SceneText {
    const [text, parent, item] = this.reachItem(path);
    const cuts = text.outline.anchored
      .flatMap(({ anchor }) => (anchor && anchor.start >= item.start ? [anchor] : []))
      .filter(({ end }) => end <= item.end)
      .map(({ start, end }) => {
        const spaceFollows = text.text[end] === " ";
        return {
          start: start - (spaceFollows ? 0 : 1),
          end: end + (spaceFollows ? 1 : 0),
          text: "",
        };
      });
    const name = item.key && key !== undefined ? [{ ...item.key, text: printFlow(key) }] : [];
    const whole = text.spliced([...name, ...cuts]);
    const written = whole.slice(item.start, item.end + whole.length - text.text.length);
    const index = parent.items.indexOf(item) + 1;
    if (parent.flow) return text.addInBrackets(parent, index, written);
    const margin = " ".repeat(text.column(item.start));
    return text.splice(at(text.lineEnd(item.end), `\n${margin}${written}`));
  }

  rename(path: Path, key: string): SceneText {
    const [text, , item] = this.reachItem(path);
    return text.splice({ ...item.key!, text: printFlow(key) });
  }

  /** Makes a key's value the only item of a list, or with a key the only entry of a map. */
  wrap(path: Path, key?: string): SceneText {
    const [text, , item] = this.reachItem(path);
    const { node } = item;
    const anchor = node.anchor ? `&${node.anchor.name}` : "";
    const span = { start: node.anchor?.start ?? node.start, end: node.end };
    if (!isBlock(node)) {
      const inner = node.form === "scalar" ? printFlow(node.value) : indented(text.slice(node), 2);
      const body = `${anchor} ${inner}`.trimStart();
      return text.splice({ ...span, text: key === undefined ? `[${body}]` : `{${key}: ${body}}` });
    }
    const margin = text.column(item.start) + 2;
    const step = margin + 2 - text.column(node.start);
    const opening = `${key === undefined ? "-" : `${key}:`} ${anchor}`.trimEnd();
    const gap = opening === "-" ? " " : `\n${" ".repeat(margin + 2)}`;
    const lines = text.slice(node).replace(/\n( *)(?=\S)/g, (_, spaces: string) => {
      return `\n${" ".repeat(Math.max(spaces.length + step, 0))}`;
    });
    const old = node.anchor
      ? [{ start: node.anchor.start - 1, end: node.anchor.end, text: "" }]
      : [];
    const start = text.lineStart(node.start);
    return text.splice(...old, {
      start,
      end: node.end,
      text: " ".repeat(margin) + opening + gap + lines,
    });
  }

  /** Makes a map a list of its entries. */
  listEntries(path: Path): SceneText {
    const [text, node] = this.reach(path);
    if (node.anchor || itemOf(node, "<<")) {
      const entries = [...(node.value as Map<string, Value>)];
      return text.set(
        path,
        entries.map((entry) => new Map([entry])),
      );
    }
    const { start, end } = node;
    if (node.flow) return text.splice({ start, end, text: `[${text.slice(node).slice(1, -1)}]` });
    return text.splice(
      ...node.items.map((item) => ({ ...item, text: `- ${indented(text.slice(item), 2)}` })),
    );
  }

  // Getting to a value

  /** The node at a path, in a text where it and all above it are written out. */
  private reach(path: Path): [SceneText, Node] {
    let node = this.outline.root;
    for (const step of path) {
      const item = itemOf(node, step);
      if (!item) return this.addInherited(node, step).reach(path);
      if (item.node.form === "alias") return this.expand(node, item).reach(path);
      node = item.node;
    }
    return [this, node];
  }

  /** The item and its parent, in a text where that parent merges in no key of the item's name. */
  private reachItem(path: Path): [SceneText, Node, Item] {
    const [text, parent] = this.reach(path.slice(0, -1));
    const step = path[path.length - 1];
    const merge = parent.form === "map" ? itemOf(parent, "<<") : undefined;
    if (merge && childOf(merge.node.value, step) !== undefined) {
      const inherited = [...(parent.value as Map<string, Value>).keys()];
      const whole = inherited.reduce<SceneText>((each, key) => {
        const [, node] = each.reach(path.slice(0, -1));
        return itemOf(node, key) ? each : each.addInherited(node, key);
      }, text);
      return whole.remove([...path.slice(0, -1), "<<"]).reachItem(path);
    }
    const item = itemOf(parent, step);
    if (!item) throw new Error(`The text has no "${step}" there.`);
    return [text, parent, item];
  }

  private addInherited(node: Node, step: string | number): SceneText {
    const value = childOf(node.value, step);
    if (value === undefined) throw new Error(`The text has no "${step}" there.`);
    const pair = printFlow(new Map([[String(step), value]])).slice(1, -1);
    return node.flow
      ? this.addInBrackets(node, node.items.length, pair)
      : this.addLines(node, node.items.length, printItem(value, String(step)));
  }

  private expand(parent: Node, item: Item): SceneText {
    const { start, end, value } = item.node;
    if (!(value instanceof Map)) return this.replace(parent, item, value);
    return this.splice({ start, end, text: `{<<: ${this.slice(item.node)}}` });
  }

  // Writing

  private replace(parent: Node, item: Item, value: Value): SceneText {
    const { node } = item;
    const start = node.anchor?.end ?? item.opens;
    const column = this.column(item.start);
    let text = ` ${printFlow(value)}`;
    if (!parent.flow && item.key) text = indented(printAfterKey(value), column);
    else if (!parent.flow && !node.anchor) text = indented(printItem(value).slice(1), column);
    if (item.key?.end === item.opens) text = `:${text}`;
    const staysInPlace = !isBlock(node) && node.start > start && text[0] === " ";
    if (staysInPlace || node.start === item.start) {
      return this.splice({ start: node.start, end: node.end, text: text.slice(1) });
    }
    return this.splice({ start, end: node.end, text });
  }

  private addLines(node: Node, index: number, lines: string): SceneText {
    const column = this.column(node.start);
    if (!index) return this.splice(at(node.start, indented(`${lines}\n`, column)));
    const gap = node === this.outline.root && lines.includes("\n") ? "\n\n" : "\n";
    return this.splice(at(this.lineEnd(node.items[index - 1].end), indented(gap + lines, column)));
  }

  private addInBrackets(node: Node, index: number, item: string): SceneText {
    const { items, start, end, bare } = node;
    const [first] = items;
    const hasLines = !bare && this.beginsLine(first.start);
    const comma = hasLines ? `,\n${" ".repeat(this.column(first.start))}` : ", ";
    const added = index ? at(items[index - 1].end, comma + item) : at(first.start, item + comma);
    return this.splice(...(bare ? [at(start, "{"), added, at(end, "}")] : [added]));
  }

  /** Gives each item of a collection on one line a line of its own, if it is to grow too wide. */
  private unfold(path: Path, node: Node, growth: number): SceneText | undefined {
    if (!path.length || this.slice(node).includes("\n")) return undefined;
    const [, parent] = this.reach(path.slice(0, -1));
    const item = itemOf(parent, path[path.length - 1])!;
    const fits = this.column(node.end) + growth + ", ".length <= LINE_WIDTH;
    if (parent.flow || fits || (node.form === "list" && growth < Infinity)) return undefined;
    if (node.items.some(({ key, opens }) => key?.end === opens)) return undefined;
    const lines = node.items.map((each) => (each.key ? "" : "- ") + this.slice(each));
    const gap = item.key || node.anchor ? "\n" : " ";
    const text = indented(gap + lines.join("\n"), this.column(item.start) + 2);
    return this.splice({ start: node.anchor?.end ?? item.opens, end: node.end, text });
  }

  /** In order of their places. */
  private spliced(splices: Splice[]): string {
    const sorted = [...splices].sort((one, other) => one.start - other.start);
    const pieces = sorted.map(({ start, text }, index) => {
      return this.text.slice(sorted[index - 1]?.end ?? 0, start) + text;
    });
    return pieces.join("") + this.text.slice(sorted.at(-1)?.end ?? 0);
  }

  /** An alias whose anchor has gone takes that anchor and its value. */
  private splice(...splices: Splice[]): SceneText {
    for (const { anchor } of this.outline.anchored) {
      const isCut = splices.some(({ start, end }) => start <= anchor!.start && anchor!.end <= end);
      if (isCut && this.anchoredAs(anchor!.name).length > 1) {
        throw new Error(`Two values are marked &${anchor!.name}. Rename one in the text first.`);
      }
    }
    for (let next = readChanged(this.spliced(splices)); ;) {
      const nameOf = (alias: Node) => next.slice(alias).slice(1);
      const alias = next.outline.dangling.find((each) => this.anchoredAs(nameOf(each)).length);
      if (!alias) return next;
      const name = nameOf(alias);
      if (next.anchoredAs(name).length) {
        throw new Error(`&${name} must come before each *${name}, so this order cannot be.`);
      }
      const text = `&${name} ${printFlow(this.anchoredAs(name)[0].value)}`;
      next = readChanged(next.spliced([{ ...alias, text }]));
    }
  }

  private anchoredAs(name: string): Node[] {
    return this.outline.anchored.filter(({ anchor }) => anchor?.name === name);
  }

  // Lines

  private slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  private lineStart(offset: number): number {
    return offset && this.text.lastIndexOf("\n", offset - 1) + 1;
  }

  private lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }

  private column(offset: number): number {
    return offset - this.lineStart(offset);
  }

  private beginsLine(offset: number): boolean {
    return !this.text.slice(this.lineStart(offset), offset).trim();
  }

  /** The rest of the item's line, if that holds no more than a comment. */
  private afterComma(item: Item): Span | undefined {
    const end = this.lineEnd(item.end);
    const [, comma] = /^(\s*,?)\s*?(?: #.*)?$/.exec(this.text.slice(item.end, end)) ?? [];
    return comma === undefined ? undefined : { start: item.end + comma.trimEnd().length, end };
  }

  private withComments(item: Item): Span {
    const margin = `${" ".repeat(this.column(item.start))}#`;
    let start = this.lineStart(item.start);
    while (start && this.text.startsWith(margin, this.lineStart(start - 1))) {
      start = this.lineStart(start - 1);
    }
    return { start, end: this.lineEnd(item.end) };
  }
}
