import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, Problem } from "../util/problem.ts";
import { plainReason } from "../sources/system-error.ts";
import { EXIT } from "./exit-code.ts";
import type { IO, Output } from "./io.ts";
import { reportFailure } from "./messages.ts";
import { run } from "./run.ts";

function output(stream: NodeJS.WriteStream): Output {
  const { COLUMNS, NO_COLOR, TERM } = process.env;
  const stated = Number(COLUMNS) > 0 ? Number(COLUMNS) : undefined;
  return {
    columns: stream.isTTY && stream.columns > 0 ? stream.columns : stated,
    hasColor: stream.isTTY && !NO_COLOR && TERM !== "dumb",
    canRedraw: stream.isTTY && TERM !== "dumb",
    write: (text) => void stream.write(text),
  };
}

function stdin(): AsyncIterable<Uint8Array> {
  if (!process.stdin.isTTY) return process.stdin;
  throw new Problem("-f - reads standard input, but nothing is piped in", "Pipe in the output of kubectl get -o json.");
}

const io: IO = { stdin, stdout: output(process.stdout), stderr: output(process.stderr), env: process.env, sleep };

function abort(error: unknown): never {
  reportFailure(io, error);
  process.exit(EXIT.failure);
}

// Node's own handler would print a stack trace and exit 1, which means "findings".
process.on("uncaughtException", abort);
process.stderr.on("error", () => {});
process.stdout.on("error", (error) => {
  // EPIPE is no failure: it means that a reader such as `head` has all that it wants.
  if (codeOf(error) !== "EPIPE")
    abort(new Problem(`cannot write the output: ${plainReason(error)}`, "Check where it goes."));
});

void run(process.argv.slice(2), io).then((code) => {
  process.exitCode = code;
  // A proxy that never answers leaves a socket open, which would keep the process alive. So exit explicitly, but only
  // after the output is flushed: the callback of an empty write runs when all earlier writes are done.
  process.stdout.write("", () => process.stderr.write("", () => setTimeout(() => process.exit(), 100).unref()));
});
