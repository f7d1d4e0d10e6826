// Where the apiservers connect from, and what they dial, as far as their pods show it.
import type { Snapshot } from "../model/snapshot.ts";
import { switchValue } from "../resources/command-line.ts";
import type { Node } from "../resources/core/node.ts";
import type { Pod } from "../resources/core/pod.ts";
import { uniqueBy } from "../util/collections.ts";
import { podsOfComponent } from "./control-plane.ts";
import { oncePerSnapshot } from "./fact.ts";
import { isLivePod, nodeOf } from "./pods/liveness.ts";

export interface APIServer {
  /** The node that its connections come from. */
  readonly node?: Node;
  /** Set in place of the node, as a clause. */
  readonly whySourceIsUnknown?: string;
  /** What it dials to call a Service. Absent if its flags are unseen. */
  readonly dials?: "ClusterIP" | "endpoints";
}

/** There is always at least one, although a managed cluster shows none. */
export const apiServers = oncePerSnapshot((cluster): APIServer[] => {
  const pods = podsOfComponent("kube-apiserver", cluster);
  const live = pods.filter((pod) => isLivePod(pod, cluster));
  const all = (live.length > 0 ? live : pods).map((pod) => apiServerIn(pod, cluster));
  if (all.length === 0) return [{ whySourceIsUnknown: "no pod shows where the apiserver connects from" }];
  return uniqueBy(all, ({ node, dials }) => [node?.name, dials].join());
});

function apiServerIn(pod: Pod, cluster: Snapshot): APIServer {
  const flags = pod.component?.flags ?? {};
  // An older snapshot keeps only some flags, and an image's entry point can hide them all.
  const hasUsualFlags = (flags["advertise-address"] ?? flags["service-cluster-ip-range"]) !== undefined;
  if (!hasUsualFlags || cluster.supplied.lacks?.["route-details"]) {
    return { whySourceIsUnknown: "the input does not show whether the apiserver connects through a tunnel" };
  }
  const dials = dialledUnder(flags["enable-aggregator-routing"]);
  if (flags["egress-selector-config-file"] !== undefined) {
    return { dials, whySourceIsUnknown: "the apiserver has an egress selector, and so may connect through a tunnel" };
  }
  const node = pod.hostNetwork ? nodeOf(pod, cluster) : undefined;
  return node ? { dials, node } : { dials, whySourceIsUnknown: "the apiserver is not on a known node's network" };
}

function dialledUnder(aggregatorRouting: string = "false"): APIServer["dials"] {
  const isOn = switchValue(aggregatorRouting);
  if (isOn === undefined) return undefined;
  return isOn ? "endpoints" : "ClusterIP";
}

const ROLE_LABELS = [
  ...["control-plane", "controlplane", "master"].map((role) => `node-role.kubernetes.io/${role}`),
  "node.kubernetes.io/microk8s-controlplane",
];

/** Distributions such as k3s run the apiserver on a node, but in no pod. */
export function mayRunAPIServer({ labels, k3s }: Node): boolean {
  return k3s?.isServer === true || ROLE_LABELS.some((key) => labels[key] !== undefined);
}
