import { holdsIP, type IP, parsedIPs, texts } from "../../address/ip.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { type RequestedIPs, requestedIPs, requestedIPsGap } from "../../facts/nodes/requested-ips.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { kubeletAddresses } from "../../replay/kubelet/node-addresses.ts";
import { matchNodeIPs } from "../../replay/kubelet/node-ip.ts";
import { isIPType, Node, type NodeAddress } from "../../resources/core/node.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeIPNotPrimary = rule({
  id: "node-ip-not-primary",
  subject: Node,
  summary: "A node lists another address ahead of its --node-ip.",
  docs: {
    fires:
      "The cloud controller's filter, replayed on the reported addresses with the `provided-node-ip` annotation, " +
      "changes which address of a type comes first, or drops addresses. With `--kubelet`, the kubelet's own flag " +
      "takes the annotation's place. A kubelet without a cloud provider lists exactly the IPs of that flag.",
    severity:
      "Error if the primary host IP changes, warning if the first of another type does. Info if the filter only " +
      "drops extras: cloud controllers up to 1.23 and Azure's node manager check the IP without filtering.",
    computed: "The IPs of the filtered list, without repeats.",
    quietOn: "Another order across types, and one IP under two types.",
    fix: "Upgrade the cloud controller, and find any other writer of `status.addresses`.",
  },
  consults: [kubeletAnswers],
  grace: sinceCreation,
  compares: ["node IP", "node addresses"],
  check(node, cluster) {
    const [request] = requestedIPs(node, cluster);
    return (request && compare(node, request)) ?? requestedIPsGap(node, cluster);
  },
});

function compare(node: Node, { ips, basis, evidence }: RequestedIPs): Discrepancy | undefined {
  const match = matchNodeIPs(ips, node.addresses);
  if ("unmatched" in match) return undefined;
  const hasCloud = basis !== "flag";
  const reported = node.addresses.filter(isIPType);
  const expected = (hasCloud ? match.addresses : kubeletAddresses(ips, node.addresses)).filter(isIPType);
  const comparison = {
    field: "status.addresses",
    reported: texts(reported),
    computed: unique(texts(parsedIPs(expected))),
    evidence: [...evidence, addressEvidence(node)],
    // A kubelet that has just been restarted may not have written its addresses yet.
    rereads: basis === "annotation" ? [] : [{ kind: "Node", name: node.name }],
  };
  const setting = basis === "foreign annotation" ? "provided-node-ip annotation" : "--node-ip";
  const findWriter = `another writer of the addresses of node ${node.name} in its managedFields`;

  for (const type of ["InternalIP", "ExternalIP"]) {
    const before = firstOfType(reported, type);
    const after = firstOfType(expected, type);
    if (!before || !after || before.text === after.text) continue;
    const changesPrimary = hostIPs(reported)[0]?.text !== hostIPs(expected)[0]?.text;
    const effect = changesPrimary ? " Pods get the wrong hostIP, and the apiserver may dial the wrong address." : "";
    const firstStep = hasCloud
      ? "Upgrade the cloud controller if it is 1.23 or older."
      : "See in the kubelet's log whether it refuses the flag, as it does once an IP has left the machine.";
    return {
      ...comparison,
      severity: changesPrimary ? "error" : "warning",
      message: `Node ${node.name} lists ${before.text} as its first ${type}, but its ${setting} makes that ${after.text}.${effect}`,
      remedy: `${firstStep} Otherwise look for ${findWriter}. Do not patch them by hand: a merge patch reorders them.${changesPrimary ? ` ${OLD_VARIABLES}` : ""}`,
    };
  }

  const extras = listed(unique(texts(parsedIPs(reported).filter((ip) => !holdsIP(expected, ip)))));
  if (!extras) return undefined;
  if (!hasCloud) {
    return {
      ...comparison,
      severity: "info",
      message: `Node ${node.name} also lists ${extras}, which its kubelet drops whenever it writes the addresses.`,
      remedy: `If nothing needs that address, none. Otherwise look for ${findWriter}, as the two undo each other.`,
      cause: "other writer",
    };
  }
  return {
    ...comparison,
    severity: "info",
    message: `Node ${node.name} also lists ${extras}, which a cloud controller that filters by --node-ip would drop.`,
    remedy: `None for now. Before you change cloud controllers, make sure that --node-ip on ${node.name} names an IP of each family in use.`,
    cause: "unfiltered",
  };
}

function firstOfType(addresses: readonly NodeAddress[], type: string): IP | undefined {
  return addresses.find((address) => address.type === type && address.ip)?.ip;
}
