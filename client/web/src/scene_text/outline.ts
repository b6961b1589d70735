// Where each value of a scene stands in its text. Offsets count UTF-16 units, and ends are exclusive.

import { CST } from "yaml";
import { parseScene, restoreCommas } from "./document";
import { childOf, type Value } from "./value";

/** As the server has it. Aliases count for what they repeat. */
const MOST_VALUES = 2_000_000;

export interface Span {
  start: number;
  end: number;
}

/** Its span leaves out its anchor. That of an empty value is where one would go. */
export interface Node extends Span {
  form: "scalar" | "alias" | "list" | "map";
  /** In brackets, or with `bare` a pair in a list in brackets, as in `[radius: 2]`. */
  flow: boolean;
  bare?: boolean;
  anchor?: Span & { name: string };
  items: Item[];
  value: Value;
  size: number;
}

/** From its dash or its key to the end of its value. */
export interface Item extends Span {
  key?: Span & { name: string };
  /** Just past the dash or the colon. */
  opens: number;
  node: Node;
}

export interface Outline {
  root: Node;
  /** Every node that has an anchor, and the aliases that have none before them. */
  anchored: Node[];
  dangling: Node[];
}

const endOf = ({ offset, source }: { offset: number; source: string }) => offset + source.length;

const scalar = (start: number, end: number, value: Value): Node => {
  return { form: "scalar", start, end, flow: false, items: [], value, size: 1 };
};

function mapOf(items: Item[]): Value {
  const map = new Map(items.map(({ key, node }) => [key?.name ?? "", node.value]));
  const base = map.get("<<");
  map.delete("<<");
  for (const [key, value] of base instanceof Map ? base : []) {
    if (childOf(map, key) === undefined) map.set(key, value);
  }
  return map;
}

function collection(form: "list" | "map", span: Span, flow: boolean, items: Item[]): Node {
  const size = items.reduce((sum, { node }) => sum + node.size, 1);
  if (size > MOST_VALUES) throw new Error("its aliases repeat too much");
  const value = form === "map" ? mapOf(items) : items.map(({ node }) => node.value);
  return { form, start: span.start, end: span.end, flow, items, value, size };
}

class Reader {
  readonly anchored: Node[] = [];
  readonly dangling: Node[] = [];
  private readonly latest = new Map<string, Node>();

  /** `before` are the tokens that lead to it. */
  node(token: CST.Token | null | undefined, before: CST.SourceToken[], opens: number): Node {
    const mark = before.find(({ type }) => type === "anchor");
    const at = mark ? endOf(mark) : opens;
    const node = token ? this.content(token) : scalar(at, at, "");
    if (mark) {
      node.anchor = { name: mark.source.slice(1), start: mark.offset, end: endOf(mark) };
      this.anchored.push(node);
      this.latest.set(node.anchor.name, node);
    }
    return node;
  }

  private content(token: CST.Token): Node {
    if (token.type === "alias") {
      const { value = "", size = 1 } = this.latest.get(token.source.slice(1)) ?? {};
      const node: Node = { ...scalar(token.offset, endOf(token), value), form: "alias", size };
      if (!this.latest.has(token.source.slice(1))) this.dangling.push(node);
      return node;
    }
    if (CST.isCollection(token)) return this.collection(token);
    if (!CST.isScalar(token)) throw new Error("it is not YAML");
    const text = restoreCommas(CST.resolveAsScalar(token).value).trim();
    const isNothing = token.type === "scalar" && (text === "~" || text === "null");
    const written = token.type === "block-scalar" ? CST.stringify(token).trimEnd() : token.source;
    return scalar(token.offset, token.offset + written.length, isNothing ? "" : text);
  }

  private collection(token: CST.BlockMap | CST.BlockSequence | CST.FlowCollection): Node {
    const flow = token.type === "flow-collection";
    const isMap = flow ? token.start.source === "{" : token.type === "block-map";
    const items = (token.items as CST.CollectionItem[]).flatMap((item) =>
      isMap ? this.entry(item) : this.item(item),
    );
    const span = flow
      ? { start: token.offset, end: endOf(token.end[0]) }
      : { start: items[0].start, end: items[items.length - 1].end };
    return collection(isMap ? "map" : "list", span, flow, items);
  }

  private entry({ key, sep = [], value }: CST.CollectionItem): Item[] {
    if (!key) return [];
    const { start, end, value: name } = this.content(key);
    if (typeof name !== "string") throw new Error("a key must be a word");
    const colon = sep.find(({ type }) => type === "map-value-ind");
    const opens = colon ? endOf(colon) : end;
    const node = this.node(value, sep, opens);
    return [{ start, end: node.end, key: { name, start, end }, opens, node }];
  }

  private item(item: CST.CollectionItem): Item[] {
    const [pair] = this.entry(item);
    if (pair) {
      const node = { ...collection("map", pair, true, [pair]), bare: true };
      return [{ start: pair.start, end: pair.end, opens: pair.start, node }];
    }
    const dash = item.start.find(({ type }) => type === "seq-item-ind");
    if (!dash && !item.value) return [];
    const node = this.node(item.value, item.start, dash ? endOf(dash) : 0);
    const start = dash?.offset ?? node.anchor?.start ?? node.start;
    return [{ start, end: node.end, opens: dash ? endOf(dash) : start, node }];
  }
}

/** Throws an error that says where the text is not YAML, or not a map. */
export function outlineOf(text: string): Outline {
  const { errors, contents } = parseScene(text);
  if (errors.length) throw new Error(errors[0].message.replace(/:?\n[^]*/, ""));
  const reader = new Reader();
  const root = reader.node(contents?.srcToken, [], 0);
  if (root.form !== "map")
    throw new Error('a scene is a map of keys, and starts with "version: 1"');
  return { root, anchored: reader.anchored, dangling: reader.dangling };
}
