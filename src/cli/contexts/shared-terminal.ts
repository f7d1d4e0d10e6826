import { isatty } from "node:tty";
import pLimit from "p-limit";
import { asciiCell } from "../../output/terminal/escape.ts";
import type { LoginRunner } from "../../sources/live/auth/session.ts";
import { listed } from "../../util/words.ts";
import type { IO } from "../io.ts";
import { notify } from "../messages.ts";
import { ProgressLine } from "../progress.ts";
import type { ConnectionHooks } from "../source.ts";

const REDRAW_MS = 250;
/** A login that never ends would keep every later one waiting. */
const LOGIN_TIMEOUT_MS = { attended: 180_000, unattended: 30_000 };

/** The one terminal of a run on several contexts: their progress, their messages and their logins. */
export class SharedTerminal {
  readonly #io: IO;
  readonly #total: number;
  readonly #line: ProgressLine;
  readonly #timer: NodeJS.Timeout;
  readonly #prompts = pLimit(1);
  readonly #running = new Set<string>();
  #doneCount = 0;

  constructor(io: IO, total: number) {
    this.#io = io;
    this.#total = total;
    this.#line = new ProgressLine(io.stderr);
    // A timer also shows which cluster the run is waiting for when nothing comes from it.
    this.#timer = setInterval(() => this.#redraw(), REDRAW_MS).unref();
  }

  started(context: string): void {
    this.#running.add(context);
  }

  finished(context: string): void {
    this.#running.delete(context);
    this.#doneCount++;
  }

  partFor(context: string): ConnectionHooks {
    const timeoutMs = isatty(0) || isatty(2) ? LOGIN_TIMEOUT_MS.attended : LOGIN_TIMEOUT_MS.unattended;
    const runLogin: LoginRunner = (logIn, mayPrompt) => {
      if (!mayPrompt) return logIn(timeoutMs);
      return this.#prompts(() => {
        // A prompt follows these words, and so shows which context asks. Without one, they are erased again.
        this.#line.showNow(`Logging in to ${asciiCell(context)}: `);
        return logIn(timeoutMs);
      });
    };
    const say = (message: string): void => {
      this.#line.clear();
      notify(this.#io, `${context}: ${message}`);
    };
    return { runLogin, say, onProgress: () => {} };
  }

  close(): void {
    clearInterval(this.#timer);
    this.#line.clear();
  }

  #redraw(): void {
    if (this.#prompts.activeCount > 0) return;
    const running = asciiCell(listed([...this.#running]));
    this.#line.show(`${this.#doneCount} of ${this.#total} contexts done; reading ${running}`);
  }
}
