// The engine's worker: loads the module that is served beside it, and keeps the playback's timer.

import type { FromWorker, ToWorker } from "./messages";
import { instantiate } from "./module";
import { Playback } from "./playback";
import { StreamModule } from "./stream_module";

const post = (message: FromWorker, transfer?: Transferable[]) => postMessage(message, { transfer });
const fail = (problem: unknown) => post({ type: "failed", why: String(problem) });

async function load(): Promise<Playback> {
  const module = new StreamModule(await instantiate());
  post({ type: "loaded", id: module.id });
  return new Playback(module, { nowMs: () => performance.now(), post });
}

const loading = load();
let timer: ReturnType<typeof setTimeout> | undefined;

/** Messages wait here for the module, in their order. */
function run(message?: ToWorker): void {
  loading
    .then((playback) => {
      if (message) playback.receive(message);
      playback.advance();
      clearTimeout(timer);
      const waitMs = Math.ceil(playback.dueMs - performance.now());
      if (waitMs < Infinity) timer = setTimeout(() => run(), waitMs);
    })
    .catch(fail);
}

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => run(data));
run();
