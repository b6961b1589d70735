// A scene's settings as sliders, lists and fields.

import type { Setting } from "../draw/model";
import { make } from "./dom";

const STEPS = 1000;

type Change = (name: string, value: string) => void;

function numberControls({ name, type, value, min, max }: Setting, change: Change): HTMLElement[] {
  const whole = type === "integer";
  const box = make("input", { type: "number", value, step: whole ? "1" : "any" });
  box.onchange = () => box.value && change(name, box.value);
  if (!(max > min && Number.isFinite(max - min))) {
    box.className = "wide";
    return [box];
  }
  // On an even scale to four million, a few hundred particles would be out of reach.
  const curve = max - min > STEPS ? 3 : 1;
  const slider = make("input", { type: "range", max: String(STEPS), ariaLabel: `${name} slider` });
  slider.valueAsNumber = ((Number(value) - min) / (max - min)) ** (1 / curve) * STEPS;
  slider.oninput = () => {
    const rounded = Number((min + (max - min) * (+slider.value / STEPS) ** curve).toPrecision(3));
    box.value = String(Math.min(Math.max(whole ? Math.round(rounded) : rounded, min), max));
  };
  slider.onchange = () => change(name, box.value);
  return [slider, box];
}

function textControl({ name, value, choices }: Setting, change: Change): HTMLElement {
  const options = choices.map((choice) => make("option", {}, choice));
  const control = choices.length ? make("select", {}, ...options) : make("input");
  Object.assign(control, { value, className: "wide" });
  control.onchange = () => change(name, control.value);
  return control;
}

export function showSettings(host: HTMLElement, settings: Setting[], change: Change): void {
  const focused = [...host.children].indexOf(document.activeElement as Element);
  const rows = settings.flatMap((setting, index) => {
    const isText = setting.type === "text";
    const controls = isText ? [textControl(setting, change)] : numberControls(setting, change);
    const id = (controls[controls.length - 1].id = `setting-${index}`);
    return [make("label", { htmlFor: id, title: setting.help }, setting.name), ...controls];
  });
  // Removing a focused field would report its half-typed value as a change.
  for (const old of host.children) (old as HTMLElement).onchange = null;
  host.replaceChildren(...rows);
  rows[focused]?.focus();
}
