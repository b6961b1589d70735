// A ramp over a particle's life: a gradient of colours or a curve of numbers, with stops to drag.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { clamp, type Color } from "../draw/model";
import type { SceneText } from "../scene_text/scene_text";
import type { Value } from "../scene_text/value";
import { cssOf, hexOf, percentOf, readColor, withPercent } from "./colors";
import { useEditing } from "./context";
import { Tool, ValueInput } from "./inputs";
import { printNumber, roundTo } from "./numbers";
import type { Key } from "./tree";

const STEP = 0.01;
const GREY: Color = [128, 128, 128, 255];
const ARROWS: Record<string, number> = { ArrowLeft: -STEP, ArrowRight: STEP };

const numberOf = (value: Value) => (typeof value === "string" ? Number(value) : NaN);

function between(one: Value, other: Value, share: number, isColor: boolean): Value {
  const mix = (from: number, to: number) => from + (to - from) * share;
  const number = roundTo(mix(numberOf(one), numberOf(other)), STEP);
  const [from, to] = isColor ? [readColor(one), readColor(other)] : [];
  if (!from || !to) return Number.isFinite(number) ? printNumber(number) : one;
  const color = from.map((channel, index) => mix(channel, to[index])) as Color;
  return one === other ? one : withPercent(hexOf(color), percentOf(color));
}

function Picture({
  values,
  places,
  isColor,
}: {
  values: Value[];
  places: number[];
  isColor: boolean;
}) {
  const ends = [0, ...places, 1];
  const shown = [values[0], ...values, values[values.length - 1]];
  if (isColor) {
    const stops = shown.map((value, i) => `${cssOf(readColor(value) ?? GREY)} ${ends[i] * 100}%`);
    return <span class="gradient" style={{ "--stops": stops.join() }} />;
  }
  const heights = shown.map((value) => numberOf(value) || 0);
  const top = Math.max(...heights, 1) * 1.1;
  const points = heights.map((height, i) => `${ends[i]},${1 - height / top}`);
  return (
    <svg class="curve" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`0,1 ${points.join(" ")} 1,1`} />
    </svg>
  );
}

export function Ramp({ ramp }: { ramp: Key }): JSX.Element {
  const { edit } = useEditing();
  const [wanted, choose] = useState(0);
  const { field, block, items, id } = ramp;
  const values = items.map(({ value }) => value);
  const isColor = field.type === "color";
  const chosen = Math.min(wanted, items.length - 1);
  const stopsIn = (text: SceneText) => block.within(text).key(field.stops!)!;
  const written = stopsIn(block.scene).items.map(({ value }) => value);
  const isPlaced = written.length === items.length;
  const even = items.map((_, index) => index / Math.max(items.length - 1, 1));
  const places = even.map((place, i) =>
    isPlaced && numberOf(written[i]) >= 0 ? numberOf(written[i]) : place,
  );
  const texts = isPlaced ? written : even.map((place) => printNumber(roundTo(place, STEP)));

  const move = (index: number, to: number) => {
    const place = roundTo(clamp(to, places[index - 1] ?? 0, places[index + 1] ?? 1), STEP);
    const moved = texts.map((text, i) => (i === index ? printNumber(place) : text));
    if (Math.abs(place - places[index]) < STEP / 2) return;
    edit(() => stopsIn(block.scene).set(moved), { gesture: id });
  };
  /** Without a place, stops that are evenly spaced stay so. */
  const add = (at?: number) => {
    if (ramp.isFull) return;
    const index = at === undefined ? chosen + 1 : places.filter((place) => place <= at).length;
    const [before, after] = [Math.max(index - 1, 0), Math.min(index, items.length - 1)];
    const place = roundTo(at ?? (places[before] + (places[index] ?? 1)) / 2, STEP);
    const share = (place - places[before]) / (places[after] - places[before] || 1);
    const value = between(values[before], values[after], clamp(share, 0, 1), isColor);
    const placed = [...texts.slice(0, index), printNumber(place), ...texts.slice(index)];
    choose(index);
    edit(() => {
      const text = ramp.addItem(value, undefined, index);
      return isPlaced || at !== undefined ? stopsIn(text).set(placed) : text;
    });
  };
  const remove = (index: number) => {
    if (items.length < 2) return;
    edit(
      () =>
        isPlaced ? stopsIn(items[index].remove()).items[index].remove() : items[index].remove(),
      { focus: id },
    );
  };
  const placeOf = ({ currentTarget, clientX }: MouseEvent) => {
    const { left, width } = (currentTarget as Element).closest(".ramp")!.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  };
  const press = (event: KeyboardEvent, index: number) => {
    if (event.key in ARROWS)
      move(index, places[index] + ARROWS[event.key] * (event.shiftKey ? 10 : 1));
    else if (event.key === "Delete") remove(index);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <span class="stack">
      <span class="ramp" title="From birth to death. Click to add a stop.">
        <span class="ramp-bar" onClick={(event) => add(placeOf(event))}>
          <Picture values={values} places={places} isColor={isColor} />
        </span>
        {values.map((value, index) => (
          <button
            class={index === chosen ? "stop chosen" : "stop"}
            role="slider"
            aria-label={`${field.name} stop ${index + 1}`}
            aria-valuenow={Math.round(places[index] * 100)}
            style={{
              left: `${places[index] * 100}%`,
              "--color": hexOf((isColor && readColor(value)) || GREY),
            }}
            onFocus={() => choose(index)}
            onKeyDown={(event) => press(event, index)}
            onPointerDown={({ currentTarget, pointerId }) => {
              choose(index);
              currentTarget.setPointerCapture(pointerId);
            }}
            onPointerMove={(event) =>
              event.currentTarget.hasPointerCapture(event.pointerId) && move(index, placeOf(event))
            }
          />
        ))}
      </span>
      <span class="with-tools">
        <ValueInput
          field={field}
          label={`${field.name} ${chosen + 1}`}
          value={values[chosen]}
          change={(value) => edit(() => items[chosen].set(value), { gesture: `${id}/${chosen}` })}
        />
        <Tool icon="add" label={`Add a stop to ${field.name}`} run={() => add()} />
        <Tool
          icon="remove"
          label={`Remove this stop of ${field.name}`}
          disabled={items.length < 2}
          run={() => remove(chosen)}
        />
      </span>
    </span>
  );
}
