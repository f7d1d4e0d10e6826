import type { IP } from "../address/ip.ts";
import { anyContains } from "../address/span.ts";
import { clusterCIDRs } from "../facts/ranges/cluster-cidrs.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { mayLackSomeGap, withNextStep } from "../model/source.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { asFarAsProven, blocks, type Fault, undecided, type Unknown } from "./fault.ts";
import { isUnheld, suspectAddress } from "./service/unheld-endpoints.ts";

/** For an address that no object has. It gives nothing if the address lies outside the cluster. */
export function whyVacant(ip: IP, cluster: Snapshot): Fault | Unknown | undefined {
  const remedy = "Dial a Service by its name, as addresses change when their objects are replaced.";
  const ranges = serviceRanges(cluster);
  if (ranges && anyContains(ranges.ranges, ip) && cluster.coversAllNamespaces(Service)) {
    const because = `${ip.text} is in the range for Services, but no Service has it`;
    const restsOn = { absenceOf: Service, what: `a Service at ${ip.text}` };
    return asFarAsProven(blocks("addresses", { because, remedy, restsOn, isInferred: true }), cluster);
  }
  const suspect = suspectAddress(ip, cluster);
  const isVacant = suspect && !suspect.isInGap && isUnheld(suspect, cluster);
  if (suspect && isVacant === true) {
    const because = `${ip.text} is in the range for the pods of node ${suspect.node.name}, but no pod has it`;
    const restsOn = { absenceOf: Pod, what: `a pod at ${ip.text}` };
    return asFarAsProven(blocks("addresses", { because, remedy, restsOn, isInferred: true }), cluster);
  }
  const reason = typeof isVacant === "object" ? isVacant.reason : whyHoldersAreUnread(cluster);
  if (reason !== undefined) return undecided("addresses", `it is unknown who has ${ip.text}: ${reason}`);
  // A CNI keeps some of these addresses for itself, and may not use the configured range at all.
  const isAmongPods = suspect?.isInGap === true || anyContains(clusterCIDRs(cluster)?.ranges ?? [], ip);
  const because = `${ip.text} is in the cluster's range for pods, but no pod has it`;
  return isAmongPods ? { ...undecided("addresses", because), remedy } : undefined;
}

/** Why an address that no object is known to have may belong to one all the same. */
function whyHoldersAreUnread(cluster: Snapshot): string | undefined {
  const failure = cluster.gap(Node) ?? cluster.failureOf(Service) ?? cluster.failureOf(Pod) ?? cluster.gap(Service);
  if (failure) return failure.reason;
  if (cluster.mayLackSome(Service)) return withNextStep(mayLackSomeGap(Service));
  const ofServices = cluster.coversAllNamespaces(Service)
    ? undefined
    : "the input lacks the Services of some namespaces";
  return whyMachinesAreUnread(cluster) ?? ofServices;
}

/** The same for pods and nodes alone, which are all that can open a connection. */
export function whyMachinesAreUnread(cluster: Snapshot): string | undefined {
  const failure = cluster.gap(Node) ?? cluster.failureOf(Pod);
  const partial = [Pod, Node].find((resource) => cluster.mayLackSome(resource));
  return failure?.reason ?? (partial && withNextStep(mayLackSomeGap(partial)));
}
