// Numbers as a scene writes them, and the sliders' scales.

import { clamp } from "../draw/model";
import type { Field } from "./schema";

/** `3`, `1..5` or `3 +- 2`, whose parts may be expressions. */
export interface Fuzzy {
  parts: string[];
  form: "one" | "range" | "spread";
}

export function splitFuzzy(text: string): Fuzzy {
  const [, first, mark, second] = /^(.+?)\s*(\.\.|\+-)\s*(.+)$/.exec(text) ?? [];
  if (!mark) return { parts: [text], form: "one" };
  return { parts: [first, second], form: mark === ".." ? "range" : "spread" };
}

const numberIn = (text: string) => (/^[-+]?[\d.]/.test(text) ? Number(text) : NaN);

/** Without the noise of binary fractions. */
export const printNumber = (number: number) => String(Number(number.toPrecision(12)));

/** Its least and greatest value, which are one for a plain number; undefined for an expression. */
export function endsOf(text: string): number[] | undefined {
  const { parts, form } = splitFuzzy(text);
  const [first, second] = parts.map(numberIn);
  const ends = { one: [first], range: [first, second], spread: [first - second, first + second] };
  return ends[form].every(Number.isFinite) ? ends[form].sort((a, b) => a - b) : undefined;
}

export const middleOf = (ends: number[]) => (ends[0] + ends[ends.length - 1]) / 2;

/** In the form that `like` has. */
export function withEnds(like: string, ends: number[]): string {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  if (ends.length === 1) return printNumber(low);
  return splitFuzzy(like).form === "spread"
    ? `${printNumber((low + high) / 2)} +- ${printNumber((high - low) / 2)}`
    : `${printNumber(low)}..${printNumber(high)}`;
}

function shiftSum(text: string, by: number): string {
  if (Number.isFinite(numberIn(text))) return printNumber(Number(text) + by);
  const [, head = text, sign = "+", last = "0"] = /^(.*[\w)]) ([-+]) ([\d.]+)$/.exec(text) ?? [];
  const sum = Number(printNumber(Number(sign + last) + by));
  return sum ? `${head} ${sum < 0 ? "-" : "+"} ${Math.abs(sum)}` : head;
}

/** A range keeps its width, and an expression stays one: `$width / 2` becomes `$width / 2 + 30`. */
export function shifted(text: string, by: number): string {
  const { parts, form } = splitFuzzy(text);
  if (!by) return text;
  if (form === "spread") return `${shiftSum(parts[0], by)} +- ${parts[1]}`;
  return parts.map((part) => shiftSum(part, by)).join("..");
}

/** What the scene's numbers are measured against. */
export interface Measures {
  /** Width, height and depth. */
  extent: number[];
  /** The rate in a scene that counts in ticks, and otherwise 1. */
  unitsPerSecond: number;
}

/** A number that the schema gives in seconds, in the scene's unit of time. */
export function inSceneTime({ unit }: Field, number: number, { unitsPerSecond }: Measures): number {
  const power = unit ? { time: 1, per_time: -1, per_time_squared: -2 }[unit] : 0;
  return unitsPerSecond === 1 ? number : Number((number * unitsPerSecond ** power).toPrecision(2));
}

export interface Scale {
  low: number;
  high: number;
  step: number;
}

/** A power of ten that cuts a span into 100 to 1,000 steps. */
export const stepFor = (span: number) => 10 ** Math.floor(Math.log10(span / 100) + 1e-9);

export const roundTo = (number: number, step: number) =>
  Number(printNumber(Math.round(number / step) * step));

/** A scale over the usual ends, and over the values that lie outside them. */
export function scaleFor(field: Field, usual: number[], values: number[]): Scale {
  const within = (value: number) => clamp(value, field.minimum ?? -1e300, field.maximum ?? 1e300);
  const ends = [...usual, ...values].map(within);
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const step = Math.max(stepFor(high - low || 1), field.type === "integer" ? 1 : 0);
  const least = field.exclusiveMinimum === undefined ? low : Math.max(low, step);
  return { low: roundTo(Math.ceil(least / step - 1e-9) * step, step), high, step };
}
