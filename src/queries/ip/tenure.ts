import type { IP } from "../../address/ip.ts";
import { isHolder } from "../../facts/networks/holders.ts";
import { allocationAt } from "../../facts/nodes/planned-ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import type { Time } from "../../util/time.ts";
import type { Mention } from "./mentions.ts";
import type { Sighting, Tenure } from "./types.ts";

/** The workload and the node of an address's holder, and since when it has had the address. */
export function circumstancesOf(
  { object, since }: Mention,
  ip: IP,
  cluster: Snapshot,
): Pick<Sighting, "workload" | "node" | "tenure"> {
  if (since === "never") return {};
  const pod = object.kind === Pod.kind ? cluster.get(Pod, object.name, object.namespace) : undefined;
  const created = pod?.scheduled?.since ?? cluster.find(object)?.created;
  const exactTimes = { creation: created, sandbox: pod && sandboxTime(pod, ip, cluster) };
  const exact = typeof since === "string" ? exactTimes[since] : since;
  const until = pod && isFinished(pod) ? pod.lastChanged : undefined;
  return { workload: pod?.owner, node: pod?.nodeName, tenure: tenureOf(exact, created, until) };
}

function tenureOf(exact: Time | undefined, earliest: Time | undefined, until: Time | undefined): Tenure | undefined {
  const since = exact ?? earliest;
  return since === undefined ? undefined : { since, isExact: exact !== undefined, until };
}

/** A pod gets its address with its sandbox, and may get another with a new one, as after a reboot. */
function sandboxTime(pod: Pod, ip: IP, cluster: Snapshot): Time | undefined {
  const allocation = allocationAt(ip, cluster);
  const allocated = allocation && isHolder(allocation.holder, pod) ? allocation.since : undefined;
  return allocated ?? (pod.sandbox?.status === "True" ? pod.sandbox.since : undefined);
}
