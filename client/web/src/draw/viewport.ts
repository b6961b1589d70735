// The picture of a room: two canvases, the renderer's and one over it for the foreground and the
// cursors. It draws when told to, and knows nothing of the network.

import { Activity } from "./activity";
import { Air } from "./air";
import { Camera, WHOLE, type Fit, type Pixel } from "./camera";
import { CanvasRenderer, newContext } from "./canvas";
import { paintCursors, paintLargeNames, playerColor, type Cursor } from "./cursors";
import {
  clamp,
  type Color,
  type Frame,
  type Line,
  type Particles,
  type Player,
  type Shape,
  type SceneInfo,
  type Vec,
} from "./model";
import { anyCovers, DepthSorter } from "./depth_sort";
import { FlashGuard, UNDIMMED } from "./flash_guard";
import { Playhead } from "./playhead";
import { LEVELS, Quality, type Level } from "./quality";
import type { Renderer } from "./renderer";
import { paintLines, paintShapes, paintSky } from "./scenery";
import { SpriteSheets } from "./sprite_sheets";
import { Survey } from "./survey";
import { WaterImage } from "./water";
import { WebGlRenderer } from "./webgl";

/** A phone takes the GPU from a tab now and then; one that keeps doing so gets the canvas. */
const MOST_LOSSES = 3;
const FINEST_DENSITY = 2;
/** A canvas is never made smaller than this to save time. */
const LEAST_PIXELS = 120_000;
const NOTHING: Particles = { count: 0, axes: 2, rows: new Float32Array(0) };
/** Trails have faded below one part in a thousand after this many halvings. */
const TRAIL_HALVINGS = 12;
/** In ticks. */
const LONGEST_SHUTTER = 3;

const flickers = (shapes: Shape[]) => shapes.some((shape) => shape.flicker > 0);

/** The scene with nothing behind or before its particles. */
function withoutScenery(sceneInfo: SceneInfo): SceneInfo {
  const { look } = sceneInfo;
  const black: Color = [0, 0, 0, 255];
  const water = { ...look.water, level: 0 };
  const bare = { sky: black, horizon: black, sky_light: 0, water, backdrop: [], foreground: [] };
  return { ...sceneInfo, look: { ...look, ...bare } };
}

export interface ViewportOptions {
  /** "webgl" or "canvas" keeps to that renderer; anything else leaves it open. */
  renderer: string | null;
  /** Shows the names of those who fire, in place of pointers. */
  screen?: boolean;
  /** Draws only the particles, over whatever is behind the page. */
  transparent?: boolean;
}

export class Viewport {
  camera?: Camera;
  renderer: Renderer;
  /** No spin, flicker, trails, strobes, flashes or changes of the sky's colour. */
  reducedMotion = false;
  /** Our own pointer, which is drawn where it is now and not where the server last saw it. */
  own?: Player;
  namesHidden = false;
  /** Settles when the scene's sprites are ready. Until then their finishes are drawn. */
  spritesReady = Promise.resolve();

  private canvas = document.createElement("canvas");
  private readonly front = newContext();
  private readonly back = newContext();
  private readonly activity: Activity;
  private readonly sorter = new DepthSorter();
  private readonly sprites = new SpriteSheets();
  private readonly survey = new Survey();
  private readonly guard = new FlashGuard();
  private readonly air = new Air();
  private readonly water = new WaterImage(newContext());
  private gains = UNDIMMED;
  private playhead = new Playhead(1);
  private frame?: Frame;
  private sorted = NOTHING;
  private covers = false;
  private fit = WHOLE;
  private density = 1;
  private drawn = {
    ms: 0,
    changeMs: 0,
    offset: 0,
    lines: undefined as Line[] | undefined,
    camera: -1,
    front: "",
    fresh: true,
  };
  private frameIsNew = false;
  private losses = 0;
  private quality: Quality;
  /** When the last picture was begun, if it was at the last refresh of a visible page. */
  private timedFromMs?: number;

  constructor(
    readonly host: HTMLElement,
    private readonly options: ViewportOptions,
  ) {
    this.activity = new Activity(options.screen ? "firing" : "pointing");
    const excluded = (level: Level) => options.renderer === (level.webGl ? "canvas" : "webgl");
    this.quality = new Quality(LEVELS.filter((level) => !excluded(level)));
    this.renderer = this.openRenderer();
    document.addEventListener("visibilitychange", () => (this.timedFromMs = undefined));
    host.append(this.canvas, this.front.canvas);
    new ResizeObserver(() => this.layOut()).observe(host);
  }

  get level(): Level {
    return this.quality.level;
  }

  setSceneInfo(sceneInfo: SceneInfo): void {
    const old = this.camera;
    if (old?.sceneInfo.scene !== sceneInfo.scene) this.quality.forget();
    this.camera = new Camera(this.options.transparent ? withoutScenery(sceneInfo) : sceneInfo);
    // An edit describes the scene again, which should not throw the viewer back to the start.
    const sameCamera =
      JSON.stringify(old?.sceneInfo.look.camera) === JSON.stringify(sceneInfo.look.camera);
    if (old && sameCamera) this.camera.follow(old);
    this.playhead = new Playhead(sceneInfo.rate);
    this.frame = undefined;
    this.spritesReady = this.sprites.update(sceneInfo).then(() => void (this.drawn.fresh = true));
    this.layOut();
  }

  /** Ticks from the newest frame to the moment that is drawn. */
  offset(nowMs: number): number {
    return this.playhead.offset(nowMs);
  }

  setFrame(frame: Frame, nowMs: number): void {
    if (frame.tick !== this.frame?.tick) this.playhead.arrive(frame.tick, frame.divisor, nowMs);
    this.activity.take(frame, this.camera?.sceneInfo.rate ?? 1, nowMs);
    this.frame = frame;
    this.frameIsNew = true;
  }

  /** Its pixels are CSS pixels. */
  setFit(fit: Fit): void {
    this.fit = fit;
    this.layOut();
  }

  /** The point of the scene under a pointer event. */
  pointAt({ clientX, clientY }: { clientX: number; clientY: number }): Vec | undefined {
    const { left, top } = this.host.getBoundingClientRect();
    return this.camera?.unproject((clientX - left) * this.density, (clientY - top) * this.density);
  }

  /** Where a point of the scene is in the host, and its scale there, in CSS pixels. */
  pixelOf(point: Vec): Pixel | undefined {
    const { density } = this;
    const pixel = this.camera?.project(point);
    return pixel && { x: pixel.x / density, y: pixel.y / density, scale: pixel.scale / density };
  }

  /** Returns whether there was anything new to draw. */
  draw(nowMs: number): boolean {
    const before = this.level;
    if (this.timedFromMs !== undefined && this.frame) {
      this.quality.time(nowMs - this.timedFromMs, this.frame.total);
    }
    if (this.level.webGl !== before.webGl) this.reopen();
    else if (this.level !== before) this.layOut();
    const drew = this.paint(nowMs);
    this.timedFromMs = drew ? nowMs : undefined;
    return drew;
  }

  private paint(nowMs: number): boolean {
    const { camera, frame, drawn } = this;
    if (!camera) return false;
    const { look, rate } = camera.sceneInfo;
    const elapsed = Math.min(Math.max(nowMs - drawn.ms, 0) / 1000, 0.25);
    drawn.ms = nowMs;
    const offset = this.offset(nowMs);
    const seconds = this.reducedMotion || !frame ? 0 : (frame.tick + offset) / rate;
    if (frame) camera.spinTo(seconds);
    const moved = camera.version !== drawn.camera || drawn.fresh;
    const wasLit = this.air.isLit;
    if (this.frameIsNew || moved) this.followLight(camera);
    this.paintFront(camera, seconds, nowMs);
    const lines = frame?.lines.length ? frame.lines : undefined;
    const linesChanged = lines !== drawn.lines;
    // An empty room that stands still costs no drawing, and so no battery.
    const lively = this.sorted.count || frame?.particles.count || wasLit || flickers(look.backdrop);
    const advanced = this.frameIsNew || offset !== drawn.offset;
    if (moved || (advanced && (lively || linesChanged))) drawn.changeMs = nowMs;
    if (nowMs - drawn.changeMs > look.trails * TRAIL_HALVINGS * 1000) return false;

    const backdropChanged = moved || flickers(look.backdrop) || linesChanged;
    if (backdropChanged) this.paintBack(camera, seconds);
    const particlesChanged = this.frameIsNew || moved;
    if (particlesChanged) {
      const particles = frame?.particles ?? NOTHING;
      this.covers = anyCovers(particles, look);
      const sorts = this.covers && camera.is3d;
      this.sorted = sorts ? this.sorter.sort(particles, camera) : particles;
    }
    const trails = look.trails > 0 && !this.reducedMotion && !drawn.fresh;
    this.renderer.draw({
      camera,
      backdrop: this.back.canvas,
      backdropChanged,
      particles: this.sorted,
      particlesChanged,
      sheets: this.sprites.byMaterial,
      covers: this.covers,
      // Lines have no velocities, and their ends must stay on their particles.
      ahead: lines ? 0 : offset,
      // Streaks span the time between pictures, so that they join up into trails.
      shutter: trails ? clamp(elapsed * rate, 1, LONGEST_SHUTTER) : 1,
      thinning: 2 ** (frame?.tier ?? 0),
      fade: trails ? 0.5 ** (elapsed / look.trails) : 0,
      glow: this.level.glow ? look.glow : 0,
      gains: this.gains,
      reducedMotion: this.reducedMotion,
      air: this.survey.hasColors ? { light: this.air.seen, cell: this.survey.cell } : undefined,
      seconds,
    });
    Object.assign(drawn, { offset, lines, camera: camera.version });
    drawn.fresh = this.frameIsNew = false;
    return true;
  }

  private followLight(camera: Camera): void {
    const { survey, air, frame, reducedMotion } = this;
    const { look, rate } = camera.sceneInfo;
    const seconds = (frame?.tick ?? 0) / rate;
    survey.take(camera, this.canvas, frame, reducedMotion);
    // The gap between a welcome and its first frame has no time, and is no flash.
    if (frame) this.gains = look.allow_flashing ? UNDIMMED : this.guard.step(survey, seconds);
    // An empty sky stays as it is, and so costs nothing.
    if (!survey.hasColors) air.forget();
    else if (!frame || frame.particles.count || air.isLit || this.drawn.fresh) {
      air.draw(survey, this.gains, look, seconds, reducedMotion);
      this.water.make(survey, air, camera, this.canvas.height, reducedMotion ? 0 : seconds);
    }
    if (!frame) air.forget();
  }

  private openRenderer(): Renderer {
    const { transparent = false } = this.options;
    if (this.level.webGl) {
      try {
        const renderer = WebGlRenderer.open(this.canvas, transparent);
        const { canvas } = this;
        canvas.addEventListener("webglcontextlost", () => canvas.isConnected && this.recover());
        return renderer;
      } catch (problem) {
        console.warn("Drawing without WebGL2:", problem);
        this.giveUpWebGl();
        this.replaceCanvas();
      }
    }
    return new CanvasRenderer(this.canvas, transparent);
  }

  /** A canvas keeps its first kind of context for good. */
  private replaceCanvas(): void {
    const canvas = document.createElement("canvas");
    this.canvas.replaceWith(canvas);
    this.canvas = canvas;
  }

  private giveUpWebGl(): void {
    this.quality = new Quality(LEVELS.filter((level) => !level.webGl));
  }

  private recover(): void {
    if (++this.losses > MOST_LOSSES) this.giveUpWebGl();
    this.reopen();
  }

  private reopen(): void {
    this.replaceCanvas();
    if (this.renderer instanceof WebGlRenderer) this.renderer.close();
    this.renderer = this.openRenderer();
    this.layOut();
  }

  private layOut(): void {
    const { camera, host } = this;
    if (!camera) return;
    const size = { width: Math.max(host.clientWidth, 1), height: Math.max(host.clientHeight, 1) };
    const densityFor = (pixels: number) => Math.sqrt(pixels / (size.width * size.height));
    const full = Math.min(devicePixelRatio, FINEST_DENSITY, densityFor(this.renderer.mostPixels));
    this.density = Math.min(Math.max(full * this.level.scale, densityFor(LEAST_PIXELS)), full);
    const width = Math.max(Math.round(size.width * this.density), 1);
    const height = Math.max(Math.round(size.height * this.density), 1);
    for (const canvas of [this.canvas, this.front.canvas, this.back.canvas]) {
      if (canvas.width !== width || canvas.height !== height) {
        Object.assign(canvas, { width, height });
      }
    }
    camera.fit(width, height, { ...this.fit, covered: this.fit.covered * this.density });
    Object.assign(this.drawn, { fresh: true, front: "" });
  }

  private paintBack(camera: Camera, seconds: number): void {
    paintSky(this.back, camera);
    paintShapes(this.back, camera, camera.sceneInfo.look.backdrop, seconds);
    paintLines(this.back, camera, this.frame?.lines ?? []);
  }

  private paintFront(camera: Camera, seconds: number, nowMs: number): void {
    const { foreground, cursor, water } = camera.sceneInfo.look;
    const others = this.activity.shown(nowMs).filter(({ id }) => this.frame && id !== this.own?.id);
    const cursors = [...others, ...(this.own ? [{ ...this.own, opacity: 1 }] : [])].map(
      (it): Cursor => ({
        at: camera.project([it.x, it.y, it.z]),
        color: playerColor(it),
        opacity: it.opacity,
        // A paused room sends no frame that would take them away.
        name: this.namesHidden ? "" : it.name,
        down: it.down,
      }),
    );
    const scenery = foreground.length && [camera.version, flickers(foreground) && seconds];
    const state = JSON.stringify([cursors, scenery, water.level && this.water.version]);
    if (state === this.drawn.front) return;
    this.drawn.front = state;
    this.front.clearRect(0, 0, this.front.canvas.width, this.front.canvas.height);
    paintShapes(this.front, camera, foreground, seconds);
    if (water.level > 0) this.water.paint(this.front);
    if (this.options.screen) paintLargeNames(this.front, cursors);
    else paintCursors(this.front, cursors, cursor, this.density);
  }
}
