import { localScope } from "../../../address/ip.ts";
import { MAX_RELATED } from "../../../model/report.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { AttachmentDefinition } from "../../../resources/multus/definition.ts";
import { indexBy, unique } from "../../../util/collections.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { usesItsIP, workloadKey } from "../../pods/ip-users.ts";
import { isLivePod } from "../../pods/liveness.ts";
import { unreadAddOn } from "../presence.ts";
import { type SecondaryIP, secondaryIPsOf } from "./attachments.ts";

// Equal addresses clash only on one link. The plugin of a network's definition says how far its link reaches.

const SPANS_NODES = ["macvlan", "ipvlan", "sriov", "ib-sriov", "ovn-k8s-cni-overlay"];

/** These IPAMs count for the whole cluster, which makes sense only on a link that spans nodes. */
const CLUSTER_WIDE_IPAMS = ["whereabouts", "dhcp"];

export interface SecondaryClash {
  readonly own: SecondaryIP;
  /** As many as a report shows. */
  readonly others: readonly SecondaryIP[];
  readonly kind: "certain" | "likely" | "perhaps deliberate";
  /** Set if each node's IPAM counts by itself, which is then the cause. */
  readonly countsPerNode: boolean;
}

const secondaryIPsByText = oncePerSnapshot((cluster) => {
  const pods = cluster.all(Pod).filter((pod) => pod.networks && isLivePod(pod, cluster) && usesItsIP(pod, cluster));
  const all = pods.flatMap((pod) => secondaryIPsOf(pod, cluster));
  return indexBy(all, (each) => linksOf(each).map((link) => `${each.ip.text} ${link}`));
});

/** The names under which an address meets others: its definition, and the device and VLAN that it is on. */
function linksOf({ pod, network, definition }: SecondaryIP): string[] {
  const plugin = definition?.plugin;
  if (!plugin) return network.includes("/") ? [network] : [];
  const { type = "", master, bridge, vlanId = "0", vlan = vlanId, ipam } = plugin;
  const spansNodes = SPANS_NODES.includes(type) || CLUSTER_WIDE_IPAMS.includes(ipam.type ?? "");
  const reach = spansNodes ? "" : (pod.nodeName ?? "");
  // Without a master, macvlan and ipvlan use the interface of the default route.
  const device = master ?? bridge ?? (type === "macvlan" || type === "ipvlan" ? "default" : undefined);
  // A network name tells Whereabouts that the ranges are separate on purpose.
  const ofDevice = device === undefined ? [] : [[type, device, vlan, ipam.network_name, reach].join(" ")];
  return [`${network} ${reach}`, ...ofDevice];
}

/** The pod's secondary addresses that another pod has on the same link, or why that cannot be told. */
export function secondaryClashes(pod: Pod, cluster: Snapshot): SecondaryClash[] | Gap {
  if (!pod.networks || !usesItsIP(pod, cluster)) return [];
  const clashes: SecondaryClash[] = [];
  for (const own of secondaryIPsOf(pod, cluster).filter(({ ip }) => !localScope(ip))) {
    const sharing = linksOf(own).flatMap(
      (link) =>
        secondaryIPsByText(cluster)
          .get(`${own.ip.text} ${link}`)
          ?.slice(0, MAX_RELATED + 1) ?? [],
    );
    const others = unique(sharing).filter((other) => workloadKey(other.pod) !== workloadKey(pod));
    if (others.length === 0) continue;
    const plugin = own.definition?.plugin;
    if (!plugin) return unknownLink(own, cluster);
    const isDeliberate = [own, ...others].every(
      (each) => each.isRequested || each.definition?.plugin?.ipam.type === "static",
    );
    const likelihood = others.some(({ network }) => network === own.network) ? "certain" : "likely";
    const countsPerNode =
      plugin.ipam.type === "host-local" && others.some((other) => other.pod.nodeName !== pod.nodeName);
    clashes.push({ own, others, kind: isDeliberate ? "perhaps deliberate" : likelihood, countsPerNode });
  }
  return clashes;
}

function unknownLink({ network, definition }: SecondaryIP, cluster: Snapshot): Gap {
  const unread = definition ? undefined : unreadAddOn(AttachmentDefinition, cluster);
  return unread ?? { code: "unknown-fact", reason: `no definition shows whether the network ${network} spans nodes` };
}
