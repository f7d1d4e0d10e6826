import { texts } from "../../address/ip.ts";
import {
  describePeering,
  sharedPeering,
  type SharedTunnel,
  sharedTunnels,
} from "../../connections/nodes/node-address.ts";
import { type Peering, peeringsOf, tallyOfOthers } from "../../facts/nodes/peer-addresses.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { networkDetails } from "../../inputs/details.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { SEVERITIES } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { counted, listed } from "../../util/words.ts";
import { sinceNodeCondition } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeCNIAddress = rule({
  id: "node-cni-address",
  subject: Node,
  summary: "The CNI reaches a node at an address that is not the node's.",
  docs: {
    fires:
      "The annotation in which Calico, Flannel or OVN tells peers where to reach a node has none of the node's " +
      "addresses, or an administrator's annotation overwrites it. It also fires if two Ready nodes have one Calico " +
      "tunnel address.",
    severity:
      "Error if the address is another Ready node's. Warning if there are other nodes, and most of theirs are their " +
      "own. Otherwise info, as a second interface is legal, and always info if an administrator has set it.",
    computed: "The node's host IP of that family.",
    quietOn: "The annotations that a removed CNI has left behind, and a family of which the node lists no address.",
    fix: "Tell the CNI which interface to use, and restart its pod on that node.",
  },
  needs: [allNodes, networkDetails],
  consults: POD_CIDR_EVIDENCE,
  grace: sinceNodeCondition("Ready", ({ ready }) => ready),
  compares: ["node addresses"],
  check(node, cluster) {
    const peerings = peeringsOf(node, cluster);
    if ("code" in peerings) return peerings;
    const odd = peerings.filter(({ isOwn, isOverwritten }) => !isOwn || isOverwritten);
    const found = [
      ...odd.map((peering) => oddAddress(peering, cluster)),
      ...sharedTunnels(node, cluster).map(ofTunnel),
    ];
    const [worst] = found.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
    return worst;
  },
});

function oddAddress(peering: Peering, cluster: Snapshot): Discrepancy {
  const { node, system, ip, annotation, setBy, isOwn } = peering;
  const own = hostIPs(node.addresses).filter(({ family }) => family === ip.family);
  const start = describePeering(peering);
  const common = {
    field: `metadata.annotations[${annotation}]`,
    reported: [ip.text],
    computed: texts(own),
    remedy: peering.remedy,
    evidence: [addressEvidence(node)],
  };
  if (setBy !== undefined) {
    return {
      ...common,
      severity: "info",
      message: `${start}, as the annotation ${setBy} says.${isOwn ? "" : " That is none of the node's addresses."}`,
      remedy: `None if that is intended, as behind NAT. Otherwise remove the annotation, and restart ${system} there.`,
      cause: setBy,
    };
  }
  const clash = sharedPeering(peering, cluster);
  if (clash) {
    return {
      ...common,
      severity: "error",
      message: `${clash.because}. Traffic for its pods goes to the wrong machine.`,
      related: clash.others,
      cause: ip.text,
    };
  }
  const others = tallyOfOthers(peering, cluster);
  const isOddOneOut = others.own * 2 > others.total;
  return {
    ...common,
    severity: isOddOneOut ? "warning" : "info",
    message: `${start}, but the node has ${listed(texts(own))}. Unless they can reach both, its pods are cut off from theirs.`,
    evidence: [...common.evidence, `it is the node's own on ${others.own} of ${counted(others.total, "other node")}`],
    cause: system,
  };
}

function ofTunnel({ because, remedy, own, sharers }: SharedTunnel): Discrepancy {
  return {
    severity: "error",
    field: "metadata.annotations",
    reported: [own.ip.text],
    computed: [],
    message: `${because}. Replies to traffic from these nodes to pods reach only one of them.`,
    remedy,
    evidence: [`each of them is Ready, and is annotated with the ${own.role} address ${own.ip.text}`],
    related: sharers.map((name) => ({ ...Node.ref, name })),
    cause: own.ip.text,
  };
}
