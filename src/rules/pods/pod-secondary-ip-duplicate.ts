import { nodeRef } from "../../advice/kubectl.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { attachmentsGap, type SecondaryIP } from "../../facts/networks/multus/attachments.ts";
import { type SecondaryClash, secondaryClashes } from "../../facts/networks/multus/clashes.ts";
import { lastDisturbed } from "../../facts/pods/liveness.ts";
import { NETWORKS_OF_PODS, podsOnSecondaryNetworks } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { Pod } from "../../resources/core/pod.ts";
import { STATUS_ANNOTATION } from "../../resources/multus/annotations.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { earliest, latest } from "../../util/time.ts";
import { listed, quoted } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import { rule } from "../rule.ts";

const SEVERITY_BY_KIND = { certain: "error", likely: "warning", "perhaps deliberate": "info" } as const;

export const podSecondaryIPDuplicate = rule({
  id: "pod-secondary-ip-duplicate",
  subject: Pod,
  summary: "Two running pods have one IP on one Multus network.",
  docs: {
    fires:
      "Two running pods list one IP in Multus' annotation `network-status`, on one link. The link spans nodes for " +
      "`macvlan`, `ipvlan`, `sriov` and OVN, and for any plugin whose IPAM is `whereabouts` or `dhcp`. Otherwise " +
      "it is taken to end at the node. Each pod is reported.",
    severity:
      "Error on one network. Warning on two networks with the same plugin, device and VLAN. Info if each pod has " +
      "asked for the address, or the IPAM is `static`.",
    quietOn: "Equal IPs on separate links, link-local IPs, and the two pods of a KubeVirt machine in live migration.",
    fix: "Recreate the newer pod. On a link that spans nodes, replace `host-local` by an IPAM that counts for the cluster.",
  },
  consults: [allNodes, ...NETWORKS_OF_PODS, podsOnSecondaryNetworks],
  grace: sinceGiven("the latest creation, scheduling, sandbox transition or node Ready transition of either pod"),
  check(pod, cluster) {
    const clashes = attachmentsGap(pod) ?? secondaryClashes(pod, cluster);
    if ("code" in clashes) return clashes;
    const clash = clashes.find(({ kind }) => kind === "certain") ?? clashes[0];
    if (!clash) return;
    const { own, others, kind, countsPerNode } = clash;
    const pods = unique(others.map((other) => other.pod));
    const networks = unique([own, ...others].map(({ network }) => network));
    const where =
      networks.length === 1
        ? `on the network ${own.network}`
        : `on the networks ${listed(networks)}, which seem to be one link`;
    const lead = repair(clash);
    return {
      severity: SEVERITY_BY_KIND[kind],
      field: `metadata.annotations[${STATUS_ANNOTATION}]`,
      reported: [own.ip.text],
      computed: [],
      message:
        `${qualifiedName(pod)} shares ${own.ip.text} with ${listed(pods.map(qualifiedName))} ${where}. ` +
        (countsPerNode
          ? "Its IPAM is host-local, which counts on each node by itself."
          : "Traffic to that address reaches only one of them."),
      ...recreatePod(`${lead} Then`, pod),
      sharedRemedy: `${lead} Then recreate all but the oldest of these pods.`,
      evidence: [
        definitionEvidence(own),
        `the pods run on node ${listed(unique([pod, ...pods].map((each) => nodeRef(each).name)))}`,
      ],
      related: pods,
      disputed: [own.ip.text],
      cause: `${own.ip.text} ${networks.sort().join()}`,
      since: latest(lastDisturbed(pod, cluster), earliest(pods.map((other) => lastDisturbed(other, cluster)))),
    };
  },
});

function definitionEvidence({ network, definition }: SecondaryIP): string {
  const { type = "none", ipam } = definition?.plugin ?? {};
  return `${network} has the plugin ${quoted(type)} and the IPAM ${quoted(ipam?.type ?? "none")}`;
}

function repair({ kind, countsPerNode }: SecondaryClash): string {
  if (kind === "perhaps deliberate") return "Unless the address is shared on purpose, give each pod its own.";
  if (countsPerNode) return "Replace host-local by an IPAM that counts for the whole cluster, such as whereabouts.";
  return kind === "likely"
    ? "Give the two networks separate ranges."
    : "Find out why the network's IPAM lost track of the address.";
}
