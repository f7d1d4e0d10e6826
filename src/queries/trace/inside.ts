// What `--exec` reads for a trace: how the clients look up names, where the backends listen, and the nodes on the way.
import type { Leg } from "../../connections/leg.ts";
import { backendSample, sampleOf } from "../../connections/port/listening.ts";
import { podsOnNode } from "../../facts/pods/on-node.ts";
import { agentLogs } from "../../inputs/agents.ts";
import { MAX_NODES_OF_QUESTION, nodeStateInputs } from "../../inputs/node-state.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { lookInto } from "../../inspect/collect/exec-views.ts";
import { collect } from "../../inspect/collect/index.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Source, ViewPart } from "../../model/source.ts";
import { type Listing } from "../../model/source.ts";
import { AgentLog } from "../../resources/agent-log.ts";
import { type Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { PodView } from "../../resources/pod-view.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type Resource } from "../../resources/resource.ts";
import { getOrMake, present, spreadSample, unique } from "../../util/collections.ts";
import { QUESTION } from "./inputs.ts";

/** Some images have no program that could read a node's sockets, so more than one is tried. */
const MAX_PODS_FOR_NODE = 3;

export class Inside {
  /** All that has been read so far. */
  readonly listings: Listing[] = [{ resource: PodView, objects: [], covers: "all" }];
  readonly #askedParts = new Map<string, Set<ViewPart>>();
  readonly #askedNodes = new Set<string>();
  readonly #source: Source;

  constructor(source: Source) {
    this.#source = source;
  }

  /** Looks at whatever the legs of these questions have newly come to, and says whether there was any such thing. */
  async lookAlong(questions: readonly (readonly Leg[])[], cluster: Snapshot): Promise<boolean> {
    const wanted = new Map<Pod, Set<ViewPart>>();
    for (const [pod, part] of questions.flatMap((legs) => looksFor(legs, cluster))) {
      const parts = getOrMake(this.#askedParts, qualifiedName(pod), () => new Set<ViewPart>());
      if (!parts.has(part)) wanted.set(pod, parts.add(part));
    }
    const requests = [...wanted].map(([pod, parts]) => ({ pod, parts: [...parts] }));
    const nodes = unique(questions.flatMap(nodesOnTheWay)).filter(({ name }) => !this.#askedNodes.has(name));
    for (const { name } of nodes) this.#askedNodes.add(name);

    const [views, ofNodes] = await Promise.all([
      requests.length > 0 ? lookInto(requests, this.#source, cluster) : [],
      nodes.length > 0 ? this.#readNodes(nodes, cluster) : [],
    ]);
    this.listings.push(...[views, ofNodes].flat());
    return requests.length + nodes.length > 0;
  }

  /** The pods of the nodes' agents may not have been read yet. */
  async #readNodes(nodes: readonly Node[], { supplied }: Snapshot): Promise<Listing[]> {
    const states = nodeStateInputs(() => nodes, []);
    const inputs = new Set([allNodes, ...states, agentLogs(() => nodes, states)]);
    const read = await collect(this.#source, { scope: QUESTION, inputs, supplied, exec: true });
    return [NodeState, AgentLog].map((resource: Resource) => ({
      resource,
      objects: read.all(resource),
      covers: "all",
    }));
  }
}

/** The nodes of a few clients and of a few backends, for the connection and for the query of its name. */
function nodesOnTheWay(own: readonly Leg[]): Node[] {
  const queries = own.flatMap(({ lookups = [] }) => lookups);
  const followed = [...own, ...queries].filter(({ backends }) => backends);
  const ofBackends = (legs: readonly Leg[]): (Node | undefined)[] =>
    legs.flatMap(({ backends = [] }) => backends.map(({ node }) => node));
  const sorts = [
    followed.map(({ client }) => client.node),
    followed.map(({ proxyNode }) => proxyNode),
    ofBackends(own),
    ofBackends(queries),
  ];
  const byName = (a: Node, b: Node): number => (a.name < b.name ? -1 : 1);
  return sorts.flatMap((nodes) => spreadSample(unique(present(nodes)).sort(byName), MAX_NODES_OF_QUESTION));
}

/** A few of a question's clients and backends stand for their replicas. */
function looksFor(legs: readonly Leg[], cluster: Snapshot): (readonly [Pod, ViewPart])[] {
  const sample = (pods: readonly (Pod | undefined)[]): Pod[] =>
    sampleOf(unique(pods.filter((pod) => pod !== undefined)), cluster);
  const clients = sample(legs.map(({ client, steps }) => steps.name && client.pod));
  const ends = legs.flatMap(({ backends = [] }) => backends);
  const services = unique(legs.flatMap(({ service, backends }) => (service && backends ? service : [])));
  const backends = [...sample(ends.map(({ pod }) => pod)), ...services.flatMap((each) => backendSample(each, cluster))];
  // Any pod in a node's own network shows all the sockets of that node.
  const machines = unique(ends.flatMap(({ pod, node }) => (pod ? [] : (node ?? []))));
  const onMachines = machines.flatMap((node) =>
    sample(podsOnNode(node, cluster).filter(({ hostNetwork }) => hostNetwork)).slice(0, MAX_PODS_FOR_NODE),
  );
  return [
    ...clients.map((pod) => [pod, "resolver"] as const),
    ...[...backends, ...onMachines].map((pod) => [pod, "listeners"] as const),
    ...backends.map((pod) => [pod, "interfaces"] as const),
  ];
}
