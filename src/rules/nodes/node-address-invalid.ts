import { localScope, texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { isIPType, Node } from "../../resources/core/node.ts";
import { quoted } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeAddressInvalid = rule({
  id: "node-address-invalid",
  subject: Node,
  summary: "A node's address is unparsable, or its primary is not routable.",
  docs: {
    fires:
      "An InternalIP or ExternalIP is no IP, which the apiserver does not check, or the primary host IP is " +
      "loopback, link-local or unspecified.",
    severity: "Error; warning if the node has a usable primary and the bad entry comes after it.",
    quietOn: "Host and DNS names, and a link-local address that is not the primary.",
    fix: "Correct whatever writes the address. Without a cloud provider, set the kubelet's `--node-ip`.",
  },
  compares: ["node addresses"],
  check(node) {
    const entries = node.addresses.filter(isIPType);
    const [primary] = hostIPs(entries);
    const scope = primary && localScope(primary);
    const unparsable = entries.find((address) => !address.ip);
    if (!scope && !unparsable) return;
    // Some clients use the first InternalIP without checking it, so a bad one there is worse than one further down.
    const first = entries.find(({ type }) => type === "InternalIP") ?? entries[0];
    const isFirstUnparsable = !first?.ip;
    return {
      severity: scope || isFirstUnparsable ? "error" : "warning",
      field: "status.addresses",
      reported: texts(entries),
      computed: [],
      message: scope
        ? `The primary IP of node ${node.name}, ${primary.text}, is ${scope}, so other machines cannot reach its kubelet or its hostNetwork pods.`
        : `Node ${node.name} lists ${quoted(unparsable?.text ?? "")} as an ${unparsable?.type ?? ""}, which is not an IP. Programs that use it fail to reach the node.`,
      remedy:
        scope && node.providerID === undefined
          ? `On ${node.name}, set the kubelet's --node-ip to a routable address and restart it. Without the flag it goes by the host's name and default route. ${OLD_VARIABLES}`
          : `Correct what writes the addresses of node ${node.name}: its cloud controller, or another manager in its managedFields.`,
      kubectl: [kubectl("get", node, "-o", "yaml", "--show-managed-fields")],
      evidence: [addressEvidence(node)],
    };
  },
});
