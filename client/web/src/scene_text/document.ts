// A scene's text as a YAML document that can be changed and printed again, with its comments.

import { isMap, isScalar, parseDocument, type Document, type Pair } from "yaml";

/** In a scene file a comma in a call, as in `[rgb(1, 2, 3)]`, does not end an item. */
const HIDDEN_COMMA = "\uE000";
const hideCommas = (text: string) =>
  text.replace(/\w\((?:[^()\n]|\([^()\n]*\))*\)/g, (call) => call.replaceAll(",", HIDDEN_COMMA));
export const restoreCommas = (text: string) => text.replaceAll(HIDDEN_COMMA, ",");

/** With this schema every scalar stays the text that it was. */
export const parseScene = (text: string): Document =>
  parseDocument(hideCommas(text), { schema: "failsafe", keepSourceTokens: true });

export const printScene = (scene: Document): string =>
  restoreCommas(scene.toString({ lineWidth: 0, flowCollectionPadding: false }));

export const isWord = (node: unknown, word: string) =>
  String(isScalar(node) ? node.value : node).toLowerCase() === word.toLowerCase();

export const entry = (map: unknown, key: string): Pair | undefined =>
  isMap(map) ? map.items.find((pair) => isWord(pair.key, key)) : undefined;
