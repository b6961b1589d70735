// The admin's panel for a show: its clock, firing by hand, the timeline and the chosen cue.

import type { ShowStatus } from "../draw/model";
import { openFile } from "../editor/files";
import { decodeSong } from "../music/song";
import { hasShells, type Cue, type Reply, type RoomRequest, type Welcome } from "../net/messages";
import { find, setText } from "../ui/dom";
import { ask, Verdict } from "../ui/notices";
import { keysOf, type CueKeys } from "./cue_edits";
import { CueList } from "./cue_list";
import { formatTime } from "./time_text";
import { Timeline, type Mark } from "./timeline";
import { Waveform } from "./waveform";

const PLAIN_MARK = "#e8c690";

export interface ShowPanelHost {
  request(message: RoomRequest): Promise<Reply>;
  download(): Promise<void>;
  hidden(): void;
}

/** A cue's mark has the first colour that its words name. */
function markOf(cue: Cue, colors: Map<string, string>, width: number): Mark {
  const words = `${cue.color ?? ""} ${cue.shell ?? ""}`.toLowerCase().split(/[\s&]+/);
  return {
    at: cue.at,
    row: cue.x === undefined ? 0.5 : cue.x / width,
    color: words.map((word) => colors.get(word)).find(Boolean) ?? PLAIN_MARK,
    label: (cue.text || cue.picture || cue.shell || "A shell by chance").slice(0, 60),
    named: !!(cue.text || cue.picture),
  };
}

export class ShowPanel {
  private readonly panel = find("show");
  private readonly words = find<HTMLInputElement>("fire-words");
  private readonly form = find<HTMLFormElement>("cue-form");
  private readonly verdict = new Verdict(find("show-verdict"));
  private readonly list: CueList;
  private readonly timeline: Timeline;
  private welcome?: Welcome;
  private song?: AudioBuffer;
  private status?: ShowStatus;
  /** The cues that the timeline's marks stand for, and the one that the form was filled from. */
  private marked: Cue[] = [];
  private inForm?: Cue;
  private nextSeek?: number;
  private seeking = false;

  constructor(private readonly host: ShowPanelHost) {
    this.list = new CueList({
      request: (message) => host.request(message),
      settled: () => this.showCues(),
      report: (reply, success = "") => this.verdict.report(reply, success),
    });
    this.timeline = new Timeline({
      seek: (time) => void this.seek(time),
      select: (cue) => this.select(cue === undefined ? undefined : this.marked[cue]),
      move: (cue, at) => void this.list.change(this.marked[cue], { at: formatTime(at, 3) }),
      add: (at, row) => this.add(at, row),
      remove: (cue) => void this.list.remove(this.marked[cue]),
    });
    this.bindControls();
  }

  get shown(): boolean {
    return !this.panel.hidden;
  }

  show(shown: boolean): void {
    const hadFocus = this.panel.contains(document.activeElement);
    this.panel.hidden = !(shown && hasShells(this.welcome));
    document.body.classList.toggle("running-show", this.shown);
    if (this.shown && this.welcome) void this.list.enter(this.welcome);
    else if (hadFocus) this.host.hidden();
  }

  enter(welcome: Welcome): void {
    if (welcome.room !== this.welcome?.room) this.verdict.say("");
    this.welcome = welcome;
    find("transport").hidden = find("timeline-playhead").hidden = !welcome.show;
    this.show(this.shown && welcome.role === "admin");
  }

  showStatus(status?: ShowStatus): void {
    this.status = status;
    if (!this.shown || !status) return;
    const length = formatTime(this.welcome?.show?.length ?? 0);
    setText(find("show-play"), this.runs ? "Stop" : "Play");
    setText(find("show-time"), `${formatTime(status.time, 1, true)} / ${length}`);
    if (!this.seeking) this.timeline.showTime(status.time);
  }

  /** Going through its samples takes a while, so that waits until the panel is open. */
  showSong(song: AudioBuffer | undefined): void {
    if (song === this.song || (song && !this.shown)) return;
    this.song = song;
    this.timeline.showWaveform(song && new Waveform(song));
  }

  /** It is decoded first, so that what cannot be played is not uploaded. */
  async takeSong(file: File): Promise<void> {
    const room = this.welcome?.room;
    this.show(true);
    this.verdict.say(`Reading and uploading ${file.name}…`, "warning");
    try {
      const { kind, bytes } = await openFile(file);
      if (kind !== "song") throw new Error(`${file.name} is not a song.`);
      const { duration } = await decodeSong(file, file.name);
      // In a scene a leading "$" names a setting.
      const name = file.name.replace(/^\$/, "_");
      if (room === this.welcome?.room) await this.list.setSong(name, bytes, duration);
    } catch (problem) {
      this.verdict.say((problem as Error).message, "fault");
    }
  }

  private get runs(): boolean {
    return this.status?.state === "running" || this.status?.state === "waiting";
  }

  private bindControls(): void {
    const { list, timeline } = this;
    const picker = find<HTMLInputElement>("song-file");
    const clicks: Record<string, () => unknown> = {
      "show-play": () => this.send({ type: this.runs ? "stop" : "start" }),
      "show-rewind": () => this.seek(0),
      "show-schedule": () => this.schedule(),
      "add-cue": () => this.add(Math.max(Number(this.status?.time.toFixed(1) ?? 0), 0)),
      "remove-cue": () => list.selected && list.remove(list.selected),
      "choose-song": () => picker.click(),
      "undo-cue": () => list.undo(),
      "zoom-in": () => timeline.zoom(2),
      "zoom-out": () => timeline.zoom(1 / 2),
      "download-show": () => this.host.download(),
      "hide-show": () => this.show(false),
    };
    for (const [id, act] of Object.entries(clicks)) find(id).onclick = act;
    picker.onchange = () => {
      if (picker.files?.length) void this.takeSong(picker.files[0]);
      picker.value = "";
    };
    find<HTMLFormElement>("fire-form").onsubmit = (event) => {
      event.preventDefault();
      const key = event.submitter?.id === "fire-text" ? "text" : "shell";
      void this.send({ type: "fire", [key]: this.words.value });
    };
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.applyForm();
    };
  }

  private async send(message: RoomRequest): Promise<void> {
    this.verdict.report(await this.host.request(message), "");
  }

  /** One is under way at a time, and of those asked for meanwhile only the last follows it. */
  private async seek(time: number): Promise<void> {
    this.nextSeek = time;
    if (this.seeking || !this.welcome?.show) return;
    this.seeking = true;
    while (this.nextSeek !== undefined) {
      [time, this.nextSeek] = [this.nextSeek, undefined];
      await this.send({ type: "seek", time });
    }
    this.seeking = false;
  }

  private async schedule(): Promise<void> {
    const soon = new Date(Date.now() + 5 * 60_000);
    const local = new Date(+soon - soon.getTimezoneOffset() * 60_000).toISOString();
    const answer = await ask({
      title: "Start the show at",
      body: "In your own time zone. Until then, guests see a countdown.",
      field: { type: "datetime-local", step: "1", value: `${local.slice(0, 16)}:00` },
      accept: "Count down",
      decline: "Cancel",
    });
    if (answer) await this.send({ type: "start", at: +new Date(answer) / 1000 });
  }

  private add(at: number, row?: number): void {
    const width = this.welcome?.sceneInfo.width ?? 0;
    const x = row === undefined ? "" : String(Math.round(width * row));
    void this.list.add(at, { at: formatTime(at, 3), shell: this.words.value.trim() || "Peony", x });
  }

  private showCues(): void {
    const { list, welcome } = this;
    if (!welcome) return;
    const colors = new Map<string, string>();
    for (const { name, colors: [rgb] = [] } of welcome.shells ?? []) {
      if (rgb) colors.set(name.toLowerCase(), `rgb(${rgb.slice(0, 3).join()})`);
    }
    this.marked = list.cues;
    const marks = list.cues.map((cue) => markOf(cue, colors, welcome.sceneInfo.width));
    this.timeline.show(marks, welcome.show?.length ?? 0, !welcome.show?.repeat);
    find<HTMLButtonElement>("undo-cue").disabled = !list.canUndo;
    this.select(list.selected);
  }

  private get fields(): (HTMLInputElement & { name: keyof CueKeys })[] {
    return [...this.form.querySelectorAll<HTMLInputElement & { name: keyof CueKeys }>("input")];
  }

  /** What has been typed for a cue stays while that cue does, as after a refusal. */
  private select(cue: Cue | undefined): void {
    this.list.selected = cue;
    this.timeline.select(cue && this.marked.indexOf(cue));
    this.form.hidden = !cue;
    find("timeline-help").hidden = !!cue;
    if (cue && cue !== this.inForm) {
      for (const field of this.fields) field.value = keysOf(cue)[field.name];
    }
    this.inForm = cue;
  }

  /** Only what was changed is written, so a key that follows a setting goes on doing so. */
  private applyForm(): void {
    const cue = this.inForm;
    if (!cue) return;
    const changed = this.fields.filter(({ name, value }) => value !== keysOf(cue)[name]);
    const keys = Object.fromEntries(changed.map(({ name, value }) => [name, value.trim()]));
    if (changed.length) void this.list.change(cue, keys);
  }
}
