import { holdsIP, type IP, parsedIPs, texts } from "../../address/ip.ts";
import { annotatedIPs, annotationSource } from "../../facts/nodes/node-ip.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { matchNodeIPs } from "../../replay/kubelet/node-ip.ts";
import { isIPType, Node, type NodeAddress } from "../../resources/core/node.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeIPNotPrimary = rule({
  id: "node-ip-not-primary",
  subject: Node,
  summary: "A node lists another address ahead of its --node-ip.",
  docs: {
    fires:
      "The cloud controller's filter, replayed on the reported addresses with the `provided-node-ip` annotation, " +
      "changes which address of a type comes first, or drops addresses.",
    severity:
      "Error if the primary host IP changes, warning if the first of another type does. Info if the filter only " +
      "drops extras: cloud controllers up to 1.23 and Azure's node manager check the IP without filtering.",
    computed: "The IPs of the filtered list, without repeats.",
    quietOn: "Another order across types, and one IP under two types.",
    fix: "Upgrade the cloud controller, and find any other writer of `status.addresses`.",
  },
  grace: sinceCreation,
  compares: ["node IP", "node addresses"],
  check(node) {
    const annotated = annotatedIPs(node);
    const match = annotated && matchNodeIPs(annotated, node.addresses);
    if (!match || "unmatched" in match) return;
    const reported = node.addresses.filter(isIPType);
    const filtered = match.addresses.filter(isIPType);
    const comparison = {
      field: "status.addresses",
      reported: texts(reported),
      computed: unique(texts(parsedIPs(filtered))),
      evidence: [annotationSource(node), addressEvidence(node)],
    };

    for (const type of ["InternalIP", "ExternalIP"]) {
      const before = firstOfType(reported, type);
      const after = firstOfType(filtered, type);
      if (!before || !after || before.text === after.text) continue;
      const changesPrimary = hostIPs(reported)[0]?.text !== hostIPs(filtered)[0]?.text;
      const effect = changesPrimary ? " Pods get the wrong hostIP, and the apiserver may dial the wrong address." : "";
      return {
        ...comparison,
        severity: changesPrimary ? "error" : "warning",
        message: `Node ${node.name} lists ${before.text} as its first ${type}, but its --node-ip makes that ${after.text}.${effect}`,
        remedy: `Upgrade the cloud controller if it is 1.23 or older. Otherwise look for another writer of the addresses of node ${node.name} in its managedFields. Do not patch them by hand: a merge patch reorders them.`,
      };
    }

    const extras = parsedIPs(reported).filter((ip) => !holdsIP(filtered, ip));
    if (extras.length === 0) return;
    return {
      ...comparison,
      severity: "info",
      message: `Node ${node.name} also lists ${listed(unique(texts(extras)))}, which a cloud controller that filters by --node-ip would drop.`,
      remedy: `None for now. Before you change cloud controllers, make sure that --node-ip on ${node.name} names an IP of each family in use.`,
      cause: "unfiltered",
    };
  },
});

function firstOfType(addresses: readonly NodeAddress[], type: string): IP | undefined {
  return addresses.find((address) => address.type === type && address.ip)?.ip;
}
