// The worker's pacing, with a clock and an engine that the test controls.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { FromWorker } from "../src/engine/messages";
import type { StreamModule } from "../src/engine/stream_module";
import { Playback } from "../src/engine/playback";

/** Gives a playback a second's ticks, each of which takes `costMs`, and returns what it posts. */
function play(costMs: (tick: number) => number, pageAnswers = true): FromWorker[] {
  let [nowMs, tick, waiting] = [0, 0, 0];
  const module = {
    get dueMs() {
      return waiting ? 0 : Infinity;
    },
    take: ({ key_bytes }: { key_bytes?: number }) => (waiting += key_bytes ? 0 : 1),
    step: () => ((nowMs += costMs(tick++)), waiting--),
    header: () => ({ tick, total: 5000 }),
    packFrame: () => new Uint8Array(12),
  };
  const posted: FromWorker[] = [];
  const host = { nowMs: () => nowMs, post: (message: FromWorker) => posted.push(message) };
  const playback = new Playback(module as unknown as StreamModule, host);
  playback.receive({ type: "welcome", number: 1, inputs: true, rate: 60 });
  playback.receive({ type: "inputs", key_bytes: 1 });
  for (let i = 0; i < 60; i++) {
    playback.receive({ type: "inputs" });
    playback.advance();
    if (pageAnswers) playback.receive({ type: "arrived" });
  }
  return posted;
}

const slowness = (posted: FromWorker[]) => posted.filter(({ type }) => type === "slow");

test("a device whose ticks take too long says so, and one long tick does not count", () => {
  assert.deepEqual(slowness(play(() => 25)), [{ type: "slow", particles: 5000 }]);
  assert.deepEqual(slowness(play((tick) => (tick === 9 ? 5000 : 8))), []);
});

test("a busy page is sent only a few frames", () => {
  assert.equal(play(() => 1).length, 60);
  assert.equal(play(() => 1, false).length, 4);
});
