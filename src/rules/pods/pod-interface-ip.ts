import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { interfacesOf, missingFromInterfaces } from "../../facts/pods/interfaces.ts";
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
    if (!cluster.views) return unknownFact("only a container can show its interfaces; pass --exec");
    const seen = interfacesOf(pod, cluster);
    if (!seen || "code" in seen) return seen;
    const reported = parsedIPs(podAddresses(pod));
    // The status of a pod that has only just started can still be empty.
    if (reported.length === 0) return;
    const missing = missingFromInterfaces(pod, cluster);
    const extra = seen.ofDefault.filter((ip) => !texts(reported).includes(ip.text));
    if (missing.length === 0 && extra.length === 0) return;
    return {
      field: "status.podIPs",
      reported: texts(reported),
      computed: texts(seen.ofDefault),
      evidence: [`read in the running pod, whose interfaces have ${listed(texts(seen.all)) || "no routable address"}`],
      ...(missing.length > 0 ? lostIPs(pod, missing) : extraIPs(pod, extra, reported)),
    };
  },
});

type Diagnosis = Omit<Discrepancy, "field" | "reported" | "computed" | "evidence">;

function lostIPs(pod: Pod, missing: readonly IP[]): Diagnosis {
  const node = nodeRef(pod).name;
  const lead = `Find what removed it: a program in the pod, or the CNI or a network manager on ${node}. To get the address back,`;
  return {
    severity: "error",
    message: `${qualifiedName(pod)} reports ${listed(texts(missing))}, which none of its interfaces has. The address was removed after the pod started, and Services still send traffic there.`,
    ...recreatePod(lead, pod),
    sharedRemedy: `${lead} recreate these pods.`,
    cause: node,
    // The sandbox may have been replaced, with new IPs, since the pod was listed.
    rereads: [{ kind: "Pod", namespace: pod.namespace, name: pod.name }],
    disputed: texts(missing),
  };
}

function extraIPs(pod: Pod, extra: readonly IP[], reported: readonly IP[]): Diagnosis {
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
