// The three views of the editor's text, which are the text itself, its blocks and its preview in the
// sky, and the one history that they share.

import { Blocks } from "../blocks/blocks";
import type { SceneInfo } from "../draw/model";
import type { Viewport } from "../draw/viewport";
import { Preview } from "../preview/preview";
import { find, isTyping, setPressed, setText } from "../ui/dom";
import { characterOf } from "../ui/keys";
import type { Code } from "./code";
import { History } from "./history";

const LAYOUTS = ["blocks", "text", "both"];
/** A window this wide starts with both. */
const WIDE = "(min-width: 1400px)";
const NEW_SCENE = "version: 1\n";

export interface ViewsHost {
  viewport: Viewport;
  room(): { sceneInfo?: SceneInfo; showTime?: number };
  /** The user has changed the text, in any view. */
  edited(): void;
  apply(): void;
  /** The sky should show another scene: see `preview`. */
  skyChanged(): void;
  failed(message: string): void;
}

export class Views {
  readonly preview: Preview;
  readonly blocks: Blocks;

  private readonly history = new History();
  private readonly panel = find("editor");
  private state = { shown: false, edited: false };
  private showsRoom = false;
  private inSky?: SceneInfo;
  /** The text before the keystroke that is being taken. */
  private untyped = "";

  constructor(
    private readonly code: Code,
    private readonly host: ViewsHost,
  ) {
    this.preview = new Preview({ room: () => host.room(), changed: () => this.refresh() });
    this.blocks = new Blocks({
      viewport: host.viewport,
      change: (text, gesture) => this.change(text, gesture),
      failed: (message) => host.failed(message),
      valueOf: (expression) => this.preview.valueOf(expression),
      kinds: () => this.preview.kinds,
    });
    this.lay(matchMedia(WIDE).matches ? "both" : "blocks");
    this.bindButtons();
    this.bindKeys();
  }

  /** After anything that changed the text, or how it stands to the room's. */
  show(state: { shown: boolean; edited: boolean }): void {
    if (state.shown && !this.state.shown) void this.blocks.load().then(() => this.refresh());
    if (!state.edited) this.showsRoom = false;
    this.state = state;
    this.refresh();
  }

  /** The text is another scene's now. */
  forget(): void {
    this.history.forget();
    this.blocks.closeCards();
    this.preview.restart();
  }

  private lay(layout: string): void {
    document.body.dataset.layout = layout;
    for (const each of LAYOUTS) setPressed(find(`view-${each}`), each === layout);
    this.refresh();
  }

  private bindButtons(): void {
    for (const layout of LAYOUTS) find(`view-${layout}`).onclick = () => this.lay(layout);
    find("undo").onclick = () => this.replace(this.history.undo(this.code.text));
    find("redo").onclick = () => this.replace(this.history.redo(this.code.text));
    find("new-scene").onclick = () => {
      this.blocks.closeCards();
      this.change(NEW_SCENE);
      this.preview.restart();
    };
    find("restart-preview").onclick = () => this.preview.restart();
    find("show-room").onclick = () => {
      this.showsRoom = !this.showsRoom;
      this.refresh();
    };
    find("show-fault").onclick = () => {
      this.blocks.revealFault();
      this.code.mark(this.preview.fault?.line ?? 0, 0);
    };
  }

  private bindKeys(): void {
    const field = find("yaml");
    field.addEventListener("beforeinput", (event) => {
      this.untyped = this.code.text;
      if (!/^(insertText|deleteContent)/.test(event.inputType) || event.data === " ")
        this.history.endGesture();
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      find(event.inputType === "historyUndo" ? "undo" : "redo").click();
    });
    field.addEventListener("input", () => {
      this.history.record(this.untyped, this.code.text, "typing");
      this.host.edited();
    });
    for (const type of ["pointerdown", "focusin"])
      addEventListener(type, () => this.history.endGesture(), true);
    addEventListener("keydown", (event) => {
      const isElsewhere = isTyping(event) && !this.panel.contains(event.target as Node);
      if (
        !this.state.shown ||
        isElsewhere ||
        event.defaultPrevented ||
        !(event.ctrlKey || event.metaKey)
      )
        return;
      const key = characterOf(event);
      if (!["Z", "Y", "ENTER"].includes(key)) return;
      event.preventDefault();
      if (key === "ENTER") this.host.apply();
      else find(key === "Z" && !event.shiftKey ? "undo" : "redo").click();
    });
  }

  private change(text: string, gesture?: string): void {
    this.history.record(this.code.text, text, gesture);
    this.replace(text);
  }

  private replace(text: string): void {
    this.code.text = text;
    this.code.revealChange();
    this.host.edited();
  }

  private refresh(): void {
    const { preview, blocks, code, history, showsRoom } = this;
    const { shown, edited } = this.state;
    const text = shown ? code.text : "";
    const fault = edited ? preview.fault : undefined;
    blocks.show(text, fault?.line ?? 0);
    preview.show(text, blocks.expressions, shown && edited && !showsRoom);
    find<HTMLButtonElement>("undo").disabled = !history.canUndo;
    find<HTMLButtonElement>("redo").disabled = !history.canRedo;
    find("draft-fault").hidden = !fault;
    setText(
      find("draft-fault-text"),
      fault ? `${fault.line ? `Line ${fault.line}: ` : ""}${fault.message}` : "",
    );
    find("preview-bar").hidden = !shown || !edited;
    find("restart-preview").hidden = !preview.sceneInfo;
    find("show-room").hidden = !preview.sceneInfo && !showsRoom;
    setText(find("show-room"), showsRoom ? "Show the preview" : "Show the room");
    const absent = preview.obstacle
      ? `No preview: ${preview.obstacle}`
      : "The room, without your changes";
    setText(find("preview-text"), preview.sceneInfo ? "Preview, for you alone" : absent);
    if (this.inSky === preview.sceneInfo) return;
    this.inSky = preview.sceneInfo;
    this.host.skyChanged();
  }
}
