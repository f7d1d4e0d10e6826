import { PassThrough, Writable } from "node:stream";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { Exec } from "@kubernetes/client-node/dist/exec.js";
import { WebSocketHandler } from "@kubernetes/client-node/dist/web-socket-handler.js";
import WebSocket from "ws";
import type { Pod } from "../../../resources/core/pod.ts";
import { text } from "../../../resources/shapes/scalars.ts";
import { tryParse } from "../../../resources/shapes/shape.ts";
import { object } from "../../../resources/shapes/structures.ts";
import type { Session } from "../auth/session.ts";
import { StatusError } from "../transport/failures.ts";
import { ClosingError, lacksProgram, OutputTooLong } from "./failure.ts";

const MAX_OUTPUT_BYTES = 256_000;
const closingStatus = object({ status: text, reason: text, message: text });

export interface ExecRequest {
  readonly pod: Pod;
  readonly container: string;
  readonly command: readonly string[];
  readonly timeoutMs: number;
}

/** Gives a command's output, or nothing if the image lacks the program or the program fails. */
export async function execIn(
  session: Session,
  { pod, container, command, timeoutMs }: ExecRequest,
): Promise<string | undefined> {
  const route = await session.route();
  let socket: WebSocket | undefined;
  let timer: NodeJS.Timeout | undefined;
  const finished = new Promise<string | undefined>((resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    const gather = collector(() => reject(new OutputTooLong(MAX_OUTPUT_BYTES, gather.bytes().toString())));
    // client-node's own socket would know nothing of the proxy, the credential plugin or impersonated groups.
    const open = (uri: string, protocols: string[]): WebSocket => {
      socket = new GuardedSocket(uri, protocols, { ...route, maxPayload: MAX_OUTPUT_BYTES });
      socket.on("error", reject).on("close", () => reject(new Error("the connection closed early")));
      return socket.on("unexpected-response", (_, response) => {
        const refuse = (): void => reject(new StatusError({ status: response.statusCode ?? 0, body: gather.bytes() }));
        response.on("error", refuse).on("end", refuse).pipe(gather.stream);
      });
    };
    const onStatus = (raw: unknown): void => {
      const { status, reason, message = "" } = tryParse(closingStatus, raw) ?? {};
      if (status === "Success") resolve(gather.bytes().toString());
      else if (reason === "NonZeroExitCode" || lacksProgram(message)) resolve(undefined);
      else reject(new ClosingError(message));
    };
    const config = new KubeConfig();
    const server = session.target.server.href.replace(/\/$/, "");
    // Only the address is taken from here. Trust and credentials are the route's.
    config.loadFromClusterAndUser({ name: "target", server, skipTLSVerify: true }, { name: "unused" });
    const unused = new PassThrough();
    new Exec(config, new WebSocketHandler(config, open, { stdin: unused, stdout: unused, stderr: unused }))
      .exec(pod.namespace, pod.name, container, [...command], gather.stream, null, null, false, onStatus)
      .catch(() => reject(new Error("the connection could not be opened")));
  });
  return finished.finally(() => {
    clearTimeout(timer);
    socket?.terminate();
  });
}

function collector(onOverflow: () => void): { stream: Writable; bytes: () => Buffer } {
  const pieces: Buffer[] = [];
  let size = 0;
  const write = (piece: Buffer, _: unknown, done: () => void): void => {
    size += piece.length;
    if (size > MAX_OUTPUT_BYTES) onOverflow();
    else pieces.push(piece);
    done();
  };
  return { stream: new Writable({ write }).on("error", () => {}), bytes: () => Buffer.concat(pieces) };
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
