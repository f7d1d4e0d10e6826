import { spansOf } from "../facts/networks/parts.ts";
import { type NotLive, whyNodeIsNotLive, whyPodIsNotLive } from "../facts/pods/liveness.ts";
import { expectedPodIPs } from "../facts/pods/pod-order.ts";
import { policyObjects } from "../facts/policies/objects.ts";
import { networkPools, poolObjects, poolsDefinedBy } from "../facts/pools/index.ts";
import { routesAndWebhooks } from "../facts/routes/objects.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import type { ObjectRef } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isAllocatable, parentService } from "../replay/apiserver/service-allocation.ts";
import { clusterIPs, isExternalName } from "../replay/apiserver/service-families.ts";
import { hostIPs } from "../replay/kubelet/host-ips.ts";
import { IPAddress } from "../resources/core/ip-address.ts";
import { isIPType, Node } from "../resources/core/node.ts";
import { Pod, podAddresses } from "../resources/core/pod.ts";
import { Service, serviceAddresses } from "../resources/core/service.ts";
import { resourceOf } from "../resources/index.ts";
import { AnyPolicy } from "../resources/policies/any-policy.ts";
import { AnyPool } from "../resources/pool.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import { AnyRoute } from "../resources/routes/index.ts";

type Values = readonly { readonly text: string }[];

/** What differs between the kinds that rules report on. A kind that is not in the table below gets the defaults. */
export interface SubjectTraits<T extends SlimObject> {
  /** How long a state that is normal for a while is only an info. */
  readonly graceMinutes: number;
  /** Why an object's status is not current. Rules pass over such objects, and the report counts them. */
  readonly whyNotLive: (object: T, cluster: Snapshot) => NotLive | undefined;
  /** Whether the usual rules do not apply to an object. */
  readonly isExempt: (object: T) => boolean;
  /** Set if an object is in scope whenever the object that it belongs to is, rather than by its own name. */
  readonly belongsTo?: (object: T) => ObjectRef | undefined;
  /** Set for a kind that is never read: its objects, as they follow from others. */
  readonly derive?: (cluster: Snapshot) => readonly T[];
  /** Whether a report that has other kinds too counts and lists these objects. By default it does, even if there are none. */
  readonly isWorthCounting?: (inScope: readonly T[], cluster: Snapshot) => boolean;
  /** Set if many clusters have none. Where there are none, a report that has other kinds too leaves out its rules. */
  readonly isOptional?: true;
  /** What `-o wide` shows of an object without findings. What cannot be computed is left empty. */
  readonly sideBySide?: (object: T, cluster: Snapshot) => { readonly reported: Values; readonly computed: Values };
  /** Completes "computed is" in the legend below those rows. */
  readonly meaningOfComputed?: string;
}

const DEFAULTS: SubjectTraits<SlimObject> = { graceMinutes: 2, whyNotLive: () => undefined, isExempt: () => false };

function row<T extends SlimObject>(resource: Resource<T>, traits: Partial<SubjectTraits<T>>): [Resource, object] {
  return [resource, { ...DEFAULTS, ...traits }];
}

const TRAITS = new Map([
  row(Pod, {
    meaningOfComputed:
      "a pod's IPs as the kubelet sorts them (with hostNetwork, its node's host IPs, though any address of the node will do)",
    whyNotLive: whyPodIsNotLive,
    sideBySide: (pod, cluster) => ({ reported: podAddresses(pod), computed: expectedPodIPs(pod, cluster) }),
  }),
  row(Node, {
    meaningOfComputed: "a node's host IPs, primary first",
    graceMinutes: 5,
    whyNotLive: whyNodeIsNotLive,
    sideBySide: ({ addresses }) => ({ reported: addresses.filter(isIPType), computed: hostIPs(addresses) }),
  }),
  row(Service, {
    meaningOfComputed: "the range that a ClusterIP lies in",
    isExempt: isExternalName,
    sideBySide(service, cluster) {
      const ranges = serviceRanges(cluster)?.ranges ?? [];
      const containing = clusterIPs(service).flatMap((ip) => ranges.find((range) => isAllocatable(range, ip)) ?? []);
      return { reported: serviceAddresses(service), computed: containing };
    },
  }),
  row(AnyPool, {
    derive: poolObjects,
    isWorthCounting: (_inScope, cluster) => networkPools(cluster).length > 0,
    sideBySide: (object, cluster) => ({ reported: poolsDefinedBy(object, cluster).flatMap(spansOf), computed: [] }),
  }),
  row(AnyPolicy, { derive: policyObjects, isWorthCounting: (inScope) => inScope.length > 0, isOptional: true }),
  row(AnyRoute, { derive: routesAndWebhooks, isWorthCounting: (inScope) => inScope.length > 0, isOptional: true }),
  row(IPAddress, {
    belongsTo(record) {
      const parent = parentService(record);
      return parent && { ...Service.ref, ...parent };
    },
  }),
]);

export function traitsOf<T extends SlimObject>(resource: Resource<T>): SubjectTraits<T> {
  return (TRAITS.get(resource) ?? DEFAULTS) as SubjectTraits<T>;
}

export function whyNotLive(object: SlimObject, cluster: Snapshot): NotLive | undefined {
  return traitsOf(resourceOf(object)).whyNotLive(object, cluster);
}
