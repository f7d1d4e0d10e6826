import { parsedIPs, texts } from "../../../address/ip.ts";
import { anyContains } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../../model/source.ts";
import type { Event } from "../../../resources/core/event.ts";
import { Node } from "../../../resources/core/node.ts";
import { IGNORE_EXCLUSION_FLAG } from "../../../resources/core/pod-agent.ts";
import { Pod } from "../../../resources/core/pod.ts";
import type { Service } from "../../../resources/core/service.ts";
import { type Advertisement, ADVERTISEMENTS, MetalLBPool } from "../../../resources/metallb/pools.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { indexBy, unique } from "../../../util/collections.ts";
import { listed, MAX_LISTED } from "../../../util/words.ts";
import { oncePerObject, oncePerSnapshot } from "../../fact.ts";
import type { Unannounced } from "../../load-balancers/types.ts";
import { serviceEvents } from "../../pods/events.ts";
import { forwardingsOf } from "../../services/forwarding.ts";
import { agentPods, failedAddOn, unreadAddOn } from "../presence.ts";
import { type PoolIndex, selects } from "./pools.ts";

const EXCLUSION_LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";

type Silence = Omit<Unannounced, "ips">;

/** Why no speaker announces the addresses that MetalLB has given to this Service. */
export function whyUnannounced(service: Service, pools: PoolIndex, cluster: Snapshot): Unannounced | Gap | undefined {
  const allIPs = parsedIPs(service.ingressIPs);
  const pool = pools.firstWith(allIPs)?.object;
  if (!pool) return undefined;
  // A MetalLB without speakers only hands out addresses, and another program such as Calico announces them.
  if (speakersIn(pool, cluster).length === 0 && !cluster.gap(Pod, pool.namespace)) return undefined;
  const ips = allIPs.filter((ip) => anyContains(pool.spans, ip));
  const addresses = listed(texts(ips));

  const own = advertisementsOf(pool, cluster).filter((each) => selects(each.serviceSelectors, service.labels));
  const unread = ADVERTISEMENTS.map((resource) => failedAddOn(resource, cluster)).find(Boolean);
  const unadvertised = own.length > 0 ? undefined : (unread ?? withoutAdvertisement(service, pool, addresses, cluster));
  const isSure = unadvertised && !("code" in unadvertised) && !unadvertised.restsOn;
  // An advertisement that was not read may select any node.
  const ofNodes = isSure ? undefined : withoutNode(service, pool, unread ? [] : own, addresses, cluster);
  const found = [ofNodes, unadvertised].find((each) => each && !("code" in each)) ?? unadvertised ?? ofNodes;
  if (!found) {
    // An advertisement that was saved without its selectors seems to take every Service and node.
    const unsaved = own.length > 0 ? cluster.supplied.lacks?.["network-settings"] : undefined;
    return unsaved ?? (own.some(({ nodeSelectors }) => nodeSelectors.length === 0) ? undefined : unread);
  }
  return "code" in found ? found : { ...found, ips };
}

export function isAboutAnnouncing({ reason }: Event): boolean {
  return reason === "IPAllocated" || reason === "nodeAssigned";
}

const speakersByPlace = oncePerSnapshot((cluster) =>
  indexBy(agentPods("metallb-speaker", cluster), ({ namespace, nodeName }) =>
    nodeName === undefined ? [] : [namespace, `${namespace}/${nodeName}`],
  ),
);

/** The speakers that read this pool, on one node or on any. */
function speakersIn({ namespace }: MetalLBPool, cluster: Snapshot, node?: Node): readonly Pod[] {
  return speakersByPlace(cluster).get(node ? `${namespace}/${node.name}` : namespace) ?? [];
}

function takes({ namespace, poolNames, poolSelectors }: Advertisement, pool: MetalLBPool): boolean {
  if (namespace !== pool.namespace) return false;
  if (poolNames.includes(pool.name)) return true;
  return (poolNames.length === 0 || poolSelectors.length > 0) && selects(poolSelectors, pool.labels);
}

/** The key of the advertisements that can take a pool without naming it. */
const ANY_POOL = "*";

const advertisements = oncePerSnapshot((cluster) => {
  const all = ADVERTISEMENTS.flatMap((resource) => cluster.all(resource));
  const byPool = indexBy(all.entries(), ([, { poolNames, poolSelectors }]) =>
    poolNames.length === 0 || poolSelectors.length > 0 ? [ANY_POOL] : poolNames.flatMap((name) => name ?? []),
  );
  return { all, byPool };
});

const advertisementsOf = oncePerObject((pool: MetalLBPool, cluster): Advertisement[] =>
  unique([pool.name, ANY_POOL])
    .flatMap((key) => advertisements(cluster).byPool.get(key) ?? [])
    .sort(([a], [b]) => a - b)
    .flatMap(([, each]) => (takes(each, pool) ? each : [])),
);

function named(some: readonly Advertisement[]): string {
  return listed(
    some.slice(0, MAX_LISTED).map((each) => `${each.kind} ${qualifiedName(each)}`),
    some.length,
  );
}

/** A kind without objects leaves no trace in a file, so the pools' list has to tell whether the file is whole. */
const ALL_OBJECTS = { ...MetalLBPool, plural: "objects of MetalLB" };

function withoutAdvertisement(
  service: Service,
  pool: MetalLBPool,
  addresses: string,
  cluster: Snapshot,
): Silence | undefined {
  const reasons = serviceEvents(service, cluster).map(({ reason }) => reason);
  const mayLackSome = ADVERTISEMENTS.some((kind) => cluster.mayLackSome(kind) || unreadAddOn(kind, cluster));
  if (mayLackSome && reasons.includes("nodeAssigned")) return undefined;
  const rereads = ADVERTISEMENTS.map(({ ref }) => ({ ...ref, namespace: pool.namespace }));
  const ofPool = advertisementsOf(pool, cluster);
  if (ofPool.length > 0) {
    return {
      because: `no advertisement of MetalLB's pool ${pool.name} selects it, so ${addresses} is not announced`,
      evidence: `its labels match none of the serviceSelectors of ${named(ofPool)}`,
      remedy: `Give the Service the labels that ${named(ofPool.slice(0, 1))} selects, or add an advertisement for it.`,
      related: [pool],
      rereads,
    };
  }
  const { all } = advertisements(cluster);
  const hasEvidence = all.length > 0 || reasons.includes("IPAllocated");
  const what = `an advertisement that takes MetalLB's pool ${pool.name}, which the IP of Service ${qualifiedName(service)} comes from`;
  return {
    because: `no L2Advertisement or BGPAdvertisement takes MetalLB's pool ${pool.name}, which ${addresses} comes from`,
    evidence: all.length > 0 ? `no advertisement was read but ${named(all)}` : "there is no advertisement at all",
    remedy: `Add the pool ${pool.name} to an L2Advertisement or BGPAdvertisement in the namespace ${pool.namespace}, unless another program announces it.`,
    related: [pool],
    rereads,
    restsOn: hasEvidence ? undefined : { absenceOf: ALL_OBJECTS, what },
  };
}

/** What can keep a node from announcing. The nodes' names complete each `clause`. */
const OBSTACLES = {
  excluded: {
    clause: `the label ${EXCLUSION_LABEL} is on`,
    remedy: `Remove that label from a node that should announce, or run the speakers with ${IGNORE_EXCLUSION_FLAG}.`,
  },
  unselected: {
    clause: "the nodeSelectors of its advertisements leave out",
    remedy: "Make the nodeSelectors of an advertisement match a node that should announce.",
  },
  offline: {
    clause: "the condition NetworkUnavailable is true on",
    remedy: "Find out why the network of that node is unavailable.",
  },
  "no speaker": {
    clause: "no speaker runs on",
    remedy: "Check the tolerations and the node selector of the speakers' DaemonSet.",
  },
};

type Obstacle = keyof typeof OBSTACLES;

function obstacleOn(
  node: Node,
  pool: MetalLBPool,
  own: readonly Advertisement[],
  cluster: Snapshot,
): Obstacle | undefined {
  if (own.length > 0 && !own.some(({ nodeSelectors }) => selects(nodeSelectors, node.labels))) return "unselected";
  if (node.networkUnavailable?.status === "True") return "offline";
  const [local] = speakersIn(pool, cluster, node);
  // The speakers are one DaemonSet, so any of them shows the flags of one that was not read.
  const speaker = local ?? speakersIn(pool, cluster)[0];
  const isExcluded = node.labels[EXCLUSION_LABEL] !== undefined;
  if (isExcluded && speaker && !speaker.agent?.settings[IGNORE_EXCLUSION_FLAG]) return "excluded";
  return local || cluster.gap(Pod, pool.namespace) ? undefined : "no speaker";
}

const allNodes = oncePerSnapshot((cluster) => cluster.all(Node));

/** Under a Local policy, only a node with a backend announces. */
function candidatesFor(service: Service, cluster: Snapshot): readonly Node[] | Gap {
  const gap = cluster.gap(Node);
  if (gap || !service.isExternallyLocal) return gap ?? allNodes(cluster);
  const forwardings = forwardingsOf(service, cluster);
  if ("code" in forwardings) return forwardings;
  const names = unique(forwardings.flatMap(({ targets }) => targets.flatMap(({ nodeName }) => nodeName ?? [])));
  const nodes = names.flatMap((name) => cluster.get(Node, name) ?? []);
  return nodes.length === names.length ? nodes : { code: "not-in-input", reason: "the input lacks a backend's node" };
}

function withoutNode(
  service: Service,
  pool: MetalLBPool,
  own: readonly Advertisement[],
  addresses: string,
  cluster: Snapshot,
): Silence | Gap | undefined {
  const nodes = candidatesFor(service, cluster);
  if ("code" in nodes) return nodes;
  // A Service without a backend has another fault.
  if (nodes.length === 0) return undefined;
  const obstacleOf = (node: Node): Obstacle | undefined => obstacleOn(node, pool, own, cluster);
  if (!nodes.every(obstacleOf)) {
    const unread = cluster.gap(Pod, pool.namespace);
    if (!unread) return undefined;
    const isBarred = (node: Node): boolean =>
      node.labels[EXCLUSION_LABEL] !== undefined || obstacleOf(node) !== undefined;
    // The speakers that were not read matter only where some nodes cannot announce.
    if (isReadFailure(unread)) return service.isExternallyLocal || nodes.some(isBarred) ? unread : undefined;
    return speakersIn(pool, cluster).length === 0 && nodes.every(isBarred) ? unread : undefined;
  }

  // A speaker on a node that the files leave out may well announce.
  const isOnUnreadNode = ({ nodeName = "" }: Pod): boolean => !cluster.get(Node, nodeName);
  if (!service.isExternallyLocal && cluster.mayLackSome(Node) && speakersIn(pool, cluster).some(isOnUnreadNode))
    return undefined;

  const groups = Object.entries(OBSTACLES).flatMap(([obstacle, words]) => {
    const names = nodes.filter((node) => obstacleOf(node) === obstacle).map(({ name }) => name);
    return names.length > 0 ? { ...words, obstacle, names: listed(names) } : [];
  });
  const reasons = groups.map(({ clause, names }) => `${clause} ${names}`).join(", and ");
  const limit = service.isExternallyLocal ? "its external traffic policy is Local, and " : "";
  const where = service.isExternallyLocal ? "node with a backend" : "node";
  const move = service.isExternallyLocal ? " Otherwise, run a backend on a node that can announce." : "";
  const bare = groups.find(({ obstacle }) => obstacle === "no speaker");
  return {
    because: `${limit}no ${where} announces ${addresses}, as ${reasons}`,
    evidence: `MetalLB's speakers run on ${listed(speakersIn(pool, cluster).flatMap(({ nodeName }) => nodeName ?? [])) || "nodes that were not read"}`,
    remedy: `${groups[0]?.remedy ?? ""}${move}`,
    related: nodes,
    rereads: bare ? [{ ...Pod.ref, namespace: pool.namespace }] : [],
    restsOn: bare && {
      absenceOf: Pod,
      what: `a speaker of MetalLB on ${bare.names}, which would announce ${addresses}`,
    },
  };
}
