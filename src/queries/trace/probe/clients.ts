// Which of a question's clients are probed, and which pods send for them or stand beside them.
import type { Client, Leg } from "../../../connections/leg.ts";
import { agentPodsOn, KUBE_PROXY } from "../../../facts/nodes/agents.ts";
import { isLivePod } from "../../../facts/pods/liveness.ts";
import { podsOnNode } from "../../../facts/pods/on-node.ts";
import { isWindows } from "../../../inspect/collect/exec-views.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import type { TraceQuestion } from "../../../model/trace.ts";
import type { Node } from "../../../resources/core/node.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { getOrMake, groupBy, unique } from "../../../util/collections.ts";
import { allFaults } from "./evidence.ts";
import { type Prober, sendersIn } from "./prober.ts";

const MAX_CLIENTS = 3;

interface ClientLegs {
  readonly client: Client;
  readonly legs: readonly Leg[];
}

/** Takes the first of each group, then the second of each, and so on. */
export function inTurns<T>(groups: readonly (readonly T[])[]): T[] {
  const ranked = groups.flatMap((group) => group.map((item, turn) => ({ item, turn })));
  return ranked.sort((a, b) => a.turn - b.turn).map(({ item }) => item);
}

interface Sample {
  readonly probed: readonly ClientLegs[];
  /** The legs of the clients for which none of those can stand. They stay as they were computed. */
  readonly rest: readonly Leg[];
}

/** A few clients stand for those that are computed to fare alike. They are on different nodes where that is possible. */
export function sampleOfClients(legs: readonly Leg[], { notes }: Prober): Sample {
  const byClient = new Map<Client, Leg[]>();
  for (const leg of legs) getOrMake(byClient, leg.client, () => []).push(leg);
  const all = [...byClient].map(([client, own]) => ({ client, legs: own }));
  const alike = groupBy(all, (each) => unique(each.legs.flatMap(allFaults).map(({ because }) => because)).join("\n"));
  const spread = alike.map((group) => inTurns(groupBy(group, ({ client }) => client.node?.name ?? "")));
  const probed = inTurns(spread).slice(0, MAX_CLIENTS);
  if (probed.length < all.length) notes.add(`${probed.length} of the ${all.length} clients were probed`);
  return { probed, rest: alike.slice(MAX_CLIENTS).flatMap((group) => group.flatMap((each) => each.legs)) };
}

export function canSend(pod: Pod, cluster: Snapshot): boolean {
  return sendersIn(pod).length > 0 && isLivePod(pod, cluster) && !isWindows(pod, cluster);
}

/** The pods of a node in which a command can run. If the rest of them cannot be read, those at hand have to do. */
export async function sendingPodsOn(node: Node, { source, cluster }: Prober): Promise<Pod[]> {
  const listing = cluster.holdsAllPodsOn(node.name)
    ? undefined
    : await source.read({ resource: Pod, nodeName: node.name });
  const pods = listing && !listing.gap ? (listing.objects as readonly Pod[]) : podsOnNode(node, cluster);
  return pods.filter((pod) => pod.nodeName === node.name && canSend(pod, cluster));
}

function cannot(reason: string): Gap {
  return { code: "not-applicable", reason };
}

/** The pod whose network is the client's. For a node, that is one which shares the node's. */
export async function clientPodOf({ pod, node }: Client, question: TraceQuestion, prober: Prober): Promise<Pod | Gap> {
  const { cluster } = prober;
  if (question.client.type === "apiserver")
    return cannot("the apiserver can be made to dial only a webhook's or a web port of a pod");
  if (pod) {
    if (isWindows(pod, cluster)) return cannot("--probe has no commands for Windows pods");
    return canSend(pod, cluster) ? pod : cannot(`pod ${qualifiedName(pod)} does not run`);
  }
  if (!node) return cannot("the client is outside the cluster");
  const onHost = (await sendingPodsOn(node, prober)).filter(({ hostNetwork }) => hostNetwork);
  const agents = new Map(agentPodsOn(node, cluster).map((agent) => [qualifiedName(agent.pod), agent.name]));
  // The image of a CNI's agent tends to have tools, and kube-proxy's has none.
  const rank = (each: Pod): number => {
    const agent = agents.get(qualifiedName(each));
    return agent === undefined ? 1 : agent === KUBE_PROXY ? 2 : 0;
  };
  return onHost.sort((a, b) => rank(a) - rank(b))[0] ?? cannot(`no hostNetwork pod runs on node ${node.name}`);
}
