import type { Pod } from "../resources/core/pod.ts";
import type { ServicePort } from "../resources/core/service.ts";
import { unique } from "../util/collections.ts";
import { listed } from "../util/words.ts";

/** Such as `8080` or `53/UDP`. */
export function portText(number: number | undefined, protocol: string): string {
  return protocol === "TCP" ? String(number) : `${String(number)}/${protocol}`;
}

/** Such as `http=80/TCP`. */
export function servicePortText({ name, port, protocol }: Pick<ServicePort, "name" | "port" | "protocol">): string {
  return `${name ? `${name}=` : ""}${String(port)}/${protocol}`;
}

/** Names pods by their workloads, such as "Deployment/web and pod debug". */
export function workloadNames(pods: readonly Pod[]): string {
  return listed(unique(pods.map((pod) => pod.owner ?? `pod ${pod.name}`)));
}
