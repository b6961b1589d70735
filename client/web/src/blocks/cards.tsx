// Blocks as cards within cards: a row for each key, and a card for each item of a list of records
// or parts. Nothing here knows a key or a part by name.

import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { printFlow, type Value } from "../scene_text/value";
import { cssOf, readColor } from "./colors";
import { useEditing, type Editing } from "./context";
import { Icon, Tool, ValueInput } from "./inputs";
import { newNameIn, rename } from "./names";
import { pick } from "./picker";
import { isInSky } from "./places";
import { Ramp } from "./ramp";
import { isPart, partsOf, plainHelp, type Field } from "./schema";
import { holdsBlocks, idOf, isWithin, opensAtFirst, type Block, type Item, type Key } from "./tree";

/** A longer list shows so many more items at a time. */
const PAGE = 50;
/** A block with no more keys than this shows those that the text leaves out too. */
const FEW_KEYS = 6;
const SUMMARY_LENGTH = 120;

const itemId = (list: Key, step: string | number) => idOf([list.id, step]);

function nounOf(list: Key): string {
  const { field } = list;
  return isPart(field) ? field.type : holdsBlocks(field) ? list.record.definition.name : "item";
}

function summaryOf(value: Value): string {
  if (value instanceof Map) {
    const brief = (inner: Value) =>
      Array.isArray(inner) && inner.some((it) => it instanceof Map)
        ? `(${inner.length})`
        : summaryOf(inner);
    return [...value].map(([key, inner]) => `${key} ${brief(inner)}`).join(" · ");
  }
  return typeof value === "string" ? value : printFlow(value).replaceAll('"', "").slice(1, -1);
}

async function addItem({ edit, additions, folding }: Editing, list: Key): Promise<void> {
  const { field, block, items } = list;
  const part = isPart(field)
    ? await pick(
        `Add a${field.type === "updater" ? "n" : ""} ${field.type}`,
        partsOf(block.schema, field),
      )
    : undefined;
  if (isPart(field) && !part) return;
  const id = itemId(list, newNameIn(list) ?? items.length);
  folding.reveal(id);
  edit(() => additions.addItem(list, part), { focus: id });
}

async function addKey(editing: Editing, keys: Key[]): Promise<void> {
  const field = await pick(
    "Add a key",
    keys.map((key) => key.field),
  );
  const key = keys.find((each) => each.field === field);
  if (!key) return;
  if (key.field.list && holdsBlocks(key.field)) return addItem(editing, key);
  editing.folding.reveal(key.id);
  editing.edit(() => editing.additions.addKey(key), { focus: key.id });
}

/** What the buttons of a card's heading do. The open cards stay open as the items change places. */
function actsOn(item: Item, { edit, folding }: Editing) {
  const { list, index } = item;
  const { items } = list;
  const idAt = (each: Item, place: number) => itemId(list, list.field.named ? each.name! : place);
  const reorder = (order: (Item | undefined)[]) =>
    folding.follow(
      items.map((each) => [
        each.id,
        order.includes(each) ? idAt(each, order.indexOf(each)) : undefined,
      ]),
    );
  const others = items.filter((each) => each.index !== index);
  return {
    moveTo: (place: number) => {
      if (!items[place] || place === index) return;
      reorder([...others.slice(0, place), items[index], ...others.slice(place)]);
      edit(() => item.moveTo(place), { focus: idAt(item, place) });
    },
    copy: () => {
      if (list.isFull) return;
      const name = newNameIn(list, item.name);
      reorder([...items.slice(0, index + 1), undefined, ...items.slice(index + 1)]);
      edit(() => item.copy(name), { focus: itemId(list, name ?? index + 1) });
    },
    remove: () => {
      const place = Math.min(index, others.length - 1);
      reorder(others);
      edit(() => item.remove(), { focus: place < 0 ? list.id : idAt(others[place], place) });
    },
  };
}

function Name({ item }: { item: Item }): JSX.Element {
  const { edit, folding } = useEditing();
  const commit = (field: HTMLInputElement) => {
    const name = field.value.trim();
    field.value = item.name!;
    if (!name || name === item.name) return;
    edit(() => {
      const text = rename(item, name);
      folding.follow([[item.id, itemId(item.list, name)]]);
      return text;
    });
  };
  return (
    <input
      class="name"
      aria-label={`Name of ${nounOf(item.list)} ${item.name}`}
      spellcheck={false}
      maxLength={64}
      size={Math.max(item.name!.length, 4)}
      value={item.name}
      onChange={({ currentTarget }) => commit(currentTarget)}
    />
  );
}

/** The colour that a block gives first, as a mark on its card. */
function markOf({ keys }: Block): string | undefined {
  const key = keys.find(({ field, value }) => field.type === "color" && value !== undefined);
  const value = key?.field.list ? key.items.at(key.items.length / 2)?.value : key?.value;
  const color = value && readColor(typeof value === "string" ? value.split("..")[0] : value);
  return color ? cssOf([color[0], color[1], color[2], 255]) : undefined;
}

interface CardProps {
  item: Item;
  /** The item of this list that is being dragged. */
  dragged: { current?: Item };
}

function Card({ item, dragged }: CardProps): JSX.Element {
  const editing = useEditing();
  const [isTarget, setTarget] = useState(false);
  const { list, index, block, id } = item;
  const { moveTo, copy, remove } = actsOn(item, editing);
  const isOpen = editing.folding.isOpen(id, opensAtFirst(item));
  const { name, help } = block.definition;
  const title = list.field.named ? item.name! : isPart(list.field) ? name : `${name} ${index + 1}`;
  const isAtFault = isWithin(editing.faultId, id);
  const mark = markOf(block);
  const toggle = () => {
    editing.folding.set(id, !isOpen);
    editing.redraw();
  };
  const press = (event: KeyboardEvent) => {
    const { key, altKey, ctrlKey, metaKey } = event;
    if (altKey && (key === "ArrowUp" || key === "ArrowDown"))
      moveTo(index + (key === "ArrowUp" ? -1 : 1));
    else if (key === "d" && (ctrlKey || metaKey)) copy();
    else if (key === "Delete") remove();
    else return;
    event.preventDefault();
  };
  const hover = (event: DragEvent) => {
    if (dragged.current) event.preventDefault();
    setTarget(!!dragged.current && dragged.current.index !== index);
  };
  const drop = () => {
    setTarget(false);
    if (dragged.current) actsOn(dragged.current, editing).moveTo(index);
  };
  return (
    <section
      class={`block ${isAtFault ? "at-fault" : ""} ${isTarget ? "target" : ""}`}
      role="group"
      aria-label={title}
      data-id={id}
      data-type={list.field.type}
      onDragOver={hover}
      onDragLeave={() => setTarget(false)}
      onDrop={drop}
    >
      <header>
        {list.field.named && <Name item={item} />}
        <button
          class="fold"
          aria-expanded={isOpen}
          aria-label={title}
          title={plainHelp(help)}
          draggable
          onClick={toggle}
          onKeyDown={press}
          onDragStart={({ dataTransfer }) => {
            dataTransfer?.setData("application/x-skyburst-block", id);
            dragged.current = item;
          }}
          onDragEnd={() => (dragged.current = undefined)}
        >
          <Icon name="fold" />
          {!list.field.named && <b>{title}</b>}
          {mark && <i class="mark" style={{ background: mark }} />}
          <span>
            {isOpen
              ? plainHelp(isPart(list.field) ? help : "")
              : summaryOf(block.value).slice(0, SUMMARY_LENGTH)}
          </span>
        </button>
        <span class="tools">
          <Tool
            icon="up"
            label={`Move ${title} up`}
            disabled={!index}
            run={() => moveTo(index - 1)}
          />
          <Tool
            icon="down"
            label={`Move ${title} down`}
            disabled={index === list.items.length - 1}
            run={() => moveTo(index + 1)}
          />
          <Tool icon="copy" label={`Copy ${title}`} disabled={list.isFull} run={copy} />
          <Tool icon="remove" label={`Remove ${title}`} run={remove} />
        </span>
      </header>
      {isOpen && <Keys block={block} />}
    </section>
  );
}

function ListItems({ list, show }: { list: Key; show: (item: Item) => JSX.Element }): JSX.Element {
  const [most, setMost] = useState(PAGE);
  const { folding } = useEditing();
  const shown = list.items.filter(({ index, id }) => index < most || folding.isOpen(id, false));
  const more = list.items.length - shown.length;
  return (
    <>
      {shown.map(show)}
      {more > 0 && (
        <button class="more" onClick={() => setMost(most + PAGE)}>
          Show more of the other {more}
        </button>
      )}
    </>
  );
}

function Cards({ list }: { list: Key }): JSX.Element {
  const editing = useEditing();
  const dragged = useRef<Item | undefined>(undefined);
  const { name, help } = list.field;
  return (
    <div class="cards-of" role="group" aria-label={name} data-id={list.id}>
      <header>
        <h3 title={plainHelp(help)}>{name}</h3>
        <button
          class="add"
          aria-label={`Add to ${name}`}
          title={plainHelp(help)}
          disabled={list.isFull}
          onClick={() => void addItem(editing, list)}
        >
          <Icon name="add" />
          {nounOf(list)}
        </button>
      </header>
      <ListItems
        list={list}
        show={(item) => <Card key={item.index} item={item} dragged={dragged} />}
      />
    </div>
  );
}

function Values({ list }: { list: Key }): JSX.Element {
  const { edit, additions } = useEditing();
  const { field, items, id } = list;
  const row = (item: Item) => (
    <span class="with-tools" key={item.index} data-id={item.id}>
      <ValueInput
        field={field}
        label={`${field.name} ${item.index + 1}`}
        value={item.value}
        inSky={isInSky(list)}
        change={(value) => edit(() => item.set(value), { gesture: item.id })}
      />
      <Tool
        icon="remove"
        label={`Remove ${field.name} ${item.index + 1}`}
        run={() => edit(() => item.remove(), { focus: id })}
      />
    </span>
  );
  const add = () =>
    items.length && field.type !== "text"
      ? items[items.length - 1].copy()
      : additions.addItem(list);
  return (
    <span class="stack values">
      <ListItems list={list} show={row} />
      <button
        class="add"
        aria-label={`Add to ${field.name}`}
        disabled={list.isFull}
        onClick={() => edit(add, { focus: itemId(list, items.length) })}
      >
        <Icon name="add" />
        {field.type === "text" ? "item" : field.type}
      </button>
    </span>
  );
}

function Row({ row }: { row: Key }): JSX.Element {
  const { edit, additions, faultId } = useEditing();
  const { field, value, id, block } = row;
  const label =
    field === block.definition.fields[0] && field.name === "value"
      ? block.definition.name
      : field.name;
  const remove = () => {
    const text = row.remove();
    return field.stops ? block.within(text).key(field.stops)!.remove() : text;
  };
  // A list of records may be the name of the file that holds it.
  const asText: Field = holdsBlocks(field) ? { ...field, type: "text" } : field;
  const isAtFault = isWithin(faultId, id);
  return (
    <div
      class={`row ${value === undefined ? "unset" : ""} ${isAtFault ? "at-fault" : ""}`}
      data-id={id}
    >
      <span class="key" title={plainHelp(field.help)}>
        {field.name}
      </span>
      {field.stops && row.items.length ? (
        <Ramp ramp={row} />
      ) : field.list && !holdsBlocks(field) ? (
        <Values list={row} />
      ) : (
        <ValueInput
          field={asText}
          label={label}
          value={value ?? additions.shownFor(field)}
          inSky={isInSky(row)}
          change={(next) => edit(() => row.set(next), { gesture: id })}
        />
      )}
      {value !== undefined && !field.required && (
        <Tool
          icon="remove"
          label={`Remove the key ${field.name}`}
          run={() => edit(remove, { focus: id })}
        />
      )}
    </div>
  );
}

function Record({ record }: { record: Key }): JSX.Element {
  const { folding, redraw, edit, faultId } = useEditing();
  const { id, field, value } = record;
  const isOpen = folding.isOpen(id, false);
  const toggle = () => {
    folding.set(id, !isOpen);
    redraw();
  };
  return (
    <section
      class={`block ${isWithin(faultId, id) ? "at-fault" : ""}`}
      role="group"
      aria-label={field.name}
      data-id={id}
    >
      <header>
        <button
          class="fold"
          aria-expanded={isOpen}
          aria-label={field.name}
          title={plainHelp(field.help)}
          onClick={toggle}
        >
          <Icon name="fold" />
          <b>{field.name}</b>
          <span>{isOpen ? "" : summaryOf(value ?? "").slice(0, SUMMARY_LENGTH)}</span>
        </button>
        <span class="tools">
          <Tool
            icon="remove"
            label={`Remove ${field.name}`}
            run={() => edit(() => record.remove(), { focus: id })}
          />
        </span>
      </header>
      {isOpen && <Keys block={record.record} />}
    </section>
  );
}

/** Whether a key has a row although the text leaves it out. */
function isOffered({ field, block }: Key): boolean {
  const { fields, ownKeys = fields.length } = block.definition;
  if (field.required) return true;
  if (field.list) return isPart(field) ? field.type === "generator" : false;
  return ownKeys <= FEW_KEYS && fields.indexOf(field) < ownKeys && field.default !== undefined;
}

/** `among` chooses some of the block's keys, and `alwaysShown` more that need not be in the text. */
export function Keys(props: {
  block: Block;
  among?: (field: Field) => boolean;
  alwaysShown?: (field: Field) => boolean;
}): JSX.Element {
  const { block, among = () => true, alwaysShown = () => false } = props;
  const editing = useEditing();
  const placesStops = (key: Key) => block.keys.some(({ field }) => field.stops === key.field.name);
  const keys = block.keys.filter((key) => among(key.field) && !placesStops(key));
  const shown = keys.filter(
    (key) => key.value !== undefined || isOffered(key) || alwaysShown(key.field),
  );
  const others = keys.filter((key) => !shown.includes(key));
  const isRow = ({ field, value }: Key) =>
    !holdsBlocks(field) || (field.type === "record" && typeof value === "string" && !!value);
  const { id } = block;
  return (
    <div class="keys">
      {shown.filter(isRow).map((key) => (
        <Row key={key.field.name} row={key} />
      ))}
      {(props.among ? [] : block.unknownKeys).map((name) => (
        <div class="row at-fault" key={name}>
          <span class="key">{name}</span>
          <span>is no key of this block</span>
          <Tool
            icon="remove"
            label={`Remove the key ${name}`}
            run={() => editing.edit(() => block.scene.remove([...block.path, name]), { focus: id })}
          />
        </div>
      ))}
      {shown
        .filter((key) => !isRow(key))
        .map((key) =>
          key.field.list ? (
            <Cards key={key.field.name} list={key} />
          ) : (
            <Record key={key.field.name} record={key} />
          ),
        )}
      {others.length > 0 && (
        <button class="add" aria-label="Add a key" onClick={() => void addKey(editing, others)}>
          <Icon name="add" />
          {others
            .map(({ field }) => field.name)
            .slice(0, 3)
            .join(", ")}
          {others.length > 3 && "…"}
        </button>
      )}
    </div>
  );
}
