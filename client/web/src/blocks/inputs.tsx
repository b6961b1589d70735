// The controls for one value. Each shows what the text says, and reports what it should say.

import type { JSX } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { clamp } from "../draw/model";
import { printFlow, sameName, type Value } from "../scene_text/value";
import { cssOf, hexOf, percentOf, readColor, withOpacity, withPercent } from "./colors";
import { useEditing } from "./context";
import { sourceOfNames } from "./names";
import { endsOf, inSceneTime, middleOf, roundTo, scaleFor, withEnds } from "./numbers";
import type { Field } from "./schema";

export interface InputProps {
  field: Field;
  label: string;
  value: Value;
  change: (value: Value) => void;
  /** It is a place in the sky, and no offset from something that moves. */
  inSky?: boolean;
}

const textOf = (value: Value) => (typeof value === "string" ? value : printFlow(value));
const ICONS = {
  range: "M3 12h18M7 8l-4 4 4 4M17 8l4 4-4 4",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  copy: "M9 9h11v11H9zM5 15V4h11",
  remove: "M6 6l12 12M18 6L6 18",
  add: "M12 5v14M5 12h14",
  fold: "M9 6l6 6-6 6",
};

export const Icon = ({ name }: { name: keyof typeof ICONS }) => (
  <svg viewBox="0 0 24 24" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
);

interface ToolProps {
  icon: keyof typeof ICONS;
  label: string;
  run: () => void;
  disabled?: boolean;
  pressed?: boolean;
}

export const Tool = ({ icon, label, run, disabled, pressed }: ToolProps) => (
  <button
    class="tool"
    title={label}
    aria-label={label}
    aria-pressed={pressed}
    disabled={disabled}
    onClick={run}
  >
    <Icon name={icon} />
  </button>
);

interface TypedProps {
  label: string;
  text: string;
  change: (text: string) => void;
  mayBeEmpty?: boolean;
  list?: string;
}

/** What is being typed stays as it is typed, although the scene's text has it trimmed or not yet. */
function Typed({ label, text, change, mayBeEmpty, list }: TypedProps): JSX.Element {
  const [typed, setTyped] = useState<{ raw: string; stands: string }>();
  const input = (raw: string) => {
    const counts = mayBeEmpty || raw.trim();
    setTyped({ raw, stands: counts ? raw.trim() : text });
    if (counts) change(raw.trim());
  };
  const alike = (one: string, other: string) => one.replace(/\s/g, "") === other.replace(/\s/g, "");
  return (
    <input
      class="typed"
      aria-label={label}
      list={list}
      spellcheck={false}
      autocomplete="off"
      value={typed && alike(typed.stands, text) ? typed.raw : text}
      onInput={({ currentTarget }) => input(currentTarget.value)}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function NumberInput(props: InputProps & { axis?: number }): JSX.Element {
  const { field, label, value, change, inSky, axis = 1 } = props;
  const { measures } = useEditing();
  const text = textOf(value);
  const ends = endsOf(text);
  // A slider that shrank back as its value returned from beyond it would run away from the hand.
  const seen = useRef<number[]>([]);
  const all = [...seen.current, ...(ends ?? [])];
  if (all.length) seen.current = [Math.min(...all), Math.max(...all)];
  const usual = inSky
    ? [0, measures.extent[axis]]
    : (field.usual ?? [0, 1]).map((end) => inSceneTime(field, end, measures));
  const { low, high, step } = scaleFor(field, usual, seen.current);
  const shares = (ends ?? []).map((end) => `${clamp((end - low) / (high - low), 0, 1) * 100}%`);
  const slide = (index: number, to: number) => {
    const [least, most] = index ? [ends![0], Infinity] : [-Infinity, ends![1] ?? Infinity];
    change(
      withEnds(
        text,
        ends!.map((end, i) => (i === index ? clamp(to, least, most) : end)),
      ),
    );
  };
  const toggle = () => {
    const middle = middleOf(ends!);
    const endToward = (way: number) =>
      clamp(roundTo(middle + (way * (high - low)) / 20, step), Math.min(low, middle), high);
    change(withEnds("", ends!.length > 1 ? [middle] : [-1, 1].map(endToward)));
  };
  return (
    <span class="number">
      {ends && (
        <span
          class={`slider ends-${ends.length}`}
          style={{ "--from": shares[1] ? shares[0] : "0%", "--to": shares.at(-1) }}
        >
          {ends.map((end, index) => (
            <input
              type="range"
              aria-label={`${label} ${ends.length > 1 ? ["from", "to"][index] : "slider"}`}
              class={ends[0] >= high && !index ? "on-top" : undefined}
              min={low}
              max={high}
              step={step}
              value={end}
              onInput={({ currentTarget }) => slide(index, currentTarget.valueAsNumber)}
            />
          ))}
        </span>
      )}
      <Typed label={label} text={text} change={change} />
      {field.fuzzy && (
        <Tool
          icon="range"
          label={`Make ${label} a range`}
          pressed={ends?.length === 2}
          disabled={!ends}
          run={toggle}
        />
      )}
    </span>
  );
}

function VectorInput(props: InputProps): JSX.Element {
  const { label, value, change } = props;
  const { measures } = useEditing();
  const given = Array.isArray(value) ? value : [];
  const axes = ["x", "y", "z"].slice(0, measures.extent[2] || given.length > 2 ? 3 : 2);
  const withAxis = (axis: number, part: Value) =>
    axes
      .map((_, i) => (i === axis ? part : (given[i] ?? "0")))
      .slice(0, Math.max(axis + 1, given.length, 2));
  return (
    <span class="stack">
      {axes.map((name, axis) => (
        <span class="axis">
          <i>{name}</i>
          <NumberInput
            {...props}
            axis={axis}
            label={`${label} ${name}`}
            value={given[axis] ?? "0"}
            change={(part) => change(withAxis(axis, part))}
          />
        </span>
      ))}
    </span>
  );
}

function OneColor({ label, value, change }: InputProps): JSX.Element {
  const color = readColor(value);
  const text = Array.isArray(value) ? value.map(textOf).join(", ") : textOf(value);
  const read = (typed: string) =>
    /^[^(]*,/.test(typed) ? typed.split(",").map((it) => it.trim()) : typed;
  return (
    <>
      <span
        class={color ? "swatch" : "swatch unknown"}
        style={color && { "--color": cssOf(color) }}
      >
        <input
          type="color"
          aria-label={`${label} picker`}
          value={color ? hexOf(color) : "#ffffff"}
          onInput={({ currentTarget }) =>
            change(withPercent(currentTarget.value, color ? percentOf(color) : 100))
          }
        />
      </span>
      {color && (
        <span class="slider ends-1 opacity" title="Opacity" style={{ "--color": hexOf(color) }}>
          <input
            type="range"
            aria-label={`${label} opacity`}
            value={percentOf(color)}
            onInput={({ currentTarget }) =>
              change(withOpacity(value, color, currentTarget.valueAsNumber))
            }
          />
        </span>
      )}
      <Typed label={label} text={text} change={(typed) => change(read(typed))} />
    </>
  );
}

function ColorInput(props: InputProps): JSX.Element {
  const { field, label, value, change } = props;
  // A range that is being typed stays in its one field until the hand has left it.
  const [isTyped, setTyped] = useState(false);
  const splits = typeof value === "string" && field.fuzzy && !isTyped;
  const halves = splits ? value.split(/\s*\.\.\s*/) : [];
  const ends = halves.length === 2 ? halves : [value];
  const asText = (end: Value) => {
    const color = typeof end === "string" ? undefined : readColor(end);
    return color ? withPercent(hexOf(color), percentOf(color)) : textOf(end);
  };
  const changeEnd = (index: number, end: Value) => {
    if (ends.length > 1) {
      return change(ends.map((old, i) => asText(i === index ? end : old)).join(".."));
    }
    setTyped(typeof end === "string" && end.includes(".."));
    change(end);
  };
  const toggle = () => change(ends.length > 1 ? ends[0] : `${asText(value)}..white`);
  const isPlain = !Array.isArray(value) || value.every((it) => endsOf(textOf(it))?.length === 1);
  return (
    <span class="stack" onFocusOut={() => setTyped(false)}>
      {ends.map((end, index) => (
        <span class={`color ${index ? "second" : ""}`}>
          <OneColor
            {...props}
            label={ends.length > 1 ? `${label} ${["from", "to"][index]}` : label}
            value={end}
            change={(it) => changeEnd(index, it)}
          />
          {field.fuzzy && !index && (
            <Tool
              icon="range"
              label={`Make ${label} a range`}
              pressed={ends.length > 1}
              disabled={!isPlain}
              run={toggle}
            />
          )}
        </span>
      ))}
    </span>
  );
}

/** What the text has is among the choices, even if it is a setting or a mistake. */
function Choice({
  label,
  value,
  change,
  choices,
}: InputProps & { choices: string[] }): JSX.Element {
  const text = textOf(value);
  const known = choices.find((choice) => sameName(choice, text));
  return (
    <select
      aria-label={label}
      value={known ?? text}
      onChange={({ currentTarget }) => change(currentTarget.value)}
    >
      {(known ? choices : [...choices, text]).map((choice) => (
        <option value={choice}>{choice}</option>
      ))}
    </select>
  );
}

function SomeOf({
  label,
  value,
  change,
  choices,
}: InputProps & { choices: string[] }): JSX.Element {
  const chosen = (Array.isArray(value) ? value : [value]).map(textOf);
  const has = (names: string[], name: string) => names.some((each) => sameName(each, name));
  const toggled = (name: string) =>
    has(chosen, name) ? chosen.filter((each) => !sameName(each, name)) : [...chosen, name];
  return (
    <span class="some-of" role="group" aria-label={label}>
      {[...choices, ...chosen.filter((name) => !has(choices, name))].map((name) => (
        <button
          aria-pressed={has(chosen, name)}
          onClick={() => toggled(name).length && change(toggled(name))}
        >
          {name}
        </button>
      ))}
    </span>
  );
}

/** One value, or one item of a list. */
export function ValueInput(props: InputProps): JSX.Element {
  const { field, label, value, change } = props;
  const source = sourceOfNames(field);
  const names = useEditing().names(source ?? "");
  const list = useId();
  const text = textOf(value);
  switch (field.type) {
    case "integer":
    case "number":
      return <NumberInput {...props} />;
    case "vector":
      return <VectorInput {...props} />;
    case "color":
      return <ColorInput {...props} />;
    case "choice":
    case "kind":
      return <Choice {...props} choices={field.choices ?? names} />;
    case "kinds":
      return <SomeOf {...props} choices={names} />;
  }
  if (field.type === "bool" && !text.startsWith("$")) {
    const checked = /^(true|yes|on|1)$/i.test(text);
    return (
      <input
        type="checkbox"
        aria-label={label}
        checked={checked}
        onChange={() => change(String(!checked))}
      />
    );
  }
  return (
    <>
      <Typed label={label} text={text} change={change} mayBeEmpty list={source && list} />
      {source && (
        <datalist id={list}>
          {names.map((name) => (
            <option value={name} />
          ))}
        </datalist>
      )}
    </>
  );
}
