// The admin's panel: settings, the scene's YAML, files in and out, and control of the room.

import type { Player } from "../draw/model";
import type { AdminRequest, Reply, Welcome } from "../net/messages";
import { Code } from "./code";
import { find, make, setText } from "./dom";
import { ask } from "./notices";
import { showSettings } from "./settings";

const MIB = 1024 * 1024;
const PICTURE = { names: /\.(png|jpe?g)$/i, most: 32 * MIB };
const SCENE = { names: /\.(ya?ml|pex|plist)$/i, most: MIB };

export interface EditorHost {
  request(message: AdminRequest): Promise<Reply>;
  goTo(room: string): void;
}

/** A room's name from any text, with an ending that keeps it from clashing. */
function roomNameFrom(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? ["room"];
  return `${words.join("-").slice(0, 40)}-${Math.random().toString(36).slice(2, 6)}`;
}

export class Editor {
  private readonly panel = find("editor");
  private readonly code = new Code(find("yaml"), find("code-lines"));
  private welcome?: Welcome;
  private playersShown = "";

  constructor(private readonly host: EditorHost) {
    const picker = find<HTMLInputElement>("file");
    const clicks: Record<string, () => unknown> = {
      apply: () => this.apply(),
      fork: () => this.fork(),
      download: () => this.download(),
      open: () => picker.click(),
      pause: () => this.send({ type: "pause", paused: !this.welcome?.paused }, ""),
      clear: () => this.send({ type: "clear" }, "Cleared."),
      "close-room": () => this.closeRoom(),
      "hide-editor": () => this.show(false),
    };
    for (const [id, act] of Object.entries(clicks)) find(id).onclick = act;
    picker.onchange = () => {
      if (picker.files?.length) void this.take(picker.files[0]);
      picker.value = "";
    };
    this.panel.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void this.apply();
    };
    addEventListener("beforeunload", (event) => this.code.edited && event.preventDefault());
  }

  get shown(): boolean {
    return !this.panel.hidden;
  }

  show(shown: boolean): void {
    this.panel.hidden = !shown;
    document.body.classList.toggle("editing", shown);
    if (shown) void this.fetchSource();
  }

  enter(welcome: Welcome): void {
    this.welcome = welcome;
    setText(find("pause"), welcome.paused ? "Resume" : "Pause");
    this.showSettings();
    this.show(this.shown && welcome.role === "admin");
  }

  showPlayers(players: Player[]): void {
    const others = players.filter(({ id }) => id !== this.welcome?.id).sort((a, b) => a.id - b.id);
    const state = JSON.stringify(others.map(({ id, name }) => [id, name]));
    if (state === this.playersShown) return;
    this.playersShown = state;
    const buttons = others.map(({ id, name }) => {
      const onclick = () => this.send({ type: "kick", player: id }, `Removed ${name}.`);
      return make("button", { onclick }, `Remove ${name || `player ${id}`}`);
    });
    find("players").replaceChildren(...buttons);
  }

  /** A scene file goes into the editor. Anything else opens a room, so that none is overwritten. */
  async take(file: File): Promise<void> {
    this.show(true);
    const kind = [PICTURE, SCENE].find(({ names }) => names.test(file.name));
    if (!kind) return this.report(`${file.name} is no .yaml, .pex, .plist, .png or .jpg.`, "fault");
    if (file.size > kind.most) {
      return this.report(`${file.name} is larger than ${kind.most / MIB} MiB.`, "fault");
    }
    if (/\.ya?ml$/i.test(file.name)) {
      this.code.draft(await file.text());
      return this.report(`Opened ${file.name}. Apply it here, or give it a new room.`, "");
    }
    const bytes = new Uint8Array(await file.arrayBuffer());
    const room = roomNameFrom(file.name.replace(kind.names, ""));
    if (kind === SCENE) {
      await this.create({ room, source: bytes, file: file.name });
    } else if (this.welcome?.stage.settings.some(({ name }) => name === "image")) {
      await this.send({ type: "picture", picture: bytes }, `Showing ${file.name}.`);
    } else {
      await this.create({ room, scene: "photo", picture: bytes });
    }
  }

  private showSettings(): void {
    showSettings(find("settings"), this.welcome?.stage.settings ?? [], (key, value) => {
      const change: AdminRequest = { type: "change", settings: [{ key, value }] };
      void this.send(change, `${key} is now ${value}.`).then((r) => r.ok || this.showSettings());
    });
  }

  private async fetchSource(): Promise<void> {
    const reply = await this.host.request({ type: "source" });
    if (reply.ok) this.code.follow(reply.yaml ?? "");
    else this.report(reply.message ?? "", "fault");
  }

  private report(text: string, tone: "" | "warning" | "fault"): void {
    setText(find("verdict"), text);
    find("verdict").className = tone;
  }

  private async send(message: AdminRequest, success: string): Promise<Reply> {
    const reply = await this.host.request(message);
    const warnings = reply.warnings ?? [];
    if (reply.ok) this.report([success, ...warnings].join("\n"), warnings.length ? "warning" : "");
    else this.report(reply.message ?? "The server refused.", "fault");
    if (message.source === this.code.text) this.code.mark(reply.line ?? 0, reply.column ?? 0);
    return reply;
  }

  /** The scene's name comes from its text or, failing that, from the file's. */
  private get upload(): { source: string; file: string } {
    return { source: this.code.text, file: `${this.welcome?.stage.scene ?? "scene"}.yaml` };
  }

  private async apply(): Promise<void> {
    const { upload } = this;
    const reply = await this.send({ type: "change", ...upload }, "Applied for everyone.");
    if (reply.ok) this.code.follow(upload.source);
  }

  private async create(what: Omit<AdminRequest, "type"> & { room: string }): Promise<boolean> {
    const reply = await this.send({ type: "create", ...what }, `Opened the room ${what.room}.`);
    if (reply.ok) this.host.goTo(what.room);
    return reply.ok;
  }

  private async fork(): Promise<void> {
    const room = await ask({
      title: "Name the new room",
      body: "Up to 64 small letters, digits, hyphens and underscores.",
      field: {
        value: roomNameFrom(this.welcome?.stage.scene ?? ""),
        pattern: "[a-z0-9][a-z0-9_\\-]{0,63}",
      },
      accept: "Open room",
      decline: "Cancel",
    });
    const { upload } = this;
    if (room && (await this.create({ room, ...upload }))) this.code.follow(upload.source);
  }

  private download(): void {
    const { source, file } = this.upload;
    const href = URL.createObjectURL(new Blob([source], { type: "application/yaml" }));
    make("a", { href, download: file }).click();
    URL.revokeObjectURL(href);
  }

  private async closeRoom(): Promise<void> {
    const answer = await ask({
      title: `Close ${this.welcome?.room}?`,
      body: "Everyone in it is sent out, and its particles and scene are gone.",
      accept: "Close room",
      decline: "Cancel",
    });
    if (answer !== undefined) await this.send({ type: "close" }, "");
  }
}
