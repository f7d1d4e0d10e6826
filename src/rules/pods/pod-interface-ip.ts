import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { lostIPs, type PodAddressFault } from "../../connections/nodes/pod-address.ts";
import { interfacesOf } from "../../facts/pods/interfaces.ts";
import { werePodsEntered } from "../../facts/pods/views.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { type Discrepancy, rule, unknownFact } from "../rule.ts";

export const podInterfaceIP = rule({
  id: "pod-interface-ip",
  subject: Pod,
  summary: "A pod's interfaces and its status have different IPs.",
  docs: {
    fires:
      "With `--exec`: no interface of a pod-network pod has an IP of its status, or `eth0` has a routable IP that " +
      "the status lacks. The kubelet keeps only the first IP of each family that the runtime returns, and never " +
      "looks at the interfaces again.",
    severity: "Error for a missing IP, info for an extra one.",
    computed: "The routable IPs of `eth0`.",
    quietOn: "Link-local addresses, further interfaces such as those of Multus or a VPN, and hostNetwork pods.",
    fix: "Recreate the pod, and find what removed the address.",
  },
  looksInside: "interfaces",
  needsExec: true,
  check(pod, cluster) {
    if (!werePodsEntered(cluster)) return unknownFact("only a container can show its interfaces; pass --exec");
    const seen = interfacesOf(pod, cluster);
    if (!seen || "code" in seen) return seen;
    const reported = parsedIPs(podAddresses(pod));
    // The status of a pod that has only just started can still be empty.
    if (reported.length === 0) return;
    const lost = lostIPs(pod, cluster);
    const extra = seen.ofDefault.filter((ip) => !texts(reported).includes(ip.text));
    if (!lost && extra.length === 0) return;
    return {
      field: "status.podIPs",
      reported: texts(reported),
      computed: texts(seen.ofDefault),
      evidence: [`read in the running pod, whose interfaces have ${listed(texts(seen.all)) || "no routable address"}`],
      ...(lost ? ofLostIPs(pod, lost) : ofExtraIPs(pod, extra, reported)),
    };
  },
});

type Judgement = Omit<Discrepancy, "field" | "reported" | "computed" | "evidence">;

function ofLostIPs(pod: Pod, { message, remedy, kubectl, sharedRemedy, ips }: PodAddressFault): Judgement {
  return {
    severity: "error",
    message,
    remedy,
    kubectl,
    sharedRemedy,
    cause: nodeRef(pod).name,
    // The sandbox may have been replaced, with new IPs, since the pod was listed.
    rereads: [{ kind: "Pod", namespace: pod.namespace, name: pod.name }],
    disputed: texts(ips),
  };
}

function ofExtraIPs(pod: Pod, extra: readonly IP[], reported: readonly IP[]): Judgement {
  const isOfKeptFamily = extra.every((ip) => reported.some(({ family }) => family === ip.family));
  const why = isOfKeptFamily
    ? "The kubelet keeps only the first IP of each family, so it dropped this one, unless it was added later, as a virtual IP is."
    : "The runtime did not return it to the kubelet, as with an address from a router advertisement.";
  return {
    severity: "info",
    message: `${qualifiedName(pod)} also has ${listed(texts(extra))}, which its status lacks. ${why}`,
    remedy:
      "None if that is intended. Services and NetworkPolicies know only the IPs of the status, so have the CNI return the wanted IP of each family first.",
    cause: why,
  };
}
