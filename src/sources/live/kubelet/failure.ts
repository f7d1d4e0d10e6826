import type { Gap } from "../../../model/source.ts";
import { Problem } from "../../../util/problem.ts";
import { withoutSecrets } from "../../../util/secrets.ts";
import { gapFor } from "../read.ts";
import { hasStatus, StatusError } from "../transport/failures.ts";
import { type Reply, TimeoutError } from "../transport/http.ts";

/** The part of a KubeletAnswer that says why a request gave nothing. */
export interface Failure {
  readonly isReached?: true;
  readonly connectionError?: string;
  readonly gap?: Gap;
}

const ACTION = "get nodes/proxy";
/** How the apiserver words its own failure to get through. Before 1.21 it sends that as plain text. */
const RELAY_FAILURE = /^error trying to reach service: '?|^no preferred addresses|^address not allowed|^lookup /i;

const NODE_IS_GONE: Gap = { code: "not-applicable", reason: "the node was deleted during the run" };
const REFUSES_APISERVER: Gap = {
  code: "failed",
  reason: "the kubelet refuses the apiserver's own credentials, so kubectl logs and exec fail too",
};

/** Tells apart what the apiserver answered itself, what it passed on from the kubelet, and what a gateway said. */
export function failureOfReply(reply: Reply): Failure {
  const error = new StatusError(reply);
  const words = error.detail ?? reply.body.toString().trim();
  if (RELAY_FAILURE.test(words)) {
    return { connectionError: withoutSecrets(words.replace(/^error trying to reach service: '?|'$/gi, "")) };
  }
  const isPlainText = error.detail === undefined;
  if (isPlainText && hasStatus(error, 401, 403) && /^(Unauthorized$|Forbidden \(user=)/.test(words)) {
    return { isReached: true, gap: REFUSES_APISERVER };
  }
  if (hasStatus(error, 404) && /^nodes? ".*" not found/.test(words)) return { gap: NODE_IS_GONE };
  return { gap: gapFor(error, ACTION) };
}

export function failureOfRequest(error: unknown): Failure {
  if (error instanceof Problem) throw error;
  // The apiserver has just listed the nodes, so the silence is on its way to the kubelet.
  if (error instanceof TimeoutError) return { connectionError: error.message };
  return { gap: gapFor(error, ACTION) };
}
