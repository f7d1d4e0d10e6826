import { type IP, parsedIPs, sameAddress, texts } from "../../address/ip.ts";
import { summaryOf } from "../../connections/network-policy/summary.ts";
import { nodeIPFlag } from "../../facts/nodes/node-ip.ts";
import { podProgress, showsNoSandbox } from "../../facts/pods/events.ts";
import { DEFAULT_INTERFACE, interfacesOf } from "../../facts/pods/interfaces.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { expectedPodIPs, familyPreference, leadingFamily } from "../../facts/pods/pod-order.ts";
import { werePodsEntered } from "../../facts/pods/views.ts";
import { shouldServe } from "../../facts/services/backends.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { downwardValues, offersHostIPs, sortsDownwardIPs } from "../../replay/kubelet/downward-api.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { preferredFamily } from "../../replay/kubelet/pod-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, type Pod, podAddresses, podHostAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import type { RuleID } from "../../rules/index.ts";
import { addressEvidence, eventEvidence } from "../../rules/wording/evidence.ts";
import { quoted } from "../../util/words.ts";
import { podPoolSteps, secondaryNetworkSteps } from "./network.ts";
import {
  type Content,
  evidenced,
  known,
  livenessSteps,
  nodeIPStep,
  podCIDRStep,
  rulesAccept,
  step,
  unknown,
} from "./steps.ts";
import type { Step } from "./types.ts";

const HOST_IP_RULE = "its first InternalIP or, failing that, ExternalIP leads, then the first of the other family";
const POD_IP_RULES: readonly RuleID[] = [
  "pod-ip-order",
  "pod-ip-primary",
  "pod-ip-invalid",
  "pod-ip-missing",
  "pod-host-network-ip",
];

export function podSteps(pod: Pod, inspection: Inspection): Step[] {
  const { cluster } = inspection;
  const node = nodeOf(pod, cluster);
  const whyNoNode =
    pod.nodeName === undefined
      ? "the pod is not scheduled"
      : (cluster.gap(Node)?.reason ?? `node ${pod.nodeName} was not found`);
  const family = preferredFamilyOf(pod, node, cluster);
  const podIPs = sortedIPs(pod, family, cluster);
  const host = node
    ? known(texts(hostIPs(node.addresses)), `${addressEvidence(node)}; ${HOST_IP_RULE}`)
    : unknown(whyNoNode);
  const judged = (reported: readonly string[], rules: readonly RuleID[]): Pick<Step, "reported" | "agrees"> => {
    const agrees = rulesAccept(rules, pod, inspection);
    // The rules accept a pod that has no IPs yet, but then there is nothing to agree with.
    return { reported, agrees: agrees && reported.length === 0 ? undefined : agrees };
  };
  return [
    ...livenessSteps(pod, cluster),
    nodeIPStep(node, cluster, whyNoNode),
    step("preferred-family", "Preferred family", family),
    ...(pod.hostNetwork ? [] : [step("runtime-ips", "Runtime's IPs", runtimeIPs(pod, inspection))]),
    step("pod-ips", "Pod IPs", { ...podIPs, ...judged(texts(podAddresses(pod)), POD_IP_RULES) }),
    ...(node && !pod.hostNetwork ? [podCIDRStep(node, cluster)] : []),
    ...podPoolSteps(pod, inspection),
    ...secondaryNetworkSteps(pod, cluster),
    step("host-ips", "Host IPs", { ...host, ...judged(texts(podHostAddresses(pod)), ["pod-host-ip"]) }),
    step("downward-api", "Downward API", node ? downwardAPI(pod, node, podIPs, cluster) : unknown(whyNoNode)),
    step("sandbox", "Sandbox", sandbox(pod, cluster)),
    step("services", "Services", services(pod, cluster)),
    step("ingress-policy", "May reach it", policyRules(pod, "ingress", cluster)),
    step("egress-policy", "It may reach", policyRules(pod, "egress", cluster)),
  ];
}

function preferredFamilyOf(pod: Pod, node: Node | undefined, cluster: Snapshot): Content {
  const flag = node && nodeIPFlag(node, cluster);
  if (flag) {
    const rule =
      flag.ips.length > 0 ? "the first entry of --node-ip decides" : "a kubelet without --node-ip prefers IPv4";
    return { ...known([preferredFamily(flag.ips)], rule), certainty: flag.certainty };
  }
  const preference = familyPreference(pod, cluster);
  return preference
    ? evidenced([preference.family], preference)
    : unknown("it is IPv4 unless --node-ip starts with IPv6");
}

function runtimeIPs(pod: Pod, inspection: Inspection): Content {
  const { cluster } = inspection;
  const seen = interfacesOf(pod, cluster);
  const hidden = "the API shows only those that the kubelet kept";
  if (!seen) return unknown(werePodsEntered(cluster) ? hidden : `${hidden}; pass --exec to read the pod's interfaces`);
  if ("code" in seen) return unknown(`${hidden}, and ${seen.reason}`);
  return {
    certainty: "inferred",
    values: texts(seen.ofDefault),
    because: `these are on the pod's ${DEFAULT_INTERFACE} now; the order in which the runtime returned them is not visible`,
    reported: texts(podAddresses(pod)),
    agrees: rulesAccept(["pod-interface-ip"], pod, inspection),
  };
}

function sortedIPs(pod: Pod, family: Content, cluster: Snapshot): Content {
  const expected = texts(expectedPodIPs(pod, cluster));
  const rule = pod.hostNetwork
    ? "a hostNetwork pod takes its node's host IPs and keeps them until the kubelet restarts; any address of the node will do"
    : "the kubelet keeps one IP of each family, the preferred family first";
  const [first = pod.podIP] = pod.podIPs;
  // The step shows status.podIPs, so a status.podIP that differs has to be pointed out in words.
  const because =
    pod.podIP && first && !sameAddress(pod.podIP, first)
      ? `${rule}; status.podIP should be the first of them, but is ${quoted(pod.podIP.text)}`
      : rule;
  if (expected.length === 0) return unknown(because);
  return { ...known(expected, because), ...(leadingFamily(pod) && { certainty: family.certainty }) };
}

function downwardAPI(pod: Pod, node: Node, podIPs: Content, cluster: Snapshot): Content {
  const isDualStack = leadingFamily(pod) !== undefined;
  const ips: readonly IP[] = isDualStack ? expectedPodIPs(pod, cluster) : parsedIPs(podAddresses(pod));
  const areIPsUnknown = ips.length === 0 || (isDualStack && !sortsDownwardIPs(node));
  const hasHostIPs = pod.hostIPs.length > 0 || offersHostIPs(node);
  const values = Object.entries(downwardValues(areIPsUnknown ? [] : ips, hostIPs(node.addresses))).flatMap(
    ([field, value]) => (value && (hasHostIPs || field !== "status.hostIPs") ? `${field}=${value}` : []),
  );
  const because = "what a container started now would get; a running one keeps what it got";
  if (!areIPsUnknown) return { ...known(values, because), ...(isDualStack && { certainty: podIPs.certainty }) };
  const why =
    ips.length === 0
      ? "the pod's IPs are not known"
      : "a kubelet before 1.22 gives the pod's IPs in the runtime's order";
  return { ...unknown(`${because}; ${why}`), values };
}

function sandbox(pod: Pod, cluster: Snapshot): Content {
  const condition = pod.sandbox
    ? `${pod.sandbox.type} is ${pod.sandbox.status}`
    : "the kubelet reports no sandbox condition";
  if (pod.nodeName === undefined) return known(["none"], "the pod is not scheduled");
  if (isFinished(pod)) return known(["stopped"], "the pod has finished, and its IPs are released");
  if (!showsNoSandbox(pod)) {
    if (pod.sandbox?.status === "True") return known(["ready"], condition);
    if (!pod.hasRunningContainer && pod.hostNetwork) return unknown(condition);
    return {
      certainty: "inferred",
      values: ["ready"],
      because: `${condition}, but ${pod.hasRunningContainer ? "a container runs" : "the pod has an IP"}`,
    };
  }
  const progress = podProgress(pod, cluster);
  if (!progress) return unknown(`${condition}, and no event that was read says how far it has come`);
  const stages = "a sync passes runtime network, volumes, sandbox and images in turn";
  return known([`at stage "${progress.stage}"`], `${stages}; ${eventEvidence(progress.event)}`);
}

function services(pod: Pod, cluster: Snapshot): Content {
  const gap = cluster.gap(Service, pod.namespace);
  if (gap) return unknown(gap.reason);
  const selecting = cluster
    .all(Service)
    .filter((each) => each.namespace === pod.namespace && !isExternalName(each) && selects(each, pod));
  const values = selecting.map((service) => {
    const isServing = shouldServe(service, pod, cluster);
    return isServing ? service.name : `${service.name} (not as a ready endpoint)`;
  });
  return known(values, "those of its namespace that select it by its labels");
}

function policyRules(pod: Pod, direction: Direction, cluster: Snapshot): Content {
  const summary = summaryOf(pod, direction, cluster);
  if ("effect" in summary) return unknown(summary.because);
  return {
    certainty: summary.isSure ? "known" : "inferred",
    values: summary.lines,
    hasPhrases: true,
    because: summary.because,
  };
}
