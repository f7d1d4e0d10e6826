// An apiserver that `default/kubernetes` still lists, although its machine has gone.
import { type IP, parsedIPs, parseIP, texts } from "../../address/ip.ts";
import { mayRunAPIServer } from "../../facts/apiservers.ts";
import { podsOfComponent } from "../../facts/control-plane.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { peeringsOf } from "../../facts/nodes/peer-addresses.ts";
import { allEndpoints, isAPIServerService } from "../../facts/services/offers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault } from "../fault.ts";

export interface StrayAPIServers extends Fault {
  /** The listed addresses of control plane nodes. */
  readonly current: readonly IP[];
  /** Those by which no node is known. */
  readonly strays: readonly IP[];
}

/** Set if `default/kubernetes` lists both. Where it lists no node, the apiservers are managed and cannot be checked. */
export function strayAPIServers(service: Service, cluster: Snapshot): StrayAPIServers | undefined {
  if (!isAPIServerService(service)) return undefined;
  const ready = parsedIPs(allEndpoints(service, cluster).flatMap(({ address, isReady }) => (isReady ? address : [])));
  const ips = uniqueBy(ready, ({ text }) => text);
  const current = ips.filter((ip) => nodesListing(ip, cluster).some(mayRunAPIServer));
  const unlisted = ips.filter((ip) => nodesListing(ip, cluster).length === 0);
  if (current.length === 0 || unlisted.length === 0) return undefined;
  const known = otherNodeAddresses(cluster);
  const strays = unlisted.filter(({ text }) => !known.has(text));
  if (strays.length === 0) return undefined;
  const addresses = listed(texts(strays));
  return blocks("backends", {
    rule: "service-apiserver-endpoint",
    because: `it lists ${addresses} as an apiserver, but no node has that address`,
    remedy:
      "If an apiserver still runs with that --advertise-address, correct or stop it. Otherwise restart the apiservers; " +
      "if the address stays, its entry under /registry/masterleases in the datastore has failed to expire.",
    restsOn: { absenceOf: Node, what: `a node at ${addresses}, which default/kubernetes lists as an apiserver` },
    isInferred: true,
    current,
    strays,
  });
}

/** Each stray address with its fault. */
export function strayAPIServerAddresses(service: Service, cluster: Snapshot): [string, Fault][] {
  const fault = strayAPIServers(service, cluster);
  return fault?.strays.map(({ text }) => [text, fault]) ?? [];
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
  const ofCNI = cluster
    .all(Node)
    .filter(mayRunAPIServer)
    .flatMap((node) => {
      const peerings = peeringsOf(node, cluster);
      return "code" in peerings ? [] : peerings.map(({ ip }) => ip.text);
    });
  const all = [...ofNodes, ...ofPods, ...ofCNI].flatMap((setting) => setting?.split(",") ?? []);
  return new Set(all.map((text) => parseIP(text.trim())?.text));
}
