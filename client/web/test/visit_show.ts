// Usage: node visit_show.js HOST:PORT ADMIN_TOKEN PICTURE.png
// Does in Chromium what a host does first, on the server of tests/install/show.sh: hears the show,
// fires a shell and a text, and opens the editor.

import assert from "node:assert/strict";
import { eventually, joined, launch } from "./support/browser";
import { PATIENCE_MS } from "./support/server";

const [address, token, picture] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 900, height: 600 } });
page.setDefaultTimeout(PATIENCE_MS);
const loaded = new Set<string>();
page.on("response", (response) => response.ok() && loaded.add(new URL(response.url()).pathname));
page.on("pageerror", (error) => assert.fail(error));
await page.addInitScript(() => {
  const source = AudioBufferSourceNode.prototype as { start: (...times: number[]) => void };
  const { start } = source;
  source.start = function (...times) {
    document.body.dataset.heard = "true";
    start.apply(this, times);
  };
});

await page.goto(`http://${address}/r/main?renderer=canvas#token=${token}`);
await joined(page);
await page.click("#sound-button");
await page.click("#show-button");
for (const [words, button] of [
  ["Red Peony", "#fire-shell"],
  ["Hello 新年 🎉", "#fire-text"],
]) {
  await page.fill("#fire-words", words);
  await page.click(button);
}
await eventually("both were fired", async () => {
  const headers = { Authorization: `Bearer ${token}` };
  const metrics = await (await fetch(`http://${address}/metrics`, { headers })).text();
  return metrics.includes('fired_total{room="main"} 2');
});
await page.locator("body[data-heard]").waitFor();
const needed = ["/engine.wasm", "/sounds.bin", "/api/rooms/main/music"];
await eventually(`it has ${needed.join()}`, () => needed.every((path) => loaded.has(path)));
await page.click("#editor-button");
await page.getByRole("button", { name: "Add to emitters" }).click();
await page.locator("#preview-text", { hasText: "Preview, for you alone" }).waitFor();
await page.click("#show-room");
await page.screenshot({ path: picture });
await browser.close();
