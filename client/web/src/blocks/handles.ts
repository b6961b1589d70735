// Handles on the sky, which move a scene's places by the pointer or the arrow keys. In 3D they move
// in the plane that faces the eye.

import { along } from "../draw/camera";
import type { Vec } from "../draw/model";
import type { Viewport } from "../draw/viewport";
import { KeyedChildren, make } from "../ui/dom";
import type { Editing } from "./context";
import { endsOf, middleOf, roundTo, shifted, stepFor } from "./numbers";
import type { Place } from "./places";

const KEY_PIXELS = 2;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export interface HandlesHost {
  viewport: Viewport;
  /** The middle of an expression, once the engine has worked it out. */
  valueOf(expression: string): number | undefined;
  edit: Editing["edit"];
  reveal(id: string): void;
}

class Handle {
  readonly element = make("button", { className: "handle" });
  /** Where it was last known to be, which serves while the engine works out a new expression. */
  private at?: Vec;
  private grip?: { x: number; y: number; texts: Place["texts"]; at: Vec };

  constructor(
    public place: Place,
    private readonly host: HandlesHost,
  ) {
    const { element } = this;
    element.onpointerdown = ({ clientX, clientY, pointerId }) => {
      element.setPointerCapture(pointerId);
      this.grip = this.at && { x: clientX, y: clientY, texts: this.place.texts, at: this.at };
      host.reveal(this.place.id);
    };
    element.onpointermove = ({ clientX, clientY }) => {
      const { grip } = this;
      if (grip) this.move(grip.texts, grip.at, clientX - grip.x, clientY - grip.y);
    };
    element.onlostpointercapture = () => (this.grip = undefined);
    element.onkeydown = (event) => {
      if (!(event.key in ARROWS) || !this.at) return;
      event.stopPropagation();
      const [right, lower] = ARROWS[event.key].map(
        (way) => way * KEY_PIXELS * (event.shiftKey ? 10 : 1),
      );
      this.move(this.place.texts, this.at, right, lower);
    };
  }

  follow(): void {
    const { viewport } = this.host;
    const { width = 0, depth = 0 } = viewport.camera?.sceneInfo ?? {};
    const { texts } = this.place;
    const absent = texts[0] === undefined ? [width / 2, 0, depth / 2] : [0, 0, 0];
    const at = absent.map((usual, axis) => this.coordinateOf(texts[axis]) ?? usual) as Vec;
    if (at.every(Number.isFinite)) this.at = at;
    const pixel = this.at && viewport.pixelOf(this.at);
    this.element.hidden = !pixel?.scale;
    if (pixel) this.element.style.translate = `${pixel.x}px ${pixel.y}px`;
  }

  private coordinateOf(text?: string): number | undefined {
    if (text === undefined) return undefined;
    const ends = endsOf(text);
    return ends ? middleOf(ends) : (this.host.valueOf(text) ?? NaN);
  }

  /** By CSS pixels, from where it stood with those texts. */
  private move(texts: Place["texts"], from: Vec, right: number, lower: number): void {
    const { viewport, edit } = this.host;
    const { camera } = viewport;
    const scale = viewport.pixelOf(from)?.scale;
    if (!camera || !scale) return;
    const way = along(along([0, 0, 0], camera.right, right / scale), camera.down, lower / scale);
    const step = stepFor(camera.sceneInfo.height / 2);
    const lacksZ = camera.is3d && texts.length === 2 && texts[0] !== undefined;
    const moved = (lacksZ ? [...texts, "0"] : texts).map(
      (text, axis) => text && shifted(text, roundTo(way[axis], step)),
    );
    edit(() => this.place.set(moved), { gesture: this.place.id });
  }
}

export class Handles {
  private readonly children: KeyedChildren<Handle>;
  private handles: Handle[] = [];

  constructor(
    layer: HTMLElement,
    private readonly host: HandlesHost,
  ) {
    this.children = new KeyedChildren(layer);
  }

  show(places: Place[]): void {
    this.handles = this.children.show(
      places,
      ({ id }) => id,
      (place) => new Handle(place, this.host),
    );
    this.handles.forEach((handle, index) => {
      const { label, texts } = (handle.place = places[index]);
      handle.element.title = handle.element.ariaLabel = `Move ${label}`;
      handle.element.classList.toggle("level", texts[0] === undefined);
    });
    this.follow();
  }

  /** For each picture, since the camera may have moved. */
  follow(): void {
    for (const handle of this.handles) handle.follow();
  }
}
