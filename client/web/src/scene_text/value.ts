// What a scene's text says, once its aliases and merges are followed, and how a new value is written.

/** Every scalar is the text that it was, and "" where there is none. */
export type Value = string | Value[] | Map<string, Value>;
export type Path = readonly (string | number)[];

/** Letter case does not count in a key or a name, and `-`, `_` and a space are alike. */
export const plainName = (name: string) => name.toLowerCase().replace(/[- ]/g, "_");
export const sameName = (one: string, other: string) => plainName(one) === plainName(other);

export function childOf(value: Value | undefined, step: string | number): Value | undefined {
  if (Array.isArray(value)) return value[Number(step)];
  if (!(value instanceof Map)) return undefined;
  return [...value].find(([key]) => sameName(key, String(step)))?.[1];
}

export const valueAt = (root: Value, path: Path) => path.reduce(childOf, root);

const childrenOf = (value: Value): Value[] =>
  typeof value === "string" ? [] : [...value.values()];

/** Whether it is a map, or has one in it. */
export const hasMap = (value: Value): boolean =>
  value instanceof Map || childrenOf(value).some(hasMap);

/** Safe without quotes, in brackets too. */
const BARE =
  /^(?!null$)(?:[\p{L}\p{N}_$(.+]|-\S)(?:[\p{L}\p{N}_ $().+*/%<>=!-]*[\p{L}\p{N}_).%])?$/u;

/** YAML takes these for line breaks, or refuses them, unless they are escaped. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\uE000\uFEFF\uFFFE\uFFFF]/g;

function printText(text: string): string {
  if (BARE.test(text) && !/^-[,:[\]{}#]/.test(text)) return text;
  const escaped = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(UNPRINTABLE, escaped);
}

/** On one line. */
export function printFlow(value: Value): string {
  if (typeof value === "string") return printText(value);
  if (Array.isArray(value)) return `[${value.map(printFlow).join(", ")}]`;
  return `{${[...value].map(([key, inner]) => `${printText(key)}: ${printFlow(inner)}`).join(", ")}}`;
}

export const indented = (text: string, spaces: number) =>
  text.replace(/\n(?!\n)/g, `\n${" ".repeat(spaces)}`);

const needsLines = (value: Value) => childrenOf(value).some(hasMap);

function printLines(value: Value): string {
  if (Array.isArray(value)) return value.map((item) => printItem(item)).join("\n");
  if (typeof value === "string") return printText(value);
  return [...value].map(([key, inner]) => printItem(inner, key)).join("\n");
}

/** What follows a key's colon where indentation gives the structure. */
export const printAfterKey = (value: Value) =>
  needsLines(value) ? indented(`\n${printLines(value)}`, 2) : ` ${printFlow(value)}`;

/** An entry of such a map, or without a key an item of such a list. */
export function printItem(value: Value, key?: string): string {
  if (key !== undefined) return `${printText(key)}:${printAfterKey(value)}`;
  const isPair = value instanceof Map && value.size === 1;
  return `- ${indented(isPair || needsLines(value) ? printLines(value) : printFlow(value), 2)}`;
}
