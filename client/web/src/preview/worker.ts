// The preview's worker. The page says when to tick, so it needs no timer.

import { instantiate } from "../engine/module";
import type { Advance, FromWorker, Load } from "./messages";
import { PreviewModule } from "./preview_module";

const post = (message: FromWorker) =>
  postMessage(message, { transfer: message.type === "frame" ? [message.buffer] : [] });

const loading = instantiate().then((instance) => new PreviewModule(instance));

addEventListener("message", ({ data }: MessageEvent<Load | Advance>) => {
  loading
    .then((module) => post(data.type === "load" ? module.load(data) : module.advance(data)))
    .catch((problem) => post({ type: "failed", why: String(problem) }));
});
