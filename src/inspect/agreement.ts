import { texts } from "../address/ip.ts";
import { whyNotLive } from "../facts/pods/liveness.ts";
import { expectedPodIPs } from "../facts/pods/pod-order.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import { unique } from "../util/collections.ts";
import {
  isIPType,
  type Node,
  objectKey,
  type Pod,
  podAddresses,
  type Service,
  serviceAddresses,
  type Subject,
} from "../model/objects.ts";
import { type Agreement, compareObjects, refTo } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hostIPs } from "../replay/kubelet/host-ips.ts";
import { isAllocatable } from "../replay/apiserver/service-allocation.ts";
import { clusterIPs } from "../replay/apiserver/service-families.ts";
import type { Judgement } from "./judge.ts";

/** Computed beside reported, for the live objects without findings. */
export function agreements(
  subjects: readonly Subject[],
  judgements: readonly Judgement[],
  cluster: Snapshot,
): Agreement[] {
  const flagged = new Set(judgements.flatMap(({ findings }) => findings.map(({ object }) => objectKey(object))));
  const unchecked = new Set(judgements.flatMap((judgement) => judgement.unchecked));
  return subjects
    .filter((object) => object.kind !== "IPAddress")
    .filter((object) => !flagged.has(objectKey(object)) && !whyNotLive(object, cluster))
    .sort(compareObjects)
    .map((object) => {
      const [reported, computed] = compare(object, cluster);
      return {
        object: refTo(object),
        reported: texts(reported),
        computed: unique(texts(computed)),
        isPartial: unchecked.has(object),
      };
    });
}

type Values = readonly { readonly text: string }[];

/** What cannot be computed is left empty. */
function compare(object: Pod | Node | Service, cluster: Snapshot): [reported: Values, computed: Values] {
  switch (object.kind) {
    case "Pod":
      return [podAddresses(object), expectedPodIPs(object, cluster)];
    case "Node":
      return [object.addresses.filter(isIPType), hostIPs(object.addresses)];
    case "Service": {
      const ranges = serviceRanges(cluster)?.ranges ?? [];
      const containing = clusterIPs(object).flatMap((ip) => ranges.find((range) => isAllocatable(range, ip)) ?? []);
      return [serviceAddresses(object), containing];
    }
  }
}
