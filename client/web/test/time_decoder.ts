// For tests/bench/bench_web_decoder.c: prints the median milliseconds that a file's frames take.

import { decode } from "@msgpack/msgpack";
import { readFileSync } from "node:fs";
import { Decoder, type FrameMessage } from "../src/wire/decoder";
import { splitMessages } from "./support/server";

const decoder = new Decoder();
const times = splitMessages(readFileSync(process.argv[2]))[0].map((body) => {
  const began = performance.now();
  decoder.read(decode(body) as FrameMessage);
  decoder.frame();
  return performance.now() - began;
});
process.stdout.write(times.sort((a, b) => a - b)[times.length >> 1].toFixed(6));
