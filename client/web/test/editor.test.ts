// The scene editor in Chromium, against a real server and a second viewer.

import { unzipSync } from "fflate";
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import { eventually, Scenario, sharedBrowser, shows } from "./support/browser";
import { ADMIN_TOKEN, Client, Server, type PlainFrame } from "./support/server";

const browser = await sharedBrowser();
const PATH = "/r/main?renderer=canvas";

const sceneWithSky = (sky: string) => `version: 1
name: plain
description: <i>Only</i> a sky.
settings:
  particles: {default: 10, min: 0, max: 500}
look:
  sky: "${sky}"
kinds:
  dust: {}
emitters:
  - kind: dust
    count: $particles
    generators:
      - position: [10, 10]
      - lifetime: 1000
`;

const PEX = `<particleEmitterConfig>
  <texture name="spark.png"/>
  <maxParticles value="40"/><particleLifespan value="2"/><speed value="20"/>
  <startParticleSize value="8"/><duration value="-1"/><emitterType value="0"/>
</particleEmitterConfig>`;

async function openEditor(t: TestContext): Promise<[Scenario, Page]> {
  const scenario = await Scenario.start(t, browser);
  const viewport = { width: 800, height: 520 };
  const page = await scenario.visit(`${PATH}#token=${ADMIN_TOKEN}`, { viewport });
  await page.click("#editor-button");
  await page.click("#view-text");
  await eventually("the source is shown", async () =>
    (await page.inputValue("#yaml")).includes("name: empty"),
  );
  return [scenario, page];
}

async function apply(page: Page, yaml: string): Promise<void> {
  await page.fill("#yaml", yaml);
  await page.click("#apply");
}

const drop = (page: Page, name: string, bytes: Buffer) =>
  page.evaluate(
    ([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    },
    [name, [...bytes]] as const,
  );

const KNOBS = `version: 1
name: knobs
settings:
  particles: {default: 10, min: 0, max: 4000000}
  sides: {default: 3, type: integer, min: 1, max: 8}
  wind: {default: 2, min: 0}
description: Before.
look: {sky: "#000000"}
`;

/** A second admin, who has given the room the scene `KNOBS`. */
async function otherAdmin(scenario: Scenario, page: Page) {
  const client = new Client(scenario.server, { token: ADMIN_TOKEN, paused: true });
  const request = async (message: object) => {
    client.send(message);
    const reply = await client.expect<{ ok: boolean; yaml: string }>("reply");
    assert.ok(reply.ok);
    return reply.yaml;
  };
  const source = (room?: string) => request({ type: "source", room });
  const edit = async (from: string, to: string) =>
    request({ type: "change", source: (await source()).replace(from, to) });
  await request({ type: "change", source: KNOBS });
  await textHas(page, "name: knobs");
  return { request, source, edit };
}

const textHas = (page: Page, words: string) =>
  eventually(`the text has ${words}`, async () => (await page.inputValue("#yaml")).includes(words));

const editText = async (page: Page, from: string, to: string) =>
  page.fill("#yaml", (await page.inputValue("#yaml")).replace(from, to));

const says = (page: Page, hasText: string) => page.locator("#verdict", { hasText }).waitFor();

async function downloaded(page: Page): Promise<Buffer> {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return readFileSync(await download.path());
}

async function newRoom(page: Page, name: string): Promise<void> {
  await page.click("#fork");
  await page.fill("dialog input", name);
  await page.keyboard.press("Enter");
  await page.waitForURL(new RegExp(`/r/${name}`));
}

test("an edit and a slider reach a second viewer", async (t) => {
  const [scenario, page] = await openEditor(t);
  const second = await scenario.visit("/r/main");
  const client = new Client(scenario.server, {});
  await apply(page, sceneWithSky("#204080"));
  await shows(second, 200, 150, [0x20, 0x40, 0x80]);
  assert.equal(await second.textContent("#description"), "<i>Only</i> a sky.");

  await page.getByRole("slider", { name: "particles" }).press("End");
  await client.expect("welcome", ({ settings }: { settings?: { value: string }[] }) => {
    return settings?.[0]?.value === "500";
  });
  await client.expect("frame", ({ count }: PlainFrame) => count >= 500);
});

test("an error is shown at its line, and the text and the room are kept", async (t) => {
  const [, page] = await openEditor(t);
  const yaml = sceneWithSky("#000000").replace("  sky:", "  skye:");
  await apply(page, yaml);
  await page.locator("#verdict[data-tone=fault]", { hasText: "skye" }).waitFor();
  assert.equal(await page.textContent(".line.fault .number"), "7");
  assert.equal(await page.inputValue("#yaml"), yaml);
  assert.match((await page.textContent("#description")) ?? "", /what players add/);
});

test("a draft downloads as typed, and opens a room that can be paused and closed", async (t) => {
  const [scenario, page] = await openEditor(t);
  const yaml = sceneWithSky("#402010");
  await page.fill("#yaml", yaml);
  assert.equal((await downloaded(page)).toString(), yaml);

  await newRoom(page, "den");
  await shows(page, 200, 260, [0x40, 0x20, 0x10]);

  const client = new Client(scenario.server, { room: "den" });
  await client.expect("frame", ({ count }: PlainFrame) => count === 10);
  await page.click("#clear");
  await client.expect("frame", ({ count }: PlainFrame) => count === 0);
  await page.click("#pause");
  await client.expect("welcome", ({ paused }: { paused?: boolean }) => paused);
  await page.click("#close-room");
  await page.click("dialog .primary");
  await client.expect("error", ({ code }: { code: string }) => code === "no_room");
});

test("a dropped .pex and photograph open rooms, and the photograph goes where its text does", async (t) => {
  const [scenario, page] = await openEditor(t);
  await page.fill("#yaml", "# Not applied");
  const room = () => new URL(page.url()).pathname.slice("/r/".length);
  await drop(page, "My Sparks.pex", Buffer.from(PEX));
  await page.waitForURL(/\/r\/my-sparks-/);
  await page.locator("#verdict[data-tone=warning]", { hasText: "texture" }).waitFor();
  await new Client(scenario.server, { room: room() }).expect("frame", (f: PlainFrame) => f.count);
  await textHas(page, "emitters:");
  await page.locator("#aside", { hasText: "text for main" }).waitFor();

  const viewRenderer = await scenario.blank({ viewport: { width: 16, height: 12 } });
  await viewRenderer.setContent("<body bgcolor='#10c030'>");
  await drop(page, "green.png", await viewRenderer.screenshot());
  await page.waitForURL(/\/r\/green-/);
  const showsGreen = (server: Server, room: string) =>
    new Client(server, { room }).expect(
      "frame",
      ({ color }: PlainFrame & { color?: Uint8Array }) => {
        return color?.subarray(0, 3).join() === "16,192,48";
      },
    );
  await showsGreen(scenario.server, room());
  await textHas(page, "A picture holds");
  await page.fill("#setting-particles", "300");
  await newRoom(page, "copy");
  assert.equal((await showsGreen(scenario.server, "copy")).count, 300);

  const folder = mkdtempSync(join(tmpdir(), "skyburst-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [name, bytes] of Object.entries(unzipSync(await downloaded(page)))) {
    writeFileSync(join(folder, name), bytes);
  }
  const other = await Server.start(["--room", `main=${join(folder, "photo.yaml")}`]);
  t.after(() => other.stop());
  assert.equal((await showsGreen(other, "main")).count, 300);
});

test("a sprite's picture is dropped in, shown, and goes where its text does", async (t) => {
  const [scenario, page] = await openEditor(t);
  const painter = await scenario.blank({ viewport: { width: 16, height: 16 } });
  await painter.setContent("<body bgcolor='#10c030'>");
  const picture = await painter.screenshot();
  const spritesIn = async (room: string) => {
    const client = new Client(scenario.server, { room, sprites: true });
    return (await client.expect<{ sprites?: unknown[] }>("welcome")).sprites?.length;
  };
  await apply(
    page,
    `version: 1
name: leaves
look: {materials: {leaf: {sprite: art/leaf.png}}}
kinds: {leaf: {material: leaf, blend: alpha, radius: 2000}}
emitters: [{count: 1, generators: {position: [400, 300], color: white, lifetime: 1000}}]
`,
  );
  await page.locator("#verdict", { hasText: "art/leaf.png" }).waitFor();
  await drop(page, "leaf.png", picture);
  await eventually("the page shows the sprite", () =>
    page.evaluate(() =>
      [...document.querySelectorAll("canvas")].some(
        (it) => it.getContext("2d")?.getImageData(9, 9, 1, 1).data.join() === "16,192,48,255",
      ),
    ),
  );
  await newRoom(page, "copy");
  assert.equal(await spritesIn("copy"), 1);
  assert.deepEqual(Buffer.from(unzipSync(await downloaded(page))["art/leaf.png"]), picture);

  await page.setInputFiles("#file", [
    { name: "spark.png", mimeType: "image/png", buffer: picture },
    { name: "sparks.pex", mimeType: "text/xml", buffer: Buffer.from(PEX) },
  ]);
  await page.waitForURL(/\/r\/sparks-/);
  assert.equal(await spritesIn(new URL(page.url()).pathname.slice("/r/".length)), 1);
});

test("the editor asks a guest for the admin token, and a wrong one costs nothing", async (t) => {
  const scenario = await Scenario.start(t, browser);
  const page = await scenario.visit(PATH, { viewport: { width: 800, height: 520 } });
  const offer = async (token: string) => {
    await page.click("#editor-button");
    await page.fill("dialog input", token);
    await page.keyboard.press("Enter");
  };
  await offer("wrong");
  await page.locator("#toast", { hasText: "token" }).waitFor();
  assert.ok(await page.locator("#editor").isHidden());
  await offer(ADMIN_TOKEN);
  await page.locator("#editor").waitFor();
});

test("arrow keys move a slider, an open range has none, and the text follows both", async (t) => {
  const [scenario, page] = await openEditor(t);
  const other = await otherAdmin(scenario, page);
  assert.equal(await page.getByRole("slider", { name: "wind" }).count(), 0);
  await editText(page, "Before.", "After.");
  for (const [key, sides] of [
    ["ArrowRight", 4],
    ["ArrowRight", 5],
    ["ArrowLeft", 4],
  ] as const) {
    await page.getByRole("slider", { name: "sides" }).press(key);
    await textHas(page, `sides: {default: ${sides},`);
  }
  const both = KNOBS.replace("Before.", "After.").replace("default: 3", "default: 4");
  assert.equal((await downloaded(page)).toString(), both);

  await editText(page, "default: 4", "default: 7");
  await page.click("#apply");
  await eventually("the text wins", async () => (await page.inputValue("#setting-sides")) === "7");
  assert.equal(await other.source(), both.replace("default: 4", "default: 7"));
});

test("another admin's pause and changes disturb no typing, and Apply keeps them", async (t) => {
  const [scenario, page] = await openEditor(t);
  const other = await otherAdmin(scenario, page);
  await page.locator("#setting-particles").selectText();
  await page.keyboard.type("25");
  await other.request({ type: "pause" });
  await other.edit("  wind:", "  gust: 1\n  wind:");
  await page.locator("#setting-gust").waitFor();
  await page.keyboard.type("00\n");
  await textHas(page, "particles: {default: 2500,");

  await page.press("#yaml", "Control+End");
  await page.keyboard.type("# half");
  await other.edit("Before.", "Theirs.");
  await page.locator("#behind").waitFor();
  await page.keyboard.type(" and half");
  await page.keyboard.press("Control+Enter");
  await says(page, "with the changes made meanwhile");
  assert.match(await other.source(), /2500[^]*gust[^]*Theirs\.[^]*\n# half and half/);
  assert.equal(await page.inputValue("#yaml"), await other.source());
});

test("where two admins changed one value, Apply waits for a choice", async (t) => {
  const [scenario, page] = await openEditor(t);
  const other = await otherAdmin(scenario, page);
  await editText(page, "Before.", "Mine.");
  await other.edit('Before.\nlook: {sky: "#000000"}', 'Theirs.\nlook: {sky: "#102030"}');
  await page.keyboard.press("Control+Enter");
  await page.locator("#conflict", { hasText: /Mine\..*Theirs\./ }).waitFor();
  assert.match(await other.source(), /Theirs/);
  await page.click("#keep-mine");
  await page.click("#apply");
  await says(page, "Applied");
  assert.match(await other.source(), /Mine\.\n.*#102030/);
});

test("a dropped scene sets unapplied text aside, and a fault goes with its cause", async (t) => {
  const [, page] = await openEditor(t);
  await apply(page, "mine: 1");
  await page.locator("#verdict[data-tone=fault]").waitFor();
  await page.fill("#yaml", "mine: 2");
  assert.equal(await page.textContent("#verdict"), "");
  for (const undo of [() => page.keyboard.press("Control+z"), () => page.click("#restore")]) {
    await drop(page, "knobs.yaml", Buffer.from(KNOBS));
    await textHas(page, "name: knobs");
    await undo();
    assert.equal(await page.inputValue("#yaml"), "mine: 2");
  }
});
