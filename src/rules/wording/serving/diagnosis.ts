import type { Advice } from "../../../advice/remedies.ts";
import type { Absence } from "../../../model/source.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import type { ServicePort } from "../../../resources/core/service.ts";
import { unique } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";

/** A fault in words that a finding and a Service's verdict share. */
export interface Diagnosis extends Advice {
  /** A clause, in which "it" is the Service. */
  readonly because: string;
  /** Set if it follows only from an object not being there, which plain files do not prove. */
  readonly restsOn?: Absence;
}

/** Such as `http=80/TCP`. */
export function servicePortText({ name, port, protocol }: Pick<ServicePort, "name" | "port" | "protocol">): string {
  return `${name ? `${name}=` : ""}${String(port)}/${protocol}`;
}

/** Names pods by their workloads, such as "Deployment/web and pod debug". */
export function workloadNames(pods: readonly Pod[]): string {
  return listed(unique(pods.map((pod) => pod.owner ?? `pod ${pod.name}`)));
}
