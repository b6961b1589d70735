// Players' pointers and names.

import type { Spot } from "./camera";

type Pen = CanvasRenderingContext2D;

export interface Cursor {
  at: Spot;
  id: number;
  /** Empty for one's own. */
  name: string;
  down: boolean;
}

/** The terminal viewer's, so that a player has one colour everywhere. */
const COLORS = "ffd166 5ed6ff ff7aa2 80ed99 bea0ff ff9f5a 64f0dc e6f078".split(" ");

export const playerColor = (id: number) => `#${COLORS[id % COLORS.length]}`;

function paintRing(pen: Pen, down: boolean): void {
  pen.lineWidth = down ? 2.5 : 1.5;
  pen.beginPath();
  pen.arc(0, 0, down ? 7 : 10, 0, 2 * Math.PI);
  pen.stroke();
  pen.beginPath();
  pen.arc(0, 0, 2, 0, 2 * Math.PI);
  pen.fill();
}

function paintWand(pen: Pen, down: boolean): void {
  pen.save();
  pen.strokeStyle = "#d9cfc0";
  pen.lineWidth = 3;
  pen.lineCap = "round";
  pen.beginPath();
  pen.moveTo(3, 4);
  pen.lineTo(24, 36);
  pen.stroke();
  pen.restore();
  pen.beginPath();
  for (let point = 0; point < 10; point++) {
    const reach = (point % 2 ? 0.42 : 1) * (down ? 11 : 8);
    pen.lineTo(Math.sin((point * Math.PI) / 5) * reach, -Math.cos((point * Math.PI) / 5) * reach);
  }
  pen.fill();
}

function paintName(pen: Pen, name: string): void {
  pen.font = "600 12px Inter, Roboto, system-ui, sans-serif";
  pen.textBaseline = "middle";
  const width = Math.min(pen.measureText(name).width, 160);
  pen.beginPath();
  pen.roundRect(13, -27, width + 16, 20, [10, 10, 10, 3]);
  pen.fill();
  pen.fillStyle = "#0b0d18";
  pen.fillText(name, 21, -16.5, width);
}

/** `density` is canvas pixels for each CSS pixel. */
export function paintCursors(pen: Pen, cursors: Cursor[], look: string, density: number): void {
  for (const { at, id, name, down } of cursors) {
    if (!at.scale) continue;
    pen.setTransform(density, 0, 0, density, at.x, at.y);
    pen.fillStyle = pen.strokeStyle = playerColor(id);
    (look === "wand" ? paintWand : paintRing)(pen, down);
    if (name) paintName(pen, name);
  }
  pen.resetTransform();
}
