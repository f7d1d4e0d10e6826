import { type Family, type IP, otherFamily } from "../../address/ip.ts";

/** The first `--node-ip` entry decides. Without one it is IPv4, whatever addresses the node has. */
export function preferredFamily(nodeIPs: readonly IP[]): Family {
  return nodeIPs[0]?.family ?? "IPv4";
}

/** The kubelet keeps one IP of each family, its own family first. Origin: the kubelet's `sortPodIPs`. */
export function sortPodIPs(ips: readonly IP[], preferred: Family): IP[] {
  return [preferred, otherFamily(preferred)].flatMap((family) => ips.find((ip) => ip.family === family) ?? []);
}
