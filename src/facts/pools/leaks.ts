import { type IP, parsedIPs, texts, toNumber } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { unique } from "../../util/collections.ts";
import type { Time } from "../../util/time.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { addressOf, describeHolder } from "../networks/holders.ts";
import { ownAddresses } from "../networks/index.ts";
import { attachmentsGap, secondaryIPsOf } from "../networks/multus/attachments.ts";
import { addressedPods } from "../networks/trust.ts";
import type { Allocation, Holder, Leak, Pool } from "../networks/types.ts";
import { usesItsIP } from "../pods/ip-users.ts";

/** A younger entry may be for a pod that was made after the pods were read, or is yet to be collected. */
export const MIN_LEAK_MINUTES = 30;

export interface Leaks {
  readonly addresses: readonly Leak[];
  /** The absent nodes that still have blocks, once for each block. */
  readonly blockOwners: readonly string[];
  /** The holders that a list lacks which may not be whole. What they hold may have leaked, or be in use. */
  readonly unlisted: readonly Holder[];
  /** Why there may be more. */
  readonly gap?: Gap;
}

const CAUSES = { gone: "is gone", finished: "has finished", readdressed: "has another address now" };

/** Such as "pod shop/web-1, which is gone". */
export function describeLeak({ allocation, cause }: Leak): string {
  return `${describeHolder(allocation.holder)}, which ${CAUSES[cause]}`;
}

/** The addresses and blocks of a pool that are held for pods or nodes which no longer use them. */
export const leaksOf = oncePerObject((pool: Pool, cluster): Leaks => {
  const owners = pool.blocks?.owners ?? [];
  const absentOwners = owners.filter((name) => !cluster.get(Node, name));
  // An IPAM can know the nodes by other names than Kubernetes does.
  const knowsNodes = !cluster.gap(Node) && absentOwners.length < owners.length;
  const areNodesListed = knowsNodes && !cluster.mayLackSome(Node);
  const addresses: Leak[] = [];
  const unlisted: Holder[] = [];
  let gap: Gap | undefined;
  // An address that something else has come to use must not be freed. pod-ip-unallocated reports that.
  const isUsed = (allocation: Allocation): boolean =>
    pool.use === "pods" && addressesInUse(cluster).has(addressOf(allocation).text);
  for (const allocation of pool.allocations ?? []) {
    const { holder } = allocation;
    if (holder.type === "node" && areNodesListed && !cluster.get(Node, holder.name) && !isUsed(allocation)) {
      addresses.push({ allocation, cause: "gone" });
    }
    if (holder.type !== "pod" || isRecent(allocation.since, cluster)) continue;
    const pod = cluster.get(Pod, holder.name, holder.namespace);
    const cause = pod ? whyUnused(allocation, pod, pool, cluster) : "gone";
    if (!cause || isUsed(allocation)) continue;
    if (pod || cluster.provesAbsence(Pod, holder.namespace)) addresses.push({ allocation, cause });
    else if (cluster.mayLackSome(Pod) && !cluster.failureOf(Pod)) unlisted.push(holder);
    else gap ??= unreadPods(cluster);
  }
  if (knowsNodes && !areNodesListed)
    unlisted.push(...unique(absentOwners).map((name): Holder => ({ type: "node", name })));
  return { addresses, blockOwners: areNodesListed ? absentOwners : [], unlisted, gap };
});

const addressesInUse = oncePerSnapshot((cluster): Set<string> => {
  const ofPods = addressedPods(cluster).flatMap(({ ips }) => ips);
  const ofNodes = ownAddresses(cluster).map(({ ip }) => ip);
  return new Set(texts([...ofPods, ...ofNodes]));
});

function isRecent(time: Time | undefined, cluster: Snapshot): boolean {
  const { readAt = Infinity, isLiveRead } = cluster.supplied;
  if (time === undefined) return false;
  // An entry from long after the newest timestamp in some files shows that they do not tell its age.
  const ageMs = isLiveRead ? readAt - time : Math.abs(readAt - time);
  return ageMs < MIN_LEAK_MINUTES * 60_000;
}

function unreadPods(cluster: Snapshot): Gap {
  const reason = "the pods of other namespaces were not read";
  return (
    cluster.failureOf(Pod) ??
    cluster.gap(Pod) ?? { code: "not-in-input", reason, nextStep: 'Run "pools" on the cluster' }
  );
}

function whyUnused(
  { family, value }: Allocation,
  pod: Pod,
  { use }: Pool,
  cluster: Snapshot,
): Leak["cause"] | undefined {
  const isIt = (ip: IP): boolean => ip.family === family && toNumber(ip) === value;
  const podIPs = parsedIPs(podAddresses(pod));
  if (!isFinished(pod) && podIPs.some(isIt)) return undefined;
  if (pod.isTerminating || isRecent(pod.lastChanged, cluster)) return undefined;
  if (isFinished(pod)) return "finished";
  const secondaryIPs = secondaryIPsOf(pod, cluster).map(({ ip }) => ip);
  if (secondaryIPs.some(isIt) || attachmentsGap(pod) || !usesItsIP(pod, cluster)) return undefined;
  const known = use === "a secondary network" ? secondaryIPs : podIPs;
  return known.length > 0 ? "readdressed" : undefined;
}
