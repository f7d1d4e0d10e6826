// Whether a rule on addresses can tell pods apart. Most name only ranges that hold all pods or none.
import { overlaps } from "../../address/cidr.ts";
import { type Family, toNumber } from "../../address/ip.ts";
import { between, isWithin, type Span } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Condition } from "../../replay/policy/model.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";

/** From the lowest to the highest address of the pod network that a pod has. */
function spanOfPods(family: Family, cluster: Snapshot): Span | undefined {
  let first: bigint | undefined;
  let last = 0n;
  for (const pod of cluster.all(Pod)) {
    if (pod.hostNetwork) continue;
    for (const { ip } of podAddresses(pod)) {
      if (ip?.family !== family) continue;
      const value = toNumber(ip);
      if (first === undefined || value < first) first = value;
      if (value > last) last = value;
    }
  }
  return first === undefined ? undefined : between(family, first, last);
}

const SPANS = {
  IPv4: oncePerSnapshot((cluster) => spanOfPods("IPv4", cluster)),
  IPv6: oncePerSnapshot((cluster) => spanOfPods("IPv6", cluster)),
};

/** Whether an address condition may hold for one pod's address and not for another's of the same family. */
export const dividesPods = oncePerObject(({ ranges }: Condition, cluster): boolean => {
  const cutsThrough = (range: Span): boolean => {
    const pods = range.text.endsWith("/0") ? undefined : SPANS[range.family](cluster);
    return pods !== undefined && overlaps(range, pods) && !isWithin(pods, range);
  };
  return ranges?.some(cutsThrough) ?? true;
});
