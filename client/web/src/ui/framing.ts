// How much of the scene is on the screen. A phone is filled with it, above the dock, and a slider
// chooses which part; other screens show it whole. The user may ask for either.

import { WHOLE } from "../draw/camera";
import { clamp } from "../draw/model";
import type { Viewport } from "../draw/viewport";
import { find } from "./dom";

/** A screen is upright when its height is more than so many widths. */
const UPRIGHT = 1.2;
/** A touch screen on its side is filled only if this much of the scene stays in sight. */
const LEAST_SEEN = 0.78;

/** There the ground rises by only this much of the dock, since the top of the sky pays for it. */
const SIDEWAYS_RISE = 0.6;

export class Framing {
  filled = false;

  private readonly slider = find<HTMLInputElement>("pan");
  private readonly dock = find("dock");
  private chosen?: boolean;
  private place: "lobby" | "room" | "screen" = "room";

  constructor(
    private readonly viewport: Viewport,
    private readonly changed: () => void,
  ) {
    this.slider.oninput = () => this.update();
    this.slider.onpointerup = () => viewport.host.focus();
    const sizes = new ResizeObserver(() => this.update());
    for (const element of [viewport.host, this.dock]) sizes.observe(element);
  }

  /** The lobby's background is always filled, and a projector's screen only when asked. */
  moveTo(place: Framing["place"]): void {
    this.place = place;
    this.slider.valueAsNumber = 0.5;
    this.update();
  }

  toggle(): void {
    this.chosen = !this.filled;
    this.update();
  }

  /** Drags the scene to the right by so many CSS pixels. */
  drag(pixels: number): void {
    const unseen = this.viewport.host.clientWidth * (1 / this.seen - 1);
    if (this.slider.hidden) return;
    this.slider.valueAsNumber = clamp(this.slider.valueAsNumber - pixels / unseen, 0, 1);
    this.update();
  }

  /** Also for when the scene has changed. */
  update(): void {
    const { viewport, slider, place } = this;
    const { clientWidth: width, clientHeight: height } = viewport.host;
    const scene = viewport.camera?.sceneInfo ?? { width, height };
    const narrower = (width / height) * (scene.height / scene.width);
    // A panel may leave a wide window's sky upright, and whoever edits a scene needs all of it.
    const upright = height > UPRIGHT * innerWidth && narrower < 1;
    const nearlyFits = Math.min(narrower, 1 / narrower) >= LEAST_SEEN;
    const byItself = upright || (nearlyFits && matchMedia("(pointer: coarse)").matches);
    this.filled = place === "lobby" || (this.chosen ?? (place === "room" && byItself));
    const docked = this.dock.offsetParent ? height - this.dock.getBoundingClientRect().top : 0;
    const covered = upright ? docked : docked * SIDEWAYS_RISE;
    viewport.setFit(this.filled ? { filled: true, pan: slider.valueAsNumber, covered } : WHOLE);
    slider.hidden = !!viewport.camera?.is3d || this.seen > 0.95;
    slider.style.setProperty("--seen", `${100 * this.seen}%`);
    this.changed();
  }

  /** The share of the scene's width that is on the screen. */
  private get seen(): number {
    return this.viewport.camera?.seenWidth ?? 1;
  }
}
