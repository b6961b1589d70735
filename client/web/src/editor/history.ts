// Undo and redo, for the text and the blocks alike. A step is the text before and after a change.
// It is taken back by a merge, so what other admins have changed since then stays.

import { merge, resolve } from "./merge";

const MOST_STEPS = 200;

interface Step {
  before: string;
  after: string;
}

const replay = (text: string, from: string, to: string) =>
  text === from ? to : resolve(merge(text, from, to), "theirs");

export class History {
  private done: Step[] = [];
  private undone: Step[] = [];
  private gesture?: string;

  get canUndo(): boolean {
    return this.done.length > 0;
  }

  get canRedo(): boolean {
    return this.undone.length > 0;
  }

  /** Changes of one `gesture` are one step, until `endGesture`. */
  record(before: string, after: string, gesture?: string): void {
    const last = this.done.at(-1);
    if (gesture && gesture === this.gesture && last?.after === before) last.after = after;
    else this.done = [...this.done.slice(1 - MOST_STEPS), { before, after }];
    this.undone = [];
    this.gesture = gesture;
  }

  endGesture(): void {
    this.gesture = undefined;
  }

  undo(text: string): string {
    const step = this.pass(this.done, this.undone);
    return step ? replay(text, step.after, step.before) : text;
  }

  redo(text: string): string {
    const step = this.pass(this.undone, this.done);
    return step ? replay(text, step.before, step.after) : text;
  }

  forget(): void {
    [this.done, this.undone] = [[], []];
  }

  private pass(from: Step[], to: Step[]): Step | undefined {
    this.endGesture();
    const step = from.pop();
    if (step) to.push(step);
    return step;
  }
}
