import type { Source } from "../model/source.ts";
import { decode, type Decoder } from "../sources/decode/index.ts";
import { openFiles } from "../sources/files/index.ts";
import type { LiveSource } from "../sources/live/index.ts";
import { connectionOverrides } from "./connection.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import type { GivenFlags } from "./parse.ts";
import { ProgressLine } from "./progress.ts";
import { anyText, count, durationMs, flagValue, flagValues } from "./values.ts";

/** The longest that a timer can wait. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** The level from which kubectl logs its requests. */
const REQUEST_LOG_LEVEL = 6;

/** Opens the files or the cluster that the flags name, for the length of `use`. */
export async function withSource<T>(
  given: GivenFlags,
  io: IO,
  use: (source: Source) => Promise<T>,
  decoder: Decoder = decode,
): Promise<T> {
  const files = flagValues(given, "filename", anyText);
  const timeoutMs = flagValue(given, "request-timeout", durationMs);
  const logsRequests = (flagValue(given, "v", count) ?? 0) >= REQUEST_LOG_LEVEL;
  const options = {
    overrides: connectionOverrides(given),
    chunkSize: flagValue(given, "chunk-size", count) ?? 500,
    requestTimeoutMs: timeoutMs === undefined ? undefined : Math.min(timeoutMs || Infinity, MAX_TIMEOUT_MS),
  };
  if (files.length > 0) return use(await openFiles(files, io.stdin, decoder));

  // Loaded late, as the Kubernetes client is slow to start.
  const { connect } = await import("../sources/live/index.ts");
  const progress = new ProgressLine(io.stderr);
  const say = (message: string): void => {
    progress.clear();
    notify(io, message);
  };
  let source: LiveSource | undefined;
  try {
    source = await connect(
      {
        ...options,
        decode: decoder,
        sleep: io.sleep,
        onProgress: (...counts) => progress.update(...counts),
        onLogin: () => progress.clear(),
        onWarning: (text) => say(`Warning: ${text}`),
        onRequest: logsRequests ? say : undefined,
      },
      io.env,
    );
    return await use(source);
  } finally {
    source?.close();
    progress.clear();
  }
}
