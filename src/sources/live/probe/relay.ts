// Has the apiserver connect to a pod, through pods/proxy.
import type { ProbeOutcome, ProbeResult, Relay } from "../../../model/probe.ts";
import type { Gap } from "../../../model/source.ts";
import { Problem } from "../../../util/problem.ts";
import { quoted } from "../../../util/words.ts";
import { gapFor } from "../read.ts";
import type { API } from "../transport/api.ts";
import { StatusError } from "../transport/failures.ts";
import { type Reply, TimeoutError } from "../transport/http.ts";
import { failureIn } from "./outcomes.ts";

const TIMEOUT_MS = 2000;
/** Enough for the apiserver's own errors. Of a pod's answer, it only matters that there is one. */
const MAX_BYTES = 16_000;
const TOOL = "pods/proxy";

export async function relay(api: API, { namespace, pod, port, usesTLS }: Relay): Promise<ProbeResult | Gap> {
  const action = `use pods/proxy in namespace ${quoted(namespace)}`;
  const target = `${usesTLS ? "https:" : ""}${encodeURIComponent(pod)}:${port}`;
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${target}/proxy/`;
  try {
    const reply = await api.relayed(path, TIMEOUT_MS, MAX_BYTES);
    const outcome = relayOutcome(reply);
    if (outcome) return { outcome, tool: TOOL };
    // The body can be the pod's own, so none of it is repeated.
    return { code: reply.status === 403 ? "forbidden" : "failed", reason: `could not ${action} (${reply.status})` };
  } catch (error) {
    if (error instanceof TimeoutError) return { outcome: "timed-out", tool: TOOL };
    // A pod's own 401 can look like the apiserver's, and must not end the run.
    return error instanceof Problem ? { code: "failed", reason: `could not ${action}` } : gapFor(error, action);
  }
}

/** Undefined if the answer does not show whether the apiserver got to the pod. */
export function relayOutcome(reply: Pick<Reply, "status" | "body">): ProbeOutcome | undefined {
  if (reply.status < 400) return "answered";
  const { detail } = new StatusError(reply);
  // The apiserver's own errors are Status objects. A gateway before it answers with a plain 5xx.
  if (detail === undefined) return reply.status < 500 && reply.status !== 403 ? "answered" : undefined;
  if (!detail.startsWith("error trying to reach service")) return undefined;
  if (/\bdial tcp\b/.test(detail)) return failureIn(detail);
  // The pod took the connection, and speaks something other than what it was sent.
  return /malformed HTTP|\btls: |HTTP response to HTTPS client/.test(detail) ? "answered" : undefined;
}
