// A text field for YAML with line numbers, colours and a marked line. Only the lines in sight are
// coloured, so a long file types as quickly as a short one.

import { make } from "./dom";

const LINE_PIXELS = 19;
const TOKENS = /((?<!\S)#.*)|("[^"]*"|'[^']*')|([\w$-]+(?=:(?:\s|$)))|((?<![\w.])-?\d[\d.]*\b)/;
const CLASSES = ["", "comment", "quoted", "key", "figure"];

/** Splitting on a pattern with four groups gives plain text, then the groups, and so on. */
const colored = (line: string) =>
  line
    .split(TOKENS)
    .flatMap((piece, at) => (piece ? [make("span", { className: CLASSES[at % 5] }, piece)] : []));

export class Code {
  private faultyLine = 0;
  private clean = "";

  constructor(
    private readonly field: HTMLTextAreaElement,
    private readonly lines: HTMLElement,
  ) {
    field.addEventListener("input", () => this.mark(0, 0));
    field.addEventListener("scroll", () => this.paint());
    new ResizeObserver(() => this.paint()).observe(field);
  }

  get text(): string {
    return this.field.value;
  }

  /** Whether it holds work that the room does not. */
  get edited(): boolean {
    return this.text !== this.clean;
  }

  /** Shows a text that the room does not have. */
  draft(text: string): void {
    if (text !== this.text) this.field.value = text;
    this.mark(0, 0);
  }

  /** Takes the room's text, and shows it unless that would overwrite the user's work. */
  follow(text: string): void {
    const keep = this.edited;
    this.clean = text.replace(/\r\n?/g, "\n");
    if (!keep) this.draft(this.clean);
  }

  /** Marks a line, counted from 1, and puts the caret there; line 0 marks none. */
  mark(line: number, column: number): void {
    const { field } = this;
    const lines = this.text.split("\n");
    this.faultyLine = Math.min(line, lines.length);
    if (line) {
      const before = lines.slice(0, this.faultyLine - 1).reduce((n, s) => n + s.length + 1, 0);
      const caret = before + Math.max(column - 1, 0);
      field.focus();
      field.setSelectionRange(caret, caret);
      field.scrollTop = this.faultyLine * LINE_PIXELS - field.clientHeight / 2;
    }
    this.paint();
  }

  private paint(): void {
    const { scrollTop, scrollLeft, clientHeight } = this.field;
    const first = Math.floor(scrollTop / LINE_PIXELS);
    const seen = this.text.split("\n").slice(first, first + clientHeight / LINE_PIXELS + 2);
    const rows = seen.map((text, index) => {
      const number = first + index + 1;
      return make(
        "div",
        { className: number === this.faultyLine ? "line fault" : "line" },
        make("span", { className: "number" }, String(number)),
        make("span", { className: "text" }, ...(text.length < 2000 ? colored(text) : [text])),
      );
    });
    this.lines.replaceChildren(...rows);
    this.lines.style.marginTop = `${first * LINE_PIXELS - scrollTop}px`;
    this.lines.style.setProperty("--scrolled", `${-scrollLeft}px`);
  }
}
