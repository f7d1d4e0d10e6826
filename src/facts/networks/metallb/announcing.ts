import { type IP, parsedIPs, texts } from "../../../address/ip.ts";
import { anyContains } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { matchesSelector } from "../../../replay/apiserver/label-selector.ts";
import type { Event } from "../../../resources/core/event.ts";
import { IGNORE_EXCLUSION_FLAG } from "../../../resources/core/pod-agent.ts";
import { Pod } from "../../../resources/core/pod.ts";
import type { Service } from "../../../resources/core/service.ts";
import { type Advertisement, ADVERTISEMENTS, type MetalLBPool } from "../../../resources/metallb/pools.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { unique } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import { serviceEvents } from "../../pods/events.ts";
import { nodeOf } from "../../pods/liveness.ts";
import { agentPods, failedAddOn, unreadAddOn } from "../presence.ts";
import type { Unannounced } from "../types.ts";

const EXCLUSION_LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";

/** Why no speaker announces the addresses that MetalLB has given to this Service. */
export function whyUnannounced(
  service: Service,
  pools: readonly MetalLBPool[],
  cluster: Snapshot,
): Unannounced | Gap | undefined {
  const allIPs = parsedIPs(service.ingressIPs);
  const pool = pools.find((each) => allIPs.some((ip) => anyContains(each.spans, ip)));
  if (!pool) return undefined;
  const ips = allIPs.filter((ip) => anyContains(pool.spans, ip));
  const speakers = agentPods("metallb-speaker", cluster).filter(({ namespace }) => namespace === pool.namespace);
  const hasAllSpeakers = !cluster.gap(Pod, pool.namespace);
  // A MetalLB without speakers only hands out addresses, and another program such as Calico announces them.
  if (speakers.length === 0 && hasAllSpeakers) return undefined;
  const unadvertised = withoutAdvertisement(service, pool, ips, cluster);
  if (unadvertised && !("code" in unadvertised) && !unadvertised.doubt) return unadvertised;
  return (hasAllSpeakers ? onExcludedNodes(speakers, ips, cluster) : undefined) ?? unadvertised;
}

export function isAboutAnnouncing({ reason }: Event): boolean {
  return reason === "IPAllocated" || reason === "nodeAssigned";
}

function takes({ namespace, poolNames, poolSelectors }: Advertisement, pool: MetalLBPool): boolean {
  if (namespace !== pool.namespace) return false;
  if (poolNames.length === 0 && poolSelectors.length === 0) return true;
  return poolNames.includes(pool.name) || poolSelectors.some((selector) => matchesSelector(selector, pool.labels));
}

function withoutAdvertisement(
  service: Service,
  pool: MetalLBPool,
  ips: readonly IP[],
  cluster: Snapshot,
): Unannounced | Gap | undefined {
  const all = ADVERTISEMENTS.flatMap((resource) => cluster.all(resource));
  if (all.some((advertisement) => takes(advertisement, pool))) return undefined;
  const failure = ADVERTISEMENTS.map((resource) => failedAddOn(resource, cluster)).find(Boolean);
  if (failure) return failure;
  const reasons = serviceEvents(service, cluster).map(({ reason }) => reason);
  // Files do not show whether a kind is empty or was not saved. Whoever saved one kind will have saved the other.
  const isUnsaved = all.length === 0 && ADVERTISEMENTS.every((resource) => unreadAddOn(resource, cluster));
  const mayLackSome = ADVERTISEMENTS.some((resource) => unreadAddOn(resource, cluster));
  if (mayLackSome && reasons.includes("nodeAssigned")) return undefined;
  const isInDoubt = isUnsaved && !reasons.includes("IPAllocated");
  const others = all.map((each) => `${each.kind} ${qualifiedName(each)}`);
  const whereNone = isUnsaved ? "the input holds" : "there is";
  return {
    ips,
    because: `no L2Advertisement or BGPAdvertisement${isInDoubt ? " in the input" : ""} takes MetalLB's pool ${pool.name}, which ${listed(texts(ips))} comes from`,
    evidence:
      others.length > 0 ? `no advertisement was read but ${listed(others)}` : `${whereNone} no advertisement at all`,
    remedy: `Add the pool ${pool.name} to an L2Advertisement or BGPAdvertisement in the namespace ${pool.namespace}, unless another program announces it.`,
    related: [pool],
    rereads: ADVERTISEMENTS.map(({ ref }) => ({ ...ref, namespace: pool.namespace })),
    doubt: isInDoubt ? { code: "not-in-input", reason: "the input may lack MetalLB's advertisements" } : undefined,
  };
}

function onExcludedNodes(speakers: readonly Pod[], ips: readonly IP[], cluster: Snapshot): Unannounced | undefined {
  const placed = speakers.filter(({ nodeName }) => nodeName !== undefined);
  const isSilenced = (speaker: Pod): boolean =>
    !speaker.agent?.settings[IGNORE_EXCLUSION_FLAG] && nodeOf(speaker, cluster)?.labels[EXCLUSION_LABEL] !== undefined;
  if (placed.length === 0 || !placed.every(isSilenced)) return undefined;
  const nodes = unique(placed.flatMap((speaker) => nodeOf(speaker, cluster) ?? []));
  return {
    ips,
    because: `no speaker of MetalLB announces ${listed(texts(ips))}, as each runs on a node with the label ${EXCLUSION_LABEL}`,
    evidence: `its speakers run on ${listed(nodes.map(({ name }) => name))}, without ${IGNORE_EXCLUSION_FLAG}`,
    remedy: `Remove that label from a node that should announce, or run the speakers with ${IGNORE_EXCLUSION_FLAG}.`,
    related: nodes,
    rereads: [],
  };
}
