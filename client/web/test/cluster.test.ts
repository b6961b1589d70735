// The page on a cluster of real servers with a real Redis.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { eventually, joined, Scenario, sharedBrowser } from "./support/browser";
import { Client, folder, Server, type PlainFrame } from "./support/server";

const cache = readFileSync(join(folder("SKYBURST_BUILD"), "CMakeCache.txt"), "utf8");
const runs = cache.includes("SKYBURST_REDIS:BOOL=ON") && !spawnSync("redis-server", ["-v"]).error;
const skip = runs ? false : "needs redis-server, and a server built with Redis";
const browser = await sharedBrowser();

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** It runs until this process ends. */
async function startRedis(): Promise<string> {
  const port = String(await freePort());
  const redis = spawn("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""]);
  after(() => redis.kill("SIGKILL"));
  for await (const line of createInterface(redis.stdout)) {
    if (line.includes("Ready to accept")) return `redis://127.0.0.1:${port}`;
  }
  throw new Error("Redis did not start");
}

const redis = runs ? await startRedis() : "";

test("the page follows a redirect, and moves on when its node dies", { skip }, async (t) => {
  const token = "play-token-for-tests";
  // The lease outlasts the page's retries, so the other node first sends it back to the dead one.
  const [flags, variables] = [["--redis", redis, "--lease", "4"], { SKYBURST_PLAY_TOKEN: token }];
  const scenario = await Scenario.start(t, browser, flags, variables);
  const owner = scenario.server;
  const witness = new Client(owner, { token, paused: true });
  await witness.expect("welcome");
  const other = (scenario.server = await Server.start(
    [...flags, "--room", "main=empty"],
    variables,
  ));
  t.after(() => owner.stop());
  await eventually("the owner knows the other node", async () => {
    witness.send({ type: "hello", version: 1, token, paused: true });
    return (await witness.expect<{ nodes?: string[] }>("welcome")).nodes?.length;
  });

  const page = await scenario.blank();
  await page.goto(`/r/main?renderer=canvas#token=${token}`, { waitUntil: "commit" });
  await page.waitForURL(`http://${owner.http}/r/main?renderer=canvas`);
  await joined(page);

  await owner.stop("SIGKILL");
  await page.waitForURL(`http://${other.http}/r/main?renderer=canvas`);
  await joined(page);
  const client = new Client(other, { token });
  await page.mouse.move(100, 100);
  await client.expect("frame", ({ players }: PlainFrame) => players.length);
});
