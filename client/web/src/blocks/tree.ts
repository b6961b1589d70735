// A scene as blocks and their keys, whichever of its short forms the text uses. Every class here
// describes one SceneText, and its methods give the changed one.

import type { SceneText } from "../scene_text/scene_text";
import { childOf, plainName, sameName, valueAt, type Path, type Value } from "../scene_text/value";
import { isPart, type Definition, type Field, type Schema } from "./schema";

const UNKNOWN: Definition = { name: "", help: "The server does not know this name.", fields: [] };

export const idOf = (path: Path) => path.map((step) => plainName(String(step))).join("/");

/** Whether an id is `outer`, or that of something in it. */
export const isWithin = (id: string | undefined, outer: string | undefined) =>
  `${id}/`.startsWith(`${outer}/`);

/** A record, a generator or an updater. */
export class Block {
  constructor(
    readonly schema: Schema,
    readonly scene: SceneText,
    readonly definition: Definition,
    /** Of its keys, or in the short form of its first key's value. */
    readonly path: Path,
    /** Like a path, but the same however the text is written. */
    readonly id: string,
    /** For a part that is written as just its name. */
    private readonly bareName?: string,
  ) {}

  get value(): Value {
    return valueAt(this.scene.value, this.path) ?? "";
  }

  get keys(): Key[] {
    return this.definition.fields.map((field) => new Key(this, field));
  }

  key(name: string): Key | undefined {
    return this.keys.find(({ field }) => field.name === name);
  }

  /** The same block in a text that was made from this one. */
  within(scene: SceneText): Block {
    return new Block(this.schema, scene, this.definition, this.path, this.id);
  }

  /** Keys in the text that the schema lacks. */
  get unknownKeys(): string[] {
    const { value, definition } = this;
    const isKnown = (key: string) => definition.fields.some(({ name }) => sameName(name, key));
    return value instanceof Map ? [...value.keys()].filter((key) => !isKnown(key)) : [];
  }

  get isShort(): boolean {
    return !(this.value instanceof Map) && this.value !== "";
  }

  /** It goes before the first key that the schema has after it. */
  addKey(field: Field, value: Value): SceneText {
    const { scene, path, definition, bareName } = this;
    if (bareName !== undefined) {
      return scene.set(path.slice(0, -1), new Map([[bareName, new Map([[field.name, value]])]]));
    }
    const text = this.isShort ? scene.wrap(path, definition.fields[0].name) : scene;
    const later = definition.fields.slice(definition.fields.indexOf(field) + 1);
    const written = valueAt(text.value, path);
    const keys = written instanceof Map ? [...written.keys()] : [];
    const isLater = (key: string) => later.some(({ name }) => sameName(name, key));
    const next = keys.find((_, index) => keys.slice(index).every(isLater));
    return text.insert(path, next ?? Infinity, value, field.name);
  }
}

/** One of a block's keys, which the text may leave out. */
export class Key {
  readonly path: Path;
  readonly value?: Value;
  private listed?: Item[];

  constructor(
    readonly block: Block,
    readonly field: Field,
  ) {
    const isWhole = block.isShort && field === block.definition.fields[0];
    this.path = isWhole ? block.path : [...block.path, field.name];
    this.value = isWhole
      ? block.value
      : block.isShort
        ? undefined
        : childOf(block.value, field.name);
  }

  get id(): string {
    return this.block.id ? `${this.block.id}/${this.field.name}` : this.field.name;
  }

  set(value: Value): SceneText {
    const { block, field, path } = this;
    return this.value === undefined ? block.addKey(field, value) : block.scene.set(path, value);
  }

  remove(): SceneText {
    const { block, path } = this;
    if (this.value === undefined) return block.scene;
    return path === block.path ? block.scene.set(path, new Map()) : block.scene.remove(path);
  }

  /** Where it is one record. */
  get record(): Block {
    const { schema, scene } = this.block;
    const definition = schema.definitions.get(this.field.record ?? "") ?? UNKNOWN;
    return new Block(schema, scene, definition, this.path, this.id);
  }

  /** How its list is written: one item needs no brackets, and parts may be a map's entries. */
  get form(): "list" | "map" | "lone" {
    const { value, field } = this;
    if (field.named || (value instanceof Map && isPart(field))) return "map";
    return !value || Array.isArray(value) ? "list" : "lone";
  }

  /** Where it is a list. */
  get items(): Item[] {
    return (this.listed ??= this.listItems());
  }

  get isFull(): boolean {
    return this.items.length >= (this.field.limit ?? Infinity);
  }

  private listItems(): Item[] {
    const { value, form } = this;
    if (form === "lone") return [new Item(this, 0, value!)];
    if (form === "list")
      return [...((value || []) as Value[])].map((it, i) => new Item(this, i, it));
    const entries = value instanceof Map ? [...value] : [];
    return entries.map(([name, each], index) => new Item(this, index, each, name));
  }

  /** The text with this key as a plain list, or as a map where its items are named. */
  get spelledOut(): SceneText {
    const { block, field, form, path } = this;
    if (form === "lone") return block.scene.wrap(path);
    return form === "map" && !field.named ? block.scene.listEntries(path) : block.scene;
  }

  addItem(value: Value, name?: string, before = Infinity): SceneText {
    if (!this.items.length)
      return this.set(name === undefined ? [value] : new Map([[name, value]]));
    return this.spelledOut.insert(this.path, before, value, name);
  }
}

export class Item {
  constructor(
    readonly list: Key,
    readonly index: number,
    readonly value: Value,
    /** Its key, where the list is written as a map. */
    readonly name?: string,
  ) {}

  get path(): Path {
    const { path, form } = this.list;
    return form === "lone" ? path : [...path, this.name ?? this.index];
  }

  get id(): string {
    return idOf([this.list.id, this.list.field.named ? this.name! : this.index]);
  }

  /** Where it is a record or a part. */
  get block(): Block {
    const { list, value, name, path, id } = this;
    const { schema, scene } = list.block;
    if (!isPart(list.field)) return new Block(schema, scene, list.record.definition, path, id);
    const bareName = name === undefined && typeof value === "string" ? value : undefined;
    const part = name ?? bareName ?? (value instanceof Map ? [...value.keys()][0] : "") ?? "";
    const known = schema.definitions.get(`${list.field.type}.${plainName(part)}`);
    const keysPath = name === undefined ? [...path, part] : path;
    return new Block(schema, scene, known ?? { ...UNKNOWN, name: part }, keysPath, id, bareName);
  }

  set(value: Value): SceneText {
    const { list } = this;
    // A colour's channels would be taken for a list of colours.
    if (list.form === "lone" && Array.isArray(value)) return list.set([value]);
    return list.block.scene.set(this.path, value);
  }

  /** The last one takes its list with it, unless the list is needed or has comments. */
  remove(): SceneText {
    const { list } = this;
    const { scene } = list.block;
    if (list.items.length > 1 || scene.hasHeading(list.path)) return scene.remove(this.path);
    return list.field.required ? list.set([]) : list.remove();
  }

  moveTo(index: number): SceneText {
    const { list } = this;
    return list.block.scene.move(this.path, list.items[index].name ?? index);
  }

  copy(name?: string): SceneText {
    const { list } = this;
    return list.spelledOut.copy([...list.path, list.field.named ? this.name! : this.index], name);
  }
}

export const rootOf = (schema: Schema, scene: SceneText) =>
  new Block(schema, scene, schema.scene, [], "");

export const holdsBlocks = (field: Field) => field.type === "record" || isPart(field);

export const opensAtFirst = ({ list }: Item) => isPart(list.field);

/** Every key that the text gives, at any depth, in the blocks that `enters` lets through. */
export function* keysWithin(
  block: Block,
  enters: (item: Item) => boolean = () => true,
): Generator<Key> {
  for (const key of block.keys) {
    if (key.value === undefined) continue;
    yield key;
    if (!holdsBlocks(key.field)) continue;
    const inner = key.field.list ? key.items.filter(enters).map((it) => it.block) : [key.record];
    for (const each of inner) yield* keysWithin(each, enters);
  }
}
