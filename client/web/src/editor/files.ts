// Files into and out of the editor. A scene that needs other files leaves as a .zip with them.

import { strToU8, zipSync } from "fflate";
import { isMap, isPair, isScalar, isSeq, visit } from "yaml";
import type { Document, Pair, Scalar } from "yaml";
import type { Asset } from "../net/messages";
import { make } from "../ui/dom";
import { entry, isWord, parseScene, printScene } from "../scene_text/document";

const MIB = 1024 * 1024;
export const PICTURE_NAMES = /\.(png|jpe?g|webp|tiff?)$/i;
export const SONG_NAMES = /\.(mp3|m4a|aac|og[ga]|opus|flac|wav|webm)$/i;
const KINDS = [
  { kind: "yaml", names: /\.ya?ml$/i, most: MIB },
  { kind: "import", names: /\.(pex|plist|csv|tsv|txt)$/i, most: MIB },
  { kind: "picture", names: PICTURE_NAMES, most: 32 * MIB },
  { kind: "song", names: SONG_NAMES, most: 32 * MIB },
] as const;
const FILE_KEYS = ["include", "cues", "music", "picture", "sprite"];
const PICTURE_SUFFIXES: Record<number, string> = {
  0x89: "png",
  0xff: "jpg",
  0x52: "webp",
  0x49: "tiff",
  0x4d: "tiff",
};

export interface Opened {
  kind: (typeof KINDS)[number]["kind"];
  /** The name without its suffix. */
  stem: string;
  bytes: Uint8Array;
}

/** Throws an error for the user to read. */
export async function openFile(file: File): Promise<Opened> {
  const found = KINDS.find(({ names }) => names.test(file.name));
  if (!found)
    throw new Error(
      `${file.name} is no .yaml, .csv, .tsv, .txt, .pex, .plist, .png, .jpg, .webp or .tiff, ` +
        `and no song (MP3, M4A, AAC, Ogg, Opus, FLAC, WAV or WebM).`,
    );
  const { kind, names, most } = found;
  if (file.size > most) throw new Error(`${file.name} is larger than ${most / MIB} MiB.`);
  if (!file.size) throw new Error(`${file.name} is empty.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return { kind, stem: file.name.replace(names, ""), bytes };
}

/** UTF-8, or UTF-16 with its mark, as Notepad and PowerShell may write. */
export function decodeText(bytes: Uint8Array): string {
  const marks: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };
  return new TextDecoder(marks[bytes.subarray(0, 2).join()]).decode(bytes);
}

/** The scene's `picture` generators, with the short form `- picture` written out. */
function pictureGenerators(scene: Document): Pair[] {
  const found: Pair[] = [];
  visit(scene, {
    Scalar(role, node, path) {
      const keys = path.filter(isPair);
      const inGenerators = isWord(keys.at(role === "key" ? -2 : -1)?.key, "generators");
      if (!inGenerators || !isWord(node, "picture")) return;
      if (role === "key") return void found.push(keys[keys.length - 1]);
      if (role === "value" || isSeq(path.at(-1))) return scene.createNode({ picture: "" });
    },
  });
  return found;
}

/** What the text's materials give as `sprite`, itself or through a setting, and its `music`. */
export function spritesAndSong(text: string): string[] {
  const scene = parseScene(text);
  const settings = entry(scene.contents, "settings")?.value;
  const names = new Set<string>();
  visit(scene, {
    Pair(_, { key, value }) {
      if (!(isWord(key, "sprite") || isWord(key, "music")) || !isScalar(value)) return;
      const written = String(value.value);
      const setting = written.startsWith("$") && entry(settings, written.slice(1))?.value;
      const name = setting ? (entry(setting, "default")?.value ?? setting) : value;
      if (isScalar(name)) names.add(String(name.value));
    },
  });
  return [...names];
}

/** Whether the text may need files: pictures, included scenes, a cue sheet or a song. */
export function usesAssets(text: string): boolean {
  const scene = parseScene(text);
  const names = ["include", "show"].some((key) => entry(scene.contents, key));
  return names || pictureGenerators(scene).length + spritesAndSong(text).length > 0;
}

/**
 * The text with the file named `only`, or with every picture, read from `file`, through the
 * setting that names it if one does.
 */
export function withFile(text: string, file: string, only = ""): string {
  const scene = parseScene(text);
  if (scene.errors.length) return text;
  const settings = entry(scene.contents, "settings")?.value;
  const set = (pair: Pair, key: string): void => {
    const inner = entry(pair.value, key);
    if (isMap(pair.value) && !inner) return only ? undefined : pair.value.set(key, file);
    const holder = inner ?? pair;
    const written = isScalar(holder.value) ? (holder.value as Scalar<string>) : undefined;
    const setting = written?.value?.startsWith("$") && entry(settings, written.value.slice(1));
    if (setting && key === "image") set(setting, "default");
    else if (only && written?.value !== only) return;
    else if (written) written.value = file;
    else holder.value = scene.createNode(file);
  };
  for (const generator of pictureGenerators(scene)) set(generator, "image");
  visit(scene, {
    Scalar(_, node, path) {
      const namesFile = FILE_KEYS.some((key) => isWord(path.filter(isPair).at(-1)?.key, key));
      if (only && namesFile && node.value === only) node.value = file;
    },
  });
  return printScene(scene);
}

function save(name: string, content: BlobPart, type: string): string {
  const href = URL.createObjectURL(new Blob([content], { type }));
  make("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
  return name;
}

const suffixOf = (picture: Uint8Array) => PICTURE_SUFFIXES[picture[0]] ?? "png";

/** Whether a file of that name lands inside the folder that a .zip is unpacked in. */
const staysInside = (name: string) =>
  !/[\\:]/.test(name) && name.split("/").every((part) => !/^\.{0,2}$/.test(part));

/** The scene and its assets by their paths. An asset keeps its name where a .zip allows it. */
export function sceneFiles(stem: string, text: string, assets: Asset[]): Map<string, Uint8Array> {
  const files = new Map<string, Uint8Array>();
  const dataOf = ({ hash }: Asset) =>
    assets.find((it) => it.hash === hash)?.data ?? new Uint8Array();
  [...new Set(assets.map(({ name }) => name))].forEach((name, index) => {
    const contents = assets.filter((asset) => asset.name === name).map(dataOf);
    const isFolder = contents.length > 1;
    let path = name;
    if (!staysInside(name)) {
      const suffix = /\.\w+$/.exec(name)?.[0] ?? `.${suffixOf(contents[0])}`;
      const ending = index || /^\.yaml$/i.test(suffix) ? `-${index + 1}` : "";
      path = stem + ending + (isFolder ? "" : suffix);
      text = withFile(text, path, name);
    }
    contents.forEach((content, i) => {
      const numbered = `${String(i + 1).padStart(3, "0")}.${suffixOf(content)}`;
      files.set(isFolder ? `${path}/${numbered}` : path, content);
    });
  });
  return files.set(`${stem}.yaml`, strToU8(text));
}

/** Returns the name of the file. */
export function download(scene: string, text: string, assets: Asset[]): string {
  const stem = scene.replace(/[^\p{L}\p{N}_ -]+/gu, "-");
  if (!assets.length) return save(`${stem}.yaml`, text, "application/yaml");
  const files = Object.fromEntries(sceneFiles(stem, text, assets));
  return save(`${stem}.zip`, zipSync(files, { level: 0 }).slice(), "application/zip");
}
