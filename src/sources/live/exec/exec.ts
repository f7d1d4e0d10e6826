import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { Exec } from "@kubernetes/client-node/dist/exec.js";
import { WebSocketHandler } from "@kubernetes/client-node/dist/web-socket-handler.js";
import { PassThrough, Writable } from "node:stream";
import WebSocket from "ws";
import { lenient } from "../../../resources/shapes/modifiers.ts";
import { text } from "../../../resources/shapes/scalars.ts";
import { tryParse } from "../../../resources/shapes/shape.ts";
import { list, object } from "../../../resources/shapes/structures.ts";
import type { Session } from "../auth/session.ts";
import { StatusError } from "../transport/failures.ts";
import { ClosingError, lacksProgram, OutputTooLong } from "./failure.ts";

const MAX_OUTPUT_BYTES = 256_000;
/** A kubelet sends a command's output in pieces of 32 kB. */
const MAX_MESSAGE_BYTES = 256_000;
const closingStatus = object({
  status: text,
  reason: text,
  message: text,
  details: lenient(object({ causes: list(object({ reason: text, message: text })) })),
});

export interface ExecRequest {
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
  readonly command: readonly string[];
  readonly timeoutMs: number;
}

/** Where a command's output goes as it arrives. If a function throws, the command is given up with that error. */
export interface Output {
  readonly onOutput: (piece: Buffer) => void;
  /** Without this, standard error is not asked for. */
  readonly onErrorOutput?: (piece: Buffer) => void;
  /** For both together. */
  readonly maxBytes: number;
}

/** Gives a command's output, or nothing if the image lacks the program or the program fails. */
export async function execIn(session: Session, request: ExecRequest): Promise<string | undefined> {
  const pieces: Buffer[] = [];
  const output = { onOutput: (piece: Buffer) => void pieces.push(piece), maxBytes: MAX_OUTPUT_BYTES };
  const code = await streamFrom(session, request, output).catch((error: unknown) => {
    throw error instanceof OutputTooLong
      ? new OutputTooLong(MAX_OUTPUT_BYTES, Buffer.concat(pieces).toString())
      : error;
  });
  return code === 0 ? Buffer.concat(pieces).toString() : undefined;
}

/** Gives a command's exit code, or nothing if the image lacks the program. */
export async function streamFrom(
  session: Session,
  { namespace, pod, container, command, timeoutMs }: ExecRequest,
  { onOutput, onErrorOutput, maxBytes }: Output,
): Promise<number | undefined> {
  const route = await session.route();
  let socket: WebSocket | undefined;
  let timer: NodeJS.Timeout | undefined;
  let size = 0;
  const finished = new Promise<number | undefined>((resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    const streamTo = (take: Output["onOutput"]): Writable => {
      const write = (piece: Buffer, _: unknown, done: () => void): void => {
        size += piece.length;
        try {
          if (size > maxBytes) throw new OutputTooLong(maxBytes);
          take(piece);
        } catch (error) {
          // The next message can be the command's success, which must not get ahead of this.
          reject(error instanceof Error ? error : new Error(String(error)));
          socket?.terminate();
        }
        done();
      };
      return new Writable({ write }).on("error", () => {});
    };
    // client-node's own socket would know nothing of the proxy, the credential plugin or impersonated groups.
    const open = (uri: string, protocols: string[]): WebSocket => {
      socket = new GuardedSocket(uri, protocols, { ...route, maxPayload: MAX_MESSAGE_BYTES });
      socket.on("error", reject).on("close", () => reject(new Error("the connection closed early")));
      return socket.on("unexpected-response", (request, response) => {
        // The connection is ended below, so the next command must not find it in the pool.
        request.shouldKeepAlive = false;
        const body: Buffer[] = [];
        const refuse = (): void =>
          reject(new StatusError({ status: response.statusCode ?? 0, body: Buffer.concat(body) }));
        response
          .on("error", refuse)
          .on("end", refuse)
          .pipe(streamTo((piece) => void body.push(piece)));
      });
    };
    const onStatus = (raw: unknown): void => {
      const { status, reason, message = "", details } = tryParse(closingStatus, raw) ?? {};
      const code = Number(details?.causes.find((cause) => cause.reason === "ExitCode")?.message);
      if (status === "Success") resolve(0);
      else if (reason === "NonZeroExitCode") resolve(code || 1);
      else if (lacksProgram(message)) resolve(undefined);
      else reject(new ClosingError(message));
    };
    const config = new KubeConfig();
    const server = session.target.server.href.replace(/\/$/, "");
    // Only the address is taken from here. Trust and credentials are the route's.
    config.loadFromClusterAndUser({ name: "target", server, skipTLSVerify: true }, { name: "unused" });
    const unused = new PassThrough();
    const errorOutput = onErrorOutput ? streamTo(onErrorOutput) : null;
    new Exec(config, new WebSocketHandler(config, open, { stdin: unused, stdout: unused, stderr: unused }))
      .exec(namespace, pod, container, [...command], streamTo(onOutput), errorOutput, null, false, onStatus)
      .catch(() => reject(new Error("the connection could not be opened")));
  });
  return finished.finally(() => {
    clearTimeout(timer);
    socket?.terminate();
  });
}

/** The library throws from its message handler on a malformed message, which would end the process. */
class GuardedSocket extends WebSocket {
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    if (event !== "message") return super.emit(event, ...args);
    try {
      return super.emit(event, ...args);
    } catch {
      return super.emit("error", new Error("the answer is malformed"));
    }
  }
}
