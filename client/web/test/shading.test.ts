// Holds the C, WebGL and canvas renderers to proto/shading.md, by drawing the same recorded frames
// with each. With SKYBURST_PICTURES=FOLDER it keeps each scene's pictures there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { sharedBrowser } from "./support/browser";
import { folder } from "./support/server";

interface Case {
  /** One of the first release's scenes, whose looks stay as they are; or YAML. */
  scene: string;
  settings?: string;
  /** The first and last tick that are drawn. Only the last picture is compared. */
  ticks: [number, number];
  tier?: number;
  size?: [number, number];
  /** Lets WebGL use whole floats. Otherwise it has half floats, as on a GPU. */
  floats?: boolean;
  /** How far it may be from C, in steps of 255: in the mean block, and in the worst. */
  webgl: [number, number];
  /** In the mean block alone, for its short cuts. */
  canvas: number;
}

const FINISHES = `
version: 1
width: 320
height: 240
look:
  sky: "#102040"
  horizon: "#403020"
  exposure: 0.6
  trails: 0
  glow: 0.5
  materials:
    spark: {finish: spark}
    soft: {finish: soft}
    disc: {finish: disc}
    sphere: {finish: sphere, specular: 0.6, shininess: 12, reflectivity: 0.3}
kinds:
  a: {material: spark, blend: additive}
  b: {material: spark, blend: alpha}
  c: {material: soft, blend: additive}
  d: {material: soft, blend: alpha}
  e: {material: disc, blend: additive}
  f: {material: disc, blend: alpha}
  g: {material: sphere, blend: alpha}
emitters:
${[..."abcdefg"]
  .flatMap((kind) =>
    ["count: 10, generators: {radius: 3..14", "count: 300, generators: {radius: 0.1..1.2"].map(
      (start) =>
        `  - {kind: ${kind}, ${start}, position: [0..320, 0..240], radial: 0..700, lifetime: 9,
      color: [0..255, 0..255, 0..255, 90..255]}}`,
    ),
  )
  .join("\n")}
`;

/** 48 x 16 pixels that no turn or mirror leaves the same, with clear and half-clear parts. */
const TILE =
  "iVBORw0KGgoAAAANSUhEUgAAADAAAAAQCAYAAABQrvyxAAAAXElEQVR42u2V0QmAQAxDX8ShHMEZXOau27lV3SD3JSIkvw0ND0qqhsap/VioFoZp198+X4fP3/i5AhCAAATgW+0COcOs8kU8etieh9P3vLR4Q1dOKAABCEAAXtMD93URehvqrNoAAAAASUVORK5CYII=";

const spriteScene = (more: string, place: string) => `
version: 1
width: 320
height: 240
${more}
  sky: "#102040"
  trails: 0
  materials:
    spark: {finish: spark}
    tile: {sprite: &tile "${TILE}"}
    square: {sprite: *tile, stretch: true, align: velocity}
    sheet: {sprite: *tile, frames: [3, 2]}
    flame: {sprite: flame, align: velocity}
    smoke: {sprite: smoke}
    puff: {sprite: puff}
kinds:
  a: {material: spark}
  b: {material: tile, blend: alpha}
  c: {material: square, blend: alpha}
  d: {material: sheet, blend: alpha}
  e: {material: flame, blend: additive}
  f: {material: smoke, blend: alpha}
  g: {material: puff, blend: additive}
emitters:
${[..."abcdefg"]
  .flatMap((kind) =>
    ["count: 6, generators: {radius: 8..30", "count: 40, generators: {radius: 0.3..3"].map(
      (start) =>
        `  - {kind: ${kind}, ${start}, position: [0..320, 0..240${place}], radial: 20..90,
      lifetime: 0.2..1, angle: 0..360, spin: -400..400, color: [90..255, 90..255, 90..255, 90..255]}}`,
    ),
  )
  .join("\n")}
`;

/** Late bursts among the smoke of early ones. */
const BAY = `
version: 1
include: bay
show:
  cues:
    - {at: 0.5, shell: 6" Green Peony, x: 330}
    - {at: 0.5, shell: Salute, x: 700, y: 200}
    - {at: 3.4, shell: 5" Red Peony, x: 450}
    - {at: 3.6, shell: Blue Strobe, x: 800}
`;

/** Lamps that blink five times a second, of which the flash guard leaves little. A still is
 * drawn from as many ticks as its trails need, so these are long. */
const BLINKING = `
version: 1
width: 320
height: 240
look: {trails: 0.2, materials: {soft: {finish: soft}}}
kinds: {lamp: {blend: additive}}
emitters:
  - {kind: lamp, every: 0.2, count: 12, generators: {position: [0..320, 0..240], radius: 90,
     lifetime: 0.1, hue: 0..360}}
  - {kind: lamp, count: 200, generators: {position: [0..320, 0..240], radius: 3, lifetime: 9, hue: 0..360}}
`;

// prettier-ignore
const CASES: Record<string, Case> = {
  "every finish and blend": { scene: FINISHES, ticks: [2, 2], webgl: [0.11, 0.8], canvas: 6.2 },
  "a thinned frame": { scene: FINISHES, ticks: [2, 2], tier: 1, webgl: [0.12, 0.8], canvas: 3.7 },
  "trails and bloom": { scene: "fireworks", ticks: [174, 180], webgl: [0.1, 0.8], canvas: 0.45 },
  "a show between scenery": { scene: "festival", ticks: [199, 200], size: [601, 723], webgl: [0.13, 2], canvas: 3 },
  "smoke, sky light and water": { scene: BAY, ticks: [236, 240], size: [540, 400], webgl: [0.22, 2], canvas: 2 },
  "thinned smoke": { scene: BAY, ticks: [240, 240], tier: 1, webgl: [0.17, 2], canvas: 1.6 },
  "dimmed flashes": { scene: BLINKING, ticks: [1, 51], size: [160, 120], webgl: [0.1, 0.8], canvas: 24 },
  "sparks in 3D": { scene: "attractors", settings: "particles=9000", ticks: [90, 90], webgl: [0.07, 0.8], canvas: 0.69 },
  "smoke and glows in 3D": { scene: "fire", ticks: [99, 100], webgl: [0.23, 1], canvas: 5.2 },
  "lit spheres in a box": { scene: "balls", ticks: [60, 60], webgl: [0.14, 2], canvas: 3.5 },
  "lines between particles": { scene: "springs", ticks: [29, 30], webgl: [0.22, 4], canvas: 0.67 },
  "a photograph": { scene: "photo", ticks: [150, 150], webgl: [0.12, 0.8], canvas: 12 },
  "shapes in a wide window": { scene: "snow", ticks: [90, 90], size: [400, 240], webgl: [0.2, 4], canvas: 1.5 },
  "sprites": { scene: spriteScene("look:", ""), ticks: [9, 10], webgl: [0.13, 1], canvas: 8.5 },
  "sprites in 3D": { scene: spriteScene("depth: 200\nlook:", ", 0..200"), ticks: [9, 10], webgl: [0.12, 1], canvas: 6.7 },
  "sprites blended as sRGB": { scene: spriteScene("look:\n  blending: srgb", ""), ticks: [9, 10], webgl: [0.05, 1], canvas: 2.4 },
  "whole floats, as without a GPU": { scene: FINISHES, ticks: [2, 2], floats: true, webgl: [0.11, 0.8], canvas: 6.2 },
};

const BLOCK = 8;

const build = folder("SKYBURST_BUILD");
const scenes = join(folder("SKYBURST_SOURCE"), "tests", "data", "1.0.0", "builtin");
const kept = process.env.SKYBURST_PICTURES;
const scratch = mkdtempSync(join(tmpdir(), "skyburst-"));
after(() => rmSync(scratch, { recursive: true }));

const page = await (await sharedBrowser()).newPage();
await page.addScriptTag({ path: join(build, "web", "test", "replay.js"), type: "module" });
await page.waitForFunction(() => "replay" in window);

/** The bodies of a recording's entries, as proto/recording.md lays them out. */
function messagesOf(recording: Buffer): string[] {
  const [PREAMBLE, HEAD] = [16, 40];
  const bodies = [];
  for (let at = PREAMBLE, size; (size = recording.readUInt32LE(at + 4)); at += HEAD + size) {
    bodies.push(recording.toString("base64", at + HEAD, at + HEAD + size));
  }
  return bodies;
}

/** The RGBA of the last frame, from `skyburst render`. */
function drawInC(recording: Buffer, width: number, height: number): Buffer {
  const [source, picture] = [join(scratch, "scene.sky"), join(scratch, "picture.bmp")];
  writeFileSync(source, recording);
  const options = ["--size", `${width}x${height}`, "-o", picture];
  execFileSync(join(build, "bin", "skyburst"), ["render", source, ...options]);
  const bmp = readFileSync(picture);
  const [start, stride] = [bmp.readUInt32LE(10), (3 * width + 3) & ~3];
  const pixels = Buffer.alloc(4 * width * height, 255);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const at = start + (height - 1 - Math.floor(pixel / width)) * stride + 3 * (pixel % width);
    pixels.set([bmp[at + 2], bmp[at + 1], bmp[at]], 4 * pixel);
  }
  return pixels;
}

/**
 * Differences are summed with their signs over each block and channel. That cancels dither and the
 * small disagreements along an edge, and keeps whatever is brighter, wider or elsewhere.
 */
function compare(a: Buffer, b: Buffer, width: number, height: number): [number, number] {
  const across = Math.ceil(width / BLOCK);
  const blocks = new Float64Array(4 * across * Math.ceil(height / BLOCK));
  for (let at = 0; at < a.length; at++) {
    const [x, y] = [(at >> 2) % width, (at >> 2) / width].map((place) => Math.floor(place / BLOCK));
    blocks[4 * (y * across + x) + (at & 3)] += (a[at] - b[at]) / BLOCK ** 2;
  }
  const sizes = blocks.map(Math.abs);
  const mean = sizes.reduce((sum, size) => sum + size) / (0.75 * sizes.length);
  return [mean, sizes.reduce((worst, size) => Math.max(worst, size))];
}

function keep(name: string, pixels: Buffer, width: number, height: number): void {
  const head = `P7\nWIDTH ${width}\nHEIGHT ${height}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n`;
  if (kept) writeFileSync(join(kept, `${name}.pam`), Buffer.concat([Buffer.from(head), pixels]));
}

for (const [name, { scene, settings, ticks, tier, size, floats, webgl, canvas }] of Object.entries(
  CASES,
)) {
  test(`the renderers draw the same picture of ${name}`, async (t) => {
    const [width, height] = size ?? [320, 240];
    const yaml = scene.includes("\n") ? scene : readFileSync(join(scenes, `${scene}.yaml`), "utf8");
    const words = [yaml, settings ?? "", ...ticks, tier ?? 0].map(String);
    const recording = execFileSync(join(build, "tests", "record_scene"), words, {
      maxBuffer: 1 << 26,
    });
    const inC = drawInC(recording, width, height);
    keep(`${name}, c`, inC, width, height);
    assert.ok(new Set(inC).size > 100, "the picture shows too little to compare");

    for (const [renderer, [mostMean, mostWorst]] of Object.entries({
      webgl,
      canvas: [canvas, 255],
    })) {
      const given = [messagesOf(recording), renderer, width, height, floats] as const;
      const text = await page.evaluate((all) => window.replay(...all), given);
      const inPage = Buffer.from(text, "base64");
      keep(`${name}, ${renderer}`, inPage, width, height);
      const [mean, worst] = compare(inC, inPage, width, height);
      const found = `${renderer} differs by ${mean.toFixed(3)}, and ${worst.toFixed(2)} at worst`;
      t.diagnostic(found);
      assert.ok(mean <= mostMean && worst <= mostWorst, found);
    }
  });
}
