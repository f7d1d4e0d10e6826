import { type Family, parsedIPs } from "../../address/ip.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { oncePerSnapshot } from "../fact.ts";
import { isLivePod } from "./liveness.ts";

export function familiesOf(pod: Pod): Family[] {
  return parsedIPs(podAddresses(pod)).map(({ family }) => family);
}

export function hasFamily(pod: Pod, family: string): boolean {
  return podAddresses(pod).some(({ ip }) => ip?.family === family);
}

/** The families in which the CNI has given some live pod an IP. */
export const podNetworkFamilies = oncePerSnapshot((cluster): ReadonlySet<Family> => {
  const pods = cluster.all(Pod).filter((pod) => !pod.hostNetwork && isLivePod(pod, cluster));
  return new Set(pods.flatMap(familiesOf));
});
