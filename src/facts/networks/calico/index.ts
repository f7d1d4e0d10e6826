import { type IP, parsedIPs } from "../../../address/ip.ts";
import { anyContains } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { CALICO_BLOCKS } from "../../../resources/calico/blocks.ts";
import { CALICO_POOLS } from "../../../resources/calico/pools.ts";
import { Node } from "../../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../../resources/core/pod.ts";
import type { Service } from "../../../resources/core/service.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { nodeOf } from "../../pods/liveness.ts";
import { isHolder } from "../holders.ts";
import { spansOf } from "../parts.ts";
import { agentPods, agentSetting, failedAddOn, hasNoPods, presenceOf, type Traces, unreadAddOn } from "../presence.ts";
import { addressedPods, planEvidence, type Trust, trustIn } from "../trust.ts";
import type { LedgerEntry, NetworkAdapter, NetworkPlan, Pool } from "../types.ts";
import { allocatedIn, blocksGap, calicoBlocks, entryFor } from "./ledger.ts";
import { calicoNodeRanges, calicoPeerAddresses, calicoTunnels, hasHostLocalTunnels } from "./nodes.ts";
import { CALICO_READS, calicoObjects, groupInUse } from "./objects.ts";
import { blocksAsPools, calicoPool, calicoReservations, poolsInEnvironment } from "./pools.ts";

const TRACES: Traces = { agents: ["calico-node", "canal"], upReason: "CalicoIsUp", domain: "projectcalico.org" };

export const calico: NetworkAdapter = { reads: CALICO_READS, plan };

function plan(cluster: Snapshot): NetworkPlan | undefined {
  const presence = presenceOf(TRACES, cluster);
  const poolResource = groupInUse(CALICO_POOLS, cluster);
  const hasBlocks = calicoBlocks(cluster).length > 0;
  const isSeen = TRACES.agents.some((agent) => agentPods(agent, cluster).length > 0);
  const isHostLocal =
    agentPods("canal", cluster).length > 0 || agentSetting("calico-node", "USE_POD_CIDR", cluster) === "true";
  // While its pods run, a block that has lost its entries is a fault, and no sign of another CNI.
  const isAtWork = isSeen && !isHostLocal;
  const trust = hasBlocks
    ? trustIn(
        (pod, ips) => ips.some((ip) => isRecordedFor(pod, ip, cluster) || (isAtWork && isInOwnBlock(pod, ip, cluster))),
        cluster,
      )
    : undefined;
  const gap = blocksGap(cluster);
  // Blocks that name the running pods prove that Calico is at work, whatever the nodes say.
  if (!gap && trust?.isBorneOut && (trust.voteCount > 0 || presence !== "replaced")) return withOwnIPAM(trust, cluster);
  if (presence === "replaced") return undefined;
  const hasTraces = hasBlocks || cluster.holdsAny(poolResource) || failedAddOn(poolResource, cluster) !== undefined;
  if (presence === "no sign" && !hasTraces) return undefined;

  const isOverCloudCNI = agentPods("aws-node", cluster).length > 0;
  // Where the blocks were read and serve no pod, something else gives out the addresses.
  const hasNoIPAM = isHostLocal || isOverCloudCNI || (!gap && !cluster.gap(groupInUse(CALICO_BLOCKS, cluster)));
  const hasRoutes = cluster.all(Node).some(({ networkUnavailable }) => networkUnavailable?.reason === "RouteCreated");
  const common = {
    system: "Calico",
    wantsMorePods: trust?.wantsMorePods,
    mayUsePodCIDRs: hasNoIPAM || hasRoutes || hasHostLocalTunnels(cluster),
    peerAddresses: calicoPeerAddresses,
    // Tunnel annotations stay behind too, and another CNI may rightly give those addresses to pods.
    ownAddresses:
      isSeen || (!hasNoIPAM && presence === "runs" && !hasNoPods(TRACES, cluster)) ? calicoTunnels(cluster) : [],
  };
  if (hasNoIPAM && hasBlocks && isAtWork && !isOverCloudCNI && trust?.voteCount) {
    const doubt: Gap = {
      code: "unknown-fact",
      reason: "Calico's blocks may be out of use, as most pods have addresses from elsewhere",
    };
    return { ...common, pools: [], gap: doubt, lookUp: (pod) => (pod.hostNetwork ? [] : doubt) };
  }
  if (hasNoIPAM) return { ...common, pools: hasBlocks || isHostLocal ? [] : poolsThatCannotWork(cluster) };
  const unread = gap ?? OUTSIDE_THE_API;
  return {
    ...common,
    pools: poolsWithoutBlocks(cluster),
    gap: cluster.holdsAny(poolResource) ? undefined : unread,
    allocationsGap: unread,
    podNetworkGap: unread,
    reservations: calicoReservations(cluster),
    lookUp: (pod) => (pod.hostNetwork ? [] : unread),
  };
}

const OUTSIDE_THE_API: Gap = { code: "not-applicable", reason: "Calico keeps its blocks outside this apiserver" };

function isRecordedFor(pod: Pod, ip: IP, cluster: Snapshot): boolean {
  const holder = entryFor(ip, cluster)?.allocation?.holder;
  // Very old entries and those of virtual machines name no pod.
  return holder?.type === "other" || (holder?.type === "pod" && isHolder(holder, pod));
}

function isInOwnBlock(pod: Pod, ip: IP, cluster: Snapshot): boolean {
  return pod.nodeName !== undefined && entryFor(ip, cluster)?.block.object.node === pod.nodeName;
}

const SOME_BLOCKS_UNSAVED: Gap = { code: "not-in-input", reason: "the input may lack some of Calico's IPAMBlocks" };

/** Files do not say whether they hold every block. They seem to if each node's tunnel address is in one. */
const seemsToHoldAllBlocks = oncePerSnapshot((cluster): boolean => {
  if (cluster.supplied.knowsCoverage) return true;
  const tunnels = calicoTunnels(cluster);
  if (tunnels.length > 0) return tunnels.every(({ ip }) => entryFor(ip, cluster));
  const owners = new Set(calicoBlocks(cluster).map(({ object }) => object.node));
  return addressedPods(cluster).every(({ pod }) => owners.has(pod.nodeName));
});

function lacksSomeBlocks(pools: readonly Pool[], cluster: Snapshot): boolean {
  if (seemsToHoldAllBlocks(cluster)) return false;
  const spans = pools.flatMap(spansOf);
  return addressedPods(cluster).some(({ ips }) => ips.some((ip) => anyContains(spans, ip) && !entryFor(ip, cluster)));
}

/** A broken pool is why there are no blocks, unless pods get their addresses from something else. */
function poolsThatCannotWork(cluster: Snapshot): Pool[] {
  if (addressedPods(cluster).length > 0) return [];
  return calicoObjects(CALICO_POOLS, cluster)
    .map((object) => calicoPool(object, true, cluster))
    .filter(({ fault }) => fault);
}

function poolsWithoutBlocks(cluster: Snapshot): Pool[] {
  const objects = calicoObjects(CALICO_POOLS, cluster);
  const pools =
    objects.length > 0 ? objects.map((each) => calicoPool(each, false, cluster)) : poolsInEnvironment(cluster);
  const spans = pools.flatMap(spansOf);
  return trustIn((_, ips) => ips.some((ip) => anyContains(spans, ip)), cluster).isBorneOut ? pools : [];
}

function isForCalico({ loadBalancer }: Service): boolean {
  return loadBalancer?.className === undefined || loadBalancer.className === "calico";
}

function withOwnIPAM(trust: Trust, cluster: Snapshot): NetworkPlan {
  const gap = unreadAddOn(groupInUse(CALICO_POOLS, cluster), cluster);
  const pools = calicoObjects(CALICO_POOLS, cluster).map((object) => calicoPool(object, true, cluster));
  if (!cluster.holdsAny(groupInUse(CALICO_POOLS, cluster))) pools.push(...blocksAsPools(cluster));
  const podPools = pools.filter(({ use }) => use === "pods");
  const blockResource = groupInUse(CALICO_BLOCKS, cluster);
  const hasAllPools =
    !gap && cluster.holdsAny(groupInUse(CALICO_POOLS, cluster)) && pools.every(({ parts }) => parts.length > 0);
  return {
    system: "Calico",
    pools,
    gap,
    allocationsGap: lacksSomeBlocks(podPools, cluster) ? SOME_BLOCKS_UNSAVED : undefined,
    wantsMorePods: trust.wantsMorePods,
    podNetwork: {
      ...planEvidence("Calico", trust),
      system: "Calico",
      layout: "borrowing",
      nodes: calicoNodeRanges(cluster),
      pools: podPools,
      allocationAt: (ip) => entryFor(ip, cluster)?.allocation,
      allocatedIn: (block) => allocatedIn(block, cluster),
      severityOfStray: (pod) => (hasAllPools && !pod.networks?.bypassesIPAM ? "warning" : undefined),
      remedies: {
        overlap: (name) => `Drain node ${name}, so that Calico gives up its blocks. Never edit or delete a block.`,
        avoid: "Keep Calico off those addresses with an IPReservation, or move the pods to a new IPPool.",
      },
    },
    ownAddresses: calicoTunnels(cluster),
    reservations: calicoReservations(cluster),
    peerAddresses: calicoPeerAddresses,
    balancer: pools.some(({ use }) => use === "load balancers") ? { serves: isForCalico } : undefined,
    lookUp(pod) {
      if (pod.hostNetwork || pod.networks?.bypassesIPAM) return [];
      const entries = parsedIPs(podAddresses(pod)).flatMap((ip): LedgerEntry[] => {
        const found = entryFor(ip, cluster);
        if (found) return [{ ip, record: found.block.object, allocation: found.allocation }];
        const pool = podPools.find((each) => anyContains(spansOf(each), ip));
        // A node of another CNI may share the pool's range.
        const isOfCalico = nodeOf(pod, cluster)?.annotationDomains.includes("projectcalico.org");
        return pool && isOfCalico ? [{ ip, record: pool.object, reread: blockResource.ref }] : [];
      });
      const isInNoBlock = entries.some(({ reread }) => reread);
      return isInNoBlock && !seemsToHoldAllBlocks(cluster) ? SOME_BLOCKS_UNSAVED : entries;
    },
  };
}
