// Runs the fixed commands that read a node, in whichever of its agents' containers has the program.
import { StringDecoder } from "node:string_decoder";
import type { Entry, Gap } from "../../../model/source.ts";
import { unique } from "../../../util/collections.ts";
import { Problem } from "../../../util/problem.ts";
import { listedInFull, quoted } from "../../../util/words.ts";
import { hasGone } from "../exec/failure.ts";
import { gapFor } from "../read.ts";
import type { LineSink } from "./lines.ts";

/** The rules of 10,000 Services with three backends each take 17 MB. */
const MAX_OUTPUT_BYTES = 256_000_000;
/** No program that is run prints longer lines, other than a large set of nftables. */
const MAX_LINE_LENGTH = 4_000_000;

/** Runs a command in a container. It gives the exit code, or nothing if the image lacks the program. */
export type Stream = (
  entry: Entry,
  command: readonly string[],
  output: { readonly onOutput: (piece: Buffer) => void; readonly maxBytes: number },
) => Promise<number | undefined>;

const STOPPED: Gap = { code: "not-applicable", reason: "the container through which the node is read has stopped" };

export class NodeShell {
  readonly #entries: readonly Entry[];
  readonly #stream: Stream;

  constructor(entries: readonly Entry[], stream: Stream) {
    this.#entries = entries;
    this.#stream = stream;
  }

  /** The same node, through the containers of one agent. Undefined if that has none there. */
  of(agent: string): NodeShell | undefined {
    const entries = this.#entries.filter((entry) => entry.agent === agent);
    return entries.length > 0 ? new NodeShell(entries, this.#stream) : undefined;
  }

  /** The same node, with the containers of one agent as the last resort. */
  lastly(agent: string): NodeShell {
    const isLast = (entry: Entry): number => Number(entry.agent === agent);
    return new NodeShell(
      this.#entries.toSorted((a, b) => isLast(a) - isLast(b)),
      this.#stream,
    );
  }

  /** Feeds a command's output to the sinks. It gives the reason if no container could run it to its end. */
  async run(command: readonly [string, ...string[]], sinks: readonly LineSink[]): Promise<Gap | undefined> {
    const [program] = command;
    let gap: Gap | undefined;
    for (const entry of this.#entries) {
      const lines = new Lines(sinks);
      try {
        const code = await this.#stream(entry, command, { onOutput: lines.take, maxBytes: MAX_OUTPUT_BYTES });
        if (code === 0) {
          lines.end();
          return undefined;
        }
        if (code !== undefined) gap ??= failureOf(program, entry, lines.hasBegun);
      } catch (error) {
        if (error instanceof Problem) throw error;
        gap = hasGone(error) ? STOPPED : gapFor(error, `use pods/exec in namespace ${quoted(entry.namespace)}`);
        // The other containers are behind the same kubelet, and would only cost the same wait.
        if (gap.code === "failed") return gap;
      }
      // The sinks cannot take a second output after a part of one.
      if (lines.hasBegun) break;
    }
    const agents = listedInFull(unique(this.#entries.map(({ agent }) => agent)));
    return gap ?? { code: "not-applicable", reason: `no container of ${agents} has ${program}` };
  }
}

/** A program that fails at once lacks a privilege or a module of the kernel, which another run would not change. */
function failureOf(program: string, { agent }: Entry, hasBegun: boolean): Gap {
  if (hasBegun) return { code: "failed", reason: `${program} broke off in the container of ${agent}` };
  return { code: "not-applicable", reason: `${program} does not work in the container of ${agent}` };
}

class Lines {
  hasBegun = false;
  readonly #decoder = new StringDecoder();
  readonly #sinks: readonly LineSink[];
  #rest = "";

  constructor(sinks: readonly LineSink[]) {
    this.#sinks = sinks;
  }

  readonly take = (piece: Buffer): void => {
    this.hasBegun ||= piece.length > 0;
    const lines = this.#decoder.write(piece).split("\n");
    lines[0] = this.#rest + (lines[0] ?? "");
    this.#rest = lines.pop() ?? "";
    if (this.#rest.length > MAX_LINE_LENGTH) throw new Error("a line of the output is too long");
    for (const sink of this.#sinks) for (const line of lines) sink.line(line);
  };

  end(): void {
    if (this.#rest !== "") this.take(Buffer.from("\n"));
    for (const sink of this.#sinks) sink.end?.();
  }
}
