// The scene editor in Chromium, against a real server and a second viewer.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import { eventually, Scenario, sharedBrowser, shows } from "./support/browser";
import { ADMIN_TOKEN, Client, type PlainFrame } from "./support/server";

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
  await page.locator("#verdict.fault", { hasText: "skye" }).waitFor();
  assert.equal(await page.textContent(".line.fault .number"), "7");
  assert.equal(await page.inputValue("#yaml"), yaml);
  assert.match((await page.textContent("#description")) ?? "", /what players add/);
});

test("a draft downloads as typed, and opens a room that can be paused and closed", async (t) => {
  const [scenario, page] = await openEditor(t);
  const yaml = sceneWithSky("#402010");
  await page.fill("#yaml", yaml);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.equal(readFileSync(await download.path(), "utf8"), yaml);

  await page.click("#fork");
  await page.fill("dialog input", "den");
  await page.keyboard.press("Enter");
  await page.waitForURL(/\/r\/den/);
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

test("a dropped .pex and a dropped photograph each open a room", async (t) => {
  const [scenario, page] = await openEditor(t);
  const room = () => new URL(page.url()).pathname.slice("/r/".length);
  await drop(page, "My Sparks.pex", Buffer.from(PEX));
  await page.waitForURL(/\/r\/my-sparks-/);
  await page.locator("#verdict.warning", { hasText: "texture" }).waitFor();
  await new Client(scenario.server, { room: room() }).expect("frame", (f: PlainFrame) => f.count);

  const easel = await scenario.blank({ viewport: { width: 16, height: 12 } });
  await easel.setContent("<body bgcolor='#10c030'>");
  await drop(page, "green.png", await easel.screenshot());
  await page.waitForURL(/\/r\/green-/);
  await new Client(scenario.server, { room: room() }).expect(
    "frame",
    (f: { color: Uint8Array }) => {
      return f.color.subarray(0, 3).join() === "16,192,48";
    },
  );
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
