// The block editor in Chromium, against a real server.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import type { Locator, Page } from "playwright-core";
import { parse } from "yaml";
import { Additions } from "../src/blocks/additions";
import { rename } from "../src/blocks/names";
import { partsOf, readSchema, type JsonSchema } from "../src/blocks/schema";
import { rootOf, type Key } from "../src/blocks/tree";
import { SceneText } from "../src/scene_text/scene_text";
import { eventually, joined, Scenario, sharedBrowser, shows } from "./support/browser";
import { ADMIN_TOKEN, Client, folder, type PlainFrame } from "./support/server";

const browser = await sharedBrowser();
const scratch = mkdtempSync(join(tmpdir(), "skyburst-"));
after(() => rmSync(scratch, { recursive: true }));

const skyburst = (...words: string[]) =>
  execFileSync(join(folder("SKYBURST_BUILD"), "bin/skyburst"), words, { encoding: "utf8" });

function saved(name: string, text: string): string {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

/** The sky is then 400 x 300 pixels, with its middle at (200, 300). */
const WINDOW = { width: 800, height: 600 };

async function openEditor(t: TestContext, scene?: string): Promise<[Scenario, Page]> {
  const flags = scene ? ["--room", `den=${saved("den.yaml", scene)}`] : [];
  const scenario = await Scenario.start(t, browser, flags);
  const path = `/r/${scene ? "den" : "main"}?renderer=canvas#token=${ADMIN_TOKEN}`;
  const page = await scenario.visit(path, { viewport: WINDOW });
  await page.click("#editor-button");
  await page.getByRole("button", { name: "Add to kinds" }).waitFor();
  return [scenario, page];
}

const text = (page: Page) => page.inputValue("#yaml");
const becomes = (page: Page, wanted: string) =>
  eventually(`the text is ${wanted}`, async () => (await text(page)) === wanted);

/** Works a card, or the whole editor, by its buttons and fields. */
class Card {
  private readonly element: Locator;

  constructor(
    private readonly page: Page,
    private readonly id = "",
  ) {
    this.element = page.locator(id ? `[data-id="${id}"]` : "#blocks");
  }

  in(path: string): Card {
    return new Card(this.page, this.id ? `${this.id}/${path}` : path);
  }

  control(label: string): Locator {
    return this.element.locator(`:is(button, input, select)[aria-label="${label}"]`).first();
  }

  /** Adds an item to one of its lists, and for a part chooses that from the picker. */
  async add(list: string, part?: string): Promise<void> {
    if (await this.in(list).element.count()) await this.in(list).press(`Add to ${list}`);
    else await this.addKey(list);
    if (part) await this.pick(part);
  }

  async addKey(key: string): Promise<void> {
    await this.element.locator(":scope > .keys > .add").last().press("Enter");
    await this.pick(key);
  }

  press(label: string): Promise<void> {
    return this.control(label).press("Enter");
  }

  async rename(name: string): Promise<void> {
    await this.element.locator(".name").first().fill(name);
    await this.page.keyboard.press("Enter");
  }

  /** Gives each key its value, or its values in order, in the key's own fields. */
  async fill(keys: Record<string, string | string[]>): Promise<void> {
    for (const [key, given] of Object.entries(keys)) {
      const row = this.in(key).element;
      if (!(await row.count())) await this.addKey(key);
      if (await row.locator("select").count()) await row.locator("select").selectOption(given);
      else
        for (const [i, value] of [given].flat().entries())
          await row.locator(".typed").nth(i).fill(value);
    }
  }

  async ramp(key: string, stops: string[]): Promise<void> {
    await this.addKey(key);
    for (const [index, stop] of stops.entries()) {
      if (index) await this.in(key).press(`Add a stop to ${key}`);
      await this.in(key).element.locator(".typed").fill(stop);
    }
  }

  /** Replaces an emitter's generators. */
  async generate(parts: Record<string, Record<string, string | string[]>>): Promise<void> {
    const first = this.in("generators/0").element.locator(".fold");
    while (await first.count()) await first.press("Delete");
    for (const [index, [part, keys]] of Object.entries(parts).entries()) {
      await this.add("generators", part);
      await this.in(`generators/${index}`).fill(keys);
    }
  }

  private async pick(name: string): Promise<void> {
    await this.page.locator(".picker input").fill(name);
    await this.page.keyboard.press("Enter");
  }
}

/** The tutorial's scene before it goes into 3D: each of its steps adds or replaces top-level keys. */
function tutorialScene(): object {
  const page = readFileSync(join(folder("SKYBURST_SOURCE"), "docs/tutorial.md"), "utf8");
  const steps = [...page.split("Into 3D")[0].matchAll(/```yaml\n([^`]*)```/g)];
  return Object.assign(
    {},
    ...steps.map(([, yaml]) => parse(yaml, { schema: "failsafe" }) as object),
  ) as object;
}

test("the tutorial's volcano is built with no YAML typed, and downloads as a scene", async (t) => {
  const [, page] = await openEditor(t);
  const scene = new Card(page);
  await page.click("#new-scene");
  await page.click("#show-room"); // Drawing a preview without a GPU would slow every step.
  for (const name of ["lava", "bomb", "spark"]) {
    await scene.add("kinds");
    await scene.in("kinds/kind").rename(name);
  }
  const [lava, bomb, spark] = ["lava", "bomb", "spark"].map((name) => scene.in(`kinds/${name}`));
  for (const kind of [lava, bomb]) await kind.press("Remove the key color");
  await lava.fill({ gravity: ["0", "200"] });
  await lava.ramp("tint", ["lightyellow", "orange", "orangered", "darkred"]);
  await lava.control("tint 4 opacity").press("Home");
  await lava.ramp("scale", ["1", "0.9", "0.5"]);
  await bomb.fill({ radius: "3", gravity: ["0", "200"] });
  await bomb.add("trail");
  await bomb.in("trail/0").fill({ rate: "150" });
  await bomb.in("trail/0/generators/0").fill({ speed: "0..15" });
  await bomb.in("trail/0/generators/1").fill({ value: "0.3..1" });
  await bomb.add("on_death");
  const burst = bomb.in("on_death/0");
  await burst.fill({ count: "300" });
  await burst.generate({
    starburst: { speed: "170 +- 15" },
    lifetime: { value: "1..2" },
    hue: { hue: "0..60" },
  });
  await burst.in("generators/2").addKey("shared");
  await page.keyboard.press("Space");
  await spark.fill({ color: "gold", radius: "1.3", gravity: ["0", "40"], drag: "2" });
  await spark.ramp("tint", ["white", "white", "white 0%"]);

  await scene.add("settings");
  await scene.in("settings/setting").rename("particles");
  await scene.in("settings/particles").fill({ default: "1500" });
  await scene.add("emitters");
  await scene.in("emitters/0").fill({ rate: "$particles / 3" });
  await scene.in("emitters/0").generate({
    position: { at: ["400 +- 12", "430"] },
    cone: { speed: "120..340", angle: "18" },
    lifetime: { value: "3 +- 0.5" },
  });
  await scene.in("emitters/0").press("Copy emitter 1");
  await page.keyboard.press("Enter");
  const second = scene.in("emitters/1");
  await second.press("Remove the key rate");
  await second.fill({ kind: "bomb", count: "1", every: "0.4..1" });
  await second.in("generators/0").press("Make at x a range");
  await second.in("generators/1").fill({ speed: "320..400", angle: "35" });
  await second.in("generators/2").fill({ value: "1.3..1.8" });

  await scene.add("updaters", "turbulence");
  await scene.in("updaters/0").fill({ strength: "60", scale: "150" });
  await scene.addKey("look");
  const look = scene.in("look");
  for (const [key, color] of [
    ["sky", "#05030c"],
    ["horizon", "#2a1018"],
  ]) {
    await look.addKey(key);
    await look.control(`${key} picker`).fill(color);
  }
  for (let i = 0; i < 2; i++) await look.add("backdrop");
  await look.in("backdrop/0").fill({
    shape: "stars",
    from: ["0", "0"],
    to: ["800", "400"],
    count: "100",
    color: "white 50%",
  });
  await look.in("backdrop/1").fill({
    shape: "glow",
    from: ["160", "220"],
    to: ["640", "640"],
    color: "orangered 30%",
    flicker: "0.4",
  });
  await look.add("foreground");
  const cone = look.in("foreground/0");
  for (const key of ["from", "to"]) await cone.press(`Remove the key ${key}`);
  for (let i = 0; i < 7; i++) await cone.add("points");
  const points = "40 600 270 510 366 420 400 428 436 418 540 515 770 600".split(" ");
  await cone.fill({ shape: "polygon", points, color: "#3a1410", bottom_color: "#070406" });
  await scene.add("tools");
  await scene.in("tools/tool").rename("bomb");
  await scene
    .in("tools/bomb")
    .fill({ help: "Press to send up a bomb that bursts at the pointer." });
  await scene.in("tools/bomb/on_press/0").press("emitter 1");
  await scene.in("tools/bomb/on_press/0").fill({ kind: "bomb", count: "1" });
  await scene.in("tools/bomb/on_press/0").generate({ launch: { drift: "-40..40" } });

  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  const built = readFileSync(await download.path(), "utf8");
  assert.match(skyburst("check", saved("volcano.yaml", built)), /: ok \(2D/);
  assert.deepEqual(parse(built, { schema: "failsafe" }), tutorialScene());
});

const DOT = `version: 1  # Keep this.
description: A dot.
look: {sky: "#000040", trails: 0, glow: 0, materials: {flat: {finish: disc}}}
kinds:
  dot: &dot {color: red, radius: 40, blend: alpha, tint: [white, white]}
emitters:
  # The dot.
  - count: 1
    kind: dot
    generators: [position: [$width / 2, 300], lifetime: 1000..2000]
tools:
  more: {on_press: {count: 1}}
`;

test("a change shows in a preview that only its maker sees, until Apply", async (t) => {
  const [scenario, page] = await openEditor(t, DOT);
  const watcher = new Client(scenario.server, { room: "den" });
  const scene = new Card(page);
  await shows(page, 200, 312, [255, 0, 0]);
  await scene.in("kinds/dot").press("dot");
  await scene.control("color picker").fill("#00ff00");
  await shows(page, 200, 312, [0, 255, 0]);
  await page.mouse.click(80, 380);
  await shows(page, 80, 395, [0, 255, 0]);

  await page.click("#show-room");
  await shows(page, 200, 312, [255, 0, 0]);
  await shows(page, 80, 395, [0, 0, 0x40]);
  await page.click("#show-room");
  await scene.in("kinds/dot").fill({ radius: "-1" });
  await page.locator("#draft-fault", { hasText: 'Line 5: "radius" must be above 0' }).waitFor();
  await page.locator('.at-fault[data-id="kinds/dot"]').waitFor();
  await page.keyboard.press("Control+z");
  await page.keyboard.press("Control+Enter");
  await watcher.expect("frame", ({ count, color }: PlainFrame & { color: Uint8Array }) => {
    assert.equal(count, 1);
    return color.subarray(0, 3).join() === "0,255,0";
  });
  await page.locator("#preview-bar").waitFor({ state: "hidden" });
  assert.equal(await text(page), DOT.replace("color: red", 'color: "#00ff00"'));
});

test("handles, sliders, stops and keys change only what they are about, and undo", async (t) => {
  const [, page] = await openEditor(t, DOT);
  const scene = new Card(page);
  const steps = [DOT];
  const changes = async (from: string, to: string) => {
    steps.push(steps.at(-1)!.replace(from, to));
    await becomes(page, steps.at(-1)!);
  };
  await page.getByRole("button", { name: "Move position at" }).hover();
  await page.mouse.down();
  await page.mouse.move(150, 320, { steps: 3 });
  await page.mouse.up();
  await changes("[$width / 2, 300]", "[$width / 2 - 100, 340]");
  await shows(page, 150, 334, [255, 0, 0]);

  await scene.control("lifetime from").press("Home");
  await changes("1000..2000", "0..2000");
  await scene.control("position").press("Alt+ArrowDown");
  const position = "position: [$width / 2 - 100, 340]";
  await changes(`${position}, lifetime: 0..2000`, `lifetime: 0..2000, ${position}`);
  await page.keyboard.press("Delete");
  await changes(`, ${position}`, "");
  await scene.in("kinds/dot").rename("disc");
  steps.push(steps.at(-1)!.replace("  dot:", "  disc:").replace("kind: dot", "kind: disc"));
  await scene.in("kinds/disc").press("disc");
  await scene.control("tint stop 2").press("Shift+ArrowLeft");
  await changes("white]}", "white], tint_at: [0, 0.9]}");

  for (const before of steps.slice(0, -1).reverse()) {
    await page.keyboard.press("Control+z");
    await becomes(page, before);
  }
  await page.keyboard.press("Control+Shift+z");
  await becomes(page, steps[1]);

  await page.click("#view-both");
  await page.fill("#yaml", DOT.replace("count: 1\n", "count: 7\n"));
  assert.equal(await scene.in("emitters/0").control("count").inputValue(), "7");
});

test("a generator that the page has never heard of gets its block from the schema", async (t) => {
  const scenario = await Scenario.start(t, browser);
  const schema = JSON.parse(skyburst("schema")) as JsonSchema;
  schema.definitions["generator.helix"] = {
    ...schema.definitions["generator.ring"],
    title: "helix",
  };
  const page = await scenario.blank({ viewport: WINDOW });
  await page.route("**/schema.json", (route) => route.fulfill({ json: schema }));
  await page.goto(`/r/main?renderer=canvas#token=${ADMIN_TOKEN}`);
  await joined(page);
  await page.click("#editor-button");
  const scene = new Card(page);
  await page.click("#new-scene");
  await scene.press("Add to emitters");
  await scene.in("emitters/0").add("generators", "helix");
  await scene.in("emitters/0/generators/3").control("stretch slider").press("End");
  assert.match(await text(page), /- helix: {radius: 100, stretch: 3}/);
});

test("a range of colours can be typed, and channels that vary are not made one", async (t) => {
  const scene = (color: string) =>
    `version: 1\nemitters:\n  - count: 1\n    generators: [color: ${color}]\n`;
  const [, page] = await openEditor(t, scene("[200..255, 0, 0]"));
  await page.locator("#blocks .fold[aria-expanded=false]").first().click();
  const field = page.locator("#blocks .color .typed");
  assert.ok(await page.locator("#blocks .color .tool").isDisabled());
  await field.selectText();
  await page.keyboard.type("gold..blue");
  await becomes(page, scene("gold..blue"));
  await page.keyboard.press("Tab");
  await field.nth(1).waitFor();
});

test("a range narrower than its slider's step becomes its own middle", async (t) => {
  const scene = (drag: string) =>
    `version: 1\nkinds:\n  dot:\n    updaters: [drag: {rate: ${drag}}]\n`;
  const [, page] = await openEditor(t, scene("0.001..0.002"));
  const folded = page.locator("#blocks .fold[aria-expanded=false]");
  while (await folded.count()) await folded.first().click();
  await new Card(page).press("Make rate a range");
  await becomes(page, scene("0.0015"));
});

test("a scene in C has no blocks, and its text alone is not applied", async (t) => {
  const [source, code] = [folder("SKYBURST_SOURCE"), join(scratch, "comet.so")];
  const flags = ["-shared", "-fPIC", `-I${source}/common/include`, "-o", code];
  execFileSync("cc", [...flags, join(source, "examples/comet.c"), "-lm"]);
  const scenario = await Scenario.start(t, browser, ["--room", `den=${code}`]);
  const page = await scenario.visit(`/r/den?renderer=canvas#token=${ADMIN_TOKEN}`);
  await page.click("#editor-button");
  await page.getByText("This scene is written in C").waitFor();
  await page.click("#apply");
  await page.getByText("Not applied: this text lacks the scene's C code").waitFor();
});

test("renaming a setting changes its uses, and nothing else", () => {
  const schema = readSchema(JSON.parse(skyburst("schema")) as JsonSchema);
  const text = "settings: {a: 5, a-b: 1}\nemitters: [rate: $a-1 + $a-b * $width]\n";
  const [item] = rootOf(schema, new SceneText(text)).key("settings")!.items;
  assert.equal(rename(item, "z").text, text.replace("{a:", "{z:").replace("$a-1", "$z-1"));
  assert.throws(() => rename(item, "width"), /means something else/);
  assert.throws(() => rename(item, "my size"), /name is a letter/);
});

test("a guest's page loads nothing of the editor", async (t) => {
  const scenario = await Scenario.start(t, browser);
  const page = await scenario.blank();
  const loaded: string[] = [];
  page.on("request", (request) => loaded.push(new URL(request.url()).pathname));
  await page.goto("/r/main");
  await joined(page);
  await page.click("#editor-button");
  await page.fill("dialog input", ADMIN_TOKEN);
  const isEditors = (path: string) => /admin|schema|preview/.test(path);
  assert.deepEqual(loaded.filter(isEditors), []);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Add to kinds" }).waitFor();
  assert.ok(loaded.some(isEditors));
});

test("every generator, updater and key starts as something that a scene accepts", () => {
  const schema = readSchema(JSON.parse(skyburst("schema")) as JsonSchema);
  const files: string[] = [];
  for (const [head, extent, unitsPerSecond] of [
    ["", [800, 600, 0], 1],
    ["depth: 400\ntime: ticks\n", [800, 600, 400], 60],
  ] as const) {
    const scene = new SceneText(
      `version: 1\n${head}kinds: {a: {gravity: [0, 9]}}\nemitters: [{count: 1}]\nlook: {}\n`,
    );
    const additions = new Additions(schema, scene, { extent: [...extent], unitsPerSecond });
    const root = rootOf(schema, scene);
    const [kind, emitter] = ["kinds", "emitters"].map((list) => root.key(list)!.items[0].block);
    const parts = (list: Key) =>
      partsOf(schema, list.field).map((part) => additions.addItem(list, part));
    // The others depend on further keys, or are parts.
    const isAlone = ({ field, value }: Key) =>
      value === undefined && !/_at$|^(include|material|when|generators|updaters)$/.test(field.name);
    const keys = [root, kind, emitter, root.key("look")!.record].flatMap((block) =>
      block.keys.filter(isAlone),
    );
    const texts = [
      ...parts(emitter.key("generators")!),
      ...parts(root.key("updaters")!),
      ...keys.map((key) => additions.addKey(key)),
    ];
    files.push(
      ...texts.map(({ text }, index) => saved(`new-${unitsPerSecond}-${index}.yaml`, text)),
    );
  }
  assert.ok(files.length > 200);
  assert.equal(skyburst("check", ...files).match(/: ok /g)?.length, files.length);
});
