import { fstatSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { EXIT } from "../model/conclusion.ts";
import { plainReason } from "../sources/system-error.ts";
import { codeOf, Problem } from "../util/problem.ts";
import type { IO, Output } from "./io.ts";
import { reportFailure } from "./messages.ts";
import { run } from "./run.ts";
import { tuneFor } from "./v8-tuning.ts";

/** The callback of an empty write runs when all earlier writes are done. */
function flushed(stream: NodeJS.WriteStream): Promise<void> {
  return new Promise((resolve) => stream.write("", () => resolve()));
}

function output(stream: NodeJS.WriteStream, write: Output["write"]): Output {
  const { COLUMNS, NO_COLOR, TERM } = process.env;
  const stated = Number(COLUMNS) > 0 ? Number(COLUMNS) : undefined;
  return {
    columns: stream.isTTY && stream.columns > 0 ? stream.columns : stated,
    hasColor: stream.isTTY && !NO_COLOR && TERM !== "dumb",
    canRedraw: stream.isTTY && TERM !== "dumb",
    write,
    flush: () => flushed(stream),
  };
}

const isStdoutFile = fstatSync(process.stdout.fd).isFile();

/** Node's own stream for a file drops the rest of a short write, which is how a disk that fills up first shows. */
function writeToStdout(text: string): void {
  if (!isStdoutFile) {
    process.stdout.write(text);
    return;
  }
  try {
    writeFileSync(process.stdout.fd, text);
  } catch (error) {
    throw cannotWrite(error);
  }
}

function cannotWrite(error: unknown): Problem {
  return new Problem(
    `cannot write the output: ${plainReason(error)}`,
    "What was written is incomplete. Make room, or send the output elsewhere, and run the command again.",
  );
}

function stdin(prompt?: string): AsyncIterable<Uint8Array> {
  if (!process.stdin.isTTY) return process.stdin;
  if (prompt === undefined) {
    throw new Problem(
      "-f - reads standard input, but nothing is piped in",
      "Pipe in the output of kubectl get -o json.",
    );
  }
  process.stderr.write(`${prompt}\n`);
  return process.stdin;
}

const stopping = new AbortController();

/** How long a run that was told to stop waits for someone to read the rest of its output. */
const LAST_OUTPUT_MS = 1000;

function stopSignal(): AbortSignal {
  const stop = (): void => {
    stopping.abort();
    setTimeout(() => process.exit(), LAST_OUTPUT_MS).unref();
  };
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, stop);
  return stopping.signal;
}

const io: IO = {
  stdin,
  stdout: output(process.stdout, writeToStdout),
  stderr: output(process.stderr, (text) => void process.stderr.write(text)),
  env: process.env,
  sleep,
  stopSignal,
  tuneFor,
};

function abort(error: unknown): never {
  reportFailure(io, error);
  process.exit(EXIT.failure);
}

// Node's own handler would print a stack trace and exit 1, which means "findings".
process.on("uncaughtException", abort);
process.stderr.on("error", () => {});
process.stdout.on("error", (error) => {
  // EPIPE is no failure: it means that a reader such as `head` has all that it wants.
  if (codeOf(error) === "EPIPE") stopping.abort();
  else abort(cannotWrite(error));
});

void run(process.argv.slice(2), io).then(async (code) => {
  process.exitCode = code;
  // A proxy that never answers leaves a socket open, which would keep the process alive. So exit explicitly, but only
  // after the output is flushed.
  await flushed(process.stdout);
  await flushed(process.stderr);
  setTimeout(() => process.exit(), 100).unref();
});
