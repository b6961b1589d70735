// What a new key or block starts as: the schema's example, its default, or a value from its slider.

import { SceneText } from "../scene_text/scene_text";
import { childOf, sameName, type Value } from "../scene_text/value";
import { freeName, KINDS, namesIn, newNameIn } from "./names";
import { endsOf, inSceneTime, printNumber, withEnds, type Measures } from "./numbers";
import { isPart, type Definition, type Field, type Schema } from "./schema";
import { rootOf, type Key } from "./tree";

/** How far from 0 to its slider's upper end a number starts. */
const SHARE = 0.25;
/** A scene's kind where it declares none. */
const IMPLIED_KIND = "particle";

export class Additions {
  constructor(
    private readonly schema: Schema,
    private readonly scene: SceneText,
    private readonly measures: Measures,
  ) {}

  /** A part, or where `part` is left out an item of any other list. */
  addItem(list: Key, part?: Definition): SceneText {
    const { field } = list;
    if (part) return list.addItem(this.part(part));
    const item = this.item(field);
    const [top, owner, ...rest] = list.block.path;
    const isChild = top === KINDS && owner !== undefined && !rest.length && item instanceof Map;
    if (!isChild || !list.record.key("kind")) return list.addItem(item, newNameIn(list));
    // A kind that made more of itself would never end.
    const kinds = namesIn(this.scene, KINDS);
    const other = kinds.filter((kind) => !sameName(kind, String(owner))).at(-1);
    const kind = other ?? freeName("spark", kinds);
    const text = list.addItem(new Map([["kind", kind], ...item]));
    const all = rootOf(this.schema, text).key(KINDS)!;
    return other ? text : all.addItem(this.item(all.field), kind);
  }

  addKey(key: Key): SceneText {
    return key.field.list ? this.addItem(key) : key.set(this.item(key.field));
  }

  /** The value that a key which is left out is shown with. */
  shownFor(field: Field): Value {
    return field.default === undefined ? this.item(field) : this.fitted(field, field.default);
  }

  private part(definition: Definition): Value {
    const keys = this.record(definition);
    const first = keys.get(definition.fields[0].name);
    if (!keys.size) return definition.name;
    return new Map([[definition.name, keys.size === 1 && first !== undefined ? first : keys]]);
  }

  private record({ fields }: Definition): Map<string, Value> {
    const needed = fields.filter(({ required }) => required);
    return new Map(needed.map((it) => [it.name, it.list ? [this.item(it)] : this.item(it)]));
  }

  /** One value, or one item of a list. */
  private item(field: Field): Value {
    if (field.example) {
      const example = childOf(new SceneText(`example: ${field.example}`).value, "example")!;
      return this.converted(field, example);
    }
    if (field.default !== undefined) return this.fitted(field, field.default);
    const middle = this.measures.extent.map((side) => printNumber(Math.round(side / 2)));
    const [low, high] = field.usual ?? [0, 0];
    const number = Math.max(inSceneTime(field, high * SHARE, this.measures), field.minimum ?? low);
    switch (field.type) {
      case "integer":
        return printNumber(Math.ceil(number));
      case "number":
        return field.place ? printNumber(this.measures.extent[1] * 0.9) : printNumber(number);
      case "vector":
        return this.fitted(field, field.place ? middle : ["0", "0", "0"]);
      case "color":
        return "gold";
      case "choice":
        return field.choices![0];
      case "kind":
      case "kinds":
        return namesIn(this.scene, KINDS)[0] ?? IMPLIED_KIND;
      case "record":
        return this.record(this.schema.definitions.get(field.record!)!);
      default:
        return field.names ? (namesIn(this.scene, field.names)[0] ?? "") : "";
    }
  }

  /** A vector loses a z of 0 in 2D, and an opaque white is named. */
  private fitted(field: Field, value: Value): Value {
    if (!Array.isArray(value)) return value;
    if (field.type === "color") return value.every((it) => it === "255") ? "white" : value;
    return !this.measures.extent[2] && value[2] === "0" ? value.slice(0, 2) : value;
  }

  /** An example in the scene's unit of time, with its places in the middle of a 3D scene's depth. */
  private converted(field: Field, value: Value): Value {
    if (typeof value === "string") {
      const ends = endsOf(value)?.map((end) => inSceneTime(field, end, this.measures));
      return ends && field.unit ? withEnds(value, ends) : value;
    }
    if (Array.isArray(value)) {
      const items = value.map((item) => this.converted(field, item));
      const lacksZ = field.place && this.measures.extent[2] && items.length === 2;
      return lacksZ ? [...items, "$depth / 2"] : items;
    }
    const entries = [...value].map(([name, inner]): [string, Value] => {
      const part = isPart(field) && this.schema.definitions.get(`${field.type}.${name}`);
      const record = this.schema.definitions.get(field.record ?? "");
      const key = part ? part.fields[0] : record?.fields.find((it) => it.name === name);
      return [name, key ? this.converted(key, inner) : inner];
    });
    return new Map(entries);
  }
}
