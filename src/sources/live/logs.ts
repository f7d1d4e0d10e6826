import type { Listing, LogOfRun } from "../../model/source.ts";
import { AgentLog, agentLogObject } from "../../resources/agent-log.ts";
import { LoggedLoop, loggedLoopObject } from "../../resources/core/dns-loop.ts";
import type { Decoder } from "../../resources/decoder.ts";
import { type Named } from "../../resources/reference.ts";
import { type Resource } from "../../resources/resource.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { gapFor } from "./read.ts";
import type { API } from "./transport/api.ts";
import { hasStatus } from "./transport/failures.ts";

/** What to look for at the end of a log. */
export interface LogSearch {
  readonly resource: Resource;
  /** The limit on bytes cuts off the end, which is the part that matters, so it leaves room for long lines. */
  readonly limits: { readonly tailLines: string; readonly limitBytes: string };
  /** Gives the object to decode, if the lines hold what it looks for. */
  readonly objectOf: (pod: Named, logEnd: Buffer) => object | undefined;
}

export const FOR_LOOP: LogSearch = {
  resource: LoggedLoop,
  limits: { tailLines: "5", limitBytes: "16384" },
  objectOf: loggedLoopObject,
};
/** An agent that fails goes on to print its rules, or the steps of its shutdown. */
export const FOR_AGENT: LogSearch = {
  resource: AgentLog,
  limits: { tailLines: "50", limitBytes: "131072" },
  objectOf: agentLogObject,
};

/** The apiserver has to ask a kubelet, which it may be unable to reach. */
const TIMEOUTS = { headers: 5000, silence: 5000, total: 10_000 };

/** Nothing else of the log's last lines is kept. */
export async function searchLog(
  api: API,
  log: LogOfRun,
  { resource, limits, objectOf }: LogSearch,
  decode: Decoder,
): Promise<Listing> {
  const { namespace, name, container, isPrevious } = log;
  const nothing: Listing = { resource, objects: [], covers: [] };
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}/log`;
  const parameters = { container, previous: isPrevious ? "true" : undefined, ...limits };
  try {
    const raw = objectOf(log, await api.bytes(path, { parameters, accept: "*/*", timeouts: TIMEOUTS }));
    return raw ? { ...nothing, objects: [decode(resource, raw)] } : nothing;
  } catch (error) {
    // The pod is gone, or the log of that run is.
    if (hasStatus(error, 400, 404)) return nothing;
    const action = `get pods/log in namespace ${quoted(namespace)}`;
    // The apiserver passes on a kubelet's 401 as its own. The user's login has just worked, so the run goes on.
    if (error instanceof Problem) return { ...nothing, gap: { code: "failed", reason: `could not ${action}` } };
    return { ...nothing, gap: gapFor(error, action) };
  }
}
