// Who enforces network policies. The API accepts them whether or not anything does.
import type { Snapshot } from "../../model/snapshot.ts";
import type { EnforcerFlag } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { getOrMake, unique } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { nodeOf } from "../pods/liveness.ts";
import {
  builtInto,
  cilium,
  type Dialect,
  doubted,
  type Enforcement,
  type Engine,
  engineOf,
  mayEnforce,
  POLICY_FAMILIES,
  type PolicyFamily,
} from "./engines.ts";
import { hasAllPodsOn, type Sighting, sightingsAnywhere, sightingsOn, whyMoreMayRun } from "./sightings.ts";

export type { Dialect, PolicyFamily } from "./engines.ts";

export interface Enforcer {
  /** What a sentence calls it, such as "Calico" or "Flannel". Absent if no network was recognised. */
  readonly name?: string;
  /** One if the engine is known, and all that it could be otherwise. */
  readonly dialects: readonly Dialect[];
  readonly enforces: Readonly<Record<PolicyFamily, boolean | "maybe">>;
  /** The evidence, as a clause that names no node. */
  readonly because: string;
  /** Set if it may deny a connection that the policies which were read allow. It is a clause. */
  readonly mayDenyMore?: string;
  /** EKS's agent is sure to guard only pods that have an owner, and sees a client's connection before a Service has changed it. */
  readonly isOfEKS?: boolean;
}

/** For the pods of a node or, without one, for a pod on any node. Nodes that are alike get the very same object. */
export function enforcerOn(node: Node | undefined, cluster: Snapshot): Enforcer {
  return stated(cluster) ?? (node ? detectedOn(node, cluster) : ofWholeCluster(cluster));
}

export function enforcerOfPod(pod: Pod, cluster: Snapshot): Enforcer {
  const enforcer = enforcerOn(nodeOf(pod, cluster), cluster);
  return enforcer.isOfEKS && pod.owner === undefined ? forPodWithoutOwner(enforcer, cluster) : enforcer;
}

const forPodWithoutOwner = oncePerObject((enforcer: Enforcer): Enforcer => ({
  ...enforcer,
  enforces: byFamily((family) => enforcer.enforces[family] && "maybe"),
  because: "this pod has no owner, and EKS's agent may pass such pods over",
}));

/** The distinct enforcers of all nodes. There is one even if no node was read. */
export const enforcersIn = oncePerSnapshot((cluster): Enforcer[] => {
  const ofNodes = unique(cluster.all(Node).map((node) => enforcerOn(node, cluster)));
  if (ofNodes.length > 0) return ofNodes;
  // Only a node shows an engine that runs without a pod.
  return [stated(cluster) ?? combined(enginesOf(sightingsAnywhere(cluster), cluster), "the input holds no nodes")];
});

const DIALECTS: readonly Dialect[] = ["kubernetes", "calico", "cilium"];

function byFamily(answer: (family: PolicyFamily) => Enforcement): Enforcer["enforces"] {
  return Object.fromEntries(POLICY_FAMILIES.map((family) => [family, answer(family)])) as Enforcer["enforces"];
}

const UNRECOGNISED: Enforcer = {
  dialects: DIALECTS,
  enforces: byFamily(() => "maybe"),
  because: "no agent that is known to enforce policies was found",
};

const stated = oncePerSnapshot((cluster): Enforcer | undefined => {
  const flag = cluster.supplied.enforcer;
  if (flag === undefined) return undefined;
  const { name, dialect = "kubernetes", enforces, because } = statedEngine(flag, cluster);
  return { name, dialects: [dialect], enforces: byFamily((family) => enforces[family] ?? false), because };
});

function statedEngine(flag: EnforcerFlag, cluster: Snapshot): Engine {
  const because = "--enforcer says so";
  const ofKubernetes = byFamily((family) => family !== "Calico" && family !== "Cilium");
  switch (flag) {
    case "kubernetes":
      return { name: "the network", enforces: ofKubernetes, because };
    case "calico":
      return { name: "Calico", dialect: "calico", enforces: { ...ofKubernetes, Calico: true }, because };
    case "cilium":
      return cilium(because, cluster);
    case "none":
      return { name: "the network", enforces: {}, because };
  }
}

const distinctEnforcers = oncePerSnapshot(() => new Map<string, Enforcer>());

const detectedOn = oncePerObject((node: Node, cluster): Enforcer => {
  const enforcer = node.isVirtual ? UNRECOGNISED : detect(node, cluster);
  return getOrMake(distinctEnforcers(cluster), JSON.stringify(enforcer), () => enforcer);
});

function detect(node: Node, cluster: Snapshot): Enforcer {
  const here = sightingsOn(node, cluster);
  const builtIn = builtInto(node, cluster);
  const engines = [...enginesOf(here, cluster), ...(builtIn ? [builtIn] : [])];
  if (engines.length === 0) return UNRECOGNISED;

  // An agent stays on a node that gets a taint later, although its DaemonSet no longer counts that node.
  const mayBeHere = hasAllPodsOn(node, cluster) ? [] : sightingsAnywhere(cluster);
  const elsewhere = mayBeHere.filter(({ name }) => !here.some((each) => each.name === name));
  const possible = enginesOf(elsewhere, cluster)
    .filter(mayEnforce)
    .map((engine) => ({ ...doubted(engine), because: `${engine.because} on some nodes`, isAddOn: true }));

  const suspect = [...here, ...elsewhere].find(({ name }) => name === "other");
  const doubt =
    whyMoreMayRun(cluster) ??
    (suspect && `${suspect.where} may be an engine for policies`) ??
    (engines.every(({ isAddOn }) => isAddOn) ? "the pods' network was not recognised" : undefined);
  return combined([...engines, ...possible], doubt);
}

function enginesOf(sightings: readonly Sighting[], cluster: Snapshot): Engine[] {
  return sightings.flatMap((sighting) => engineOf(sighting, cluster) ?? []);
}

/** What the engines of one node enforce together. `doubt` says why there could be a further one. */
function combined(engines: readonly Engine[], doubt: string | undefined): Enforcer {
  if (engines.length === 0) return UNRECOGNISED;
  const active = engines.filter(mayEnforce);
  const sure = active.filter(({ enforces }) => Object.values(enforces).includes(true));
  // A network without an engine is worth naming only where nothing else enforces.
  const named = [sure, active].find((some) => some.length > 0) ?? engines.slice(0, 1);
  const evidence = (active.length > 0 ? named : engines).map(({ because }) => because).join(", and ");
  const isOpen = doubt !== undefined && sure.length === 0;
  const dialects = unique(active.map(({ dialect = "kubernetes" }) => dialect));
  return {
    name: named.map(({ name }) => name).join(" with "),
    dialects: isOpen ? DIALECTS : dialects.length > 0 ? dialects : ["kubernetes"],
    enforces: byFamily((family) => {
      const answers = active.map(({ enforces }) => enforces[family]);
      if (answers.includes(true)) return true;
      return answers.includes("maybe") || doubt !== undefined ? "maybe" : false;
    }),
    because: isOpen && active.length === 0 ? `${evidence}, but ${doubt}` : evidence,
    mayDenyMore: active.find(({ mayDenyMore }) => mayDenyMore)?.mayDenyMore,
    isOfEKS: active.find(({ isOfEKS }) => isOfEKS)?.isOfEKS,
  };
}

const ofWholeCluster = oncePerSnapshot((cluster): Enforcer => {
  const all = enforcersIn(cluster);
  const [first = UNRECOGNISED] = all;
  if (all.length === 1) return first;
  const names = unique(all.flatMap(({ name }) => name ?? []));
  const agree = (family: PolicyFamily): boolean =>
    all.every(({ enforces }) => enforces[family] === first.enforces[family]);
  const areAlike = names.length === 1 && POLICY_FAMILIES.every(agree);
  return {
    name: names.length > 0 ? names.join(" or ") : undefined,
    dialects: DIALECTS.filter((dialect) => all.some(({ dialects }) => dialects.includes(dialect))),
    enforces: byFamily((family) => (agree(family) ? first.enforces[family] : "maybe")),
    because: areAlike ? first.because : "the nodes differ in what is known to enforce policies on them",
    mayDenyMore: all.find(({ mayDenyMore }) => mayDenyMore)?.mayDenyMore,
  };
});
