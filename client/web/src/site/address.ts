// The page's addresses. The server may stand under a prefix, which is where this script came from.

/** Ends with a slash. */
const BASE = new URL(".", import.meta.url);

/** `path` is without the prefix or a first slash. */
export const served = (path = "") => new URL(path, BASE).href;

/** Without a room, the lobby's. */
export const roomPath = (room?: string) =>
  BASE.pathname + (room ? `r/${encodeURIComponent(room)}` : "");

export const roomIn = (path: string) => /^r\/([^/]+)/.exec(path.slice(BASE.pathname.length))?.[1];

/** What the address asks of the page: see docs/viewers.md. */
export function options() {
  const query = new URLSearchParams(location.search);
  return {
    renderer: query.get("renderer"),
    encoding: query.get("encoding"),
    screen: query.has("screen"),
    code: query.get("code") !== "off",
    transparent: query.has("transparent"),
  };
}
