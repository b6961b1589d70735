// Colours as a scene writes them, for pickers and gradients. The browser reads the CSS forms.

import type { Color } from "../draw/model";
import type { Value } from "../scene_text/value";
import { endsOf, middleOf } from "./numbers";

const OPACITY = /^(.*\S)\s+([\d.]+)%$/;

let canvas: CanvasRenderingContext2D | undefined;

function readCss(text: string): Color | undefined {
  const css = text.includes("(") ? text : text.replace(/[\s_-]/g, "");
  if (!CSS.supports("color", css)) return undefined;
  canvas ??= document.createElement("canvas").getContext("2d", { willReadFrequently: true })!;
  canvas.globalCompositeOperation = "copy";
  canvas.fillStyle = css;
  canvas.fillRect(0, 0, 1, 1);
  return [...canvas.getImageData(0, 0, 1, 1).data] as Color;
}

/** A fuzzy channel counts as its middle. Undefined for a setting, or for what is no colour. */
export function readColor(value: Value): Color | undefined {
  if (value instanceof Map) return undefined;
  if (Array.isArray(value)) {
    const ends = value.map((channel) =>
      typeof channel === "string" ? endsOf(channel) : undefined,
    );
    const [red, green, blue, alpha = 255] = ends.map((it) => (it ? middleOf(it) : NaN));
    const color: Color = [red, green, blue, alpha];
    return color.every(Number.isFinite) ? color : undefined;
  }
  const [, name = value, percent] = OPACITY.exec(value) ?? [];
  const color = readCss(name);
  if (color && percent) color[3] = Number(percent) * 2.55;
  return color;
}

export const cssOf = ([red, green, blue, alpha]: Color) =>
  `rgb(${red} ${green} ${blue} / ${alpha / 255})`;

export function hexOf(color: Color): string {
  const digits = (channel: number) => Math.round(channel).toString(16).padStart(2, "0");
  return `#${color.slice(0, 3).map(digits).join("")}`;
}

export const percentOf = (color: Color) => Math.round(color[3] / 2.55);

export const withPercent = (name: string, percent: number) =>
  percent < 100 ? `${name} ${percent}%` : name;

/** A name stays a name, and channels stay channels. */
export function withOpacity(value: Value, color: Color, percent: number): Value {
  if (Array.isArray(value)) return [...value.slice(0, 3), String(Math.round(percent * 2.55))];
  const name = typeof value === "string" ? (OPACITY.exec(value)?.[1] ?? value) : "";
  return withPercent(readCss(name)?.[3] === 255 ? name : hexOf(color), percent);
}
