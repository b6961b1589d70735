// A dialog that lists what can be added, each with its help, and narrows the list as one types.

import { make } from "../ui/dom";
import { plainHelp } from "./schema";

const ARROWS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** Resolves to undefined when the user backs out. */
export function pick<T extends { name: string; help: string }>(
  title: string,
  choices: T[],
): Promise<T | undefined> {
  const search = make("input", {
    type: "search",
    placeholder: "Search",
    ariaLabel: "Search",
    maxLength: 64,
  });
  const list = make("div", { className: "choices" });
  const dialog = make(
    "dialog",
    { className: "picker", ariaLabel: title },
    make("h2", {}, title),
    search,
    list,
  );
  const rank = ({ name, help }: T, words: string) =>
    [
      name === words,
      name.startsWith(words),
      name.includes(words),
      help.toLowerCase().includes(words),
    ].indexOf(true);
  return new Promise((resolve) => {
    const finish = (choice?: T) => {
      dialog.close();
      dialog.remove();
      resolve(choice);
    };
    const showMatches = () => {
      const words = search.value.trim().toLowerCase();
      const matches = choices.filter((it) => rank(it, words) >= 0);
      const buttons = matches
        .sort((one, other) => rank(one, words) - rank(other, words))
        .map((it) =>
          make(
            "button",
            { onclick: () => finish(it) },
            make("b", {}, it.name),
            make("span", {}, plainHelp(it.help)),
          ),
        );
      list.replaceChildren(...(buttons.length ? buttons : ["Nothing matches."]));
    };
    search.oninput = showMatches;
    dialog.onclose = () => finish();
    dialog.onclick = ({ target, offsetX, offsetY }) => {
      const isOutside =
        Math.min(offsetX, offsetY) < 0 ||
        offsetX > dialog.offsetWidth ||
        offsetY > dialog.offsetHeight;
      if (target === dialog && isOutside) finish();
    };
    dialog.onkeydown = (event) => {
      const stops = [search, ...list.querySelectorAll("button")];
      const at = stops.findIndex((stop) => stop === event.target);
      if (event.key in ARROWS) stops[at + ARROWS[event.key]]?.focus();
      else if (event.key === "Enter" && !at) stops[1]?.click();
      else return;
      event.preventDefault();
    };
    showMatches();
    document.body.appendChild(dialog).showModal();
  });
}
