// Which cards are open. A card's id is its path, so this follows items as their places change.

import { isWithin } from "./tree";

export class Folding {
  private chosen = new Map<string, boolean>();

  isOpen(id: string, atFirst: boolean): boolean {
    return this.chosen.get(id) ?? atFirst;
  }

  set(id: string, open: boolean): void {
    this.chosen.set(id, open);
  }

  /** Opens a card and all that it is in. */
  reveal(id: string): void {
    const steps = id.split("/");
    steps.forEach((_, index) => this.set(steps.slice(0, index + 1).join("/"), true));
  }

  /** Each pair is a card's old id and its new one, or none if it has gone. */
  follow(moves: [string, string | undefined][]): void {
    const entries = [...this.chosen].flatMap(([id, open]): [string, boolean][] => {
      const [from = "", to] = moves.find(([old]) => isWithin(id, old)) ?? ["", ""];
      return to === undefined ? [] : [[to + id.slice(from.length), open]];
    });
    this.chosen = new Map(entries);
  }

  forget(): void {
    this.chosen.clear();
  }
}
