import type { Source } from "../model/source.ts";
import { decode, type Decoder } from "../resources/decoder.ts";
import { openFiles } from "../sources/files/index.ts";
import type { LiveSource } from "../sources/live/index.ts";
import { connectionOverrides } from "./connection.ts";
import type { SourceOptions } from "./flags/source.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import { ProgressLine } from "./progress.ts";

/** The longest that a timer can wait. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** The level from which kubectl logs its requests. */
const REQUEST_LOG_LEVEL = 6;

/** Opens the files or the cluster that the options name, calls `use`, and closes the connection afterwards. */
export async function withSource<T>(
  options: SourceOptions,
  io: IO,
  use: (source: Source) => Promise<T>,
  decoder: Decoder = decode,
): Promise<T> {
  if (options.filename.length > 0) return use(await openFiles(options.filename, io.stdin, decoder));

  // The Kubernetes client is slow to load, so it is imported only when a cluster is read.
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
        overrides: connectionOverrides(options),
        chunkSize: options["chunk-size"],
        requestTimeoutMs: timerDelay(options["request-timeout"]),
        decode: decoder,
        sleep: io.sleep,
        onProgress: (...counts) => progress.update(...counts),
        onLogin: () => progress.clear(),
        onWarning: (text) => say(`Warning: ${text}`),
        onRequest: options.v >= REQUEST_LOG_LEVEL ? say : undefined,
      },
      io.env,
    );
    return await use(source);
  } finally {
    source?.close();
    progress.clear();
  }
}

/** As in kubectl, a timeout of 0 means no limit. */
function timerDelay(timeoutMs: number | undefined): number | undefined {
  if (timeoutMs === undefined) return undefined;
  return timeoutMs === 0 ? MAX_TIMEOUT_MS : Math.min(timeoutMs, MAX_TIMEOUT_MS);
}
