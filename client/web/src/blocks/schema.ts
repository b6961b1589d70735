// What the blocks know of scene files, all of it from the server's JSON Schema: see
// common/reference/json_schema.c.

import type { Value } from "../scene_text/value";

/** A key's `x-block`, with its name, help and default. */
export interface Field {
  name: string;
  help: string;
  default?: Value;
  // prettier-ignore
  type: "bool" | "integer" | "number" | "text" | "choice" | "color" | "vector" | "record" | "kind"
    | "kinds" | "generator" | "updater";
  fuzzy?: boolean;
  required?: boolean;
  list?: boolean;
  /** The list is a map from names. */
  named?: boolean;
  /** An item may be just the value of its first key. */
  short?: boolean;
  /** A list's most items, or a text's most bytes. */
  limit?: number;
  choices?: string[];
  /** The name of its definition. */
  record?: string;
  unit?: "time" | "per_time" | "per_time_squared";
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  /** A slider's ends. Like `example`, in seconds. */
  usual?: [number, number];
  /** YAML for a new value, or a new item. */
  example?: string;
  /** It is in the sky; an offset only where no parent or pointer moves it. */
  place?: "point" | "offset";
  /** The path of the map whose names it takes, such as "look/materials". */
  names?: string;
  /** The list is a ramp, and this key places its stops. */
  stops?: string;
}

export interface Definition {
  name: string;
  help: string;
  fields: Field[];
  /** In a generator or an updater, the first so many fields are its own. */
  ownKeys?: number;
}

export interface Schema {
  scene: Definition;
  /** Those of parts are named as in "generator.cone". */
  definitions: Map<string, Definition>;
}

type Json = string | number | boolean | Json[];

interface JsonDefinition {
  title?: string;
  description: string;
  properties?: Record<string, { description: string; default?: Json; "x-block"?: Field }>;
  "x-own-keys"?: number;
}

export type JsonSchema = JsonDefinition & { definitions: Record<string, JsonDefinition> };

const asValue = (json: Json): Value => (Array.isArray(json) ? json.map(asValue) : String(json));

function readDefinition(json: JsonDefinition): Definition {
  const fields = Object.entries(json.properties ?? {}).flatMap(([name, key]) => {
    const usual = key.default === undefined ? undefined : asValue(key.default);
    return key["x-block"]
      ? [{ ...key["x-block"], name, help: key.description, default: usual }]
      : [];
  });
  return { name: json.title ?? "", help: json.description, fields, ownKeys: json["x-own-keys"] };
}

export function readSchema(json: JsonSchema): Schema {
  const definitions = Object.entries(json.definitions);
  return {
    scene: readDefinition(json),
    definitions: new Map(definitions.map(([name, each]) => [name, readDefinition(each)])),
  };
}

export const isPart = ({ type }: Field) => type === "generator" || type === "updater";

export const partsOf = ({ definitions }: Schema, { type }: Field): Definition[] =>
  [...definitions].flatMap(([name, each]) => (name.startsWith(`${type}.`) ? [each] : []));

/** Help is Markdown, of which a tooltip can show only the words. */
export const plainHelp = (help: string) =>
  help.replace(/\[([^\]]+)\]\([^)]+\)/g, "$1").replaceAll("`", "");
