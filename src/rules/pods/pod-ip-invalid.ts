import { parseCIDR } from "../../address/cidr.ts";
import { type Address, isAmbiguous, parsedIPs, texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { quoted } from "../../util/words.ts";
import { everyObject, rule } from "../rule.ts";

export const podIPInvalid = rule({
  id: "pod-ip-invalid",
  subject: Pod,
  summary: "A pod IP is unparsable, ambiguous or a second of its family.",
  docs: {
    fires:
      "`status.podIP` or an entry of `status.podIPs` is no IP, is a CIDR, is a second IP of one family, or is IPv4 " +
      "that programs read differently: with leading zeros, or mapped into IPv6.",
    severity: "Error; warning if the address is merely ambiguous.",
    computed: "All the pod's IPs in canonical form if it is merely ambiguous, otherwise nothing.",
    quietOn: "IPv6 in upper case or with uncompressed zeros.",
    fix: "Correct what supplied the address (the CNI, or the node's addresses for a hostNetwork pod) and recreate the pod.",
  },
  judges: everyObject,
  compares: ["pod IPs"],
  check(pod) {
    const listed = podAddresses(pod);
    const all = pod.podIP ? [...listed, pod.podIP] : listed;
    const broken = unreadable(all) ?? repeatedFamily(listed);
    const problem = broken ?? ambiguous(all);
    if (!problem) return;
    const reported = unique([...texts(listed), ...texts(all.filter((address) => !address.ip || isAmbiguous(address)))]);
    return {
      severity: broken ? "error" : "warning",
      field: pod.podIPs.length > 0 ? "status.podIPs" : "status.podIP",
      reported: reported.length > listed.length ? reported : texts(listed),
      computed: broken ? [] : texts(parsedIPs(listed)),
      message: `${qualifiedName(pod)} ${problem}.`,
      ...recreatePod(`Correct ${supplier(pod)}, then`, pod),
      evidence: [`its status holds ${reported.slice(0, 3).map(quoted).join(", ")}`],
      related: pod.nodeName === undefined ? [] : [nodeRef(pod)],
      cause: supplier(pod),
      sharedRemedy: `Correct ${supplier(pod)}, then recreate those of the pods that still run.`,
    };
  },
});

function unreadable(addresses: readonly Address[]): string | undefined {
  const text = addresses.find((address) => !address.ip)?.text;
  if (text === undefined) return undefined;
  return `reports ${quoted(text)}, which is ${parseCIDR(text) ? "a CIDR and " : ""}not an IP, so nothing can reach it there`;
}

function repeatedFamily(addresses: readonly Address[]): string | undefined {
  const families = parsedIPs(addresses).map((ip) => ip.family);
  const repeated = families.find((family, index) => families.indexOf(family) < index);
  return repeated && `reports more than one ${repeated} address, and Kubernetes uses only one of each family`;
}

function ambiguous(addresses: readonly Address[]): string | undefined {
  const address = addresses.find(isAmbiguous);
  if (!address?.ip) return undefined;
  const others = address.text.includes(":") ? "other programs as IPv6" : "other programs as octal, or not at all";
  return `reports ${quoted(address.text)}, which Kubernetes reads as ${address.ip.text} and ${others}`;
}

function supplier({ nodeName, hostNetwork }: Pod): string {
  if (nodeName === undefined) return "whatever wrote the status";
  return hostNetwork ? `the addresses of node ${nodeName}` : `what the CNI on node ${nodeName} returns`;
}
