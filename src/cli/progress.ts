import type { Output } from "./io.ts";

/** Progress appears only after this long, so that a short run shows none. */
const QUIET_MS = 500;
const ERASE_LINE = "\r\u001b[K";

/** One line on a terminal that says how far the run has come. */
export class ProgressLine {
  readonly #output: Output;
  #quietUntil: number;
  #largest = 0;
  #isShown = false;

  constructor(output: Output, quietMs: number = QUIET_MS) {
    this.#quietUntil = Date.now() + quietMs;
    this.#output = output;
  }

  /** Shows how far the longest list has come. */
  update(what: string, read: number, total?: number): void {
    if (!this.#output.canRedraw || Date.now() < this.#quietUntil || (total ?? read) < this.#largest) return;
    // When the longest list is complete, a list of any length may take over the line.
    this.#largest = total === undefined || read >= total ? 0 : total;
    const counts = [read, ...(total ? [total] : [])].map((count) => count.toLocaleString("en")).join(" of ");
    this.showNow(`Reading ${what}: ${counts}`);
  }

  show(text: string): void {
    if (Date.now() >= this.#quietUntil) this.showNow(text);
  }

  showNow(text: string): void {
    const { canRedraw, columns = Infinity, write } = this.#output;
    if (!canRedraw) return;
    write(ERASE_LINE + text.slice(0, columns - 1));
    this.#isShown = true;
  }

  /** Clears the line, and shows no progress from now on. */
  end(): void {
    this.#quietUntil = Infinity;
    this.clear();
  }

  clear(): void {
    if (this.#isShown) this.#output.write(ERASE_LINE);
    this.#isShown = false;
  }
}
