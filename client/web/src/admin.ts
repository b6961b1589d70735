// What only an admin's page loads: the scene's editor and the show's.

import { served } from "./site/address";
import { make } from "./ui/dom";

export { Editor } from "./editor/editor";
export { ShowPanel } from "./show/show_panel";

await new Promise((settled) => {
  const link = make("link", { rel: "stylesheet", href: served("admin.css") });
  link.onload = link.onerror = settled;
  document.head.append(link);
});
