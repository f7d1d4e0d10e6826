import { parsedIPs, texts } from "../../address/ip.ts";
import { type Scope, subjectsOf } from "../../inspect/scope.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { sameList } from "../../util/collections.ts";
import type { Side } from "./side.ts";
import type { PodTurnover } from "./types.ts";

/** Counts the pods that came and went, in the namespaces that both sides have read. */
export function podTurnover(before: Side, after: Side, scope: Scope): PodTurnover | undefined {
  if ([before, after].some(({ report }) => report.inspected[Pod.key] === undefined)) return undefined;
  const podsOnlyIn = (own: Side, other: Side): Pod[] =>
    subjectsOf(Pod, scope, own.cluster).filter((pod) => !samePodIn(other, pod) && !other.reach.gapOf(pod));
  const readdressed = subjectsOf(Pod, scope, after.cluster).filter((pod) => {
    const earlier = samePodIn(before, pod);
    return earlier !== undefined && hasOtherIPs(earlier, pod);
  });
  return {
    created: podsOnlyIn(after, before).length,
    deleted: podsOnlyIn(before, after).length,
    readdressed: readdressed.length,
  };
}

/** A StatefulSet gives a new pod the name of the old one. */
function samePodIn({ cluster }: Side, { name, namespace, uid }: Pod): Pod | undefined {
  const found = cluster.get(Pod, name, namespace);
  return !uid || !found?.uid || found.uid === uid ? found : undefined;
}

/** A pod that gets its first IP, or gives up its last, has not moved. */
function hasOtherIPs(before: Pod, after: Pod): boolean {
  const ipsOf = (pod: Pod): string[] => texts(parsedIPs(podAddresses(pod)));
  const earlier = ipsOf(before);
  const later = ipsOf(after);
  return earlier.length > 0 && later.length > 0 && !sameList(earlier, later);
}
