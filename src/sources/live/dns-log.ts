import type { Listing, LogOfRun } from "../../model/source.ts";
import { LoggedLoop, loggedLoopObject } from "../../resources/core/dns-loop.ts";
import type { Decoder } from "../../resources/decoder.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { gapFor } from "./read.ts";
import type { API } from "./transport/api.ts";
import { hasStatus } from "./transport/failures.ts";

/** The limit on bytes cuts off the end, which is the part that matters, so it leaves room for long lines. */
const LIMITS = { tailLines: "5", limitBytes: "16384" };
/** The apiserver has to ask a kubelet, which it may be unable to reach. */
const TIMEOUTS = { headers: 5000, silence: 5000, total: 10_000 };

/** Whether the last lines of a container's log name a loop. Nothing else of them is kept. */
export async function readLoggedLoop(api: API, log: LogOfRun, decode: Decoder): Promise<Listing> {
  const { namespace, name, container, isPrevious } = log;
  const nothing: Listing = { resource: LoggedLoop, objects: [], covers: [] };
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}/log`;
  const parameters = { container, previous: isPrevious ? "true" : undefined, ...LIMITS };
  try {
    const raw = loggedLoopObject(log, await api.bytes(path, { parameters, accept: "*/*", timeouts: TIMEOUTS }));
    return raw ? { ...nothing, objects: [decode(LoggedLoop, raw)] } : nothing;
  } catch (error) {
    // The pod is gone, or the log of that run is.
    if (hasStatus(error, 400, 404)) return nothing;
    const action = `get pods/log in namespace ${quoted(namespace)}`;
    // The apiserver passes on a kubelet's 401 as its own. The user's login has just worked, so the run goes on.
    if (error instanceof Problem) return { ...nothing, gap: { code: "failed", reason: `could not ${action}` } };
    return { ...nothing, gap: gapFor(error, action) };
  }
}
