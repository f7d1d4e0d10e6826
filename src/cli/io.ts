import type { Terminal } from "../output/terminal/text.ts";
import type { Load } from "./v8-tuning.ts";

export interface Output extends Terminal {
  /** Whether a line can be erased and written anew. */
  readonly canRedraw?: boolean;
  readonly write: (text: string) => void;
  /** Waits until the reader has taken what was written, which a pipe otherwise keeps in memory. */
  readonly flush?: () => Promise<void>;
}

/** All that a command knows of its process, so that tests can stand in for it. */
export interface IO {
  /** On a terminal, it shows the prompt and reads what is typed. Without a prompt, it refuses a terminal. */
  readonly stdin: (prompt?: string) => AsyncIterable<Uint8Array>;
  readonly stdout: Output;
  readonly stderr: Output;
  readonly env: Readonly<Partial<Record<string, string>>>;
  /** Waits for a live cluster to move on before findings are confirmed. */
  readonly sleep: (ms: number) => Promise<void>;
  /** From the call on, Ctrl-C, SIGTERM and a closed pipe abort this signal, and the command has to end by itself. */
  readonly stopSignal: () => AbortSignal;
  /** Absent where the process is not the command's own. */
  readonly tuneFor?: (load: Load) => void;
}
