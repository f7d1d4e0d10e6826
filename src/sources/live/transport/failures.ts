import { json } from "../../../resources/shapes/modifiers.ts";
import { text } from "../../../resources/shapes/scalars.ts";
import { tryParse } from "../../../resources/shapes/shape.ts";
import { object } from "../../../resources/shapes/structures.ts";
import { codeOf, Problem } from "../../../util/problem.ts";
import { withoutSecrets } from "../../../util/secrets.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import { quoted, quotedMessage } from "../../../util/words.ts";
import { plainReason } from "../../system-error.ts";
import type { Session } from "../auth/session.ts";
import { isProtobuf, statusMessage } from "../protobuf-envelope.ts";
import type { Reply } from "./http.ts";

/** An answer other than 200. */
export class StatusError extends Error {
  readonly status: number;
  /** The apiserver's own words, which can hold a credential and are not for printing. A proxy's error page has none. */
  readonly detail?: string;
  readonly isWebPage: boolean;
  /** How long the server asks to be left alone. */
  readonly retryAfterMs?: number;

  constructor({ status, body, headers = {} }: Pick<Reply, "status" | "body"> & Partial<Reply>, suffix: string = "") {
    const detail = messageIn(body);
    const isPage = isWebPage(body);
    const ofPage = isPage ? " with a web page, as a proxy would" : "";
    super(`the server answered ${status}${detail ? ` ${quotedMessage(withoutSecrets(detail))}` : ofPage}${suffix}`);
    this.retryAfterMs = requestedWaitMs({ status, headers });
    this.status = status;
    this.detail = detail;
    this.isWebPage = isPage;
  }
}

/** A longer wait is more likely a proxy's mistake than its wish. */
const MAX_REQUESTED_WAIT_MS = 600_000;

/** kubectl retries an answer only if it names a wait in seconds. */
export function requestedWaitMs({ status, headers }: Pick<Reply, "status" | "headers">): number | undefined {
  const seconds = headers["retry-after"] ?? "";
  if ((status !== 429 && status < 500) || !/^\d+$/.test(seconds)) return undefined;
  return Math.min(Number(seconds) * 1000, MAX_REQUESTED_WAIT_MS);
}

export function isWebPage(body: Buffer): boolean {
  return /^\s*</.test(body.toString("latin1", 0, 100));
}

export function hasStatus(error: unknown, ...statuses: number[]): error is StatusError {
  return error instanceof StatusError && statuses.includes(error.status);
}

function messageIn(body: Buffer): string | undefined {
  return isProtobuf(body) ? statusMessage(body) : tryParse(json(object({ message: text })), body.toString())?.message;
}

/** A reset, or a body that ends early. */
export function isDropped(error: unknown): boolean {
  return ["ECONNRESET", "EPIPE", "Z_BUF_ERROR", "ERR_STREAM_PREMATURE_CLOSE"].includes(codeOf(error) ?? "");
}

export function readFailure(error: unknown): string {
  if (error instanceof SyntaxFault) return `its answer is ${error.message}`;
  if (isDropped(error)) return "the connection keeps breaking off";
  if (codeOf(error) === "EPROTO") return "it does not speak TLS as expected";
  return codeOf(error) === "ENOTFOUND" ? "no such host" : plainReason(error).trim();
}

function serverName({ target: { origin, server } }: Session): string {
  return `the server ${origin.server === undefined ? `of context ${quoted(origin.context)} ` : ""}at ${server.host}`;
}

export function unauthorized(session: Session): Problem {
  const { userName } = session.target;
  return new Problem(
    `${serverName(session)} does not accept the credentials${userName ? ` of user ${quoted(userName)}` : ""}`,
    "Log in again, or choose another context with --context.",
  );
}

export function unreachable(session: Session, error: unknown): Problem {
  const { proxy } = session;
  const what = `cannot use ${serverName(session)}${proxy ? ` through the proxy at ${proxy.host}` : ""}`;
  return new Problem(`${what}: ${readFailure(error)}`, nextStep(session, error));
}

function nextStep({ proxy, target }: Session, error: unknown): string {
  if (/CERT|SIGNATURE|_TLS_|_SSL_|OSSL/.test(codeOf(error) ?? ""))
    return "Check the certificates and tls-server-name in the kubeconfig.";
  if (hasStatus(error, 400) && target.server.protocol === "http:") return "Start the server's address with https://.";
  if (hasStatus(error, 429, 500, 503)) return "Try again, and see whether kubectl get fails too.";
  if (proxy)
    return "Check the proxy, which comes from proxy-url or HTTPS_PROXY. NO_PROXY can exempt the server from the latter.";
  return "Check the address and your VPN or tunnel, or choose another context with --context.";
}
