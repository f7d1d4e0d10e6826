import { holdsIP, type IP, texts } from "../../address/ip.ts";
import { describeOwn } from "../../facts/networks/index.ts";
import { missingFromInterfaces } from "../../facts/pods/interfaces.ts";
import { nodeOf, sharesHostNetwork } from "../../facts/pods/liveness.ts";
import { clashesOf } from "../../facts/pods/pod-clashes.ts";
import { hasFamily } from "../../facts/pods/pod-families.ts";
import { isOnDeadNode } from "../../facts/services/backends.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type RuleID, RULES } from "../../rules/index.ts";
import type { Trouble } from "./trouble.ts";

type Test = (pod: Pod, service: Service, cluster: Snapshot) => boolean;

const never: Test = () => false;
const isNotReady: Test = (pod) => !pod.isReady;
const usesPodNetwork: Test = (pod) => !pod.hostNetwork;
const waitsForIP: Test = (pod) => !pod.hostNetwork && podAddresses(pod).length === 0;
const lacksFamily: Test = (pod, service) =>
  !pod.hostNetwork && sliceFamilies(service).some((family) => !hasFamily(pod, family));
const lacksOwnIP: Test = (pod, service, cluster) =>
  missingFromInterfaces(pod, cluster).some(({ family }) => sliceFamilies(service).includes(family));

/** What a finding of one rule means for a Service's traffic. */
interface Bearing {
  /** Whether it could keep the traffic from that pod. By default it could. */
  readonly mattersIf?: Test;
  /** Set if it breaks the Service's verdict. It says what happens to the traffic for one of the pod's IPs, if anything. */
  readonly harm?: (pod: Pod, ip: IP, cluster: Snapshot) => Pick<Trouble, "effect" | "because"> | undefined;
  /** Set if the fix has to cover the other pods of the finding too. */
  readonly involvesOthers?: true;
}

const lostNodeIP: Bearing["harm"] = (pod, ip, cluster) => {
  const node = nodeOf(pod, cluster);
  if (!node || !sharesHostNetwork(pod, node) || holdsIP(node.addresses, ip)) return undefined;
  return { effect: "threatens", because: `it sends traffic to ${ip.text}, which node ${node.name} no longer has` };
};

const lostInterfaceIP: Bearing["harm"] = (pod, ip, cluster) => {
  if (!texts(missingFromInterfaces(pod, cluster)).includes(ip.text)) return undefined;
  return { effect: "blocks", because: `it sends traffic to ${ip.text}, which no interface of its pod ${pod.name} has` };
};

const sharedIP: Bearing["harm"] = (pod, ip, cluster) => {
  const clash = clashesOf(pod, cluster).find((each) => each.ip.text === ip.text);
  if (!clash) return undefined;
  const others = [...clash.pods, ...clash.nodes].map((each) => `${each.kind.toLowerCase()} ${qualifiedName(each)}`);
  const [other = ""] = clash.ownAddress ? [...others, describeOwn(clash.ownAddress)] : others;
  return { effect: "threatens", because: `its pod ${pod.name} shares ${ip.text} with ${other}` };
};

/** The one list of what findings mean for traffic. A finding of any other rule may matter, and breaks no backend. */
const BEARINGS: ReadonlyMap<string, Bearing> = new Map<RuleID, Bearing>([
  ["pod-host-network-ip", { harm: lostNodeIP }],
  ["pod-interface-ip", { harm: lostInterfaceIP, mattersIf: lacksOwnIP }],
  ["pod-ip-duplicate", { harm: sharedIP, involvesOthers: true }],
  // The controller picks a pod's IP by its family, and never looks at the order or at host IPs.
  ["pod-ip-order", { mattersIf: never }],
  ["pod-host-ip", { mattersIf: never }],
  // Its traffic does not pass through the apiserver, but a hostNetwork pod shares the address that may be dead.
  ["node-kubelet-unreachable", { mattersIf: (pod) => pod.hostNetwork }],
  // A Service sends its traffic over the cluster's own network.
  ["pod-secondary-ip-duplicate", { mattersIf: never }],
  ["node-cni-address", { mattersIf: usesPodNetwork }],
  ["pod-sandbox-condition", { mattersIf: isNotReady }],
  ["pod-bandwidth", { mattersIf: isNotReady }],
  ["pod-ip-family-missing", { mattersIf: lacksFamily }],
  ["node-cidr-family-missing", { mattersIf: lacksFamily }],
  ["node-cidr-capacity", { mattersIf: waitsForIP }],
  ["node-cidr-missing", { mattersIf: usesPodNetwork }],
  ["node-cidr-invalid", { mattersIf: usesPodNetwork }],
  ["node-cidr-overlap", { mattersIf: usesPodNetwork }],
  ["node-cidr-outside-cluster", { mattersIf: usesPodNetwork }],
  // These concern a Service's records or a later change, and not today's traffic.
  ["service-ip-allocation", { mattersIf: never }],
  ["service-headless-conversion", { mattersIf: never }],
  ["service-address-ambiguous", { mattersIf: never }],
]);

export function neverBearsOnTraffic(rule: string): boolean {
  return BEARINGS.get(rule)?.mattersIf === never;
}

/** Whether a finding of this rule, on a selected pod or its node, could keep the Service's traffic from that pod. */
export function bearsOnTraffic(rule: string, pod: Pod, service: Service, cluster: Snapshot): boolean {
  // Mending the finding would not bring such a pod back.
  if (isFinished(pod) || isOnDeadNode(pod, cluster)) return false;
  return BEARINGS.get(rule)?.mattersIf?.(pod, service, cluster) ?? true;
}

const HARMFUL_RULES = RULES.filter(({ id }) => BEARINGS.get(id)?.harm);

/** What keeps traffic from one IP of a live pod. The rule itself is asked for the fix, so that the two cannot differ. */
export function troubleOfFindings(pod: Pod, ip: IP, cluster: Snapshot): Trouble | undefined {
  const troubles = HARMFUL_RULES.flatMap(({ id, checks }): Trouble[] => {
    const bearing = BEARINGS.get(id);
    const harm = bearing?.harm?.(pod, ip, cluster);
    const [found] = harm ? [checks[0]?.check(pod, cluster)].flat() : [];
    if (!harm || !found || "code" in found) return [];
    const { remedy, sharedRemedy, kubectl } = found;
    const advice = bearing?.involvesOthers ? { remedy: sharedRemedy } : { remedy, kubectl };
    return [{ link: "backends", rule: id, ...harm, ...advice }];
  });
  return troubles.find(({ effect }) => effect === "blocks") ?? troubles[0];
}
