// All that is on the page in a room: the picture, its controls, the tools and the admin's panels.

import { options } from "./site/address";
import { playerColor } from "./draw/cursors";
import { clamp, type Frame, type SceneInfo, type Vec } from "./draw/model";
import type { Viewport } from "./draw/viewport";
import type { Editor } from "./editor/editor";
import { MusicPlayer } from "./music/player";
import { Song } from "./music/song";
import { hasShells, type Role, type RoomRequest, type Status, type Welcome } from "./net/messages";
import type { Session } from "./net/session";
import { GuestPanel } from "./party/guest_panel";
import { Projector } from "./party/projector";
import type { Preview } from "./preview/preview";
import { showCountdown } from "./show/countdown";
import type { ShowPanel } from "./show/show_panel";
import { SoundOutput } from "./sound/output";
import { Actions, type Action } from "./ui/actions";
import { Controls } from "./ui/controls";
import { Toolbar } from "./ui/toolbar";
import { find, setText } from "./ui/dom";
import { Figures } from "./ui/figures";
import { Framing } from "./ui/framing";
import { digitOf, isTaken } from "./ui/keys";
import { copyLink } from "./ui/notices";

const IDLE_MS = { fullScreen: 2500, projector: 8000 };
const PROJECTOR_ACTIONS = ["sound", "fill", "full", "reset"];

export interface RoomHost {
  /** Undefined is the lobby. */
  goTo(room?: string): void;
  share(): void;
  toast(text: string): void;
  /** Resolves to whether the user gave a token, which the next `welcome` is the answer to. */
  askForRole(role: Role): Promise<boolean>;
}

export class Room {
  private readonly panel = find("room");
  private readonly framing: Framing;
  private readonly controls: Controls;
  private readonly toolbar: Toolbar;
  /** These two come once the user is an admin. */
  private editor?: Editor;
  private showPanel?: ShowPanel;
  private editorsLoaded?: Promise<void>;
  private readonly guests: GuestPanel;
  private readonly projector?: Projector;
  private readonly figures: Figures;
  private readonly actions: Actions;
  private readonly sound = new SoundOutput();
  private readonly music = new MusicPlayer();
  private readonly song = new Song({
    token: () => this.session.token,
    changed: () => this.connectMusic(),
    failed: (message) => this.host.toast(message),
  });
  private tool?: string;
  private status: Status = {};
  private down = false;
  private frame?: Frame;
  private name?: string;
  /** What to do in an admin's panel on the next `welcome`, if that is an admin's. */
  private onceAdmin?: () => void;
  private lastMs = 0;
  private touchedMs = 0;

  constructor(
    private readonly session: Session,
    private readonly viewport: Viewport,
    private readonly host: RoomHost,
  ) {
    const request = (message: RoomRequest) => session.request(message);
    const hidden = () => viewport.host.focus();
    this.framing = new Framing(viewport, () => this.actions.refresh());
    this.controls = new Controls(
      viewport,
      (at, down) => this.point(at, down),
      (pixels) => this.framing.drag(pixels),
    );
    this.toolbar = new Toolbar((tool) => this.takeTool(tool));
    this.guests = new GuestPanel({ request, copy: copyLink, hidden });
    if (options().screen) this.projector = new Projector(request, (text) => host.toast(text));
    this.figures = new Figures(session, viewport);
    this.actions = new Actions(
      this.listActions().filter(({ id }) => !this.projector || PROJECTOR_ACTIONS.includes(id)),
    );
    this.actions.refresh();
    this.sound.listen(() => {
      find("sound-prompt").hidden = !this.sound.blocked;
      this.connectMusic();
      this.actions.refresh();
    });
    for (const type of ["fullscreenchange", "click"]) {
      document.addEventListener(type, () => this.actions.refresh());
    }
    for (const type of ["pointermove", "pointerdown", "keydown"]) {
      addEventListener(type, ({ timeStamp }) => (this.touchedMs = timeStamp));
    }
    addEventListener("keydown", (event) => this.press(event));
    // A button that kept the focus after a click would take the space bar from the tool.
    this.panel.onmousedown = (event) => {
      if (!(event.target as Element).closest("button")) return;
      event.preventDefault();
      viewport.host.focus();
    };
    find("unlock").onclick = () => host.askForRole("play");
    if (this.projector) viewport.host.ondblclick = () => this.toggleFullScreen();
    else this.acceptDrops();
  }

  /** Without a name, the picture goes on as the lobby's background. */
  show(name: string | undefined): void {
    this.panel.hidden = this.viewport.host.inert = !name;
    this.framing.moveTo(this.projector ? "screen" : name ? "room" : "lobby");
    setText(find("room-name"), name ?? "");
    if (name !== this.name) {
      this.frame = this.onceAdmin = undefined;
      this.song.enter(undefined);
      setText(find("description"), "");
    }
    this.name = name;
    this.sound.setInRoom(!!name);
    if (!name) this.leave();
    // In a frame, the keyboard belongs to the page around it until the user comes here.
    else if (self === top || document.hasFocus()) this.viewport.host.focus();
  }

  leave(): void {
    this.editor?.show(false);
    this.showPanel?.show(false);
    this.guests.show(false);
    this.actions.refresh();
    this.controls.releaseAll();
    this.viewport.own = undefined;
  }

  enter(welcome: Welcome): void {
    const { description, scene } = welcome.sceneInfo;
    this.frame = undefined;
    if (!this.preview) this.showScene(welcome.sceneInfo);
    if (this.viewport.own?.id !== welcome.id) this.viewport.own = undefined;
    setText(find("description"), description || scene);
    if (welcome.room !== this.name) return;
    this.offerTools();
    this.guests.enter(welcome.id, welcome.room, this.isAdmin);
    this.panel.classList.toggle("admin", this.isAdmin);
    this.editor?.enter(welcome);
    this.showPanel?.enter(welcome);
    this.song.enter(welcome);
    if (this.isAdmin && !this.projector) void this.asAdmin(this.onceAdmin);
    this.onceAdmin = undefined;
    this.actions.refresh();
  }

  /** Follows each `enter`, and comes again with every change. */
  showStatus(status: Status): void {
    const { id = 0 } = this.session.welcome ?? {};
    this.status = status;
    this.viewport.namesHidden = !!status.names_hidden;
    find("swatch").style.background = playerColor({ id, color: status.color });
    this.toolbar.showStatus(status);
    this.guests.showStatus(status);
    this.projector?.refresh();
  }

  reconnected(): void {
    this.editor?.reconnected();
  }

  /** Once for each refresh of the display. */
  draw(nowMs: number): void {
    const { preview, session, viewport } = this;
    const { welcome } = session;
    const frame = session.takeFrame();
    const shown = preview ? preview.takeFrame(nowMs) : frame;
    if (shown && welcome) {
      viewport.setFrame(shown, nowMs);
      this.sound.play(shown, preview?.sceneInfo ?? welcome.sceneInfo);
    }
    if (frame && welcome) {
      this.frame = frame;
      this.music.follow(frame, preview ? 0 : viewport.offset(nowMs), nowMs, welcome);
    }
    if (this.sound.on || this.showPanel?.shown) this.song.want();
    showCountdown(this.frame?.show);
    this.showPanel?.showStatus(this.frame?.show);
    this.showPanel?.showSong(this.song.samples);
    const facts = [
      `${this.frame?.viewers || 1} here`,
      welcome?.paused && "paused",
      this.status.locked && "locked",
    ];
    setText(find("presence"), facts.filter(Boolean).join(" · "));
    this.controls.advance(Math.min(nowMs - this.lastMs, 100) / 1000);
    this.lastMs = nowMs;
    this.figures.update(nowMs, this.frame, this.viewport.draw(nowMs));
    this.editor?.views.blocks.followCamera();
    const fades = this.projector ?? document.fullscreenElement;
    const idleMs = this.projector ? IDLE_MS.projector : IDLE_MS.fullScreen;
    document.body.classList.toggle("idle", !!fades && nowMs - this.touchedMs > idleMs);
  }

  private get isAdmin(): boolean {
    return this.session.welcome?.role === "admin";
  }

  /** The editor's, while the sky shows that in place of the room. */
  private get preview(): Preview | undefined {
    const preview = this.editor?.views.preview;
    return preview?.sceneInfo && preview;
  }

  private loadEditors(): Promise<void> {
    return (this.editorsLoaded ??= import("./admin").then(
      (admin) => this.makeEditors(admin),
      () => {
        this.editorsLoaded = undefined;
        this.host.toast("The editor did not load. Reload the page to try again.");
      },
    ));
  }

  private makeEditors({ Editor, ShowPanel }: typeof import("./admin")): void {
    const { session, viewport } = this;
    const request = (message: RoomRequest) => session.request(message);
    const hidden = () => viewport.host.focus();
    const editor = new Editor({
      viewport,
      request,
      showTime: () => (this.frame?.show?.state === "running" ? this.frame.show.time : undefined),
      skyChanged: () => this.changeSky(),
      goTo: (room) => this.host.goTo(room),
      takeSong: (file) => this.takeSong(file),
      hidden,
    });
    this.editor = editor;
    this.showPanel = new ShowPanel({ request, download: () => editor.download(), hidden });
    if (!session.welcome || session.welcome.room !== this.name) return;
    editor.enter(session.welcome);
    this.showPanel.enter(session.welcome);
  }

  private showScene(sceneInfo: SceneInfo): void {
    this.viewport.setSceneInfo(sceneInfo);
    this.framing.update();
  }

  private offerTools(): void {
    const { welcome } = this.session;
    if (!welcome || this.projector) return;
    const { scene } = welcome.sceneInfo;
    this.toolbar.enter({
      ...welcome,
      sceneInfo: { ...(this.preview?.sceneInfo ?? welcome.sceneInfo), scene },
    });
  }

  /** Between the room and the preview, or from one preview to the next. */
  private changeSky(): void {
    const { preview, session, frame } = this;
    if (!session.welcome) return;
    this.showScene(preview?.sceneInfo ?? session.welcome.sceneInfo);
    this.offerTools();
    // A paused room sends no other.
    if (!preview && frame && session.welcome.paused)
      this.viewport.setFrame(frame, performance.now());
  }

  private connectMusic(): void {
    this.music.use(this.sound.playing ? this.sound.music : undefined, this.song.samples);
  }

  private takeSong(file: File): void {
    if (hasShells(this.session.welcome)) void this.showPanel?.takeSong(file);
    else this.host.toast("A song needs a room with shells or a show, such as bay.");
    this.actions.refresh();
  }

  private takeTool(tool: string | undefined): void {
    if (tool !== this.tool) this.controls.releaseAll();
    this.tool = tool;
    this.controls.playing = tool !== undefined;
    this.viewport.host.classList.toggle("playing", tool !== undefined);
    if (tool === undefined) this.viewport.own = undefined;
  }

  /** A screen is seldom the scene's shape, so a press beside the scene counts as on its edge. */
  private point(at: Vec, down: boolean): void {
    if (!this.session.welcome) return;
    const { id } = this.session.welcome;
    const sceneInfo = this.preview?.sceneInfo ?? this.session.welcome.sceneInfo;
    this.viewport.own = {
      id,
      name: "",
      color: this.status.color,
      x: at[0],
      y: at[1],
      z: at[2],
      down,
    };
    const extents = [sceneInfo.width, sceneInfo.height, sceneInfo.depth];
    const [x, y, z] = at.map((value, axis) => clamp(value, 0, extents[axis] * (1 - 1e-6)));
    const pointer = { type: "pointer", x, y, z: sceneInfo.depth ? z : undefined } as const;
    const { preview, tool } = this;
    if (preview) {
      if (tool) preview.play({ at: [x, y, z], tool, down });
      else if (down && !this.down) preview.play({ at: [x, y, z], shell: this.toolbar.shell });
    } else if (tool) {
      this.session.link.send({ ...pointer, down, tool });
    } else if (down && !this.down) {
      // Others see who fired. Moves are not sent, since the room would give them to a tool.
      this.session.link.send({ ...pointer, down: false, tool: sceneInfo.tools.at(0)?.name });
      void this.fire(x, y);
    }
    this.down = down;
  }

  /** A press that comes too soon is passed over, as a tool's is. */
  private async fire(x: number, y: number): Promise<void> {
    const reply = await this.session.request({ type: "fire", shell: this.toolbar.shell, x, y });
    if (!reply.ok && reply.code !== "too_fast") this.host.toast(reply.message ?? "");
  }

  private press(event: KeyboardEvent): void {
    if (this.panel.hidden || isTaken(event) || this.actions.press(event)) return;
    if (digitOf(event)) this.toolbar.choose(digitOf(event) - 1);
  }

  private toggleEditor(): void {
    void this.asAdmin(() => {
      this.guests.show(false);
      this.editor?.show(!this.editor.shown);
    });
  }

  private toggleGuests(): void {
    void this.asAdmin(() => {
      this.editor?.show(false);
      this.guests.show(!this.guests.shown);
    });
  }

  private toggleShowPanel(): void {
    void this.asAdmin(() => this.showPanel?.show(!this.showPanel.shown));
  }

  /** Does it now, or once the user has shown the admin token and is in a room. */
  private async asAdmin(act?: () => void): Promise<void> {
    if (this.isAdmin && this.name)
      return this.loadEditors()
        .then(act)
        .then(() => this.actions.refresh());
    if (!this.isAdmin && !(await this.host.askForRole("admin"))) return;
    if (!this.name) this.host.goTo(this.session.welcome?.room);
    this.onceAdmin = act;
  }

  private toggleFullScreen(): void {
    const { fullscreenElement, documentElement } = document;
    void (fullscreenElement ? document.exitFullscreen() : documentElement.requestFullscreen());
  }

  private listActions(): Action[] {
    const { viewport, figures, framing, host, sound } = this;
    const is3d = () => !!viewport.camera?.is3d;
    const zoom = (closer: number) => () => viewport.camera?.orbit(0, 0, closer);
    // prettier-ignore
    return [
      { id: "sound", key: "M", icon: "muted", activeIcon: "sound", label: "Sound",
        run: () => sound.toggle(), active: () => sound.on },
      { id: "share", key: "C", icon: "link", label: "Copy a link", run: () => host.share() },
      { id: "guests", key: "G", icon: "people", label: "Invite and moderate guests",
        run: () => this.toggleGuests(), active: () => this.guests.shown },
      { id: "editor", key: "E", icon: "sliders", label: "Edit the scene",
        run: () => this.toggleEditor(), active: () => !!this.editor?.shown },
      { id: "show", key: "T", icon: "show", label: "Run the show",
        run: () => this.toggleShowPanel(), active: () => !!this.showPanel?.shown,
        available: () => hasShells(this.session.welcome) },
      { id: "figures", key: "I", icon: "chart", label: "Show figures",
        run: () => (figures.panel.hidden = !figures.panel.hidden),
        active: () => !figures.panel.hidden },
      { id: "fill", key: "Z", icon: "crop", label: "Fill the window",
        run: () => framing.toggle(), active: () => framing.filled },
      { id: "full", key: "F", icon: "expand", label: "Full screen",
        run: () => this.toggleFullScreen(), active: () => !!document.fullscreenElement,
        available: () => !!document.fullscreenEnabled },
      { id: "closer", key: "+", label: "Move the camera closer", run: zoom(1.15), available: is3d },
      { id: "farther", key: "-", label: "Move it away", run: zoom(1 / 1.15), available: is3d },
      { id: "reset", key: "R", label: "Put it back", run: () => viewport.camera?.reset() },
      { id: "lobby", key: "L", label: "All rooms", run: () => host.goTo() },
      { id: "keys", key: "?", icon: "keys", label: "Keys", run: () => this.actions.showKeys() },
    ];
  }

  private acceptDrops(): void {
    const overlay = find("drop");
    const holdsFiles = (event: DragEvent) => !!event.dataTransfer?.types.includes("Files");
    addEventListener("dragover", (event) => {
      if (!holdsFiles(event)) return;
      event.preventDefault();
      overlay.hidden = !this.isAdmin;
    });
    addEventListener("dragleave", () => (overlay.hidden = true));
    addEventListener("drop", (event) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      overlay.hidden = true;
      if (!files.length) return;
      event.preventDefault();
      void this.asAdmin(() => {
        this.guests.show(false);
        this.editor?.take(files);
      });
    });
  }
}
