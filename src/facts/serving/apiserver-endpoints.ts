import { type IP, parsedIPs, parseIP, texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { groupBy } from "../../util/collections.ts";
import { podsOfComponent } from "../control-plane.ts";
import { nodesListing } from "../ip-holders.ts";
import { allEndpoints } from "../services/offers.ts";
import { isAPIServerService } from "./hand-written.ts";

export interface APIServerAddresses {
  /** Those of control plane nodes. */
  readonly current: readonly IP[];
  /** Those by which no node is known. */
  readonly strays: readonly IP[];
}

function isControlPlane({ labels, k3s }: Node): boolean {
  const roles = ["control-plane", "controlplane", "master"];
  return k3s?.isServer === true || roles.some((role) => labels[`node-role.kubernetes.io/${role}`] !== undefined);
}

/** Set if `default/kubernetes` lists both. Where it lists no node, the apiservers are managed and cannot be checked. */
export function strayAPIServers(service: Service, cluster: Snapshot): APIServerAddresses | undefined {
  if (!isAPIServerService(service)) return undefined;
  const listed = parsedIPs(allEndpoints(service, cluster).flatMap(({ address, isReady }) => (isReady ? address : [])));
  const ips = groupBy(listed, ({ text }) => text).map(([ip]) => ip);
  const current = ips.filter((ip) => nodesListing(ip, cluster).some(isControlPlane));
  const unlisted = ips.filter((ip) => nodesListing(ip, cluster).length === 0);
  if (current.length === 0 || unlisted.length === 0) return undefined;
  const known = otherNodeAddresses(cluster);
  const strays = unlisted.filter(({ text }) => !known.has(text));
  return strays.length > 0 ? { current, strays } : undefined;
}

/** A machine can advertise its apiserver on another interface than the one that its Node lists. */
function otherNodeAddresses(cluster: Snapshot): Set<string | undefined> {
  const ofNodes = cluster
    .all(Node)
    .flatMap(({ providedNodeIP, k3s }) => [providedNodeIP, k3s?.nodeIP, k3s?.kubeletNodeIP, k3s?.advertiseAddress]);
  const ofPods = podsOfComponent("kube-apiserver", cluster).flatMap((pod) => [
    pod.component?.flags["advertise-address"],
    ...texts(podAddresses(pod)),
  ]);
  const all = [...ofNodes, ...ofPods].flatMap((setting) => setting?.split(",") ?? []);
  return new Set(all.map((text) => parseIP(text.trim())?.text));
}
