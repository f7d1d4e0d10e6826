import type { Source } from "../model/source.ts";
import { decode, type Decoder } from "../resources/decoder.ts";
import { openFiles } from "../sources/files/index.ts";
import type { LiveOptions, LiveSource } from "../sources/live/index.ts";
import { MAX_TIMEOUT_MS } from "../util/time.ts";
import { connectionOverrides } from "./connection.ts";
import type { ClusterOptions, SourceOptions } from "./flags/source.ts";
import { loadOf } from "./v8-tuning.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import { ProgressLine } from "./progress.ts";

/** The level from which kubectl logs its requests. */
const REQUEST_LOG_LEVEL = 6;

/** What a connection gets from the run that it is a part of. */
export interface ConnectionHooks extends Pick<LiveOptions, "onProgress" | "runLogin" | "kubeconfig"> {
  /** Prints a line on stderr. */
  readonly say: (message: string) => void;
  readonly decoder?: Decoder;
}

/** Opens the files or the cluster that the options name, calls `use`, and closes the connection afterwards. */
export async function withSource<T>(
  options: SourceOptions,
  io: IO,
  use: (source: Source) => Promise<T>,
  decoder: Decoder = decode,
): Promise<T> {
  if (options.filename.length > 0) return use(await openFiles(options.filename, io.stdin, decoder, options.complete));
  return withOneCluster(options, io, use, decoder);
}

/** For a run on a single cluster, which has the terminal to itself. */
export async function withOneCluster<T>(
  options: ClusterOptions,
  io: IO,
  use: (source: LiveSource, progress: ProgressLine) => Promise<T>,
  decoder: Decoder = decode,
): Promise<T> {
  const progress = new ProgressLine(io.stderr);
  const hooks: ConnectionHooks = {
    decoder,
    onProgress: (...counts) => progress.update(...counts),
    runLogin(logIn) {
      progress.clear();
      return logIn();
    },
    say(message) {
      progress.clear();
      notify(io, message);
    },
  };
  try {
    return await withCluster(options, io, hooks, (source) => use(source, progress));
  } finally {
    progress.clear();
  }
}

/** Connects to the cluster that the options name, calls `use`, and closes the connection afterwards. */
export async function withCluster<T>(
  options: ClusterOptions,
  io: IO,
  { say, decoder = decode, ...hooks }: ConnectionHooks,
  use: (source: LiveSource) => Promise<T>,
): Promise<T> {
  // The Kubernetes client is slow to load, so it is imported only when a cluster is read.
  const { connect } = await import("../sources/live/index.ts");
  const source = await connect(
    {
      ...hooks,
      onProgress(what, read, total) {
        io.tuneFor?.(loadOf(total ?? read));
        hooks.onProgress(what, read, total);
      },
      overrides: connectionOverrides(options),
      chunkSize: options["chunk-size"],
      requestTimeoutMs: timerDelay(options["request-timeout"]),
      decode: decoder,
      sleep: io.sleep,
      onWarning: (text) => say(`Warning: ${text}`),
      onRequest: options.v >= REQUEST_LOG_LEVEL ? say : undefined,
    },
    io.env,
  );
  try {
    return await use(source);
  } finally {
    source.close();
  }
}

/** As in kubectl, a timeout of 0 means no limit. */
function timerDelay(timeoutMs: number | undefined): number | undefined {
  if (timeoutMs === undefined) return undefined;
  return timeoutMs === 0 ? MAX_TIMEOUT_MS : Math.min(timeoutMs, MAX_TIMEOUT_MS);
}
