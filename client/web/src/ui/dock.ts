// The row of tools. In 3D one more choice, "orbit", gives the pointer to the camera.

import type { Welcome } from "../net/messages";
import { find, make, setPressed, setText } from "./dom";

interface Choice {
  name: string;
  help: string;
  plays: boolean;
}

const HINT_MS = 6000;
const ORBIT: Choice = {
  name: "orbit",
  help: "Drag to turn; scroll or pinch to zoom",
  plays: false,
};
const WATCH: Choice = { name: "watching", help: "This link can watch, but not play", plays: false };

export class Dock {
  private choices: Choice[] = [];
  private chosen?: Choice;
  private scene = "";
  private hintTimer = 0;

  /** `tool` is undefined when presses are not for the room. */
  constructor(private readonly changed: (tool: string | undefined) => void) {}

  enter({ role, stage }: Welcome): void {
    const tools = role === "view" ? [] : stage.tools.map((tool) => ({ ...tool, plays: true }));
    this.choices = [...tools, ...(stage.depth ? [ORBIT] : role === "view" ? [WATCH] : [])];
    const buttons = this.choices.map(({ name, help }, index) =>
      make("button", { title: `${help} (${index + 1})`, onclick: () => this.choose(index) }, name),
    );
    find("tools").replaceChildren(...buttons);
    const sameScene = stage.scene === this.scene;
    const kept = this.choices.findIndex(({ name }) => sameScene && name === this.chosen?.name);
    this.scene = stage.scene;
    this.select(this.choices.at(Math.max(kept, 0)));
  }

  choose(index: number): void {
    if (index < this.choices.length) this.select(this.choices[index]);
  }

  private select(choice: Choice | undefined): void {
    this.chosen = choice;
    const buttons = find("tools").querySelectorAll("button");
    buttons.forEach((button, index) => setPressed(button, this.choices[index] === choice));
    setText(find("hint"), choice?.help ?? "");
    clearTimeout(this.hintTimer);
    this.hintTimer = window.setTimeout(() => setText(find("hint"), ""), HINT_MS);
    this.changed(choice?.plays ? choice.name : undefined);
  }
}
