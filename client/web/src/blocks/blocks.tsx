// The blocks as a whole: a view of the editor's text, made anew from that text after every change.
// They hold no scene of their own, so what they do not change cannot be lost.

import { render } from "preact";
import type { Viewport } from "../draw/viewport";
import { standsForCode } from "../scene_text/native";
import { SceneText } from "../scene_text/scene_text";
import { childOf, plainName, sameName, type Path } from "../scene_text/value";
import { served } from "../site/address";
import { find } from "../ui/dom";
import { Additions } from "./additions";
import { Keys } from "./cards";
import { EditingContext, type Editing, type Outcome } from "./context";
import { Folding } from "./folding";
import { Handles } from "./handles";
import { KINDS, namesIn } from "./names";
import { endsOf, type Measures } from "./numbers";
import { placesIn } from "./places";
import { readSchema, type Field, type JsonSchema, type Schema } from "./schema";
import { holdsBlocks, idOf, isWithin, keysWithin, rootOf, type Block } from "./tree";

/** The lists that an effect is made of, which stand first and are always there. */
const SECTIONS = [KINDS, "emitters", "updaters", "tools"];
const isSection = ({ name }: Field) => SECTIONS.includes(name);

export interface BlocksHost {
  viewport: Viewport;
  /** It comes back through `show`. */
  change(text: string, gesture: string | undefined): void;
  failed(message: string): void;
  /** What the engine has made of the text. */
  valueOf(expression: string): number | undefined;
  kinds(): string[];
}

export class Blocks {
  /** Those that the handles need worked out. */
  expressions: string[] = [];

  private readonly element = find("blocks");
  private readonly folding = new Folding();
  private readonly handles: Handles;
  private schema?: Schema;
  private scene?: SceneText;
  private obstacle = "";
  private text = "";
  private faultLine = 0;
  private loading = false;

  constructor(private readonly host: BlocksHost) {
    this.handles = new Handles(find("handles"), {
      viewport: host.viewport,
      valueOf: (expression) => host.valueOf(expression),
      edit: (change, outcome) => this.edit(change, outcome),
      reveal: (id) => this.reveal(id),
    });
  }

  /** Resolves once there are blocks to show, or a reason why not. */
  async load(): Promise<void> {
    if (this.schema || this.loading) return;
    this.loading = true;
    try {
      const response = await fetch(served("schema.json"));
      this.schema = readSchema((await response.json()) as JsonSchema);
    } catch {
      this.host.failed("The blocks did not load. Open the editor again to try once more.");
    }
    this.loading = false;
    this.draw();
  }

  /** `faultLine` is 0 where the scene has no fault. */
  show(text: string, faultLine: number): void {
    if (text !== this.text && text !== this.scene?.text) this.read(text);
    [this.text, this.faultLine] = [text, faultLine];
    this.draw();
  }

  /** For another scene. */
  closeCards(): void {
    this.folding.forget();
  }

  /** Once for each picture of the sky. */
  followCamera(): void {
    this.handles.follow();
  }

  revealFault(): void {
    const id = this.faultId();
    if (id) this.reveal(id);
  }

  private read(text: string): void {
    if (standsForCode(text)) {
      this.scene = undefined;
      this.obstacle = "This scene is written in C, so it has no blocks. New starts one that has.";
      return;
    }
    try {
      this.scene = new SceneText(text);
    } catch (problem) {
      this.scene = undefined;
      this.obstacle = `Mend the text to get the blocks back: ${(problem as Error).message}.`;
    }
  }

  private get root(): Block | undefined {
    return this.schema && this.scene && rootOf(this.schema, this.scene);
  }

  private get measures(): Measures {
    const {
      width = 800,
      height = 600,
      depth = 0,
      rate = 60,
    } = this.host.viewport.camera?.sceneInfo ?? {};
    const written = (key: string, shown: number) => {
      const value = childOf(this.scene?.value, key);
      return (typeof value === "string" ? endsOf(value)?.[0] : undefined) ?? shown;
    };
    const time = childOf(this.scene?.value, "time");
    const inTicks = typeof time === "string" && sameName(time, "ticks");
    return {
      extent: [written("width", width), written("height", height), written("depth", depth)],
      unitsPerSecond: inTicks ? written("rate", rate) : 1,
    };
  }

  /** The id of the innermost key or item whose path leads to the faulty line. */
  private faultId(): string | undefined {
    const { root } = this;
    if (!root || !this.faultLine) return undefined;
    const faulty = idOf(root.scene.pathAt(this.faultLine));
    const leadsThere = ({ path }: { path: Path }) => isWithin(faulty, idOf(path));
    const key = [...keysWithin(root, leadsThere)].filter(leadsThere).at(-1);
    return ((key?.field.list && holdsBlocks(key.field) && key.items.find(leadsThere)) || key)?.id;
  }

  private edit(change: () => SceneText, { gesture, focus }: Outcome = {}): void {
    const before = this.scene;
    try {
      this.scene = change();
    } catch (problem) {
      this.host.failed((problem as Error).message);
    }
    if (this.scene && this.scene !== before) this.host.change(this.scene.text, gesture);
    else this.draw();
    if (focus !== undefined) this.focus(focus);
  }

  /** The element of that id or, if it has gone, of what held it. */
  private nearest(id: string): HTMLElement {
    const all = [...this.element.querySelectorAll<HTMLElement>("[data-id]")];
    return all.filter(({ dataset }) => isWithin(id, dataset.id)).at(-1) ?? this.element;
  }

  private focus(id: string): void {
    const found = this.nearest(id);
    const first = found.querySelector<HTMLElement>(
      ":scope > header > .fold, .typed, .stop, select, [type=checkbox], .add",
    );
    (first ?? this.element).focus();
    found.scrollIntoView({ block: "nearest" });
  }

  private reveal(id: string): void {
    this.folding.reveal(id);
    this.draw();
    this.nearest(id).scrollIntoView({ block: "nearest" });
  }

  private draw(): void {
    const { root, measures, folding } = this;
    const places = root && this.element.offsetParent ? placesIn(root, folding) : [];
    this.handles.show(places);
    this.expressions = places.flatMap(({ texts }) =>
      texts.flatMap((it) => (it && !endsOf(it) ? [it] : [])),
    );
    if (!root)
      return render(
        this.text && this.schema && <p class="obstacle">{this.obstacle}</p>,
        this.element,
      );
    const editing: Editing = {
      measures,
      folding,
      additions: new Additions(root.schema, root.scene, measures),
      faultId: this.faultId(),
      names: (source) => {
        const all = [
          ...(source === KINDS ? this.host.kinds() : []),
          ...namesIn(root.scene, source),
        ];
        return [...new Map(all.map((name) => [plainName(name), name])).values()];
      },
      edit: (change, outcome) => this.edit(change, outcome),
      redraw: () => this.draw(),
    };
    render(
      <EditingContext.Provider value={editing}>
        <Keys block={root} among={isSection} alwaysShown={isSection} />
        <h3>scene</h3>
        <Keys block={root} among={(field) => !isSection(field) && field.name !== "version"} />
      </EditingContext.Provider>,
      this.element,
    );
  }
}
