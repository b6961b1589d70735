// A text field for YAML with line numbers, colours and a marked line. Only the lines in sight are
// coloured, so a long file types as quickly as a short one.

import { make } from "../ui/dom";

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
  private changedAt = 0;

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

  /** The caret stays by the words that it was at, and the view does not move. */
  set text(given: string) {
    const [old, text] = [this.text, given.replace(/\r\n?/g, "\n")];
    if (text === old) return;
    const shorter = Math.min(old.length, text.length);
    let [head, tail] = [0, 0];
    while (head < shorter && old[head] === text[head]) head++;
    while (head + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const { field } = this;
    const { selectionStart, selectionEnd, scrollTop } = field;
    const moved = (at: number) =>
      at <= head || at < old.length - tail ? at : at + text.length - old.length;
    field.value = text;
    field.setSelectionRange(moved(selectionStart), moved(selectionEnd));
    field.scrollTop = scrollTop;
    this.changedAt = head;
    this.mark(0, 0);
  }

  /** Scrolls to where the text was last replaced, if that is out of sight. */
  revealChange(): void {
    const { field } = this;
    const top = (this.text.slice(0, this.changedAt).split("\n").length - 1) * LINE_PIXELS;
    const isSeen =
      top >= field.scrollTop && top + LINE_PIXELS <= field.scrollTop + field.clientHeight;
    if (!isSeen) field.scrollTop = top - field.clientHeight / 2;
  }

  get hasFault(): boolean {
    return this.faultyLine > 0;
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
