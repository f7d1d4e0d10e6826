import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import { leadingFamily } from "../../facts/pods/pod-order.ts";
import { viewOf, werePodsEntered } from "../../facts/pods/views.ts";
import { allNodes } from "../../inputs/nodes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { downwardValues, sortsDownwardIPs, sortsStatusIPs } from "../../replay/kubelet/downward-api.ts";
import { Pod, podAddresses, podHostAddresses } from "../../resources/core/pod.ts";
import type { PodView } from "../../resources/pod-view.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sameList } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { type CheckResult, rule } from "../rule.ts";

const FIELD = "spec.containers[].env";

export const podDownwardAPI = rule({
  id: "pod-downward-api",
  subject: Pod,
  summary: "A container's Downward API IPs differ from the pod's status.",
  docs: {
    fires:
      "With `--exec`: a running container's `status.podIP`, `status.podIPs`, `status.hostIP` or `status.hostIPs` " +
      "variable is not what the status has. Variables are fixed when the container starts, so they miss a later " +
      "change of the node's IP or family order. Without `--exec`: an IPv6-first dual-stack pod has a pod IP variable " +
      "and a 1.21 kubelet, which sorts the status but gives the container the runtime's order.",
    severity: "Error if a variable holds an IP that the status lacks, otherwise warning. Info without `--exec`.",
    computed: "The value from the status.",
    fix: "Recreate the pod. On a 1.21 kubelet, upgrade that first.",
  },
  consults: [allNodes],
  looksInside: "variables",
  compares: ["pod IPs"],
  check(pod, cluster) {
    if (!werePodsEntered(cluster)) return risk(pod, cluster);
    const view = viewOf(pod, cluster);
    return view && (mismatch(pod, view, cluster) ?? view.variablesGap);
  },
});

/** A 1.21 kubelet sorts the IPs in a pod's status, but not those in its containers' variables. */
function isOnUnsortingKubelet(pod: Pod, cluster: Snapshot): boolean {
  const node = nodeOf(pod, cluster);
  return node !== undefined && sortsStatusIPs(node) && !sortsDownwardIPs(node);
}

function upgrade(pod: Pod): string {
  return `Upgrade the kubelet on ${nodeRef(pod).name} to 1.22 or later`;
}

/** Compares the variables that `--exec` read in the containers with the status. */
function mismatch(pod: Pod, { variables }: PodView, cluster: Snapshot): CheckResult {
  const podIPs = parsedIPs(podAddresses(pod));
  const hostIPs = parsedIPs(podHostAddresses(pod));
  const expected = downwardValues(podIPs, hostIPs);
  const statusIPsFor = (field: string): IP[] => (field.includes("host") ? hostIPs : podIPs);
  const isInStatus = (field: string): boolean =>
    (field === "status.hostIPs" ? pod.hostIPs : statusIPsFor(field)).length > 0;
  const wrong = variables
    .filter(({ field, ips }) => isInStatus(field) && !sameList(texts(ips), expected[field].split(",")))
    .map((variable) => ({
      ...variable,
      isStale: texts(variable.ips).some((ip) => !texts(statusIPsFor(variable.field)).includes(ip)),
    }))
    .sort((a, b) => Number(b.isStale) - Number(a.isStale) || b.ips.length - a.ips.length);
  const [worst] = wrong;
  if (!worst) return undefined;
  const isKubeletBug = !worst.isStale && worst.field.includes("pod") && isOnUnsortingKubelet(pod, cluster);
  const why = isKubeletBug
    ? "A 1.21 kubelet sorts the status, but not the container's variables."
    : "The status has changed since the container started.";
  const lead = isKubeletBug ? `${upgrade(pod)}, then` : "To give it the present values,";
  return {
    severity: worst.isStale ? "error" : "warning",
    field: FIELD,
    reported: texts(worst.ips),
    computed: expected[worst.field].split(","),
    message: `Container ${worst.container} of ${qualifiedName(pod)} has ${worst.name}=${texts(worst.ips).join()}, but ${worst.field} is ${expected[worst.field]}. ${why}`,
    ...recreatePod(lead, pod),
    sharedRemedy: `${lead} recreate these pods.`,
    evidence: [
      `read in the running container; it differs in ${listed(wrong.map(({ container, name }) => `${name} of ${container}`))}`,
    ],
    related: [nodeRef(pod)],
    cause: `${nodeRef(pod).name} ${why}`,
  };
}

/** Without `--exec`, the rule can only point out a pod whose variables may be in the wrong order. */
function risk(pod: Pod, cluster: Snapshot): CheckResult {
  if (leadingFamily(pod) !== "IPv6") return undefined;
  const fields = pod.containers
    .flatMap(({ variables }) => variables.map(({ field }) => field))
    .filter((field) => field.includes("pod"));
  if (fields.length === 0) return undefined;
  const node = nodeOf(pod, cluster);
  if (!node) return nodeGap(pod, cluster);
  if (!isOnUnsortingKubelet(pod, cluster)) return undefined;
  return {
    severity: "info",
    field: FIELD,
    reported: [],
    computed: texts(podAddresses(pod)).slice(0, fields.includes("status.podIPs") ? undefined : 1),
    message: `${qualifiedName(pod)} lists IPv6 first, but its 1.21 kubelet may have put IPv4 first in the container's pod IP variables.`,
    remedy: `See with --exec whether it has. ${upgrade(pod)}, then recreate the pod.`,
    evidence: [`node ${node.name} runs kubelet ${node.kubeletVersion ?? ""}`],
    related: [node],
    cause: node.name,
  };
}
