import { withoutSecrets } from "../../../util/secrets.ts";
import { quotedMessage } from "../../../util/words.ts";
import { hasStatus, StatusError } from "../transport/failures.ts";

/** From 1.30 the apiserver opens the socket before it calls the kubelet, and reports a failure in its last message. */
export class ClosingError extends Error {
  readonly detail: string;

  constructor(detail: string) {
    super(describe(detail));
    this.detail = detail;
  }
}

export class OutputTooLong extends Error {
  /** What came before the limit. */
  readonly start: string;

  constructor(maxBytes: number, start: string = "") {
    super(`the output is over ${maxBytes / 1000} kB`);
    this.start = start;
  }
}

function describe(detail: string): string {
  // The runtime's own words are not repeated, because they can quote the container's environment.
  if (/executing command in container|OCI runtime|failed to exec/.test(detail)) {
    return "the container runtime could not run the command";
  }
  // The path names the pod and holds the whole command. Without it, the pods of a node share one short reason.
  const brief = detail.replace(/(https?:\/\/[^\s/"]+)\/[^\s"]*/g, "$1");
  return brief ? `the server answered ${quotedMessage(withoutSecrets(brief))}` : "the server gave no reason";
}

/** Whether the image lacks the program. A socket on the way to the container can be a missing file too. */
export function lacksProgram(detail: string): boolean {
  return /executable file .*not found|no such file or directory/.test(detail) && !/\bdial(ing)? /.test(detail);
}

/** A pod or container that has gone since the list is no failure. */
export function hasGone(error: unknown): boolean {
  if (hasStatus(error, 404)) return !error.isWebPage;
  if (!(error instanceof ClosingError || error instanceof StatusError)) return false;
  return /\b(container|pod)s? (\S+ )?(not found|is not running|not running|does not exist)/.test(error.detail ?? "");
}
