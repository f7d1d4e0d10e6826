import { recreatePod } from "../../advice/remedies.ts";
import { describeHolder, isHolder } from "../../facts/networks/holders.ts";
import { networkPlans } from "../../facts/networks/index.ts";
import type { LedgerEntry } from "../../facts/networks/types.ts";
import { usesItsIP } from "../../facts/pods/ip-users.ts";
import { NETWORKS_OF_PODS, POD_NETWORK_PLAN } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import type { Gap } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { STATUS_ANNOTATION } from "../../resources/multus/annotations.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sincePodDisturbed } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";

export const podIPUnallocated = rule({
  id: "pod-ip-unallocated",
  subject: Pod,
  summary: "The IPAM has a running pod's IP as free, or as another's.",
  docs: {
    fires:
      "A running pod has an IP from a pool of Calico or Whereabouts, and the IPAM's records have that IP as free, or " +
      "as that of another pod or of a tunnel.",
    severity: "Error, as a duplicate will follow.",
    quietOn:
      "Addresses borrowed from another node's block, pods with `ipAddrsNoIpam`, KubeVirt machines, entries without a " +
      "name, and an address from before a network's definition was edited.",
    fix: "Recreate the pod.",
  },
  consults: [allNodes, ...POD_NETWORK_PLAN, ...NETWORKS_OF_PODS],
  grace: sincePodDisturbed,
  compares: ["pod IPs"],
  check(pod, cluster) {
    if (!usesItsIP(pod, cluster) || pod.virtualMachine !== undefined) return;
    let gap: Gap | undefined;
    for (const { system, lookUp } of networkPlans(cluster)) {
      const entries = lookUp?.(pod) ?? [];
      if ("code" in entries) {
        gap ??= entries;
        continue;
      }
      const wrong = entries.filter((entry) => !isRightFor(pod, entry));
      const entry = wrong.find(({ lacking }) => !lacking) ?? wrong[0];
      if (entry) return unallocated(pod, system, entry);
    }
    return gap;
  },
});

function isRightFor(pod: Pod, { allocation }: LedgerEntry): boolean {
  if (!allocation) return false;
  return allocation.holder.type === "other" ? !allocation.holder.isReleased : isHolder(allocation.holder, pod);
}

function unallocated(pod: Pod, system: string, entry: LedgerEntry): Discrepancy {
  const { ip, record, reread, lacking, allocation, network } = entry;
  const holder = allocation && allocation.holder.type !== "other" ? describeHolder(allocation.holder) : undefined;
  const where = network === undefined ? "" : ` on the network ${network}`;
  const state = holder
    ? `holds that address for ${holder}. Once that lets go of it, another pod can get it too`
    : "has that address as free. It can give it to another pod at any time";
  return {
    severity: "error",
    field: network === undefined ? "status.podIPs" : `metadata.annotations[${STATUS_ANNOTATION}]`,
    reported: [ip.text],
    computed: [],
    message: `${qualifiedName(pod)} has ${ip.text}${where}, but ${system} ${state}.`,
    ...recreatePod("To get an address that is on record,", pod),
    sharedRemedy: "Recreate these pods, so that each gets an address that is on record.",
    evidence: [
      `${record.kind} ${qualifiedName(record)} has ${holder ? `${ip.text} for ${holder}` : `no entry for ${ip.text}`}`,
    ],
    related: [record],
    rereads: reread && [reread],
    restsOn: lacking && {
      absenceOf: lacking,
      what: `the ${lacking.singular} for ${ip.text}, which ${qualifiedName(pod)} has`,
    },
    disputed: [ip.text],
    cause: `${system} ${holder ?? "free"}`,
  };
}
