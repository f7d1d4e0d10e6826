import { type IP, parsedIPs } from "../../../address/ip.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { type Gap, mayLackSomeGap } from "../../../model/source.ts";
import { CALICO_BLOCKS } from "../../../resources/calico/blocks.ts";
import { CALICO_POOLS } from "../../../resources/calico/pools.ts";
import { Node } from "../../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../../resources/core/pod.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { nodeOf } from "../../pods/liveness.ts";
import { isHolder } from "../holders.ts";
import { indexPools } from "../parts.ts";
import { agentPods, agentSetting, failedAddOn, hasNoPods, presenceOf, type Traces, unreadAddOn } from "../presence.ts";
import { addressedPods, planEvidence, type Trust, trustIn } from "../trust.ts";
import type { LedgerEntry, NetworkAdapter, NetworkPlan, Pool } from "../types.ts";
import { calicoBalancer } from "./balancer.ts";
import { allocatedIn, blocksGap, calicoBlocks, entryFor } from "./ledger.ts";
import { calicoNodeRanges, calicoPeerAddresses, calicoTunnels, hasHostLocalTunnels, howToEndOverlap } from "./nodes.ts";
import { CALICO_READS, calicoObjects, groupInUse } from "./objects.ts";
import { blocksAsPools, calicoPool, calicoReservations, poolsInEnvironment } from "./pools.ts";

const TRACES: Traces = { agents: ["calico-node", "canal"], upReason: "CalicoIsUp", domain: "projectcalico.org" };

export const calico: NetworkAdapter = { reads: CALICO_READS, plan };

/**
 * - `absent`: there is no sign of Calico, or another CNI has replaced it.
 * - `own IPAM`: its blocks give the pods their addresses.
 * - `other IPAM`: host-local or a cloud's CNI does, and Calico only routes or enforces policy.
 * - `in doubt`: it runs and has blocks, but most pods have addresses from elsewhere.
 * - `unread`: its blocks could not be read, or are kept in an etcd of its own.
 */
type Mode = "absent" | "own IPAM" | "other IPAM" | "in doubt" | "unread";

function plan(cluster: Snapshot): NetworkPlan | undefined {
  const mode = modeOf(cluster);
  switch (mode) {
    case "absent":
      return undefined;
    case "own IPAM":
      return withOwnIPAM(cluster);
    case "other IPAM":
      return { ...withoutBlocks(mode, cluster), pools: poolsThatCannotWork(cluster) };
    case "in doubt":
      return { ...withoutBlocks(mode, cluster), gap: IN_DOUBT, lookUp: (pod) => (pod.hostNetwork ? [] : IN_DOUBT) };
    case "unread": {
      const unread = blocksGap(cluster) ?? OUTSIDE_THE_API;
      const pools = poolsWithoutBlocks(cluster);
      return {
        ...withoutBlocks(mode, cluster),
        pools,
        balancer: pools.length > 0 ? calicoBalancer(cluster) : undefined,
        gap: cluster.holdsAny(groupInUse(CALICO_POOLS, cluster)) ? undefined : unread,
        allocationsGap: unread,
        podNetworkGap: unread,
        reservations: calicoReservations(cluster),
        lookUp: (pod) => (pod.hostNetwork ? [] : unread),
      };
    }
  }
}

function modeOf(cluster: Snapshot): Mode {
  const presence = presenceOf(TRACES, cluster);
  const hasBlocks = calicoBlocks(cluster).length > 0;
  const areBlocksRead = !blocksGap(cluster) && !cluster.gap(groupInUse(CALICO_BLOCKS, cluster));
  if (hasBlocks && !blocksGap(cluster)) {
    const { isBorneOut, voteCount } = trustInBlocks(cluster);
    // Blocks that name the running pods prove that Calico is at work, whatever the nodes say.
    if (isBorneOut && (voteCount > 0 || presence !== "replaced")) return "own IPAM";
  }
  const pools = groupInUse(CALICO_POOLS, cluster);
  const hasObjects = hasBlocks || cluster.holdsAny(pools) || failedAddOn(pools, cluster) !== undefined;
  if (presence === "replaced" || (presence === "no sign" && !hasObjects)) return "absent";
  if (usesHostLocal(cluster) || agentPods("aws-node", cluster).length > 0) return "other IPAM";
  if (!areBlocksRead) return "unread";
  return hasBlocks && hasAgents(cluster) ? "in doubt" : "other IPAM";
}

function hasAgents(cluster: Snapshot): boolean {
  return TRACES.agents.some((agent) => agentPods(agent, cluster).length > 0);
}

function usesHostLocal(cluster: Snapshot): boolean {
  return agentPods("canal", cluster).length > 0 || agentSetting("calico-node", "USE_POD_CIDR", cluster) === "true";
}

const trustInBlocks = oncePerSnapshot((cluster): Trust => {
  // While its pods run, a block that has lost its entries is a fault, and no sign of another CNI.
  const isAtWork = hasAgents(cluster) && !usesHostLocal(cluster);
  const fits = (pod: Pod, ip: IP): boolean =>
    isRecordedFor(pod, ip, cluster) || (isAtWork && isInOwnBlock(pod, ip, cluster));
  return trustIn((pod, ips) => ips.some((ip) => fits(pod, ip)), cluster);
});

/** What is known of Calico in every mode in which its blocks say nothing of the pods. */
function withoutBlocks(mode: Mode, cluster: Snapshot): NetworkPlan {
  const hasRoutes = cluster.all(Node).some(({ networkUnavailable }) => networkUnavailable?.reason === "RouteCreated");
  const mayRunUnseen = mode === "unread" && presenceOf(TRACES, cluster) === "runs" && !hasNoPods(TRACES, cluster);
  return {
    system: "Calico",
    pools: [],
    wantsMorePods: calicoBlocks(cluster).length > 0 && trustInBlocks(cluster).wantsMorePods,
    mayUsePodCIDRs: mode !== "unread" || hasRoutes || hasHostLocalTunnels(cluster),
    peerAddresses: calicoPeerAddresses,
    // Tunnel annotations stay behind too, and another CNI may rightly give those addresses to pods.
    ownAddresses: hasAgents(cluster) || mayRunUnseen ? calicoTunnels(cluster) : [],
  };
}

const IN_DOUBT: Gap = {
  code: "unknown-fact",
  reason: "Calico's blocks may be out of use, as most pods have addresses from elsewhere",
};

const OUTSIDE_THE_API: Gap = { code: "not-applicable", reason: "Calico keeps its blocks outside this apiserver" };

function isRecordedFor(pod: Pod, ip: IP, cluster: Snapshot): boolean {
  const holder = entryFor(ip, cluster)?.allocation?.holder;
  // Very old entries and those of virtual machines name no pod.
  return holder?.type === "other" || (holder?.type === "pod" && isHolder(holder, pod));
}

function isInOwnBlock(pod: Pod, ip: IP, cluster: Snapshot): boolean {
  return pod.nodeName !== undefined && entryFor(ip, cluster)?.block.object.node === pod.nodeName;
}

/** A pod or a tunnel whose address is in a pool but in no block suggests that the pool is fuller than it looks. */
function lacksSomeBlocks(pools: readonly Pool[], cluster: Snapshot): boolean {
  if (!cluster.mayLackSome(groupInUse(CALICO_BLOCKS, cluster))) return false;
  const index = indexPools(pools);
  const inUse = [...addressedPods(cluster).flatMap(({ ips }) => ips), ...calicoTunnels(cluster).map(({ ip }) => ip)];
  return inUse.some((ip) => !entryFor(ip, cluster) && index.firstWith([ip]));
}

/** A broken pool is why there are no blocks, unless pods get their addresses from something else. */
function poolsThatCannotWork(cluster: Snapshot): Pool[] {
  if (calicoBlocks(cluster).length > 0 || usesHostLocal(cluster) || addressedPods(cluster).length > 0) return [];
  return calicoObjects(CALICO_POOLS, cluster)
    .map((object) => calicoPool(object, true, cluster))
    .filter(({ fault }) => fault);
}

function poolsWithoutBlocks(cluster: Snapshot): Pool[] {
  const objects = calicoObjects(CALICO_POOLS, cluster);
  const pools =
    objects.length > 0 ? objects.map((each) => calicoPool(each, false, cluster)) : poolsInEnvironment(cluster);
  const index = indexPools(pools);
  return trustIn((_, ips) => index.firstWith(ips) !== undefined, cluster).isBorneOut ? pools : [];
}

function withOwnIPAM(cluster: Snapshot): NetworkPlan {
  const trust = trustInBlocks(cluster);
  const poolKind = groupInUse(CALICO_POOLS, cluster);
  const gap = unreadAddOn(poolKind, cluster);
  const pools = calicoObjects(CALICO_POOLS, cluster).map((object) => calicoPool(object, true, cluster));
  if (!cluster.holdsAny(poolKind)) pools.push(...blocksAsPools(cluster));
  const podPools = pools.filter(({ use }) => use === "pods");
  const podPoolIndex = indexPools(podPools);
  const blockResource = groupInUse(CALICO_BLOCKS, cluster);
  const hasAllPools = !gap && cluster.holdsAny(poolKind) && pools.every(({ parts }) => parts.length > 0);
  return {
    system: "Calico",
    pools,
    gap,
    allocationsGap: lacksSomeBlocks(podPools, cluster) ? mayLackSomeGap(blockResource) : undefined,
    wantsMorePods: trust.wantsMorePods,
    podNetwork: {
      ...planEvidence("Calico", trust),
      system: "Calico",
      layout: "borrowing",
      nodes: calicoNodeRanges(cluster),
      pools: podPools,
      poolKind,
      allocationAt: (ip) => entryFor(ip, cluster)?.allocation,
      allocatedIn: (block) => allocatedIn(block, cluster),
      severityOfStray: (pod) => (hasAllPools && !pod.networks?.bypassesIPAM ? "warning" : undefined),
      remedies: {
        overlap: (name) => `${howToEndOverlap(name, cluster)} Never edit or delete a block.`,
        avoid: "Keep Calico off those addresses with an IPReservation, or move the pods to a new IPPool.",
      },
    },
    ownAddresses: calicoTunnels(cluster),
    reservations: calicoReservations(cluster),
    peerAddresses: calicoPeerAddresses,
    balancer: calicoBalancer(cluster),
    lookUp(pod) {
      if (pod.hostNetwork || pod.networks?.bypassesIPAM) return [];
      return parsedIPs(podAddresses(pod)).flatMap((ip): LedgerEntry[] => {
        const found = entryFor(ip, cluster);
        if (found) return [{ ip, record: found.block.object, allocation: found.allocation }];
        const pool = podPoolIndex.firstWith([ip])?.pool;
        // A node of another CNI may share the pool's range.
        const isOfCalico = nodeOf(pod, cluster)?.annotationDomains.includes("projectcalico.org");
        return pool && isOfCalico
          ? [{ ip, record: pool.object, reread: blockResource.ref, lacking: blockResource }]
          : [];
      });
    },
  };
}
