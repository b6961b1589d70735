// The admin's panel: settings, the scene as blocks and as text, files in and out, and control of the room.

import type { Viewport } from "../draw/viewport";
import type { RoomRequest, Asset, Reply, Welcome } from "../net/messages";
import { standsForCode } from "../scene_text/native";
import { counted, find, setText } from "../ui/dom";
import { ask } from "../ui/notices";
import { Code } from "./code";
import { Draft } from "./draft";
import {
  decodeText,
  download,
  openFile,
  PICTURE_NAMES,
  SONG_NAMES,
  spritesAndSong,
  usesAssets,
} from "./files";
import type { Conflict } from "./merge";
import { StatusLines } from "./status";
import { Settings } from "./settings";
import { Views } from "./views";

/** How often Apply merges and tries again while others keep changing the room. */
const MOST_TRIES = 4;

export interface EditorHost {
  viewport: Viewport;
  /** Where the room's show is, in seconds, while it runs. */
  showTime(): number | undefined;
  /** The sky should show another scene: see `views.preview`. */
  skyChanged(): void;
  request(message: RoomRequest): Promise<Reply>;
  goTo(room: string): void;
  takeSong(file: File): void;
  hidden(): void;
}

/** A room's name from any text, with an ending that keeps it from clashing. */
function roomNameFrom(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? ["room"];
  return `${words.join("-").slice(0, 40)}-${Math.random().toString(36).slice(2, 6)}`;
}

export class Editor {
  readonly views: Views;

  private readonly panel = find("editor");
  private readonly field = find<HTMLTextAreaElement>("yaml");
  private readonly code = new Code(this.field, find("code-lines"));
  private readonly draft = new Draft(this.code);
  private readonly statusLines = new StatusLines();
  private readonly settings = new Settings(find("settings"), (key, value) => this.set(key, value));
  private welcome?: Welcome;
  /** The room that was just opened from here, which what the editor last said is about. */
  private created?: string;
  /** Pictures and songs that were opened here and that no room has yet, by their files' names. */
  private readonly newFiles = new Map<string, Uint8Array>();
  private previewFiles = "";
  private lastAct: Promise<unknown> = Promise.resolve();

  constructor(private readonly host: EditorHost) {
    this.views = new Views(this.code, {
      viewport: host.viewport,
      room: () => ({ sceneInfo: this.welcome?.sceneInfo, showTime: host.showTime() }),
      edited: () => this.edited(),
      apply: () => void this.inTurn(() => this.apply()),
      skyChanged: () => host.skyChanged(),
      failed: (message) => this.statusLines.say(message, "fault"),
    });
    this.bindButtons();
    this.bindText();
  }

  get shown(): boolean {
    return !this.panel.hidden;
  }

  show(shown: boolean): void {
    const hadFocus = this.panel.contains(document.activeElement);
    this.panel.hidden = !shown;
    document.body.classList.toggle("editing", shown);
    this.showDraft();
    if (shown) void this.inTurn(() => this.fetchSource());
    else if (hadFocus) this.host.hidden();
  }

  enter(welcome: Welcome): void {
    this.welcome = welcome;
    if (welcome.room !== this.draft.room) {
      this.draft.enter(welcome.room);
      this.views.forget();
      if (welcome.room !== this.created) this.statusLines.say("");
      this.created = undefined;
      this.showDraft();
    }
    setText(find("pause"), welcome.paused ? "Resume" : "Pause");
    this.settings.show(welcome.room, welcome.sceneInfo.settings);
    this.show(this.shown && welcome.role === "admin");
  }

  /** What went wrong for want of a connection is no longer so. */
  reconnected(): void {
    if (!this.code.hasFault) this.statusLines.withdrawFault();
  }

  /** One file, or a scene with its song and the pictures of its sprites. */
  take(files: File[]): void {
    if (files.length === 1 && SONG_NAMES.test(files[0].name)) return this.host.takeSong(files[0]);
    this.show(true);
    this.inTurn(() => this.openAll(files)).catch((problem: Error) => {
      this.statusLines.say(problem.message, "fault");
    });
  }

  download(): Promise<void> {
    return this.inTurn(() => this.save());
  }

  private bindButtons(): void {
    const picker = find<HTMLInputElement>("file");
    const clicks: Record<string, () => unknown> = {
      apply: () => this.inTurn(() => this.apply()),
      fork: () => this.askToFork(),
      download: () => this.download(),
      open: () => picker.click(),
      pause: () => this.send({ type: "pause", paused: !this.welcome?.paused }, ""),
      clear: () => this.send({ type: "clear" }, "Cleared."),
      "close-room": () => this.closeRoom(),
      "hide-editor": () => this.show(false),
      "keep-mine": () => this.settle("mine"),
      "take-theirs": () => this.settle("theirs"),
      restore: () => this.restore(),
      discard: () => {
        this.draft.asides.pop();
        this.showDraft();
      },
    };
    for (const [id, act] of Object.entries(clicks)) find(id).onclick = act;
    picker.onchange = () => {
      if (picker.files?.length) this.take([...picker.files]);
      picker.value = "";
    };
  }

  private bindText(): void {
    const { draft, field } = this;
    // Merging moves the buttons, which must wait for the end of the click that took the focus.
    this.panel.onkeyup = ({ target }) => target !== field && this.catchUp();
    addEventListener("click", ({ target }) => target !== field && draft.behind && this.catchUp());
    this.panel.onkeydown = (event) => {
      const undoes = event.key === "z" && (event.ctrlKey || event.metaKey);
      if (undoes && draft.justOpened && draft.asides.length) {
        event.preventDefault();
        this.restore();
      }
    };
    addEventListener("beforeunload", (event) => {
      if (draft.edited || draft.asides.length) event.preventDefault();
    });
  }

  private edited(): void {
    this.statusLines.withdrawFault();
    if (this.draft.edited) this.showDraft();
    else this.catchUp();
  }

  private showDraft(): void {
    this.statusLines.showDraft(this.draft);
    this.views.show({ shown: this.shown, edited: this.draft.edited });
  }

  /** Acts on the scene go one at a time, so that each starts from what the last one left. */
  private inTurn<T>(act: () => Promise<T>): Promise<T> {
    const result = this.lastAct.then(act);
    this.lastAct = result.catch(() => undefined);
    return result;
  }

  private catchUp(side?: keyof Conflict): void {
    this.draft.catchUp(side);
    this.showDraft();
  }

  private settle(side: keyof Conflict): void {
    this.catchUp(side);
    this.statusLines.say(this.draft.edited ? "Apply gives the room this text." : "");
  }

  private restore(): void {
    this.draft.restore();
    this.views.forget();
    this.statusLines.say("");
    this.showDraft();
  }

  /** Text never changes under a hand that is typing; the merge then waits for the next act. */
  private receive({ yaml, revision }: Reply): void {
    if (yaml === undefined) return;
    this.draft.receive({ text: yaml, revision });
    const typing = this.draft.edited && document.activeElement === this.field;
    if (!typing || !this.draft.behind) this.draft.catchUp();
    this.showDraft();
  }

  /** A reply that comes after the user has gone to another room says nothing of that one. */
  private async request(message: RoomRequest): Promise<Reply> {
    const { room } = this.draft;
    const reply = await this.host.request({ room, ...message });
    return room === this.draft.room ? reply : { ok: false, message: "" };
  }

  private async fetchSource(with_assets?: boolean): Promise<Reply> {
    const reply = await this.request({ type: "source", with_assets });
    if (reply.ok) void this.fetchFiles(reply);
    if (!reply.ok && reply.message) this.statusLines.say(reply.message, "fault");
    this.receive(reply);
    return reply;
  }

  /** The preview cannot decode the scene's files, so it gets them decoded whenever they change. */
  private async fetchFiles({ assets = [], revision }: Reply): Promise<void> {
    const { preview } = this.views;
    // The points of a show's texts are among them, and are not listed.
    const files = JSON.stringify([
      assets.map(({ name, hash }) => [name, hash]),
      this.welcome?.show && revision,
    ]);
    if (files === this.previewFiles || preview.obstacle) return;
    this.previewFiles = files;
    const { ok, engine_scene } = await this.request({ type: "source", with_engine: true });
    if (ok) preview.useFiles(engine_scene?.slice() ?? new Uint8Array());
    else this.previewFiles = "";
  }

  private async send(message: RoomRequest, success: string): Promise<Reply> {
    const reply = await this.request(message);
    this.statusLines.report(reply, success);
    if (message.source === this.code.text) this.code.mark(reply.line ?? 0, reply.column ?? 0);
    return reply;
  }

  private set(key: string, value: string): Promise<boolean> {
    const change: RoomRequest = {
      type: "change",
      room: this.draft.room,
      settings: [{ key, value }],
    };
    return this.inTurn(async () => {
      const reply = await this.send(change, `${key} is now ${value}.`);
      if (reply.ok && change.room === this.draft.room) this.receive(reply);
      return reply.ok;
    });
  }

  private get scene(): string {
    return this.welcome?.sceneInfo.scene || "scene";
  }

  /** The scene's name comes from its text or, failing that, from the file's. */
  private get upload(): { source: string; file: string; assets: Asset[] } {
    const source = this.code.text;
    const assets = (this.newFiles.size ? spritesAndSong(source) : []).flatMap((name) => {
      const data = this.newFiles.get(name.slice(name.lastIndexOf("/") + 1));
      return data ? [{ name, data }] : [];
    });
    return { source, file: `${this.scene}.yaml`, assets };
  }

  private async apply(): Promise<void> {
    const { draft } = this;
    if (standsForCode(this.code.text)) {
      const why = "this text lacks the scene's C code. To do without that, delete its first line.";
      return this.statusLines.say(`Not applied: ${why}`, "fault");
    }
    let success = "Applied for everyone.";
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      if (draft.behind) success = "Applied for everyone, with the changes made meanwhile.";
      this.catchUp();
      if (draft.conflicts.length)
        return this.statusLines.say("Not applied: choose first.", "fault");
      const { upload } = this;
      // Without a revision the text would replace a scene that was never seen here.
      const revision = draft.base.revision ?? 0;
      const reply = await this.send({ type: "change", ...upload, revision }, success);
      if (!reply.ok && !reply.conflict) return;
      if (reply.ok) draft.applied(upload.source);
      if (reply.ok) this.newFiles.clear();
      draft.receive({ text: reply.yaml ?? "", revision: reply.revision });
      if (reply.ok) return this.catchUp();
    }
  }

  /** Brings the text up to date, and gives the assets that it needs; or undefined on failure. */
  private async gather(): Promise<Asset[] | undefined> {
    const { ok, assets = [] } = await this.fetchSource(true);
    this.catchUp();
    if (ok) return usesAssets(this.code.text) ? assets : [];
  }

  private async create(what: Omit<RoomRequest, "type"> & { room: string }): Promise<void> {
    const reply = await this.send({ type: "create", ...what }, `Opened the room ${what.room}.`);
    if (!reply.ok) return;
    this.newFiles.clear();
    if (typeof what.source === "string") this.draft.applied(what.source);
    this.host.goTo((this.created = what.room));
  }

  private async askToFork(): Promise<void> {
    const room = await ask({
      title: "Name the new room",
      body: "Up to 64 small letters, digits, hyphens and underscores.",
      field: { value: roomNameFrom(this.scene), pattern: "[a-z0-9][a-z0-9_\\-]{0,63}" },
      accept: "Open room",
      decline: "Cancel",
    });
    if (!room) return;
    await this.inTurn(async () => {
      const held = await this.gather();
      if (!held) return;
      const { upload } = this;
      const kept = held
        .map((asset) => ({ ...asset, data: held.find(({ hash }) => hash === asset.hash)?.data }))
        .filter((asset) => !upload.assets.some(({ name }) => name === asset.name));
      const assets = upload.assets.length ? [...kept, ...upload.assets] : held;
      await this.create({ room, ...upload, assets });
    });
  }

  /** Without a connection the text is still worth saving, and the fault stays on show. */
  private async save(): Promise<void> {
    const assets = await this.gather();
    const name = download(this.scene, this.code.text, assets ?? []);
    if (!assets) return;
    const extras = assets.length ? `, with ${counted(assets.length, "file")}` : "";
    this.statusLines.say(`Saved ${name}${extras}.`);
  }

  private async openAll(files: File[]): Promise<void> {
    const pictures = files.filter(({ name }) => PICTURE_NAMES.test(name));
    const songs = files.filter(({ name }) => SONG_NAMES.test(name));
    const scene = files.find((file) => !pictures.includes(file) && !songs.includes(file));
    if (songs.length && !/\.ya?ml$/i.test(scene?.name ?? "")) {
      throw new Error("Give a song by itself, or with the .yaml that names it.");
    }
    if (scene) this.newFiles.clear();
    for (const file of [...pictures, ...songs])
      this.newFiles.set(file.name, (await openFile(file)).bytes);
    const isSprite = ({ name }: File) =>
      this.upload.assets.some(({ data }) => data === this.newFiles.get(name));
    if (!scene && pictures.some(isSprite)) await this.apply();
    else await this.open(scene ?? files[0]);
  }

  /** A scene file goes into the editor. Anything else opens a room, so that none is overwritten. */
  private async open(file: File): Promise<void> {
    const { kind, stem, bytes } = await openFile(file);
    const room = roomNameFrom(stem);
    if (kind === "yaml") {
      this.draft.open(decodeText(bytes));
      this.views.forget();
      (this.field.offsetParent ? this.field : find("blocks")).focus();
      this.showDraft();
      this.statusLines.say(`Opened ${file.name}. Apply it here, or give it a new room.`);
    } else if (kind === "import") {
      const assets = [...this.newFiles].map(([name, data]) => ({ name, data }));
      await this.create({ room, source: bytes, file: file.name, assets });
    } else if (this.welcome?.features.includes("picture")) {
      const reply = await this.send({ type: "picture", picture: bytes }, `Showing ${file.name}.`);
      if (reply.ok) this.receive(reply);
    } else {
      await this.create({ room, scene: "photo", picture: bytes });
    }
  }

  private async closeRoom(): Promise<void> {
    const answer = await ask({
      title: `Close ${this.draft.room}?`,
      body: "Everyone in it is sent out, and its particles and scene are gone.",
      accept: "Close room",
      decline: "Cancel",
    });
    if (answer !== undefined) await this.send({ type: "close" }, "");
  }
}
