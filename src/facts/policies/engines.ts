// What each network or engine enforces by itself, given its release and its settings.
import type { Snapshot } from "../../model/snapshot.ts";
import { isReadFailure } from "../../model/source.ts";
import { switchValue } from "../../resources/command-line.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { Node } from "../../resources/core/node.ts";
import { ANTREA_POLICIES, EKS_POLICIES } from "../../resources/policies/unevaluated.ts";
import type { Resource } from "../../resources/resource.ts";
import { oncePerSnapshot } from "../fact.ts";
import { ciliumConfigMap, ciliumSetting } from "../networks/cilium/settings.ts";
import { type Sighting, sightingOf } from "./sightings.ts";

/** Whose semantics apply. `kubernetes` stands for any engine that follows the specifications. */
export type Dialect = "kubernetes" | "calico" | "cilium";

export const POLICY_FAMILIES = [
  "NetworkPolicy",
  "AdminNetworkPolicy",
  "BaselineAdminNetworkPolicy",
  "ClusterNetworkPolicy",
  "Calico",
  "Cilium",
] as const;

/** The kinds of policy that an engine takes or leaves together. */
export type PolicyFamily = (typeof POLICY_FAMILIES)[number];

export type Enforcement = boolean | "maybe";

export interface Engine {
  readonly name: string;
  /** `kubernetes` if absent. */
  readonly dialect?: Dialect;
  /** It leaves alone the families that are absent. */
  readonly enforces: Readonly<Partial<Record<PolicyFamily, Enforcement>>>;
  readonly because: string;
  readonly mayDenyMore?: string;
  readonly isOfEKS?: boolean;
  /** Set if it does not connect the pods. The network that does may have an engine of its own. */
  readonly isAddOn?: boolean;
}

const MAYBE_ADMIN = {
  AdminNetworkPolicy: "maybe",
  BaselineAdminNetworkPolicy: "maybe",
  ClusterNetworkPolicy: "maybe",
} as const;

/** Undefined for a program that enforces nothing on the node where it happens to run. */
export function engineOf(sighting: Sighting, cluster: Snapshot): Engine | undefined {
  const engine = whileUp(sighting, cluster);
  if (!engine || sighting.isUp || !mayEnforce(engine)) return engine;
  // The rules that it has set stay in the kernel, but they may be older than the policies.
  return { ...doubted(engine), because: `the agent of ${sighting.where} is down` };
}

export function mayEnforce({ enforces }: Engine): boolean {
  return Object.values(enforces).some(Boolean);
}

export function doubted(engine: Engine): Engine {
  const families = POLICY_FAMILIES.filter((family) => engine.enforces[family]);
  return { ...engine, enforces: Object.fromEntries(families.map((family) => [family, "maybe"])) };
}

function whileUp(sighting: Sighting, cluster: Snapshot): Engine | undefined {
  const { where, traits } = sighting;
  const running = (name: string, enforces: Engine["enforces"]): Engine => ({
    name,
    enforces,
    because: `${where} runs ${name}`,
  });
  switch (sighting.name) {
    case "calico":
      return calico(sighting);
    case "cilium":
    case "anetd":
      return seenCilium(sighting, cluster);
    case "flannel":
      return { name: "Flannel", enforces: {}, because: `${where} runs Flannel, which has no engine for policies` };
    case "kindnet":
      return kindnet(sighting);
    case "kube-router":
      return {
        ...switchable("kube-router", sighting, "with --run-firewall=false"),
        isAddOn: traits.includes("no-network"),
      };
    case "aws-node":
      return ofAWS(sighting, cluster);
    case "weave":
      return switchable("Weave Net", sighting, "without its container weave-npc");
    case "azure-npm":
      return { ...running("Azure Network Policy Manager", { NetworkPolicy: true }), isAddOn: true };
    case "antrea":
      return antrea(sighting, cluster);
    case "ovn":
      // Its switch for the admin kinds is in a file that is not read.
      return running("OVN-Kubernetes", { NetworkPolicy: true, ...MAYBE_ADMIN });
    case "kube-ovn":
      return kubeOVN(sighting, cluster);
    case "kube-network-policies":
      return { ...running("kube-network-policies", { NetworkPolicy: true, ...adminKindsOf(sighting) }), isAddOn: true };
    case "kube-ovn-controller":
    case "other":
      return undefined;
  }
}

const STRICT_MODE = "the AWS VPC CNI is in strict mode, where it also isolates the pods that no policy selects";

/** An engine for NetworkPolicies that can be turned off. `how` says how that was done. */
function switchable(name: string, { where, traits }: Sighting, how: string): Engine {
  const runs = `${where} runs ${name}`;
  if (traits.includes("off")) return { name, enforces: {}, because: `${runs} ${how}` };
  if (!traits.includes("unclear")) return { name, enforces: { NetworkPolicy: true }, because: runs };
  const because = `${runs}, and the input does not show whether its policies are turned on`;
  return { name, enforces: { NetworkPolicy: "maybe" }, because };
}

function adminKindsOf({ traits }: Sighting): Engine["enforces"] {
  if (traits.includes("unclear")) return MAYBE_ADMIN;
  return {
    AdminNetworkPolicy: traits.includes("admin"),
    BaselineAdminNetworkPolicy: traits.includes("baseline"),
    ClusterNetworkPolicy: traits.includes("cluster"),
  };
}

function calico({ where, version = "" }: Sighting): Engine {
  const minor = version.startsWith("3.") ? Number(version.slice(2)) : undefined;
  const admin =
    minor === undefined
      ? MAYBE_ADMIN
      : {
          AdminNetworkPolicy: minor >= 29 && minor < 32,
          BaselineAdminNetworkPolicy: minor >= 30 && minor < 32,
          ClusterNetworkPolicy: minor >= 32,
        };
  return {
    name: "Calico",
    dialect: "calico",
    enforces: { NetworkPolicy: true, Calico: true, ...admin },
    because: `${where} runs Calico${minor === undefined ? "" : ` ${version}`}`,
  };
}

/** Without its ConfigMap, Cilium is taken to have the defaults. `evidence` is the clause that shows it to run. */
export function cilium(evidence: string, cluster: Snapshot): Engine {
  const base = { name: "Cilium", dialect: "cilium" } as const;
  if (ciliumSetting("enable-policy", cluster)?.toLowerCase() === "never") {
    return { ...base, enforces: {}, because: `${evidence}, and cilium-config has enable-policy: never` };
  }
  const isOn = (key: string): boolean | undefined => switchValue(ciliumSetting(key, cluster));
  const hasSettings = ciliumConfigMap(cluster) !== undefined && !cluster.supplied.lacks?.["policy-details"];
  const NetworkPolicy = isOn("enable-k8s-networkpolicy") ?? true;
  const ClusterNetworkPolicy = hasSettings ? isOn("enable-k8s-cluster-network-policy") === true : "maybe";
  return {
    ...base,
    enforces: { NetworkPolicy, ClusterNetworkPolicy, Cilium: true },
    because: NetworkPolicy ? evidence : `${evidence}, and cilium-config has enable-k8s-networkpolicy: false`,
  };
}

function seenCilium({ name, namespace, where }: Sighting, cluster: Snapshot): Engine {
  const engine = cilium(`${where} runs Cilium`, cluster);
  if (!mayEnforce(engine)) return engine;
  const gap = ciliumConfigMap(cluster)
    ? undefined
    : cluster.gapOfObject(ConfigMap, { namespace, name: "cilium-config" });
  if ((gap && isReadFailure(gap)) || cluster.supplied.lacks?.["policy-details"]) {
    return { ...doubted(engine), because: `${engine.because}, whose settings could not be read` };
  }
  // GKE chooses which kinds beyond NetworkPolicy its build takes.
  return name === "anetd" ? { ...engine, enforces: { ...engine.enforces, ...MAYBE_ADMIN, Cilium: "maybe" } } : engine;
}

/** Its feature gate for the admin kinds is in a file that is not read. */
function antrea({ where }: Sighting, cluster: Snapshot): Engine {
  const engine = { name: "Antrea", enforces: { NetworkPolicy: true, ...MAYBE_ADMIN }, because: `${where} runs Antrea` };
  return withOwnPolicies(engine, ANTREA_POLICIES, cluster);
}

function ofAWS(sighting: Sighting, cluster: Snapshot): Engine {
  const engine = {
    ...switchable("the AWS VPC CNI", sighting, "without --enable-network-policy=true"),
    mayDenyMore: sighting.traits.includes("strict") ? STRICT_MODE : undefined,
    isOfEKS: true,
  };
  return mayEnforce(engine) ? withOwnPolicies(engine, EKS_POLICIES, cluster) : engine;
}

/** An engine's own policies come first, so they can also allow what a NetworkPolicy would not. */
function withOwnPolicies(engine: Engine, kinds: readonly Resource[], cluster: Snapshot): Engine {
  if (kinds.some((kind) => cluster.holdsAny(kind))) {
    const mayDenyMore = `${engine.name} has policies of its own, whose rules are not evaluated`;
    return { ...doubted(engine), because: mayDenyMore, mayDenyMore };
  }
  const isUnread = kinds.flatMap((kind) => cluster.failureOf(kind) ?? []).some(isReadFailure);
  return isUnread ? { ...doubted(engine), because: `${engine.because}, whose own policies could not be read` } : engine;
}

/** kind tags its builds with their dates. These are the builds of kind 0.23 and 0.24. */
const KINDNET = { lastWithoutPolicies: "20240513", firstWithPolicies: "20240813" };

function kindnet({ where, version = "" }: Sighting): Engine {
  const name = "kindnet";
  const isDate = /^\d{8}$/.test(version);
  if (isDate && version <= KINDNET.lastWithoutPolicies) {
    return { name, enforces: {}, because: `${where} runs kindnet v${version}, which has no engine for policies` };
  }
  if (isDate && version >= KINDNET.firstWithPolicies) {
    return { name, enforces: { NetworkPolicy: true, ...MAYBE_ADMIN }, because: `${where} runs kindnet v${version}` };
  }
  const because = `${where} runs a build of kindnet that may be older than its engine for policies`;
  return { name, enforces: { NetworkPolicy: "maybe", ...MAYBE_ADMIN }, because };
}

/** Its controller turns the policies of all nodes on or off. */
function kubeOVN(agent: Sighting, cluster: Snapshot): Engine {
  const controller = sightingOf(["kube-ovn-controller"], cluster) ?? { ...agent, traits: ["unclear"] };
  const engine = switchable("Kube-OVN", controller, "with --enable-np=false");
  return { ...engine, enforces: { ...engine.enforces, ...MAYBE_ADMIN } };
}

/** What a node has without any pod. */
export function builtInto(node: Node, cluster: Snapshot): Engine | undefined {
  if (node.isWindows) return undefined;
  if (node.k3s) return k3s(cluster);
  // The two clouds run an agent wherever policies are turned on, and say so in a label of the node.
  const { labels } = node;
  if (labels["cloud.google.com/gke-nodepool"] !== undefined && labels["projectcalico.org/ds-ready"] !== "true") {
    return { name: "GKE's network", enforces: {}, because: "GKE enforces policies only with Dataplane V2 or Calico" };
  }
  const engineOfAKS = labels["kubernetes.azure.com/network-policy"] ?? "none";
  if (labels["kubernetes.azure.com/cluster"] !== undefined && engineOfAKS === "none") {
    return { name: "AKS's network", enforces: {}, because: "AKS enforces policies only with an engine chosen for it" };
  }
  return undefined;
}

/** The servers' flags hold for all nodes. */
const k3s = oncePerSnapshot((cluster): Engine => {
  const servers = cluster.all(Node).flatMap((node) => (node.k3s?.isServer ? node.k3s : []));
  const disabling = servers.filter(({ disablesPolicies }) => disablesPolicies);
  const isShown = servers.length > 0 && !cluster.supplied.lacks?.["policy-details"];
  const base = { name: "k3s", isAddOn: !isShown || servers.some(({ disablesFlannel }) => disablesFlannel) };
  if (isShown && disabling.length === 0) {
    return { ...base, enforces: { NetworkPolicy: true }, because: "k3s has an engine for policies built in" };
  }
  if (isShown && disabling.length === servers.length) {
    return { ...base, enforces: {}, because: "k3s runs with --disable-network-policy" };
  }
  const because = "k3s may run with --disable-network-policy";
  return { ...base, enforces: { NetworkPolicy: "maybe" }, because };
});
